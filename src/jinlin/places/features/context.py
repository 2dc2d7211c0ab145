"""What the scores of all candidates imply about any one pair. Each way of scoring has its own context."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import BoolArray, Float32Array, Float64Array, Int32Array
from jinlin.places.features.catalog import CONTEXT_FEATURES, FEATURE_INDEX, PAIR_FEATURES
from jinlin.places.features.competition import Candidates, Competition, TopTwoScores
from jinlin.places.features.pair import compute_cosines
from jinlin.places.features.records import Pairs, Records
from jinlin.places.features.token_statistics import TokenStatistics

_TRAINING_MATCH_FRACTION = 0.8
"""The fraction of mutual best pairs that are true in the training data."""
_PRIOR_PAIR_COUNT = 50
_MIN_LOG_ODDS = -4.0
_UNIQUE_NAME_LOG_ODDS = 2.0
"""The least that a mutual best pair with an equal, unique name counts for in the estimate of the prior."""
_EM_ITERATIONS = 30
_LOWERING_FACTOR, _RAISING_FACTOR = 0.5, 0.25
"""The fractions of the correction that are applied. More was worse in cross-validation."""
_LIKELY_LOG_ODDS, _PLAUSIBLE_LOG_ODDS = 1.0, -3.0
_PRIOR_COSINES = np.append(np.linspace(0.2, 1, 16, endpoint=False), np.ones(8))
"""Stands in for the likely pairs that small tables lack."""
_COMPETITION_NAMES = (
    "margin_min",
    "margin_max",
    "adjusted_margin_min",
    "adjusted_margin_max",
    "competitor_min",
    "competitor_max",
)
_TOKEN_NAMES = ("unshared_loss_rate", "unshared_match_rate", "token_distance_excess", "category_association")


class Context(Protocol):
    prior_shift: float
    """The log odds to add to every pair, for how many of the candidates are true."""

    def compute_features(self, pairs: Candidates, pair_features: Float32Array) -> Float32Array:
        """Return a row for each of `CONTEXT_FEATURES` and a column for each of `pairs`."""


class LinkageContext:
    """For two tables: a record's candidates compete, and the likely pairs show how the tables agree."""

    def __init__(self, records: Records, candidates: Candidates) -> None:
        self._competition = Competition(candidates, len(records))
        top_scores = self._competition.top_scores
        self._token_statistics = TokenStatistics.fit(records, top_scores)
        is_same_name = records.keys.name[candidates.left_ids] == records.keys.name[candidates.right_ids]
        self._has_same_name = _flag_records(candidates, is_same_name, len(records))
        mutual = _find_mutual_best_pairs(records, top_scores)
        log_odds = top_scores.best[mutual.left_ids]
        is_likely = log_odds > _LIKELY_LOG_ODDS
        self._likely_cosines = {
            field: _add_prior_cosines(compute_cosines(mutual, field)[is_likely])
            for field in ("name", "street")
        }
        # Equal, unique names show an overlap even where the pair model underrates them.
        is_unique_name = records.keys.name[mutual.left_ids] == records.keys.name[mutual.right_ids]
        is_unique_name &= (
            records.name_frequency[mutual.left_ids] * records.name_frequency[mutual.right_ids] == 1
        )
        self.prior_shift = estimate_prior_shift(
            np.where(is_unique_name, log_odds.clip(_UNIQUE_NAME_LOG_ODDS), log_odds)
        )

    def compute_features(self, pairs: Candidates, pair_features: Float32Array) -> Float32Array:
        statistics = self._token_statistics.compute_features(pairs.left_ids, pairs.right_ids)
        has_same_name = self._has_same_name[pairs.left_ids] | self._has_same_name[pairs.right_ids]
        return _stack_features(
            pairs,
            pair_features,
            self._likely_cosines,
            has_same_name,
            **dict(zip(_COMPETITION_NAMES, self._competition.compute_features(pairs), strict=True)),
            **dict(zip(_TOKEN_NAMES, statistics, strict=True)),
        )


class DeduplicationContext:
    """For one table: a record may have any number of partners, so the margins are missing values."""

    def __init__(self, records: Records, candidates: Candidates) -> None:
        top_scores = Competition(candidates, len(records)).top_scores
        self.prior_shift = min(
            estimate_prior_shift(top_scores.best[_find_mutual_best_pairs(records, top_scores).left_ids]), 0
        )

    def compute_features(self, pairs: Candidates, pair_features: Float32Array) -> Float32Array:
        return _stack_features(pairs, pair_features, {}, np.zeros(len(pairs.left_ids), np.bool_))


