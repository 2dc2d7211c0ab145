"""Read the points in a table's coordinate columns."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray, Float64Array
from jinlin.core.errors import InputError
from jinlin.core.messages import Message, Parameter
from jinlin.geo.conversion import convert
from jinlin.geo.geometry import HEX_WKB_PATTERN, WKT_PATTERN, parse_wkb, parse_wkt
from jinlin.geo.headers import CoordinateColumns, find_coordinate_headers
from jinlin.geo.outline import is_shifted
from jinlin.geo.parsing import normalize_nulls, parse_numbers, split_pairs
from jinlin.geo.projections import format_crs, is_projected, transform_to_wgs84
from jinlin.geo.sphere import Points
from jinlin.geo.systems import DEGREE_SYSTEMS, DegreeCrs

_SAMPLE_ROWS = 200
_MIN_PROJECTED_MAGNITUDE = 1000
_MAX_MERCATOR_M = 2.1e7
_LATITUDE_FIRST_CELL = r"^\W*(lat|[南北]?纬|[NS]\s*\d)|[NS]\W.*[EW]\W*$"


@dataclass(frozen=True, eq=False)
class ParsedPoints:
    """A table's points in degrees, NaN where a row has none."""

    points: Points
    crs: DegreeCrs | None
    """The system of `points`, if the input's system was given or is evident from the values."""
    is_projection_unknown: bool
    """Whether the values are metres of Baidu Mercator or of Web Mercator. They were read as the former."""
    is_swapped: BoolArray
    """The rows that give latitude first."""
    notes: tuple[Message, ...]


def find_coordinate_columns(table: pl.DataFrame, preferred_crs: str | None = None) -> list[CoordinateColumns]:
    """Find the columns that are headed like coordinates and contain them.

    Args:
        table: String columns.
        preferred_crs: Headers that declare this system rank first.

    Returns:
        The candidates, the most probable first.
    """
    candidates = find_coordinate_headers(table.columns, preferred_crs)
    return [columns for columns in candidates if _contains_points(table, columns)]


def _contains_points(table: pl.DataFrame, columns: CoordinateColumns) -> bool:
    sample = table.select(columns.headers).drop_nulls().head(_SAMPLE_ROWS)
    first, second, is_filled = parse_axes(sample, columns)
    if len(columns.headers) == 2:
        return bool(is_filled.any())
    # `location` and 位置 are as often addresses, and a few of those parse as two numbers.
    return bool(np.isfinite(first + second).sum() > is_filled.sum() / 2)


