"""Read places from any supported source into a `PlaceTable`."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.geo.parsing import normalize_nulls
from jinlin.geo.systems import parse_source_crs
from jinlin.places.readers.columns import ColumnMapping, infer_columns, is_city_header, resolve_overrides
from jinlin.places.readers.coordinates import add_points, select_coordinate_columns
from jinlin.places.readers.sources import LoadedSource, TableSource, load_source
from jinlin.places.table import COORDINATE_FIELDS, TEXT_FIELDS, PlaceTable

MAX_FIELD_CHARACTERS = 5000


def read(
    source: TableSource | PlaceTable,
    *,
    crs: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    table: str | None = None,
) -> PlaceTable:
    """Read a table of places.

    Args:
        source: A file, a directory of saved API responses, a database, a data frame, or a `PlaceTable`.
        crs: wgs84, gcj02, bd09, bd09mc or an EPSG code. It overrides what the table declares.
        columns: Maps fields (id, name, address, district, phone, category, postcode, lng, lat, location)
            to headers. The other fields are inferred.
        encoding: The encoding of a text file. By default it is detected.
        table: A workbook's sheet, a map file's layer, a database's table, or a SELECT statement.

    Returns:
        The source columns, and the same rows in the standard schema.

    Raises:
        InputError: The source is unreadable or empty, has no name column, or has invalid coordinates.
    """
    explicit_crs = parse_source_crs(crs) if crs else None
    if isinstance(source, PlaceTable):
        if encoding is not None or table is not None:
            raise InputError(
                "{source} is already read", "Leave out {@encoding} and {@table}.", source=source.source
            )
        return _reread_table(source, columns or {}, explicit_crs) if columns or crs else source
    loaded = load_source(source, table=table, encoding=encoding)
    if loaded.table.is_empty():
        raise InputError("{source} has no rows", "Give a table with at least one place.", source=loaded.name)
    return _build_table(
        loaded, resolve_overrides(columns or {}, loaded.table.columns, loaded.name), explicit_crs
    )


def _reread_table(places: PlaceTable, overrides: Mapping[str, str], explicit_crs: str | None) -> PlaceTable:
    """Apply `overrides` and `explicit_crs` to the source columns of `places`, and keep its other settings."""
    fixed = resolve_overrides(overrides, places.source_columns.columns, places.source)
    reassigned = {header for headers in fixed.values() for header in headers}
    for field in TEXT_FIELDS:
        fixed.setdefault(
            field, tuple(header for header in places.columns.get(field, ()) if header not in reassigned)
        )
    loaded = LoadedSource(places.source, places.source_columns)
    if fixed.keys() & COORDINATE_FIELDS:
        return _build_table(loaded, fixed, explicit_crs)
    coordinates = {field: places.columns[field] for field in COORDINATE_FIELDS if field in places.columns}
    if explicit_crs:
        return _build_table(loaded, fixed | coordinates, explicit_crs)
    rebuilt = _build_table(loaded, fixed | {"location": ()}, None).with_points(places.points)
    return replace(places, frame=rebuilt.frame, columns={**rebuilt.columns, **coordinates})


def _build_table(loaded: LoadedSource, fixed: ColumnMapping, explicit_crs: str | None) -> PlaceTable:
    cells, name = loaded.table, loaded.name
    coordinates = select_coordinate_columns(loaded, fixed, explicit_crs)
    if coordinates:
        headers = coordinates[0].headers
        fields = ("lng", "lat") if len(headers) == 2 else ("location",)
        fixed = fixed | {field: (header,) for field, header in zip(fields, headers, strict=True)}
    mapping = infer_columns(cells, fixed, name)
    frame = pl.DataFrame(
        [_extract_field(cells, field, mapping.get(field, ()), name) for field in TEXT_FIELDS]
    )
    ids, notes = _deduplicate_ids(frame["id"], name)
    missing = pl.lit(None, pl.Float64)
    places = PlaceTable(name, cells, frame.with_columns(id=ids, lng=missing, lat=missing), mapping)
    places = places.with_notes(*notes)
    return add_points(places, coordinates, explicit_crs, loaded) if coordinates else places


def _extract_field(table: pl.DataFrame, field: str, headers: tuple[str, ...], source: str) -> pl.Series:
    if not headers:
        return pl.repeat("", table.height, eager=True).alias(field)
    cells = [
        table[header].str.strip_chars() if field == "id" else normalize_nulls(table[header])
        for header in headers
    ]
    if field in ("phone", "postcode"):
        cells = [_restore_integers(column) for column in cells]
    if field == "district":
        cells = [_add_city_suffix(column) if is_city_header(column.name) else column for column in cells]
    separator = {"phone": ";", "category": ";", "district": ","}.get(field, " ")
    text = pl.select(pl.concat_str(cells, separator=separator, ignore_nulls=True).alias(field)).to_series()
    if (is_too_long := text.str.len_chars() > MAX_FIELD_CHARACTERS).any():
        raise InputError(
            "{source}: the {field} in row {row} is over {limit:,} characters",
            "Look for an unclosed quote, or shorten it.",
            source=source,
            field=field,
            row=is_too_long.arg_true()[0] + 1,
            limit=MAX_FIELD_CHARACTERS,
        )
    return text


def _add_city_suffix(cells: pl.Series) -> pl.Series:
    """Write 南京 as 南京市, the form in which address parsing recognizes a city."""
    is_bare = cells.str.contains(r"^\p{Han}{2,4}$") & ~cells.str.contains("[市区县盟]$|自治州$")
    return (cells + "市").zip_with(is_bare.fill_null(False), cells)


def _restore_integers(cells: pl.Series) -> pl.Series:
    """Undo the conversion of digits to floating point: `13800000000.0` or `1.3812345678E+10`."""
    cells = cells.str.replace(r"^(\d+)\.0+$", "$1")
    if not cells.str.contains(r"^\d\.\d+[eE]").any():
        return cells
    digits = cells.str.extract(r"^(\d\.\d+)[eE]\+?\d+$").str.len_chars() - 1
    integers = cells.cast(pl.Float64, strict=False).round().cast(pl.Int64, strict=False).cast(pl.String)
    # A value that lacks more than two digits was rounded, and identifies nothing.
    restored = pl.when(digits + 2 >= integers.str.len_chars()).then(integers)
    return pl.select(pl.when(digits.is_null()).then(cells).otherwise(restored)).to_series()


def _deduplicate_ids(ids: pl.Series, source: str) -> tuple[pl.Series, list[Message]]:
    """Return unique ids: the row number replaces a blank id and is appended to a repeated one."""
    row_numbers = pl.int_range(1, len(ids) + 1, eager=True).cast(pl.String)
    if (ids == "").all():
        return row_numbers, []
    notes = []
    while (is_invalid := (ids == "") | ~ids.is_first_distinct()).any():
        ids = (ids + "#" + row_numbers).zip_with(is_invalid, ids)
        notes.append(
            Message(
                "{source}: {count:,} blank or repeated ids got their row number, as in {example}.",
                source=source,
                count=is_invalid.sum(),
                example=ids.filter(is_invalid)[0],
            )
        )
    return ids, notes[:1]
