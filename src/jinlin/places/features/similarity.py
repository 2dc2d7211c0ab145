"""Compiled similarity measures between row `left_ids[i]` of `left` and row `right_ids[i]` of `right`."""

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import Float32Array, Int32Array
from jinlin.core.jit import Integer, kernel
from jinlin.places.features.tokens import CodePoints, SparseVectors, WordSequences
from jinlin.places.normalization.text import FIRST_IDEOGRAPH

Codes = NDArray[np.uint32]
Span = tuple[Integer, Integer]

_HOMOPHONE_SIMILARITY = 0.8
_ABBREVIATION_SIMILARITY = 0.8
_SUBSTRING_SIMILARITY = 0.9
_MIN_WORD_SIMILARITY = 0.75


@kernel
def sum_shared_weights(
    left: SparseVectors, left_ids: Int32Array, right: SparseVectors, right_ids: Int32Array
) -> Float32Array:
    """Return the total weight of the left row's tokens that also occur in the right row."""
    shared = np.zeros(len(left_ids), np.float32)
    left_tokens, right_tokens, weights = left.ids, right.ids, left.weights
    for pair in range(len(left_ids)):
        i, left_end = left.offsets[left_ids[pair]], left.offsets[left_ids[pair] + 1]
        j, right_end = right.offsets[right_ids[pair]], right.offsets[right_ids[pair] + 1]
        total = np.float32(0)
        while i < left_end and j < right_end:
            left_token, right_token = left_tokens[i], right_tokens[j]
            total += weights[i] * np.float32(left_token == right_token)
            i += left_token <= right_token
            j += right_token <= left_token
        shared[pair] = total
    return shared


@kernel
def count_common_characters(
    left: CodePoints, left_ids: Int32Array, right: CodePoints, right_ids: Int32Array
) -> Float32Array:
    """Return three rows: the lengths of the longest common subsequence, prefix and suffix."""
    lengths = np.zeros((3, len(left_ids)), np.float32)
    left_codes, right_codes = left.codes, right.codes
    for pair in range(len(left_ids)):
        left_start, left_end = left.offsets[left_ids[pair]], left.offsets[left_ids[pair] + 1]
        right_start, right_end = right.offsets[right_ids[pair]], right.offsets[right_ids[pair] + 1]
        shorter = min(left_end - left_start, right_end - right_start)
        prefix = suffix = 0
        while prefix < shorter and left_codes[left_start + prefix] == right_codes[right_start + prefix]:
            prefix += 1
        while suffix < shorter and left_codes[left_end - 1 - suffix] == right_codes[right_end - 1 - suffix]:
            suffix += 1
        remainder = _measure_common_subsequence(
            left_codes, (left_start + prefix, left_end), right_codes, (right_start + prefix, right_end)
        )
        lengths[0, pair], lengths[1, pair], lengths[2, pair] = prefix + remainder, prefix, suffix
    return lengths


@kernel
def match_words(
    left: WordSequences, left_ids: Int32Array, right: WordSequences, right_ids: Int32Array
) -> Float32Array:
    """Match the left row's words in the right row, allowing for typos, abbreviations and homophones.

    Returns five rows: the matched weight, the unmatched weight, the greatest unmatched weight of any
    one word, and the similarities of the first and the last word.
    """
    measures = np.zeros((5, len(left_ids)), np.float32)
    left_codes, right_codes = left.text.codes, right.text.codes
    left_phonetic, right_phonetic = left.text.phonetic_codes, right.text.phonetic_codes
    for pair in range(len(left_ids)):
        first_word = left.offsets[left_ids[pair]]
        right_first, right_end = right.offsets[right_ids[pair]], right.offsets[right_ids[pair] + 1]
        for word in range(first_word, left.offsets[left_ids[pair] + 1]):
            start, best = left.starts[word], 0.0
            for other in range(right_first, right_end):
                best = max(best, 1.0 * (left.ids[word] == right.ids[other]))
            if best == 0 and left_codes[start] >= FIRST_IDEOGRAPH:
                for other in range(right_first, right_end):
                    is_homophone = left_phonetic[start] == right_phonetic[right.starts[other]]
                    best = max(best, _HOMOPHONE_SIMILARITY * is_homophone)
            elif best == 0 and left_codes[start] > ord("9") and right_first < right_end:
                span = (np.int64(start), np.int64(left.ends[word]))
                for other in range(right_first, right_end):
                    other_span = (np.int64(right.starts[other]), np.int64(right.ends[other]))
                    best = max(best, _compare_words(left_codes, span, right_codes, other_span))
                row_span = (np.int64(right.starts[right_first]), np.int64(right.ends[right_end - 1]))
                if _is_substring(left_codes, span, right_codes, row_span):
                    best = max(best, _SUBSTRING_SIMILARITY)
            unmatched = left.weights[word] * (1 - best)
            measures[0, pair] += left.weights[word] * best
            measures[1, pair] += unmatched
            measures[2, pair] = max(measures[2, pair], unmatched)
            if word == first_word:
                measures[3, pair] = best
            measures[4, pair] = best
    return measures


@kernel(inline=True)
def _is_substring(word_codes: Codes, word: Span, text_codes: Codes, text: Span) -> bool:
    """Whether the word occurs in the text, ignoring spaces, as `box` in `toastbox` or `pomo` in `po mo`."""
    index = word[0]
    for position in range(text[0], text[1]):
        code = text_codes[position]
        if code >= ord("0"):
            index = index + 1 if code == word_codes[index] else word[0] + (code == word_codes[word[0]])
            if index == word[1]:
                return bool(word[1] - word[0] >= 3)
    return False


@kernel(inline=True)
def _compare_words(left_codes: Codes, left: Span, right_codes: Codes, right: Span) -> float:
    """Return the similarity of two alphabetic words, or 0 if they are different words."""
    left_length, right_length = left[1] - left[0], right[1] - right[0]
    shorter = min(left_length, right_length)
    if shorter < 3:
        return 0.0
    prefix = 0
    while prefix < shorter and left_codes[left[0] + prefix] == right_codes[right[0] + prefix]:
        prefix += 1
    common = _measure_common_subsequence(left_codes, left, right_codes, right)
    ratio = float(2 * common / (left_length + right_length))
    if prefix == shorter:
        return max(ratio, _ABBREVIATION_SIMILARITY)
    return ratio if ratio >= _MIN_WORD_SIMILARITY else 0.0


@kernel(inline=True)
def _measure_common_subsequence(left_codes: Codes, left: Span, right_codes: Codes, right: Span) -> Integer:
    """Return the length of the longest common subsequence, with one bit for each left character."""
    unused = np.int64(-1)
    for j in range(right[0], right[1]):
        equal = np.int64(0)
        for i in range(left[0], left[1]):
            equal |= np.int64(left_codes[i] == right_codes[j]) << (i - left[0])
        taken = unused & equal
        unused = (unused + taken) | (unused - taken)
    length = np.int64(0)
    for bit in range(left[1] - left[0]):
        length += 1 - ((unused >> bit) & 1)
    return length
