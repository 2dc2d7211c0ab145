"""A segmenter from a dictionary alone: a unigram language model, with unknown words scored by position."""

from collections.abc import Mapping

import numpy as np

from jinlin.core.arrays import Float32Array, Float64Array
from jinlin.words.alphabet import BOUNDARY
from jinlin.words.segmentation.segmenter import (
    BOUNDARY_POSITION_SCORE,
    POSITION_COUNT,
    USER_WORD_MARGIN,
    Segmenter,
    is_han_word,
    quantize_scores,
)
from jinlin.words.strings import StringArray, expand_ranges

_UNKNOWN_WORD_PROBABILITIES = np.array([0.02, 0.01])
"""The probability that a token is an unknown word of two characters, and of three."""
_MIN_CHARACTER_ENTRIES = 500
"""With fewer single characters that have counts, a dictionary says nothing about unknown words."""
_NEVER_JOINED = -100.0


def split_dictionary(dictionary: Mapping[str, float]) -> tuple[StringArray, Float32Array, list[str]]:
    """Return the Han words of `dictionary`, their counts, and the other words, which become fixed phrases."""
    han_counts = {word: count for word, count in dictionary.items() if is_han_word(word)}
    phrases = [word for word in dictionary if len(word) > 1 and word not in han_counts]
    return StringArray.from_list(list(han_counts)), np.array(list(han_counts.values()), np.float32), phrases


def build_unigram_segmenter(dictionary: Mapping[str, float]) -> Segmenter:
    """Return the segmenter that maximises the product of the counts in `dictionary`, as jieba does."""
    words, counts, phrases = split_dictionary(dictionary)
    counts = counts.clip(min=1)
    total = counts.sum(dtype=np.float64) + 1
    is_character = words.lengths == 1
    character_counts = np.ones(words.symbols.max(initial=BOUNDARY) + 2)
    character_counts[words.symbols[words.starts[is_character]]] = counts[is_character]
    character_log_probabilities = np.log(character_counts / total)
    log_odds = np.log(counts / total) - np.add.reduceat(
        character_log_probabilities[words.symbols], words.starts
    )
    # Whatever the counts, a word is preferred to its single characters.
    log_odds = np.maximum(log_odds, USER_WORD_MARGIN * (words.lengths - 1))

    position_scores = np.full((len(character_counts), POSITION_COUNT), _NEVER_JOINED)
    if (character_counts > 1).sum() >= _MIN_CHARACTER_ENTRIES:
        position_scores = (
            _estimate_positions(words, len(character_counts)) - character_log_probabilities[:, None]
        )
    quantized_positions = quantize_scores(position_scores)
    quantized_positions[BOUNDARY] = BOUNDARY_POSITION_SCORE
    segmenter = Segmenter(
        words.take_rows(~is_character), quantize_scores(log_odds[~is_character]), quantized_positions
    )
    return segmenter.with_user_words(phrases)


def _estimate_positions(words: StringArray, row_count: int) -> Float64Array:
    """Return the log probability of each character at each position of an unknown word, from `words`."""
    short_words = words.take_rows((words.lengths == 2) | (words.lengths == 3))
    positions = expand_ranges(2 * (short_words.lengths == 3), short_words.lengths)
    counts = np.full((row_count, POSITION_COUNT), 0.01)
    np.add.at(counts, (short_words.flatten_symbols(), positions), 1)
    log_probabilities = np.log(counts / counts.sum(axis=0))
    log_probabilities[:, [0, 2]] += np.log(_UNKNOWN_WORD_PROBABILITIES)
    return np.asarray(log_probabilities)
