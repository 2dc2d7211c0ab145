"""Continue a trained or imported model on new text.

The new text is trained from the old model's weights, and the result is mapped back into the old space.
A word that the new text lacks keeps its vector. A shared word moves in proportion to its new evidence.
"""

import numpy as np

from jinlin.artifacts.schemas.vectors import TrainingSettings
from jinlin.core.arrays import Float32Array, Int64Array
from jinlin.core.errors import InputError
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.vectors.neighbors import normalize_rows
from jinlin.vectors.training.data import WarmStart
from jinlin.vectors.vector_space import VectorSpace
from jinlin.vectors.weights import Word2VecWeights

_IMPORTED_COUNT = 200
"""The evidence that an imported word with no count is assumed to have, at least."""
_INITIAL_NORMS = {"negative": (3.0, 1.0), "softmax": (1.0, 3.0)}
"""The lengths of the input and the output weights that are derived from finished vectors."""
_RIDGE = 0.1
_ABSENT_BIAS = -30.0


class Continuation:
    """Extends `base` by the vocabulary `new_words`. `words` is their union, by descending count."""

    def __init__(self, base: VectorSpace, new_words: Vocabulary, settings: TrainingSettings) -> None:
        self._base, self._settings, self._new_size = base, settings, len(new_words)
        self._shared_rows = np.flatnonzero([word in base.words for word in new_words.words])
        if not len(self._shared_rows):
            raise InputError(
                "The text shares no word with the {@init} model, so nothing relates their vectors",
                "Give text in that model's language, or leave out {@init}.",
            )
        self._shared_base_rows = np.array(base.words.get_indices(new_words.words), np.int64)
        self._kept_base_rows = np.setdiff1d(np.arange(len(base)), self._shared_base_rows)
        counts = np.concatenate([new_words.counts, base.words.counts[self._kept_base_rows]])
        counts[self._shared_rows] += base.words.counts[self._shared_base_rows]
        kept_words = [base.words.words[row] for row in self._kept_base_rows.tolist()]
        words, self._order = new_words.words + kept_words, np.argsort(-counts, kind="stable")
        self.words = Vocabulary([words[row] for row in self._order.tolist()], counts[self._order])

    def build_warm_start(self) -> WarmStart:
        """Return the initial weights of the words that both vocabularies have."""
        return WarmStart(self._shared_rows, *self._get_base_layers(self._shared_base_rows))

    def merge_vectors(self, new_vectors: Float32Array, new_counts: Int64Array) -> Float32Array:
        """Return a vector for each of `words`, given those trained on text with `new_counts`."""
        base, rows = self._base, self._shared_rows
        old_units, new_units = base.get_unit_vectors(self._shared_base_rows), normalize_rows(new_vectors)
        old_counts, new_counts = base.words.counts[self._shared_base_rows], new_counts[rows]
        old_counts = np.where(old_counts > 0, old_counts, np.maximum(2 * new_counts, _IMPORTED_COUNT))
        reliability = np.log1p(np.minimum(old_counts, new_counts)).astype(np.float32)
        units = normalize_rows(new_units @ _fit_linear_map(new_units[rows], old_units, reliability))
        new_fraction = (new_counts / (new_counts + old_counts))[:, None]
        units[rows] = normalize_rows(old_units + new_fraction * (units[rows] - old_units))
        old_norms = np.linalg.norm(base.vectors, axis=1)
        norms = np.full(self._new_size, np.median(old_norms), np.float32)
        norms[rows] = old_norms[self._shared_base_rows]
        return np.concatenate([units * norms[:, None], base.vectors[self._kept_base_rows]])[self._order]

    def merge_weights(self, new_weights: Word2VecWeights) -> Word2VecWeights:
        """Return weights for each of `words`. A word that the new text lacks is never its context."""
        bias = np.full(len(self._kept_base_rows), _ABSENT_BIAS, np.float32)
        kept = (*self._get_base_layers(self._kept_base_rows), bias)
        return Word2VecWeights(
            *(np.concatenate(pair)[self._order] for pair in zip(new_weights, kept, strict=True))
        )

    def _get_base_layers(self, rows: Int64Array) -> tuple[Float32Array, Float32Array]:
        """Return the input and output weights of `rows`, or an equivalent derived from the vectors."""
        weights, settings = self._base.weights, self._base.provenance.settings
        if weights is not None and settings is not None and settings.objective == self._settings.objective:
            return weights.inputs[rows], weights.outputs[rows]
        units = self._base.get_unit_vectors(rows)
        input_norm, output_norm = _INITIAL_NORMS[self._settings.objective]
        return input_norm * units, output_norm * units


def _fit_linear_map(source: Float32Array, target: Float32Array, weights: Float32Array) -> Float32Array:
    """Return the weighted least-squares map from `source` to `target`, regularized toward the identity."""
    penalty = _RIDGE * np.eye(source.shape[1], dtype=np.float32)
    weighted = source.T * weights
    return np.linalg.solve(weighted @ source + penalty, weighted @ target + penalty).astype(np.float32)
