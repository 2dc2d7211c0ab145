"""A pair's log odds, attributed to topics and described in words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import logit

from jinlin.core.messages import Message
from jinlin.places.constraints import (
    MAX_REVIEW_LOG_ODDS,
    MAX_SIBLING_LOG_ODDS,
    is_later_sibling_pair,
    is_part_pair,
)
from jinlin.places.edges import describe_conflicts
from jinlin.places.features.catalog import FEATURE_INDEX, FEATURES, PAIR_FEATURES
from jinlin.places.features.records import Pairs
from jinlin.places.scorer import ScoredPairs, Scorer

Row = Mapping[str, str]

_TOPICS = {
    str(topic): topic
    for topic in (
        Message("name"),
        Message("branch"),
        Message("address"),
        Message("phone"),
        Message("category"),
        Message("distance"),
        Message("competition"),
        Message("overlap"),
    )
}


@dataclass(frozen=True)
class Evidence:
    topic: str
    detail: str
    weight: float
    """Log odds: positive for the pair, negative against it."""


def describe_evidence(scorer: Scorer, pair: ScoredPairs, left: Row, right: Row) -> list[Evidence]:
    """Return evidence whose weights sum to the log odds of the single `pair`, the strongest first."""
    model, features = scorer.model, pair.features[:, 0]
    contributions = model.context_model.compute_contributions(features)
    contributions[: len(PAIR_FEATURES)] += model.pair_model.compute_contributions(
        features[: len(PAIR_FEATURES)]
    )
    weights = dict.fromkeys(_TOPICS, 0.0) | {"overlap": scorer.context.prior_shift}
    for feature, contribution in zip(FEATURES, contributions, strict=True):
        weights[feature.topic] += float(contribution)
    details = _describe_topics(scorer, pair, left, right)
    items: list[tuple[Message, Message | str, float]] = [
        (_TOPICS[topic], details[topic], weight) for topic, weight in weights.items()
    ]

    base_log_odds = model.pair_model.base_log_odds + model.context_model.base_log_odds
    residual = float(pair.log_odds[0]) - base_log_odds - sum(weights.values())
    if pair.log_odds[0] == pair.upper_bounds[0]:
        items.append((Message("rule"), _describe_constraint(scorer, pair, left, right), residual))
    elif model.training is not None:
        items.append((Message("training"), Message("what your labels taught the model"), residual))
    if np.float32(MAX_SIBLING_LOG_ODDS) == pair.upper_bounds[0] > pair.log_odds[0]:
        items.append((Message("rule"), _describe_constraint(scorer, pair, left, right), 0.0))
    items.sort(key=lambda item: -abs(item[2]))
    items.append((Message("start"), Message("the odds for any pair that the search finds"), base_log_odds))
    return [Evidence(str(topic), str(detail), weight) for topic, detail, weight in items]


def describe_stored_difference(stored_probability: float, log_odds: float, is_lookup: bool) -> Evidence:
    """Return the evidence that takes `log_odds` to the probability from an index or an earlier version."""
    weight = float(logit(min(stored_probability, 1 - 1e-12))) - log_odds
    if is_lookup:
        return Evidence(
            str(Message("index")), str(Message("the row was scored without the rest of its table")), weight
        )
    return Evidence(
        str(Message("version")), str(Message("an earlier version of jinlin computed this result")), weight
    )


def describe_baseline_evidence(edge: pl.DataFrame) -> tuple[float, list[Evidence]]:
    """Return the probability and the evidence of the classic method's `edge`, which may be empty."""
    if edge.is_empty():
        detail = Message("too far apart or too unlike to be scored")
        return 0.0, [Evidence(str(Message("candidates")), str(detail), 0.0)]
    similarities = {
        Message("spatial similarity"): edge["spatial_similarity"][0],
        Message("text similarity"): edge["text_similarity"][0],
    }
    return edge["probability"][0], [
        Evidence(str(topic), f"{value:.2f}", value - 0.5)
        for topic, value in similarities.items()
        if value is not None
    ]


def _describe_topics(scorer: Scorer, pair: ScoredPairs, left: Row, right: Row) -> dict[str, Message]:
    value = {name: float(pair.features[index, 0]) for name, index in FEATURE_INDEX.items()}
    distance = Pairs(scorer.records, pair.left_ids, scorer.records, pair.right_ids).compute_distances()[0]
    branch = value["branch_ratio"]
    return {
        "name": _compare_texts(left["name"], right["name"], value["core_ratio"]),
        "branch": Message("not named on both sides")
        if math.isnan(branch)
        else Message("{similarity:.0%} alike", similarity=branch),
        "address": _compare_texts(left["address"], right["address"], value["street_containment"]),
        "phone": _compare_phones(left["phone"], right["phone"], value["same_phone"]),
        "category": _compare_texts(left["category"], right["category"], value["category_containment"]),
        "distance": Message("unknown")
        if math.isnan(distance)
        else Message("{distance:,.0f} m apart", distance=distance),
        "competition": _describe_margin(value["margin_min"]),
        "overlap": Message("the two tables overlap more than usual")
        if scorer.context.prior_shift > 0
        else Message("the two tables overlap less than usual"),
    }


def _compare_texts(left: str, right: str, similarity: float = math.nan) -> Message:
    if not (left and right):
        if not (left or right):
            return Message("none / none")
        return Message("{text} / none", text=left) if left else Message("none / {text}", text=right)
    texts = Message("{left_text} / {right_text}", left_text=left, right_text=right)
    if math.isnan(similarity):
        return texts
    return Message("{text} ({similarity:.0%} alike)", text=texts, similarity=similarity)


def _compare_phones(left: str, right: str, same_phone: float) -> Message:
    texts = _compare_texts(left, right)
    if not (left and right):
        return texts
    if math.isnan(same_phone):
        return Message("{text} (hotlines do not count)", text=texts)
    if same_phone:
        return Message("{text} (a number in common)", text=texts)
    return Message("{text} (no number in common)", text=texts)


def _describe_margin(margin: float) -> Message:
    if margin < -0.5:
        return Message("another row fits better")
    return Message("another row fits about as well") if margin < 1.5 else Message("no other row comes close")


def _describe_constraint(scorer: Scorer, pair: ScoredPairs, left: Row, right: Row) -> Message | str:
    if pair.upper_bounds[0] == np.float32(MAX_SIBLING_LOG_ODDS):
        return describe_conflicts(Pairs(scorer.records, pair.left_ids, scorer.records, pair.right_ids))[0]
    if left["sub_place"] == right["sub_place"]:
        if is_later_sibling_pair(pair.features)[0]:
            return Message("only one has a number")
        if is_part_pair(Pairs(scorer.records, pair.left_ids, scorer.records, pair.right_ids), pair.features)[
            0
        ]:
            return Message("one may be part of the other")
        if pair.upper_bounds[0] == np.float32(MAX_REVIEW_LOG_ODDS):
            return Message("the names and addresses differ, and there are no coordinates to compare")
        return Message("the two are in different cities")
    left_kind, right_kind = (row["sub_place"] or Message("a place of its own") for row in (left, right))
    return Message(
        "a sub-place matches only its own kind: {left} / {right}", left=left_kind, right=right_kind
    )
