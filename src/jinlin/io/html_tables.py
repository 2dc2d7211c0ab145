"""Read the HTML tables that web applications export with an `.xls` suffix."""

from collections import defaultdict
from pathlib import Path

from jinlin.core.errors import InputError
from jinlin.io.excel import Grid, MergedRange

MAX_SPAN = 1000


def is_markup(text: str) -> bool:
    """Return whether `text` starts like an HTML, MHTML or XML document."""
    return text[:200].lstrip().lower().startswith(("<", "mime-version:"))


def parse_html_table(text: str, path: Path) -> Grid:
    """Return the cells of the longest table in `text`, the contents of `path`.

    Raises:
        InputError: It has no HTML table.
    """
    from lxml import etree

    document = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    tables = [] if document is None else [table.xpath("tr | */tr") for table in document.iter("table")]
    if not any(tables) or text.lstrip().lower().startswith("mime-version:"):
        raise InputError(
            "{path} is an XML spreadsheet or a web page, not a workbook",
            "Open it in a spreadsheet, and save it as .xlsx or .csv.",
            path=path,
        )
    table_rows = max(tables, key=len)
    cells: dict[int, dict[int, str]] = defaultdict(dict)
    merged_ranges: list[MergedRange] = []
    for row, table_row in enumerate(table_rows):
        column = 0
        for element in table_row.xpath("td | th"):
            while column in cells[row]:
                column += 1
            last_row = min(row + _parse_span(element.get("rowspan")), len(table_rows)) - 1
            last_column = column + _parse_span(element.get("colspan")) - 1
            for spanned_row in range(row, last_row + 1):
                cells[spanned_row].update(dict.fromkeys(range(column, last_column + 1), ""))
            cells[row][column] = " ".join("".join(element.itertext()).split())
            if last_row > row:
                merged_ranges.append(((row, column), (last_row, last_column)))
    width = max((max(row_cells, default=-1) + 1 for row_cells in cells.values()), default=0)
    rows = [[cells[row].get(column, "") for column in range(width)] for row in range(len(table_rows))]
    return Grid(rows, merged_ranges)


def _parse_span(attribute: str | None) -> int:
    return min(max(int(attribute), 1), MAX_SPAN) if attribute and attribute.isdecimal() else 1
