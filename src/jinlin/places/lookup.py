"""A reference table that is fitted once, and then answers new rows one at a time or in batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import polars as pl

from jinlin import geo
from jinlin.artifacts import store
from jinlin.artifacts.schemas import places_entities as schemas
from jinlin.core import progress
from jinlin.core.arrays import BoolArray
from jinlin.core.messages import Message
from jinlin.geo.sphere import Points
from jinlin.geo.systems import DEGREE_SYSTEMS, DISPLAY_NAMES, Crs
from jinlin.io.paths import METADATA_FILE, PathLike, is_path
from jinlin.places import storage
from jinlin.places.answers import build_answers
from jinlin.places.assignment import CONFIDENT_PROBABILITY
from jinlin.places.config import MatchConfig
from jinlin.places.duplicates import DUPLICATES_SCHEMA
from jinlin.places.labels import LabelSource
from jinlin.places.models.model import Model, load_model
from jinlin.places.normalization.rules import Rules, load_rules
from jinlin.places.pipeline import expand_copies
from jinlin.places.readers.crs_inference import convert_declared_table
from jinlin.places.readers.plain_rows import read_plain_rows
from jinlin.places.readers.reader import read
from jinlin.places.readers.sources import TableSource
from jinlin.places.reference import ReferenceScorer
from jinlin.places.result import MatchResult
from jinlin.places.scores import ROW_STATUS_COLUMNS, MatchScores
from jinlin.places.table import PlaceTable

_AGREEMENT_M = 200
Conversion = tuple[Crs, Crs]
_NO_CONVERSION: Conversion = "wgs84", "wgs84"


@dataclass(frozen=True, eq=False, repr=False)
class PlaceIndex:
    """A fitted reference table. A row's answer does not depend on the rows that are asked with it."""

    table: PlaceTable
    """The reference: in WGS-84 if its system is known, and otherwise as given."""
    input_crs: Crs | None
    """The system that the reference was given in."""
    reference: ReferenceScorer

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<PlaceIndex of {self.table.source}: {len(self):,} rows>"

    def lookup(
        self,
        rows: TableSource | Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        crs: str | None = None,
        brand: str | None = None,
        labels: LabelSource | None = None,
        threshold: float = 0.5,
        threads: int | None = None,
    ) -> pl.DataFrame:
        """Find each row's place in the reference.

        Args:
            rows: Anything that `read` accepts, a dict that is one row, or a list of such dicts.
            crs: The rows' coordinate system. By default it is what they declare, or else the reference's.
                A row that then fits nothing nearby is also tried in the other systems.
            brand: The brand of the rows whose names lack one.
            labels: Yes and no decisions about pairs, which override the model.
            threshold: The minimum probability of a link.
            threads: The number of threads. Defaults to every core.

        Returns:
            The columns of `MatchResult.links`, with one row for each of `rows`, in order.

        Raises:
            InputError: `rows` or an argument is invalid.
        """
        if isinstance(rows, Mapping) and not any(isinstance(value, list | tuple) for value in rows.values()):
            rows = [rows]
        if isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping):
            rows = pl.from_dicts(rows, strict=False, infer_schema_length=None)
        config = MatchConfig("many-to-one", threshold=threshold, brands=(brand, None))
        queries = (
            read_plain_rows(rows)
            if isinstance(rows, pl.DataFrame) and crs in (None, *DEGREE_SYSTEMS)
            else None
        )
        queries = read(rows, crs=crs) if queries is None else replace(queries, crs=cast("Crs | None", crs))
        if labels is not None:
            return self.match_rows(queries, config, threads).with_labels(labels).links
        queries, statuses, edges, notes = self._score_rows(queries, config, threads)
        for note in notes:
            progress.report_note(note)
        return build_answers((queries, self.table), statuses, edges, threshold, self._sub_places)

    def match_rows(self, queries: PlaceTable, config: MatchConfig, threads: int | None) -> MatchResult:
        """Return the match of `queries` with the reference, which lists no reference row without a link."""
        queries, rows, edges, notes = self._score_rows(queries, config, threads)
        statuses = pl.concat([rows.select(ROW_STATUS_COLUMNS), self._row_statuses])
        edges = expand_copies(edges, self._copies, config.links) if config.links == "many-to-many" else edges
        scores = MatchScores(statuses, edges, pl.DataFrame(schema=DUPLICATES_SCHEMA))
        config = replace(config, rules=self.reference.vocabulary.rules.source, is_lookup=True)
        return MatchResult(
            queries, self.table, config, self.reference.model, scores, notes=tuple(map(str, notes))
        )

    def save(self, path: PathLike) -> None:
        """Write the directory `path`. It holds the reference, so it does not need the input file.

        Raises:
            InputError: `path` holds something other than an index.
        """
        reference, arrays, tables = self.reference.build_contents()
        metadata = schemas.IndexMetadata(
            reference, storage.encode_table(self.table), self.input_crs, len(self)
        )
        tables = {**tables, **storage.build_table_contents(self.table, schemas.declare_source_table(0))}
        store.save_artifact(path, schemas.INDEX_KIND, store.Contents(metadata, arrays, tables))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read the index that `save` wrote to the directory `path`.

        Raises:
            InputError: `path` is not an index, or is damaged.
        """
        artifact = store.load_artifact(path, schemas.INDEX_KIND)
        metadata = artifact.read_metadata(schemas.IndexMetadata)
        table = storage.read_table_contents(artifact, metadata.table, schemas.declare_source_table(0))
        reference = ReferenceScorer.from_artifact(artifact, metadata.reference)
        artifact.require(reference.rows.height == len(table), "its tables disagree")
        return cls(table, metadata.input_crs, reference)

    @cached_property
    def _row_statuses(self) -> pl.DataFrame:
        return self.reference.rows.with_columns(side=pl.lit(1, pl.UInt8))

    @cached_property
    def _sub_places(self) -> set[str]:
        return set(self.reference.rows["sub_place"].unique())

    @cached_property
    def _copies(self) -> pl.DataFrame:
        return self.reference.fitted.copies.with_columns(side=pl.lit(1, pl.UInt8))

    def _score_rows(
        self, queries: PlaceTable, config: MatchConfig, threads: int | None
    ) -> tuple[PlaceTable, pl.DataFrame, pl.DataFrame, list[Message]]:
        """Return `queries` in the reference's system, their normalized rows, their edges, and notes."""
        default, *alternatives = self._list_conversions(queries)
        points = queries.points
        if default != _NO_CONVERSION:
            queries = queries.with_points(_convert_points(points, default))
        queries, brand = replace(queries, crs=self.table.crs), config.brands[0]
        rows, edges = self.reference.score_queries(queries, config.conditions[0], brand, threads)
        is_doubtful = geo.is_shifted(*points) & rows["exclusion_reason"].is_null().to_numpy()
        is_doubtful[edges["left_row"].to_numpy()[_is_close_link(edges)]] = False
        if not (alternatives and is_doubtful.any()):
            return queries, rows, edges, []
        attempts = _ConversionAttempts.build(queries, points, np.flatnonzero(is_doubtful), alternatives)
        attempt_edges = self.reference.score_queries(attempts.table, None, brand, threads)[1]
        queries, edges, notes = attempts.apply_best(queries, edges, attempt_edges)
        return queries, rows, edges, notes

    def _list_conversions(self, queries: PlaceTable) -> list[Conversion]:
        """Return the conversions that may take `queries` to the reference's system, the likeliest first."""
        if not self.table.has_points:
            return [_NO_CONVERSION]
        if queries.crs and self.table.crs:
            return [(queries.crs, "wgs84")]
        if self.table.crs:
            sources = dict.fromkeys([self.input_crs or "wgs84", *DEGREE_SYSTEMS])
            return [(source, "wgs84") for source in sources]
        return [
            _NO_CONVERSION,
            *(pair for pair in permutations(DEGREE_SYSTEMS, 2) if queries.crs in (None, pair[0])),
        ]


