"""The `links` frame of a lookup without labels, built row by row.

It equals `MatchResult.links`, whose hundreds of column operations take far longer than scoring one row.
"""

from collections import defaultdict
from collections.abc import Set
from typing import NamedTuple

import polars as pl

from jinlin.core.messages import Message
from jinlin.places.assignment import CLOSE_MARGIN, CONFIDENT_PROBABILITY, MIN_REVIEW_PROBABILITY
from jinlin.places.links import add_source_columns
from jinlin.places.table import PlaceTable

_SCHEMA = {
    "right_row": pl.UInt32,
    "right_id": pl.String,
    "status": pl.String,
    "probability": pl.Float64,
    "review": pl.Boolean,
    "distance_m": pl.Float64,
    "reason": pl.String,
}


class _Edge(NamedTuple):
    right_row: int
    probability: float
    distance_m: float | None
    reason: str


def build_answers(
    tables: tuple[PlaceTable, PlaceTable],
    rows: pl.DataFrame,
    edges: pl.DataFrame,
    threshold: float,
    sub_places: Set[str],
) -> pl.DataFrame:
    """Link each query to its most probable row of the reference.

    Args:
        tables: The queries and the reference.
        rows: Each query's `sub_place` and `exclusion_reason`.
        edges: The edges from queries to the reference.
        threshold: The minimum probability of a link.
        sub_places: The kinds of sub-place that the reference lists.

    Returns:
        The columns of `MatchResult.links`, with a row for each query.
    """
    queries, reference = tables
    candidates = defaultdict(list)
    for left_row, *values in zip(
        *(edges[name].to_list() for name in ("left_row", *_Edge._fields)), strict=True
    ):
        candidates[left_row].append(_Edge(*values))
    answers = []
    for row, (sub_place, exclusion) in enumerate(
        zip(rows["sub_place"], rows["exclusion_reason"], strict=True)
    ):
        ranked = sorted(candidates[row], key=lambda edge: -edge.probability)
        if ranked and ranked[0].probability >= threshold:
            answers.append(_describe_link(ranked, reference))
            continue
        needs_review = bool(ranked) and ranked[0].probability >= MIN_REVIEW_PROBABILITY
        if sub_place and sub_place not in sub_places and not (exclusion or needs_review):
            exclusion = str(Message("a sub-place ({kind}), and the other table lists none", kind=sub_place))
        reason = exclusion or _describe_miss(sub_place, ranked, reference)
        answers.append(
            (None, None, "set_aside" if exclusion else "left_only", None, needs_review, None, reason)
        )
    columns = [
        pl.Series(name, values, dtype)
        for (name, dtype), values in zip(_SCHEMA.items(), zip(*answers, strict=True), strict=True)
    ]
    left_rows = pl.Series("left_row", range(len(queries)), pl.UInt32)
    return add_source_columns(
        pl.DataFrame([queries.frame["id"].alias("left_id"), left_rows, *columns]), tables
    )


def _describe_link(ranked: list[_Edge], reference: PlaceTable) -> tuple[object, ...]:
    best, *others = ranked
    reason = best.reason
    if best.distance_m is not None:
        reason += ", " + str(Message("{distance} m apart", distance=round(best.distance_m)))
    is_contested = bool(others) and others[0].probability >= max(
        MIN_REVIEW_PROBABILITY, best.probability - CLOSE_MARGIN
    )
    if is_contested:
        reason += "; " + str(Message("another row fits almost as well"))
    needs_review = is_contested or best.probability < CONFIDENT_PROBABILITY
    right_id = reference.frame["id"][best.right_row]
    return (
        best.right_row,
        right_id,
        "match",
        round(best.probability, 4),
        needs_review,
        best.distance_m,
        reason,
    )


def _describe_miss(sub_place: str, ranked: list[_Edge], reference: PlaceTable) -> str:
    clauses: list[object] = [Message("a sub-place ({kind})", kind=sub_place)] if sub_place else []
    if ranked:
        best = ranked[0]
        record_id, name = (reference.frame[field][best.right_row] for field in ("id", "name"))
        clauses += [
            Message(
                "closest is {id} {name} ({score})", id=record_id, name=name, score=round(best.probability, 2)
            ),
            best.reason,
        ]
    else:
        clauses.append(Message("no similar place"))
    return "; ".join(map(str, clauses))
