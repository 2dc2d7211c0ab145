"""Fit classifiers with LightGBM and scikit-learn, and keep only their arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import BoolArray, Float32Array
from jinlin.core.errors import JinlinError
from jinlin.places.models.kernel_classifier import KernelClassifier, standardize_features
from jinlin.places.models.tree_ensemble import TreeEnsemble


class Examples(NamedTuple):
    features: Float32Array
    """A row for each feature and a column for each pair."""
    labels: BoolArray
    weights: Float32Array

    def select_pairs(self, indices: NDArray[np.intp] | BoolArray) -> "Examples":
        return Examples(self.features[:, indices], self.labels[indices], self.weights[indices])


class BoostingParams(NamedTuple):
    tree_count: int
    depth: int
    learning_rate: float
    min_leaf_size: int
    l2_penalty: float = 5
    bagging_fraction: float = 1


def concatenate_examples(parts: Sequence[Examples]) -> Examples:
    """Return the pairs of all `parts`, in order."""
    return Examples(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def fit_tree_ensemble(
    examples: Examples,
    monotone_constraints: Sequence[int],
    params: BoostingParams,
    initial_log_odds: Float32Array | None,
) -> TreeEnsemble:
    """Fit trees whose output is added to `initial_log_odds`.

    Raises:
        JinlinError: LightGBM's native library cannot be loaded.
    """
    try:
        import lightgbm
    except OSError as error:
        raise JinlinError(
            "LightGBM cannot load ({error})",
            "Install OpenMP: `apt-get install libgomp1`, or on macOS `brew install libomp`.",
            error=error,
        ) from error

    settings = {
        "objective": "binary",
        "max_depth": params.depth,
        "num_leaves": 2**params.depth,
        "learning_rate": params.learning_rate,
        "min_data_in_leaf": params.min_leaf_size,
        "lambda_l2": params.l2_penalty,
        "bagging_fraction": params.bagging_fraction,
        "bagging_freq": 1,
        "max_delta_step": 3,
        "feature_fraction": 0.4,
        "monotone_constraints": list(monotone_constraints),
        "monotone_constraints_method": "intermediate",
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }
    dataset = lightgbm.Dataset(
        examples.features.T, examples.labels, weight=examples.weights, init_score=initial_log_odds
    )
    booster = lightgbm.train(settings, dataset, params.tree_count)
    return TreeEnsemble.from_lightgbm(booster.dump_model(), params.depth)


def fit_kernel_classifier(examples: Examples, classifier: str) -> KernelClassifier:
    """Fit a `logistic`, `svm` or `svm-rbf` classifier."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC, LinearSVC

    observed = np.ma.masked_invalid(examples.features)
    means, deviations = observed.mean(axis=1).filled(0), observed.std(axis=1).filled(1).clip(0.05)
    scaling = np.array([means, deviations], np.float32)
    points = standardize_features(examples.features, scaling)
    gamma = 0.5 / points.shape[1] if classifier == "svm-rbf" else 0.0
    if gamma:
        fitted = SVC(C=3, gamma=gamma).fit(points, examples.labels, sample_weight=examples.weights)
        vectors, weights = fitted.support_vectors_, np.append(fitted.dual_coef_, fitted.intercept_)
    else:
        linear = LinearSVC(C=0.1, dual=False) if classifier == "svm" else LogisticRegression(max_iter=1000)
        fitted = linear.fit(points, examples.labels, sample_weight=examples.weights)
        vectors, weights = fitted.coef_, np.append(1, fitted.intercept_)
    if classifier != "logistic":  # Scale the margins to log odds without moving the decision boundary.
        margins = fitted.decision_function(points)[:, None]
        calibration = LogisticRegression(fit_intercept=False).fit(margins, examples.labels, examples.weights)
        weights = weights * max(calibration.coef_[0, 0], 0.1)
    return KernelClassifier(scaling, *(np.array(array, np.float32) for array in (vectors, weights, [gamma])))
