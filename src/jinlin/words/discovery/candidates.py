"""Candidate words, as the nodes of one trie, and their occurrences in a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from jinlin.core.arrays import BoolArray, Float32Array, Int64Array, UInt32Array
from jinlin.core.executors import WorkerPool
from jinlin.words.alphabet import BOUNDARY, NUMBER, build_han_mask
from jinlin.words.counting.blocks import BlockCorpus
from jinlin.words.counting.counter import SAMPLE_MEMORY_BYTES, CountRequest, NgramCounts, count_ngrams
from jinlin.words.counting.occurrences import sum_over_shards
from jinlin.words.discovery.lattice import MAX_CANDIDATE_LENGTH, Lattice, add_occurrence_counts, build_lattice
from jinlin.words.strings import StringArray, split_symbols
from jinlin.words.trie import Trie, build_trie, decode_nodes, link_nodes

_MAX_LENGTH_WITHOUT_ENTROPY = 4
"""A longer candidate needs a positive entropy on both sides."""
_MAX_LENGTH_WITH_NUMBER = 3
_SYMBOLS_PER_MIN_COUNT = 3_000_000
_LATTICE_CHUNK_SIZE = 1 << 16


@dataclass(frozen=True)
class BinarySplits:
    """Every split of each word into a head node and a tail node. A word's splits start at its offset."""

    heads: Int64Array
    tails: Int64Array
    offsets: Int64Array

    def maximize_sum(self, values: Float32Array) -> Float32Array:
        """Return for each word the maximum over its splits of `values[head] + values[tail]`."""
        return np.maximum.reduceat(values[self.heads] + values[self.tails], self.offsets)

    def maximize_minimum(self, values: Float32Array) -> Float32Array:
        """Return for each word the maximum over its splits of `min(values[head], values[tail])`."""
        return np.maximum.reduceat(np.minimum(values[self.heads], values[self.tails]), self.offsets)


@dataclass(frozen=True)
class WordCandidates:
    """Arrays have a row per node. Node 0 is the root, and the single symbols follow it."""

    trie: Trie
    symbols: UInt32Array
    """The symbol of the root and of each unigram node."""
    words: Int64Array
    """The nodes that may be tokens."""
    splits: BinarySplits
    lengths: Int64Array
    prefixes: Int64Array
    """The node without its last symbol."""
    suffixes: Int64Array
    """The node without its first symbol."""
    first_symbols: Int64Array
    last_symbols: Int64Array
    occurrences: Int64Array
    """How often the node occurs, starts a run, and ends one."""
    entropies: Float32Array
    dictionary_nodes: Int64Array
    lattices: list[Lattice]

    def decode_nodes(self, nodes: Int64Array) -> StringArray:
        return decode_nodes(self.trie, nodes, self.lengths[nodes])


def count_sample(atoms: UInt32Array, directory: Path, pool: WorkerPool) -> NgramCounts:
    """Count the substrings of `atoms` that are frequent enough to be candidates, in the new `directory`."""
    min_count = 2 + len(atoms) // _SYMBOLS_PER_MIN_COUNT
    request = CountRequest(build_han_mask(chr(NUMBER)), min_count, MAX_CANDIDATE_LENGTH)
    return count_ngrams(BlockCorpus.from_symbols(directory, atoms), request, pool, SAMPLE_MEMORY_BYTES)


