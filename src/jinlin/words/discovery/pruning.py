"""Reduce a fitted lattice model to the entries that a segmenter needs."""

import numpy as np

from jinlin.words.alphabet import BOUNDARY
from jinlin.words.discovery.candidates import WordCandidates
from jinlin.words.discovery.learning import LatticeModel
from jinlin.words.segmentation.segmenter import BOUNDARY_POSITION_SCORE, Segmenter, quantize_scores

_MIN_EXPECTED_COUNT = 0.05
_RARE_SYMBOL_DIVISOR = 8


def build_segmenter(candidates: WordCandidates, model: LatticeModel, min_count: int) -> Segmenter:
    """Return the segmenter of `model`. It holds no trace of a string with under `min_count` occurrences."""
    words, log_odds, scores = candidates.words, model.expected.log_odds, model.position_scores
    lengths, middles = candidates.lengths[words], candidates.last_symbols[candidates.prefixes[words]]
    firsts, lasts = candidates.first_symbols[words], candidates.last_symbols[words]
    unknown_word_scores = np.where(
        lengths == 2,
        scores[firsts, 0] + scores[lasts, 1],
        scores[firsts, 2] + scores[middles, 3] + scores[lasts, 4],
    )
    is_used = (model.expected.token_counts[words] > _MIN_EXPECTED_COUNT) | (
        (lengths == 2) & (log_odds[words] > 0)
    )
    # An unused candidate needs an entry only if its position scores would otherwise make it a word.
    is_frequent = candidates.occurrences[:, 0] >= min_count
    is_frequent[candidates.dictionary_nodes] = True
    nodes = words[is_frequent[words] & (is_used | ((lengths <= 3) & (unknown_word_scores > 0)))]
    entries = candidates.decode_nodes(nodes)
    order = entries.to_series().arg_sort().to_numpy()  # The order of the nodes follows that of the text.

    # An infrequent or absent character takes the median scores of the rarest ones.
    symbol_count = len(candidates.symbols)
    by_frequency = np.argsort(candidates.occurrences[1:symbol_count, 0], kind="stable") + 1
    default_scores = np.median(scores[by_frequency[: symbol_count // _RARE_SYMBOL_DIVISOR + 1]], axis=0)
    symbols = candidates.symbols[is_frequent[:symbol_count]]
    position_scores = np.tile(quantize_scores(default_scores), (symbols.max(initial=BOUNDARY) + 2, 1))
    position_scores[symbols] = quantize_scores(scores[is_frequent[:symbol_count]])
    position_scores[BOUNDARY] = BOUNDARY_POSITION_SCORE
    return Segmenter(entries.take_rows(order), quantize_scores(log_odds[nodes[order]]), position_scores)
