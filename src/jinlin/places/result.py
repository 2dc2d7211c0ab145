"""The result of a match: its links, its explanations, and the labels that override the model."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import polars as pl

from jinlin.artifacts import store
from jinlin.artifacts.schemas.places import RESULT_KIND, CountsMetadata, ResultMetadata
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.io.paths import PathLike
from jinlin.places.assignment import apply_decisions, assign_links
from jinlin.places.config import MatchConfig
from jinlin.places.labels import (
    EMPTY_LABELS,
    ROW_COLUMNS,
    LabelSource,
    locate_labels,
    merge_labels,
    remove_conflicts,
    resolve_labels_with_notes,
)
from jinlin.places.links import SIDES, add_source_columns, summarize_links
from jinlin.places.models.model import Model
from jinlin.places.scores import MatchScores
from jinlin.places.storage import ResultParts, build_result_contents, read_result_parts
from jinlin.places.table import PlaceTable

if TYPE_CHECKING:
    from jinlin.places.explanation import Explainer, Explanation


@dataclass(frozen=True)
class MatchCounts:
    matched: int
    to_review: int
    """Pairs, linked or not."""
    left_only: int
    right_only: int
    set_aside: int
    duplicates: int


@dataclass(frozen=True, eq=False, repr=False)
class MatchResult:
    """What `match` found. Its tables are computed when they are first read."""

    left: PlaceTable
    right: PlaceTable
    config: MatchConfig
    model: Model
    scores: MatchScores
    labels: pl.DataFrame = field(default_factory=EMPTY_LABELS.clone)
    notes: tuple[str, ...] = ()
    """The evidence for inferred brands and coordinate systems, and the labels that were not applied."""
    _explainer_cache: "list[Explainer]" = field(default_factory=list)
    """Shared with the results that `with_labels` returns."""

    def __repr__(self) -> str:
        return f"<MatchResult of {self.left.source} and {self.right.source}: {self.counts}>"

    @cached_property
    def links(self) -> pl.DataFrame:
        """A row for each link and for each place without one, with both tables' source columns."""
        return add_source_columns(self.link_summary, (self.left, self.right))

    @cached_property
    def link_summary(self) -> pl.DataFrame:
        """The first seven columns of `links`, then `left_row` and `right_row`."""
        return summarize_links((self.left, self.right), self.scores, self.pairs, self.config.is_lookup)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """Every scored or labelled pair, and whether it is `linked` or marked for `review`."""
        located = locate_labels(self.labels, self.left, self.right).select(*ROW_COLUMNS, decision="label")
        pairs = apply_decisions(self.scores.edges, located, self.left, self.right)
        return assign_links(pairs, self.config.links, self.config.threshold)

    @cached_property
    def to_review(self) -> pl.DataFrame:
        """The pairs that a person should decide, the most uncertain first."""
        certainty = (pl.col("probability") - self.config.threshold).abs()
        return self.pairs.filter("review").sort(certainty, maintain_order=True)

    @cached_property
    def duplicates(self) -> pl.DataFrame:
        """Rows that repeat another row of their own table."""
        parts = []
        for side, table in enumerate((self.left, self.right)):
            duplicates = self.scores.duplicates.filter(side=side).sort("row")
            originals = table.frame[duplicates["original"]]
            parts.append(
                duplicates.select(
                    pl.repeat(SIDES[side], pl.len()).alias("side"),
                    *table.frame[duplicates["row"]].select("id", "name", "address"),
                    duplicate_of=originals["id"],
                    duplicate_of_name=originals["name"],
                    distance_m="distance_m",
                )
            )
        return pl.concat(parts)

    @cached_property
    def counts(self) -> MatchCounts:
        """The number of rows with each status, of pairs to review, and of duplicates."""
        statuses = dict(self.link_summary["status"].value_counts().iter_rows())
        return MatchCounts(
            matched=statuses.get("match", 0),
            to_review=int(self.pairs["review"].sum()),
            left_only=statuses.get("left_only", 0),
            right_only=statuses.get("right_only", 0),
            set_aside=statuses.get("set_aside", 0),
            duplicates=self.scores.duplicates.height,
        )

    def describe(self) -> list[str]:
        """Return lines that show which columns and coordinate systems were used, and why."""
        return [*self.left.describe(), *self.right.describe(), *self.notes]

    def with_labels(self, labels: LabelSource) -> Self:
        """Apply further decisions, without scoring again.

        Args:
            labels: A file or frame of `left_id`, `right_id` and `label`. A blank label withdraws one.

        Returns:
            A new result in which `labels` override this result's own.

        Raises:
            InputError: `labels` cannot be read.
        """
        updates, label_notes = resolve_labels_with_notes(labels, self.left, self.right)
        updates, conflict_notes = remove_conflicts(updates, self.config.links)
        notes = tuple(dict.fromkeys([*self.notes, *map(str, label_notes + conflict_notes)]))
        return replace(self, labels=merge_labels(self.labels, updates, self.config.links), notes=notes)

    def explain(self, left_id: object, right_id: object) -> "Explanation":
        """Explain the probability of any pair, linked or not.

        Args:
            left_id: The id of a row of the left table.
            right_id: The id of a row of the right table.

        Returns:
            The outcome, the log odds of each kind of evidence, and the runners-up.

        Raises:
            InputError: An id is not in its table.
        """
        left_row, right_row = self.left.get_row_index(left_id), self.right.get_row_index(right_id)
        return self._get_explainer().explain_pair(left_row, right_row, self.pairs)

    @validate_arguments
    def find_candidates(
        self, side: Literal["left", "right"], record_id: object, top: PositiveInt = 5
    ) -> pl.DataFrame:
        """List the most probable partners of one row, linked or not.

        Args:
            side: `left` or `right`: the table that the row is in.
            record_id: The row's id.
            top: The maximum number of candidates.

        Returns:
            `id`, `name`, `probability`, `distance_m` and `reason` of rows of the other table, best first.

        Raises:
            InputError: `side` is invalid, or `record_id` is not in that table.
        """
        row = (self.left if side == "left" else self.right).get_row_index(record_id)
        return self._get_explainer().find_candidates(SIDES.index(side), row).head(top)

    def save(self, path: PathLike) -> None:
        """Write the directory `path`. It holds both tables, so it does not need the input files.

        Raises:
            InputError: `path` holds something other than a match result.
        """
        store.save_artifact(path, RESULT_KIND, self.build_contents())

    def build_contents(self) -> store.Contents:
        """Return what `save` writes."""
        parts = ResultParts(
            self.left, self.right, self.config, self.model, self.scores, self.labels, self.notes
        )
        return build_result_contents(parts, CountsMetadata(**asdict(self.counts)))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read the result that `save` wrote to the directory `path`.

        Raises:
            InputError: `path` is not a match result, or is damaged.
        """
        artifact = store.load_artifact(path, RESULT_KIND)
        return cls(*read_result_parts(artifact, artifact.read_metadata(ResultMetadata)))

    def _get_explainer(self) -> "Explainer":
        from jinlin.places.explanation import Explainer

        if not self._explainer_cache:
            self._explainer_cache.append(
                Explainer((self.left, self.right), self.config, self.model, self.scores)
            )
        return self._explainer_cache[0]
