"""The lattice of all segmentations of a text into candidates, and its expected counts.

A word's weight is its odds against single characters, whose weight is 1. A string of two or three
symbols that is not a candidate is weighted by the position scores of its symbols.
"""

from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Float32Array, Int64Array, UInt32Array
from jinlin.core.jit import kernel
from jinlin.words.trie import Trie, TrieMatches, match_substrings

MAX_CANDIDATE_LENGTH = 8
PROBABILITY_SCALE = 1 << 16
"""Probabilities are summed as integer multiples of 1/PROBABILITY_SCALE, so the order does not matter."""


class Lattice(NamedTuple):
    """`text` holds the node of each symbol, 0 for a boundary, and ends with three boundaries."""

    text: UInt32Array
    matches: TrieMatches


class LatticeWeights(NamedTuple):
    """The odds of each node as a word, and of each symbol at each position of an unknown word."""

    words: Float32Array
    positions: Float32Array


class FixedPointCounts(NamedTuple):
    """Expected counts. For each node: its tokens, and the boundaries before and after its occurrences."""

    nodes: Int64Array
    positions: Int64Array


def build_lattice(text: UInt32Array, trie: Trie, symbols: UInt32Array) -> Lattice:
    """Return the lattice of `text` over `trie`, whose first nodes are the sorted `symbols`."""
    symbol_nodes = np.zeros(symbols[-1] + 1, np.uint32)
    symbol_nodes[symbols] = np.arange(len(symbols))
    padded = np.pad(text, (0, 3))
    return Lattice(symbol_nodes[padded], match_substrings(trie, padded, MAX_CANDIDATE_LENGTH))


@kernel(fastmath=True)
def add_expected_counts(lattice: Lattice, weights: LatticeWeights, counts: FixedPointCounts) -> None:
    """Run forward-backward, backward pass first so that edges are indexed by their start."""
    text, (nodes, depths) = lattice
    size = len(text) - 3
    # ratio[i] is the total weight from i + 1 on, over that from i on. Unlike totals, it cannot overflow.
    ratio = np.ones(size + 3, np.float32)
    unknown_weights = np.empty((size, 2), np.float32)
    marginals = np.empty(len(nodes), np.float32)
    for edge in range(len(nodes)):
        marginals[edge] = weights.words[nodes[edge]]
    edge = len(nodes)
    for i in range(size - 1, -1, -1):
        depth = depths[i]
        edge -= depth
        a, b, c = text[i], text[i + 1], text[i + 2]
        bigram = weights.positions[a, 0] * weights.positions[b, 1] * ratio[i + 1] * np.float32(depth < 1)
        trigram = (
            weights.positions[a, 2]
            * weights.positions[b, 3]
            * weights.positions[c, 4]
            * np.float32(depth < 2)
        )
        trigram *= ratio[i + 1] * ratio[i + 2]
        unknown_weights[i, 0], unknown_weights[i, 1] = bigram, trigram
        total = np.float32(1) + bigram + trigram
        ratio_product = np.float32(1)
        for k in range(depth):
            ratio_product *= ratio[i + 1 + k]
            marginals[edge + k] *= ratio_product
            total += marginals[edge + k]
        ratio[i] = np.float32(1) / total

    boundary = np.zeros(size + 3, np.float32)
    boundary[0] = PROBABILITY_SCALE
    spans = np.empty((len(nodes), 2), np.uint32)
    for i in range(size):
        unigram = boundary[i] * ratio[i]
        bigram, trigram = unigram * unknown_weights[i, 0], unigram * unknown_weights[i, 1]
        boundary[i + 1] += unigram
        boundary[i + 2] += bigram
        boundary[i + 3] += trigram
        a, b, c = text[i], text[i + 1], text[i + 2]
        counts.nodes[a, 0] += int(unigram)
        counts.positions[a, 0] += int(bigram)
        counts.positions[b, 1] += int(bigram)
        counts.positions[a, 2] += int(trigram)
        counts.positions[b, 3] += int(trigram)
        counts.positions[c, 4] += int(trigram)
        for k in range(depths[i]):
            marginals[edge] *= unigram
            boundary[i + 2 + k] += marginals[edge]
            spans[edge, 0], spans[edge, 1] = i, i + 2 + k
            edge += 1
        counts.nodes[a, 1] += int(boundary[i])
        counts.nodes[a, 2] += int(boundary[i + 1])

    for edge in range(len(nodes)):  # A branchless loop lets the cache misses overlap.
        counts.nodes[nodes[edge], 0] += int(marginals[edge])
        counts.nodes[nodes[edge], 1] += int(boundary[spans[edge, 0]])
        counts.nodes[nodes[edge], 2] += int(boundary[spans[edge, 1]])


@kernel
def add_occurrence_counts(lattice: Lattice, counts: Int64Array) -> None:
    """Add to each node's row of `counts` how often it occurs, starts a run, and ends one."""
    text, (nodes, depths) = lattice
    edge = 0
    for i in range(len(text) - 3):
        starts_run = text[i - 1] == 0
        counts[text[i], 0] += 1
        counts[text[i], 1] += starts_run
        counts[text[i], 2] += text[i + 1] == 0
        for k in range(depths[i]):
            counts[nodes[edge], 0] += 1
            counts[nodes[edge], 1] += starts_run
            counts[nodes[edge], 2] += text[i + 2 + k] == 0
            edge += 1
