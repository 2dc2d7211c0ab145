"""Spatial order: records sorted through east-west strips, and from west to east within each strip."""

import numpy as np
import polars as pl

from jinlin.core.arrays import Float64Array
from jinlin.geo.sphere import METRES_PER_DEGREE

NO_POSITION = -1.0
"""The position of a record without coordinates, which sorts before all others."""
_STRIP_HEIGHT_M = 1600
_STRIP_STEP = 1000.0


def compute_positions(lng: Float64Array, lat: Float64Array) -> Float64Array:
    """Return two rows: each point's sort key, and its key if it lay in the nearer adjacent strip."""
    strips = (lat + 90) * METRES_PER_DEGREE / _STRIP_HEIGHT_M + 2
    positions = np.floor(strips) * _STRIP_STEP + lng
    adjacent = positions + np.where(strips % 1 > 0.5, _STRIP_STEP, -_STRIP_STEP)
    return np.asarray(np.nan_to_num([positions, adjacent], nan=NO_POSITION))


def sort_spatially(rows: pl.DataFrame) -> pl.DataFrame:
    """Return normalized `rows` in spatial order, with `position`. The input order has no effect."""
    rows = rows.with_columns(position=compute_positions(rows["lng"].to_numpy(), rows["lat"].to_numpy())[0])
    keys, tie_breakers = ["position", "lat", "core", "branch", "street"], ["side", "name", "category", "id"]
    order = rows.with_row_index().select("index", *keys, *tie_breakers).sort(*keys, *tie_breakers)
    # Equal rows of different tables alternate, so that each is adjacent to a distinct partner.
    run = pl.any_horizontal(pl.col(keys).ne_missing(pl.col(keys).shift())).cum_sum()
    index, starts_group = pl.int_range(pl.len()), (256 * pl.col("run") + pl.col("side")).diff().ne_missing(0)
    order = order.select("index", "side", run=run).with_columns(turn=index - (index * starts_group).cum_max())
    return rows[order.sort("run", "turn", "side")["index"]]
