"""A trie in two flat arrays, and the kernels that build and search it."""

from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import BoolArray, Int64Array, UInt8Array, UInt32Array
from jinlin.core.jit import kernel
from jinlin.words.strings import StringArray

ROOT = 0
"""The node of the empty string. Lookups also return it for a string that is not in the trie."""
_MATCH_BATCH_SIZE = 512


class Trie(NamedTuple):
    """`keys[node]` is `parent << 32 | last symbol`; `slots` is an open-addressing hash table of the nodes."""

    keys: Int64Array
    slots: UInt32Array


class TrieMatches(NamedTuple):
    """For each position in turn, the nodes of length 2, 3... that start there; `depths` counts them."""

    nodes: UInt32Array
    depths: UInt8Array


def allocate_slots(node_count: int) -> UInt32Array:
    """Return an empty hash table for `node_count` nodes."""
    return np.zeros(1 << (2 * node_count).bit_length(), np.uint32)


@kernel(inline=True)
def _hash_slot(slots: UInt32Array, key: int) -> int:
    return int(np.int64(np.uint64(key) * np.uint64(0x2545F4914F6CDD1D))) >> 32 & (len(slots) - 1)


@kernel(inline=True)
def _find_slot(keys: Int64Array, slots: UInt32Array, key: int) -> int:
    """Return the slot of `key`, or the empty slot where it would be inserted."""
    slot = _hash_slot(slots, key)
    while slots[slot] != ROOT and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def index_nodes(trie: Trie, start: int, stop: int) -> None:
    """Insert the nodes `start` to `stop`, whose keys are set, into the hash table."""
    keys, slots = trie
    for node in range(start, stop):
        slots[_find_slot(keys, slots, keys[node])] = node


@kernel
def insert_strings(trie: Trie, strings: StringArray, node_count: int) -> tuple[Int64Array, int]:
    """Return the node of each string, and the new node count. `node_count=0` only looks them up."""
    keys, slots = trie
    symbols, starts, stops = strings
    nodes = np.empty(len(starts), np.int64)
    for row in range(len(starts)):
        node = ROOT
        for i in range(starts[row], stops[row]):
            key = node << 32 | symbols[i]
            slot = _find_slot(keys, slots, key)
            if slots[slot] == ROOT and node_count:
                keys[node_count], slots[slot] = key, node_count
                node_count += 1
            node = slots[slot]
            if node == ROOT:
                break
        nodes[row] = node
    return nodes, node_count


@kernel
def match_substrings(trie: Trie, text: UInt32Array, max_length: int) -> TrieMatches:
    """Return every occurrence of a node in `text`, whose last symbol must be in no string."""
    keys, slots = trie
    nodes, depths = np.empty(len(text) * max_length, np.uint32), np.zeros(len(text), np.uint8)
    paths = np.zeros((_MATCH_BATCH_SIZE, max_length), np.uint32)
    active_offsets = np.empty(_MATCH_BATCH_SIZE, np.int64)
    query_keys = np.empty(_MATCH_BATCH_SIZE, np.int64)
    first_probes = np.empty(_MATCH_BATCH_SIZE, np.int64)
    match_count = 0
    # A batch descends one level at a time, so that its cache misses overlap.
    for batch_start in range(0, len(text), _MATCH_BATCH_SIZE):
        batch_size = active_count = min(_MATCH_BATCH_SIZE, len(text) - batch_start)
        for i in range(batch_size):
            active_offsets[i], query_keys[i] = i, text[batch_start + i]
        for level in range(max_length):
            for i in range(active_count):
                first_probes[i] = slots[_hash_slot(slots, query_keys[i])]
            for i in range(active_count):  # A collision becomes -1.
                is_collision = (keys[first_probes[i]] != query_keys[i]) & (first_probes[i] != ROOT)
                first_probes[i] -= (first_probes[i] + 1) * is_collision
            next_count = 0
            for i in range(active_count):
                node = first_probes[i]
                if node < 0:
                    node = slots[_find_slot(keys, slots, query_keys[i])]
                offset = active_offsets[i]
                paths[offset, level] = node
                depths[batch_start + offset] += (node != ROOT) & (level > 0)
                active_offsets[next_count] = offset
                next_symbol = text[min(batch_start + offset + level + 1, len(text) - 1)]
                query_keys[next_count] = node << 32 | next_symbol
                next_count += node != ROOT
            active_count = next_count
        for i in range(batch_size):
            for level in range(1, max_length):
                nodes[match_count + level - 1] = paths[i, level]
            match_count += depths[batch_start + i]
    return TrieMatches(nodes[:match_count].copy(), depths)


