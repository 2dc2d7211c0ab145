"""A segmented text as a sequence of token ids, and the contexts of its n-grams."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray, Int64Array, UInt32Array
from jinlin.core.executors import WorkerPool
from jinlin.text.unicode import HAN
from jinlin.words.alphabet import NUMBER, fold_expression
from jinlin.words.grammar import NUMERALS, PRE_VERBAL_WORDS
from jinlin.words.segmentation.kernels import fold_symbols
from jinlin.words.segmentation.segmenter import Segmenter
from jinlin.words.strings import LINE_FEED, StringArray, split_symbols
from jinlin.words.trie import (
    Trie,
    allocate_slots,
    build_trie,
    find_nodes,
    insert_strings,
    resize_trie,
    sum_contexts,
)

CONTEXT_COLUMNS = ("after_number", "after_adverb", "run_ends")
_CHUNK_SIZE = 1 << 17
_FIRST_ID = NUMBER + 1
"""The counter reserves the symbols BOUNDARY and NUMBER."""


@dataclass(frozen=True)
class TokenSequence:
    """The tokens of a text, folded in case and width. An id that is only a prefix has a count of zero."""

    ids: UInt32Array
    counts: Int64Array
    """By id."""
    strings: StringArray
    """By id: the token's last occurrence in the text."""

    @cached_property
    def vocabulary(self) -> pl.Series:
        """By id: the folded token."""
        return pl.select(fold_expression(pl.lit(self.strings.to_series()))).to_series()

    @cached_property
    def _offsets(self) -> UInt32Array:
        lengths = self.strings.lengths.astype(np.uint32)[self.ids]
        return np.asarray(np.cumsum(lengths, dtype=np.uint32) - lengths)

    def match_vocabulary(self, pattern: str) -> BoolArray:
        """Return by id whether the token contains the regular expression `pattern`."""
        return self.vocabulary.str.contains(pattern).to_numpy()

    def measure_contexts(self, ngrams: StringArray, pool: WorkerPool) -> pl.DataFrame:
        """Return for each n-gram of ids the character `offset` of an occurrence, and `CONTEXT_COLUMNS`.

        They count the occurrences that follow a number, follow an adverb, and end a run of words.
        """
        is_number = self.match_vocabulary(f"^(?:[0-9.]+|第?[{NUMERALS}]+|[这那每])$")
        is_adverb = self.vocabulary.is_in(PRE_VERBAL_WORDS).to_numpy()
        is_separator = ~self.match_vocabulary(rf"^[{HAN}\p{{Latin}}0-9]")
        trie, nodes = build_trie(ngrams)
        before = (is_number + 2 * is_adverb).astype(np.uint8)
        after = is_separator.astype(np.uint8)
        ranges = pairwise(np.linspace(0, len(self.ids), pool.worker_count + 1, dtype=np.int64))
        shards = list(
            pool.map(
                lambda bounds: sum_contexts(trie, self.ids, bounds[0], bounds[1], before, after)[nodes],
                ranges,
            )
        )
        sums = np.sum(shards, axis=0)
        offsets = self._offsets[np.max([shard[:, 0] for shard in shards], axis=0)].astype(np.int64)
        return pl.DataFrame({"offset": offsets, **dict(zip(CONTEXT_COLUMNS, sums[:, 1:].T, strict=True))})

    def find_usual_spellings(self, ngrams: StringArray) -> Int64Array:
        """Return for each distinct n-gram of ids the character offset of its commonest spelling."""
        trie, nodes = build_trie(ngrams)
        rows = np.full(len(trie.keys), -1)
        rows[nodes] = np.arange(ngrams.size)
        is_first_token = np.zeros(len(self.counts), np.bool_)
        is_first_token[ngrams.symbols[ngrams.starts]] = True
        starts = np.flatnonzero(is_first_token[self.ids])
        offsets = np.zeros(ngrams.size, np.int64)
        for length in np.unique(ngrams.lengths):
            starts = starts[starts + length < len(self.ids)]
            matched_rows = rows[find_nodes(trie, StringArray(self.ids, starts, starts + length))]
            matches = starts[matched_rows >= 0]
            first, stop = (self._offsets[indices].astype(np.int64) for indices in (matches, matches + length))
            spellings = StringArray(self.strings.symbols, first, stop).to_series()
            occurrences = pl.DataFrame(
                {"row": matched_rows[matched_rows >= 0], "spelling": spellings, "offset": first}
            )
            counts = occurrences.group_by("row", "spelling").agg(pl.len(), pl.max("offset"))
            usual = counts.sort("len", "offset").unique("row", keep="last")
            offsets[usual["row"].to_numpy()] = usual["offset"].to_numpy()
        return offsets

    @classmethod
    def from_text(cls, text: UInt32Array, segmenter: Segmenter, pool: WorkerPool) -> Self:
        """Segment `text`, which ends with a line feed."""
        chunks = split_symbols(text, LINE_FEED, _CHUNK_SIZE)
        trie = Trie(np.zeros(_FIRST_ID, np.int64), allocate_slots(0))
        node_count, offset = _FIRST_ID, 0
        spans = np.zeros((2, 0), np.int64)
        chunk_ids = []
        for chunk, boundaries in zip(chunks, pool.map(segmenter.find_boundaries, chunks), strict=True):
            if node_count + len(chunk) > len(trie.keys):
                trie = resize_trie(trie, _FIRST_ID, node_count, 2 * (node_count + len(chunk)))
                spans = np.pad(spans, ((0, 0), (0, len(trie.keys) - spans.shape[1])))
            starts, stops = boundaries[:-1], boundaries[1:]
            nodes, node_count = insert_strings(
                trie, StringArray(fold_symbols(chunk), starts, stops), node_count
            )
            spans[0, nodes], spans[1, nodes] = starts + offset, stops + offset
            chunk_ids.append(nodes.astype(np.uint32))
            offset += len(chunk)
        ids = np.concatenate(chunk_ids)
        # bincount converts to int64, so slices keep its memory low.
        counts = sum(np.bincount(part, minlength=node_count) for part in np.array_split(ids, 8))
        strings = StringArray(text, spans[0, :node_count].copy(), spans[1, :node_count].copy())
        return cls(ids, np.asarray(counts), strings)
