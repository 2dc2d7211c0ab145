"""Count the frequent n-grams of a corpus, which are the candidate terms."""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import BoolArray, Int32Array, Int64Array
from jinlin.corpus.search.index import SearchIndex
from jinlin.vectors.expansion.lemmas import BOUNDARY, SKIPPED, LemmaKey, LemmaTable

MAX_NGRAM_LENGTH = 6
MAX_SAMPLE_TOKENS = 20_000_000
MAX_STORED_OCCURRENCES = 48
_SAMPLE_BLOCK_TOKENS = 100_000
_TOKENS_PER_MIN_COUNT = 4_000_000
_MAX_SMALL_CORPUS_TOKENS = 100_000


class Spans(NamedTuple):
    """Occurrences in the index's stream. `owners` numbers the term of each, and ascends."""

    owners: Int64Array
    starts: Int64Array
    stops: Int64Array


class _Level(NamedTuple):
    """The n-grams of one length. `positions` holds a sample of each one's occurrences in turn."""

    keys: Int32Array
    counts: Int64Array
    model_rows: Int64Array
    positions: Int64Array


class NgramTable:
    """Every frequent n-gram that starts and ends with a content word, or is a phrase of the model.

    Attributes:
        keys: The lemma ids of each n-gram, padded with `BOUNDARY`.
        columns: `keys` transposed.
        counts: Its occurrences in the sample.
        model_rows: Its row in the model, or -1.
        lemma_counts: The occurrences of each lemma in the sample.
    """

    def __init__(self, index: SearchIndex, lemmas: LemmaTable) -> None:
        positions = _sample_positions(len(index.stream))
        stream = lemmas.form_lemmas[index.stream[positions]]
        positions, stream = positions[stream != SKIPPED], stream[stream != SKIPPED]
        stream[:-1][np.diff(positions) > 2] = BOUNDARY  # The end of a sampled block.
        self.lemma_counts = np.bincount(stream, minlength=len(lemmas.names))
        min_count = 2 if len(stream) < _MAX_SMALL_CORPUS_TOKENS else 3 + len(stream) // _TOKENS_PER_MIN_COUNT
        is_frequent = self.lemma_counts >= min_count
        stream = np.append(
            np.where(is_frequent[stream], stream, BOUNDARY), np.full(MAX_NGRAM_LENGTH, BOUNDARY)
        )
        levels = list(_count_levels(stream.astype(np.int32), lemmas, min_count))

        self.keys = np.concatenate([level.keys for level in levels])
        self.columns = np.ascontiguousarray(self.keys.T)
        self.counts = np.concatenate([level.counts for level in levels])
        self.model_rows = np.concatenate([level.model_rows for level in levels])
        self._offsets = np.append(0, np.cumsum(self.counts.clip(max=MAX_STORED_OCCURRENCES)))
        self._starts = np.concatenate([positions[level.positions] for level in levels])
        self._stops = np.concatenate(
            [positions[level.positions + extra] + 1 for extra, level in enumerate(levels)]
        )

    def __len__(self) -> int:
        return len(self.keys)

    def get_keys(self, ngrams: Int64Array) -> list[LemmaKey]:
        return [tuple(filter(None, key)) for key in self.keys[ngrams].tolist()]

    def find_ngram(self, key: LemmaKey) -> Int64Array:
        """Return the row of `key` in an array, which is empty if it is not a frequent n-gram."""
        if len(key) > MAX_NGRAM_LENGTH:
            return np.empty(0, np.int64)
        rows = np.flatnonzero(self.columns[0] == key[0])
        return np.asarray(
            rows[(self.keys[rows] == key + (BOUNDARY,) * (MAX_NGRAM_LENGTH - len(key))).all(axis=1)]
        )

    def get_spans(self, ngrams: Int64Array) -> Spans:
        """Return the stored occurrences of each of `ngrams`."""
        owners, ordinals = _enumerate_groups(self._offsets[ngrams + 1] - self._offsets[ngrams])
        slots = self._offsets[ngrams][owners] + ordinals
        return Spans(owners, self._starts[slots], self._stops[slots])


