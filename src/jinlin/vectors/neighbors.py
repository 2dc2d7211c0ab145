"""Exact nearest neighbors by cosine, for many queries at once."""

import numpy as np

from jinlin.core.arrays import BoolArray, Float32Array, Int64Array

_SCORE_BATCH_SIZE = 1 << 24
_GROUP_SIZE = 64
_MIN_NORM = 1e-12


def normalize_rows(vectors: Float32Array) -> Float32Array:
    """Return `vectors` scaled to unit length along the last axis. A zero vector stays zero."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=_MIN_NORM))


def compute_inverse_norms(vectors: Float32Array) -> Float32Array:
    """Return the reciprocal of each row's length, without a temporary copy of `vectors`."""
    return np.asarray(1 / np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(min=_MIN_NORM))


def find_nearest_rows(
    vectors: Float32Array,
    inverse_norms: Float32Array,
    targets: Float32Array,
    excluded_rows: Int64Array,
    top: int,
    allowed: BoolArray | None = None,
) -> tuple[Int64Array, Float32Array]:
    """Find the rows of `vectors` with the highest cosine to each target.

    Args:
        vectors: The candidates, of any length.
        inverse_norms: `compute_inverse_norms(vectors)`.
        targets: The queries, as unit vectors.
        excluded_rows: For each target, the rows to skip, padded with -1.
        top: The maximum number of neighbors of each target.
        allowed: Which rows may be neighbors. Defaults to all.

    Returns:
        The rows and their cosines, best first, with one row for each target. Where a target has fewer
        neighbors than another, its last cosines are -inf.
    """
    size = len(vectors)
    top = min(top, size)
    group_count = size // _GROUP_SIZE + 1  # The last column is padding, which -1 indexes.
    batch_size = max(_SCORE_BATCH_SIZE // size, 1)
    rows = np.empty((len(targets), top), np.intp)
    cosines = np.empty((len(targets), top), np.float32)
    buffer = np.full((min(batch_size, len(targets)), group_count * _GROUP_SIZE), -np.inf, np.float32)
    for start in range(0, len(targets), batch_size):
        batch = slice(start, start + batch_size)
        scores = buffer[: len(targets[batch])]
        np.matmul(targets[batch], vectors.T, out=scores[:, :size])
        scores[:, :size] *= inverse_norms
        if allowed is not None:
            scores[:, :size][:, ~allowed] = -np.inf
        np.put_along_axis(scores, excluded_rows[batch], -np.inf, axis=1)
        rows[batch], cosines[batch] = _select_top(scores, top)
    is_found = np.isfinite(cosines)
    width = is_found.sum(axis=1).max(initial=0)
    return rows[:, :width], np.where(is_found, cosines.clip(-1, 1), cosines)[:, :width]


def _select_top(scores: Float32Array, top: int) -> tuple[Int64Array, Float32Array]:
    """The best columns lie in the groups with the best maxima, and maxima are faster than a partition."""
    group_count = scores.shape[1] // _GROUP_SIZE
    maxima = scores.reshape(len(scores), _GROUP_SIZE, group_count).max(axis=1)
    groups = np.argpartition(-maxima, min(top, group_count) - 1, axis=1)[:, :top]
    columns = np.sort((groups[:, :, None] + group_count * np.arange(_GROUP_SIZE)).reshape(len(scores), -1))
    values = np.take_along_axis(scores, columns, axis=1)
    order = np.argsort(-values, axis=1, kind="stable")[:, :top]
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(values, order, axis=1)
