"""Text columns as flat arrays: code points, words, and sparse vectors of hashed tokens."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import Float32Array, Int32Array, Int64Array, UInt32Array
from jinlin.core.jit import Integer, kernel
from jinlin.places.normalization.text import FIRST_IDEOGRAPH, encode_phonetically
from jinlin.places.normalization.text_column import TextColumn

TOKEN_ID_COUNT = 1 << 20
"""The size of the hash space. A token whose id is odd has half the weight."""
MAX_COMPARED_LENGTH = 63
"""Characters compared per text: the bits of one machine word."""
_MIN_CORPUS_SIZE = 2000
"""Every token is frequent in a tiny table, so IDF assumes at least this many rows."""
_MIN_IDF = 0.02
_DIGIT, _LETTER, _IDEOGRAPH = 1, 2, 3


class CodePoints(NamedTuple):
    """Row i is `codes[offsets[i]:offsets[i + 1]]`."""

    offsets: Int64Array
    codes: UInt32Array
    phonetic_codes: UInt32Array


class TokenLists(NamedTuple):
    """The token ids of row i are `ids[offsets[i]:offsets[i + 1]]`."""

    offsets: Int64Array
    ids: Int32Array


class WordSequences(NamedTuple):
    """Each row's words in order. A word is a run of letters, a run of digits or one ideograph."""

    offsets: Int64Array
    ids: Int32Array
    weights: Float32Array
    starts: Int32Array
    ends: Int32Array
    text: CodePoints


class SparseVectors(NamedTuple):
    """Each row's distinct token ids in ascending order, their weights, and the sum of the weights."""

    offsets: Int64Array
    ids: Int32Array
    weights: Float32Array
    totals: Float32Array


def compute_offsets(lengths: Int64Array) -> Int64Array:
    """Return the offsets of ragged rows with the given `lengths`."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def encode_texts(texts: TextColumn, *, phonetic: bool = True) -> CodePoints:
    """Return the first `MAX_COMPARED_LENGTH` code points of each of `texts`."""
    texts = texts.truncate_texts(MAX_COMPARED_LENGTH)
    codes = texts.encode_code_points().copy()
    return CodePoints(
        compute_offsets(texts.count_characters()), codes, encode_phonetically(codes) if phonetic else codes
    )


def hash_texts(texts: TextColumn) -> Int64Array:
    """Return a 64-bit hash of each of `texts` that is the same in every run, and 0 for ""."""
    return _hash_rows(compute_offsets(texts.count_characters()), texts.encode_code_points())


def extract_words(text: CodePoints) -> WordSequences:
    """Return the words of each row, with no weights yet."""
    offsets, ids, starts, ends = _split_words(text)
    return WordSequences(offsets, ids, np.empty(0, np.float32), starts, ends, text)


def extract_ngrams(text: CodePoints) -> TokenLists:
    """Return each row's distinct syllable bigrams and letter trigrams, ignoring spacing and homophones."""
    return deduplicate_tokens(*_split_ngrams(text))


def extract_numeric_tokens(words: WordSequences) -> TokenLists:
    """Return the numbers and single letters, which distinguish 1期 from 2期 and Block A from Block B."""
    initials = words.text.codes[words.starts]
    is_single_letter = (initials <= ord("z")) & (words.ends - words.starts == 1)
    selected = np.flatnonzero((initials <= ord("9")) | is_single_letter)
    return deduplicate_tokens(np.searchsorted(selected, words.offsets), words.ids[selected])


def deduplicate_tokens(offsets: Int64Array, ids: Int32Array) -> TokenLists:
    """Return each row's distinct `ids` in ascending order."""
    return TokenLists(*_sort_rows(offsets, ids))


def compute_idf(counts: NDArray[np.integer], row_count: int) -> Float32Array:
    """Return a weight for each token id: 1 for a count of 1, falling towards 0; 0 for an unseen token."""
    seen = np.flatnonzero(counts > 0)
    idf = 1 - np.log(counts[seen]) / np.log(max(row_count, _MIN_CORPUS_SIZE))
    weights = np.zeros(TOKEN_ID_COUNT, np.float32)
    weights[seen] = idf.clip(min=_MIN_IDF) / (1 + (seen & 1))
    return weights


def build_vectors(tokens: TokenLists, idf: Float32Array) -> SparseVectors:
    """Weight `tokens` by `idf`."""
    weights = look_up_weights(tokens.ids, idf)
    return SparseVectors(*tokens, weights, sum_rows(tokens.offsets, weights))


def build_unweighted_vectors(tokens: TokenLists) -> SparseVectors:
    """Give each of `tokens` the weight 1."""
    return SparseVectors(
        *tokens, np.ones(len(tokens.ids), np.float32), np.diff(tokens.offsets).astype(np.float32)
    )


def concatenate_vectors(first: SparseVectors, second: SparseVectors) -> SparseVectors:
    """Return each row's tokens from both. The ids are unsorted, so the result only serves blocking."""
    lengths = np.column_stack([np.diff(first.offsets), np.diff(second.offsets)]).ravel()
    is_first = np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)
    ids, weights = np.empty(len(is_first), np.int32), np.empty(len(is_first), np.float32)
    for mask, vectors in ((is_first, first), (~is_first, second)):
        ids[mask], weights[mask] = vectors.ids, vectors.weights
    return SparseVectors(first.offsets + second.offsets, ids, weights, first.totals + second.totals)


