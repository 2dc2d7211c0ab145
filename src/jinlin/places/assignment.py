"""Assignment: from scored edges to links, and to the uncertain pairs that need review."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import logit

from jinlin import geo
from jinlin.core.arrays import BoolArray, Float64Array
from jinlin.core.messages import Message
from jinlin.places.config import LinkMode
from jinlin.places.table import PlaceTable

CONFIDENT_PROBABILITY = 0.85
"""A link below this probability is marked for review."""
MIN_REVIEW_PROBABILITY = 0.25
"""An unlinked pair with at least this probability is marked for review, unless a link clearly beat it."""
_LABEL_REASONS = {True: str(Message("confirmed by a label")), False: str(Message("refused by a label"))}
CLOSE_MARGIN = 0.15
_SOLVER_BATCH_SIZE = 2000
_UNIQUE_COLUMNS: dict[LinkMode, list[str]] = {
    "one-to-one": ["left_row", "right_row"],
    "many-to-one": ["left_row"],
    "many-to-many": [],
}


def apply_decisions(
    edges: pl.DataFrame, decisions: pl.DataFrame, left: PlaceTable, right: PlaceTable
) -> pl.DataFrame:
    """Return `edges` with `left_id`, `right_id` and `decision`, overridden and extended by `decisions`.

    Args:
        edges: `left_row`, `right_row`, `probability`, `distance_m` and `reason`.
        decisions: `left_row`, `right_row` and a Boolean `decision`.
        left: The table of `left_row`.
        right: The table of `right_row`.
    """
    decision = pl.col("decision")
    if decisions.is_empty():
        pairs = edges.with_columns(decision=pl.lit(None, pl.Boolean))
    else:
        decisions = decisions.sort("left_row", "right_row")
        decisions = decisions.with_columns(label_distance_m=measure_distances(decisions, left, right))
        pairs = edges.join(
            decisions, on=["left_row", "right_row"], how="full", coalesce=True, maintain_order="left_right"
        )
        pairs = pairs.with_columns(
            probability=pl.coalesce(decision.cast(pl.Float64), "probability"),
            distance_m=pl.coalesce("distance_m", "label_distance_m"),
            reason=pl.coalesce(decision.replace_strict(_LABEL_REASONS, default=None), "reason"),
        ).drop("label_distance_m")
    left_ids, right_ids = (
        left.frame["id"].gather(pairs["left_row"]),
        right.frame["id"].gather(pairs["right_row"]),
    )
    return pl.DataFrame([left_ids.alias("left_id"), right_ids.alias("right_id"), *pairs])


def measure_distances(pairs: pl.DataFrame, left: PlaceTable, right: PlaceTable) -> pl.Series:
    """Return the metres between the `left_row` and the `right_row` of each of `pairs`, or null."""
    ends = (left, pairs["left_row"]), (right, pairs["right_row"])
    distances = geo.distance(
        *(table.frame[axis].gather(rows).to_numpy() for table, rows in ends for axis in ("lng", "lat"))
    )
    return pl.Series("distance_m", distances.round(1), nan_to_null=True)


def assign_links(pairs: pl.DataFrame, mode: LinkMode, threshold: float) -> pl.DataFrame:
    """Add `linked`, `contested` and `review` to `pairs`, which have a `probability` and a `decision`.

    The order of `pairs` breaks ties, so it must not depend on the order of the input rows.
    """
    probability, decision, linked = pl.col("probability"), pl.col("decision"), pl.col("linked")
    is_confirmed, is_open = decision.fill_null(False), pl.col("is_open")
    unique_columns = _UNIQUE_COLUMNS[mode]

    def shares_row_with(selected: pl.Expr) -> pl.Expr:
        is_shared = (pl.col(name).is_in(pl.col(name).filter(selected).implode()) for name in unique_columns)
        return pl.any_horizontal(False, *is_shared)

    pairs = pairs.with_columns(is_open=decision.is_null() & ~shares_row_with(is_confirmed))
    eligible = pairs.with_row_index().filter(is_open, probability >= threshold)
    if mode == "many-to-one":
        eligible = eligible.sort("probability", descending=True, maintain_order=True)
        eligible = eligible.unique("left_row", keep="first")
    elif mode == "one-to-one":
        eligible = eligible.filter(_find_optimal_matching(eligible, threshold))
    pairs = pairs.with_columns(
        linked=is_confirmed | pl.int_range(pl.len()).is_in(eligible["index"].implode())
    )

    best_link = pl.max_horizontal(
        0, *(probability.filter(linked).max().over(name) for name in unique_columns)
    )
    is_close = (probability >= MIN_REVIEW_PROBABILITY) & (probability >= best_link - CLOSE_MARGIN)
    pairs = pairs.with_columns(is_near_miss=is_open & ~linked & is_close)
    pairs = pairs.with_columns(contested=linked & shares_row_with(pl.col("is_near_miss")))
    is_uncertain = is_open & linked & ((probability < CONFIDENT_PROBABILITY) | pl.col("contested"))
    return pairs.with_columns(review=is_uncertain | pl.col("is_near_miss")).drop("is_open", "is_near_miss")


def _find_optimal_matching(pairs: pl.DataFrame, threshold: float) -> BoolArray:
    """Select the pairs with the greatest total log odds above `threshold`, with no row twice."""
    is_isolated = pairs.select(pl.col("left_row").is_unique() & pl.col("right_row").is_unique()).to_series()
    if is_isolated.all():
        return is_isolated.to_numpy()
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    competing = pairs.filter(~is_isolated)
    left, right = (_renumber_rows(competing[name].to_numpy()) for name in ("left_row", "right_row"))
    log_odds = logit(competing["probability"].to_numpy().clip(1e-9, 1 - 1e-9))
    # Integer gains keep the solver from cycling among ties that differ by a rounding error.
    gains = np.round(1000 * (log_odds - logit(threshold))) + 1
    node_count = 2 * len(left)
    _, components = connected_components(
        coo_array((gains, (left, len(left) + right)), (node_count, node_count))
    )
    # The solver's time is superlinear, so it gets one batch of whole components at a time.
    batches = (np.cumsum(np.bincount(components[left])) // _SOLVER_BATCH_SIZE)[components[left]]
    order = np.argsort(batches, kind="stable")
    is_selected = np.zeros(len(left), dtype=np.bool_)
    for batch in np.split(order, np.flatnonzero(np.diff(batches[order])) + 1):
        is_selected[batch] = _solve_matching(
            _renumber_rows(left[batch]), _renumber_rows(right[batch]), gains[batch]
        )
    return is_isolated.scatter((~is_isolated).arg_true(), pl.Series(is_selected)).to_numpy()


def _solve_matching(left: NDArray[np.intp], right: NDArray[np.intp], gains: Float64Array) -> BoolArray:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Each left row has a dummy partner with zero gain, which stands for remaining unlinked.
    rows = np.arange(left.max() + 1)
    indices = (
        np.append(left, rows).astype(np.int32),
        np.append(right, right.max() + 1 + rows).astype(np.int32),
    )
    costs = gains.max() + 1 - np.append(gains, np.zeros(len(rows)))
    _, partners = min_weight_full_bipartite_matching(csr_array((costs, indices)))
    return np.asarray(partners[left] == right)


def _renumber_rows(rows: NDArray[np.integer]) -> NDArray[np.intp]:
    """Number the distinct `rows` from 0 in order of first appearance."""
    _, first_indices, inverse = np.unique(rows, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_indices))[inverse]
