"""The output table: a row for each link, and a row for each place that has none."""

from collections.abc import Mapping, Sequence

import polars as pl

from jinlin.core.messages import Message
from jinlin.places.reasons import format_reason, join_clauses
from jinlin.places.scores import MatchScores
from jinlin.places.table import PlaceTable

SIDES = ("left", "right")
FIRST_COLUMNS = ("left_id", "right_id", "status", "probability", "review", "distance_m", "reason")


def summarize_links(
    tables: tuple[PlaceTable, PlaceTable], scores: MatchScores, pairs: pl.DataFrame, is_lookup: bool = False
) -> pl.DataFrame:
    """Return `FIRST_COLUMNS`, `left_row` and `right_row`, ordered by the left table and then the right.

    With `is_lookup`, the right rows that have no link are omitted.
    """
    distance = format_reason(Message("{distance} m apart", distance="whole_metres"))
    contested = pl.when("contested", "review").then(format_reason(Message("another row fits almost as well")))
    reason = join_clauses(join_clauses("reason", distance, separator=", "), contested)
    links = pairs.filter("linked").with_columns(whole_metres=pl.col("distance_m").round().cast(pl.Int64))
    links = links.with_columns(status=pl.lit("match"), reason=reason)
    unlinked = [
        _summarize_unlinked_rows(side, tables, scores, pairs, is_lookup)
        for side in range(1 if is_lookup else 2)
    ]
    columns = [*FIRST_COLUMNS, "left_row", "right_row"]
    return (
        pl.concat([links.select(columns), *unlinked], how="diagonal")
        .select(columns)
        .with_columns(pl.col("probability").round(4))
        .sort("left_row", "right_row", nulls_last=True)
    )


def add_source_columns(summary: pl.DataFrame, tables: tuple[PlaceTable, PlaceTable]) -> pl.DataFrame:
    """Return `FIRST_COLUMNS` of `summary`, then each table's source columns as `left_…` and `right_…`."""
    return add_prefixed_columns(summary, FIRST_COLUMNS, dict(zip(SIDES, tables, strict=True)))


def add_prefixed_columns(
    summary: pl.DataFrame, first_columns: Sequence[str], tables: Mapping[str, PlaceTable]
) -> pl.DataFrame:
    """Return `first_columns` of `summary`, then as `KEY_…` the rows `KEY_row` of each of `tables`."""
    columns = {name: summary[name] for name in first_columns}
    for side, table in tables.items():
        for column in table.source_columns[summary[f"{side}_row"]]:
            name = f"{side}_{column.name}"
            if name in columns and column.equals(columns[name]):
                continue
            while name in columns:
                name += "_own"
            columns[name] = column
    return pl.DataFrame(columns)


def _summarize_unlinked_rows(
    side: int,
    tables: tuple[PlaceTable, PlaceTable],
    scores: MatchScores,
    pairs: pl.DataFrame,
    is_lookup: bool,
) -> pl.DataFrame:
    """Return the rows of one `side` that have no link, each with its status and reason."""
    row, id_column, ids = f"{SIDES[side]}_row", f"{SIDES[side]}_id", tables[side].frame["id"]
    unlinked = (
        scores.rows.filter(side=side)
        .with_columns(ids.alias(id_column), pl.col("sub_place").replace("", None))
        .with_row_index(row)
        .join(pairs.filter("linked"), on=row, how="anti")
    )
    duplicates = scores.duplicates.filter(side=side)
    duplicates = duplicates.select(pl.col("row").alias(row), original_id=ids.gather(duplicates["original"]))
    unlinked = (
        unlinked.join(_describe_closest_rows(side, tables, unlinked, pairs, is_lookup), on=row, how="left")
        .join(duplicates, on=row, how="left")
        .join(_list_parents(side, tables[side], scores).rename({"row": row}), on=row, how="left")
        .with_columns(pl.col("review").fill_null(False))
    )
    other_sub_places = scores.rows.filter(pl.col("side") != side)["sub_place"].unique().implode()
    is_unmatchable = ~pl.col("sub_place").is_in(other_sub_places)
    if scores.fit or is_lookup:  # The default method may offer a sub-place for review against its parent.
        is_unmatchable &= ~pl.col("review")
    unmatchable = format_reason(
        Message("a sub-place ({kind}), and the other table lists none", kind="sub_place")
    )
    exclusion = pl.col("exclusion_reason").fill_null(pl.when(is_unmatchable).then(unmatchable))
    duplicate = format_reason(Message("duplicate of {id}", id="original_id"))
    child = format_reason(Message("may be part of {id} {name}", id="parent_id", name="parent_name"))
    reason = join_clauses(
        format_reason(Message("a sub-place ({kind})", kind="sub_place")),
        pl.coalesce(duplicate, child),
        pl.col("closest").fill_null(format_reason(Message("no similar place"))),
    )
    status = pl.when(exclusion.is_null()).then(pl.lit(f"{SIDES[side]}_only")).otherwise(pl.lit("set_aside"))
    return unlinked.select(row, id_column, "review", status=status, reason=exclusion.fill_null(reason))


def _list_parents(side: int, table: PlaceTable, scores: MatchScores) -> pl.DataFrame:
    """Return each `row` whose name extends a nearby one, with `parent_id` and `parent_name`."""
    children = pl.DataFrame(schema={"row": pl.UInt32, "parent_row": pl.UInt32})
    if scores.fit is not None:
        children = scores.fit.frame.select("side", "row", "parent_row").filter(side=side).drop_nulls()
    parents = table.frame.select(parent_id="id", parent_name="name")[children["parent_row"]]
    return parents.with_columns(children["row"])


def _describe_closest_rows(
    side: int,
    tables: tuple[PlaceTable, PlaceTable],
    unlinked: pl.DataFrame,
    pairs: pl.DataFrame,
    is_lookup: bool,
) -> pl.DataFrame:
    """Return the `unlinked` rows that have an edge, with `review` and their `closest` row in words."""
    row, other_row = f"{SIDES[side]}_row", f"{SIDES[1 - side]}_row"
    best = (
        pairs.join(unlinked, on=row, how="semi", maintain_order="left")
        .sort("probability", descending=True, maintain_order=True)
        .with_columns(review=pl.col("review").any().over(row))
        .unique(row, keep="first")
    )
    best = best.with_columns(
        name=tables[1 - side].frame["name"].gather(best[other_row]),
        score=pl.when(~pl.col("decision")).then("reason").otherwise(pl.col("probability").round(2).cast(str)),
    )
    closest = format_reason(
        Message("closest is {id} {name} ({score})", id=f"{SIDES[1 - side]}_id", name="name", score="score")
    )
    is_taken = pl.col(other_row).is_in(pairs.filter("linked")[other_row].implode())
    taken = pl.when(is_taken, not is_lookup).then(format_reason(Message("which has another partner")))
    comparison = pl.when(pl.col("decision").is_null()).then("reason")
    return best.select(
        row, "review", closest=join_clauses(join_clauses(closest, taken, separator=", "), comparison)
    )
