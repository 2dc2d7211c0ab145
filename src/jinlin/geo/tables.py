"""Rewrite a table's coordinate columns in another system."""

from typing import Any

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.geo.conversion import convert
from jinlin.geo.declarations import find_crs_columns, read_row_crs
from jinlin.geo.headers import CoordinateColumns, find_coordinate_headers, is_coordinate_header
from jinlin.geo.parsing import parse_numbers, split_pairs
from jinlin.geo.points import (
    ParsedPoints,
    find_coordinate_columns,
    parse_axes,
    read_mixed_points,
    read_points,
)
from jinlin.geo.projections import format_crs
from jinlin.geo.systems import Crs, parse_crs, parse_source_crs
from jinlin.io.headers import find_column
from jinlin.io.paths import PathLike
from jinlin.io.tables import read_table


def convert_table(
    table: PathLike | pl.DataFrame | Any,
    *,
    source: str | None = None,
    target: str,
    columns: tuple[str, ...] = (),
    name: str = "The table",
    default_crs: str | None = None,
) -> pl.DataFrame:
    """Convert a table's points, and keep its other cells.

    Args:
        table: A file or a data frame.
        source: The system of the input, or its EPSG code. It may be omitted if the table declares it.
            A row that names its own system in a column such as `crs` is converted from that one.
        target: The system of the output.
        columns: The longitude and latitude headers, or one header for both. By default every pair is
            converted, except those whose headers declare another system.
        name: The table's name in messages.
        default_crs: The system that the file's format declares, if any.

    Returns:
        The converted table. Headers and cells that declare the input's system are updated.

    Raises:
        InputError: The table has no coordinate columns, or its system is unknown or contradicts `source`.
    """
    source_crs, target_crs = parse_source_crs(source) if source else None, parse_crs(target)
    table = read_table(table, is_known_header=is_coordinate_header)
    selected = _select_columns(table, columns, source_crs, name)
    output = table
    for coordinates in selected:
        parsed = _read_declared_points(table, coordinates, source_crs, default_crs, target_crs, name)
        for note in parsed.notes:
            progress.report_note(note)
        converted = _format_points(table, coordinates, parsed, target_crs, name)
        output = _store_columns(output, coordinates, converted, target_crs, keep_qualifier=len(selected) > 1)
    return output.with_columns(
        pl.when(pl.col(header).is_not_null()).then(pl.lit(target_crs)).alias(header)
        for header in find_crs_columns(table)
    )


def _select_columns(
    table: pl.DataFrame, headers: tuple[str, ...], crs: str | None, name: str
) -> list[CoordinateColumns]:
    candidates = find_coordinate_columns(table, crs)
    if headers:
        requested = CoordinateColumns(tuple(find_column(table.columns, header, name) for header in headers))
        others = [
            other for other in candidates if not other.crs and not {*other.headers} & {*requested.headers}
        ]
        if others and (crs_headers := find_crs_columns(table)):
            raise InputError(
                "{name}: the column {header} also describes {headers}, which would not be converted",
                "Leave out {@lng}, {@lat} and {@location} to convert every pair.",
                name=name,
                header=crs_headers[0],
                headers=others[0].headers,
            )
        return [requested]
    if not candidates:
        raise InputError(
            "{name} has no coordinate columns among: {headers}",
            "Name them with {@lng} and {@lat}, or with {@location} if one column holds both.",
            name=name,
            headers=table.columns,
        )
    primary = min(candidates, key=lambda candidate: crs is not None and candidate.crs not in (crs, None))
    selected = [
        candidate
        for candidate in candidates
        if candidate.crs == primary.crs and _get_units(table, candidate) == _get_units(table, primary)
    ]
    for candidate in candidates:
        if candidate not in selected and not candidate.crs and _get_units(table, candidate):
            progress.report_note(
                "{headers} were not converted: their system is unknown.", headers=candidate.headers
            )
    return selected


