"""Read any table as text, so that `00123` and 19-digit ids stay whole."""

import json
import os
from pathlib import Path
from typing import Any

import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.io import formulas
from jinlin.io.delimited import parse_delimited
from jinlin.io.excel import is_workbook, parse_grid, read_workbook
from jinlin.io.headers import Header, HeaderPredicate, get_filled_cells, make_column_names
from jinlin.io.html_tables import is_markup, parse_html_table
from jinlin.io.json_records import read_json
from jinlin.io.paths import JSON_SUFFIXES, WORKBOOK_SUFFIXES, PathLike, get_format_suffix, require_file
from jinlin.io.text import read_text


def read_table(
    source: PathLike | pl.DataFrame | Any,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    is_known_header: HeaderPredicate | None = None,
) -> pl.DataFrame:
    """Return a table as string columns, with null for empty cells and no empty or repeated header rows.

    Args:
        source: A file, or a polars or pandas frame.
        encoding: The encoding of a text file. By default it is detected.
        sheet: The sheet of a workbook.
        is_known_header: Recognises the expected headers. It helps to find the header under a title, and
            the right sheet among several.

    Raises:
        InputError: `source` cannot be read as a table, or has no such `sheet`.
    """
    path = require_file(source) if isinstance(source, str | os.PathLike) else None
    if path and is_workbook(path):
        return _drop_non_records(path, *read_workbook(path, sheet, is_known_header))
    if sheet is not None:
        raise InputError("Only a workbook has a sheet {sheet!r}", "Leave out {@table}.", sheet=sheet)
    if path is None:
        return format_table(_convert_frame(source))
    suffix = get_format_suffix(path)
    if suffix == ".parquet":
        return format_table(_read_parquet(path))
    if suffix in JSON_SUFFIXES:
        return build_table(list(read_json(path, encoding)))
    text = read_text(path, encoding)
    if suffix in (*WORKBOOK_SUFFIXES, ".html", ".htm") and is_markup(text):
        return _drop_non_records(path, *parse_grid(parse_html_table(text, path), path, is_known_header))
    return formulas.unescape_formulas(_drop_non_records(path, *parse_delimited(text, path, is_known_header)))


def build_table(records: list[dict[str, Any]]) -> pl.DataFrame:
    """Return a table of strings from `records`, whose keys and types may differ."""
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: [format_cell(record.get(name)) for record in records] for name in names}
    return pl.DataFrame(columns, dict.fromkeys(names, pl.String))


def format_cell(value: object) -> str | None:
    """Return `value` as text, or None if it is empty. Nested values become JSON."""
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def format_table(table: pl.DataFrame) -> pl.DataFrame:
    """Return `table` with every column as strings."""
    return pl.DataFrame([format_column(column) for column in table])


def format_column(column: pl.Series) -> pl.Series:
    """Return `column` as strings."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(column.name, map(format_cell, column.to_list()), pl.String)
    if column.dtype.is_float():
        # pandas turns a column of integer ids into floats as soon as one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String).replace("", None)


def _convert_frame(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if not hasattr(source, "iloc"):
        raise InputError(
            "A {type} is not a table", "Give a path or a data frame.", type=type(source).__name__
        )
    # Converting through Python objects needs no pyarrow, and accepts columns of mixed types.
    source = source.reset_index(drop=source.index.names == [None])
    cells = source.astype(object).where(source.notna(), None)
    names = make_column_names([str(name) for name in source.columns])
    columns = [map(format_cell, cells.iloc[:, index].tolist()) for index in range(len(names))]
    return pl.DataFrame(
        [pl.Series(name, values, pl.String) for name, values in zip(names, columns, strict=True)]
    )


def _read_parquet(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError("{path} is damaged or is not Parquet", "Export it again.", path=path) from error


def _drop_non_records(path: Path, header: Header, table: pl.DataFrame) -> pl.DataFrame:
    """Drop repeated headers, empty rows, and empty columns that have no name."""
    columns = [column.replace("", None) for column in _drop_repeated_headers(path, header, table)]
    has_text = [column.str.contains(r"\S").fill_null(False) for column in columns]
    kept = [
        column
        for cell, column, column_has_text in zip(header.cells, columns, has_text, strict=True)
        if get_filled_cells([cell]) or column_has_text.any()
    ]
    return pl.DataFrame(kept).filter(pl.any_horizontal(has_text))


def _drop_repeated_headers(path: Path, header: Header, table: pl.DataFrame) -> pl.DataFrame:
    """Drop the copies of the header and its title that concatenated exports and printed pages have."""
    if len(get_filled_cells(header.cells)) < 2:
        return table
    repeated_indices = []
    for header_row in header.rows:
        cells = get_filled_cells(header_row)
        first_index = next((index for index, cell in enumerate(header_row) if cell and cell.strip()), None)
        if first_index is not None and first_index < table.width:
            candidates = (table.to_series(first_index).str.strip_chars() == cells[0]).arg_true()
            repeated_indices += [index for index in candidates if get_filled_cells(table.row(index)) == cells]
    if not repeated_indices:
        return table
    progress.report_note(
        "{path}: skipped {count:,} rows that repeat the header.", path=path, count=len(set(repeated_indices))
    )
    return table.filter(~pl.int_range(pl.len()).is_in(repeated_indices))
