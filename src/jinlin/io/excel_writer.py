"""Write Excel workbooks. Polars renders the sheets' XML, a batch of rows at a time."""

import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import IO

import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.io.atomic import write_atomically
from jinlin.io.excel import list_sheets
from jinlin.io.excel_package import SPREADSHEET_NAMESPACE, WorkbookPackage
from jinlin.io.paths import PathLike

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
MAX_COLUMN_WIDTH = 45

_BATCH_CELLS = 200_000
_MAX_EXACT_INTEGER = 10**15 - 1
_CELL_MARKUP_BYTES = 80
# XML cannot hold most control characters, so SpreadsheetML writes them as _xHHHH_.
_ESCAPES = {chr(code): f"_x{code:04X}_" for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n"}
_ESCAPES |= {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_NEEDS_ESCAPING = r"[\x00-\x1f&<>\x{fffe}\x{ffff}]|_x|^\s|\s$"


def write_workbook(
    sheets: Mapping[str, pl.DataFrame],
    path: PathLike,
    *,
    choices: Mapping[str, Sequence[str]] | None = None,
    update: bool = False,
    archived: Collection[str] = (),
) -> None:
    """Write one sheet per table. Text stays text, so it never runs as a formula or loses digits.

    Args:
        sheets: The tables, by sheet name.
        path: The workbook.
        choices: Values to offer in a drop-down list, by column name.
        update: Keeps the other sheets of an existing workbook, unchanged. A replaced sheet that has
            formulas, comments, drawings or coloured cells is kept too, as `NAME (old)`.
        archived: With `update`, further replaced sheets to keep in that way.

    Raises:
        InputError: A table is past Excel's limits, or the workbook to update cannot be read.
    """
    for name, table in sheets.items():
        _check_limits(name, table)
    is_replaceable = not update or (is_unedited(path) and set(list_sheets(path)) <= set(sheets))
    package = WorkbookPackage() if is_replaceable else WorkbookPackage.read_file(path)
    part_names = package.replace_sheets(list(sheets), archived)
    header_style = package.add_bold_style()
    row_count = sum(table.height for table in sheets.values())
    with (
        write_atomically(path) as temporary,
        progress.track_task("Writing the workbook", row_count) as task,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for part_name, data in package.serialize_parts().items():
            archive.writestr(part_name, data)
        for part_name, table in zip(part_names, sheets.values(), strict=True):
            max_bytes = 5 * table.estimated_size() + _CELL_MARKUP_BYTES * table.height * table.width
            with archive.open(part_name, "w", force_zip64=max_bytes > zipfile.ZIP64_LIMIT) as file:
                _write_concurrently(_render_sheet(table, header_style, choices or {}, task), file)
        archive.comment = _compute_signature(archive)


def is_unedited(path: PathLike) -> bool:
    """Return whether `path` is a workbook exactly as `write_workbook` wrote it."""
    if not (Path(path).is_file() and zipfile.is_zipfile(path)):
        return False
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == _compute_signature(archive)
    return False


def _compute_signature(archive: zipfile.ZipFile) -> bytes:
    checksums = [(entry.filename, entry.CRC) for entry in archive.infolist()]
    return f"jinlin {zlib.crc32(repr(checksums).encode())}".encode()


def _write_concurrently(blocks: Iterator[bytes], file: IO[bytes]) -> None:
    """Compress each of `blocks` into `file` on another thread, while the next one is rendered."""
    with ThreadPoolExecutor(1) as executor:
        pending = executor.submit(file.write, next(blocks))
        for block in blocks:
            pending.result()
            pending = executor.submit(file.write, block)
        pending.result()


def _check_limits(name: str, table: pl.DataFrame) -> None:
    strings = [column for column in table if column.dtype == pl.String]
    has_long_cell = any((column.str.len_chars() > MAX_CELL_CHARACTERS).any() for column in strings)
    if table.height > MAX_ROWS or table.width > MAX_COLUMNS or has_long_cell:
        raise InputError(
            "Sheet {name!r} is past Excel's {rows:,} rows, {columns:,} columns "
            "or {characters:,} characters a cell",
            "Write .csv or .parquet instead.",
            parameter="output",
            name=name,
            rows=MAX_ROWS,
            columns=MAX_COLUMNS,
            characters=MAX_CELL_CHARACTERS,
        )


def _render_sheet(
    table: pl.DataFrame, header_style: int, choices: Mapping[str, Sequence[str]], task: progress.Task
) -> Iterator[bytes]:
    letters = [_format_column_letters(index) for index in range(table.width)]
    cell_range = f"A1:{letters[-1] if letters else 'A'}{table.height + 1}"
    widths = "".join(
        f'<col min="{number}" max="{number}" width="{_measure_width(column)}" customWidth="1"/>'
        for number, column in enumerate(table.head(200), 1)
    )
    headers = "".join(
        f'<c r="{letter}1" s="{header_style}" t="inlineStr"><is><t xml:space="preserve">{header}</t></is></c>'
        for letter, header in zip(
            letters, _escape_text(pl.Series(table.columns, dtype=pl.String)), strict=True
        )
    )
    yield (
        f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
        f'<worksheet xmlns="{SPREADSHEET_NAMESPACE}">'
        f'<dimension ref="{cell_range}"/><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f'{f"<cols>{widths}</cols>" if widths else ""}<sheetData><row r="1">{headers}</row>'
    ).encode()
    batch_size = max(_BATCH_CELLS // max(table.width, 1), 1)
    for start in range(0, table.height, batch_size):
        batch = table.slice(start, batch_size)
        yield _render_rows(batch, letters, start + 2)
        task.advance(batch.height)
    validations = "".join(
        f'<dataValidation type="list" allowBlank="1" sqref="{letter}2:{letter}{table.height + 1}">'
        f'<formula1>"{escape(",".join(choices[name]))}"</formula1></dataValidation>'
        for letter, name in zip(letters, table.columns, strict=True)
        if name in choices and table.height
    )
    validations = f"<dataValidations>{validations}</dataValidations>" if validations else ""
    yield f'</sheetData><autoFilter ref="{cell_range}"/>{validations}</worksheet>'.encode()


def _render_rows(batch: pl.DataFrame, letters: list[str], first_row_number: int) -> bytes:
    row_numbers = pl.int_range(first_row_number, first_row_number + batch.height, eager=True).cast(pl.String)
    cells = []
    for letter, column in zip(letters, batch, strict=True):
        if column.count():
            opening, values, closing = _format_values(column)
            parts = f'<c r="{letter}', row_numbers, opening, values, closing
            cells.append(pl.concat_str(map(pl.lit, parts)))
    rows = pl.concat_str(
        pl.lit('<row r="'), row_numbers, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True
    )
    return bytes(pl.select(rows.str.join("").cast(pl.Binary)).item())


def _format_values(column: pl.Series) -> tuple[str, pl.Series, str]:
    """Return the markup before a value, the values of `column` as XML text, and the markup after."""
    if column.dtype == pl.Boolean:
        return '" t="b"><v>', column.cast(pl.UInt8).cast(pl.String), "</v></c>"
    if column.dtype.is_float():
        finite = pl.select(pl.when(column.is_finite()).then(column)).to_series()
        return '"><v>', finite.cast(pl.String), "</v></c>"
    if column.dtype.is_numeric() and not (column.cast(pl.Float64).abs() > _MAX_EXACT_INTEGER).any():
        return '"><v>', column.cast(pl.String), "</v></c>"
    text = column.cast(pl.String)
    if text.str.contains(_NEEDS_ESCAPING).any():
        return '" t="inlineStr"><is><t xml:space="preserve">', _escape_text(text), "</t></is></c>"
    return '" t="inlineStr"><is><t>', text, "</t></is></c>"


def _escape_text(text: pl.Series) -> pl.Series:
    return text.str.replace_all("_(x[[:xdigit:]]{4})", "_x005F_$1").str.replace_many(_ESCAPES)


def _format_column_letters(index: int) -> str:
    quotient, remainder = divmod(index, 26)
    return (_format_column_letters(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def _measure_width(column: pl.Series) -> int:
    # A Chinese character is two columns wide, and three bytes long.
    widths = [(len(text) + len(text.encode())) // 2 for text in map(str, [column.name, *column])]
    return min(max(widths) + 3, MAX_COLUMN_WIDTH)