class QueryContext:
    """For queries against a reference table: only the candidates of the same query compete.

    Args:
        is_competitor: For each pair that `compute_features` will get, whether it could be linked.
    """

    def __init__(self, is_competitor: BoolArray) -> None:
        self._is_competitor = is_competitor
        self.prior_shift = 0.0

    def compute_features(self, pairs: Candidates, pair_features: Float32Array) -> Float32Array:
        """As `Context.compute_features`. `pairs` must hold all the candidates of each query on the left."""
        query_count, pair_count = int(pairs.left_ids.max(initial=-1)) + 1, len(pairs.left_ids)
        pairs = pairs._replace(right_ids=np.arange(query_count, query_count + pair_count, dtype=np.int32))
        competitors = Candidates._make(column[self._is_competitor] for column in pairs)
        margins = Competition(competitors, query_count + pair_count).compute_features(pairs)
        is_same_name = pair_features[FEATURE_INDEX["same_name"], self._is_competitor] == 1
        has_same_name = _flag_records(competitors, is_same_name, query_count + pair_count)
        return _stack_features(
            pairs,
            pair_features,
            {},
            has_same_name[pairs.left_ids],
            **dict(zip(_COMPETITION_NAMES, margins, strict=True)),
        )


def estimate_prior_shift(log_odds: Float32Array) -> float:
    """Re-estimate the fraction of true pairs by EM (Saerens, Latinne and Decaestecker, 2002).

    Where few of the mutual best pairs have high `log_odds`, a similar record is less often the same place.
    """
    odds_against = np.exp(-log_odds[log_odds > _MIN_LOG_ODDS].astype(np.float64))
    odds_ratio = 1.0
    for _ in range(_EM_ITERATIONS):
        match_count = (odds_ratio / (odds_ratio + odds_against)).sum()
        match_count += _PRIOR_PAIR_COUNT * _TRAINING_MATCH_FRACTION
        match_fraction = match_count / (len(odds_against) + _PRIOR_PAIR_COUNT)
        odds_ratio = _compute_odds(match_fraction) / _compute_odds(_TRAINING_MATCH_FRACTION)
    return (_RAISING_FACTOR if odds_ratio > 1 else _LOWERING_FACTOR) * math.log(odds_ratio)


def _compute_odds(probability: float) -> float:
    return probability / (1 - probability)


def _find_mutual_best_pairs(records: Records, top_scores: TopTwoScores) -> Pairs:
    record_ids, partner = np.arange(len(records), dtype=np.int32), top_scores.partner
    first_ids: Int32Array = record_ids[(partner > record_ids) & (partner[partner] == record_ids)]
    return Pairs(records, first_ids, records, partner[first_ids])


def _flag_records(candidates: Candidates, is_selected: BoolArray, record_count: int) -> BoolArray:
    """Return whether each record is in a selected, plausible candidate."""
    is_selected = is_selected & (candidates.log_odds > _PLAUSIBLE_LOG_ODDS)
    flags = np.zeros(record_count, np.bool_)
    flags[candidates.left_ids[is_selected]] = flags[candidates.right_ids[is_selected]] = True
    return flags


def _add_prior_cosines(cosines: Float32Array) -> Float64Array:
    return np.sort(np.append(cosines[~np.isnan(cosines)], _PRIOR_COSINES))


def _stack_features(
    pairs: Candidates,
    pair_features: Float32Array,
    likely_cosines: dict[str, Float64Array],
    has_same_name: BoolArray,
    **values: NDArray[np.generic],
) -> Float32Array:
    """Return `values` and the features that every context has as rows. The other rows are missing values."""
    values["pair_log_odds"] = pairs.log_odds
    values["same_name_elsewhere"] = has_same_name & (pair_features[FEATURE_INDEX["same_name"]] != 1)
    for field in ("name", "street"):
        # Where the likely pairs agree to the letter, a small difference means more.
        cosines, likely = (
            pair_features[FEATURE_INDEX[f"{field}_cosine"]],
            likely_cosines.get(field, _PRIOR_COSINES),
        )
        values[f"{field}_percentile"] = np.searchsorted(likely, cosines + 1e-4) / len(likely) + 0 * cosines
    features = np.full((len(CONTEXT_FEATURES), pair_features.shape[1]), np.nan, np.float32)
    for name, row in values.items():
        features[FEATURE_INDEX[name] - len(PAIR_FEATURES)] = row
    return features
