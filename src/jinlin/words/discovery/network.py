"""The small networks that score each candidate from its features. They hold weights, and no words.

scripts/build_word_weights.py fits them.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Float32Array
from jinlin.core.executors import WorkerPool
from jinlin.words.discovery.features import FeatureMatrix

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
ROUND_COUNT = 3
# The name in WEIGHTS_FILE of each field of ScoringNetwork, in order.
_STORED_NAMES = ("words", "firsts", "lasts", "word_output", "singles", "role_output")


class ScoringNetwork(NamedTuple):
    """One hidden layer for words, which also takes their end symbols, and one for single symbols."""

    word_input: Float32Array
    first_symbol_input: Float32Array
    last_symbol_input: Float32Array
    word_output: Float32Array
    symbol_input: Float32Array
    position_output: Float32Array

    def compute_word_layer(self, features: FeatureMatrix) -> Float32Array:
        layer = features.words.T @ self.word_input
        layer += (features.symbols.T @ self.first_symbol_input).take(features.first_symbols, axis=0)
        layer += (features.symbols.T @ self.last_symbol_input).take(features.last_symbols, axis=0)
        return np.asarray(np.maximum(layer, 0, out=layer))

    def compute_symbol_layer(self, features: FeatureMatrix) -> Float32Array:
        return np.asarray(np.maximum(features.symbols.T @ self.symbol_input, 0))

    def score_words(self, features: FeatureMatrix, pool: WorkerPool) -> Float32Array:
        """Return the log odds of each word."""
        scores = pool.map(
            lambda batch: self.compute_word_layer(batch) @ self.word_output, features.split_batches()
        )
        return np.concatenate(list(scores))

    def score_positions(self, features: FeatureMatrix) -> Float32Array:
        """Return the score of each symbol at each position of an unknown word."""
        return self.compute_symbol_layer(features) @ self.position_output


@cache
def load_networks(with_dictionary: bool) -> list[ScoringNetwork]:
    """Return a network for each round of segmentation, then the one that ranks the candidates."""
    with np.load(WEIGHTS_FILE) as stored:
        return [
            ScoringNetwork(*(stored[name] for name in get_weight_names(with_dictionary, index)))
            for index in range(ROUND_COUNT + 1)
        ]


def get_weight_names(with_dictionary: bool, index: int) -> list[str]:
    """Return the stored names of the arrays of network `index`."""
    return [f"{'dictionary' if with_dictionary else 'raw'}-{index}-{name}" for name in _STORED_NAMES]
