"""Scored pairs as a table of edges between rows, each with its reason."""

from itertools import product

import numpy as np
import polars as pl
from scipy.special import expit, logit

from jinlin.core.arrays import Float32Array, Float64Array
from jinlin.core.messages import Message
from jinlin.places.constraints import is_later_sibling_pair, is_part_pair, is_proxy_pair, is_sibling_pair
from jinlin.places.features.catalog import FEATURE_INDEX, name_features
from jinlin.places.features.pair import match_qualifiers
from jinlin.places.features.qualifiers import describe_conflict
from jinlin.places.features.records import Pairs, Records
from jinlin.places.scorer import ScoredPairs

MIN_EDGE_PROBABILITY = 0.02
_CLAUSES = (
    (Message("different names"), Message("similar names"), Message("same name")),
    (None, Message("different branches"), Message("similar branches"), Message("same branch")),
    (None, Message("different addresses"), Message("similar addresses"), Message("same address")),
    (None, Message("same phone")),
    (
        None,
        Message("one is a sub-place of the other"),
        Message("one may be part of the other"),
        Message("only one has a number"),
    ),
)
_REASONS = pl.Series(
    [", ".join(str(clause) for clause in clauses if clause) for clauses in product(*_CLAUSES)]
)


def build_likely_edges(left: Records, right: Records, scored: ScoredPairs) -> pl.DataFrame:
    """As `build_edges`, for the pairs of at least `MIN_EDGE_PROBABILITY` and for siblings."""
    is_kept = (scored.log_odds >= logit(MIN_EDGE_PROBABILITY)) | is_sibling_pair(scored.features)
    return build_edges(left, right, scored.select_pairs(is_kept))


def build_edges(left: Records, right: Records, scored: ScoredPairs) -> pl.DataFrame:
    """Return `left_row`, `right_row`, `probability`, `distance_m`, two similarities and `reason`."""
    pairs = Pairs(left, scored.left_ids, right, scored.right_ids)
    columns = {
        "left_row": left.row[scored.left_ids].astype(np.uint32),
        "right_row": right.row[scored.right_ids].astype(np.uint32),
        "probability": compute_probabilities(scored.log_odds),
        "distance_m": pairs.compute_distances().round(1),
        "name_similarity": scored.features[FEATURE_INDEX["name_cosine"]].astype(np.float64).round(3),
        "address_similarity": scored.features[FEATURE_INDEX["street_cosine"]].astype(np.float64).round(3),
        "reason": _describe_pairs(pairs, scored.features),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def compute_probabilities(log_odds: Float32Array) -> Float64Array:
    """Convert `log_odds` to probabilities in double precision."""
    return np.asarray(expit(log_odds.astype(np.float64)))


def describe_conflicts(pairs: Pairs) -> list[str]:
    """Return the difference between the conflicting qualifiers of each of `pairs`, in words."""
    left_qualifiers, right_qualifiers = match_qualifiers(pairs)[:2].tolist()
    return list(map(describe_conflict, left_qualifiers, right_qualifiers))


def _describe_pairs(pairs: Pairs, features: Float32Array) -> pl.Series:
    """Select one clause from each group of `_CLAUSES`. Every comparison with NaN is false."""
    value = name_features(features)
    ratio, street = value["core_ratio"], value["street_containment"]
    branch = np.maximum(value["branch_containment"], value["branch_subsequence"] - 0.2)
    is_same_address = (value["same_house"] == 1) | ((street > 0.99) & (value["same_house"] != 0))
    choices = (
        np.select([ratio == 1, (ratio > 0.5) | (value["core_containment"] > 0.5)], [2, 1]),
        np.select([(value["branch_ratio"] == 1), branch > 0.5, branch >= 0], [3, 2, 1]),
        np.select([is_same_address, street > 0.4, street >= 0], [3, 2, 1]),
        value["same_phone"] == 1,
        np.select(
            [is_proxy_pair(pairs), is_part_pair(pairs, features), is_later_sibling_pair(features)], [1, 2, 3]
        ),
    )
    reasons = _REASONS.gather(np.ravel_multi_index(choices, tuple(map(len, _CLAUSES))))
    conflicts = np.flatnonzero(value["qualifier_conflict"] == 1)
    if len(conflicts):
        siblings = Pairs(pairs.left, pairs.left_ids[conflicts], pairs.right, pairs.right_ids[conflicts])
        reasons = reasons.scatter(conflicts, describe_conflicts(siblings))
    return reasons