def read_points(
    table: pl.DataFrame, columns: CoordinateColumns, crs: str | None, source: str, parameter: str = "crs"
) -> ParsedPoints:
    """Read points, handling swapped axes, projections, and blank or 0,0 cells.

    Args:
        table: String columns.
        columns: The columns to read.
        crs: The system of the values, if it is known: one of `SYSTEMS`, `epsg:CODE`, WKT or PROJJSON.
        source: The table's name in messages.
        parameter: The parameter that error messages name for setting the system.

    Returns:
        The points in degrees, with notes on swapped and invalid rows.

    Raises:
        InputError: The values contradict `crs`, are in an unknown projection, or are mostly invalid.
    """
    location = f"{source}: {', '.join(columns.headers)}"
    first, second, is_filled = parse_axes(table, columns)
    is_blank = ~is_filled | ((first == 0) & (second == 0))
    magnitude = _compute_median_magnitude(first[~is_blank], second[~is_blank])
    if crs == "bd09" and magnitude > _MIN_PROJECTED_MAGNITUDE:
        crs = "bd09mc"
    if crs is not None:
        _check_units(location, magnitude, crs, parameter)

    is_swapped = np.zeros(table.height, dtype=np.bool_)
    is_projection_unknown = False
    if crs == "bd09mc" or (crs is None and magnitude > _MIN_PROJECTED_MAGNITUDE):
        lng, lat = _unproject_baidu_mercator(first, second, magnitude)
        if crs is None and 2 * is_shifted(lng, lat).sum() < (~is_blank).sum():
            raise InputError(
                "{location} hold projected coordinates such as {value:,.0f}, in an undeclared system",
                "Set {option} to its EPSG code, such as EPSG:3857 for Web Mercator.",
                option=Parameter(parameter),
                location=location,
                value=magnitude,
            )
        is_projection_unknown = crs is None and magnitude <= _MAX_MERCATOR_M
        crs = None if is_projection_unknown else "bd09"
    elif crs is None or crs in DEGREE_SYSTEMS:
        is_swapped = _find_swapped_rows(table, columns, first, second) & ~is_blank
        lng, lat = np.where(is_swapped, second, first), np.where(is_swapped, first, second)
    else:
        (lng, lat), crs = transform_to_wgs84(first, second, crs), "wgs84"

    is_invalid = ~is_blank & ~((abs(lng) <= 180) & (abs(lat) <= 90))
    notes = []
    if is_swapped.any():
        notes.append(
            Message(
                "{location}: latitude comes first in {count:,} rows, and was read that way.",
                location=location,
                count=int(is_swapped.sum()),
            )
        )
    if is_invalid.any():
        notes.append(_report_invalid_rows(table.select(columns.headers), is_invalid, is_blank, location))
    is_missing = is_blank | is_invalid
    points = np.where(is_missing, np.nan, lng), np.where(is_missing, np.nan, lat)
    return ParsedPoints(
        points, cast("DegreeCrs | None", crs), is_projection_unknown, is_swapped, tuple(notes)
    )


def read_mixed_points(
    table: pl.DataFrame,
    columns: CoordinateColumns,
    row_crs: pl.Series,
    target: DegreeCrs,
    source: str,
    parameter: str = "crs",
) -> ParsedPoints:
    """Read points whose rows differ in coordinate system.

    Args:
        table: String columns.
        columns: The columns to read.
        row_crs: Each row's system, or null.
        target: The system to convert every point to.
        source: The table's name in messages.
        parameter: The parameter that error messages name for setting the system.

    Returns:
        The points in `target`.

    Raises:
        InputError: A row has a point but no system, or as `read_points`.
    """
    is_undeclared = parse_axes(table, columns)[2] & row_crs.is_null().to_numpy()
    if is_undeclared.any():
        raise InputError(
            "{source} mixes coordinate systems, and row {row} names none",
            "Fill it in, or set {option} for the rows that name none.",
            option=Parameter(parameter),
            source=source,
            row=int(is_undeclared.argmax()) + 1,
        )
    lng, lat = np.full(table.height, np.nan), np.full(table.height, np.nan)
    is_swapped = np.zeros(table.height, dtype=np.bool_)
    notes: list[Message] = []
    for crs in row_crs.drop_nulls().unique(maintain_order=True):
        mask = row_crs.eq_missing(crs)
        # Other rows are blanked, not filtered, so that messages give the right row numbers.
        parsed = read_points(
            table.select(pl.when(mask).then(pl.col(header)) for header in columns.headers),
            columns,
            crs,
            source,
            parameter,
        )
        converted = convert(*parsed.points, source=parsed.crs or target, target=target)
        lng, lat = np.where(mask, converted[0], lng), np.where(mask, converted[1], lat)
        is_swapped |= parsed.is_swapped
        notes += parsed.notes
    return ParsedPoints((lng, lat), target, False, is_swapped, tuple(notes))


def _compute_median_magnitude(first: Float64Array, second: Float64Array) -> float:
    magnitudes = np.maximum(abs(first), abs(second))
    magnitudes = magnitudes[np.isfinite(magnitudes)]
    return float(np.median(magnitudes)) if len(magnitudes) else np.nan


