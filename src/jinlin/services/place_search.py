"""Search and filter the rows of a places result, and turn them into map features."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from jinlin.geo.box import Box
from jinlin.places.normalization.text import normalize_text
from jinlin.places.table import PlaceTable

MAX_MAP_FEATURES = 2500
# The map's first view leaves out this fraction of the points at each edge, so that strays do not shrink it.
OUTLIER_FRACTION = 0.005
_SEPARATOR_PATTERN = r"[ (),#-]+"

MapPoint = tuple[float, float, int, str]
"""Longitude, latitude, the index of the source table, and the name."""


class RowFilter(NamedTuple):
    """What a row must satisfy: hold every word of `query`, and have a point inside `box`."""

    query: str = ""
    box: Box | None = None


def split_query(query: str) -> list[str]:
    """Return the terms of `query`, normalized as for matching: one width, one case and one script."""
    return re.sub(_SEPARATOR_PATTERN, " ", normalize_text(pl.Series([query])).item()).split() if query else []


@lru_cache(8)
def build_search_keys(table: PlaceTable) -> pl.Series:
    """Return each row's normalized id, name and address, without separators inside the fields."""
    fields = [
        normalize_text(table.frame[name]).str.replace_all(_SEPARATOR_PATTERN, "")
        for name in ("id", "name", "address")
    ]
    return pl.select(pl.concat_str(fields, separator="\n")).to_series()


def compute_record_masks(table: PlaceTable, row_filter: RowFilter) -> list[pl.Series]:
    """Return a Boolean column over `table` for each condition of `row_filter`."""
    masks = [
        build_search_keys(table).str.contains(term, literal=True) for term in split_query(row_filter.query)
    ]
    if box := row_filter.box:
        frame = table.frame
        masks.append(
            frame["lng"].is_between(box.west, box.east) & frame["lat"].is_between(box.south, box.north)
        )
    return masks


def list_map_points(records: Iterable[Mapping[str, Any]]) -> list[MapPoint]:
    """Return a point for each of `records` that has coordinates."""
    return [
        (round(record["lng"], 6), round(record["lat"], 6), record["source_index"], record["name"])
        for record in records
        if record["lng"] is not None
    ]


def sample_map_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Return at most `MAX_MAP_FEATURES` of `rows`, evenly spaced within each `status`.

    A rare status, such as a few links among many unlinked rows, is kept whole.
    """
    if rows.height <= MAX_MAP_FEATURES:
        return rows
    samples, budget = [], MAX_MAP_FEATURES
    groups = sorted(rows.partition_by("status"), key=len)
    for index, group in enumerate(groups):
        quota = budget // (len(groups) - index)
        samples.append(group.gather_every(-(-group.height // quota)))
        budget -= samples[-1].height
    return pl.concat(samples)


def compute_bounds(points: Sequence[MapPoint]) -> list[float] | None:
    """Return west, south, east and north of nearly all `points`, or None if there are none."""
    if not points:
        return None
    coordinates = np.array([point[:2] for point in points])
    bounds = np.quantile(coordinates, [OUTLIER_FRACTION, 1 - OUTLIER_FRACTION], axis=0, method="nearest")
    return list(bounds.ravel().tolist())
