"""Write a result's workbook, keeping the labels and sheets that a person added to an earlier one."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from jinlin.core import progress
from jinlin.core.translation import get_language, translate_text
from jinlin.io.excel import list_sheets
from jinlin.io.excel_writer import is_unedited, write_workbook
from jinlin.io.paths import PathLike
from jinlin.places import workbook_names
from jinlin.places.labels.reader import ID_COLUMNS, parse_label_table, read_sheet
from jinlin.places.labels.resolution import CONTENT_COLUMNS, ROW_COLUMNS, locate_pairs
from jinlin.places.labels.values import list_label_columns
from jinlin.places.links import FIRST_COLUMNS, add_source_columns
from jinlin.places.table import PlaceTable
from jinlin.places.workbook_names import REVIEW_SHEET, UNLOCATED_SHEET

_PAIR_COLUMNS = ["status", "probability", "distance_m", "reason"]
_LABEL_CHOICES = {"en": ("yes", "no", "unsure"), "zh": ("是", "否", "不确定")}


@dataclass(frozen=True)
class ReviewPairs:
    """The pairs that a workbook's labels refer to."""

    left: PlaceTable
    right: PlaceTable
    pairs: pl.DataFrame
    """Every scored pair: `ROW_COLUMNS`, `probability`, `distance_m`, `reason` and `linked`."""
    to_review: pl.DataFrame
    """The `ROW_COLUMNS` of the pairs to decide, in order."""


def describe_records(rows: pl.DataFrame, left: PlaceTable, right: PlaceTable) -> pl.DataFrame:
    """Return the source columns of `left` and `right` for the `ROW_COLUMNS` in `rows`, with prefixes."""
    summary = rows.select(
        *ROW_COLUMNS,
        *(pl.lit(None).alias(name) for name in FIRST_COLUMNS[2:]),
        left_id=left.frame["id"].gather(rows["left_row"]),
        right_id=right.frame["id"].gather(rows["right_row"]),
    )
    return add_source_columns(summary, (left, right)).drop(FIRST_COLUMNS)


def write_result_workbook(
    sheets: Mapping[str, pl.DataFrame], review: ReviewPairs | None, path: PathLike
) -> None:
    """Write a result's sheets in the active language, with the review sheet second.

    In an existing workbook, added sheets are kept, and labels move with their pairs to the new review sheet.

    Args:
        sheets: The other tables, by English sheet name.
        review: The result's pairs, or None for a workbook without a review sheet.
        path: The workbook.

    Raises:
        InputError: The existing workbook is unreadable, or a table is past Excel's limits.
    """
    existing_names = list_sheets(path) if Path(path).is_file() else []
    sheet_names = {workbook_names.get_english_sheet_name(name): name for name in existing_names}
    annotations, archived = [], []
    for name in (
        *(() if is_unedited(path) else sheets),
        *((UNLOCATED_SHEET, REVIEW_SHEET) if review else ()),
    ):
        if name not in sheet_names or (rows := read_sheet(path, sheet_names[name])) is None:
            continue
        generated = sheets[name].columns if name in sheets else []
        added = _list_added_columns(
            rows, [*generated, *(_translate_header(name, header) for header in generated)]
        )
        if review and {*ID_COLUMNS} <= {*rows.columns} and (name not in sheets or list_label_columns(rows)):
            annotations.append(_read_annotations(rows, added, review, f"{path} ({sheet_names[name]})"))
        elif added or name not in sheets:
            archived.append(sheet_names[name])
    if review is None:
        write_sheets(sheets, path, sheet_names, archived)
        return
    kept = _merge_annotations(annotations)
    (first_name, first_sheet), *other_sheets = sheets.items()
    tables = {first_name: first_sheet, REVIEW_SHEET: _build_review_sheet(review, kept), **dict(other_sheets)}
    unlocated = kept.filter(pl.col("left_row").is_null()).drop(ROW_COLUMNS)
    if unlocated.height or UNLOCATED_SHEET in sheet_names:
        tables[UNLOCATED_SHEET] = unlocated
    write_sheets(tables, path, sheet_names, archived)
    if label_count := kept["label"].count():
        progress.report_note(
            "{path} keeps its {count:,} labels. They apply to each run that is given it as {@labels}.",
            path=path,
            count=label_count,
        )


