"""Why a pair was linked or not, in words and in log odds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from jinlin.core.messages import Message
from jinlin.places.config import MatchConfig
from jinlin.places.edges import build_edges, compute_probabilities
from jinlin.places.evidence import (
    Evidence,
    describe_baseline_evidence,
    describe_evidence,
    describe_stored_difference,
)
from jinlin.places.links import SIDES
from jinlin.places.models.model import Model
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.pipeline import restore_scorer, score_between
from jinlin.places.scorer import Scorer
from jinlin.places.scores import MatchScores
from jinlin.places.table import PlaceTable


@dataclass(frozen=True)
class RunnerUp:
    """The best other row of the table on `side`, for the pair's row in the other table."""

    side: str
    id: str
    name: str
    probability: float
    distance_m: float | None


@dataclass(frozen=True)
class Explanation:
    """The outcome for one pair, and the evidence behind it."""

    left_id: str
    right_id: str
    probability: float
    linked: bool
    summary: str
    evidence: list[Evidence]
    """The strongest first. The weights sum to the log odds of `probability`."""
    runners_up: list[RunnerUp]

    def __str__(self) -> str:
        evidence = [f"{item.weight:+6.1f}  {item.topic}: {item.detail}" for item in self.evidence]
        runners_up = [
            f"Runner-up on the {other.side}: {other.id} {other.name} ({other.probability:.2f})"
            for other in self.runners_up
        ]
        return "\n".join([self.summary, *evidence, *(runners_up or ["No runner-up."])])


@dataclass(frozen=True, eq=False)
class Explainer:
    """Scores and explains any pair of rows of two matched `tables`."""

    tables: tuple[PlaceTable, PlaceTable]
    config: MatchConfig
    model: Model
    scores: MatchScores

    def explain_pair(self, left_row: int, right_row: int, pairs: pl.DataFrame) -> Explanation:
        """Explain one pair of rows. `pairs` is the result's table of decided pairs."""
        left, right = self._get_row(0, left_row), self._get_row(1, right_row)
        probability, evidence = 0.0, list[Evidence]()
        edge = self.scores.edges.filter(left_row=left_row, right_row=right_row)
        if self.config.method == "classic":
            probability, evidence = describe_baseline_evidence(edge)
        elif not (left["exclusion_reason"] or right["exclusion_reason"]):
            left_ids = self._scorer.get_record_ids(0, np.array([left_row]))
            scored = self._scorer.score_pairs(left_ids, self._scorer.get_record_ids(1, np.array([right_row])))
            probability = float(compute_probabilities(scored.log_odds)[0])
            evidence = describe_evidence(self._scorer, scored, left, right)
            if self.scores.fit is None and not edge.is_empty():  # A lookup, or a result of format 1.
                probability = edge["probability"][0]
                evidence.append(
                    describe_stored_difference(probability, float(scored.log_odds[0]), self.config.is_lookup)
                )
        pair = pairs.filter(left_row=left_row, right_row=right_row)
        outcome = self._describe_outcome(
            pair, probability, left["exclusion_reason"], right["exclusion_reason"]
        )
        summary = Message(
            "{left_name} and {right_name}: {outcome}.",
            left_name=left["name"],
            right_name=right["name"],
            outcome=outcome,
        )
        runners_up = [
            *self._find_runner_up(1, right_row, left["id"]),
            *self._find_runner_up(0, left_row, right["id"]),
        ]
        is_linked = pair["linked"].any()
        return Explanation(
            left["id"], right["id"], probability, is_linked, str(summary), evidence, runners_up
        )

    def find_candidates(self, side: int, row: int) -> pl.DataFrame:
        """Return `id`, `name`, `probability`, `distance_m` and `reason` of a row's candidates, best first."""
        edges = self.scores.edges.filter(pl.col(f"{SIDES[side]}_row") == row)
        if self.config.method == "default" and not self._get_row(side, row)["exclusion_reason"]:
            records = self._scorer.records
            neighbors = self._scorer.score_neighbors(
                int(self._scorer.get_record_ids(side, np.array([row]))[0])
            )
            edges = pl.concat([edges, build_edges(records, records, neighbors)])
        other_row = f"{SIDES[1 - side]}_row"
        edges = edges.unique(other_row, keep="first", maintain_order=True)
        others = self.tables[1 - side].frame[edges[other_row]].select("id", "name")
        candidates = others.hstack(edges.select("probability", "distance_m", "reason"))
        return candidates.sort("probability", descending=True, maintain_order=True)

    @cached_property
    def _scorer(self) -> Scorer:
        if self.scores.fit is not None:
            return restore_scorer(self.scores.fit, self.model)
        rows = normalize_tables(
            self.tables, self.config.rules, self.config.conditions, self.config.brands
        ).rows
        return score_between(rows, self.model).scorer

    def _get_row(self, side: int, row: int) -> dict[str, str]:
        """Return the standard fields of a row, with its `sub_place` and `exclusion_reason`."""
        status = self.scores.rows.row(row + side * len(self.tables[0]), named=True)
        return self.tables[side].frame.row(row, named=True) | status

    def _find_runner_up(self, side: int, row: int, partner_id: str) -> list[RunnerUp]:
        others = self.find_candidates(side, row).filter(pl.col("id") != partner_id)
        return [RunnerUp(SIDES[1 - side], *other) for other in others.drop("reason").head(1).rows()]

    def _describe_outcome(
        self, pair: pl.DataFrame, probability: float, left_exclusion: str | None, right_exclusion: str | None
    ) -> Message:
        if pair["decision"].is_not_null().any():
            return Message(
                "{reason} (the model says {probability:.2f})",
                reason=pair["reason"][0],
                probability=probability,
            )
        if pair["linked"].any():
            outcome = Message("linked, with probability {probability:.2f}", probability=probability)
        elif left_exclusion:
            outcome = Message(
                "not linked, because the left row was set aside: {reason}", reason=left_exclusion
            )
        elif right_exclusion:
            outcome = Message(
                "not linked, because the right row was set aside: {reason}", reason=right_exclusion
            )
        elif probability < self.config.threshold:
            outcome = Message("not linked, with probability {probability:.2f}", probability=probability)
        else:
            outcome = Message(
                "not linked despite probability {probability:.2f}, because {cause}",
                probability=probability,
                cause=Message("the search did not find the pair")
                if pair.is_empty()
                else Message("one of the two has another partner"),
            )
        return Message("{outcome}, marked for review", outcome=outcome) if pair["review"].any() else outcome
