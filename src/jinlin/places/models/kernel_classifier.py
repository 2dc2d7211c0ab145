"""Logistic regression and support vector machines as plain arrays."""

from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Float32Array

_BATCH_SIZE = 2048


class KernelClassifier(NamedTuple):
    """Log odds as a weighted sum of a pair's kernel similarity to each of `vectors`."""

    scaling: Float32Array
    """Two rows: each feature's mean and standard deviation. A missing value is imputed with the mean."""
    vectors: Float32Array
    weights: Float32Array
    """One for each vector, then the intercept."""
    gamma: Float32Array
    """The coefficient of the RBF kernel, or 0 for a linear kernel."""

    def predict_log_odds(self, features: Float32Array) -> Float32Array:
        """Return the log odds of each column of `features`."""
        points = standardize_features(features, self.scaling)
        scores = np.empty(len(points), dtype=np.float32)
        for start in range(0, len(points), _BATCH_SIZE):
            batch = points[start : start + _BATCH_SIZE]
            similarities = batch @ self.vectors.T
            if self.gamma[0]:
                squared_norms = (batch**2).sum(axis=1)[:, None] + (self.vectors**2).sum(axis=1)
                similarities = np.exp(self.gamma[0] * (2 * similarities - squared_norms))
            scores[start : start + _BATCH_SIZE] = similarities @ self.weights[:-1] + self.weights[-1]
        return scores

    def is_valid(self, feature_count: int) -> bool:
        """Whether the arrays are finite and consistent with `feature_count` features."""
        count = len(self.vectors)
        expected_shapes = [(2, feature_count), (count, feature_count), (count + 1,), (1,)]
        is_finite = all(np.isfinite(array).all() for array in self)
        return is_finite and [array.shape for array in self] == expected_shapes


def standardize_features(features: Float32Array, scaling: Float32Array) -> Float32Array:
    """Return a row of z-scores for each column of `features`."""
    return np.asarray(np.nan_to_num((features.T - scaling[0]) / scaling[1]))
