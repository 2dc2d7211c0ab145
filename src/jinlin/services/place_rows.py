"""The rows that a places result shows in its table and on its map: links, changes or entities."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import polars as pl

from jinlin.places import DiffResult, EntityResult, MatchResult
from jinlin.places.table import PlaceTable
from jinlin.services.linkage import PlaceResult
from jinlin.services.place_search import RowFilter, compute_record_masks, list_map_points

MAX_SHOWN_MEMBERS = 8
_RECORD_FIELDS = ("id", "name", "address", "lng", "lat")

Row = dict[str, Any]


def select_rows(result: PlaceResult, status: str, row_filter: RowFilter) -> pl.DataFrame:
    """Return the rows of `result` that have `status`, unless that is empty, and pass `row_filter`."""
    if isinstance(result, EntityResult):
        return _select_entities(result, status, row_filter)
    match = result.match if isinstance(result, DiffResult) else result
    rows = _select_changes(result, status) if isinstance(result, DiffResult) else _select_links(match, status)
    left_masks, right_masks = (compute_record_masks(table, row_filter) for table in (match.left, match.right))
    conditions = [
        left_mask.gather(rows["left_row"]) | right_mask.gather(rows["right_row"])
        for left_mask, right_mask in zip(left_masks, right_masks, strict=True)
    ]
    return rows.filter(*conditions) if conditions else rows


def describe_rows(result: PlaceResult, rows: pl.DataFrame) -> list[Row]:
    """Return `rows`, from `select_rows`, as dictionaries that also have their `records` and map `points`.

    The records of a link or a change are its left and its right one, either of which may be None.
    """
    records: Sequence[Sequence[Row | None]]
    if isinstance(result, EntityResult):
        records = _gather_members(result, rows["member_rows"])
    else:
        match = result.match if isinstance(result, DiffResult) else result
        ends = (
            _gather_records(match.left, rows["left_row"], 0),
            _gather_records(match.right, rows["right_row"], 1),
        )
        records = list(zip(*ends, strict=True))
    return [
        row | {"records": row_records, "points": list_map_points(filter(None, row_records))}
        for row, row_records in zip(rows.to_dicts(), records, strict=True)
    ]


@lru_cache(2)
def count_entity_statuses(result: EntityResult) -> dict[str, int]:
    """Return the number of rows that each `status` of `select_rows` selects."""
    return (
        _list_entities(result)
        .select(**{status: condition.sum() for status, condition in _ENTITY_CONDITIONS.items()})
        .row(0, named=True)
    )


def _gather_records(table: PlaceTable, rows: pl.Series, source_index: int | pl.Series) -> list[Row | None]:
    records = table.frame.select(pl.col(_RECORD_FIELDS).gather(rows), source_index=source_index)
    return [None if record["id"] is None else record for record in records.to_dicts()]


def _select_links(result: MatchResult, status: str) -> pl.DataFrame:
    if status == "review":  # A doubtful pair that is not linked is on no single row of the links.
        return result.to_review.with_columns(
            status=pl.when("linked").then(pl.lit("match")).otherwise(pl.lit("not_linked"))
        )
    return result.link_summary.filter(status=status) if status else _list_links_first(result)


@lru_cache(2)
def _list_links_first(result: MatchResult) -> pl.DataFrame:
    return result.link_summary.sort(pl.col("status") != "match", maintain_order=True)


def _select_changes(result: DiffResult, status: str) -> pl.DataFrame:
    changes = result.change_summary.rename(
        {"old_row": "left_row", "new_row": "right_row", "change": "status"}
    )
    if status:
        return changes.filter(
            pl.col("review") if status == "review" else pl.col("status").str.split(";").list.contains(status)
        )
    return changes.sort(pl.col("status").is_in(["unchanged", "set_aside"]), maintain_order=True)


_ENTITY_CONDITIONS = {
    "entity": pl.col("status") == "entity",
    "shared": pl.col("source_count") > 1,
    "duplicates": pl.col("member_rows").list.len() > pl.col("source_count"),
    "disagreement": pl.col("disagreements").is_not_null(),
    "review": pl.col("review"),
    "set_aside": pl.col("status") == "set_aside",
}


@lru_cache(2)
def _list_entities(result: EntityResult) -> pl.DataFrame:
    """Return a row for each entity and each row that is set aside, those with several records first."""
    members = result.row_summary.with_row_index("row").with_columns(source_index=result.sources.row_sources)
    is_set_aside = pl.col("status") == "set_aside"
    groups = members.group_by(
        "entity_id", pl.when(is_set_aside).then("row").alias("excluded_row"), maintain_order=True
    ).agg(
        pl.col("review").any(),
        pl.first("reason"),
        member_rows="row",
        source_count=pl.col("source_index").n_unique(),
        status=pl.when(is_set_aside.first()).then(pl.lit("set_aside")).otherwise(pl.lit("entity")),
    )
    # The outlier's columns exist only with three or more sources.
    names = "entity_id", "name", "address", "disagreements", "outlier_source", "outlier_distance_m", "is_new"
    best_values = result.entities.select(pl.selectors.by_name(names, require_all=False))
    entities = groups.join(best_values, on="entity_id", how="left", maintain_order="left")
    return entities.sort(pl.col("member_rows").list.len() == 1, maintain_order=True)


def _select_entities(result: EntityResult, status: str, row_filter: RowFilter) -> pl.DataFrame:
    entities = _list_entities(result)
    if status:
        entities = entities.filter(_ENTITY_CONDITIONS.get(status, False))
    if masks := compute_record_masks(result.records, row_filter):
        members = entities.select("member_rows").with_row_index().explode("member_rows")
        conditions = [
            pl.col("index").is_in(members["index"].filter(mask.gather(members["member_rows"])).implode())
            for mask in masks
        ]
        is_requested_id = pl.col("entity_id") == row_filter.query
        entities = entities.with_row_index().filter(pl.all_horizontal(conditions) | is_requested_id)
    return entities


def _gather_members(result: EntityResult, member_rows: pl.Series) -> list[list[Row | None]]:
    shown_rows = member_rows.list.head(MAX_SHOWN_MEMBERS)
    rows = shown_rows.explode().drop_nulls()
    records = iter(_gather_records(result.records, rows, pl.Series(result.sources.row_sources).gather(rows)))
    return [[next(records) for _ in range(count)] for count in shown_rows.list.len()]