@dataclass(frozen=True)
class _ConversionAttempts:
    """Query rows repeated under each alternative conversion."""

    table: PlaceTable
    attempts: pl.DataFrame
    """For each row of `table`: its index `left_row`, its `query` row, and the assumed `system`."""

    @classmethod
    def build(
        cls, queries: PlaceTable, points: Points, rows: np.ndarray[Any, Any], conversions: list[Conversion]
    ) -> Self:
        converted = [
            _convert_points((points[0][rows], points[1][rows]), conversion) for conversion in conversions
        ]
        repeated_rows = np.tile(rows, len(conversions)).astype(np.uint32)
        lng, lat = np.concatenate(converted, axis=1)
        table = replace(
            queries, frame=queries.frame[repeated_rows], source_columns=queries.source_columns[repeated_rows]
        )
        systems = np.repeat([DISPLAY_NAMES[source] for source, _ in conversions], len(rows))
        return cls(
            table.with_points((lng, lat)),
            pl.DataFrame({"query": repeated_rows, "system": systems}).with_row_index("left_row"),
        )

    def apply_best(
        self, queries: PlaceTable, edges: pl.DataFrame, attempt_edges: pl.DataFrame
    ) -> tuple[PlaceTable, pl.DataFrame, list[Message]]:
        """Replace the point and the edges of each query that an attempt links confidently and nearby."""
        is_close = _is_close_link(attempt_edges)
        if not is_close.any():
            return queries, edges, []
        best = attempt_edges.filter(is_close)
        best = (
            best.join(self.attempts, on="left_row")
            .sort("distance_m", "left_row")
            .unique("query", keep="first")
        )
        points = self.table.frame[best["left_row"]]
        frame = queries.frame.with_columns(
            queries.frame[axis].scatter(best["query"], points[axis]) for axis in ("lng", "lat")
        )
        replacements = attempt_edges.join(
            best.select("left_row", "query"), on="left_row", maintain_order="left"
        )
        kept = edges.filter(~pl.col("left_row").is_in(best["query"].implode()))
        edges = pl.concat([kept, replacements.with_columns(left_row="query").drop("query")])
        note = Message(
            "{count:,} rows fit the index only in another coordinate system, most of them as {crs}. "
            "Give the system of both tables, if you know it.",
            count=best.height,
            crs=best["system"].mode().sort()[0],
        )
        return replace(queries, frame=frame), edges, [note]


