"""Unsupervised statistics of the words and categories of two tables, from the pair model's scores.

`X Gym` tends to lose its partner to a plain `X`, while `X Restaurant` does not; and two coordinates of
a `Park` lie farther apart than two of a `Cafe`. Each mean leaves out the record that it is applied to.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import BoolArray, Float32Array, Float64Array, Int32Array, Int64Array
from jinlin.core.jit import kernel
from jinlin.places.features.competition import TopTwoScores
from jinlin.places.features.records import Pairs, Records
from jinlin.places.features.similarity import sum_shared_weights
from jinlin.places.features.tokens import (
    TOKEN_ID_COUNT,
    SparseVectors,
    TokenLists,
    deduplicate_tokens,
    sum_rows,
)

_PRIOR_RECORD_COUNT = 4
_LIKELY_LOG_ODDS, _PLAUSIBLE_LOG_ODDS = 1.0, -2.0


class CategoryPairs(NamedTuple):
    """Co-occurrence of the two tables' category groups among the likely pairs."""

    group_ids: Int64Array
    """For each record, a number for its side and category group; 0 if it has none."""
    partner: Int32Array
    packed_pairs: Int64Array
    """Both group ids of each likely pair in one integer, sorted."""
    counts: Int64Array

    @classmethod
    def fit(cls, records: Records, partner: Int32Array) -> Self:
        groups = records.keys.category_group
        group_ids = (2 * np.unique(groups, return_inverse=True)[1] + 2 + records.side) * (groups != 0)
        is_known = (partner >= 0) & (group_ids > 0) & (group_ids[partner] > 0)
        counts = np.bincount(group_ids[is_known], minlength=group_ids.max(initial=0) + 1)
        return cls(
            group_ids, partner, np.sort(group_ids[is_known] << 32 | group_ids[partner[is_known]]), counts
        )

    def compute_association(self, left_ids: Int32Array, right_ids: Int32Array) -> Float64Array:
        """Return the pointwise mutual information of each pair's groups, leaving the pair itself out."""
        left, right = self.group_ids[left_ids], self.group_ids[right_ids]
        self_count = np.asarray(self.partner[left_ids] == right_ids, np.int64)
        packed = left << 32 | right
        observed = np.searchsorted(self.packed_pairs, packed, "right") - np.searchsorted(
            self.packed_pairs, packed
        )
        observed = (observed - self_count).clip(min=0)
        pair_count = len(self.packed_pairs) / 2
        expected = (self.counts[left] - self_count) * (self.counts[right] - self_count) / (pair_count + 1)
        return np.where(left * right > 0, np.log((observed + 1) / (expected + 1)), np.nan)


class TokenStatistics(NamedTuple):
    loss_rates: SparseVectors
    """Each record's words, weighted by the excess rate at which their records lose to a competitor."""
    match_rates: SparseVectors
    """The same words, weighted by the excess rate at which their records have a likely partner."""
    distance_excess: Float32Array
    """The excess log distance between the records that have these words and their partners."""
    category_pairs: CategoryPairs

    @classmethod
    def fit(cls, records: Records, top_scores: TopTwoScores) -> Self:
        words = deduplicate_tokens(records.name_words.offsets, records.name_words.ids)
        record_ids, partner = np.arange(len(records), dtype=np.int32), top_scores.partner
        loses = top_scores.best < top_scores.best[partner] - 1
        wins = (top_scores.best > _LIKELY_LOG_ODDS) & ~loses
        log_distances = np.log(10 + Pairs(records, record_ids, records, partner).compute_distances())
        return cls(
            _weight_by_excess(words, loses, top_scores.best > _PLAUSIBLE_LOG_ODDS),
            _weight_by_excess(words, wins, np.ones_like(wins)),
            _weight_by_excess(words, log_distances, wins & np.isfinite(log_distances)).totals,
            CategoryPairs.fit(records, np.where(wins & (partner[partner] == record_ids), partner, -1)),
        )

    def compute_features(self, left_ids: Int32Array, right_ids: Int32Array) -> list[NDArray[np.floating]]:
        """Return the unshared loss and match rates, the distance excess and the category association."""
        rows: list[NDArray[np.floating]] = []
        for rates in (self.loss_rates, self.match_rates):
            left_only = rates.totals[left_ids] - sum_shared_weights(rates, left_ids, rates, right_ids)
            right_only = rates.totals[right_ids] - sum_shared_weights(rates, right_ids, rates, left_ids)
            rows.append(left_only + right_only)
        rows.append(self.distance_excess[left_ids] + self.distance_excess[right_ids])
        return [*rows, self.category_pairs.compute_association(left_ids, right_ids)]


def _weight_by_excess(words: TokenLists, values: NDArray[np.generic], is_counted: BoolArray) -> SparseVectors:
    """Weight each word by how far `values` of its other counted records exceed the overall mean."""
    counted = values[is_counted].astype(np.float64)
    excess = np.zeros(len(is_counted))
    excess[is_counted] = counted - counted.sum() / max(len(counted), 1)
    weights = _compute_leave_one_out_means(words, excess, is_counted)
    return SparseVectors(*words, weights, sum_rows(words.offsets, weights))


@kernel
def _compute_leave_one_out_means(
    words: TokenLists, values: Float64Array, is_counted: BoolArray
) -> Float32Array:
    totals, counts = np.zeros(TOKEN_ID_COUNT, np.float64), np.zeros(TOKEN_ID_COUNT, np.int32)
    for row in range(len(values)):
        for index in range(words.offsets[row], words.offsets[row + 1]):
            totals[words.ids[index]] += values[row]
            counts[words.ids[index]] += is_counted[row]
    means = np.zeros(len(words.ids), np.float32)
    for row in range(len(values)):
        for index in range(words.offsets[row], words.offsets[row + 1]):
            word = words.ids[index]
            means[index] = (totals[word] - values[row]) / (
                counts[word] - is_counted[row] + _PRIOR_RECORD_COUNT
            )
    return means
