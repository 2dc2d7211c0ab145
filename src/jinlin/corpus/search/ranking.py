"""Rank records by BM25, pseudo-relevance feedback, and the cosine of word vector sums."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jinlin import text
from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.core.arrays import Float32Array, Int32Array, Int64Array
from jinlin.corpus.search import kernels
from jinlin.corpus.search.analysis import POSSESSIVE, normalize_form, split_forms
from jinlin.corpus.search.index import SearchIndex
from jinlin.corpus.search.postings import ABSTRACT_MASK, TITLE_SHIFT
from jinlin.corpus.search.query import DESIGNATOR, WILDCARD, Group, iterate_phrases
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.text.terminology import NEVER_ACRONYMS
from jinlin.text.unicode import HAN

if TYPE_CHECKING:
    from jinlin.corpus.search.protocols import SearchableCorpus

BM25_K1, BM25_B = 1.5, 0.75
TITLE_WEIGHT = 2
FEEDBACK_RECORD_COUNT, FEEDBACK_STEM_COUNT = 4, 40
FEEDBACK_WEIGHT, QUERY_COSINE_WEIGHT, FEEDBACK_COSINE_WEIGHT = 0.7, 0.7, 0.5
RERANK_DEPTH = 200
DERIVATIVE_WEIGHT = 0.5
_MIN_ROOT_LENGTH, _MAX_ENDING_LENGTH = 6, 3
_CENTROID_SAMPLE_SIZE = 1000
_TYPICAL_RECORD_LENGTH = 150

_COUNTS = np.arange(256)
_FREQUENCIES_BY_COUNT = (TITLE_WEIGHT * (_COUNTS >> TITLE_SHIFT) + (_COUNTS & ABSTRACT_MASK)).astype(np.uint8)
_HAN_CHARACTER = re.compile(f"[{HAN}]")


class WeightedWord(NamedTuple):
    """Forms that count as one word, which `record_count` records have."""

    forms: Int32Array
    record_count: int
    weight: float = 1.0


class LexicalScorer:
    """Computes the BM25 score of every record."""

    def __init__(self, index: SearchIndex) -> None:
        self._index = index
        self._stem_record_counts = index.arrays.read_array(schema.STEM_RECORD_COUNTS)
        lengths = np.diff(index.record_offsets) + (TITLE_WEIGHT - 1) * index.title_lengths
        self._length_norms = (BM25_K1 * (1 - BM25_B + BM25_B * lengths / lengths.mean())).astype(np.float32)

    def score_boolean_query(self, query: Group) -> Float32Array:
        """Score the words that `query` asks for, as written."""
        patterns = dict.fromkeys(pattern for phrase in iterate_phrases(query) for pattern in phrase.patterns)
        words = (self._index.find_forms(pattern) for pattern in patterns if pattern not in text.STOP_WORDS)
        return self._score_words(
            WeightedWord(forms, self._index.postings.count_postings(forms)) for forms in words
        )

    def score_text(self, query: str) -> Float32Array:
        """Score the stems of `query`, and its pairs that form a term: `vitamin A`, or two Han characters."""
        scores = self._score_words(
            word for form in select_query_forms(query) for word in self._expand_form(form)
        )
        for pair in _find_term_pairs(query):
            words = [self._index.find_forms(normalize_form(form)) for form in pair]
            occurrences = self._index.find_occurrences(words, self._index.find_candidates(words))
            records, counts = np.unique(occurrences.records, return_counts=True)
            scores[records] += (
                self._compute_idf(len(records))
                * (BM25_K1 + 1)
                * counts
                / (counts + self._length_norms[records])
            )
        return scores

    def score_feedback(self, records: Int64Array, weights: Float32Array) -> Float32Array:
        """Score the stems that best characterise `records`."""
        stem_lists, value_lists = [], []
        form_stems, offsets = self._index.arrays.read_array(schema.FORM_STEMS), self._index.record_offsets
        for record, weight in zip(records.tolist(), weights.tolist(), strict=True):
            forms = self._index.stream[offsets[record] : offsets[record + 1]]
            forms = np.concatenate(
                [forms, *[forms[: self._index.title_lengths[record]]] * (TITLE_WEIGHT - 1)]
            )
            stems, counts = np.unique(form_stems[forms[forms >= 0]], return_counts=True)
            values = (
                self._compute_idf(self._stem_record_counts[stems])
                * counts
                / (counts + self._length_norms[record])
            )
            stem_lists.append(stems)
            value_lists.append(weight * values / max(float(np.linalg.norm(values)), 1e-9))
        stems, inverse = np.unique(np.concatenate(stem_lists), return_inverse=True)
        totals = np.bincount(inverse, np.concatenate(value_lists)) * (self._stem_record_counts[stems] > 1)
        words = []
        for row in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist():
            stem = self._index.stems.get_string(stems[row])
            if stem not in text.STOP_WORDS and not text.is_number(stem):
                words.append(self._get_stem_word(int(stems[row]))._replace(weight=totals[row]))
                if len(words) == FEEDBACK_STEM_COUNT:
                    break
        return self._score_words(words)

    def _expand_form(self, form: str) -> Iterator[WeightedWord]:
        """Yield the stem of `form`, then the derivatives that stemming misses: `asthmatic` for `asthma`."""
        word, term = self._find_word(form), normalize_form(form)
        yield word
        if len(term) >= _MIN_ROOT_LENGTH and term.isalpha():
            root = term[: max(_MIN_ROOT_LENGTH, len(term) - _MAX_ENDING_LENGTH)]
            forms = np.setdiff1d(self._index.find_forms(root + WILDCARD), word.forms).astype(np.int32)
            yield WeightedWord(
                forms, word.record_count + self._index.postings.count_postings(forms), DERIVATIVE_WEIGHT
            )

    def _find_word(self, form: str) -> WeightedWord:
        term = normalize_form(form)
        if form.isupper() and term in text.STOP_WORDS:  # An acronym, such as ALL.
            forms = self._index.find_forms(term)
            forms = forms[np.array([self._index.get_form(each) == form for each in forms.tolist()], np.bool_)]
            return WeightedWord(forms, self._index.postings.count_postings(forms))
        return self._get_stem_word(self._index.find_stem(term))

    def _get_stem_word(self, stem: int | None) -> WeightedWord:
        return WeightedWord(
            self._index.get_stem_forms(stem), 0 if stem is None else self._stem_record_counts[stem]
        )

    def _compute_idf(self, record_counts: int | Int64Array) -> Float32Array:
        total = len(self._length_norms)
        return np.asarray(np.log((total + 1) / (np.minimum(record_counts, total) + 0.5)), np.float32)

    def _score_words(self, words: Iterable[WeightedWord]) -> Float32Array:
        listed = list(words)
        forms = np.concatenate([np.empty(0, np.int32), *(word.forms for word in listed)])
        offsets = np.cumsum([0, *(len(word.forms) for word in listed)])
        idf = self._compute_idf(np.array([word.record_count for word in listed], np.int64))
        weights = idf * np.array([word.weight * (BM25_K1 + 1) for word in listed], np.float32)
        return kernels.compute_bm25_scores(
            self._index.postings, forms, offsets, weights, _FREQUENCIES_BY_COUNT, self._length_norms
        )


def select_query_forms(query: str) -> list[str]:
    """Return the forms of `query` without its stop words, unless it has nothing else."""
    forms = [form for form in split_forms(query) if form and form != POSSESSIVE]

    def is_content(form: str) -> bool:
        is_acronym = len(form) > 1 and form.isupper() and form.lower() not in NEVER_ACRONYMS
        return form.lower() not in text.STOP_WORDS or (is_acronym and not query.isupper())

    return list(filter(is_content, forms)) or forms


def _find_term_pairs(query: str) -> Iterator[tuple[str, str]]:
    for first, second in dict.fromkeys(pairwise(split_forms(query))):
        if not first or not second:
            continue
        is_designator = DESIGNATOR.fullmatch(second) and first.lower() not in text.STOP_WORDS
        if is_designator or (_HAN_CHARACTER.match(first) and _HAN_CHARACTER.match(second)):
            yield first, second


class RecordEmbedder:
    """Represents records and queries by frequency-weighted sums of word vectors."""

    def __init__(self, corpus: "SearchableCorpus", vectors: Float32Array, tokenizer: Tokenizer) -> None:
        self._corpus, self._vectors, self._tokenizer = (
            corpus,
            np.ascontiguousarray(vectors, np.float32),
            tokenizer,
        )
        vocabulary, words = tokenizer.vocabulary, corpus.words.head(corpus.vocabulary_size)
        rows = np.array(
            [vocabulary.get_index(word) if word in vocabulary else -1 for word in words.words], np.int32
        )
        norms = np.sqrt(np.einsum("ij,ij->i", self._vectors, self._vectors)).clip(min=1e-12)
        idf = np.log1p(corpus.token_count / words.counts.clip(min=1) / _TYPICAL_RECORD_LENGTH)
        self._words, self._rows = words, rows.clip(min=0)
        self._weights = (idf / norms[rows] * (rows >= 0)).astype(np.float32)

    def embed_query(self, query: str) -> Float32Array:
        """Return a unit vector, or zeros if no word of `query` has a vector."""
        ids = self._words.get_indices(self._tokenizer.tokenize(query))
        return _normalize_rows(self._weights[ids] @ self._vectors[self._rows[ids]])

    def embed_records(self, records: Int64Array) -> Float32Array:
        """Return a unit vector for each record, after subtracting what all records have in common."""
        sums = self._sum_vectors(records)
        return _normalize_rows(sums - self._centroid * sums.any(axis=1, keepdims=True))

    @cached_property
    def _centroid(self) -> Float32Array:
        count = len(self._corpus.records)
        return np.asarray(
            self._sum_vectors(np.arange(0, count, -(-count // _CENTROID_SAMPLE_SIZE))).mean(axis=0)
        )

    def _sum_vectors(self, records: Int64Array) -> Float32Array:
        offsets = self._corpus.record_token_offsets
        bounds = np.column_stack([offsets[records], offsets[records + 1]])
        return _normalize_rows(
            kernels.embed_records(self._corpus.tokens, bounds, self._rows, self._weights, self._vectors)
        )


def rank_by_text(
    scorer: LexicalScorer, embedder: RecordEmbedder, query: str, examples: Int64Array
) -> Float32Array:
    """Score every record for `query`. `examples` replace the top records as feedback, if there are any."""
    scores, query_vector = _scale_to_one(scorer.score_text(query)), embedder.embed_query(query)
    weights = np.ones(len(examples), np.float32)
    if not len(examples):
        top = select_top(scores, RERANK_DEPTH // 2)
        if not len(top):
            return scores
        first_scores = scores[top] + QUERY_COSINE_WEIGHT * (embedder.embed_records(top) @ query_vector)
        best = np.argsort(-first_scores, kind="stable")[:FEEDBACK_RECORD_COUNT]
        examples, weights = top[best], np.exp(first_scores[best] - first_scores[best[0]])
    scores += np.square(np.square(scores))  # So that feedback seldom displaces the closest matches.
    scores += FEEDBACK_WEIGHT * _scale_to_one(scorer.score_feedback(examples, weights))
    feedback_vector = _normalize_rows(weights @ embedder.embed_records(examples))
    return _rerank_top(
        embedder, scores, QUERY_COSINE_WEIGHT * query_vector + FEEDBACK_COSINE_WEIGHT * feedback_vector
    )


def rank_by_examples(
    scorer: LexicalScorer, embedder: RecordEmbedder, examples: Int64Array, candidates: Int32Array | None
) -> Float32Array:
    """Score `candidates`, or all records, by their similarity to `examples`."""
    weights = np.ones(len(examples), np.float32)
    scores = scorer.score_feedback(examples, weights)
    scores[examples] = 0
    if candidates is not None:
        scores *= np.bincount(candidates, minlength=len(scores))
    return _rerank_top(
        embedder, _scale_to_one(scores), _normalize_rows(weights @ embedder.embed_records(examples))
    )


def select_top(scores: Float32Array, count: int) -> Int64Array:
    """Return the indices of up to `count` positive scores, descending. Ties keep their order."""
    # The count-th best of a sample is a lower bound, which leaves few scores to sort.
    sample = scores[:: max(round((len(scores) / max(count, 1)) ** 0.5), 1)]
    bound = np.partition(sample, -count)[-count] if 0 < count < len(sample) else 0
    indices = np.flatnonzero(scores >= bound if bound > 0 else scores > 0)
    values = scores[indices]
    if 0 < count < len(indices):
        indices = indices[values >= np.partition(values, -count)[-count]]
    return indices[np.argsort(-scores[indices], kind="stable")[:count]]


def _rerank_top(embedder: RecordEmbedder, scores: Float32Array, target: Float32Array) -> Float32Array:
    top = select_top(scores, RERANK_DEPTH)
    scores[top] += (embedder.embed_records(top) @ target).clip(min=0)
    return scores


def _scale_to_one(scores: Float32Array) -> Float32Array:
    scores /= max(scores.max(), np.float32(1e-9))
    return scores


def _normalize_rows(vectors: Float32Array) -> Float32Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12))
