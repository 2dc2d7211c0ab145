"""Features of each candidate, scaled so that they mean the same in any corpus."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jinlin.core.arrays import Float32Array, Int64Array
from jinlin.words.discovery.candidates import WordCandidates
from jinlin.words.grammar import CHARACTER_CLASSES
from jinlin.words.strings import encode_text

# A corpus outside this range of sizes is treated as the nearest size that the weights were fitted on.
_MIN_CORPUS_SIZE, _MAX_CORPUS_SIZE = 2e3, 2e6
_WORD_BATCH_SIZE = 1 << 15
_SEGMENTATION_FEATURE_COUNT = 10


class ExpectedCounts(NamedTuple):
    """The result of one round of forward-backward, by node."""

    log_odds: Float32Array
    token_counts: Float32Array
    boundary_rates: Float32Array
    """Two rows: the fraction of the node's occurrences that have a boundary before, and after."""
    position_counts: Float32Array
    """For each single symbol, its count at each position of a word that is not a candidate."""


class FeatureMatrix(NamedTuple):
    """A row for each feature, and a column for each word or single symbol."""

    words: Float32Array
    symbols: Float32Array
    first_symbols: Int64Array
    last_symbols: Int64Array

    def take_words(self, columns: Int64Array | slice) -> "FeatureMatrix":
        return FeatureMatrix(
            self.words[:, columns], self.symbols, self.first_symbols[columns], self.last_symbols[columns]
        )

    def split_batches(self) -> Iterator["FeatureMatrix"]:
        starts = range(0, len(self.first_symbols) or 1, _WORD_BATCH_SIZE)
        return (self.take_words(slice(start, start + _WORD_BATCH_SIZE)) for start in starts)