@kernel
def look_up_weights(ids: Int32Array, idf: Float32Array) -> Float32Array:
    """Return the weight of each of `ids`. An unseen token is weighted as if it had occurred once."""
    weights = np.zeros(len(ids), np.float32)
    for index in range(len(ids)):
        weight = idf[ids[index]]
        weights[index] = weight if weight > 0 else 1 / (1 + (ids[index] & 1))
    return weights


@kernel
def sum_rows(offsets: Int64Array, weights: Float32Array) -> Float32Array:
    """Return the sum of each ragged row of `weights`."""
    totals = np.zeros(len(offsets) - 1, np.float32)
    for row in range(len(totals)):
        for index in range(offsets[row], offsets[row + 1]):
            totals[row] += weights[index]
    return totals


@kernel
def _hash_rows(offsets: Int64Array, codes: UInt32Array) -> Int64Array:
    hashes = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(hashes)):
        state = np.int64(0)
        for index in range(offsets[row], offsets[row + 1]):
            state = (state + codes[index]) * 0x2545F4914F6CDD1D
            state ^= state >> 29
        hashes[row] = state
    return hashes


@kernel
def _classify_character(code: Integer) -> int:
    """Return the character class, or 0 for the punctuation that normalization keeps."""
    if code >= FIRST_IDEOGRAPH:
        return _IDEOGRAPH
    return _LETTER if code > 57 else _DIGIT if code >= 48 else 0


@kernel
def _update_hash(state: Integer, code: Integer) -> Integer:
    state = (state + code + 1) * 0x2545F491 & 0xFFFFFFFF
    return state ^ (state >> 15)


@kernel
def _finalize_hash(state: Integer, has_half_weight: bool) -> Integer:
    return (_update_hash(state, 0) & (TOKEN_ID_COUNT - 2)) | has_half_weight


@kernel
def _split_words(text: CodePoints) -> tuple[Int64Array, Int32Array, Int32Array, Int32Array]:
    codes = text.codes
    offsets = np.zeros(len(text.offsets), np.int64)
    ids = np.zeros(len(codes), np.int32)
    starts, ends = np.zeros(len(codes), np.int32), np.zeros(len(codes), np.int32)
    count = 0
    for row in range(len(offsets) - 1):
        index, end = text.offsets[row], text.offsets[row + 1]
        while index < end:
            start, character_class = index, _classify_character(codes[index])
            state = _update_hash(np.int64(0), codes[index])
            index += 1
            if character_class != _IDEOGRAPH:
                while index < end and _classify_character(codes[index]) == character_class:
                    state = _update_hash(state, codes[index])
                    index += 1
            if character_class:
                ids[count] = _finalize_hash(state, character_class == _IDEOGRAPH)
                starts[count], ends[count] = start, index
                count += 1
        offsets[row + 1] = count
    return offsets, ids[:count], starts[:count], ends[:count]


@kernel
def _split_ngrams(text: CodePoints) -> tuple[Int64Array, Int32Array]:
    offsets = np.zeros(len(text.offsets), np.int64)
    ids = np.zeros(len(text.phonetic_codes) + len(offsets), np.int32)
    count = 0
    for row in range(len(offsets) - 1):
        penultimate = last = np.int64(0)
        end = text.offsets[row + 1]
        for index in range(text.offsets[row], end + 1):
            code = np.int64(text.phonetic_codes[index]) if index < end else np.int64(0)
            if (index < end and not _classify_character(code)) or code + last == 0:
                continue
            is_bigram = code >= FIRST_IDEOGRAPH or last >= FIRST_IDEOGRAPH
            prefix = last if is_bigram else _update_hash(penultimate, last)
            ids[count] = _finalize_hash(_update_hash(prefix, code << 8), not is_bigram)
            count += 1
            penultimate, last = (np.int64(0) if last >= FIRST_IDEOGRAPH else last), code
        offsets[row + 1] = count
    return offsets, ids[:count]


@kernel
def _sort_rows(offsets: Int64Array, ids: Int32Array) -> tuple[Int64Array, Int32Array]:
    new_offsets, new_ids = np.zeros(len(offsets), np.int64), np.zeros(len(ids), np.int32)
    ordered = np.zeros(len(ids), np.int32)
    count = 0
    for row in range(len(offsets) - 1):
        tokens = ids[offsets[row] : offsets[row + 1]]
        # Rank counting has no branches, so it is faster than a comparison sort on rows this short.
        for index in range(len(tokens)):
            ordered[index] = -1
        for token in tokens:
            rank = 0
            for index in range(len(tokens)):
                rank += tokens[index] < token
            ordered[rank] = token
        for index in range(len(tokens)):
            if ordered[index] >= 0:
                new_ids[count] = ordered[index]
                count += 1
        new_offsets[row + 1] = count
    return new_offsets, new_ids[:count]