def write_sheets(
    sheets: Mapping[str, pl.DataFrame],
    path: PathLike,
    existing_names: Mapping[str, str] | None = None,
    archived: list[str] | None = None,
) -> None:
    """Write tables to a workbook in the active language, keeping its other sheets.

    Args:
        sheets: The tables, by English sheet name.
        path: The workbook.
        existing_names: The names that sheets already have in the workbook, by English name.
        archived: Replaced sheets of which to keep a copy.
    """
    language = get_language()
    names = (workbook_names.SHEETS if language == "zh" else {}) | dict(existing_names or {})
    tables = {
        names.get(name, name): _translate_table(name, table) if language == "zh" else table
        for name, table in sheets.items()
    }
    choices = dict.fromkeys(("label", workbook_names.HEADERS["label"]), _LABEL_CHOICES[language])
    write_workbook(tables, path, choices=choices, update=True, archived=archived or ())


def _list_added_columns(rows: pl.DataFrame, generated: list[str]) -> list[str]:
    """Return the headers of `rows` that have values and that no run writes."""
    known = {*generated, *_PAIR_COLUMNS, "review"}
    prefixes = ("left_", "right_", "old_", "new_")
    return [
        column.name
        for column in rows
        if column.count() and column.name not in known and not column.name.startswith(prefixes)
    ]


def _read_annotations(rows: pl.DataFrame, added: list[str], review: ReviewPairs, name: str) -> pl.DataFrame:
    """Return the rows with a value under `added`: their records, their label text and those values."""
    rows = rows.filter(pl.any_horizontal(False, *(pl.col(header).is_not_null() for header in added)))
    label_header = next(iter(list_label_columns(rows.select(added))), "label")
    cells = rows.select(added).rename({label_header: "label"} if label_header in added else {})
    # The label text is copied as it is, so that an invalid one does not stop the run.
    table = parse_label_table(rows.drop(added).with_columns(label=pl.lit(None, pl.String)), name)
    pairs = locate_pairs(table, review.left, review.right).select(*ID_COLUMNS, *ROW_COLUMNS, *CONTENT_COLUMNS)
    return pairs.hstack(cells.get_columns())


def _merge_annotations(annotations: list[pl.DataFrame]) -> pl.DataFrame:
    """Return one row for each located pair, with the last value of each column, and every other row."""
    schema = dict.fromkeys([*ID_COLUMNS, "label", *CONTENT_COLUMNS], pl.String) | dict.fromkeys(
        ROW_COLUMNS, pl.UInt32
    )
    rows = pl.concat([pl.DataFrame(schema=schema), *annotations], how="diagonal")
    located = (
        rows.drop_nulls(ROW_COLUMNS)
        .group_by(ROW_COLUMNS, maintain_order=True)
        .agg(pl.all().drop_nulls().last())
    )
    return pl.concat([located.select(rows.columns), rows.filter(pl.col("left_row").is_null())])


def _build_review_sheet(review: ReviewPairs, annotations: pl.DataFrame) -> pl.DataFrame:
    """Return the pairs to review, followed by the other pairs that have `annotations`."""
    annotations = annotations.drop(*ID_COLUMNS, *CONTENT_COLUMNS).drop_nulls(ROW_COLUMNS)
    rows = pl.concat([review.to_review.select(ROW_COLUMNS), annotations.select(ROW_COLUMNS)])
    rows = rows.unique(maintain_order=True).join(
        annotations, on=ROW_COLUMNS, how="left", maintain_order="left"
    )
    pairs = rows.select(ROW_COLUMNS).join(review.pairs, on=ROW_COLUMNS, how="left", maintain_order="left")
    sheet = pairs.select(
        review.left.frame["id"].gather(rows["left_row"]).alias("left_id"),
        review.right.frame["id"].gather(rows["right_row"]).alias("right_id"),
        *rows.drop(ROW_COLUMNS),
        pl.when("linked").then(pl.lit("match")).otherwise(pl.lit("not linked")).alias("status"),
        pl.col("probability").round(4),
        "distance_m",
        "reason",
    )
    return sheet.hstack(describe_records(rows, review.left, review.right).get_columns())


def _translate_table(name: str, table: pl.DataFrame) -> pl.DataFrame:
    for header, values in workbook_names.VALUES.items():
        if table.schema.get(header) == pl.String:
            table = table.with_columns(workbook_names.replace_values(header, values))
    if table.schema.get("reason") == pl.String:
        reasons = {reason: translate_text(reason) for reason in table["reason"].drop_nulls().unique()}
        table = table.with_columns(pl.col("reason").replace(reasons))
    renames = {header: _translate_header(name, header) for header in table.columns}
    return table.rename({old: new for old, new in renames.items() if new not in table.columns})


def _translate_header(sheet_name: str, header: str) -> str:
    if sheet_name in workbook_names.MASTER_LIST_SHEETS:
        return workbook_names.translate_master_list_header(header)
    return workbook_names.translate_header(header)
