"""Rules that bound a pair's log odds, whatever the model predicts."""

import numpy as np

from jinlin.core.arrays import BoolArray, Float32Array
from jinlin.places.features.catalog import FEATURE_INDEX, name_features
from jinlin.places.features.qualifiers import LATER_SIBLING_LEVEL
from jinlin.places.features.records import Pairs

RULED_OUT_LOG_ODDS = -30.0
MAX_SIBLING_LOG_ODDS = -2.2
"""A probability of 0.1, for names with conflicting qualifiers."""
MAX_REVIEW_LOG_ODDS = -0.4
"""A probability of 0.4: such a pair is offered for review, but never linked."""
_MIN_SIBLING_NAME_RECALL = 0.6
_MAX_CITY_DISTANCE_M = 50_000
_MIN_ADDRESS_OVERLAP = 0.15


def compute_upper_bounds(pairs: Pairs, features: Float32Array) -> Float32Array:
    """Return the greatest log odds that each of `pairs` may have, given its pair `features`."""
    bounds = np.full(len(pairs.left_ids), np.inf, np.float32)
    bounds[is_proxy_pair(pairs) | is_uncorroborated_pair(features)] = MAX_REVIEW_LOG_ODDS
    bounds[is_part_pair(pairs, features) | is_later_sibling_pair(features)] = MAX_REVIEW_LOG_ODDS
    bounds[features[FEATURE_INDEX["qualifier_conflict"]] == 1] = MAX_SIBLING_LOG_ODDS
    bounds[is_ruled_out(pairs)] = RULED_OUT_LOG_ODDS
    return bounds


def is_ruled_out(pairs: Pairs) -> BoolArray:
    """A sub-place matches only its own kind. Places in two cities never match.

    Two points far apart are in two cities, unless an equal address shows that one of them is wrong.
    """
    left, left_ids, right, right_ids = pairs
    is_other_city = np.zeros(len(left_ids), np.bool_)
    for key in ("city", "branch_city"):
        left_city, right_city = getattr(left.keys, key)[left_ids], getattr(right.keys, key)[right_ids]
        is_other_city |= (left_city != right_city) & (left_city != 0) & (right_city != 0)
    is_same_address = np.zeros(len(left_ids), np.bool_)
    for key in ("street", "house"):
        left_value, right_value = getattr(left.keys, key)[left_ids], getattr(right.keys, key)[right_ids]
        is_same_address |= (left_value == right_value) & (left_value != 0)
    distances = pairs.compute_distances()
    is_far = distances > _MAX_CITY_DISTANCE_M
    is_other_city = (is_other_city & (is_far | np.isnan(distances))) | (is_far & ~is_same_address)
    is_other_kind = left.keys.sub_place[left_ids] != right.keys.sub_place[right_ids]
    return np.asarray(is_other_city | (is_other_kind & ~is_proxy_pair(pairs)))


def is_proxy_pair(pairs: Pairs) -> BoolArray:
    """Whether one record is a place, and the other a sub-place that may be listed in its stead."""
    left, left_ids, right, right_ids = pairs
    is_left_proxy = left.is_proxy[left_ids] & (right.keys.sub_place[right_ids] == 0)
    return np.asarray(is_left_proxy | (right.is_proxy[right_ids] & (left.keys.sub_place[left_ids] == 0)))


def is_part_pair(pairs: Pairs, features: Float32Array) -> BoolArray:
    """Whether one name is an institution or a building, and the other contains it but ends otherwise."""
    value = name_features(features)
    left, left_ids, right, right_ids = pairs
    left_length, right_length = (
        records.core_text.offsets[ids + 1] - records.core_text.offsets[ids]
        for records, ids in ((left, left_ids), (right, right_ids))
    )
    is_left_longer = left_length > right_length
    is_container = np.where(is_left_longer, right.is_container[right_ids], left.is_container[left_ids])
    may_be_synonym = np.where(
        is_left_longer, left.has_synonym_ending[left_ids], right.has_synonym_ending[right_ids]
    )
    is_contained = (
        (value["core_subsequence"] == 1) & (value["core_containment"] > 0.5) & (value["core_suffix"] == 0)
    )
    is_same_branch = value["branch_cosine"] > 0.5
    return np.asarray(
        is_container & is_contained & ~(may_be_synonym & (value["core_prefix"] == 1)) & ~is_same_branch
    )


def is_later_sibling_pair(features: Float32Array) -> BoolArray:
    """Whether one Chinese name is the other with a number above 1. A first store often has no number."""
    value = name_features(features)
    is_contained = (value["name_recall_max"] > 0.95) & (value["branch_count"] != 1)
    return np.asarray(
        (value["qualifier_extra"] == LATER_SIBLING_LEVEL) & is_contained & (value["is_ideographic"] == 1)
    )


def is_uncorroborated_pair(features: Float32Array) -> BoolArray:
    """Whether two unequal names have unrelated addresses, and no coordinates, phone or branch in common."""
    value = name_features(features)
    is_contradicted = (value["core_ratio"] < 1) & (value["street_containment"] < _MIN_ADDRESS_OVERLAP)
    is_supported = (
        np.isfinite(value["distance"]) | (value["same_phone"] == 1) | (value["branch_cosine"] > 0.5)
    )
    return np.asarray(is_contradicted & ~is_supported)


def is_sibling_pair(features: Float32Array) -> BoolArray:
    """Whether two names differ in little but a qualifier. Such a pair is kept, to explain the difference."""
    has_conflict = features[FEATURE_INDEX["qualifier_conflict"]] == 1
    return np.asarray(has_conflict & (features[FEATURE_INDEX["name_recall_max"]] > _MIN_SIBLING_NAME_RECALL))