class FeatureExtractor:
    """Computes the count and dictionary features once, and the segmentation features in each round."""

    def __init__(self, candidates: WordCandidates, dictionary_counts: Float32Array | None) -> None:
        self._candidates = candidates
        self._symbol_count = len(candidates.symbols)
        self._counts = candidates.occurrences[:, 0].astype(np.float32).clip(min=1)
        self._nodes = np.concatenate([np.arange(self._symbol_count), candidates.words])
        rows = list(self._compute_count_features())
        if dictionary_counts is not None:
            rows += self._compute_dictionary_features(dictionary_counts)
        self._static_row_count = len(rows)
        self._rows = np.zeros((len(rows) + _SEGMENTATION_FEATURE_COUNT, len(self._nodes)), np.float32)
        for index in reversed(range(self._static_row_count)):  # Frees each row as it is copied.
            self._rows[index] = rows.pop()
        self._class_flags = [
            np.isin(candidates.symbols, encode_text(members)) for members in CHARACTER_CLASSES.values()
        ]

    def extract_features(self, expected: ExpectedCounts | None) -> FeatureMatrix:
        """Return the features given the previous round's counts. The next call overwrites the result."""
        candidates = self._candidates
        rows, symbol_rows = self._rows[: self._static_row_count], []
        if expected is not None:
            rows, symbol_rows = self._rows, self._compute_symbol_features(expected)
            for index, row in enumerate(
                self._compute_segmentation_features(expected), self._static_row_count
            ):
                rows[index] = row
        return FeatureMatrix(
            words=rows[:, self._symbol_count :],
            symbols=np.vstack(
                [rows[:, : self._symbol_count], *self._class_flags, *symbol_rows], dtype=np.float32
            ),
            first_symbols=candidates.first_symbols[candidates.words],
            last_symbols=candidates.last_symbols[candidates.words],
        )

    def _compute_count_features(self) -> Iterator[ArrayLike]:
        candidates, nodes = self._candidates, self._nodes
        corpus_size = self._counts[1 : self._symbol_count].sum() + 1
        all_log_counts = np.log(self._counts)
        lengths, counts, log_counts = candidates.lengths[nodes], self._counts[nodes], all_log_counts[nodes]
        yield 1
        yield np.log(np.clip(corpus_size, _MIN_CORPUS_SIZE, _MAX_CORPUS_SIZE) / 1e5) / 2
        yield from (lengths == length for length in (2, 3, 4))
        yield (lengths - 4).clip(0, 4).astype(np.float32) / 2
        # Counts are scaled down in a corpus larger than any that the weights were fitted on.
        yield (log_counts - np.float32(np.log(max(corpus_size / _MAX_CORPUS_SIZE, 1)))).clip(min=0) / 3
        yield 1 / counts
        for entropy in candidates.entropies[nodes].T:
            yield entropy / 3
            yield entropy / (log_counts + 0.5)
        for side in (1, 2):
            yield candidates.occurrences[nodes, side].astype(np.float32) / (counts + 1) * 2
        best_split = candidates.splits.maximize_sum(all_log_counts)
        yield self._pad_symbols(all_log_counts[candidates.words] + np.log(corpus_size) - best_split) / 4
        for parents in (candidates.prefixes, candidates.suffixes):
            yield self._compute_max_extension(self._counts, parents)
            yield (all_log_counts[parents[nodes]] - log_counts).clip(0, 9) / 3
        for side, parents in enumerate((candidates.suffixes, candidates.prefixes)):
            yield (candidates.entropies[nodes, side] - candidates.entropies[parents[nodes], side]) / 3
        # Reduplication: 看看, 看一看 and 高高兴兴.
        firsts, lasts = candidates.first_symbols, candidates.last_symbols
        yield (lasts[nodes] == lasts[candidates.prefixes[nodes]]) & (lengths > 1)
        yield (lasts[nodes] == firsts[nodes]) & (lengths > 2)
        yield (firsts[nodes] == firsts[candidates.suffixes[nodes]]) & (lengths > 2)

    def _compute_dictionary_features(self, dictionary_counts: Float32Array) -> Iterator[ArrayLike]:
        candidates = self._candidates
        is_entry, log_counts = np.zeros((2, len(candidates.lengths)), np.float32)
        is_entry[candidates.dictionary_nodes] = 1
        log_counts[candidates.dictionary_nodes] = np.log1p(dictionary_counts) / 5
        yield from (is_entry[self._nodes], log_counts[self._nodes])
        yield self._pad_symbols(candidates.splits.maximize_minimum(is_entry))
        yield self._pad_symbols(candidates.splits.maximize_minimum(log_counts))
        yield self._pad_symbols(candidates.splits.maximize_sum(log_counts)) / 2
        yield dictionary_counts.max() > 1

    def _compute_segmentation_features(self, expected: ExpectedCounts) -> Iterator[ArrayLike]:
        candidates, nodes = self._candidates, self._nodes
        words, splits = candidates.words, candidates.splits
        # Leave-one-out counts, so that a rare string's own occurrence is not evidence for it.
        log_counts = np.log(expected.token_counts * (1 - 1 / self._counts) + np.float32(0.1))
        yield log_counts[nodes] / 3
        yield expected.token_counts[nodes] / self._counts[nodes] * 2
        yield from expected.boundary_rates[:, nodes] * 2
        yield expected.log_odds[nodes].clip(-10, 20) / 4
        log_total = np.log(expected.token_counts.sum() + 1)
        yield self._pad_symbols(log_counts[words] + log_total - splits.maximize_sum(log_counts)) / 4
        yield self._pad_symbols(splits.maximize_minimum(log_counts)) / 3
        margin = expected.log_odds[words] - splits.maximize_sum(expected.log_odds.clip(min=0))
        yield self._pad_symbols(margin).clip(-10, 10) / 4
        for parents in (candidates.prefixes, candidates.suffixes):
            yield self._compute_max_extension(expected.token_counts, parents)

    def _compute_symbol_features(self, expected: ExpectedCounts) -> list[Float32Array]:
        """Return each symbol's token and type counts at either end of short and long words."""
        candidates, symbol_count = self._candidates, self._symbol_count
        counts, word_counts = self._counts[:symbol_count] + 1, expected.token_counts[candidates.words]
        rows = [np.log((column + 0.1) / counts) / 3 for column in expected.position_counts.T]
        for end_symbols in (candidates.first_symbols, candidates.last_symbols):
            bins = end_symbols[candidates.words] * 2 + (candidates.lengths[candidates.words] > 2)
            token_counts = np.bincount(bins, word_counts, 2 * symbol_count).reshape(-1, 2).T
            type_counts = np.bincount(bins, word_counts.clip(max=1), 2 * symbol_count).reshape(-1, 2).T
            rows += [*(token_counts / counts * 2), *(np.log1p(type_counts) / 2)]
        return rows

    def _compute_max_extension(self, values: Float32Array, parents: Int64Array) -> Float32Array:
        """Return the maximum of `values` over the nodes one symbol longer, relative to the node's count."""
        maxima = np.zeros(len(values), np.float32)
        np.maximum.at(maxima, parents, values)
        maxima[0] = 0
        return np.asarray(maxima[self._nodes] / self._counts[self._nodes] * 2)

    def _pad_symbols(self, word_values: Float32Array) -> Float32Array:
        """Prepend a zero for each single symbol to a feature that only words have."""
        return np.concatenate([np.zeros(self._symbol_count, np.float32), word_values])
