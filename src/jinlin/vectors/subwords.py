"""Share information between words that have character n-grams in common.

The n-gram table is derived from a model's vocabulary alone, so it holds no word below the minimum count,
needs no storage, and also serves imported vectors.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from jinlin.core.arrays import Float32Array, Int64Array, UInt64Array
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.vectors.neighbors import normalize_rows

_MAX_WORD_LENGTH = 40
_BLEND_NGRAM_LENGTHS = range(4, 7)
_AGREEMENT_RAMP = 0.15
_PAIR_BATCH_SIZE = 1024

_INFERENCE_NGRAM_LENGTHS = range(3, 7)
_MAX_INDEXED_WORDS = 300_000
_SIMILARITY_POWER = 3
_QUERY_BATCH_SIZE = 128


def compute_subword_vectors(units: Float32Array, words: Sequence[str], min_cosine: float) -> Float32Array:
    """Return each word's mean, over its n-grams, of the `units` of the other `words` with that n-gram.

    An n-gram counts only as far as the cosine of those other words with the word's own vector exceeds
    `min_cosine`. So `influenza` gains from `influenzae`, and nothing from `influential`.
    """
    spellings = [word if word.isalpha() and word.isascii() else "" for word in words]
    rows, hashes = _hash_ngrams(spellings, _BLEND_NGRAM_LENGTHS)
    incidence = _build_incidence(rows, np.unique(hashes, return_inverse=True)[1], len(words))
    ngram_counts = incidence.sum(axis=1).clip(min=1)
    incidence = incidence[:, incidence.sum(axis=0) > 1]
    sums = incidence.T @ units
    rows, columns = incidence.tocoo().coords
    products = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _PAIR_BATCH_SIZE):
        batch = slice(start, start + _PAIR_BATCH_SIZE)
        products[batch] = np.einsum("ij,ij->i", units[rows[batch]], sums[columns[batch]])
    # The cosine of a unit vector u with s - u, where s is the sum that includes it.
    squared_norms = np.einsum("ij,ij->i", sums, sums)[columns] - 2 * products + 1
    cosines = (products - 1) / np.sqrt(squared_norms.clip(min=1e-6))
    agreement = ((cosines - min_cosine) / _AGREEMENT_RAMP).clip(0, 1)
    weights = incidence.copy()
    weights.data = agreement / (incidence.sum(axis=0)[columns] * ngram_counts[rows])
    weights.eliminate_zeros()
    return np.asarray(weights @ sums - weights.sum(axis=1)[:, None] * units, np.float32)


class SubwordIndex:
    """Infers the vector of an unseen word from the most similarly spelt words of `vocabulary`."""

    def __init__(self, vocabulary: Vocabulary, vectors: Float32Array) -> None:
        words = [word.lower() for word in vocabulary.words[:_MAX_INDEXED_WORDS]]
        self._units = normalize_rows(vectors[: len(words)])
        # A mean of many words would otherwise mostly hold the direction that all words share.
        weights = np.sqrt(vocabulary.counts[: len(words)], dtype=np.float32)
        self._units -= weights @ self._units / max(weights.sum(), 1)
        rows, hashes = _hash_ngrams(words, _INFERENCE_NGRAM_LENGTHS)
        self._hashes, columns = np.unique(hashes, return_inverse=True)
        incidence = _build_incidence(rows, columns, len(words), len(self._hashes) + 1)
        # The last column stands for the n-grams that no word has.
        self._idf = np.log((len(words) + 2) / (incidence.sum(axis=0) + 1)).astype(np.float32)
        self._postings = self._apply_idf(incidence).T.tocsr()

    def infer_vectors(self, words: Sequence[str]) -> Float32Array:
        """Return a unit vector for each of `words`, or zeros if it shares no n-gram with the vocabulary."""
        rows, hashes = _hash_ngrams([word.lower() for word in words], _INFERENCE_NGRAM_LENGTHS)
        columns = np.where(
            np.isin(hashes, self._hashes), np.searchsorted(self._hashes, hashes), len(self._hashes)
        )
        queries = self._apply_idf(_build_incidence(rows, columns, len(words), len(self._idf)))
        vectors = np.empty((len(words), self._units.shape[1]), np.float32)
        for start in range(0, len(words), _QUERY_BATCH_SIZE):
            batch = slice(start, start + _QUERY_BATCH_SIZE)
            vectors[batch] = (queries[batch] @ self._postings).power(_SIMILARITY_POWER) @ self._units
        return normalize_rows(vectors)

    def _apply_idf(self, incidence: Any) -> Any:
        """Return the rows of `incidence`, weighted by IDF and scaled to unit length."""
        weighted = incidence * self._idf
        return (weighted / np.sqrt(weighted.power(2).sum(axis=1)).clip(min=1e-12)[:, None]).tocsr()


def _hash_ngrams(words: Sequence[str], lengths: range) -> tuple[Int64Array, UInt64Array]:
    """Return the index in `words` and the hash of every n-gram of `<word>` whose length is in `lengths`."""
    padded = [f"<{word}>" if 0 < len(word) <= _MAX_WORD_LENGTH else "" for word in words]
    code_points = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(words)), list(map(len, padded)))
    hashes, rows, ngrams = code_points, [], []
    for length in range(2, lengths.stop):
        hashes = hashes[:-1] * np.uint64(0x9E3779B97F4A7C15) + code_points[length - 1 :]
        if length in lengths:
            starts = np.flatnonzero(owners[: len(hashes)] == owners[length - 1 :])
            rows.append(owners[starts])
            ngrams.append(hashes[starts])
    return np.concatenate(rows), np.concatenate(ngrams)


def _build_incidence(rows: Int64Array, columns: Int64Array, row_count: int, column_count: int = 0) -> Any:
    """Return a sparse matrix with ones at (`rows`, `columns`)."""
    shape = row_count, column_count or columns.max(initial=0) + 1
    matrix = csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
    matrix.data[:] = 1
    return matrix
