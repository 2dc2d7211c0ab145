"""Load a table of places as strings, from a file, a directory, a database or a data frame."""

from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from jinlin.core.errors import InputError
from jinlin.io import sql
from jinlin.io.excel import is_workbook
from jinlin.io.paths import WORKBOOK_SUFFIXES, PathLike, find_files, get_format_suffix, is_path, require_file
from jinlin.io.tables import read_table
from jinlin.places.readers import layers, responses
from jinlin.places.readers.columns import is_known_header

TableSource = PathLike | pl.DataFrame | Any
FRAME_NAME = "The data frame"

_UNICODE_SUFFIXES = (".parquet", ".geoparquet", ".gpkg", ".kml", ".kmz", ".fgb")


class LoadedSource(NamedTuple):
    """A source's cells, and what its format says about them."""

    name: str
    table: pl.DataFrame
    crs: str | None = None
    """The coordinate system that the format declares or implies."""
    coordinate_headers: tuple[str, ...] = ()
    """The coordinate columns, if the format fixes them."""


def has_text_encoding(source: TableSource) -> bool:
    """Return whether an encoding can apply to `source`. Frames, databases and binary formats fix theirs."""
    if not is_path(source) or sql.is_database(source):
        return False
    return get_format_suffix(source) not in _UNICODE_SUFFIXES and not is_workbook(Path(source))


def load_source(
    source: TableSource, *, table: str | None = None, encoding: str | None = None
) -> LoadedSource:
    """Load a source's cells as strings.

    Args:
        source: A file, a directory of saved API responses, a database or a data frame.
        table: A workbook's sheet, a map file's layer, a database's table, or a SELECT statement.
        encoding: The encoding of a text file, or None to detect it.

    Returns:
        The cells, with the source's name for messages.

    Raises:
        InputError: The source is unreadable, or `table` or `encoding` does not apply to it.
    """
    name = sql.describe_source(source) if is_path(source) else FRAME_NAME
    if encoding is not None and not has_text_encoding(source):
        raise InputError("{source} is not a text file", "Leave out {@encoding}.", source=name)
    if sql.is_database(source):
        return LoadedSource(name, sql.read_sql(source, table))
    suffix = get_format_suffix(source) if is_path(source) else None
    if is_path(source) and layers.is_layer_file(Path(source)):
        return LoadedSource(
            name, *layers.read_layer(require_file(source), table, encoding), responses.GEOMETRY_HEADERS
        )
    if table is not None and suffix not in WORKBOOK_SUFFIXES:
        raise InputError("{source} is neither a workbook nor a database", "Leave out {@table}.", source=name)
    is_parquet = suffix in (".parquet", ".geoparquet")
    if is_path(source) and is_parquet and (layer := layers.read_geoparquet(require_file(source))):
        return LoadedSource(name, *layer, responses.GEOMETRY_HEADERS)
    if is_path(source) and (suffix in responses.FORMATS or Path(source).is_dir()):
        cells, crs = responses.read_responses(find_files(source, responses.FORMATS), encoding)
        has_geometry = responses.GEOMETRY_HEADERS[0] in cells.columns
        return LoadedSource(name, cells, crs, responses.GEOMETRY_HEADERS if has_geometry else ())
    cells = read_table(source, encoding=encoding, sheet=table, is_known_header=is_known_header)
    return LoadedSource(name, cells)
