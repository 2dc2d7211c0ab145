"""Margins of a pair over the competing pairs that share one of its two records."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from jinlin.core.arrays import Float32Array, Int32Array

MAX_MARGIN = 4.0
_NO_COMPETITOR_SCORE = np.float32(-6)


class Candidates(NamedTuple):
    """Pairs of record ids with the pair model's log odds."""

    left_ids: Int32Array
    right_ids: Int32Array
    log_odds: Float32Array


@dataclass(frozen=True)
class TopTwoScores:
    """For each record, its two highest scores, and the partner with the highest."""

    best: Float32Array
    second: Float32Array
    partner: Int32Array

    @classmethod
    def from_scores(
        cls, record_ids: Int32Array, partner_ids: Int32Array, scores: Float32Array, record_count: int
    ) -> Self:
        best, second = np.full((2, record_count), -np.inf, dtype=np.float32)
        partner = np.full(record_count, -1, dtype=np.int32)
        np.maximum.at(best, record_ids, scores)
        is_best = scores == best[record_ids]
        np.maximum.at(partner, record_ids[is_best], partner_ids[is_best])
        is_other = partner_ids != partner[record_ids]
        np.maximum.at(second, record_ids[is_other], scores[is_other])
        return cls(best, second, partner)

    def get_best_competing_score(self, record_ids: Int32Array, partner_ids: Int32Array) -> Float32Array:
        """Return each record's highest score, excluding its pair with `partner_ids[i]`."""
        is_best = self.partner[record_ids] == partner_ids
        return np.where(is_best, self.second[record_ids], self.best[record_ids])


class Competition:
    """The top scores of every record, against which any pair's margins can be computed."""

    def __init__(self, candidates: Candidates, record_count: int) -> None:
        record_ids = np.concatenate([candidates.left_ids, candidates.right_ids])
        partner_ids = np.concatenate([candidates.right_ids, candidates.left_ids])
        scores = np.concatenate([candidates.log_odds, candidates.log_odds])
        self.top_scores = TopTwoScores.from_scores(record_ids, partner_ids, scores, record_count)
        # One round of belief propagation: a competitor with a good alternative partner counts for less.
        alternatives = np.logaddexp(0, self.top_scores.get_best_competing_score(partner_ids, record_ids))
        self._adjusted = TopTwoScores.from_scores(
            record_ids, partner_ids, scores - alternatives, record_count
        )

    def _find_best_competitors(self, pairs: Candidates) -> list[Float32Array]:
        """Return the lower and the higher of the best competing scores at the two records of each pair."""
        left = self.top_scores.get_best_competing_score(pairs.left_ids, pairs.right_ids)
        right = self.top_scores.get_best_competing_score(pairs.right_ids, pairs.left_ids)
        return [np.maximum(select(left, right), _NO_COMPETITOR_SCORE) for select in (np.minimum, np.maximum)]

    def compute_features(self, pairs: Candidates) -> list[Float32Array]:
        """Return the smaller and larger margin, plain and then adjusted, then the competing scores."""
        left_ids, right_ids, log_odds = pairs
        rows = []
        for top_scores in (self.top_scores, self._adjusted):
            left_margin = log_odds - top_scores.get_best_competing_score(left_ids, right_ids)
            right_margin = log_odds - top_scores.get_best_competing_score(right_ids, left_ids)
            rows += [np.minimum(left_margin, right_margin), np.maximum(left_margin, right_margin)]
        return [np.minimum(row, np.float32(MAX_MARGIN)) for row in rows] + self._find_best_competitors(pairs)
