"""How far a neighbor depends on which records happened to be in the corpus."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray, Float32Array
from jinlin.vectors.neighbors import find_nearest_rows, normalize_rows
from jinlin.vectors.vector_space import Term, VectorSpace, stack_own_rows

_ROUNDING_TOLERANCE = 1e-5


def compute_stability(
    space: VectorSpace,
    queries: Sequence[Term],
    candidates: Sequence[Term],
    top: int,
    allowed: BoolArray | None = None,
) -> pl.DataFrame | None:
    """Compare each pair of terms in every bootstrap resample.

    Args:
        space: The model.
        queries: The first term of each pair.
        candidates: The second term of each pair.
        top: The length of a neighbor list.
        allowed: Which words may be in a neighbor list. Defaults to all.

    Returns:
        None if the model has no resamples. Otherwise a row for each pair: the `mean` and the standard
        deviation (`spread`) of its cosine over the resamples that have both terms, and the fraction of all
        resamples in which the candidate is as near as the query's `top` nearest words (`stability`).
    """
    if space.resamples is None:
        return None
    keys = [(query.rows.tobytes(), query.weights.tobytes()) for query in queries]
    distinct = dict(zip(keys, queries, strict=True))
    positions = {key: position for position, key in enumerate(distinct)}
    query_indices = [positions[key] for key in keys]
    excluded_rows, inverse_norms = stack_own_rows(list(distinct.values())), np.ones(len(space), np.float32)
    cosines = np.empty((len(space.resamples), len(queries)))
    stable_counts = np.zeros(len(queries))
    for resample_cosines, units in zip(cosines, space.resamples, strict=True):
        targets, others = _combine_rows(units, list(distinct.values())), _combine_rows(units, candidates)
        _, nearest = find_nearest_rows(units, inverse_norms, targets, excluded_rows, top, allowed)
        thresholds = nearest.min(axis=1, initial=1)[query_indices]
        targets = targets[query_indices]
        is_present = targets.any(axis=1) & others.any(axis=1)
        resample_cosines[:] = np.where(is_present, np.einsum("ij,ij->i", targets, others), np.nan)
        stable_counts += resample_cosines >= thresholds - _ROUNDING_TOLERANCE
    present = np.ma.masked_invalid(cosines)
    columns = {
        "mean": present.mean(axis=0).filled(np.nan),
        "spread": present.std(axis=0, ddof=1).filled(np.nan),
        "stability": stable_counts / len(cosines),
    }
    return pl.DataFrame(columns, nan_to_null=True).select(pl.all().round(6))


def _combine_rows(units: Float32Array, terms: Sequence[Term]) -> Float32Array:
    sums = np.array([term.weights @ units[term.rows] for term in terms], np.float32)
    return normalize_rows(sums.reshape(len(terms), units.shape[1]))