def _unproject_baidu_mercator(x: Float64Array, y: Float64Array, median_magnitude: float) -> Points:
    scale = 100 if median_magnitude > _MAX_MERCATOR_M else 1  # Baidu's site gives centimetres.
    is_in_range = np.maximum(abs(x), abs(y)) / scale < _MAX_MERCATOR_M
    x, y = np.where(is_in_range, x / scale, np.nan), np.where(is_in_range, y / scale, np.nan)
    return convert(x, y, source="bd09mc", target="bd09")


def _report_invalid_rows(
    cells: pl.DataFrame, is_invalid: BoolArray, is_blank: BoolArray, location: str
) -> Message:
    """Return a note on the invalid rows, or raise it as an error if they are the majority."""
    row_index = int(is_invalid.argmax())
    note = Message(
        "{location}: {count:,} rows hold no valid point, such as row {row} ({cells}).",
        location=location,
        count=int(is_invalid.sum()),
        row=row_index + 1,
        cells=", ".join(repr(cell[:40]) for cell in cells.row(row_index) if cell),
    )
    if is_invalid.sum() > (~is_blank).sum() / 2:
        raise InputError(note, "Write degrees such as 118.7978, or name other coordinate columns.")
    return note


def parse_axes(
    table: pl.DataFrame, columns: CoordinateColumns
) -> tuple[Float64Array, Float64Array, BoolArray]:
    """Return the first and the second number in `columns` of each row, and whether its cells are filled."""
    cells = [normalize_nulls(table[header]) for header in columns.headers]
    is_filled = np.logical_and.reduce([column.is_not_null().to_numpy() for column in cells])
    if len(cells) == 1:
        sample = cells[0].drop_nulls().head(_SAMPLE_ROWS)
        if sample.str.contains(HEX_WKB_PATTERN).any():
            return *parse_wkb(cells[0].str.decode("hex", strict=False)), is_filled
        if sample.str.contains(WKT_PATTERN).any() and np.isfinite(parse_wkt(sample)[0]).any():
            return *parse_wkt(cells[0]), is_filled & ~cells[0].str.ends_with("EMPTY").fill_null(
                False
            ).to_numpy()
        cells = split_pairs(cells[0]).select("first", "second").get_columns()
    return parse_numbers(cells[0]).to_numpy(), parse_numbers(cells[1]).to_numpy(), is_filled


def _check_units(location: str, median_magnitude: float, crs: str, parameter: str) -> None:
    if is_projected(crs) and median_magnitude <= 180:
        raise InputError(
            "{location} hold degrees, not {name} metres",
            "Set {option} to wgs84, gcj02 or bd09.",
            option=Parameter(parameter),
            location=location,
            name=format_crs(crs),
        )
    if not is_projected(crs) and median_magnitude > _MIN_PROJECTED_MAGNITUDE:
        raise InputError(
            "{location} hold numbers such as {value:,.0f}, which are not {name} degrees",
            "Set {option} to bd09mc for Baidu Mercator, to EPSG:3857 for Web Mercator, or another code.",
            option=Parameter(parameter),
            location=location,
            value=median_magnitude,
            name=format_crs(crs),
        )


def _find_swapped_rows(
    table: pl.DataFrame, columns: CoordinateColumns, first: Float64Array, second: Float64Array
) -> BoolArray:
    """Return which rows give latitude first: the declared order holds unless it is implausible."""
    is_declared = np.full(table.height, columns.is_latitude_first)
    if len(columns.headers) == 1:
        is_declared |= (
            table[columns.headers[0]].str.contains(_LATITUDE_FIRST_CELL).fill_null(False).to_numpy()
        )
    return np.where(is_declared, ~_is_implausible(second, first), _is_implausible(first, second))


def _is_implausible(lng: Float64Array, lat: Float64Array) -> BoolArray:
    # With swapped axes, Xinjiang maps to the Arctic Ocean and the Americas to Antarctica.
    is_polar = is_shifted(lat, lng) | ((lat < -66) & (abs(lng) < 60))
    return np.asarray((abs(lat) > 90) | is_polar)