def _get_units(table: pl.DataFrame, columns: CoordinateColumns) -> str | None:
    """Return "degrees" or "metres", or None if `columns` hold no numbers."""
    first, second, _ = parse_axes(table, columns)
    magnitudes = (abs(first) + abs(second))[np.isfinite(first + second) & (first != 0)]
    if not len(magnitudes):
        return None
    return "degrees" if np.median(magnitudes) <= 270 else "metres"


def _read_declared_points(
    table: pl.DataFrame,
    columns: CoordinateColumns,
    crs: str | None,
    default_crs: str | None,
    target: Crs,
    name: str,
) -> ParsedPoints:
    row_crs = read_row_crs(table, columns, name)
    declared = row_crs.drop_nulls().unique().to_list()
    is_fully_declared = not (parse_axes(table, columns)[2] & row_crs.is_null().to_numpy()).any()
    if not columns.crs and len(declared) == 1 and is_fully_declared and crs not in (None, declared[0]):
        raise InputError(
            "{name} declares {declared}, not {requested}",
            "Leave out {@source}, or correct the table.",
            name=name,
            declared=format_crs(declared[0]),
            requested=format_crs(crs or ""),
        )
    if declared and not columns.crs:
        progress.report_note("Each row of {name} is converted from the system that it names.", name=name)
        row_crs = row_crs.fill_null(crs) if crs else row_crs
        return read_mixed_points(
            table, columns, row_crs, "bd09" if target == "bd09mc" else target, name, "source"
        )
    parsed = read_points(table, columns, crs or columns.crs or default_crs, name, "source")
    if parsed.crs is None:
        raise InputError("{name} does not declare its coordinate system", "Set {@source}.", name=name)
    return parsed


def _format_points(
    table: pl.DataFrame, columns: CoordinateColumns, parsed: ParsedPoints, target: Crs, name: str
) -> list[pl.Series]:
    """Return the cells of `columns` with the `parsed` points in `target`, in their original format."""
    x, y = convert(*parsed.points, source=parsed.crs or target, target=target)
    decimals = 3 if target == "bd09mc" else 8
    first = pl.Series(np.where(parsed.is_swapped, y, x), nan_to_null=True).round(decimals)
    second = pl.Series(np.where(parsed.is_swapped, x, y), nan_to_null=True).round(decimals)
    cells = [table[header] for header in columns.headers]
    if len(cells) == 2:
        return [_replace_numbers(cells[0], first), _replace_numbers(cells[1], second)]
    pairs = split_pairs(cells[0])
    is_shape = cells[0].str.contains("(?i)line|polygon|multi")
    if (is_unsupported := first.is_not_null() & (pairs["first"].is_null() | is_shape)).any():
        raise InputError(
            "{name}: row {row} of {header} holds WKB, a line or a polygon",
            "Export points as WKT, or as longitude and latitude.",
            name=name,
            row=is_unsupported.arg_true()[0] + 1,
            header=columns.headers[0],
        )
    joined = pairs.with_columns(first=first, second=second).select(pl.concat_str(pl.all()))
    return [joined.to_series().fill_null(cells[0])]


def _replace_numbers(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    """Return `numbers`, with the original cell in each row that held no point."""
    original = parse_numbers(cells)
    if original.null_count() == cells.null_count():
        return numbers.fill_null(original)
    return numbers.cast(pl.String).fill_null(cells)


def _store_columns(
    table: pl.DataFrame,
    columns: CoordinateColumns,
    converted: list[pl.Series],
    crs: Crs,
    keep_qualifier: bool,
) -> pl.DataFrame:
    """Store the `converted` columns under headers that do not declare a system other than `crs`."""
    renamed = columns.rename_for_crs(crs, keep_qualifier=keep_qualifier)
    if renamed != columns:
        existing = [
            other
            for other in find_coordinate_headers(table.columns)
            if other.crs == crs and len(other.headers) == len(converted)
        ]
        if existing and not keep_qualifier:
            renamed = existing[0]
        elif renamed not in existing:
            table = table.rename(dict(zip(columns.headers, renamed.headers, strict=True)))
        progress.report_note(
            "The {name} points are under {headers}.", name=format_crs(crs), headers=renamed.headers
        )
    return table.with_columns(**dict(zip(renamed.headers, converted, strict=True)))
