"""Turn trained weights into the vectors that queries use."""

import numpy as np

from jinlin.artifacts.schemas.vectors import TrainingSettings
from jinlin.core.arrays import Float32Array
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.vectors.neighbors import normalize_rows
from jinlin.vectors.subwords import compute_subword_vectors
from jinlin.vectors.training.divergence import check_loss
from jinlin.vectors.weights import Word2VecWeights

_SMALL_AND_LARGE_TOKEN_COUNTS = (1e6, 1e7)
# Each pair holds the values for a small and a large corpus. A small one's layers are noisy: averaging
# them helps, whitening would amplify the noise, and unrelated words agree more often by chance.
_OUTPUT_WEIGHTS = (1.0, 0.3)
_WHITENING_POWERS = (0.0, -0.1)
_MIN_SUBWORD_COSINES = (0.2, 0.05)
_SUBWORD_SCALE = 4.8
_RARE_COUNT = 50


def build_vectors(weights: Word2VecWeights, words: Vocabulary, settings: TrainingSettings) -> Float32Array:
    """Return softmax's input layer, or for negative sampling a unit blend of both layers and of subwords."""
    if not np.isfinite(weights.inputs.sum() + weights.outputs.sum()):
        check_loss(np.inf, settings)
    if settings.objective == "softmax":
        return weights.inputs
    log_size, log_limits = np.log(words.counts.sum() + 1), np.log(_SMALL_AND_LARGE_TOKEN_COUNTS)
    output_weight, whitening_power, min_cosine = (
        float(np.interp(log_size, log_limits, pair))
        for pair in (_OUTPUT_WEIGHTS, _WHITENING_POWERS, _MIN_SUBWORD_COSINES)
    )
    vectors = normalize_rows(weights.inputs - weights.inputs.mean(axis=0))
    vectors += output_weight * normalize_rows(weights.outputs - weights.outputs.mean(axis=0))
    vectors = normalize_rows(vectors)
    if settings.subword_weight:
        scale = _SUBWORD_SCALE * settings.subword_weight * (1 + _RARE_COUNT / (_RARE_COUNT + words.counts))
        vectors += scale[:, None].astype(np.float32) * compute_subword_vectors(
            vectors, words.words, min_cosine
        )
        vectors = normalize_rows(vectors)
    return _whiten_vectors(vectors, whitening_power) if whitening_power else vectors


def _whiten_vectors(units: Float32Array, power: float) -> Float32Array:
    """Center `units`, and scale each principal axis by its variance to the `power`."""
    units -= units.mean(axis=0)
    variances, axes = np.linalg.eigh(units.T @ units)
    scales = variances.clip(min=variances.max() * 1e-3) ** power
    return normalize_rows(units @ ((axes * scales) @ axes.T))
