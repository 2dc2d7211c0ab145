"""Features of one pair of records. Every feature is symmetric in the two records."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import Float32Array, Int32Array
from jinlin.places.features.catalog import FEATURE_INDEX, PAIR_FEATURES
from jinlin.places.features.qualifiers import compare_qualifiers
from jinlin.places.features.records import Pairs
from jinlin.places.features.similarity import count_common_characters, match_words, sum_shared_weights
from jinlin.places.features.tokens import SparseVectors

NamedValues = Iterator[tuple[str, NDArray[np.number] | NDArray[np.bool_]]]

_TRAINING_MEDIAN_DISTANCE_M = 40.0
"""The median distance between two providers' coordinates for one place, in the training data."""
_MAX_SUBSTITUTIONS = 4


def compute_pair_features(pairs: Pairs) -> Float32Array:
    """Return a row for each of `PAIR_FEATURES` and a column for each pair. NaN is a missing value."""
    features = np.empty((len(PAIR_FEATURES), len(pairs.left_ids)), dtype=np.float32)
    with np.errstate(invalid="ignore", divide="ignore"):
        for compare in _COMPARISONS:
            for name, values in compare(pairs):
                features[FEATURE_INDEX[name]] = values
    return features


def match_qualifiers(pairs: Pairs) -> Int32Array:
    """Return the four rows of `compare_qualifiers` for `pairs`."""
    left, left_ids, right, right_ids = pairs
    has_same_template = left.keys.name_template[left_ids] == right.keys.name_template[right_ids]
    return compare_qualifiers(left.qualifiers, left_ids, right.qualifiers, right_ids, has_same_template)


def compute_cosines(pairs: Pairs, field: str) -> Float32Array:
    """Return the cosine similarity of the vectors in `field`; NaN where either is empty."""
    with np.errstate(invalid="ignore"):
        return np.asarray(dict(_compare_vectors(pairs, field))[f"{field}_cosine"], np.float32)


def _compare_names(pairs: Pairs) -> NamedValues:
    left, left_ids, right, right_ids = pairs
    for field in ("name", "core"):
        yield from _compare_vectors(pairs, field)
        yield from _compare_words(pairs, field)
    yield "is_ideographic", left.is_ideographic[left_ids] & right.is_ideographic[right_ids]
    yield "core_frequency", np.log(np.maximum(left.core_frequency[left_ids], right.core_frequency[right_ids]))
    shared, left_total, right_total = _measure_overlap(pairs, "name_numbers")
    has_left_only, has_right_only = left_total > shared + 1e-4, right_total > shared + 1e-4
    yield "numbers_differ", has_left_only & has_right_only
    yield "numbers_extra", has_left_only | has_right_only
    # A shop's address names the mall that it is in.
    yield "core_in_address", np.maximum(*_compute_coverages(pairs, "core", "street"))


def _compare_core_characters(pairs: Pairs) -> NamedValues:
    subsequence, prefix, suffix, shorter, longer = _align_characters(pairs, "core_text")
    yield "core_ratio", 2 * subsequence / (shorter + longer)
    # In an ideographic script, one substituted character is a different name rather than a typo.
    yield "core_substitutions", np.minimum(shorter - subsequence, _MAX_SUBSTITUTIONS)
    yield "core_subsequence", subsequence / shorter
    yield "core_prefix", prefix / shorter
    yield "core_suffix", suffix / shorter
    yield "core_extension", (prefix == shorter) & (longer > shorter)


def _compare_name_structure(pairs: Pairs) -> NamedValues:
    left, left_ids, right, right_ids = pairs
    yield "same_name", _compare_keys(pairs, "name")
    yield "name_frequency", np.log(np.maximum(left.name_frequency[left_ids], right.name_frequency[right_ids]))
    yield "generic_name_count", left.is_generic[left_ids].astype(np.float32) + right.is_generic[right_ids]
    has_other_core = left.keys.core[left_ids] != right.keys.core[right_ids]
    yield "child_mismatch", has_other_core & (left.is_child[left_ids] != right.is_child[right_ids])
    yield "child_rate_gap", has_other_core * np.abs(left.child_rate[left_ids] - right.child_rate[right_ids])
    yield "toponym_score", np.maximum(left.toponym_score[left_ids], right.toponym_score[right_ids])
    left_conflict, _, extra_level, shared_count = match_qualifiers(pairs)
    yield "qualifier_conflict", left_conflict >= 0
    yield "qualifier_extra", extra_level
    yield "qualifier_shared", shared_count


def _compare_branches(pairs: Pairs) -> NamedValues:
    yield from _compare_vectors(pairs, "branch")
    coverages = [*_compute_coverages(pairs, "branch", "street"), *_compute_coverages(pairs, "branch", "name")]
    yield "branch_in_other_fields", np.fmax.reduce(coverages)
    subsequence, prefix, suffix, shorter, longer = _align_characters(pairs, "branch_text")
    yield "branch_ratio", np.where(shorter > 0, 2 * subsequence / (shorter + longer), np.nan)
    yield "branch_subsequence", subsequence / shorter
    yield "branch_affix", np.maximum(prefix, suffix) / shorter
    yield "branch_count", np.sign(shorter) + np.sign(longer)


