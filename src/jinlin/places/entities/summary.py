"""The output table of `dedupe` and `merge`: a row for each input row."""

import numpy as np
import polars as pl

from jinlin.core.arrays import Int32Array
from jinlin.core.messages import Message
from jinlin.places.entities.sources import SourceSet
from jinlin.places.reasons import format_reason, join_clauses

DECISION_COLUMNS = {"same_as": True, "different_from": False}
"""The columns that carry labels in the output, so that any format of it can serve as `previous`."""
DECISION_SEPARATOR = " | "


def summarize_rows(
    sources: SourceSet,
    exclusions: pl.Series,
    clusters: Int32Array,
    entity_ids: pl.Series,
    pairs: pl.DataFrame,
) -> pl.DataFrame:
    """Return [`source`,] `id`, `entity_id`, `probability`, `review`, `status` and `reason` for each row.

    Args:
        sources: The tables.
        exclusions: Each row's reason for being set aside, or null.
        clusters: Each row's cluster.
        entity_ids: Each row's entity id.
        pairs: `EntityResult.pairs`. If any has a decision, the result also has `DECISION_COLUMNS`.
    """
    records = sources.records.frame
    directed = _list_both_directions(pairs)
    directed = directed.with_columns(other_id=records["id"].gather(directed["other_row"]))
    rows = pl.DataFrame(
        {
            "source": sources.row_names,
            "id": sources.ids,
            "entity_id": entity_ids,
            "cluster": clusters,
            "exclusion": exclusions,
        }
    ).with_row_index("row")
    rows = rows.join(_describe_best_pairs(directed, records), on="row", how="left", maintain_order="left")

    is_linked = pl.Series(np.bincount(clusters)[clusters] > 1)
    status = (
        pl.when(_find_duplicate_rows(sources, clusters, directed)).then(pl.lit("duplicate"))
        .when(is_linked).then(pl.lit("linked"))
        .when(pl.col("exclusion").is_not_null()).then(pl.lit("set_aside"))
        .otherwise(pl.lit("single"))
    )  # fmt: skip
    unlinked_reason = pl.coalesce("exclusion", "reason", format_reason(Message("no similar place")))
    flagged = directed.filter("review")["row"].implode()
    summary = rows.select(
        *(["source"] if sources.is_merge else []),
        "id",
        "entity_id",
        pl.when(is_linked).then(pl.col("probability").round(4)),
        review=pl.col("row").is_in(flagged),
        status=status,
        reason=pl.when(is_linked).then("reason").otherwise(unlinked_reason),
    )
    return _add_decisions(summary, directed.drop_nulls("decision"))


def _list_both_directions(pairs: pl.DataFrame) -> pl.DataFrame:
    values = "probability", "distance_m", "reason", "linked", "review", "decision"
    return pl.concat(
        pairs.select(*values, row=row, other_row=other_row)
        for row, other_row in (("left_row", "right_row"), ("right_row", "left_row"))
    )


def _find_duplicate_rows(sources: SourceSet, clusters: Int32Array, directed: pl.DataFrame) -> pl.Series:
    """Mark all but one of each source's rows in a cluster: the best linked, and then the most complete.

    The content breaks ties before the order does, so that sorting a table does not change the master list.
    """
    listings = pl.Series(clusters.astype(np.int64) * len(sources.tables) + sources.row_sources)
    rows = listings.is_duplicated().arg_true()
    filled_count = pl.sum_horizontal(pl.exclude("id", "lng", "lat") != "", pl.col("lng").is_not_null())
    links = directed.filter("linked")
    own_rows, other_rows = links["row"].to_numpy(), links["other_row"].to_numpy()
    is_between = sources.row_sources[own_rows] != sources.row_sources[other_rows]
    strengths = np.zeros(len(clusters))
    np.maximum.at(strengths, own_rows[is_between], links["probability"].to_numpy()[is_between].round(2))
    ranks = sources.records.frame[rows].select(
        pl.Series("weakness", -strengths).gather(rows),
        -filled_count.cast(int).alias("missing"),
        pl.exclude("id"),
        row=rows,
        listing=listings.gather(rows),
    )
    duplicates = ranks.sort(pl.all()).filter(~pl.col("listing").is_first_distinct())
    return pl.repeat(False, len(clusters), eager=True).scatter(duplicates["row"], True)


def _describe_best_pairs(directed: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Return `row`, `probability` and `reason` of each row's best link, or else of its closest row."""
    best = directed.sort("linked", "probability", descending=True, maintain_order=True).unique(
        "row", keep="first"
    )
    best = best.with_columns(
        other_name=records["name"].gather(best["other_row"]),
        whole_metres=pl.col("distance_m").round().cast(pl.Int64),
        score=pl.when(~pl.col("decision")).then("reason").otherwise(pl.col("probability").round(2).cast(str)),
    )
    partner = format_reason(Message("same place as {id} {name}", id="other_id", name="other_name"))
    distance = format_reason(Message("{distance} m apart", distance="whole_metres"))
    link = join_clauses(partner, join_clauses("reason", distance, separator=", "))
    closest = format_reason(
        Message("closest is {id} {name} ({score})", id="other_id", name="other_name", score="score")
    )
    closest = join_clauses(closest, pl.when(pl.col("decision").is_null()).then("reason"))
    return best.select("row", "probability", reason=pl.when("linked").then(link).otherwise(closest))


def _add_decisions(summary: pl.DataFrame, decided: pl.DataFrame) -> pl.DataFrame:
    if decided.is_empty():
        return summary
    for header, decision in DECISION_COLUMNS.items():
        partners = decided.filter(decision=decision).group_by("row").agg(pl.col("other_id").sort())
        cells = pl.repeat(None, summary.height, dtype=pl.String, eager=True).alias(header)
        summary = summary.with_columns(
            cells.scatter(partners["row"], partners["other_id"].list.join(DECISION_SEPARATOR))
        )
    return summary
