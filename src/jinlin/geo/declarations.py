"""Read the coordinate systems that a table's cells declare."""

import polars as pl

from jinlin.core.errors import InputError
from jinlin.geo.geometry import read_srids
from jinlin.geo.headers import CRS_HEADERS, CoordinateColumns, find_crs_name
from jinlin.geo.parsing import normalize_nulls
from jinlin.geo.systems import find_epsg_crs
from jinlin.io.headers import normalize_header


def find_crs_columns(table: pl.DataFrame) -> list[str]:
    """Return the headers of `table` under which each row names its coordinate system."""
    return [header for header in table.columns if normalize_header(header) in CRS_HEADERS]


def read_row_crs(table: pl.DataFrame, columns: CoordinateColumns, source: str) -> pl.Series:
    """Read each row's system, from an SRID in its geometry or from a column such as `crs`.

    Args:
        table: String columns.
        columns: The coordinate columns.
        source: The table's name in messages.

    Returns:
        A system's canonical name for each row, or null.

    Raises:
        InputError: The column names a known system in some rows and an unknown one in others.
    """
    if len(columns.headers) == 1 and (srids := read_srids(table[columns.headers[0]])).count():
        return _parse_names(srids, source)
    for header in find_crs_columns(table):
        return _parse_names(normalize_nulls(table[header]), source)
    return pl.repeat(None, table.height, dtype=pl.String, eager=True)


def _parse_names(cells: pl.Series, source: str) -> pl.Series:
    systems = {name: find_epsg_crs(name) or find_crs_name(name) for name in cells.drop_nulls().unique()}
    unknown = sorted(name for name, crs in systems.items() if crs is None)
    if 0 < len(unknown) < len(systems):
        raise InputError(
            "{source}: row {row} names the unknown coordinate system {value!r} under {header}",
            "Write wgs84, gcj02, bd09, bd09mc or an EPSG code.",
            source=source,
            row=(cells.index_of(unknown[0]) or 0) + 1,
            value=unknown[0],
            header=cells.name,
        )
    return cells.replace_strict(systems, default=None, return_dtype=pl.String)
