"""Stored names of the results of `dedupe` and `merge`, of `diff`, and of place indexes."""

from dataclasses import replace
from typing import Literal

from msgspec import Struct

from jinlin.artifacts.schemas import TableSchema
from jinlin.artifacts.schemas.places import (
    SIDE_TABLES,
    PlaceTableSchemas,
    ReferenceMetadata,
    ResultMetadata,
    RulesMetadata,
    TableMetadata,
)

ENTITIES_KIND = "places-entities"
DIFF_KIND = "places-diff"
INDEX_KIND = "places-index"


class EntityCountsMetadata(Struct):
    rows: int
    entities: int
    in_several_sources: int
    duplicates: int
    to_review: int
    set_aside: int


class EntitiesMetadata(Struct):
    names: tuple[str, ...]
    tables: tuple[TableMetadata, ...]
    threshold: float
    rules: RulesMetadata
    notes: tuple[str, ...]
    counts: EntityCountsMetadata
    has_previous: bool


class ChangeCountsMetadata(Struct):
    unchanged: int
    added: int
    removed: int
    renamed: int
    moved: int
    modified: int
    to_review: int
    set_aside: int


class DiffMetadata(Struct):
    match: ResultMetadata
    counts: ChangeCountsMetadata
    tolerance_m: float
    compared: tuple[str, ...]


class IndexMetadata(Struct):
    reference: ReferenceMetadata
    table: TableMetadata
    input_crs: Literal["wgs84", "gcj02", "bd09", "bd09mc"] | None
    row_count: int


def declare_source_table(index: int) -> PlaceTableSchemas:
    """Return the schemas of the place table at `index`. Its columns are those of a match's tables."""
    return PlaceTableSchemas._make(
        replace(schema, name=schema.name.replace("left", f"table_{index}")) for schema in SIDE_TABLES[0]
    )


def _declare_table(name: str, columns: str) -> TableSchema:
    return TableSchema(name, {column: column for column in columns.split()})


ENTITY_ROWS = _declare_table("rows", "original exclusion_reason content_hash")
ENTITY_EDGES = _declare_table("edges", "left_row right_row probability distance_m reason")
ENTITY_HISTORY = _declare_table("history", "entity_id name row")
