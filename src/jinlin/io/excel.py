"""Read a workbook's sheet as its cells are shown."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from jinlin.core.errors import InputError
from jinlin.io.delimited import report_rounded_numbers
from jinlin.io.headers import (
    SAMPLE_ROWS,
    Header,
    HeaderPredicate,
    count_known_headers,
    find_header,
    get_filled_cells,
    make_column_names,
)
from jinlin.io.number_formats import find_identifier_cells, format_identifier
from jinlin.io.paths import WORKBOOK_SUFFIXES, PathLike, get_format_suffix, is_path, require_file
from jinlin.io.signatures import OLE_SIGNATURE, ZIP_SIGNATURE

SIGNIFICANT_DIGITS = 15
MergedRange = tuple[tuple[int, int], tuple[int, int]]


class Grid(NamedTuple):
    """A sheet's cells from A1, and the first and last (row, column) of each merged range."""

    rows: list[list[Any]]
    merged_ranges: list[MergedRange]


def is_workbook(path: Path) -> bool:
    """Return whether `path` is a real workbook. Web applications also name HTML and text `.xls`."""
    if get_format_suffix(path) not in WORKBOOK_SUFFIXES or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(OLE_SIGNATURE)).startswith((ZIP_SIGNATURE, OLE_SIGNATURE))


def list_sheets(path: PathLike) -> list[str]:
    """Return the names of the sheets of `path`, or an empty list if it is not a workbook.

    Raises:
        InputError: It does not exist, or is damaged.
    """
    path = require_file(path)
    if not is_workbook(path):
        return []
    with _open_workbook(path, path.read_bytes()) as book:
        return list(book.sheet_names)


def has_sheet(source: object, sheet: str) -> bool:
    """Return whether `source` is the path of a readable workbook that has `sheet`."""
    with suppress(InputError):
        return is_path(source) and sheet in list_sheets(source)
    return False


def detect_sheet(path: Path, is_known_header: HeaderPredicate | None) -> str:
    """Return the sheet that `read_workbook` reads by default. The arguments and errors are the same."""
    with _open_workbook(path, path.read_bytes()) as book:
        names = _select_sheet_names(book, path, None)
        samples = {
            name: _read_sample(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names
        }
        return _choose_sheet(path, samples, is_known_header)


def read_workbook(
    path: Path, sheet: str | None, is_known_header: HeaderPredicate | None
) -> tuple[Header, pl.DataFrame]:
    """Return the header and the rows of one sheet of `path`.

    Args:
        path: The workbook.
        sheet: The sheet. By default, the only visible one with a table of the expected kind.
        is_known_header: Recognises the expected headers.

    Raises:
        InputError: The workbook is damaged or empty, `sheet` is missing, or several sheets qualify.
    """
    data = path.read_bytes()
    with _open_workbook(path, data) as book:
        names = _select_sheet_names(book, path, sheet)
        has_merges = get_format_suffix(path) != ".ods"  # calamine cannot read them from ODS.
        worksheets = {name: book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names}
        samples = {name: _read_sample(worksheet) for name, worksheet in worksheets.items()}
        name = _choose_sheet(path, samples, is_known_header)
        grid = Grid(worksheets[name].to_python(False), worksheets[name].merged_cell_ranges or [])
    for row_index, column_index, format_code in find_identifier_cells(data, name):
        with suppress(IndexError):  # A formatted cell may be empty, outside the used range.
            value = grid.rows[row_index][column_index]
            if type(value) in (int, float) and value % 1 == 0 and 0 <= value < 10**SIGNIFICANT_DIGITS:
                grid.rows[row_index][column_index] = format_identifier(int(value), format_code)
    return parse_grid(grid, path, is_known_header)


def parse_grid(
    grid: Grid, path: Path, is_known_header: HeaderPredicate | None
) -> tuple[Header, pl.DataFrame]:
    """Return the header of `grid`, a sheet of `path`, and the rows under it as strings.

    A cell that is merged over several rows gives its value to each.

    Raises:
        InputError: The grid is empty.
    """
    start = _find_first_row(grid.rows)
    header = find_header(_format_rows(grid.rows[start : start + SAMPLE_ROWS]), is_known_header)
    if header is None:
        raise InputError("{path} is empty", "Give a table with a header row.", path=path)
    start += len(header.rows)
    for (first_row, column), (last_row, _) in grid.merged_ranges:
        if first_row >= start and column < len(header.cells):
            for row in grid.rows[first_row + 1 : last_row + 1]:
                row[column] = grid.rows[first_row][column]
    records = grid.rows[start:]
    columns = []
    for index, name in enumerate(make_column_names(header.cells)):
        values = [row[index] for row in records]
        column_text = pl.Series(name, [v if type(v) is str else _format_value(v) for v in values], pl.String)
        long_indices = column_text.str.contains(rf"^\d{{{SIGNIFICANT_DIGITS + 1},}}$").arg_true()
        rounded = [row for row in long_indices if not isinstance(values[row], str)]
        report_rounded_numbers(path, column_text.gather(rounded))
        columns.append(column_text)
    return header, pl.DataFrame(columns)


@contextmanager
def _open_workbook(path: Path, data: bytes) -> Iterator[Any]:
    import python_calamine

    try:
        yield python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    except python_calamine.CalamineError as error:
        raise InputError(
            "{path} is damaged, locked with a password, or not a workbook",
            "Open it in a spreadsheet, and save it as .xlsx or .csv.",
            path=path,
        ) from error


def _select_sheet_names(book: Any, path: Path, sheet: str | None) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if sheet is None:
        return [
            entry.name
            for entry in book.sheets_metadata
            if entry.visible == SheetVisibleEnum.Visible and entry.typ == SheetTypeEnum.WorkSheet
        ]
    if sheet not in book.sheet_names:
        raise InputError(
            "{path} has no sheet {sheet!r}",
            "Its sheets are: {sheets}.",
            parameter="table",
            path=path,
            sheet=sheet,
            sheets=book.sheet_names,
        )
    return [sheet]


def _read_sample(worksheet: Any) -> list[list[str]]:
    return _format_rows(worksheet.to_python(nrows=SAMPLE_ROWS))


def _choose_sheet(
    path: Path, samples: dict[str, list[list[str]]], is_known_header: HeaderPredicate | None
) -> str:
    scores = {}
    for name, rows in samples.items():
        if header := find_header(rows, is_known_header):
            is_table = len(get_filled_cells(header.cells)) > 1
            score = 2 * count_known_headers(header.cells, is_known_header) + is_table
            scores[name] = score if len(rows) > len(header.rows) else 0
    if not scores:
        raise InputError("{path} is empty", "Give a table with a header row.", path=path)
    candidates = [name for name, score in scores.items() if 2 * score >= max(scores.values())]
    if len(candidates) > 1:
        raise InputError(
            "{path} has tables on several sheets: {sheets}",
            "Name the one to read with {@table}, or save it as a file of its own.",
            path=path,
            sheets=candidates,
        )
    return candidates[0]


def _find_first_row(rows: list[list[Any]]) -> int:
    return next((index for index, row in enumerate(rows) if any(cell != "" for cell in row)), 0)


def _format_rows(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(_format_value, row)) for row in rows]


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        text = f"{value:.{SIGNIFICANT_DIGITS}g}"  # Further digits are artifacts of the binary value.
        return f"{Decimal(text):f}" if "e" in text else text
    return value.isoformat(" ", "seconds") if isinstance(value, datetime) else str(value)
