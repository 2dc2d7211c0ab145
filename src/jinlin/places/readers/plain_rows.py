"""Read a few rows that are already in the standard schema. Inference would take longer than a lookup."""

import polars as pl

from jinlin.geo.parsing import NULL_TOKENS
from jinlin.places.readers.sources import FRAME_NAME
from jinlin.places.table import TEXT_FIELDS, PlaceTable

_MAX_ROW_COUNT = 50
_MAX_CELL_LENGTH = 1000
_AXES = ("lng", "lat")


def read_plain_rows(rows: pl.DataFrame) -> PlaceTable | None:
    """Return the frame that `read` would give for `rows`, or None if a header or a cell needs inference."""
    headers = rows.columns
    axis_count = sum(axis in headers for axis in _AXES)
    is_standard = "name" in headers and set(headers) <= {*TEXT_FIELDS, *_AXES} and axis_count != 1
    is_scalar = all(dtype == pl.String or dtype.is_numeric() for dtype in rows.dtypes)
    if not (is_standard and is_scalar and 0 < rows.height <= _MAX_ROW_COUNT):
        return None
    cells = {column.name: column.cast(pl.String) for column in rows}
    texts = {field: _read_texts(cells[field]) for field in TEXT_FIELDS if field in cells}
    texts.setdefault("id", [str(number) for number in range(1, rows.height + 1)])
    points = [
        cells[axis].cast(pl.Float64, strict=False).to_list() if axis_count else [None] * rows.height
        for axis in _AXES
    ]
    if None in texts.values() or (axis_count and not all(map(_is_plain_point, *points))):
        return None
    columns = [pl.Series(field, texts.get(field) or [""] * rows.height, pl.String) for field in TEXT_FIELDS]
    columns += [pl.Series(axis, values, pl.Float64) for axis, values in zip(_AXES, points, strict=True)]
    mapping = {header: (header,) for header in headers}
    return PlaceTable(FRAME_NAME, pl.DataFrame(list(cells.values())), pl.DataFrame(columns), mapping)


def _read_texts(cells: pl.Series) -> list[str] | None:
    values = cells.to_list()
    texts = [value or "" for value in values]
    is_plain = all(
        value is None
        or (value not in NULL_TOKENS and value == value.strip() and len(value) <= _MAX_CELL_LENGTH)
        for value in values
    )
    if cells.name == "id":
        is_plain &= len(set(texts) - {""}) == len(texts)
    if cells.name in ("id", "phone", "postcode"):  # A spreadsheet may have made these floating-point numbers.
        is_plain &= not any("." in text for text in texts)
    return texts if is_plain else None


def _is_plain_point(lng: float | None, lat: float | None) -> bool:
    return lng is not None and lat is not None and 0 < abs(lng) <= 180 and 0 < abs(lat) <= 60
