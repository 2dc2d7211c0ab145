"""A person's review of a stored result: decisions that apply at once, a queue, and undo."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from jinlin.core.errors import InputError
from jinlin.places import EntityResult
from jinlin.places.decisions import DECISIONS_FILE, DecisionLog
from jinlin.places.labels import EMPTY_LABELS, ID_COLUMNS
from jinlin.places.loading import open_decision_log
from jinlin.services.entries import Entry
from jinlin.services.errors import ConflictError
from jinlin.services.linkage import Linkage, PlaceResult, create_linkage
from jinlin.services.workspace import Workspace

REVIEWABLE_KINDS = ("places", "places-entities", "places-diff")

PairIds = tuple[str, str]


class ReviewedResult(NamedTuple):
    """A stored result with the decisions in its directory applied. `version` is that of its entry."""

    result: PlaceResult
    linkage: Linkage
    log: DecisionLog
    kind: str
    version: str
    decided_count: int


class _Action(NamedTuple):
    """A step that can be undone: the decision log's action `number`, or a skip if that is None."""

    pair: PairIds
    number: int | None


@dataclass
class _Session:
    """One reviewer's progress through one result."""

    actions: list[_Action] = field(default_factory=list)

    def list_skipped_pairs(self) -> list[PairIds]:
        """Return the skipped pairs, the most recently skipped last."""
        latest_first = dict.fromkeys(
            action.pair for action in reversed(self.actions) if action.number is None
        )
        return list(reversed(latest_first))


class ReviewService:
    """Reviews of the results in `workspace`. A `reviewer` identifies a browser, and a `name` a result."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._sessions = defaultdict[tuple[str, str, str], _Session](_Session)
        self._apply_decisions = lru_cache(4)(_apply_decisions)

    def open_result(self, name: str) -> ReviewedResult:
        """Return the result `name` with all decisions so far, including those of other processes.

        Raises:
            InputError: There is no such result, or it or its decisions file cannot be read.
        """
        stored_result = self._workspace.open_model(name, REVIEWABLE_KINDS)
        path = self._workspace.resolve_path(f"{name}/{DECISIONS_FILE}")
        # The contents are the key: a modification time is too coarse to tell two quick decisions apart.
        contents = path.read_bytes() if path.is_file() else b""
        entry = self._workspace.get_entry(name)
        return self._apply_decisions(
            stored_result, self._workspace.resolve_path(name), entry.kind, entry.version, contents
        )

    def update_counts(self, entry: Entry) -> Entry:
        """Return `entry` with the counts that follow from its decisions, if it is a result that has any."""
        with suppress(InputError):  # The result's own page reports it.
            if (
                entry.kind in REVIEWABLE_KINDS
                and self._workspace.resolve_path(f"{entry.name}/{DECISIONS_FILE}").exists()
            ):
                counts = asdict(self.open_result(entry.name).result.counts)
                return replace(entry, metadata=entry.metadata | {"counts": counts})
        return entry

    def record_decision(
        self,
        reviewer: str,
        name: str,
        version: str,
        pair: PairIds,
        label: bool | None,
        refused_pairs: Sequence[PairIds] = (),
    ) -> None:
        """Record one action.

        Args:
            reviewer: Whose action it is.
            name: The result.
            version: The version of the result that the reviewer saw.
            pair: The ids of the decided pair.
            label: Whether it is the same place, or None to withdraw a decision.
            refused_pairs: The pairs that the same action refuses, when `pair` replaces them.

        Raises:
            ConflictError: The result has been saved again since `version`, so the ids may mean other rows.
            InputError: An id is not in its table, or the decision contradicts earlier ones.
        """
        reviewed = self.open_result(name)
        if version != reviewed.version:
            raise ConflictError(
                "This result has been saved again, so the decision was not recorded",
                "Check the pair, and decide again.",
            )
        rows = [*((*refused, False) for refused in refused_pairs), (*pair, label)]
        if isinstance(reviewed.result, EntityResult):
            # This raises if yes labels would join two rows that a no label separates.
            reviewed.result.with_labels(pl.DataFrame(rows, EMPTY_LABELS.schema, orient="row"))
        decisions = reviewed.log.record(rows)
        shown_pair = refused_pairs[0] if refused_pairs else pair
        self._get_session(reviewer, name).actions.append(_Action(shown_pair, decisions[0].action))

    def skip_pair(self, reviewer: str, name: str, pair: PairIds) -> None:
        """Move `pair` to the end of the reviewer's queue."""
        self._get_session(reviewer, name).actions.append(_Action(pair, None))

    def can_undo(self, reviewer: str, name: str) -> bool:
        """Return whether the reviewer has an action to undo."""
        return bool(self._get_session(reviewer, name).actions)

    def undo_action(self, reviewer: str, name: str) -> PairIds | None:
        """Reverse the reviewer's last decision or skip, and return its pair, or None if there is none."""
        actions = self._get_session(reviewer, name).actions
        if not actions:
            return None
        if actions[-1].number is not None:
            self.open_result(name).log.undo(action=actions[-1].number)
        return actions.pop().pair

    def get_next_pair(self, reviewer: str, name: str) -> PairIds | None:
        """Return the most uncertain pair that the reviewer has not skipped, or else the one skipped first."""
        skipped = self._get_session(reviewer, name).list_skipped_pairs()
        queue: pl.DataFrame = self.open_result(name).linkage.result.to_review.select(ID_COLUMNS)
        skip_order = {pair: index for index, pair in enumerate(skipped)}
        return min(
            queue.head(len(skipped) + 1).rows(), key=lambda pair: skip_order.get(pair, -1), default=None
        )

    def _get_session(self, reviewer: str, name: str) -> _Session:
        return self._sessions[reviewer, name, self._workspace.get_entry(name).version]


def _apply_decisions(
    result: PlaceResult, directory: Path, kind: str, version: str, contents: bytes
) -> ReviewedResult:
    log, decided_count = open_decision_log(result, directory), 0
    if contents:
        labels = log.read_labels()
        result, decided_count = result.with_labels(labels), labels["label"].count()
    return ReviewedResult(result, create_linkage(result), log, kind, version, decided_count)
