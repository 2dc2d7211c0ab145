"""Stored names of place models (`places-model`) and match results (`places`)."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from jinlin.artifacts.schemas import ArraySchema, TableSchema

MODEL_KIND = "places-model"
RESULT_KIND = "places"

_PerSide = Annotated[tuple[str | None, ...], Meta(min_length=2, max_length=2)]


class TreeSchemas(NamedTuple):
    splits: ArraySchema
    thresholds: ArraySchema
    values: ArraySchema


def _declare_trees(prefix: str) -> TreeSchemas:
    return TreeSchemas(
        ArraySchema(f"{prefix}_splits", np.int32, 2),
        ArraySchema(f"{prefix}_thresholds", np.float32, 2),
        ArraySchema(f"{prefix}_values", np.float32, 2),
    )


PAIR_TREES = _declare_trees("pair")
CONTEXT_TREES = _declare_trees("context")
ADAPTED_TREES = _declare_trees("adapted")
ADAPTED_KERNEL = (
    ArraySchema("adapted_scaling", np.float32, 2),
    ArraySchema("adapted_vectors", np.float32, 2),
    ArraySchema("adapted_weights", np.float32),
    ArraySchema("adapted_gamma", np.float32),
)


class TrainingMetadata(Struct):
    classifier: Literal["boosted", "logistic", "svm", "svm-rbf"]
    class_weight: float
    positive_count: int
    negative_count: int
    blend_weight: Annotated[float, Meta(ge=0, le=1)]
    default_error_count: int
    trained_error_count: int


class ModelMetadata(Struct):
    features: list[str]
    """The features that the indices in the pair and context trees refer to."""
    adapted_features: list[str]
    """The inputs of the adapted model, before the default log odds."""
    training: TrainingMetadata | None


class RulesMetadata(Struct):
    aliases: dict[str, list[str]]
    exclude: list[str]


class SettingsMetadata(Struct):
    links: Literal["one-to-one", "many-to-one", "many-to-many"]
    method: Literal["default", "classic"]
    threshold: float
    rules: RulesMetadata
    conditions: _PerSide
    brands: _PerSide = (None, None)
    is_lookup: bool = False


class CountsMetadata(Struct):
    matched: int
    to_review: int
    left_only: int
    right_only: int
    set_aside: int
    duplicates: int


class TableMetadata(Struct):
    source: str
    columns: dict[str, tuple[str, ...]]
    crs: Literal["wgs84", "gcj02", "bd09", "bd09mc"] | None
    notes: tuple[str, ...]


class StatisticsMetadata(Struct):
    distance_percentiles: Annotated[list[float], Meta(min_length=1)]
    category_scale: float


class ReferenceMetadata(Struct):
    model: ModelMetadata
    statistics: StatisticsMetadata
    rules: RulesMetadata
    uses_built_in_aliases: bool
    chain_brands: list[str]
    chain_brand: str | None


class ResultMetadata(Struct):
    model: ModelMetadata
    statistics: StatisticsMetadata | None
    """None if the result has no fitted state."""
    settings: SettingsMetadata
    notes: tuple[str, ...]
    counts: CountsMetadata
    lines: list[tuple[str, float, float, float]]
    left: TableMetadata
    right: TableMetadata


def _keep_names(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


_PLACE_COLUMNS = _keep_names("id name address district phone category postcode brand lng lat")
_SIMILARITIES = "name_similarity address_similarity spatial_similarity text_similarity"

PLACE_TABLES = TableSchema("left", _PLACE_COLUMNS), TableSchema("right", _PLACE_COLUMNS)
SOURCE_TABLES = TableSchema("left_own"), TableSchema("right_own")
DECLARED_POINTS = tuple(
    TableSchema(f"{side}_declared_points", _keep_names("lng lat")) for side in ("left", "right")
)


class PlaceTableSchemas(NamedTuple):
    places: TableSchema
    source_columns: TableSchema
    declared_points: TableSchema


SIDE_TABLES = tuple(map(PlaceTableSchemas, PLACE_TABLES, SOURCE_TABLES, DECLARED_POINTS))
ROWS = TableSchema("rows", {"side": "side", "sub_place": "sub_place", "set_aside": "exclusion_reason"})
EDGES = TableSchema(
    "scored",
    _keep_names(f"left_row right_row probability distance_m reason {_SIMILARITIES}"),
    optional=tuple(_SIMILARITIES.split()),
)
DUPLICATES = TableSchema("repeats", _keep_names("side row original distance_m"))
LABELS = TableSchema("labels", _keep_names("left_id right_id label"))

# The fitted state.
RECORDS = TableSchema(
    "records",
    _keep_names(
        """side row lng lat name core branch branch_city sub_place city district street road number floor
        phones category postcode core_frequency name_frequency is_unlocated parent_row child_rate"""
    ),
)
COPIES = TableSchema("copies", _keep_names("side row original copy_number"))
IDF = TableSchema("idf", _keep_names("field token weight"))
CANDIDATES = TableSchema("candidates", {"left": "left_ids", "right": "right_ids", "log_odds": "log_odds"})
BRANDS = TableSchema("brands", _keep_names("brand"))