def _sample_positions(token_count: int) -> Int64Array:
    """Return every position of a small stream, or evenly spaced blocks of a large one."""
    if token_count <= MAX_SAMPLE_TOKENS:
        return np.arange(token_count)
    block_count = MAX_SAMPLE_TOKENS // _SAMPLE_BLOCK_TOKENS
    starts = np.arange(block_count) * (token_count // block_count)
    return np.ravel(starts[:, None] + np.arange(_SAMPLE_BLOCK_TOKENS))


def _count_levels(stream: Int32Array, lemmas: LemmaTable, min_count: int) -> Iterator[_Level]:
    """Extend the frequent n-grams by one lemma at a time. A rare n-gram has no frequent extension."""
    can_start = lemmas.is_content.copy()
    can_start[[key[0] for key in lemmas.model_rows if len(key) > 1]] = True
    positions = np.flatnonzero(can_start[stream])
    prefixes = np.zeros(len(positions), np.int64)
    for length in range(1, MAX_NGRAM_LENGTH + 1):
        following = stream[positions + length - 1]
        is_extended = following != BOUNDARY
        codes = prefixes[is_extended] * len(lemmas.names) + following[is_extended]
        codes, positions = _sort_by_code(codes, positions[is_extended])
        firsts = np.flatnonzero(np.diff(codes, prepend=-1))
        counts = np.diff(firsts, append=len(codes))
        is_frequent = counts >= min_count
        keys = np.zeros((np.count_nonzero(is_frequent), MAX_NGRAM_LENGTH), np.int32)
        keys[:, :length] = stream[positions[firsts[is_frequent], None] + np.arange(length)]
        key_tuples = zip(*keys.T[:length].tolist(), strict=True)
        model_rows = np.fromiter(map(lemmas.model_rows.get, key_tuples, repeat(-1)), np.int64, len(keys))
        is_term = _select_terms(keys, length, lemmas, model_rows >= 0)
        term_firsts, term_counts = firsts[is_frequent][is_term], counts[is_frequent][is_term]
        yield _Level(
            keys[is_term],
            term_counts,
            model_rows[is_term],
            positions[_sample_groups(term_firsts, term_counts)],
        )
        positions = positions[np.repeat(is_frequent, counts)]
        prefixes = np.repeat(np.arange(len(keys)), counts[is_frequent])


def _sort_by_code(codes: Int64Array, positions: Int64Array) -> tuple[Int64Array, Int64Array]:
    """Sort both arrays by code and then by position."""
    position_bits = int(positions.max(initial=0)).bit_length()
    if int(codes.max(initial=0)).bit_length() + position_bits > 63:
        order = np.lexsort((positions, codes))
        return codes[order], positions[order]
    packed = np.sort(codes << position_bits | positions)  # Several times faster than an indirect sort.
    return packed >> position_bits, packed & ((1 << position_bits) - 1)


def _select_terms(keys: Int32Array, length: int, lemmas: LemmaTable, is_in_model: BoolArray) -> BoolArray:
    """An n-gram of Han characters is a term only if the model has it as a word."""
    has_content_ends = lemmas.is_content[keys[:, 0]] & lemmas.is_content[keys[:, length - 1]]
    is_term = is_in_model | (has_content_ends & ~lemmas.is_han[keys].any(axis=1))
    return np.asarray(is_term & lemmas.vector_rows[keys].any(axis=1))


def _sample_groups(firsts: Int64Array, counts: Int64Array) -> Int64Array:
    """Return up to `MAX_STORED_OCCURRENCES` evenly spaced indices from each run of `counts` at `firsts`."""
    sizes = counts.clip(max=MAX_STORED_OCCURRENCES)
    groups, ordinals = _enumerate_groups(sizes)
    return np.asarray(firsts[groups] + ordinals * counts[groups] // sizes[groups])


def _enumerate_groups(sizes: Int64Array) -> tuple[Int64Array, Int64Array]:
    """Return the group of each member of groups of `sizes`, and its ordinal in that group."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return groups, np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]
