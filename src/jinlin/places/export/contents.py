"""What each kind of result contributes to the output formats."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from jinlin.artifacts.schemas.places import RESULT_KIND
from jinlin.artifacts.schemas.places_entities import DIFF_KIND, ENTITIES_KIND
from jinlin.places.changes.result import DiffResult
from jinlin.places.entities.result import EntityResult
from jinlin.places.export.workbook import ReviewPairs
from jinlin.places.labels import ROW_COLUMNS
from jinlin.places.result import MatchResult
from jinlin.places.table import PlaceTable

Result = MatchResult | EntityResult | DiffResult
Workbook = tuple[dict[str, pl.DataFrame], ReviewPairs | None]


@dataclass(frozen=True)
class OutputContents:
    """A result, as the writers see it."""

    artifact_kind: str
    default_table_name: str
    inputs: list[tuple[PlaceTable, str]]
    """Each input table, and the parameter that sets its coordinate system."""
    build_table: Callable[[], pl.DataFrame]
    """Returns the output of the formats that hold one table."""
    build_endpoints: Callable[[], list[pl.DataFrame]]
    """Returns one or two frames of `lng` and `lat`, with a row for each row of that table."""
    build_workbook: Callable[[], Workbook]


def get_contents(result: Result) -> OutputContents:
    """Return what the writers need of `result`."""
    if isinstance(result, EntityResult):
        return OutputContents(
            ENTITIES_KIND,
            "rows",
            [(table, "crs") for table in result.tables],
            lambda: result.rows,
            lambda: [result.records.output_points],
            lambda: _build_entity_workbook(result),
        )
    if isinstance(result, DiffResult):
        return OutputContents(
            DIFF_KIND,
            "changes",
            [(result.old, "old_crs"), (result.new, "new_crs")],
            lambda: result.changes,
            lambda: _gather_endpoints(result.match, result.change_summary.select("old_row", "new_row")),
            lambda: (_build_change_sheets(result), get_review_pairs(result.match)),
        )
    return OutputContents(
        RESULT_KIND,
        "links",
        [(result.left, "left_crs"), (result.right, "right_crs")],
        lambda: result.links,
        lambda: _gather_endpoints(result, result.link_summary.select(ROW_COLUMNS)),
        lambda: (_build_link_sheets(result), get_review_pairs(result)),
    )


def get_master_list_contents(result: EntityResult) -> OutputContents:
    """Return what the writers need of the master list of `result`, which has one row for each place."""
    entities = result.entities
    points = (
        pl.col(axis) if axis in entities.columns else pl.repeat(None, pl.len(), dtype=pl.Float64).alias(axis)
        for axis in ("lng", "lat")
    )
    endpoints = [entities.select(points)]
    return replace(
        get_contents(result),
        default_table_name="entities",
        build_table=lambda: entities,
        build_endpoints=lambda: endpoints,
        build_workbook=lambda: ({"places": entities}, None),
    )


def get_review_pairs(result: MatchResult) -> ReviewPairs:
    """Return the pairs of `result`, for its workbook."""
    return ReviewPairs(result.left, result.right, result.pairs, result.to_review)


def _gather_endpoints(result: MatchResult, rows: pl.DataFrame) -> list[pl.DataFrame]:
    return [result.left.output_points[rows.to_series(0)], result.right.output_points[rows.to_series(1)]]


def _build_entity_workbook(result: EntityResult) -> Workbook:
    is_grouped = pl.col("entity_id").is_duplicated()
    sheets = {"rows": result.rows, "places": result.entities}
    if len(result.tables) == 1:
        groups = result.rows.filter(is_grouped & (pl.col("status") != "set_aside"))
        sheets["duplicates"] = groups.sort(
            pl.int_range(pl.len()).min().over("entity_id"), maintain_order=True
        )
    else:
        sheets["disagreements"] = result.entities.drop_nulls("disagreements")
    if result.history is not None:
        sheets["retired"] = result.retired
    return sheets, ReviewPairs(result.records, result.records, result.pairs, result.to_review)


def _build_change_sheets(result: DiffResult) -> dict[str, pl.DataFrame]:
    changes = result.changes
    unpaired_columns = "probability", "distance_m", "changed_fields"
    return {
        "changes": changes.filter(pl.col("change") != "unchanged"),
        "added": changes.filter(change="added").drop(pl.selectors.starts_with("old_"), *unpaired_columns),
        "removed": changes.filter(change="removed").drop(pl.selectors.starts_with("new_"), *unpaired_columns),
        **{
            change: changes.filter(pl.col("change").str.contains(rf"\b{change}"))
            for change in ("renamed", "moved", "modified")
        },
        "unchanged": changes.filter(change="unchanged"),
    }


def _build_link_sheets(result: MatchResult) -> dict[str, pl.DataFrame]:
    return {
        "matched": result.links.filter(status="match"),
        "only left": _select_unlinked(result.links, "left_only", "right_"),
        "only right": _select_unlinked(result.links, "right_only", "left_"),
        "duplicates": result.duplicates,
        "set aside": result.links.filter(status="set_aside"),
    }


def _select_unlinked(links: pl.DataFrame, status: str, empty_prefix: str) -> pl.DataFrame:
    return links.filter(status=status).drop(
        pl.selectors.starts_with(empty_prefix), "probability", "distance_m"
    )
