"""Score new rows against a reference table whose statistics were fitted once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import ArraySchema, TableSchema
from jinlin.artifacts.schemas import places as schemas
from jinlin.core import progress
from jinlin.core.executors import open_pool
from jinlin.places.blocking.rules import BlockingSearch, ReferenceBlocker, run_searches, unpack_distinct_pairs
from jinlin.places.constraints import RULED_OUT_LOG_ODDS
from jinlin.places.edges import build_likely_edges
from jinlin.places.features.competition import Candidates
from jinlin.places.features.context import QueryContext
from jinlin.places.features.fields import build_query_frame, build_record_frame
from jinlin.places.features.records import Pairs, Records, fit_records, transform_records
from jinlin.places.models.model import Model
from jinlin.places.normalization.aliases import CompiledRules
from jinlin.places.normalization.rules import Rules
from jinlin.places.normalization.tables import NameVocabulary, normalize_queries, normalize_tables
from jinlin.places.scorer import apply_context_model, apply_pair_model, keep_plausible_pairs
from jinlin.places.scores import ROW_STATUS_COLUMNS, FittedState
from jinlin.places.storage import decode_rules, encode_fitted_state, encode_rules, read_fitted_state
from jinlin.places.table import PlaceTable

_QUERY_BATCH_SIZE = 4096
_MIN_CHAIN_FRACTION = 0.8


@dataclass(frozen=True, eq=False)
class ReferenceScorer:
    """A reference table, fitted for lookups. A query's edges do not depend on the other queries."""

    model: Model
    vocabulary: NameVocabulary
    chain_brand: str | None
    """The brand of a reference that lists one chain, which a query that names only a branch takes."""
    rows: pl.DataFrame
    """`ROW_STATUS_COLUMNS` of the reference's rows."""
    fitted: FittedState
    records: Records

    @classmethod
    def fit(
        cls,
        table: PlaceTable,
        rules: Rules,
        model: Model,
        condition: str | None = None,
        brand: str | None = None,
        threads: int | None = None,
    ) -> Self:
        """Fit the statistics of the reference `table`. The arguments are as in `normalize_tables`."""
        with progress.track_task("Cleaning"):
            normalized = normalize_tables([table], rules, [condition], [brand], threads)
        with progress.track_task("Indexing"):
            frame, copies = build_record_frame(normalized.rows)
            records = fit_records(frame, threads, is_reference=True)
        no_ids = np.empty(0, np.int32)
        fitted = FittedState(
            frame, copies, records.statistics, Candidates(no_ids, no_ids, np.empty(0, np.float32))
        )
        chain_cores = frame.filter(
            pl.col("core_frequency") > _MIN_CHAIN_FRACTION * frame.height, pl.col("branch") != ""
        )
        chain_brand = chain_cores["core"][0] if chain_cores.height else None
        return cls(
            model,
            normalized.vocabulary,
            chain_brand,
            normalized.rows.select(ROW_STATUS_COLUMNS),
            fitted,
            records,
        )

    def score_queries(
        self,
        table: PlaceTable,
        condition: str | None = None,
        brand: str | None = None,
        threads: int | None = None,
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the normalized rows of `table`, and their edges (as `left_row`) to the reference's rows.

        `table` must be in the reference's coordinate system.
        """
        rows = normalize_queries(table, self.vocabulary, condition, brand, self.chain_brand)
        queries = transform_records(build_query_frame(rows), self.records.statistics, threads)
        searches = self._blocker.plan_searches(queries)
        if len(queries) <= _QUERY_BATCH_SIZE:
            return rows, self._score_batch(queries, searches, range(len(queries)))
        batches = [
            range(len(queries))[start : start + _QUERY_BATCH_SIZE]
            for start in range(0, len(queries), _QUERY_BATCH_SIZE)
        ]
        with open_pool(threads) as pool:
            return rows, pl.concat(pool.map(self._score_batch, batches, queries, searches))

    def build_contents(
        self,
    ) -> tuple[
        schemas.ReferenceMetadata, Mapping[ArraySchema, NDArray[Any]], Mapping[TableSchema, pl.DataFrame]
    ]:
        """Return the metadata, arrays and tables that `from_artifact` reads."""
        statistics, tables = encode_fitted_state(self.fitted)
        rules, brands, chain_brands = self.vocabulary
        metadata = schemas.ReferenceMetadata(
            self.model.build_metadata(),
            statistics,
            encode_rules(rules.source),
            rules.use_built_in,
            sorted(chain_brands),
            self.chain_brand,
        )
        tables |= {
            schemas.ROWS: self.rows,
            schemas.BRANDS: pl.Series("brand", sorted(brands), pl.String).to_frame(),
        }
        return metadata, self.model.get_arrays(), tables

    @classmethod
    def from_artifact(cls, artifact: Artifact, metadata: schemas.ReferenceMetadata) -> Self:
        """Read what `build_contents` returned.

        Raises:
            InputError: The artifact is damaged.
        """
        rules = CompiledRules(decode_rules(metadata.rules), metadata.uses_built_in_aliases)
        vocabulary = NameVocabulary(
            rules, set(artifact.read_table(schemas.BRANDS)["brand"]), set(metadata.chain_brands)
        )
        rows = artifact.read_table(schemas.ROWS)
        fitted = read_fitted_state(artifact, metadata.statistics, [rows.height])
        records = transform_records(fitted.frame, fitted.statistics)
        return cls(
            Model.from_artifact(artifact, metadata.model),
            vocabulary,
            metadata.chain_brand,
            rows,
            fitted,
            records,
        )

    @cached_property
    def _blocker(self) -> ReferenceBlocker:
        return ReferenceBlocker(self.records)

    def _score_batch(
        self, queries: Records, searches: list[BlockingSearch], query_ids: range
    ) -> pl.DataFrame:
        left_ids, right_ids = unpack_distinct_pairs(run_searches(searches, query_ids))
        scored = apply_pair_model(Pairs(queries, left_ids, self.records, right_ids), self.model)
        scored = keep_plausible_pairs(scored.select_pairs(scored.upper_bounds > RULED_OUT_LOG_ODDS))
        context = QueryContext(np.isinf(scored.upper_bounds))
        return build_likely_edges(queries, self.records, apply_context_model(scored, context, self.model))
