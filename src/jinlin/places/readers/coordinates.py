"""Add points to a table of places, in the coordinate system that the table declares."""

from dataclasses import replace

import numpy as np

from jinlin import geo
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.geo.declarations import read_row_crs
from jinlin.geo.headers import CoordinateColumns
from jinlin.geo.points import ParsedPoints, find_coordinate_columns, read_mixed_points, read_points
from jinlin.geo.projections import format_crs
from jinlin.geo.systems import DEGREE_SYSTEMS, Crs
from jinlin.places.readers.columns import ColumnMapping
from jinlin.places.readers.sources import LoadedSource
from jinlin.places.table import COORDINATE_FIELDS, PlaceTable

_SAME_POINT_M = 20
_SAMPLE_ROWS = 500


def select_coordinate_columns(
    loaded: LoadedSource, fixed: ColumnMapping, crs: str | None
) -> list[CoordinateColumns]:
    """Select a source's coordinate columns.

    Args:
        loaded: The source.
        fixed: The columns that the user named.
        crs: The system that the user gave.

    Returns:
        The columns to read, followed by any other candidates.

    Raises:
        InputError: The named columns are incomplete, or `crs` is given for a table without coordinates.
    """
    if fixed.keys() & COORDINATE_FIELDS:
        pair, single = fixed.get("lng", ()) + fixed.get("lat", ()), fixed.get("location", ())
        if len(pair) == 1 or (pair and single):
            raise InputError(
                "The coordinate columns of {source} are unclear",
                "In {@columns}, name both lng and lat, or only location.",
                source=loaded.name,
            )
        return [CoordinateColumns(pair or single)] if pair or single else []
    if loaded.coordinate_headers:
        return [CoordinateColumns(loaded.coordinate_headers)]
    candidates = find_coordinate_columns(loaded.table, crs)
    if crs and not candidates:
        raise InputError(
            "A coordinate system is given for {source}, but it has no coordinates among: {headers}",
            "Name lng and lat in {@columns}, or leave out {@crs}.",
            source=loaded.name,
            headers=loaded.table.columns,
        )
    return candidates


def add_points(
    places: PlaceTable, candidates: list[CoordinateColumns], explicit_crs: str | None, loaded: LoadedSource
) -> PlaceTable:
    """Add points and their coordinate system to a table.

    Args:
        places: The table without points.
        candidates: The result of `select_coordinate_columns`.
        explicit_crs: The system that the user gave. It overrides every declaration, except in a table
            whose rows name different systems: there it applies to the rows that name none.
        loaded: The table's source.

    Returns:
        The table with points in degrees.

    Raises:
        InputError: The coordinates are invalid, or their projection is unknown.
    """
    columns, *other_columns = candidates
    parsed, notes = _read_declared_points(columns, explicit_crs, loaded)
    places = places.with_points(parsed.points).with_notes(*parsed.notes)
    if missing_count := places.frame["lng"].null_count():
        note = Message(
            "{source}: {count:,} rows have no point, so only their text counts.",
            source=places.source,
            count=missing_count,
        )
        places = places.with_notes(note)
    crs: Crs | None = parsed.crs
    for other in other_columns:
        if crs is None and other.crs in DEGREE_SYSTEMS and (crs := _infer_crs_from_columns(places, other)):
            notes = [
                _describe_crs(places.source, crs, Message("that fits {header}", header=other.headers[0]))
            ]
    return replace(
        places.with_notes(*notes),
        crs=crs,
        is_crs_explicit=explicit_crs is not None,
        is_projection_unknown=parsed.is_projection_unknown and crs is None,
    )


def _read_declared_points(
    columns: CoordinateColumns, explicit_crs: str | None, loaded: LoadedSource
) -> tuple[ParsedPoints, list[Message]]:
    table, source = loaded.table, loaded.name
    row_crs = read_row_crs(table, columns, source)
    row_systems = row_crs.drop_nulls().unique().to_list()
    if len(row_systems) > 1 and not columns.crs:
        row_crs = row_crs.fill_null(explicit_crs) if explicit_crs else row_crs
        note = Message("{source} mixes coordinate systems: each row is read in its own.", source=source)
        return read_mixed_points(table, columns, row_crs, "wgs84", source), [note]
    if explicit_crs:
        return read_points(table, columns, explicit_crs, source), []
    declarations = [
        (columns.crs, Message("the header {header} says so", header=columns.headers[0])),
        (next(iter(row_systems), None), Message("a column says so")),
        (loaded.crs, Message("its format says so")),
    ]
    for crs, reason in declarations:
        if crs:
            return read_points(table, columns, crs, source), [_describe_crs(source, crs, reason)]
    parsed = read_points(table, columns, None, source)
    reason = Message("its points are in Baidu Mercator")
    return parsed, [_describe_crs(source, parsed.crs, reason)] if parsed.crs else []


def _describe_crs(source: str, crs: str, reason: Message) -> Message:
    return Message("{source} is taken as {crs}: {reason}.", source=source, crs=format_crs(crs), reason=reason)


def _infer_crs_from_columns(places: PlaceTable, reference: CoordinateColumns) -> Crs | None:
    """Return the system in which the table's points equal those of `reference`, which declares its own."""
    try:
        expected = read_points(
            places.source_columns.head(_SAMPLE_ROWS), reference, None, places.source
        ).points
    except InputError:
        return None
    lng, lat = (axis[:_SAMPLE_ROWS] for axis in places.points)
    for crs in DEGREE_SYSTEMS:
        distances = geo.distance(*geo.convert(lng, lat, source=crs, target=reference.crs or crs), *expected)
        if 2 * (distances < _SAME_POINT_M).sum() > np.isfinite(distances).sum():
            return crs
    return None
