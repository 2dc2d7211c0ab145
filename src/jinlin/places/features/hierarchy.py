"""Children found without a word list: a name that extends a nearby name of the same table."""

import numpy as np
import polars as pl

from jinlin.core.arrays import Int32Array, UInt8Array
from jinlin.core.jit import kernel
from jinlin.geo.sphere import distance
from jinlin.places.features.tokens import CodePoints, encode_texts
from jinlin.places.normalization.text_column import make_column

_MIN_PARENT_LENGTH = 3
_MAX_PARENT_DISTANCE_M = 400
_PRIOR_RECORD_COUNT = 2


def add_parents(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `parent_row` (or null), and `child_rate`: the fraction of children among cores that end alike."""
    cores = frame.filter(sub_place="").select("side", "core").unique().sort("side", "core")
    parents = _find_longest_prefixes(
        encode_texts(make_column(cores["core"]), phonetic=False), cores["side"].to_numpy(writable=True)
    )
    cores = cores.with_columns(parent_core=cores["core"].gather(parents.clip(min=0))).filter(parents >= 0)
    located = (
        frame.with_row_index()
        .filter(sub_place="")
        .select("index", "side", "row", "core", "lng", "lat", "road", order=pl.col("lng").fill_null(-999))
    )
    # Among parents with equal names, the nearest in longitude is almost always the nearest.
    pairs = (
        located.join(cores, on=["side", "core"])
        .sort("order", "index")
        .join_asof(
            located.join(cores, left_on=["side", "core"], right_on=["side", "parent_core"], how="semi").sort(
                "order", "index"
            ),
            on="order",
            by_left=["side", "parent_core"],
            by_right=["side", "core"],
            strategy="nearest",
            check_sortedness=False,
        )
    )
    distances = distance(*(pairs[axis].to_numpy() for axis in ("lng", "lat", "lng_right", "lat_right")))
    is_same_road = (pairs["road"] == pairs["road_right"]).to_numpy()
    pairs = pairs.filter(np.where(np.isnan(distances), is_same_road, distances <= _MAX_PARENT_DISTANCE_M))
    parent_rows = pl.repeat(None, frame.height, dtype=pl.UInt32, eager=True).scatter(
        pairs["index"], pairs["row_right"]
    )
    is_child, ending = pl.col("parent_row").is_not_null(), pl.col("core").str.tail(2)
    child_rate = (is_child.sum().over(ending) - is_child) / (pl.len().over(ending) - 1 + _PRIOR_RECORD_COUNT)
    return frame.with_columns(parent_row=parent_rows).with_columns(child_rate=child_rate.cast(pl.Float32))


@kernel
def _find_longest_prefixes(text: CodePoints, side: UInt8Array) -> Int32Array:
    """For sorted texts, return the longest other text of the same side that starts each, or -1."""
    offsets, codes = text.offsets, text.codes
    parents = np.zeros(len(side), np.int32)
    for row in range(len(side)):
        # Every prefix of a text is its predecessor or one of the predecessor's prefixes.
        parent = row - 1 if row > 0 and side[row - 1] == side[row] else -1
        while parent >= 0:
            length = offsets[parent + 1] - offsets[parent]
            is_prefix = _MIN_PARENT_LENGTH <= length < offsets[row + 1] - offsets[row]
            index = 0
            while is_prefix and index < length:
                is_prefix = codes[offsets[parent] + index] == codes[offsets[row] + index]
                index += 1
            if is_prefix:
                break
            parent = parents[parent]
        parents[row] = parent
    return parents
