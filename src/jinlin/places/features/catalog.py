"""The features that a model can read. Their names are stored in models, so they must never change."""

from typing import NamedTuple

from jinlin.core.arrays import Float32Array


class Feature(NamedTuple):
    name: str
    topic: str
    """The heading under which an explanation sums its contribution."""
    monotone_constraint: int
    """1 if a greater value may only raise the probability, -1 if only lower it, 0 if either."""


def _declare_features(topic: str, **constraints: int) -> list[Feature]:
    return [Feature(name, topic, constraint) for name, constraint in constraints.items()]


PAIR_FEATURES = (
    *_declare_features("name", name_cosine=1, name_containment=1, core_cosine=1, core_containment=1),
    *_declare_features("name", core_substitutions=-1, is_ideographic=0),
    *_declare_features("name", core_ratio=1, core_subsequence=1, core_prefix=1, core_suffix=0),
    *_declare_features("name", name_recall_min=1, name_recall_max=1, name_matched=1, name_first_word=1),
    *_declare_features("name", name_unmatched_min=-1, name_unmatched_max=-1),
    *_declare_features("name", name_worst_word_min=-1, name_worst_word_max=-1),
    *_declare_features("name", core_recall_min=1, core_recall_max=1, core_matched=1, core_first_word=1),
    *_declare_features("name", core_unmatched_min=-1, core_unmatched_max=-1),
    *_declare_features("name", core_worst_word_min=-1, core_worst_word_max=-1),
    *_declare_features("name", core_frequency=-1, numbers_differ=-1, numbers_extra=-1, core_in_address=0),
    *_declare_features("branch", branch_cosine=1, branch_containment=1, branch_in_other_fields=1),
    *_declare_features("address", street_cosine=1, street_containment=1, street_shared=1, street_numbers=1),
    *_declare_features("address", same_road=1, number_gap=-1, same_house=1, same_floor=1),
    *_declare_features("address", same_area=1, same_postcode=1),
    *_declare_features("phone", same_phone=1),
    *_declare_features("category", category_containment=1),
    *_declare_features("distance", distance=-1, distance_percentile=-1),
    *_declare_features("name", same_name=1, name_frequency=-1, generic_name_count=0),
    *_declare_features("name", core_extension=-1, child_mismatch=-1, child_rate_gap=-1),
    *_declare_features("name", qualifier_conflict=-1, qualifier_extra=-1, qualifier_shared=1),
    *_declare_features("branch", branch_ratio=1, branch_subsequence=1, branch_affix=1, branch_count=0),
    *_declare_features("address", same_street=1),
    *_declare_features("name", core_last_word=1, toponym_score=0),
)
"""Computed from the two records and the table statistics."""
CONTEXT_FEATURES = (
    *_declare_features(
        "competition", margin_min=1, margin_max=1, adjusted_margin_min=1, adjusted_margin_max=1
    ),
    *_declare_features("name", unshared_loss_rate=-1, unshared_match_rate=1),
    *_declare_features("distance", token_distance_excess=0),
    *_declare_features("category", category_association=1),
    *_declare_features("competition", same_name_elsewhere=-1, competitor_min=-1, competitor_max=-1),
    *_declare_features("name", pair_log_odds=0),
    *_declare_features("name", name_percentile=1),
    *_declare_features("address", street_percentile=1),
)
"""Computed from the pair model's scores of all candidates."""
FEATURES = PAIR_FEATURES + CONTEXT_FEATURES
FEATURE_INDEX = {feature.name: index for index, feature in enumerate(FEATURES)}


def name_features(features: Float32Array) -> dict[str, Float32Array]:
    """Return the rows of `features`, which may be only the pair features, by name."""
    return dict(zip(FEATURE_INDEX, features, strict=False))
