"""Find a table's header under any title rows, and name its columns."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from statistics import median_low
from typing import NamedTuple

from jinlin.core.errors import InputError

Row = Sequence[str | None]
HeaderPredicate = Callable[[str], bool]

SAMPLE_ROWS = 60
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,-]*\s*")


class Header(NamedTuple):
    """A header of one or two rows.

    Attributes:
        cells: The header of each column.
        rows: Every row above the data, titles included.
    """

    cells: Row
    rows: Sequence[Row]


def normalize_header(name: str) -> str:
    """Return `name` without its case, width, spaces and joiners, for comparing."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(character for character in folded if not character.isspace() and character not in "_-")


def find_column(columns: Iterable[str], requested: str, source: object, parameter: str | None = None) -> str:
    """Return the one of `columns` that equals `requested`, exactly or else after normalization.

    Raises:
        InputError: There is none. The error names `source`, and carries `parameter`.
    """
    columns = list(columns)
    for column in sorted(columns, key=lambda column: column != requested):
        if normalize_header(column) == normalize_header(requested):
            return column
    raise InputError(
        "{source} has no column {name!r}",
        "Its columns are: {columns}.",
        parameter=parameter,
        source=source,
        name=requested,
        columns=columns,
    )


def get_filled_cells(row: Row) -> list[str]:
    """Return the cells of `row` that are not blank, stripped."""
    return [cell.strip() for cell in row if cell and cell.strip()]


def count_known_headers(row: Row, is_known_header: HeaderPredicate | None) -> int:
    """Return how many cells of `row` satisfy `is_known_header`."""
    return sum(map(is_known_header, get_filled_cells(row))) if is_known_header else 0


def find_header(rows: Sequence[Row], is_known_header: HeaderPredicate | None) -> Header | None:
    """Return the header among `rows`, a table's first rows, or None if they are all blank."""
    index = _find_header_index(rows, is_known_header)
    if index is None:
        return None
    for upper in (index, index - 1):
        if upper >= 0 and (cells := _join_header_rows(rows[upper:], is_known_header)):
            return Header(cells, rows[: upper + 2])
    return Header(rows[index], rows[: index + 1])


def _find_header_index(rows: Sequence[Row], is_known_header: HeaderPredicate | None) -> int | None:
    widths = [len(cells) for cells in map(get_filled_cells, rows) if cells]
    if not widths:
        return None
    usual_width = median_low(widths[(len(widths) - 1) // 2 :])
    first_non_title = next(index for index, row in enumerate(rows) if not _is_title(row, usual_width))
    known_counts = [count_known_headers(row, is_known_header) for row in rows]
    max_count = max(known_counts)
    best_index = known_counts.index(max_count)
    # One known word in a later row may be a value; two are a header.
    if max_count > known_counts[first_non_title] and (max_count > 1 or best_index < first_non_title):
        return best_index
    return first_non_title


def _is_title(row: Row, usual_width: int) -> bool:
    cells = get_filled_cells(row)
    if cells and len(cells) + 1 == usual_width == len(row) and not row[0]:
        return False  # pandas leaves its index column unnamed.
    is_label_and_value = len(cells) == 2 < usual_width and re.search(r"[:：\d]", "".join(cells)) is not None
    return 2 * len(cells) <= usual_width or is_label_and_value


def _join_header_rows(rows: Sequence[Row], is_known_header: HeaderPredicate | None) -> Row | None:
    """Return each column's header if `rows` start with group names above their subheaders, or else None."""
    if len(rows) < 3:
        return None
    width = max(map(len, rows[:3]))
    upper, lower, first_record = ([(cell or "").strip() for cell in _pad_row(row, width)] for row in rows[:3])
    if len(get_filled_cells(upper)) < 2 or any(map(_NUMBER.fullmatch, upper + lower)):
        return None
    groups = _find_groups(upper, lower)
    subheader_indices = [index for index, cell in enumerate(lower) if cell and cell != upper[index]]
    if not groups or any(index not in groups for index in subheader_indices):
        return None
    is_above_numbers = any(_NUMBER.fullmatch(first_record[index]) for index in subheader_indices)
    if not is_above_numbers and not count_known_headers(lower, is_known_header):
        return None
    cells = [subheader or cell for cell, subheader in zip(upper, lower, strict=True)]
    return [
        f"{groups[index]} {cell}" if index in groups and cells.count(cell) > 1 else cell
        for index, cell in enumerate(cells)
    ]


def _find_groups(upper: list[str], lower: list[str]) -> dict[int, str]:
    """Map each column to the cell of `upper` that spans it and at least one other subheader."""
    groups: dict[int, str] = {}
    for index in range(1, len(upper)):
        group = groups.get(index - 1, upper[index - 1])
        if group and upper[index] in ("", group) and lower[index] and lower[index - 1]:
            groups[index - 1] = groups[index] = group
    return groups


def _pad_row(row: Row, width: int) -> Row:
    return [*row, *[None] * (width - len(row))]


def make_column_names(header: Row) -> list[str]:
    """Return distinct names for `header`: a blank cell becomes `column_3`, and a repeated one `name_2`."""
    names: dict[str, None] = {}
    for column_number, cell in enumerate(header, 1):
        name = base = (cell or "").strip() or f"column_{column_number}"
        occurrence = 1
        while name in names:
            occurrence += 1
            name = f"{base}_{occurrence}"
        names[name] = None
    return list(names)
