"""`diff`, and its result."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Annotated, Self, cast

import polars as pl
from msgspec import Meta

from jinlin.artifacts import store
from jinlin.artifacts.schemas import places_entities as schemas
from jinlin.artifacts.schemas.places import ResultMetadata
from jinlin.core.messages import Message
from jinlin.core.validation import validate_arguments
from jinlin.io.paths import PathLike
from jinlin.places.changes import classification
from jinlin.places.changes.linking import link_snapshots
from jinlin.places.config import MatchConfig
from jinlin.places.labels import (
    EMPTY_LABELS,
    ROW_COLUMNS,
    LabelSource,
    remove_conflicts,
    resolve_labels_with_notes,
)
from jinlin.places.linker import split_conditions
from jinlin.places.links import add_prefixed_columns
from jinlin.places.models.model import Model, load_model
from jinlin.places.normalization.rules import Rules, load_rules
from jinlin.places.readers.crs_inference import infer_crs
from jinlin.places.readers.reader import read
from jinlin.places.readers.sources import TableSource
from jinlin.places.reasons import join_clauses
from jinlin.places.result import MatchResult
from jinlin.places.storage import read_result_parts
from jinlin.places.table import PlaceTable

FIRST_COLUMNS = (
    "old_id",
    "new_id",
    "change",
    "distance_m",
    "review",
    "changed_fields",
    "probability",
    "reason",
)


@dataclass(frozen=True)
class ChangeCounts:
    """The number of places with each change. One place may be renamed, moved and modified."""

    unchanged: int
    added: int
    removed: int
    renamed: int
    moved: int
    modified: int
    to_review: int
    """Pairs, linked or not."""
    set_aside: int


@dataclass(frozen=True, eq=False, repr=False)
class DiffResult:
    """What `diff` found. Its tables are computed when they are first read."""

    match: MatchResult
    """The links between the snapshots. Its left table is the old one."""
    tolerance_m: float
    compared: tuple[str, ...]
    """The standard fields and the other headers whose changes count."""

    def __repr__(self) -> str:
        return f"<DiffResult from {self.old.source} to {self.new.source}: {self.counts}>"

    @property
    def old(self) -> PlaceTable:
        return self.match.left

    @property
    def new(self) -> PlaceTable:
        return self.match.right

    @property
    def notes(self) -> tuple[str, ...]:
        """The evidence for the coordinate systems, the ids and the tolerance."""
        return self.match.notes

    @cached_property
    def changes(self) -> pl.DataFrame:
        """A row for each place of either snapshot, with their own columns as `old_…` and `new_…`."""
        summary = self.change_summary
        return add_prefixed_columns(summary, FIRST_COLUMNS, {"old": self.old, "new": self.new})

    @cached_property
    def change_summary(self) -> pl.DataFrame:
        """`FIRST_COLUMNS` of `changes`, then `old_row` and `new_row`."""
        classified = classification.classify_links(self.match, self.tolerance_m, self.compared)
        summary = self.match.link_summary.join(classified, on=ROW_COLUMNS, how="left", maintain_order="left")
        row = pl.coalesce("left_row", pl.col("right_row") + len(self.old))
        is_excluded = pl.lit(self.match.scores.rows["exclusion_reason"].is_not_null()).gather(row)
        unlinked_change = (
            pl.when(is_excluded).then(pl.lit("set_aside"))
            .when(pl.col("left_row").is_null()).then(pl.lit("added"))
            .otherwise(pl.lit("removed"))
        )  # fmt: skip
        summary = summary.with_columns(
            change=pl.coalesce("change", unlinked_change),
            reason=join_clauses("reason", "remark"),
            review=pl.col("review") | self._is_surplus_duplicate(),
        )
        summary = summary.rename(lambda name: name.replace("left_", "old_").replace("right_", "new_"))
        return summary.select(*FIRST_COLUMNS, "old_row", "new_row")

    @cached_property
    def counts(self) -> ChangeCounts:
        """The number of places with each change, and of pairs to review."""
        counts = dict(self.change_summary["change"].str.split(";").explode().value_counts().rows())
        names = "unchanged", "added", "removed", "renamed", "moved", "modified", "set_aside"
        return ChangeCounts(
            **{name: counts.get(name, 0) for name in names}, to_review=self.match.counts.to_review
        )

    def describe(self) -> list[str]:
        """Return lines that show which columns and coordinate systems were used, and why."""
        return self.match.describe()

    def with_labels(self, labels: LabelSource) -> Self:
        """Apply further decisions, without scoring again.

        Args:
            labels: A file or frame of `left_id` (the old id), `right_id` and `label`. A blank withdraws one.

        Returns:
            A new result in which `labels` override this result's own.

        Raises:
            InputError: `labels` cannot be read.
        """
        return replace(self, match=self.match.with_labels(labels))

    def save(self, path: PathLike) -> None:
        """Write the directory `path`. It holds both snapshots, so it does not need the input files.

        Raises:
            InputError: `path` holds something other than such a result.
        """
        contents = self.match.build_contents()
        counts = schemas.ChangeCountsMetadata(**asdict(self.counts))
        metadata = schemas.DiffMetadata(
            cast(ResultMetadata, contents.metadata), counts, self.tolerance_m, self.compared
        )
        store.save_artifact(path, schemas.DIFF_KIND, replace(contents, metadata=metadata))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read the result that `save` wrote to the directory `path`.

        Raises:
            InputError: `path` is not such a result, or is damaged.
        """
        artifact = store.load_artifact(path, schemas.DIFF_KIND)
        metadata = artifact.read_metadata(schemas.DiffMetadata)
        return cls(
            MatchResult(*read_result_parts(artifact, metadata.match)), metadata.tolerance_m, metadata.compared
        )

    def _is_surplus_duplicate(self) -> pl.Expr:
        """Whether an added or removed row only repeats a place that is in both snapshots."""
        links, conditions = self.match.pairs.filter("linked"), []
        for side, name in enumerate(ROW_COLUMNS):
            duplicates = self.match.scores.duplicates.filter(side=side)
            groups = pl.concat(
                [
                    duplicates.select("row", "original"),
                    duplicates.select("original", row="original").select("row", "original"),
                ]
            )
            surviving = groups.filter(pl.col("row").is_in(links[name].implode()).any().over("original"))
            conditions.append(pl.col(name).is_in(surviving["row"].implode()).fill_null(False))
        return (pl.col("status") != "match") & pl.any_horizontal(conditions)


