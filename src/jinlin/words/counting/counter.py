"""Exact counts and branching entropies of every frequent substring, in bounded memory.

Substrings are partitioned by their first two symbols. Each partition collects its own positions from the
corpus, splits them one length at a time, prunes the infrequent ones, and writes a trie to disk.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jinlin.core import progress
from jinlin.core.arrays import BoolArray, Float64Array, Int64Array, UInt8Array, UInt32Array
from jinlin.core.executors import WorkerPool
from jinlin.words.alphabet import NUMBER
from jinlin.words.counting.blocks import BlockCorpus
from jinlin.words.counting.kernels import (
    WINDOW_OVERHEAD,
    Partition,
    TrieLevel,
    WindowGroups,
    assign_partitions,
    split_groups,
)
from jinlin.words.counting.windows import CorpusScan, gather_windows
from jinlin.words.strings import StringArray
from jinlin.words.trie import Trie, allocate_slots, decode_nodes, find_nodes, index_nodes

# The memory for counting a sample is constant, because it determines the order of the nodes, and results
# must not depend on the machine.
SAMPLE_MEMORY_BYTES = 1 << 27
# Small partitions fit the CPU cache, but each one costs a scan of the corpus.
_PREFERRED_PARTITION_SIZE = 1 << 20
_MAX_PARTITION_SIZE = 1 << 23
_MAX_OPTIONAL_SCANS = 32
_MAX_PARTITIONS = 1 << 15
# Above MAX_SCANS partitions, SPILLING_SCANS scans that spill to disk are faster.
MAX_SCANS = 160
SPILLING_SCANS = 16
# Fixed-point sums do not depend on the partitioning.
_FIXED_POINT_SCALE = 1 << 12


class CountRequest(NamedTuple):
    """What to count. `is_counted` flags the symbols that form runs; all others are boundaries."""

    is_counted: BoolArray
    min_count: int
    max_length: int


class NgramMeasures(NamedTuple):
    """One row per substring: its count, and its left and right entropies."""

    counts: Int64Array
    entropies: Float64Array


class NgramPartition(NamedTuple):
    """One partition's substrings, with a row per trie node. Rows below length 2 hold no measures."""

    keys: Int64Array
    slots: UInt32Array
    lengths: UInt8Array
    counts: Int64Array
    entropies: Float64Array

    @staticmethod
    def load_arrays(stem: Path) -> "NgramPartition":
        arrays = (np.load(f"{stem}-{name}.npy", mmap_mode="c") for name in NgramPartition._fields)
        return NgramPartition(*map(np.asarray, arrays))

    def save_arrays(self, stem: Path) -> None:
        for name, array in self._asdict().items():
            np.save(f"{stem}-{name}.npy", array)

    @property
    def trie(self) -> Trie:
        return Trie(self.keys, self.slots)

    def find_branching_nodes(self, min_entropy: float) -> Int64Array:
        """Return the nodes of length 2 or more whose entropies are both at least `min_entropy`."""
        return np.flatnonzero((self.lengths > 1) & (np.minimum(*self.entropies.T) >= min_entropy))

    def decode_nodes(self, nodes: Int64Array) -> StringArray:
        return decode_nodes(self.trie, nodes, self.lengths[nodes].astype(np.int64))


