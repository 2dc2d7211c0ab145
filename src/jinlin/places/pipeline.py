"""Fit, then score: from normalized rows to the edges between two tables or within one."""

from typing import NamedTuple

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.executors import open_pool
from jinlin.places.config import LinkMode
from jinlin.places.edges import build_likely_edges
from jinlin.places.features.competition import Candidates
from jinlin.places.features.fields import build_record_frame
from jinlin.places.features.records import fit_records, transform_records
from jinlin.places.models.model import Model
from jinlin.places.scorer import ScoredPairs, Scorer, apply_context_model, score_candidates
from jinlin.places.scores import FittedState

_MAX_COPY_PARTNERS = 10
"""With `many-to-many`, each of a group of equal rows links to at most this many of another group."""


class ScoredRows(NamedTuple):
    scorer: Scorer
    edges: pl.DataFrame
    """See `build_edges`. Of each group of equal rows, only the original has edges."""
    fit: FittedState


def score_between(
    rows: pl.DataFrame,
    model: Model,
    sides: tuple[int, int] = (0, 1),
    threads: int | None = None,
    scheduler: str | None = None,
) -> ScoredRows:
    """Score the edges between the normalized `rows` of two `sides`, which become sides 0 and 1."""
    selected = rows.filter(pl.col("side").is_in(sides)).with_columns(
        side=(pl.col("side") == sides[1]).cast(pl.UInt8)
    )
    return _score_rows(selected, model, False, threads, scheduler)


def score_within(
    rows: pl.DataFrame, model: Model, side: int = 0, threads: int | None = None, scheduler: str | None = None
) -> ScoredRows:
    """Score the edges among the normalized `rows` of one `side`, which becomes side 0."""
    return _score_rows(
        rows.filter(side=side).with_columns(side=pl.lit(0, pl.UInt8)), model, True, threads, scheduler
    )


def restore_scorer(fit: FittedState, model: Model) -> Scorer:
    """Return the scorer of an earlier `score_between`, without fitting or blocking again."""
    return Scorer(transform_records(fit.frame, fit.statistics), model, fit.candidates, fit.copies)


def expand_copies(edges: pl.DataFrame, copies: pl.DataFrame, mode: LinkMode) -> pl.DataFrame:
    """Give the `copies` of rows the `edges` of their originals, without making them compete.

    With `one-to-one`, the nth copy of a left row has an edge only to the nth copy of a right row.
    """
    if copies.is_empty():
        return edges
    left, right = (
        pl.concat(
            [
                part.select(pl.col("original").unique()).with_columns(
                    copy="original", number=pl.lit(0, pl.UInt32)
                ),
                part.select("original", copy="row", number="copy_number"),
            ]
        )
        for part in (copies.filter(side=0), copies.filter(side=1))
    )
    expanded = edges.join(
        left, left_on="left_row", right_on="original", how="left", maintain_order="left_right"
    )
    expanded = expanded.with_columns(
        left_row=pl.coalesce("copy", "left_row"), number=pl.col("number").fill_null(0)
    ).drop("copy")
    if mode == "one-to-one":
        expanded = expanded.join(
            right,
            left_on=["right_row", "number"],
            right_on=["original", "number"],
            how="left",
            maintain_order="left",
        )
        expanded = expanded.filter((pl.col("number") == 0) | pl.col("copy").is_not_null())
    elif mode == "many-to-many":
        right = right.filter(pl.col("number") < _MAX_COPY_PARTNERS)
        expanded = expanded.join(
            right, left_on="right_row", right_on="original", how="left", maintain_order="left_right"
        )
    else:
        return expanded.select(edges.columns)
    return expanded.with_columns(right_row=pl.coalesce("copy", "right_row")).select(edges.columns)


def _score_rows(
    rows: pl.DataFrame, model: Model, is_within_table: bool, threads: int | None, scheduler: str | None
) -> ScoredRows:
    with progress.track_task("Indexing"):
        frame, copies = build_record_frame(rows, is_within_table)
        records = fit_records(frame, threads)
    with open_pool(threads, scheduler) as pool:
        chunks = score_candidates(records, model, pool, is_within_table)
    columns = zip(*(chunk.get_competitors() for chunk in chunks), strict=True)
    scorer = Scorer(records, model, Candidates._make(map(np.concatenate, columns)), copies, is_within_table)
    context = scorer.context

    def build_chunk_edges(chunk: ScoredPairs) -> pl.DataFrame:
        return build_likely_edges(records, records, apply_context_model(chunk, context, model))

    with open_pool(threads) as pool:
        edges = pl.concat(pool.map(build_chunk_edges, chunks))
    return ScoredRows(scorer, edges, FittedState(frame, copies, records.statistics, scorer.candidates))
