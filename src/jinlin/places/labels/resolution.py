"""Resolve labels to the rows of two tables, by id and by content."""

from collections.abc import Iterator

import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.io.paths import is_path
from jinlin.places.config import LinkMode
from jinlin.places.labels.reader import ID_COLUMNS, LabelSource, LabelTable, read_label_tables
from jinlin.places.labels.references import CONTENT_FIELDS, extract_references, locate_references
from jinlin.places.table import PlaceTable

ROW_COLUMNS = ["left_row", "right_row"]
CONTENT_COLUMNS = [f"{side}_{field}" for field in CONTENT_FIELDS for side in ("left", "right")]
UNIQUE_ID_COLUMNS: dict[LinkMode, list[str]] = {
    "one-to-one": ID_COLUMNS,
    "many-to-one": ["left_id"],
    "many-to-many": [],
}
"""The columns in which no id may have two links."""
_MAX_LISTED_CONFLICTS = 10


def resolve_labels(
    source: LabelSource,
    left: PlaceTable,
    right: PlaceTable,
    *,
    tested: bool | None = None,
    keep_blanks: bool = False,
) -> pl.DataFrame:
    """Read labels, and find their records in two tables. The last row for a pair overrides earlier ones.

    A label that gives its records' names follows them to their current ids. Labels whose records cannot
    be found are reported and omitted.

    Args:
        source: A file or a data frame.
        left: The table of `left_id`.
        right: The table of `right_id`.
        tested: With a `split` column, True keeps only the rows marked `test`, and False only the others.
        keep_blanks: Keeps the pairs whose label is blank, with a null `label`.

    Returns:
        The current `left_id` and `right_id`, a Boolean `label`, `left_row` and `right_row`.

    Raises:
        InputError: The labels cannot be read, or none of them names a row of both tables.
    """
    labels, notes = resolve_labels_with_notes(source, left, right, tested=tested)
    for note in notes:
        progress.report_note(note)
    return labels if keep_blanks else labels.drop_nulls("label")


def resolve_labels_with_notes(
    source: LabelSource, left: PlaceTable, right: PlaceTable, *, tested: bool | None = None
) -> tuple[pl.DataFrame, list[Message]]:
    """Do as `resolve_labels` with `keep_blanks`, but return its notes, so that a result can keep them."""
    tables = read_label_tables(source, tested=tested)
    labels = pl.concat(locate_pairs(table, left, right) for table in tables)
    labels = labels.with_columns(is_located=pl.col("left_row").is_not_null())
    is_log = "action" in tables[0].rows.columns
    notes = list(_describe_file(labels, str(source), left, right, is_log)) if is_path(source) else []
    labels = labels.unique([*ID_COLUMNS, "is_located"], keep="last", maintain_order=True)
    notes += _describe_unlocated(labels.drop_nulls("label"), left, right)
    return labels.filter("is_located").select(*ID_COLUMNS, "label", *ROW_COLUMNS), notes


def resolve_truth(tables: list[LabelTable], left: PlaceTable, right: PlaceTable) -> pl.DataFrame:
    """Return the labels of `tables` with their records' current ids in `left` and `right`, for evaluation.

    A pair that is given by id alone is kept even if a row is absent, so that it counts as a missed link.
    """
    labels = pl.concat(locate_pairs(table, left, right) for table in tables)
    is_given_by_id = pl.col("left_name").is_null() & pl.col("right_name").is_null()
    labels = labels.with_columns(is_located=pl.col("left_row").is_not_null() | is_given_by_id)
    for note in _describe_unlocated(labels.drop_nulls("label"), left, right):
        progress.report_note(note)
    labels = labels.filter("is_located").unique(ID_COLUMNS, keep="last", maintain_order=True)
    return labels.select(*ID_COLUMNS, "label").drop_nulls()


def locate_pairs(table: LabelTable, left: PlaceTable, right: PlaceTable) -> pl.DataFrame:
    """Locate each row of a table of labels.

    Args:
        table: The labels.
        left: The table of `left_id`.
        right: The table of `right_id`.

    Returns:
        For each row: `label`; `ROW_COLUMNS`, both null unless both records were found; `ID_COLUMNS`,
        updated if they were found; and `CONTENT_COLUMNS` as the row gives them.
    """
    columns = {"label": table.labels}
    for side, places in (("left", left), ("right", right)):
        references = extract_references(table.rows, side, places)
        columns |= {f"{side}_{column.name}": column for column in references}
        columns[f"{side}_row"] = locate_references(references, places)
    pairs = pl.DataFrame(columns)
    is_located = pl.all_horizontal(pl.col(ROW_COLUMNS).is_not_null())
    return pairs.with_columns(
        pl.when(is_located).then(pl.col(ROW_COLUMNS)),
        left_id=pl.when(is_located).then(left.frame["id"].gather(pairs["left_row"])).otherwise("left_id"),
        right_id=pl.when(is_located).then(right.frame["id"].gather(pairs["right_row"])).otherwise("right_id"),
    )