def find_candidates(
    atoms: UInt32Array, counts: NgramCounts, dictionary_words: StringArray, pool: WorkerPool
) -> WordCandidates:
    """Match the strings of `counts` and `dictionary_words` in `atoms`, which ends with a boundary."""
    trie, entropies, dictionary_nodes = _merge_partitions(counts, dictionary_words)
    symbols = np.insert(counts.symbols, 0, BOUNDARY)
    chunks = split_symbols(atoms, BOUNDARY, _LATTICE_CHUNK_SIZE)
    lattices = list(pool.map(partial(build_lattice, trie=trie, symbols=symbols), chunks))
    occurrences = sum_over_shards(partial(_count_occurrences, len(trie.keys)), lattices, pool)

    links = link_nodes(trie)
    lengths, prefixes, suffixes, first_symbols, last_symbols = links.T.copy()
    is_word = (lengths <= _MAX_LENGTH_WITHOUT_ENTROPY) | (entropies.min(axis=1) > 0)
    is_word &= _check_number_positions(links, symbols)
    is_word[dictionary_nodes] = True
    words = np.flatnonzero(is_word & (lengths > 1) & (occurrences[:, 0] > 0))
    return WordCandidates(
        trie=trie,
        symbols=symbols,
        words=words,
        splits=_enumerate_splits(words, lengths, prefixes, suffixes),
        lengths=lengths,
        prefixes=prefixes,
        suffixes=suffixes,
        first_symbols=first_symbols,
        last_symbols=last_symbols,
        occurrences=occurrences,
        entropies=entropies,
        dictionary_nodes=dictionary_nodes,
        lattices=lattices,
    )


def _count_occurrences(node_count: int, lattices: Sequence[Lattice]) -> Int64Array:
    occurrences = np.zeros((node_count, 3), np.int64)
    for lattice in lattices:
        add_occurrence_counts(lattice, occurrences)
    return occurrences


def _merge_partitions(
    counts: NgramCounts, dictionary_words: StringArray
) -> tuple[Trie, Float32Array, Int64Array]:
    """Return one trie of all the strings, each node's entropies, and the nodes of `dictionary_words`."""
    strings = [StringArray.from_symbols(counts.symbols)]
    string_entropies = [counts.unigrams.entropies[1:]]
    for partition in counts.load_partitions():
        nodes = np.flatnonzero(partition.lengths > 1)
        strings.append(partition.decode_nodes(nodes))
        string_entropies.append(partition.entropies[nodes])
    ngram_count = sum(map(len, string_entropies))
    capacity = ngram_count + int(dictionary_words.lengths.sum())
    trie, nodes = build_trie(StringArray.concatenate_arrays([*strings, dictionary_words]), capacity)
    entropies = np.zeros((len(trie.keys), 2), np.float32)
    entropies[nodes[:ngram_count]] = np.concatenate(string_entropies)
    return trie, entropies, nodes[ngram_count:]


def _check_number_positions(links: Int64Array, symbols: UInt32Array) -> BoolArray:
    """Flag the nodes that hold no number, or one number in a short pattern such as 第3 or 2024年."""
    lengths, prefixes, _, first_symbols, last_symbols = links.T
    number_node = np.flatnonzero(symbols == NUMBER)
    number_counts = np.isin(last_symbols, number_node).astype(np.int64)
    for length in range(2, MAX_CANDIDATE_LENGTH + 1):
        level = np.flatnonzero(lengths == length)
        number_counts[level] += number_counts[prefixes[level]]
    is_pattern = (np.isin(first_symbols, number_node) | (lengths == 2)) & (lengths <= _MAX_LENGTH_WITH_NUMBER)
    return np.asarray((number_counts == 0) | ((number_counts == 1) & is_pattern))


def _enumerate_splits(
    words: Int64Array, lengths: Int64Array, prefixes: Int64Array, suffixes: Int64Array
) -> BinarySplits:
    split_counts = lengths[words] - 1
    offsets = np.cumsum(split_counts) - split_counts
    heads, tails = np.empty((2, split_counts.sum()), np.int64)
    rows, head, tail = np.arange(len(words)), words, words
    for step in range(split_counts.max(initial=0)):
        has_more = split_counts[rows] > step
        rows, head, tail = rows[has_more], prefixes[head[has_more]], suffixes[tail[has_more]]
        heads[offsets[rows] + split_counts[rows] - 1 - step] = head
        tails[offsets[rows] + step] = tail
    return BinarySplits(heads, tails, offsets)
