"""Exact counts of given strings, ignoring case and width."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from jinlin.core.arrays import BoolArray, Int64Array, UInt32Array
from jinlin.core.executors import WorkerPool
from jinlin.words.counting.blocks import BlockCorpus, SymbolBlock
from jinlin.words.segmentation.kernels import fold_symbols
from jinlin.words.strings import LINE_FEED, StringArray, split_symbols
from jinlin.words.trie import Trie, build_trie, count_matches

_CHUNK_SIZE = 1 << 18
_NO_QUOTAS = np.zeros(0, np.int64)


class OccurrenceCounter:
    """Counts the occurrences of `strings`, overlaps included."""

    def __init__(self, strings: StringArray) -> None:
        self._trie, self._nodes = build_trie(strings._replace(symbols=fold_symbols(strings.symbols)))
        self._max_length = int(strings.lengths.max(initial=1))

    def count_in_text(self, text: UInt32Array, pool: WorkerPool) -> Int64Array:
        """Return the count of each string in the code points `text`."""
        chunks = split_symbols(text, LINE_FEED, _CHUNK_SIZE)
        return sum_over_shards(self._count_chunks, chunks, pool)[self._nodes]

    def count_in_corpus(self, corpus: BlockCorpus, pool: WorkerPool) -> Int64Array:
        """Return the count of each string in `corpus`."""
        count_blocks = partial(_count_blocks, self._max_length - 1)
        return sum_over_shards(count_blocks, corpus.blocks, pool, self._trie)[self._nodes]

    def extract_contexts(self, corpus: BlockCorpus, quota: int, margin: int) -> list[UInt32Array]:
        """Return `margin` characters around each string's first `quota` occurrences, a passage a line."""
        counts, quotas = np.zeros((2, len(self._trie.keys)), np.int64)
        quotas[self._nodes] = quota
        passages = []
        for block in corpus.blocks:
            if (counts >= quotas).all():
                break
            text = block.read_symbols()
            starts = np.flatnonzero(count_matches(self._trie, fold_symbols(text), counts, quotas))
            is_kept = np.zeros(len(text), np.bool_)
            is_kept[
                (starts[:, None] + np.arange(-margin, self._max_length + margin)).clip(0, len(text) - 1)
            ] = True
            passages.append(keep_passages(text, is_kept))
        return passages

    def _count_chunks(self, chunks: Sequence[UInt32Array]) -> Int64Array:
        counts = np.zeros(len(self._trie.keys), np.int64)
        for chunk in chunks:
            count_matches(self._trie, fold_symbols(chunk), counts, _NO_QUOTAS)
        return counts


def sum_over_shards(
    count: Callable[..., Int64Array], items: Sequence[object], pool: WorkerPool, *common: object
) -> Int64Array:
    """Return the sum of `count(*common, shard)` over one shard of `items` for each worker."""
    shard_count = max(min(pool.worker_count, len(items)), 1)
    results = pool.map(count, [items[start::shard_count] for start in range(shard_count)], *common)
    total = next(results)
    for result in results:
        total += result
    return total


def keep_passages(text: UInt32Array, is_kept: BoolArray) -> UInt32Array:
    """Return the runs of `text` that `is_kept` flags, each followed by a line feed."""
    is_kept = np.append(is_kept, False)
    is_run_end = np.roll(is_kept, 1) & ~is_kept
    return np.where(is_kept, np.append(text, np.uint32(0)), np.uint32(LINE_FEED))[is_kept | is_run_end]


def _count_blocks(lookahead: int, trie: Trie, blocks: Sequence[SymbolBlock]) -> Int64Array:
    counts, overlap_counts = np.zeros((2, len(trie.keys)), np.int64)
    for block in blocks:
        text = fold_symbols(block.read_with_context(min(lookahead, len(block.following_symbols)))[1:])
        count_matches(trie, text, counts, _NO_QUOTAS)
        count_matches(trie, text[block.size :], overlap_counts, _NO_QUOTAS)  # The next block counts these.
    return np.asarray(counts - overlap_counts)