@kernel
def count_matches(trie: Trie, text: UInt32Array, counts: Int64Array, quotas: Int64Array) -> BoolArray:
    """Add each node's occurrences in `text` to `counts`. Flag the starts of those within its quota."""
    keys, slots = trie
    is_start = np.zeros(len(text), np.bool_)
    for start in range(len(text)):
        node = ROOT
        for i in range(start, len(text)):
            node = slots[_find_slot(keys, slots, node << 32 | text[i])]
            if node == ROOT:
                break
            counts[node] += 1
            if len(quotas) and counts[node] <= quotas[node]:
                is_start[start] = True
    return is_start


@kernel
def sum_contexts(
    trie: Trie, text: UInt32Array, first: int, stop: int, before: UInt8Array, after: UInt8Array
) -> Int64Array:
    """Return for each node the start of its last occurrence in `text`, then three counts of occurrences.

    They are those whose preceding symbol has bit 0 set in `before`, those with bit 1, and those whose
    following symbol is set in `after`. Only occurrences that start from `first` to `stop` count. The
    last symbol of `text` must be in no string.
    """
    keys, slots = trie
    sums = np.zeros((len(keys), 4), np.int64)
    for start in range(first, stop):
        node, flags = ROOT, before[text[start - 1]]
        for i in range(start, len(text) - 1):
            node = slots[_find_slot(keys, slots, node << 32 | text[i])]
            if node == ROOT:
                break
            sums[node, 0] = start
            sums[node, 1] += flags & 1
            sums[node, 2] += flags >> 1
            sums[node, 3] += after[text[i + 1]]
    return sums


@kernel
def _write_symbols(keys: Int64Array, nodes: Int64Array, stops: Int64Array, symbols: UInt32Array) -> None:
    for row in range(len(nodes)):
        node, position = nodes[row], stops[row]
        while node != ROOT:
            position -= 1
            symbols[position] = keys[node] & 0xFFFFFFFF
            node = keys[node] >> 32


def decode_nodes(trie: Trie, nodes: Int64Array, lengths: Int64Array) -> StringArray:
    """Return the strings of `nodes`, whose depths are `lengths`."""
    strings = StringArray.from_lengths(np.empty(lengths.sum(), np.uint32), lengths)
    _write_symbols(trie.keys, nodes, strings.stops, strings.symbols)
    return strings


def find_nodes(trie: Trie, strings: StringArray) -> Int64Array:
    """Return the node of each of `strings`, or `ROOT` for those that are absent."""
    return insert_strings(trie, strings, 0)[0]


def build_trie(strings: StringArray, capacity: int | None = None) -> tuple[Trie, Int64Array]:
    """Return a trie of `strings`, and their nodes. `capacity` bounds the number of distinct prefixes."""
    capacity = int(strings.lengths.sum()) if capacity is None else capacity
    trie = Trie(np.zeros(capacity + 1, np.int64), allocate_slots(capacity))
    nodes, node_count = insert_strings(trie, strings, 1)
    return Trie(trie.keys[:node_count], trie.slots), nodes


def resize_trie(trie: Trie, start: int, stop: int, capacity: int) -> Trie:
    """Return a copy for `capacity` nodes of a trie whose nodes are `start` to `stop`."""
    resized = Trie(np.pad(trie.keys, (0, capacity - len(trie.keys))), allocate_slots(capacity))
    index_nodes(resized, start, stop)
    return resized


@kernel
def link_nodes(trie: Trie) -> Int64Array:
    """Return for each node: its length, and the nodes of its prefix, suffix, first symbol and last symbol."""
    keys, slots = trie
    links = np.zeros((len(keys), 5), np.int64)
    for node in range(1, len(keys)):  # A parent always precedes its children.
        parent, symbol = keys[node] >> 32, keys[node] & 0xFFFFFFFF
        links[node, 0], links[node, 1] = links[parent, 0] + 1, parent
        if links[parent, 0] == 1 or links[parent, 2] != ROOT:
            links[node, 2] = slots[_find_slot(keys, slots, links[parent, 2] << 32 | symbol)]
        links[node, 3] = links[parent, 3] if parent != ROOT else node
        links[node, 4] = slots[_find_slot(keys, slots, symbol)]
    return links