def _compare_addresses(pairs: Pairs) -> NamedValues:
    shared, left_total, right_total = _measure_overlap(pairs, "street")
    shorter = np.minimum(left_total, right_total)
    yield "street_cosine", shared / np.sqrt(left_total * right_total)
    yield "street_containment", shared / shorter
    yield "street_shared", shared / shorter * shorter  # NaN where either street is empty.
    yield "street_numbers", _compute_containment(pairs, "street_numbers")
    left_number, right_number = (
        pairs.left.house_number[pairs.left_ids],
        pairs.right.house_number[pairs.right_ids],
    )
    same_road, same_number = _compare_keys(pairs, "road"), _compare_values(left_number, right_number)
    yield "same_street", _compare_keys(pairs, "street")
    yield "same_road", same_road
    yield "same_house", same_road * same_number
    yield "number_gap", np.log1p(np.abs(left_number - right_number)) + 0 * same_number
    yield "same_floor", _compare_keys(pairs, "floor")
    yield "same_area", np.fmin(_compare_keys(pairs, "city"), _compare_keys(pairs, "district"))
    yield "same_postcode", _compare_keys(pairs, "postcode")


def _compare_attributes(pairs: Pairs) -> NamedValues:
    left, left_ids, right, right_ids = pairs
    yield "same_phone", np.sign(_compute_containment(pairs, "phones"))
    category_pairs = Pairs(left, left.category_ids[left_ids], right, right.category_ids[right_ids])
    scale = left.statistics.category_scale or np.nan
    yield "category_containment", np.minimum(_compute_containment(category_pairs, "categories") / scale, 1)


def _compare_coordinates(pairs: Pairs) -> NamedValues:
    distances, percentiles = pairs.compute_distances(), pairs.left.statistics.distance_percentiles
    median = max(percentiles[len(percentiles) // 2], _TRAINING_MEDIAN_DISTANCE_M)
    yield "distance", np.log(10 + distances * _TRAINING_MEDIAN_DISTANCE_M / median)
    yield (
        "distance_percentile",
        np.searchsorted(percentiles, distances - 1) / len(percentiles) + 0 * distances,
    )


_COMPARISONS = (
    _compare_names,
    _compare_core_characters,
    _compare_name_structure,
    _compare_branches,
    _compare_addresses,
    _compare_attributes,
    _compare_coordinates,
)


def _align_characters(pairs: Pairs, field: str) -> tuple[NDArray[np.number], ...]:
    """Return the common subsequence, prefix and suffix lengths, then the shorter and longer length."""
    left, right = getattr(pairs.left, field), getattr(pairs.right, field)
    left_length = left.offsets[pairs.left_ids + 1] - left.offsets[pairs.left_ids]
    right_length = right.offsets[pairs.right_ids + 1] - right.offsets[pairs.right_ids]
    common = count_common_characters(left, pairs.left_ids, right, pairs.right_ids)
    return *common, np.minimum(left_length, right_length), np.maximum(left_length, right_length)


def _measure_overlap(pairs: Pairs, field: str) -> tuple[Float32Array, Float32Array, Float32Array]:
    """Return the shared weight of the vectors in `field`, and the total weight on each side."""
    left: SparseVectors = getattr(pairs.left, field)
    right: SparseVectors = getattr(pairs.right, field)
    shared = sum_shared_weights(left, pairs.left_ids, right, pairs.right_ids)
    return shared, left.totals[pairs.left_ids], right.totals[pairs.right_ids]


def _compare_vectors(pairs: Pairs, field: str) -> NamedValues:
    shared, left_total, right_total = _measure_overlap(pairs, field)
    yield f"{field}_cosine", shared / np.sqrt(left_total * right_total)
    yield f"{field}_containment", shared / np.minimum(left_total, right_total)


def _compute_containment(pairs: Pairs, field: str) -> Float32Array:
    """Return the fraction of the lighter vector's weight that the other vector shares."""
    shared, left_total, right_total = _measure_overlap(pairs, field)
    return np.asarray(shared / np.minimum(left_total, right_total))


def _compute_coverages(pairs: Pairs, field: str, other_field: str) -> Iterator[Float32Array]:
    """Yield, for each record of the pair, the fraction of its `field` in the other's `other_field`."""
    for source, source_ids, target, target_ids in (pairs, pairs.swap_sides()):
        vectors: SparseVectors = getattr(source, field)
        shared = sum_shared_weights(vectors, source_ids, getattr(target, other_field), target_ids)
        yield shared / vectors.totals[source_ids]


def _compare_words(pairs: Pairs, field: str) -> NamedValues:
    left, right = getattr(pairs.left, f"{field}_words"), getattr(pairs.right, f"{field}_words")
    forward = match_words(left, pairs.left_ids, right, pairs.right_ids)
    backward = match_words(right, pairs.right_ids, left, pairs.left_ids)
    matched, unmatched, worst_word, first_word, last_word = np.stack([forward, backward], axis=1)
    measures = {"recall": matched / (matched + unmatched), "unmatched": unmatched, "worst_word": worst_word}
    for measure, values in measures.items():
        yield f"{field}_{measure}_min", np.minimum(*values)
        yield f"{field}_{measure}_max", np.maximum(*values)
    yield f"{field}_matched", np.minimum(*matched)
    yield f"{field}_first_word", first_word[0] + first_word[1]
    if field == "core":  # The last word usually says what kind of place it is.
        yield "core_last_word", last_word[0] + last_word[1]


def _compare_keys(pairs: Pairs, key: str) -> Float32Array:
    left, right = getattr(pairs.left.keys, key), getattr(pairs.right.keys, key)
    return _compare_values(left[pairs.left_ids], right[pairs.right_ids])


def _compare_values(left: Int32Array, right: Int32Array) -> Float32Array:
    """Return 1 for equal values, 0 for different ones, and NaN where either is 0."""
    return np.where((left == 0) | (right == 0), np.float32("nan"), left == right)
