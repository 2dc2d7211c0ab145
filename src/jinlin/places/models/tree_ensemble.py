"""Boosted trees as three arrays, so that scoring needs neither LightGBM nor its file format."""

from typing import Any, NamedTuple, Self

import numpy as np

from jinlin.core.arrays import Float32Array, Int32Array
from jinlin.core.jit import kernel

_BLOCK_SIZE = 128


class TreeEnsemble(NamedTuple):
    """Full binary trees of one depth, one in each row. Node n has the children 2n + 1 and 2n + 2."""

    splits: Int32Array
    """Twice the feature's index, plus 1 if a missing value goes right."""
    thresholds: Float32Array
    """Greater values go right."""
    values: Float32Array
    """The log odds of each node. The leaves follow the internal nodes."""

    @property
    def base_log_odds(self) -> float:
        """The sum of the roots' values, to which the contributions add."""
        return float(self.values[:, 0].sum())

    def predict_log_odds(self, features: Float32Array) -> Float32Array:
        """Return the log odds of each column of `features`."""
        return _sum_leaf_values(self, np.ascontiguousarray(features))

    def compute_contributions(self, features: Float32Array) -> Float32Array:
        """Return how far the splits on each of one pair's `features` moved its log odds."""
        contributions = np.zeros(len(features), dtype=np.float32)
        trees = np.arange(len(self.splits))
        nodes = np.zeros_like(trees)
        for _ in range(self.splits.shape[1].bit_length()):
            feature, is_missing_right = np.divmod(self.splits[trees, nodes], 2)
            value = features[feature]
            goes_right = np.where(np.isnan(value), is_missing_right, value > self.thresholds[trees, nodes])
            children = 2 * nodes + 1 + goes_right
            np.add.at(contributions, feature, self.values[trees, children] - self.values[trees, nodes])
            nodes = children
        return contributions

    def reindex_features(self, indices: Int32Array) -> Self:
        """Return the same trees, reading feature `indices[i]` where they read feature i."""
        return self._replace(splits=2 * indices[self.splits // 2] + self.splits % 2)

    def is_valid(self, feature_count: int) -> bool:
        """Whether the arrays are consistent, and split only on the first `feature_count` features."""
        tree_count, internal_count = self.splits.shape
        return bool(
            internal_count & (internal_count + 1) == 0
            and self.thresholds.shape == self.splits.shape
            and self.values.shape == (tree_count, 2 * internal_count + 1)
            and np.isfinite(self.values).all()
            and ((self.splits >= 0) & (self.splits < 2 * feature_count)).all()
        )

    @classmethod
    def from_lightgbm(cls, dump: dict[str, Any], depth: int) -> Self:
        """Convert `Booster.dump_model()`. A leaf above the last level is repeated down to it."""
        shape = tree_count, internal_count = len(dump["tree_info"]), 2**depth - 1
        splits, thresholds = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        values = np.zeros((tree_count, 2 * internal_count + 1), np.float32)
        for tree, info in enumerate(dump["tree_info"]):
            nodes = [info["tree_structure"]]
            for index in range(internal_count):
                node = nodes[index]
                if "split_feature" in node:
                    saw_missing = node["missing_type"] == "NaN"
                    is_missing_right = not node["default_left"] if saw_missing else node["threshold"] < 0
                    splits[tree, index] = 2 * node["split_feature"] + is_missing_right
                    thresholds[tree, index] = min(node["threshold"], 1e30)
                nodes += [node.get("left_child", node), node.get("right_child", node)]
            values[tree] = [node.get("leaf_value", node.get("internal_value")) for node in nodes]
        return cls(splits, thresholds, values)


@kernel
def _sum_leaf_values(ensemble: TreeEnsemble, features: Float32Array) -> Float32Array:
    pair_count = features.shape[1]
    scores = np.zeros(pair_count, np.float32)
    # Each feature is held twice, with missing values as -inf and as +inf, so a split is one comparison.
    # A block of pairs descends a tree one level at a time, which lets their memory loads overlap.
    block = np.zeros((2 * len(features), _BLOCK_SIZE), np.float32)
    nodes = np.zeros(_BLOCK_SIZE, np.uint32)
    for start in range(0, pair_count, _BLOCK_SIZE):
        count = min(_BLOCK_SIZE, pair_count - start)
        for feature in range(len(features)):
            for pair in range(count):
                value = features[feature, start + pair]
                block[2 * feature, pair] = value if value == value else -np.inf
                block[2 * feature + 1, pair] = value if value == value else np.inf
        for tree in range(len(ensemble.splits)):
            splits, thresholds, values = (
                ensemble.splits[tree],
                ensemble.thresholds[tree],
                ensemble.values[tree],
            )
            for pair in range(count):
                nodes[pair] = 0
            level_width = 1
            while level_width <= len(splits):
                for pair in range(count):
                    node = nodes[pair]
                    nodes[pair] = 2 * node + 1 + (block[np.uint32(splits[node]), pair] > thresholds[node])
                level_width *= 2
            for pair in range(count):
                scores[start + pair] += values[nodes[pair]]
    return scores
