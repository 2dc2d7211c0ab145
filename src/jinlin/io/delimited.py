"""Read CSV and other delimited text."""

import csv
import io
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.io.headers import (
    SAMPLE_ROWS,
    Header,
    HeaderPredicate,
    find_header,
    get_filled_cells,
    make_column_names,
)
from jinlin.io.paths import get_format_suffix

SEPARATORS = ",\t;|"
MAX_FIELD_CHARACTERS = 10_000_000
SAMPLE_CHARACTERS = 1 << 18
_ROUNDED_NUMBER = r"^\d(\.\d{1,5})?E\+[12]\d$"
"""How Excel saves a number of 12 or more digits in the General format."""


def parse_delimited(
    text: str, path: Path, is_known_header: HeaderPredicate | None
) -> tuple[Header, pl.DataFrame]:
    """Return the header of `text`, the contents of `path`, and the rows under it as strings.

    Raises:
        InputError: It is empty, or a line is not a valid row.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_CHARACTERS))
    text = text.replace("\n\ufeff", "\n")  # Each of several concatenated files has its byte-order mark.
    head = text[:SAMPLE_CHARACTERS]
    candidates = "\t" + SEPARATORS if get_format_suffix(path) == ".tsv" else SEPARATORS
    separator = max(candidates, key=lambda candidate: _score_separator(head, candidate))
    reader = _create_reader(head, separator)
    sample = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    header = find_header([row for row, _ in sample], is_known_header)
    if header is None:
        raise InputError("{path} is empty", "Give a table with a header row.", path=path)
    _, header_line_count = sample[len(header.rows) - 1]
    schema = dict.fromkeys(make_column_names(header.cells), pl.String)
    try:
        table = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            skip_lines=header_line_count,
            schema=schema,
            missing_columns="insert",
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError:
        # polars is ten times faster, but it refuses stray quotes and cannot name the line.
        rows = _parse_rows(text, path, separator, header_line_count, len(schema))
        table = pl.DataFrame(rows, schema, orient="row")
    if '"' in text:
        _refuse_merged_rows(table, text, path, separator)
    if "E+" in text:
        for column in table:
            report_rounded_numbers(path, column.filter(column.str.contains(_ROUNDED_NUMBER)))
    return header, table


def report_rounded_numbers(path: Path, values: pl.Series) -> None:
    """Report `values`, the cells of one column of `path` whose last digits a spreadsheet has dropped."""
    if len(values):
        progress.report_note(
            "{path}: Excel has rounded {count:,} long numbers in column {column!r}, such as {example}. "
            "If they are ids or phones, export them again with that column formatted as text.",
            path=path,
            count=len(values),
            column=values.name,
            example=values[0],
        )


def _create_reader(text: str, separator: str, strict: bool = False) -> Any:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _score_separator(head: str, separator: str) -> tuple[int, int, int]:
    """Return how many rows of `head` it splits, how many of them have the modal width, and that width."""
    rows = [row for row in islice(_create_reader(head, separator), SAMPLE_ROWS) if get_filled_cells(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if 4 * widths.total() < len(rows) or not widths:
        return 0, 0, 0
    width, count = widths.most_common(1)[0]
    return widths.total(), count, width


def _parse_rows(
    text: str, path: Path, separator: str, header_line_count: int, width: int
) -> list[list[str | None]]:
    reader = _create_reader(text, separator, strict=True)
    rows, line_number = [], 1
    try:
        for row in reader:
            if reader.line_num > header_line_count:
                if get_filled_cells(row[width:]):
                    fault = Message("{count} fields under {width} headers", count=len(row), width=width)
                    raise _make_row_error(path, line_number, separator, fault)
                rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise _make_row_error(path, line_number, separator, error) from error
    return rows


def _refuse_merged_rows(table: pl.DataFrame, text: str, path: Path, separator: str) -> None:
    """Refuse two stray quotes, which turn the rows between them into one valid multi-line field."""
    if table.width < 2:
        return
    for index, column in enumerate(table):
        multiline = column.filter(column.str.contains("\n", literal=True))
        merged = [cell for cell in multiline if _looks_like_rows(cell, index, table.width, separator)]
        if 2 * len(merged) > len(multiline):
            offset = text.find(merged[0].partition('"')[0])
            line_number = text.count("\n", 0, offset) + 1
            last_line = line_number + merged[0].count("\n")
            fault = Message("a quote opens there, and is closed only on line {line:,}", line=last_line)
            raise _make_row_error(path, line_number, separator, fault)


def _looks_like_rows(cell: str, column_index: int, width: int, separator: str) -> bool:
    """Return whether each line of `cell` has the number of separators that it would have as a row."""
    counts = [line.count(separator) for line in cell.split("\n") if line]
    if len(counts) < 2:
        return False
    first, *middle, last = counts
    has_row_ends = (first, last) == (width - 1 - column_index, column_index)
    full_row_count = middle.count(width - 1)
    return has_row_ends and full_row_count >= 0.9 * len(middle) and (width > 3 or full_row_count > 0)


def _make_row_error(path: Path, line_number: int, separator: str, fault: object) -> InputError:
    return InputError(
        "{path}, line {line:,}, cannot be read as a row: {fault}",
        "Put a value that holds {separator!r} or a quote inside quotes, and double its own quotes.",
        path=path,
        line=line_number,
        fault=fault,
        separator=separator,
    )
