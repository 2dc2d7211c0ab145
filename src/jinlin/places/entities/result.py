"""The result of `dedupe` or `merge`."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from jinlin.artifacts import store
from jinlin.artifacts.schemas import places_entities as schemas
from jinlin.artifacts.schemas.places import LABELS
from jinlin.core.messages import Message
from jinlin.io.paths import PathLike
from jinlin.places import storage
from jinlin.places.assignment import apply_decisions
from jinlin.places.clustering import Clustering, cluster_rows
from jinlin.places.entities.consolidation import consolidate_entities
from jinlin.places.entities.identifiers import EMPTY_HISTORY, assign_entity_ids
from jinlin.places.entities.labels import combine_labels, locate_decisions, resolve_entity_labels
from jinlin.places.entities.scoring import EntityScores
from jinlin.places.entities.sources import SourceSet, append_own_columns
from jinlin.places.entities.summary import summarize_rows
from jinlin.places.labels import EMPTY_LABELS, ROW_COLUMNS, LabelSource
from jinlin.places.normalization.rules import Rules
from jinlin.places.table import PlaceTable


@dataclass(frozen=True)
class EntityCounts:
    rows: int
    entities: int
    """Rows that are set aside are not counted."""
    in_several_sources: int
    """Entities."""
    duplicates: int
    """Rows that repeat another row of their own table."""
    to_review: int
    """Pairs, linked or not."""
    set_aside: int


@dataclass(frozen=True, eq=False, repr=False)
class EntityResult:
    """What `dedupe` or `merge` found. Its tables are computed when they are first read."""

    sources: SourceSet
    scores: EntityScores
    threshold: float
    rules: Rules
    labels: pl.DataFrame = field(default_factory=EMPTY_LABELS.clone)
    """`left_id` and `right_id` as in `records`, and `label`."""
    history: pl.DataFrame | None = None
    """The rows of the previous run, if one was given. See `EMPTY_HISTORY`."""
    notes: tuple[str, ...] = ()
    """The evidence for the coordinate systems and brands."""

    def __repr__(self) -> str:
        return f"<EntityResult of {', '.join(self.names)}: {self.counts}>"

    @property
    def tables(self) -> tuple[PlaceTable, ...]:
        """The input tables, in one coordinate system."""
        return self.sources.tables

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each table in the `source` column."""
        return self.sources.names

    @property
    def records(self) -> PlaceTable:
        """All input rows as one table. Labels use its ids, which are `source:id` after a merge."""
        return self.sources.records

    @cached_property
    def rows(self) -> pl.DataFrame:
        """A row for each input row, in order: `row_summary`, then the tables' own columns."""
        return append_own_columns(self.row_summary, self.sources.build_own_columns())

    @cached_property
    def row_summary(self) -> pl.DataFrame:
        """`source` (after a merge), `id`, `entity_id`, `probability`, `review`, `status` and `reason`."""
        clusters = self._clustering.clusters
        history = EMPTY_HISTORY if self.history is None else self.history
        entity_ids = assign_entity_ids(clusters, self.scores.rows["content_hash"], history)
        return summarize_rows(
            self.sources, self.scores.rows["exclusion_reason"], clusters, entity_ids, self.pairs
        )

    @cached_property
    def entities(self) -> pl.DataFrame:
        """The master list: a row for each place, with the best value of each field and its source."""
        members = self.row_summary.with_row_index("row").filter(pl.col("status") != "set_aside")
        members = members.select("row", "entity_id", "review", is_duplicate=pl.col("status") == "duplicate")
        if self.history is not None:
            members = members.with_columns(
                is_new=~pl.col("entity_id").is_in(self.history["entity_id"].implode())
            )
        return consolidate_entities(self.sources, members, self.rules)

    @cached_property
    def retired(self) -> pl.DataFrame:
        """`entity_id` and `name` of each previous entity that is gone, and `merged_into` if it was joined."""
        history, entity_ids = (
            EMPTY_HISTORY if self.history is None else self.history,
            self.row_summary["entity_id"],
        )
        gone = history.with_columns(merged_into=entity_ids.gather(history["row"]))
        gone = gone.filter(~pl.col("entity_id").is_in(entity_ids.implode()))
        return gone.group_by("entity_id", maintain_order=True).agg(
            pl.col("name", "merged_into").drop_nulls().first()
        )

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """Every scored or labelled pair of `records`, and whether it is `linked` or marked for `review`."""
        return self._clustering.pairs

    @cached_property
    def to_review(self) -> pl.DataFrame:
        """The pairs that a person should decide, the most uncertain first."""
        return self.pairs.filter("review").sort(
            (pl.col("probability") - self.threshold).abs(), maintain_order=True
        )

    @cached_property
    def counts(self) -> EntityCounts:
        """The number of rows, of entities, and of pairs to review."""
        status = pl.col("status")
        listings = self.row_summary.filter(status.is_in(["linked", "single"]))["entity_id"].unique_counts()
        return EntityCounts(
            rows=len(self.records),
            entities=len(listings),
            in_several_sources=int((listings > 1).sum()),
            duplicates=self.row_summary.filter(status == "duplicate").height,
            to_review=int(self.pairs["review"].sum()),
            set_aside=self.row_summary.filter(status == "set_aside").height,
        )

    def describe(self) -> list[str]:
        """Return lines that show which columns and coordinate systems were used, and why."""
        return [*(line for table in self.tables for line in table.describe()), *self.notes]

    def with_labels(self, labels: LabelSource) -> Self:
        """Apply further decisions, without scoring again.

        Args:
            labels: A file or frame of `left_id`, `right_id` and `label`. A blank label withdraws one.

        Returns:
            A new result in which `labels` override this result's own.

        Raises:
            InputError: `labels` cannot be read.
        """
        updates, label_notes = resolve_entity_labels(labels, self.sources)
        combined, conflict_notes = combine_labels([self.labels, updates])
        return replace(
            self, labels=combined, notes=tuple(dict.fromkeys([*self.notes, *label_notes, *conflict_notes]))
        )

    def save(self, path: PathLike) -> None:
        """Write the directory `path`. It holds the tables, so it does not need the input files.

        Raises:
            InputError: `path` holds something other than such a result.
        """
        metadata = schemas.EntitiesMetadata(
            self.names,
            tuple(map(storage.encode_table, self.tables)),
            self.threshold,
            storage.encode_rules(self.rules),
            self.notes,
            schemas.EntityCountsMetadata(**asdict(self.counts)),
            has_previous=self.history is not None,
        )
        tables = {
            schemas.ENTITY_ROWS: self.scores.rows,
            schemas.ENTITY_EDGES: self.scores.edges,
            schemas.ENTITY_HISTORY: EMPTY_HISTORY if self.history is None else self.history,
            LABELS: self.labels,
        }
        for index, table in enumerate(self.tables):
            tables |= storage.build_table_contents(table, schemas.declare_source_table(index))
        store.save_artifact(path, schemas.ENTITIES_KIND, store.Contents(metadata, tables=tables))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read the result that `save` wrote to the directory `path`.

        Raises:
            InputError: `path` is not such a result, or is damaged.
        """
        artifact = store.load_artifact(path, schemas.ENTITIES_KIND)
        metadata = artifact.read_metadata(schemas.EntitiesMetadata)
        tables = tuple(
            storage.read_table_contents(artifact, table, schemas.declare_source_table(index))
            for index, table in enumerate(metadata.tables)
        )
        rows, edges, history = map(
            artifact.read_table, (schemas.ENTITY_ROWS, schemas.ENTITY_EDGES, schemas.ENTITY_HISTORY)
        )
        indices = pl.concat([rows["original"], *edges.select(ROW_COLUMNS), history["row"]])
        artifact.require(
            len(metadata.names) == len(tables) > 0
            and rows.height == sum(map(len, tables))
            and (indices < rows.height).all(),
            "its tables disagree",
        )
        return cls(
            SourceSet(tables, metadata.names),
            EntityScores(rows, edges),
            metadata.threshold,
            storage.decode_rules(metadata.rules),
            artifact.read_table(LABELS),
            history if metadata.has_previous else None,
            metadata.notes,
        )

    @cached_property
    def _clustering(self) -> Clustering:
        originals = self.scores.rows["original"].to_numpy().astype(np.int32)
        copies = self.scores.rows.with_row_index("row").filter(pl.col("row") != pl.col("original"))
        copy_edges = copies.select(
            left_row=pl.min_horizontal("row", "original"),
            right_row=pl.max_horizontal("row", "original"),
            probability=pl.lit(1.0),
            reason=pl.lit(str(Message("equal in every compared field"))),
        )
        edges = pl.concat([self.scores.edges, copy_edges], how="diagonal")
        pairs = apply_decisions(
            edges, locate_decisions(self.labels, self.sources), self.records, self.records
        )
        return cluster_rows(pairs, self.sources.row_sources, originals, self.threshold)
