"""Describe terms by the words around their occurrences."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from jinlin.core.arrays import Float32Array, Float64Array, Int32Array, Int64Array
from jinlin.corpus.sentinels import GAP
from jinlin.vectors.expansion.lemmas import LemmaTable
from jinlin.vectors.expansion.ngrams import NgramTable, Spans
from jinlin.vectors.neighbors import normalize_rows

WINDOW = 6
FREQUENCY_SMOOTHING = 1e-4
"""A context word with relative frequency p has the weight `a / (a + p)`."""
MAX_DESCRIBED_OCCURRENCES = 1000
MAX_FITTED_WORDS = 5000
RIDGE_PENALTY = 1.0


class ContextFeatures(NamedTuple):
    """A row for each term.

    Attributes:
        vectors: The unit vector that its contexts predict.
        delimited: The fraction of its occurrences with no content word on either side.
        left_delimited: The fraction with no content word on the left.
        right_delimited: Likewise, on the right.
        extended: The largest fraction with one and the same content word on one side. High for a fragment.
    """

    vectors: Float32Array
    delimited: Float64Array
    left_delimited: Float64Array
    right_delimited: Float64Array
    extended: Float64Array


class ContextModel:
    """A linear map from a mean context vector to a word vector, fitted on the frequent single words."""

    def __init__(self, stream: Int32Array, lemmas: LemmaTable, ngrams: NgramTable) -> None:
        self._stream, self._lemmas = stream, lemmas
        frequencies = ngrams.lemma_counts / max(ngrams.lemma_counts.sum(), 1)
        self._weights = (FREQUENCY_SMOOTHING / (FREQUENCY_SMOOTHING + frequencies)).astype(np.float32)
        words = np.flatnonzero(ngrams.keys[:, 1] == 0)
        words = words[np.argsort(-ngrams.counts[words], kind="stable")[:MAX_FITTED_WORDS]]
        spans = ngrams.get_spans(words)
        means = self._average_contexts(spans.owners, self._read_contexts(spans), len(words))
        self._center = means.sum(axis=0) / max(len(means), 1)
        inputs, targets = (
            normalize_rows(means - self._center),
            lemmas.vectors[lemmas.vector_rows[ngrams.keys[words, 0]]],
        )
        penalty = RIDGE_PENALTY * np.eye(inputs.shape[1], dtype=np.float32)
        self._matrix = np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ targets)

    def describe_terms(self, spans: Spans, term_count: int) -> ContextFeatures:
        """Return the features of `term_count` terms with the occurrences `spans`. A term may have none."""
        spans = _thin_spans(spans, term_count)
        contexts = self._read_contexts(spans)
        counts = np.bincount(spans.owners, minlength=term_count)
        means = self._average_contexts(spans.owners, contexts, term_count)
        vectors = normalize_rows((means - self._center) @ self._matrix) * (counts > 0)[:, None]
        left, right = contexts[:, 0], contexts[:, WINDOW]
        is_left, is_right = ~self._lemmas.is_content[left], ~self._lemmas.is_content[right]
        delimited, left_delimited, right_delimited = (
            np.bincount(spans.owners, flags, term_count) / counts.clip(min=1)
            for flags in (is_left & is_right, is_left, is_right)
        )
        extended = self.measure_extension(spans, term_count)
        return ContextFeatures(vectors, delimited, left_delimited, right_delimited, extended)

    def measure_extension(self, spans: Spans, term_count: int) -> Float64Array:
        """Return `ContextFeatures.extended` alone, which is cheap enough for every n-gram."""
        maxima = []
        for positions in (spans.starts - 1, spans.stops):
            neighbors = self._lemmas.form_lemmas[self._stream[positions]]
            is_content = self._lemmas.is_content[neighbors]
            maxima.append(_count_commonest(spans.owners[is_content], neighbors[is_content], term_count))
        return np.asarray(np.maximum(*maxima) / np.bincount(spans.owners, minlength=term_count).clip(min=1))

    def _read_contexts(self, spans: Spans) -> Int32Array:
        """Return `WINDOW` lemmas to the left and then to the right, nearest first, within the sentence."""
        steps = np.arange(WINDOW)
        positions = np.stack([spans.starts[:, None] - 1 - steps, spans.stops[:, None] + steps], axis=1)
        forms = self._stream.take(positions, mode="wrap")  # The stream ends with a sentinel.
        is_outside = np.logical_or.accumulate((forms < 0) & (forms != GAP), axis=2)
        return np.asarray(self._lemmas.form_lemmas[np.where(is_outside, GAP, forms)].reshape(-1, 2 * WINDOW))

    def _average_contexts(self, owners: Int64Array, contexts: Int32Array, term_count: int) -> Float32Array:
        rows = self._lemmas.vector_rows[contexts]
        is_known = rows > 0
        offsets = np.append(0, np.cumsum(np.bincount(owners, is_known.sum(axis=1), term_count))).astype(
            np.int32
        )
        shape = term_count, len(self._lemmas.vectors)
        matrix = csr_array((self._weights[contexts[is_known]], rows[is_known], offsets), shape)
        counts = np.bincount(owners, minlength=term_count).clip(min=1).astype(np.float32)
        return np.asarray(matrix @ self._lemmas.vectors / counts[:, None])


def _thin_spans(spans: Spans, term_count: int) -> Spans:
    steps = np.bincount(spans.owners, minlength=term_count) // MAX_DESCRIBED_OCCURRENCES + 1
    if steps.max(initial=1) == 1:
        return spans
    is_kept = np.arange(len(spans.owners)) % steps[spans.owners] == 0
    return Spans(*(column[is_kept] for column in spans))


def _count_commonest(owners: Int64Array, values: Int32Array, owner_count: int) -> Int64Array:
    """Return how often each owner's commonest value occurs."""
    pairs, counts = np.unique(owners << 32 | values, return_counts=True)
    maxima = np.zeros(owner_count, np.int64)
    np.maximum.at(maxima, pairs >> 32, counts)
    return maxima