@dataclass(frozen=True)
class NgramCounts:
    """The result of `count_ngrams`. The partitions stay in the corpus's scratch directory."""

    stems: tuple[Path, ...]
    symbols: UInt32Array
    """Every counted symbol that occurs, sorted."""
    unigrams: NgramMeasures
    """A row of zeros, then a row for each of `symbols`."""
    pair_count: int
    distinct_pair_count: int

    def load_partitions(self) -> Iterator[NgramPartition]:
        return map(NgramPartition.load_arrays, self.stems)

    def get_measures(self, strings: StringArray) -> NgramMeasures:
        """Return the measures of non-empty `strings`: zeros for those that are too rare or too long."""
        measures = NgramMeasures(np.zeros(strings.size, np.int64), np.zeros((strings.size, 2)))
        for rows, nodes, source in self._locate_strings(strings):
            measures.counts[rows], measures.entropies[rows] = source.counts[nodes], source.entropies[nodes]
        return measures

    def compute_cohesion(self, strings: StringArray, counts: Int64Array) -> Float64Array:
        """Return for each counted string w the minimum, over the splits w = ab, of f(w) N / (f(a) f(b))."""
        symbols, starts, stops = strings
        split_counts = strings.lengths - 1
        rows = np.repeat(np.arange(strings.size), split_counts)
        first_splits = np.cumsum(split_counts) - split_counts
        middles = starts[rows] + 1 + np.arange(len(rows)) - first_splits[rows]
        halves = StringArray(symbols, np.append(starts[rows], middles), np.append(middles, stops[rows]))
        half_counts = np.empty(halves.size)
        for half_rows, nodes, source in self._locate_strings(halves):
            half_counts[half_rows] = source.counts[nodes]
        products = half_counts[: len(rows)] * half_counts[len(rows) :]
        return np.asarray(counts * float(self.pair_count) / np.maximum.reduceat(products, first_splits))

    def _locate_strings(
        self, strings: StringArray
    ) -> Iterator[tuple[Int64Array, Int64Array, NgramMeasures | NgramPartition]]:
        """Yield rows of `strings`, their indices in a source of measures, and that source."""
        is_unigram = strings.lengths == 1
        rows = np.flatnonzero(is_unigram)
        max_symbol = max(self.symbols.max(initial=0), strings.symbols.max(initial=0))
        unigram_rows = np.zeros(max_symbol + 1, np.int64)
        unigram_rows[self.symbols] = np.arange(1, len(self.symbols) + 1)
        yield rows, unigram_rows[strings.symbols[strings.starts[rows]]], self.unigrams

        rows = np.flatnonzero(~is_unigram)
        starts = strings.starts[rows]
        numbers = assign_partitions(strings.symbols[starts], strings.symbols[starts + 1], len(self.stems))
        ends = np.cumsum(np.bincount(numbers, minlength=len(self.stems)))
        row_groups = np.split(rows[np.argsort(numbers, kind="stable")], ends[:-1])
        for group, partition in zip(row_groups, self.load_partitions(), strict=True):
            yield group, find_nodes(partition.trie, strings.take_rows(group)), partition


class _UnigramSums(NamedTuple):
    """One partition's contribution to the measures of single symbols."""

    symbols: UInt32Array
    sums: Int64Array  # Per symbol: its count, and the sums of c log c over its left and right neighbours.
    pair_count: int
    distinct_pair_count: int


def count_ngrams(
    corpus: BlockCorpus, request: CountRequest, pool: WorkerPool, memory_bytes: int
) -> NgramCounts:
    """Count the substrings of `corpus` that `request` selects, in about `memory_bytes` for each worker."""
    scans = _plan_scans(corpus.size, request.max_length, memory_bytes, pool.worker_count)
    partition_count = sum(scan.partition_count for scan in scans)
    sums = np.zeros((len(request.is_counted), 3), np.int64)
    is_present = np.zeros(len(request.is_counted), np.bool_)
    pair_count = distinct_pair_count = 0
    with progress.track_task("Counting", partition_count) as task:
        for result in chain.from_iterable(pool.map(partial(_count_scan, corpus, request), scans)):
            sums[result.symbols] += result.sums
            is_present[result.symbols] = True
            pair_count += result.pair_count
            distinct_pair_count += result.distinct_pair_count
            task.advance()
    symbols = np.flatnonzero(is_present).astype(np.uint32)
    counts = sums[symbols, :1]
    entropies = (np.log2(counts) - sums[symbols, 1:] / _FIXED_POINT_SCALE / counts).clip(min=0)
    unigrams = NgramMeasures(np.insert(counts[:, 0], 0, 0), np.insert(entropies, 0, 0, axis=0))
    stems = tuple(_get_partition_stem(corpus, number) for number in range(partition_count))
    return NgramCounts(stems, symbols, unigrams, pair_count, distinct_pair_count)


