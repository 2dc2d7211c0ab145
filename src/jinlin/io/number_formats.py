"""Excel number formats that make a number an identifier, such as `00000` and `"SH"000-000`.

calamine reads no formats, so the slower libraries are loaded only for a workbook that defines such a one.
"""

import html
import io
import re
import zipfile
from collections.abc import Iterator

from jinlin.io.signatures import OLE_SIGNATURE

_LITERAL = r'"[^"]*"|\\.|[-() ]'
_TOKEN = re.compile(rf"{_LITERAL}|[0#]")
_IDENTIFIER_FORMAT = re.compile(rf"(?:{_LITERAL}|#)*0(?:{_LITERAL})*(?:0|{_LITERAL})*0")


def format_identifier(number: int, format_code: str) -> str:
    """Return `number` as Excel shows it in `format_code`."""
    tokens = _TOKEN.findall(format_code)
    digits = str(number).zfill(tokens.count("0"))
    first_placeholder = next(index for index, token in enumerate(tokens) if token in "0#")
    parts = []
    for index, token in reversed(list(enumerate(tokens))):
        if token not in "0#":
            parts.append(token.strip('"').removeprefix("\\"))
        elif index == first_placeholder:
            parts.append(digits)
        else:
            parts.append(digits[-1:])
            digits = digits[:-1]
    return "".join(reversed(parts))


def find_identifier_cells(workbook: bytes, sheet: str) -> Iterator[tuple[int, int, str]]:
    """Yield the row index, column index and format code of each such cell on `sheet` of `workbook`."""
    find_cells = _find_xls_cells if workbook.startswith(OLE_SIGNATURE) else _find_xlsx_cells
    return find_cells(workbook, sheet)


def _find_xlsx_cells(workbook: bytes, sheet: str) -> Iterator[tuple[int, int, str]]:
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        has_styles = "xl/styles.xml" in archive.namelist()
        styles = archive.read("xl/styles.xml").decode(errors="replace") if has_styles else ""
    codes = map(html.unescape, re.findall(r'formatCode="([^"]*)"', styles))
    identifier_codes = set(filter(_IDENTIFIER_FORMAT.fullmatch, codes))
    if not identifier_codes:
        return
    import openpyxl

    worksheet = openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=True)[sheet]
    worksheet.reset_dimensions()  # Some writers declare a wrong size.
    for row in worksheet.iter_rows():
        for cell in row:
            if cell.value is not None and cell.number_format in identifier_codes:
                yield cell.row - 1, cell.column - 1, cell.number_format


def _find_xls_cells(workbook: bytes, sheet: str) -> Iterator[tuple[int, int, str]]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=workbook,
        formatting_info=True,
        on_demand=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    )
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    identifier_styles = {index for index, code in enumerate(codes) if _IDENTIFIER_FORMAT.fullmatch(code)}
    if not identifier_styles:
        return
    for row_index, row in enumerate(book.sheet_by_name(sheet).get_rows()):
        for column_index, cell in enumerate(row):
            if cell.xf_index in identifier_styles:
                yield row_index, column_index, codes[cell.xf_index]
