"""Entity ids: inherited from an earlier run where possible, and otherwise derived from the content."""

import numpy as np
import polars as pl

from jinlin.core.arrays import Int32Array
from jinlin.places.table import PlaceTable

_ALPHABET = np.frombuffer(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ", np.uint8)
_DIGIT_COUNT = 10
_HASH_STEP = np.uint64(0x9E3779B97F4A7C15)
_PREFIX = "P"
"""A letter in front keeps a spreadsheet from reading an id as a number."""

EMPTY_HISTORY = pl.DataFrame(schema={"entity_id": pl.String, "name": pl.String, "row": pl.UInt32})
"""For each row of an earlier run: its `entity_id`, its `name`, and its `row` now, or null."""


def hash_records(records: PlaceTable) -> pl.Series:
    """Return a hash of each row's content. It is stored, because it depends on the version of polars."""
    return records.frame.select("name", "address", "lng", "lat").hash_rows()


def inherit_entity_ids(clusters: Int32Array, history: pl.DataFrame) -> dict[int, str]:
    """Return the earlier id of each cluster that has one.

    If an entity was split, its largest part keeps the id. If entities were joined, the largest gives it.
    """
    located = history.drop_nulls("row")
    votes = located.select("entity_id", cluster=clusters[located["row"].to_numpy()])
    votes = (
        votes.group_by("cluster", "entity_id").len().sort(-pl.col("len").cast(int), "cluster", "entity_id")
    )
    inherited: dict[int, str] = {}
    used_ids = set()
    for cluster, entity_id, _ in votes.rows():
        if cluster not in inherited and entity_id not in used_ids:
            inherited[cluster] = entity_id
            used_ids.add(entity_id)
    return inherited


def assign_entity_ids(clusters: Int32Array, content_hashes: pl.Series, history: pl.DataFrame) -> pl.Series:
    """Return each row's entity id.

    A new id is a hash, not a counter, so the id of a place that closed is never given to another place,
    and the order of the rows has no effect.

    Args:
        clusters: For each row, the first row of its cluster.
        content_hashes: Each row's result from `hash_records`.
        history: The earlier run, as in `EMPTY_HISTORY`.
    """
    inherited = inherit_entity_ids(clusters, history)
    entities = (
        pl.DataFrame({"cluster": clusters, "hash": content_hashes})
        .group_by("cluster", maintain_order=True)
        .agg(pl.col("hash").min())
    )
    ids = pl.repeat(None, len(clusters), dtype=pl.String, eager=True).alias("entity_id")
    if inherited:
        ids.scatter(list(inherited), list(inherited.values()))
    pending, taken = entities.filter(~pl.col("cluster").is_in(list(inherited))), history["entity_id"]
    while pending.height:
        ranks = pending.select(pl.int_range(1, pl.len() + 1, dtype=pl.UInt64).over("hash")).to_series()
        pending = pending.with_columns(hash=pending["hash"].to_numpy() + ranks.to_numpy() * _HASH_STEP)
        candidates = _format_hashes(pending["hash"])
        is_free = candidates.is_first_distinct() & ~candidates.is_in(taken.implode())
        ids.scatter(pending["cluster"].filter(is_free), candidates.filter(is_free))
        pending, taken = pending.filter(~is_free), pl.concat([taken, candidates])
    return ids.gather(clusters)


def _format_hashes(hashes: pl.Series) -> pl.Series:
    shifts = 5 * np.arange(_DIGIT_COUNT, dtype=np.uint64)
    digits = _ALPHABET[(hashes.to_numpy()[:, None] >> shifts) & np.uint64(31)]
    return _PREFIX + pl.Series(digits.view(f"S{_DIGIT_COUNT}").ravel()).cast(pl.String)