def locate_labels(labels: pl.DataFrame, left: PlaceTable, right: PlaceTable) -> pl.DataFrame:
    """Return `labels` with the `left_row` and `right_row` of their ids, omitting absent ones."""
    for side, table in (("left", left), ("right", right)):
        rows = table.frame.select(pl.col("id").alias(f"{side}_id")).with_row_index(f"{side}_row")
        rows = rows.filter(pl.col(f"{side}_id").is_in(labels[f"{side}_id"].implode()))
        labels = labels.join(rows, on=f"{side}_id", maintain_order="left")
    return labels


def remove_conflicts(labels: pl.DataFrame, links: LinkMode) -> tuple[pl.DataFrame, list[Message]]:
    """Remove the yes labels that give a record more partners than a link mode allows.

    Args:
        labels: `left_id`, `right_id` and `label`.
        links: The mode.

    Returns:
        The other labels, and a note that lists the conflicts, if there are any.
    """
    is_yes = pl.col("label").fill_null(False)
    is_shared = pl.any_horizontal(
        False, *(is_yes.sum().over(column) > 1 for column in UNIQUE_ID_COLUMNS[links])
    )
    conflicts = labels.filter(is_yes & is_shared).sort(ID_COLUMNS)
    if conflicts.is_empty():
        return labels, []
    note = Message(
        "{count:,} yes labels conflict, because they give a row several partners and links are {mode}. "
        "They were not applied: {pair_ids}. Keep one for each row, or allow many-to-many links.",
        count=conflicts.height,
        mode=links,
        pair_ids=[
            " = ".join(pair) for pair in conflicts.select(ID_COLUMNS).head(_MAX_LISTED_CONFLICTS).rows()
        ],
    )
    return labels.join(conflicts, on=ID_COLUMNS, how="anti", maintain_order="left"), [note]


def merge_labels(stored: pl.DataFrame, updates: pl.DataFrame, links: LinkMode) -> pl.DataFrame:
    """Return `stored` overridden by `updates`. A new yes withdraws one that conflicts under `links`."""
    kept = stored.join(updates, on=ID_COLUMNS, how="anti", maintain_order="left")
    for column in UNIQUE_ID_COLUMNS[links]:
        kept = kept.filter(
            ~(pl.col("label") & pl.col(column).is_in(updates.filter("label")[column].implode()))
        )
    return pl.concat([kept, updates.select(stored.columns).drop_nulls()])


def add_implied_negatives(located: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Return training labels. If all of `located` are yes, their rows' other `pairs` are added as no."""
    located = located.select(*ROW_COLUMNS, "label")
    if not located["label"].all():
        return located
    shares_row = pl.any_horizontal(pl.col(column).is_in(located[column].implode()) for column in ROW_COLUMNS)
    negatives = pairs.filter(shares_row).join(located, on=ROW_COLUMNS, how="anti", maintain_order="left")
    return pl.concat([located, negatives.select(*ROW_COLUMNS, label=False)])


def _describe_file(
    labels: pl.DataFrame, source: str, left: PlaceTable, right: PlaceTable, is_log: bool
) -> Iterator[Message]:
    decided = labels.drop_nulls("label")
    if decided.is_empty():
        yield Message("{source} holds no yes or no label.", source=source)
    for side, table in (("left", left), ("right", right)):
        if "id" not in table.columns and decided[f"{side}_name"].null_count():
            yield Message(
                "{source} names rows of {table_name} by number alone. Add a {column} column, so that the "
                "labels follow their rows if these move.",
                source=source,
                table_name=table.source,
                column=f"{side}_name",
            )
    contradictions = decided.filter("is_located", pl.col("label").n_unique().over(ID_COLUMNS) > 1)
    if contradictions.height and not is_log:
        yield Message(
            "{source} says both yes and no to {count:,} pairs, such as {left_id} and {right_id}. "
            "The last counts.",
            source=source,
            count=contradictions.n_unique(ID_COLUMNS),
            **contradictions.select(ID_COLUMNS).row(0, named=True),
        )


def _describe_unlocated(labels: pl.DataFrame, left: PlaceTable, right: PlaceTable) -> Iterator[Message]:
    unlocated = labels.filter(~pl.col("is_located"))
    if unlocated.is_empty():
        return
    row = unlocated.row(0, named=True)
    example = {
        f"{side}_id": f"{row[f'{side}_id']} {row[f'{side}_name'] or ''}".strip() for side in ("left", "right")
    }
    if unlocated.height == labels.height:
        raise InputError(
            "No label names a row of {left} and a row of {right}; one is {left_id} and {right_id}",
            "Check that the tables are in the same order as left_id and right_id.",
            parameter="labels",
            left=left.source,
            right=right.source,
            **example,
        )
    yield Message(
        "{count:,} labels were not applied, because their rows are absent or have changed, such as {left_id} "
        "and {right_id}.",
        count=unlocated.height,
        **example,
    )
