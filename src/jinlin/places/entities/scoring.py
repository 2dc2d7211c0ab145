"""Score the edges within each table and between each two, as rows of one sequence."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.messages import Message
from jinlin.places.comparison import select_unmapped_columns
from jinlin.places.config import MatchConfig
from jinlin.places.duplicates import score_duplicates
from jinlin.places.entities.identifiers import hash_records
from jinlin.places.entities.sources import SourceSet
from jinlin.places.models.model import Model
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.pipeline import score_between
from jinlin.places.table import PlaceTable

_DOUBTFUL_PROBABILITY = 0.4
EDGE_COLUMNS = ["left_row", "right_row", "probability", "distance_m", "reason"]


class EntityScores(NamedTuple):
    """Scores by row index of a `SourceSet`. Labels do not change them."""

    rows: pl.DataFrame
    """`exclusion_reason`, `content_hash`, and `original`: the representative of the equal rows."""
    edges: pl.DataFrame
    """`EDGE_COLUMNS`, between originals only. `left_row` is the smaller."""


def score_sources(
    sources: SourceSet, config: MatchConfig, model: Model, threads: int | None, scheduler: str | None
) -> tuple[EntityScores, tuple[str, ...]]:
    """Return the scores of `sources`, and the evidence for any inferred brand."""
    with progress.track_task("Cleaning"):
        rows, _, _, notes = normalize_tables(
            sources.tables, config.rules, config.conditions, config.brands, threads
        )
    offsets = sources.offsets.tolist()
    originals = np.arange(offsets[-1], dtype=np.uint32)
    sides, parts = range(len(sources.tables)), []
    for side in sides:
        edges, copies = score_duplicates(rows, model, side, config.threshold, threads, scheduler)
        copies, doubtful_edges = _separate_doubtful_copies(sources.tables[side], copies)
        edges = pl.concat([edges, doubtful_edges], how="diagonal")
        originals[offsets[side] + copies["row"].to_numpy()] = offsets[side] + copies["original"].to_numpy()
        parts.append(_shift_rows(edges, offsets[side], offsets[side]))
    for left, right in combinations(sides, 2):
        edges = score_between(rows, model, (left, right), threads, scheduler).edges
        parts.append(_shift_rows(edges, offsets[left], offsets[right]))
    rows = rows.select("exclusion_reason", original=originals, content_hash=hash_records(sources.records))
    return EntityScores(rows, pl.concat(parts)), notes


def _separate_doubtful_copies(table: PlaceTable, copies: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the certain `copies`, and edges for review in place of the others.

    Rows with nothing that locates them may be branches that only the user's other columns tell apart.
    """
    cells = select_unmapped_columns(table)
    has_no_location = (pl.col("address") == "") & (pl.col("phone") == "") & pl.col("lng").is_null()
    is_unlocated = table.frame[copies["row"]].select(has_no_location).to_series()
    is_doubtful = pl.lit(False)
    if cells.width and is_unlocated.any():
        hashes, original_hashes = (cells[copies[name]].hash_rows() for name in ("row", "original"))
        copies = copies.with_columns(hash=hashes, differs=is_unlocated & (hashes != original_hashes))
        # Doubtful rows that equal each other in every column are still copies of the first of them.
        copies = copies.with_columns(first_row=pl.col("row").first().over("original", "hash"))
        is_repeat = pl.col("differs") & (pl.col("row") != pl.col("first_row"))
        copies = copies.with_columns(original=pl.when(is_repeat).then("first_row").otherwise("original"))
        is_doubtful = pl.col("differs") & ~is_repeat
    edges = copies.filter(is_doubtful).select(
        left_row="original",
        right_row="row",
        probability=pl.lit(_DOUBTFUL_PROBABILITY),
        reason=pl.lit(str(Message("same name and no location, but other columns differ"))),
    )
    return copies.filter(~is_doubtful), edges


def _shift_rows(edges: pl.DataFrame, left_offset: int, right_offset: int) -> pl.DataFrame:
    left, right = pl.col("left_row") + left_offset, pl.col("right_row") + right_offset
    return edges.select(EDGE_COLUMNS).with_columns(
        left_row=pl.min_horizontal(left, right), right_row=pl.max_horizontal(left, right)
    )
