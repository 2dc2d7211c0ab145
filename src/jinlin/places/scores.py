"""The outcome of scoring two tables, before any link is decided."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from jinlin.places.features.competition import Candidates
from jinlin.places.features.records import TableStatistics

ROW_STATUS_COLUMNS = ("side", "sub_place", "exclusion_reason")


class FittedState(NamedTuple):
    """Everything that was fitted on the tables, from which any pair can be scored again exactly."""

    frame: pl.DataFrame
    """The record frame. See `build_record_frame`."""
    copies: pl.DataFrame
    statistics: TableStatistics
    candidates: Candidates


class DecisionLine(NamedTuple):
    """The classic method's boundary: a pair matches where the weighted sum and `intercept` exceed 0."""

    name: str
    spatial: float
    text: float
    intercept: float


@dataclass(frozen=True, eq=False)
class MatchScores:
    """Scores by row index. Labels do not change them."""

    rows: pl.DataFrame
    """`ROW_STATUS_COLUMNS` for the left rows, then the right rows."""
    edges: pl.DataFrame
    """`left_row`, `right_row`, `probability`, `distance_m`, `reason` and the method's similarities."""
    duplicates: pl.DataFrame
    """`side`, `row`, `original` and `distance_m`."""
    decision_lines: tuple[DecisionLine, ...] = ()
    fit: FittedState | None = None
    """None for the classic method, and for results of format 1."""
