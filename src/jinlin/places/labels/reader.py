"""Read tables of labelled pairs."""

import re
from typing import Any, NamedTuple

import polars as pl

from jinlin.core.errors import InputError
from jinlin.geo.parsing import parse_numbers
from jinlin.io.excel import list_sheets
from jinlin.io.excel_package import ARCHIVED_SHEET_PATTERN
from jinlin.io.headers import normalize_header
from jinlin.io.paths import PathLike, is_path
from jinlin.io.tables import read_table
from jinlin.places import workbook_names
from jinlin.places.labels.values import LABEL_HEADERS, find_label_column, list_label_columns, parse_labels

LabelSource = PathLike | pl.DataFrame | Any
"""A file or frame with the columns `left_id`, `right_id` and, unless all are yes, `label`."""

ID_COLUMNS = ["left_id", "right_id"]
EMPTY_LABELS = pl.DataFrame(schema={"left_id": pl.String, "right_id": pl.String, "label": pl.Boolean})
_STANDARD_HEADERS = {normalize_header(header): header for header in (*ID_COLUMNS, *LABEL_HEADERS, "split")}
_STANDARD_HEADERS |= {header: header for header in ("status", "review", "probability", "reason")}


class LabelTable(NamedTuple):
    """One table or sheet of labels."""

    name: str
    rows: pl.DataFrame
    """Its cells as strings, with the label column named `label`."""
    labels: pl.Series
    """True, False, or null for a blank or undecided row."""


def read_labels(source: LabelSource, *, tested: bool | None = None) -> pl.DataFrame:
    """Read labelled pairs by id alone. The last row for a pair overrides earlier ones.

    Args:
        source: A file or a data frame.
        tested: With a `split` column, True keeps only the rows marked `test`, and False only the others.

    Returns:
        `left_id`, `right_id` and a Boolean `label`.

    Raises:
        InputError: As `read_label_tables`.
    """
    return concatenate_labels(read_label_tables(source, tested=tested))


def concatenate_labels(tables: list[LabelTable]) -> pl.DataFrame:
    """Return `left_id`, `right_id` and the last label of each pair in `tables`, unless that is blank."""
    labels = pl.concat(table.rows.select(*ID_COLUMNS, label=table.labels) for table in tables)
    return labels.unique(ID_COLUMNS, keep="last", maintain_order=True).drop_nulls()


def read_label_tables(source: LabelSource, *, tested: bool | None = None) -> list[LabelTable]:
    """Read a table of labels, or each sheet of a workbook that has a label column.

    Args:
        source: A file or a data frame.
        tested: With a `split` column, True keeps only the rows marked `test`, and False only the others.

    Returns:
        At least one table.

    Raises:
        InputError: A column is missing or ambiguous, or a label is neither yes nor no.
    """
    sheets = read_pair_sheets(source) if is_path(source) and len(list_sheets(source)) > 1 else {}
    named = [(rows, f"{source} ({sheet})") for sheet, rows in sheets.items() if list_label_columns(rows)]
    tables = [parse_label_table(rows, name) for rows, name in named or [read_pair_table(source)]]
    if len(tables) > 1:
        # A blank in one sheet must not withdraw the label in another.
        tables = [_filter_rows(table, table.labels.is_not_null()) for table in tables]
    if tested is not None:
        for index, table in enumerate(tables):
            if "split" in table.rows.columns:
                is_test = table.rows["split"].str.strip_chars().str.to_lowercase().eq_missing("test")
                tables[index] = _filter_rows(table, is_test == tested)
    return tables


def parse_label_table(rows: pl.DataFrame, name: str) -> LabelTable:
    """Find and parse the labels in `rows`, a result of `read_pair_table` that messages call `name`.

    Raises:
        InputError: As `read_label_tables`.
    """
    if "action" in rows.columns:  # A decision log, which a spreadsheet may have sorted.
        rows = rows.sort(parse_numbers(rows["action"]), nulls_last=True, maintain_order=True)
    header = find_label_column(rows, name)
    cells = rows[header] if header else pl.repeat("yes", rows.height, eager=True)
    return LabelTable(name, rows.drop(header or []).with_columns(label=cells), parse_labels(cells, name))


def read_pair_sheets(path: PathLike) -> dict[str, pl.DataFrame]:
    """Return each sheet of the workbook `path` that has `left_id` and `right_id`, except archived ones."""
    sheets = {}
    for sheet in list_sheets(path):
        rows = None if ARCHIVED_SHEET_PATTERN.search(sheet) else read_sheet(path, sheet)
        if rows is not None and set(ID_COLUMNS) <= set(rows.columns):
            sheets[sheet] = rows
    return sheets


def read_sheet(path: PathLike, sheet: str) -> pl.DataFrame | None:
    """Return `sheet` of the workbook `path` with standard headers, or None if it holds no table."""
    try:
        return _standardize_columns(read_table(path, is_known_header=_is_known_header, sheet=sheet))
    except InputError:
        return None


def read_pair_table(source: LabelSource, sheet: str | None = None) -> tuple[pl.DataFrame, str]:
    """Read a table of pairs as strings.

    Args:
        source: A file or a data frame.
        sheet: The English name of the sheet to read, if `source` is a workbook that has it.

    Returns:
        The table, with standard headers, and its name in messages.

    Raises:
        InputError: The table lacks `left_id` or `right_id`.
    """
    name = str(source) if is_path(source) else "The table of pairs"
    sheets = list_sheets(source) if sheet and is_path(source) else []
    sheet = next((name for name in sheets if workbook_names.get_english_sheet_name(name) == sheet), None)
    table = _standardize_columns(read_table(source, is_known_header=_is_known_header, sheet=sheet))
    if not set(ID_COLUMNS) <= set(table.columns):
        raise InputError(
            "{source} needs the columns left_id and right_id, but has {headers}",
            "Rename its columns of ids.",
            source=name,
            headers=table.columns,
        )
    return table, name


def _standardize_columns(table: pl.DataFrame) -> pl.DataFrame:
    table = workbook_names.restore_english(table)
    if {"old_id", "new_id"} <= set(table.columns) and "left_id" not in table.columns:
        table = table.rename(lambda header: re.sub("^new_", "right_", re.sub("^old_", "left_", header)))
    for header in table.columns:
        standard = _STANDARD_HEADERS.get(normalize_header(header), header)
        if standard == header and (side := header.lower().replace(" ", "_").partition("_"))[0] in (
            "left",
            "right",
        ):
            standard = side[0] + side[1] + header[len(side[0]) + 1 :]
        if standard not in table.columns:
            table = table.rename({header: standard})
    return table.with_columns(
        pl.col(header).str.strip_chars() for header in ID_COLUMNS if header in table.columns
    )


def _is_known_header(header: str) -> bool:
    return normalize_header(header) in _STANDARD_HEADERS or header in workbook_names.HEADERS.values()


def _filter_rows(table: LabelTable, mask: pl.Series) -> LabelTable:
    return LabelTable(table.name, table.rows.filter(mask), table.labels.filter(mask))
