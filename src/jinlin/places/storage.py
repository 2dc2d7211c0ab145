"""The stored form of a match result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from jinlin.artifacts import store
from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import TableSchema
from jinlin.artifacts.schemas import places as schemas
from jinlin.places.config import MatchConfig
from jinlin.places.features.competition import Candidates
from jinlin.places.features.records import IDF_FIELDS, TableStatistics
from jinlin.places.features.tokens import TOKEN_ID_COUNT
from jinlin.places.models.model import Model
from jinlin.places.normalization.rules import Rules
from jinlin.places.scores import DecisionLine, FittedState, MatchScores
from jinlin.places.table import PlaceTable


class ResultParts(NamedTuple):
    """The constructor arguments of `MatchResult`."""

    left: PlaceTable
    right: PlaceTable
    config: MatchConfig
    model: Model
    scores: MatchScores
    labels: pl.DataFrame
    notes: tuple[str, ...]


def build_result_contents(parts: ResultParts, counts: schemas.CountsMetadata) -> store.Contents:
    """Return the stored form of `parts`. `counts` lets a listing skip the tables."""
    config, scores = parts.config, parts.scores
    statistics, tables = encode_fitted_state(scores.fit) if scores.fit else (None, {})
    metadata = schemas.ResultMetadata(
        model=parts.model.build_metadata(),
        statistics=statistics,
        settings=schemas.SettingsMetadata(
            config.links,
            config.method,
            config.threshold,
            encode_rules(config.rules),
            config.conditions,
            config.brands,
            config.is_lookup,
        ),
        notes=parts.notes,
        counts=counts,
        lines=[(line.name, line.spatial, line.text, line.intercept) for line in scores.decision_lines],
        left=encode_table(parts.left),
        right=encode_table(parts.right),
    )
    tables |= {
        schemas.ROWS: scores.rows,
        schemas.EDGES: scores.edges,
        schemas.DUPLICATES: scores.duplicates,
        schemas.LABELS: parts.labels,
    }
    for side, table in enumerate((parts.left, parts.right)):
        tables |= build_table_contents(table, schemas.SIDE_TABLES[side])
    return store.Contents(metadata, parts.model.get_arrays(), tables)


def read_result_parts(artifact: Artifact, metadata: schemas.ResultMetadata) -> ResultParts:
    """Read what `build_result_contents` returned.

    Raises:
        InputError: The artifact is damaged.
    """
    settings = metadata.settings
    rules = decode_rules(settings.rules)
    config = MatchConfig(
        settings.links,
        settings.method,
        settings.threshold,
        rules,
        settings.conditions,
        settings.brands,
        settings.is_lookup,
    )
    left = read_table_contents(artifact, metadata.left, schemas.SIDE_TABLES[0])
    right = read_table_contents(artifact, metadata.right, schemas.SIDE_TABLES[1])
    row_counts = [len(left), len(right)]
    scores = MatchScores(
        artifact.read_table(schemas.ROWS),
        artifact.read_table(schemas.EDGES),
        artifact.read_table(schemas.DUPLICATES),
        tuple(DecisionLine(*line) for line in metadata.lines),
        None if metadata.statistics is None else read_fitted_state(artifact, metadata.statistics, row_counts),
    )
    is_outside = (pl.col("left_row") >= len(left)) | (pl.col("right_row") >= len(right))
    artifact.require(
        scores.rows.height == sum(row_counts)
        and scores.edges.filter(is_outside).is_empty()
        and _are_rows_in_range(scores.duplicates, ["row", "original"], row_counts),
        "its tables disagree",
    )
    model = Model.from_artifact(artifact, metadata.model)
    return ResultParts(
        left, right, config, model, scores, artifact.read_table(schemas.LABELS), metadata.notes
    )


def encode_fitted_state(
    fit: FittedState,
) -> tuple[schemas.StatisticsMetadata, dict[TableSchema, pl.DataFrame]]:
    """Return the metadata and the tables that `read_fitted_state` reads."""
    statistics = fit.statistics
    idf = pl.concat(
        pl.DataFrame({"weight": statistics.idf[field]})
        .with_row_index("token")
        .filter(pl.col("weight") > 0)
        .with_columns(field=pl.lit(field))
        for field in IDF_FIELDS
    )
    metadata = schemas.StatisticsMetadata(statistics.distance_percentiles.tolist(), statistics.category_scale)
    candidates = pl.DataFrame(fit.candidates._asdict())
    return metadata, {
        schemas.RECORDS: fit.frame,
        schemas.COPIES: fit.copies,
        schemas.IDF: idf,
        schemas.CANDIDATES: candidates,
    }


def read_fitted_state(
    artifact: Artifact, metadata: schemas.StatisticsMetadata, row_counts: Sequence[int]
) -> FittedState:
    """Read the state that was fitted on tables of `row_counts` rows.

    Raises:
        InputError: An index in it is out of range.
    """
    frame, copies, idf, candidates = map(
        artifact.read_table, (schemas.RECORDS, schemas.COPIES, schemas.IDF, schemas.CANDIDATES)
    )
    artifact.require(
        _are_rows_in_range(frame, ["row"], row_counts)
        and _are_rows_in_range(copies, ["row", "original"], row_counts)
        and idf["token"].is_between(0, TOKEN_ID_COUNT - 1).all()
        and all(candidates[name].is_between(0, frame.height - 1).all() for name in ("left_ids", "right_ids")),
        "its tables disagree",
    )
    weights = {field: np.zeros(TOKEN_ID_COUNT, np.float32) for field in IDF_FIELDS}
    for field, field_weights in weights.items():
        entries = idf.filter(field=field)
        field_weights[entries["token"].to_numpy()] = entries["weight"].to_numpy()
    statistics = TableStatistics(weights, np.array(metadata.distance_percentiles), metadata.category_scale)
    columns = (candidates[name].to_numpy(writable=True) for name in Candidates._fields)
    return FittedState(frame, copies, statistics, Candidates._make(columns))


def encode_rules(rules: Rules) -> schemas.RulesMetadata:
    """Return the stored form of `rules`."""
    aliases = {name: list(spellings) for name, spellings in rules.aliases.items()}
    return schemas.RulesMetadata(aliases, list(rules.exclude))


def decode_rules(metadata: schemas.RulesMetadata) -> Rules:
    """Return the rules that `encode_rules` stored."""
    return Rules(metadata.aliases, metadata.exclude)


def encode_table(table: PlaceTable) -> schemas.TableMetadata:
    """Return the stored form of everything in `table` but its two frames."""
    return schemas.TableMetadata(table.source, dict(table.columns), table.crs, table.notes)


def build_table_contents(
    table: PlaceTable, names: schemas.PlaceTableSchemas
) -> dict[TableSchema, pl.DataFrame]:
    """Return the frames of `table` under the schemas `names`."""
    frames = table.frame, table.source_columns, table.declared_points
    return {schema: frame for schema, frame in zip(names, frames, strict=True) if frame is not None}


def read_table_contents(
    artifact: Artifact, metadata: schemas.TableMetadata, names: schemas.PlaceTableSchemas
) -> PlaceTable:
    """Read the place table that is stored under the schemas `names`.

    Raises:
        InputError: Its files are damaged.
    """
    source_columns = artifact.read_table(names.source_columns)
    frame = artifact.read_table(names.places)
    artifact.require(source_columns.height == frame.height, "its tables disagree")
    table = PlaceTable(metadata.source, source_columns, frame, metadata.columns, metadata.crs, metadata.notes)
    if names.declared_points in artifact:
        return replace(table, declared_points=artifact.read_table(names.declared_points))
    return table


def _are_rows_in_range(table: pl.DataFrame, columns: list[str], row_counts: Sequence[int]) -> bool:
    """Whether the row indices in `columns` are within the table that each row's `side` names."""
    row_count = pl.col("side").replace_strict(dict(enumerate(row_counts)), default=0, return_dtype=pl.Int64)
    return table.filter(pl.max_horizontal(columns) >= row_count).is_empty()