@validate_arguments
def diff(
    old: TableSource,
    new: TableSource,
    *,
    tolerance: Annotated[float, Meta(ge=0)] | None = None,
    ignore: str | Sequence[str] = (),
    labels: LabelSource | None = None,
    model: Model | PathLike | None = None,
    brand: str | None = None,
    rules: Rules | PathLike | None = None,
    where: str | tuple[str | None, str | None] | None = None,
    threshold: float = 0.5,
    threads: int | None = None,
    scheduler: str | None = None,
) -> DiffResult:
    """Find the places that were added, removed, renamed, moved or modified between two snapshots.

    Args:
        old: The earlier snapshot: anything that `read` accepts. Ids are used only if they prove stable.
        new: The later snapshot.
        tolerance: The metres that a point may shift without counting as a move. The default is 100, or
            more if most points shift.
        ignore: Fields or headers whose changes do not count.
        labels: Yes and no decisions about pairs, with the old id as `left_id`.
        model: A model from `train`, or its directory. Defaults to the shipped model.
        brand: The brand of the rows whose names lack one.
        rules: Aliases and exclusions, or a TOML file of them.
        where: A SQL condition that rows must meet, for both snapshots or one for each.
        threshold: The minimum probability of a link.
        threads: The number of threads. Defaults to every core.
        scheduler: The address of a Dask scheduler that scores the pairs.

    Returns:
        The change of every place of either snapshot.

    Raises:
        InputError: A table or an argument is invalid.
    """
    config = MatchConfig(
        threshold=threshold,
        rules=load_rules(rules),
        conditions=split_conditions(where),
        brands=(brand, brand),
    )
    model = load_model(model)
    aligned = infer_crs(read(old), read(new), ("old_crs", "new_crs"))
    tables = aligned.left, aligned.right
    columns = classification.list_comparable_columns(*tables)
    columns = classification.remove_ignored_columns(
        columns, [ignore] if isinstance(ignore, str) else ignore, tables[1]
    )
    located, label_notes = resolve_labels_with_notes(EMPTY_LABELS if labels is None else labels, *tables)
    decisions, conflict_notes = remove_conflicts(
        located.select(EMPTY_LABELS.columns).drop_nulls(), config.links
    )

    match = link_snapshots(*tables, config, model, threads, scheduler)
    columns, notes = classification.remove_volatile_columns(match, columns)
    if tolerance is None:
        tolerance = classification.estimate_tolerance(match.pairs.filter("linked"))
    if all(table.has_points for table in tables):
        notes += (
            str(Message("A shift of more than {distance:,.0f} m counts as a move.", distance=tolerance)),
        )
    match = replace(
        match,
        labels=decisions,
        notes=(*aligned.evidence, *match.notes, *notes, *map(str, label_notes + conflict_notes)),
    )
    return DiffResult(match, tolerance, tuple(columns))
