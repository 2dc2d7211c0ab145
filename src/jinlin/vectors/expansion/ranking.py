"""Score terms as synonyms of a seed term."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from jinlin.core.arrays import Float32Array, Float64Array, Int32Array, Int64Array
from jinlin.corpus.search.index import Occurrences, SearchIndex
from jinlin.vectors.expansion.contexts import ContextFeatures, ContextModel
from jinlin.vectors.expansion.lemmas import LemmaKey, LemmaTable
from jinlin.vectors.expansion.ngrams import MAX_STORED_OCCURRENCES, NgramTable, Spans
from jinlin.vectors.neighbors import normalize_rows

SHORTLIST_SIZE = 500
HUBNESS_NEIGHBOR_COUNT = 10
TYPICAL_HUBNESS = 0.8
MAX_LIST_DISTANCE = 4
MAX_NEARBY_DISTANCE = 100
EXTENSION_PENALTY = 0.2
RARITY_PENALTY = 0.3
_NORM_BATCH_SIZE = 10_000

# From scripts/fit_expansion_weights.py.
WEIGHTS = {
    "composed_cosine": 7.5,
    "context_cosine": 9.1,
    "learned_cosine": 5.1,
    "hubness": -6.9,
    "is_in_model": 1.0,
    "log_count": 0.5,
    "rarity": -2.8,
    "log_count_excess": -1.0,
    "extended": -2.1,
    "log_delimited": 0.4,
    "left_delimited": -2.3,
    "left_difference": -1.9,
    "right_difference": -2.0,
    "overlapping": -5.3,
    "listed": -6.1,
    "nearby": 1.3,
    "shared_fraction": 2.5,
    "has_all_seed_words": -3.3,
    "is_part_of_seed": -5.8,
    "is_single_word": -0.7,
    "stop_word_count": -1.4,
    "min_word_cosine": 2.6,
    "mean_word_cosine": -4.4,
}


Features = dict[str, NDArray[Any]]


class TermVectors(NamedTuple):
    """Terms with their three kinds of unit vector.

    Attributes:
        keys: The lemma ids of each term, padded with zeros.
        composed: The mean of its words' vectors, weighted by their rarity.
        learned: Its own vector in the model, or else that of its contexts.
    """

    keys: Int32Array
    counts: Int64Array
    model_rows: Int64Array
    composed: Float32Array
    learned: Float32Array
    contexts: ContextFeatures
    spans: Spans

    @property
    def blended(self) -> Float32Array:
        """The normalised sum of the three vectors."""
        return normalize_rows(self.composed + self.learned + self.contexts.vectors)


class SynonymRanker:
    """Shortlists the n-grams nearest to a seed, and scores terms by a linear model over `WEIGHTS`."""

    def __init__(self, index: SearchIndex, lemmas: LemmaTable, unit_vectors: Float32Array) -> None:
        self._lemmas, self._unit_vectors = lemmas, unit_vectors
        self.ngrams = NgramTable(index, lemmas)
        self._contexts = ContextModel(index.stream, lemmas, self.ngrams)
        counts = self.ngrams.lemma_counts
        self._idf = (np.log((counts.sum() + 2) / (counts + 1)) * (lemmas.vector_rows > 0)).astype(np.float32)
        batches = np.array_split(self.ngrams.keys, len(self.ngrams) // _NORM_BATCH_SIZE + 1)
        self._norms = np.concatenate(
            [np.linalg.norm(self._sum_word_vectors(keys), axis=1) for keys in batches]
        )
        extended = self._contexts.measure_extension(
            self.ngrams.get_spans(np.arange(len(self.ngrams))), len(self.ngrams)
        )
        self._penalties = (
            EXTENSION_PENALTY * extended + RARITY_PENALTY / np.sqrt(self.ngrams.counts)
        ).astype(np.float32)

    def embed_ngrams(self, ngrams: Int64Array) -> TermVectors:
        """Return the vectors of rows of the n-gram table."""
        table = self.ngrams
        return self._embed_spans(
            table.keys[ngrams], table.counts[ngrams], table.model_rows[ngrams], table.get_spans(ngrams)
        )

    def embed_terms(self, keys: Sequence[LemmaKey], occurrences: Sequence[Occurrences]) -> TermVectors:
        """Return the vectors of any terms, from their `keys` and `occurrences`."""
        padded = np.zeros((len(keys), max(map(len, keys))), np.int32)
        for row, key in zip(padded, keys, strict=True):
            row[: len(key)] = key
        counts = np.array([len(each.starts) for each in occurrences], np.int64)
        starts, stops = [each.starts for each in occurrences], [each.stops for each in occurrences]
        spans = Spans(np.repeat(np.arange(len(keys)), counts), np.concatenate(starts), np.concatenate(stops))
        model_rows = np.array([self._lemmas.model_rows.get(key, -1) for key in keys], np.int64)
        return self._embed_spans(padded, counts, model_rows, spans)

    def shortlist_ngrams(self, seed: TermVectors, size: int) -> Int64Array:
        """Return the `size` n-grams nearest to `seed`, other than those that contain it."""
        target = seed.blended[0]
        word_scores = (self._lemmas.vectors @ target)[self._lemmas.vector_rows] * self._idf
        composed = sum(word_scores.take(column) for column in self.ngrams.columns) / self._norms.clip(
            min=1e-9
        )
        learned = np.append(self._unit_vectors @ target, -np.inf)[self.ngrams.model_rows]
        scores = np.maximum(composed, learned) - self._penalties
        key = seed.keys[0]
        for start in range(len(self.ngrams.columns) - len(key) + 1 if key.all() else 0):
            rows = np.flatnonzero(self.ngrams.columns[start] == key[0])
            scores[rows[(self.ngrams.keys[rows, start : start + len(key)] == key).all(axis=1)]] = -np.inf
        nearest = (
            np.sort(np.argpartition(-scores, size)[:size]) if size < len(scores) else np.arange(len(scores))
        )
        return np.asarray(nearest[np.isfinite(scores[nearest])])

    def compute_features(self, seed: TermVectors, terms: TermVectors) -> Features:
        """Return each feature of `WEIGHTS` for each of `terms`."""
        count_ratios = (terms.counts + 1) / (seed.counts[0] + 1)
        overlapping, listed, nearby = _measure_proximity(seed.spans, terms.spans, len(terms.keys))
        contexts = terms.contexts
        return {
            "composed_cosine": terms.composed @ seed.composed[0],
            "context_cosine": contexts.vectors @ seed.contexts.vectors[0],
            "learned_cosine": terms.learned @ seed.learned[0],
            "hubness": self._measure_hubness(contexts.vectors),
            "is_in_model": terms.model_rows >= 0,
            "log_count": np.log(terms.counts.clip(1, 2000)),
            "rarity": 1 / np.sqrt(terms.counts.clip(1, MAX_STORED_OCCURRENCES)),
            "log_count_excess": np.log(count_ratios).clip(min=0),
            "extended": contexts.extended,
            "log_delimited": np.log(contexts.delimited + 0.02),
            "left_delimited": contexts.left_delimited,
            "left_difference": abs(contexts.left_delimited - seed.contexts.left_delimited[0]),
            "right_difference": abs(contexts.right_delimited - seed.contexts.right_delimited[0]),
            "overlapping": overlapping,
            # Authors list related terms together, but rarely synonyms.
            "listed": np.sqrt((listed * count_ratios).clip(max=1)),
            "nearby": np.sqrt(nearby),
            **self._compare_words(seed.keys[0], terms.keys),
        }

    def score_terms(self, seed: TermVectors, terms: TermVectors) -> Float64Array:
        """Return the score of each of `terms` as a synonym of `seed`."""
        features = self.compute_features(seed, terms)
        return np.asarray(np.sum([weight * features[name] for name, weight in WEIGHTS.items()], axis=0))

    def _compare_words(self, seed_key: Int32Array, keys: Int32Array) -> Features:
        seed_words = np.unique(seed_key[self._lemmas.is_content[seed_key]])
        is_content, idf = self._lemmas.is_content[keys], self._idf[keys]
        is_shared = keys[:, :, None] == seed_words
        shared_fraction = is_shared.any(axis=1).sum(axis=1) / max(len(seed_words), 1)
        nearest_cosines = (self._get_word_vectors(keys) @ self._get_word_vectors(seed_words).T).max(
            axis=2, initial=0
        )
        return {
            "shared_fraction": shared_fraction,
            "has_all_seed_words": shared_fraction == 1,
            "is_part_of_seed": (is_shared.any(axis=2) == is_content).all(axis=1) & (shared_fraction < 1),
            "is_single_word": is_content.sum(axis=1) == 1,
            "stop_word_count": (keys > 0).sum(axis=1) - is_content.sum(axis=1),
            "min_word_cosine": np.where(idf > 0, nearest_cosines, 1).min(axis=1),
            "mean_word_cosine": (nearest_cosines * idf).sum(axis=1) / idf.sum(axis=1).clip(min=1e-9),
        }

    @staticmethod
    def _measure_hubness(vectors: Float32Array) -> Float32Array:
        """Return each vector's mean cosine with its nearest others. A hub is near any seed."""
        cosines = vectors @ vectors[:: len(vectors) // (2 * SHORTLIST_SIZE) + 1].T
        if cosines.shape[1] <= HUBNESS_NEIGHBOR_COUNT:
            return np.full(len(vectors), TYPICAL_HUBNESS, np.float32)
        return np.asarray(np.sort(cosines, axis=1)[:, -HUBNESS_NEIGHBOR_COUNT - 1 : -1].mean(axis=1))

    def _embed_spans(
        self, keys: Int32Array, counts: Int64Array, model_rows: Int64Array, spans: Spans
    ) -> TermVectors:
        contexts = self._contexts.describe_terms(spans, len(keys))
        composed = normalize_rows(self._sum_word_vectors(keys))
        # A term that never occurs has only its words, and a rare word has only its contexts.
        contexts = contexts._replace(vectors=np.where(counts[:, None] > 0, contexts.vectors, composed))
        composed = np.where(composed.any(axis=1, keepdims=True), composed, contexts.vectors)
        learned = np.where(model_rows[:, None] >= 0, self._unit_vectors[model_rows], contexts.vectors)
        return TermVectors(keys, counts, model_rows, composed, learned, contexts, spans)

    def _get_word_vectors(self, lemma_ids: Int32Array) -> Float32Array:
        return np.asarray(self._lemmas.vectors[self._lemmas.vector_rows[lemma_ids]])

    def _sum_word_vectors(self, keys: Int32Array) -> Float32Array:
        is_known = self._idf[keys] > 0
        offsets = np.append(0, np.cumsum(is_known.sum(axis=1))).astype(np.int32)
        entries = self._idf[keys[is_known]], self._lemmas.vector_rows[keys[is_known]], offsets
        return np.asarray(csr_array(entries, (len(keys), len(self._lemmas.vectors))) @ self._lemmas.vectors)


def _measure_proximity(seed: Spans, terms: Spans, term_count: int) -> list[Float64Array]:
    """Return the fractions of each term's occurrences that overlap, adjoin and are near the seed's."""
    following = np.searchsorted(seed.stops, terms.starts, "right")
    distances = np.minimum(
        np.append(seed.starts, np.inf)[following] - terms.stops,
        terms.starts - np.append(-np.inf, seed.stops)[following],
    )
    counts = np.bincount(terms.owners, minlength=term_count).clip(min=1)
    is_listed = (distances > 0) & (distances <= MAX_LIST_DISTANCE)
    bands = distances < 0, is_listed, (distances > MAX_LIST_DISTANCE) & (distances < MAX_NEARBY_DISTANCE)
    return [np.bincount(terms.owners, band, term_count) / counts for band in bands]