def _plan_scans(corpus_size: int, max_length: int, memory_bytes: int, worker_count: int) -> list[CorpusScan]:
    bytes_per_position = 4 * (max_length + 1 + WINDOW_OVERHEAD) + 40
    max_partition_size = min(memory_bytes // bytes_per_position, _MAX_PARTITION_SIZE)
    preferred_count = min(corpus_size // _PREFERRED_PARTITION_SIZE, _MAX_OPTIONAL_SCANS - 1)
    partition_count = min(max(corpus_size // max_partition_size, preferred_count) + 1, _MAX_PARTITIONS)
    scan_count = partition_count
    if partition_count > MAX_SCANS:
        scan_count = min(partition_count, math.ceil(SPILLING_SCANS / worker_count) * worker_count)
    partitions_per_scan = math.ceil(partition_count / scan_count)
    return [CorpusScan(Partition(number, scan_count), partitions_per_scan) for number in range(scan_count)]


def _get_partition_stem(corpus: BlockCorpus, number: int) -> Path:
    return corpus.directory / f"ngrams-{number}"


def _count_scan(corpus: BlockCorpus, request: CountRequest, scan: CorpusScan) -> list[_UnigramSums]:
    partitions = gather_windows(corpus.blocks, request.is_counted, request.max_length + 1, scan)
    first_number = scan.shard.number * scan.partition_count
    return [
        _count_partition(windows, addresses, request, _get_partition_stem(corpus, number))
        for number, (windows, addresses) in enumerate(partitions, first_number)
    ]


def _count_partition(
    windows: UInt32Array, addresses: UInt32Array, request: CountRequest, stem: Path
) -> _UnigramSums:
    alphabet_size = len(request.is_counted)
    root = WindowGroups(addresses, np.zeros(1, np.int64), np.full(1, len(addresses)))
    _, unigrams = split_groups(windows, root, 0, 1, alphabet_size)
    _, level = split_groups(windows, unigrams.groups, 1, 1, alphabet_size)
    unigram_sums = _sum_unigram_measures(unigrams, level)

    level = _prune_level(level, request.min_count)
    keys = [np.zeros(1, np.int64), unigrams.symbols.astype(np.int64)]
    counts = [np.zeros(1 + len(unigrams.symbols), np.int64)]
    entropies = [np.zeros((1 + len(unigrams.symbols), 2))]
    for length in range(2, request.max_length + 1):
        first_parent = sum(map(len, keys[:-1]))
        keys.append((level.parents + first_parent) << 32 | level.symbols)
        counts.append(level.counts)
        level_entropies, level = split_groups(windows, level.groups, length, request.min_count, alphabet_size)
        entropies.append(level_entropies)

    lengths = np.repeat(np.arange(len(keys), dtype=np.uint8), [len(level_keys) for level_keys in keys])
    partition = NgramPartition(
        np.concatenate(keys),
        allocate_slots(len(lengths)),
        lengths,
        np.concatenate(counts),
        np.concatenate(entropies),
    )
    index_nodes(partition.trie, 1, len(lengths))
    partition.save_arrays(stem)
    return unigram_sums


def _prune_level(level: TrieLevel, min_count: int) -> TrieLevel:
    is_frequent = level.counts >= min_count
    addresses, starts, stops = level.groups
    groups = WindowGroups(addresses, starts[is_frequent], stops[is_frequent])
    return TrieLevel(
        level.parents[is_frequent], level.symbols[is_frequent], level.counts[is_frequent], groups
    )


def _sum_unigram_measures(unigrams: TrieLevel, bigrams: TrieLevel) -> _UnigramSums:
    firsts, seconds = unigrams.symbols[bigrams.parents], bigrams.symbols
    weights = np.round(bigrams.counts * np.log2(bigrams.counts) * _FIXED_POINT_SCALE)
    symbols = np.flatnonzero(np.bincount(np.concatenate([unigrams.symbols, seconds]))).astype(np.uint32)
    size = symbols.max(initial=0) + 1
    columns = [
        np.bincount(unigrams.symbols, unigrams.counts, size),
        np.bincount(seconds, weights * (firsts != NUMBER), size),
        np.bincount(firsts, weights * (seconds != NUMBER), size),
    ]
    sums = np.column_stack([column[symbols] for column in columns]).astype(np.int64)
    has_no_number = (firsts != NUMBER) & (seconds != NUMBER)
    return _UnigramSums(symbols, sums, int(bigrams.counts[has_no_number].sum()), int(has_no_number.sum()))
