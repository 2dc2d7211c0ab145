"""Labels between the rows of a `SourceSet`."""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.places.entities.sources import SOURCE_SEPARATOR, SourceSet
from jinlin.places.labels import (
    EMPTY_LABELS,
    ID_COLUMNS,
    ROW_COLUMNS,
    LabelSource,
    locate_labels,
    resolve_labels_with_notes,
)
from jinlin.places.labels.reader import read_label_tables
from jinlin.places.labels.references import extract_references, locate_references
from jinlin.places.links import SIDES

_MAX_LISTED_PAIRS = 10


def resolve_entity_labels(labels: LabelSource, sources: SourceSet) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Read labels, and find their records.

    With several sources, a record is `source:id`, an id beside a `left_source` or `right_source` column, or
    an id alone if the source is evident.

    Args:
        labels: A file or a data frame.
        sources: The tables.

    Returns:
        `left_id` and `right_id` as in `sources.records`, and `label`, which is null for a blank; and
        notes about the labels that were not found.

    Raises:
        InputError: The labels cannot be read, or none of them names two rows.
    """
    if sources.is_merge:
        labels = pl.concat(
            pl.DataFrame(
                [*(_qualify_ids(table.rows, side, sources) for side in SIDES), table.labels.alias("label")]
            )
            for table in read_label_tables(labels)
        )
    resolved, notes = resolve_labels_with_notes(labels, sources.records, sources.records)
    return resolved.select(EMPTY_LABELS.columns), tuple(map(str, notes))


def combine_labels(parts: Iterable[pl.DataFrame]) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Combine labels, of which a later one overrides an earlier one, and a blank withdraws it.

    Returns:
        Labels in which no yes labels join the two rows of a no, and a note of any that were dropped for that.
    """
    labels = pl.concat([EMPTY_LABELS, *parts]).filter(pl.col("left_id") != pl.col("right_id"))
    pair = pl.struct(first=pl.min_horizontal(ID_COLUMNS), second=pl.max_horizontal(ID_COLUMNS))
    labels = labels.filter(pair.is_last_distinct()).drop_nulls("label")
    is_overruled = _find_overruled_labels(labels)
    if not is_overruled.any():
        return labels, ()
    note = Message(
        "{count:,} labels contradict later ones through other rows, and were not applied: {pair_ids}.",
        count=is_overruled.sum(),
        pair_ids=[
            " / ".join(ids)
            for ids in labels.filter(is_overruled).select(ID_COLUMNS).head(_MAX_LISTED_PAIRS).rows()
        ],
    )
    return labels.filter(~is_overruled), (str(note),)


def locate_decisions(labels: pl.DataFrame, sources: SourceSet) -> pl.DataFrame:
    """Return `left_row`, `right_row` (the greater) and `decision` for each of `labels`."""
    return locate_labels(labels, sources.records, sources.records).select(
        left_row=pl.min_horizontal(ROW_COLUMNS), right_row=pl.max_horizontal(ROW_COLUMNS), decision="label"
    )


def _find_overruled_labels(labels: pl.DataFrame) -> pl.Series:
    """Apply `labels` from the last to the first, and mark each that contradicts those already applied."""
    groups: dict[str, set[str]] = {}
    refused: dict[str, set[str]] = defaultdict(set)
    is_overruled = []
    for left_id, right_id, label in reversed(labels.rows()):
        smaller, larger = sorted((groups.setdefault(key, {key}) for key in (left_id, right_id)), key=len)
        if label:
            is_overruled.append(smaller is not larger and any(refused[key] & larger for key in smaller))
            if not is_overruled[-1] and smaller is not larger:
                larger |= smaller
                groups |= dict.fromkeys(smaller, larger)
        else:
            is_overruled.append(smaller is larger)
            if not is_overruled[-1]:
                refused[left_id].add(right_id)
                refused[right_id].add(left_id)
    return pl.Series(is_overruled[::-1], dtype=pl.Boolean)


def _qualify_ids(rows: pl.DataFrame, side: str, sources: SourceSet) -> pl.Series:
    """Return the current `source:id` of one side of each label. An id that is not found gets a `?`."""
    references = extract_references(rows, side, sources.records)
    given_ids = references["id"].fill_null("")
    prefixes, suffixes = given_ids.str.splitn(SOURCE_SEPARATOR, 2).struct.unnest()
    names = rows.get_column(f"{side}_source", default=prefixes).cast(pl.String).str.strip_chars()
    is_qualified = (
        names.eq_missing(prefixes) & suffixes.is_not_null() & ~given_ids.is_in(sources.ids.implode())
    )
    if f"{side}_source" not in rows.columns:
        names = pl.select(pl.when(is_qualified).then(names)).to_series()
    references = references.with_columns(id=suffixes.zip_with(is_qualified, given_ids), name_of_source=names)
    qualified = (given_ids + "?").alias(f"{side}_id")
    for (name,), group in references.with_row_index().group_by("name_of_source"):
        located = _locate_in_sources(group, name, side, sources)
        is_found = located.is_not_null()
        qualified.scatter(
            group["index"].filter(is_found), sources.records.frame["id"].gather(located.drop_nulls())
        )
    return qualified


def _locate_in_sources(
    references: pl.DataFrame, name: str | None, side: str, sources: SourceSet
) -> pl.Series:
    """Return the row of each of `references`, which come from the source `name`, or from an unknown one."""
    references = references.drop("index", "name_of_source")

    def locate_in(index: int) -> pl.Series:
        return (locate_references(references, sources.tables[index]) + int(sources.offsets[index])).alias(
            str(index)
        )

    if name in sources.names:
        return locate_in(sources.names.index(name))
    found = pl.DataFrame([locate_in(index) for index in range(len(sources.tables))])
    if name is not None:  # The source was renamed, as when a file's name holds its month.
        return max(found, key=pl.Series.count)
    is_ambiguous = found.select(pl.sum_horizontal(pl.all().is_not_null()) > 1).to_series()
    if len(sources.tables) == 2:  # As in `match`, left is the first table and right the second.
        found = found if side == "left" else found.select(found.columns[::-1])
    elif is_ambiguous.any():
        raise InputError(
            "The label's {side}_id {id} is in more than one table",
            "Write it with its source, as in {source}:{id}.",
            parameter="labels",
            side=side,
            id=references["id"].filter(is_ambiguous)[0],
            source=sources.names[0],
        )
    return found.select(pl.coalesce(pl.all())).to_series()