def build_index(
    table: TableSource,
    *,
    model: Model | PathLike | None = None,
    brand: str | None = None,
    rules: Rules | PathLike | None = None,
    where: str | None = None,
    threads: int | None = None,
) -> PlaceIndex:
    """Fit a reference table for `PlaceIndex.lookup`, and for `match` with the index as its right table.

    Args:
        table: Anything that `read` accepts. Call `read` first to name columns or a coordinate system.
        model: A model from `train`, or its directory. Defaults to the shipped model.
        brand: The brand of the rows whose names lack one.
        rules: Aliases and exclusions, or a TOML file of them. They also apply to the rows looked up.
        where: A SQL condition. Rows that fail it are never found.
        threads: The number of threads. Defaults to every core.

    Returns:
        The index.

    Raises:
        InputError: The table or an argument is invalid.
    """
    rules, model, given = load_rules(rules), load_model(model), read(table)
    converted = convert_declared_table(given)
    return PlaceIndex(
        converted, given.crs, ReferenceScorer.fit(converted, rules, model, where, brand, threads)
    )


def is_index(source: object) -> bool:
    """Return whether `source` is an index or the directory of one."""
    if is_path(source) and Path(source, METADATA_FILE).is_file():
        return store.read_header(source)[0].kind == schemas.INDEX_KIND
    return isinstance(source, PlaceIndex)


def _convert_points(points: Points, conversion: Conversion) -> Points:
    source, target = conversion
    return points if source == target else geo.convert(*points, source=source, target=target)


def _is_close_link(edges: pl.DataFrame) -> BoolArray:
    probabilities, distances = edges["probability"].to_numpy(), edges["distance_m"].to_numpy()
    return np.asarray((probabilities >= CONFIDENT_PROBABILITY) & (distances <= _AGREEMENT_M))
