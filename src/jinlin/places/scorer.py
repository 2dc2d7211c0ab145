"""Blocking and two-stage scoring of the candidate pairs of fitted records, in chunks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.arrays import Float32Array, Int32Array
from jinlin.core.executors import WorkerPool
from jinlin.places.blocking.rules import BlockingSearch, plan_searches, run_searches, unpack_distinct_pairs
from jinlin.places.constraints import compute_upper_bounds, is_ruled_out, is_sibling_pair
from jinlin.places.features.competition import Candidates
from jinlin.places.features.context import Context, DeduplicationContext, LinkageContext
from jinlin.places.features.pair import compute_pair_features
from jinlin.places.features.records import Pairs, Records
from jinlin.places.models.model import Model

MIN_CANDIDATE_LOG_ODDS = -5.0
"""A pair below this is neither scored by the context model nor counted as a competitor."""
_CHUNK_SIZE = 16_384
Result = TypeVar("Result")


class ScoredPairs(NamedTuple):
    """Pairs of record ids, with a column of `features` and the `log_odds` for each."""

    left_ids: Int32Array
    right_ids: Int32Array
    features: Float32Array
    log_odds: Float32Array
    """The pair model's prediction, or after `apply_context_model` the final, bounded value."""
    upper_bounds: Float32Array

    def select_pairs(self, is_selected: np.ndarray[Any, Any]) -> "ScoredPairs":
        indices = np.flatnonzero(is_selected)
        return ScoredPairs._make(array.take(indices, axis=-1) for array in self)

    def get_candidates(self) -> Candidates:
        return Candidates(self.left_ids, self.right_ids, self.log_odds)

    def get_competitors(self) -> Candidates:
        """Return the pairs that could be linked, which are those that compete with others."""
        is_competitor = np.isinf(self.upper_bounds) & (self.log_odds > MIN_CANDIDATE_LOG_ODDS)
        return Candidates._make(column[is_competitor] for column in self.get_candidates())


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores any pair of `records` exactly as the run that produced `candidates` did."""

    records: Records
    model: Model
    candidates: Candidates
    copies: pl.DataFrame
    """The rows that equal a record's row. See `build_record_frame`."""
    is_within_table: bool = False

    @cached_property
    def context(self) -> Context:
        return (DeduplicationContext if self.is_within_table else LinkageContext)(
            self.records, self.candidates
        )

    def score_pairs(self, left_ids: Int32Array, right_ids: Int32Array) -> ScoredPairs:
        """Return all features and the final log odds of the pairs of record ids."""
        scored = apply_pair_model(Pairs(self.records, left_ids, self.records, right_ids), self.model)
        return apply_context_model(scored, self.context, self.model)

    def score_neighbors(self, record_id: int) -> ScoredPairs:
        """Score one record against every record that blocking finds for it."""
        packed = run_searches(self._searches, range(record_id, record_id + 1))
        return self.score_pairs(*_orient_pairs(self.records, *unpack_distinct_pairs(packed)))

    def get_record_ids(self, side: int, rows: Int32Array) -> Int32Array:
        """Return the record of each of `rows` of the table on `side`; -1 for an excluded row."""
        return np.asarray(self._record_ids_by_row[np.minimum(rows, len(self._record_ids_by_row) - 1), side])

    @cached_property
    def _record_ids_by_row(self) -> Int32Array:
        """Indexed by row and side. The last row stands for all later ones."""
        sides, rows, originals = (self.copies[name].to_numpy() for name in ("side", "row", "original"))
        record_ids = np.full(
            (int(max(self.records.row.max(initial=0), rows.max(initial=0))) + 2, 2), -1, np.int32
        )
        record_ids[self.records.row, self.records.side] = np.arange(len(self.records))
        record_ids[rows, sides] = record_ids[originals, sides]
        return record_ids

    @cached_property
    def _searches(self) -> list[BlockingSearch]:
        return plan_searches(self.records, within_side=self.is_within_table)


def score_candidates(
    records: Records, model: Model, pool: WorkerPool, is_within_table: bool
) -> list[ScoredPairs]:
    """Return chunks of the pairs that blocking finds and the pair model does not dismiss."""
    left_ids, right_ids = find_candidate_pairs(records, pool, is_within_table)
    id_chunks = [(left_ids[chunk], right_ids[chunk]) for chunk in split_into_chunks(len(left_ids))]
    return _map_with_progress("Comparing", pool, _score_chunk, id_chunks, records, model)


def find_candidate_pairs(
    records: Records, pool: WorkerPool, is_within_table: bool
) -> tuple[Int32Array, Int32Array]:
    """Return the left and right ids of the pairs that blocking finds and no constraint rules out."""
    query_chunks = [range(len(records))[chunk] for chunk in split_into_chunks(len(records))]
    searches = plan_searches(records, within_side=is_within_table)
    packed = _map_with_progress("Searching", pool, run_searches, query_chunks, searches)
    left_ids, right_ids = _orient_pairs(records, *unpack_distinct_pairs(np.concatenate(packed)))
    is_allowed = ~is_ruled_out(Pairs(records, left_ids, records, right_ids))
    return left_ids[is_allowed], right_ids[is_allowed]


def apply_pair_model(pairs: Pairs, model: Model) -> ScoredPairs:
    """Return the pair features of `pairs`, the pair model's log odds, and the constraints' bounds."""
    features = compute_pair_features(pairs)
    log_odds = model.pair_model.predict_log_odds(features)
    return ScoredPairs(
        pairs.left_ids, pairs.right_ids, features, log_odds, compute_upper_bounds(pairs, features)
    )


def keep_plausible_pairs(scored: ScoredPairs) -> ScoredPairs:
    """Drop the pairs that the pair model dismisses, except siblings."""
    return scored.select_pairs((scored.log_odds > MIN_CANDIDATE_LOG_ODDS) | is_sibling_pair(scored.features))


def apply_context_model(scored: ScoredPairs, context: Context, model: Model) -> ScoredPairs:
    """Extend the pair model's features and log odds to the final ones."""
    features = np.vstack(
        [scored.features, context.compute_features(scored.get_candidates(), scored.features)]
    )
    log_odds = model.predict_log_odds(features, scored.log_odds + np.float32(context.prior_shift))
    return scored._replace(features=features, log_odds=np.minimum(log_odds, scored.upper_bounds))


def split_into_chunks(count: int) -> list[slice]:
    """Return at least one slice, which together cover `count` items."""
    return [slice(start, start + _CHUNK_SIZE) for start in range(0, max(count, 1), _CHUNK_SIZE)]


def _orient_pairs(
    records: Records, first_ids: Int32Array, second_ids: Int32Array
) -> tuple[Int32Array, Int32Array]:
    is_ordered = records.side[first_ids] <= records.side[second_ids]
    return np.where(is_ordered, first_ids, second_ids), np.where(is_ordered, second_ids, first_ids)


def _score_chunk(records: Records, model: Model, ids: tuple[Int32Array, Int32Array]) -> ScoredPairs:
    return keep_plausible_pairs(apply_pair_model(Pairs(records, ids[0], records, ids[1]), model))


def _map_with_progress(
    title: str, pool: WorkerPool, function: Callable[..., Result], chunks: Sequence[Any], *common: Any
) -> list[Result]:
    results = []
    with progress.track_task(title, total=len(chunks)) as task:
        for result in pool.map(function, chunks, *common):
            results.append(result)
            task.advance()
    return results
