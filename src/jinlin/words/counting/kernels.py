"""Kernels of the counter: collect one partition's windows, then split them symbol by symbol.

A window is the text that follows a position, stored as
`weight, left neighbour, symbols..., BOUNDARY`. Its address is the index of its first symbol.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import BoolArray, Float64Array, Int64Array, UInt32Array
from jinlin.core.jit import kernel
from jinlin.words.alphabet import BOUNDARY, NUMBER

WINDOW_HEADER_SIZE = 2
WINDOW_OVERHEAD = WINDOW_HEADER_SIZE + 1
_WINDOW_CACHE_SIZE = 1 << 14
_SCAN_BATCH_SIZE = 1024


class Partition(NamedTuple):
    """The substrings whose first two symbols hash to `number`, out of `total` partitions."""

    number: int
    total: int


class WindowGroups(NamedTuple):
    """For each substring of one length, the range of `addresses` at which it occurs."""

    addresses: UInt32Array
    starts: Int64Array
    stops: Int64Array


class TrieLevel(NamedTuple):
    """The frequent substrings that are one symbol longer than their parent group."""

    parents: Int64Array
    symbols: UInt32Array
    counts: Int64Array
    groups: WindowGroups


@kernel(inline=True)
def _hash_partition(first: int, second: int, total: int) -> int:
    mixed = np.uint32(np.uint32(first) * np.uint32(0x9E3779B1) ^ np.uint32(second))
    mixed = np.uint32(mixed * np.uint32(0x85EBCA6B))
    return np.uint32(np.uint32((mixed >> np.uint32(16)) * np.uint32(total)) >> np.uint32(16))  # type: ignore[return-value]


@kernel
def assign_partitions(firsts: UInt32Array, seconds: UInt32Array, total: int) -> NDArray[np.uint16]:
    """Return the partition number, below `total`, of each pair of symbols."""
    numbers = np.empty(len(firsts), np.uint16)
    for i in range(len(firsts)):
        numbers[i] = _hash_partition(firsts[i], seconds[i], total)
    return numbers


@kernel
def collect_windows(
    text: UInt32Array, is_counted: BoolArray, window_length: int, partition: Partition
) -> tuple[UInt32Array, UInt32Array]:
    """Return the windows of `partition`, and their addresses.

    The first symbol and the last `window_length` symbols of `text` are only context. A window that
    equals a cached one increments its weight, so repetitive text takes no memory.
    """
    size = len(text) - 1 - window_length
    windows = np.empty(size * (window_length + WINDOW_OVERHEAD), np.uint32)
    addresses = np.empty(size, np.uint32)
    cache = np.zeros(_WINDOW_CACHE_SIZE, np.int64)
    positions = np.empty(_SCAN_BATCH_SIZE + 1, np.int64)
    offset = window_count = 0
    for batch_start in range(1, size + 1, _SCAN_BATCH_SIZE):
        batch = text[batch_start : min(batch_start + _SCAN_BATCH_SIZE, size + 1) + 1]
        numbers = assign_partitions(batch[:-1], batch[1:], partition.total)
        position_count = 0
        for i in range(len(numbers)):  # Branchless: most positions belong to other partitions.
            positions[position_count] = batch_start + i
            position_count += numbers[i] == partition.number
        for position in positions[:position_count]:
            if not is_counted[text[position]]:
                continue
            left = text[position - 1]
            digest = windows[offset + 1] = left if is_counted[left] else BOUNDARY
            end = offset + WINDOW_HEADER_SIZE
            for i in range(position, position + window_length):
                if not is_counted[text[i]]:
                    break
                windows[end] = text[i]
                digest = (digest * 1_000_003 + text[i]) & 0xFFFFFFFF
                end += 1
            windows[end] = BOUNDARY
            slot = (digest * 0x61C88647 >> 18) & (_WINDOW_CACHE_SIZE - 1)
            if cache[slot] >> 30 == digest + 1:
                cached = cache[slot] & 0x3FFFFFFF
                equal_count = 1
                while (
                    offset + equal_count <= end
                    and windows[cached + equal_count] == windows[offset + equal_count]
                ):
                    equal_count += 1
                if offset + equal_count > end:
                    windows[cached] += 1
                    continue
            cache[slot] = (digest + 1) << 30 | offset
            windows[offset] = 1
            addresses[window_count] = offset + WINDOW_HEADER_SIZE
            window_count += 1
            offset = end + 1
    return windows[:offset].copy(), addresses[:window_count].copy()


@kernel(inline=True)
def _count_neighbors(
    windows: UInt32Array, addresses: UInt32Array, offset: int, histogram: Int64Array, distinct: UInt32Array
) -> tuple[int, float]:
    """Add the symbols at `offset` to `histogram` and `distinct`; return the distinct count and entropy."""
    distinct_count = total = 0
    for address in addresses:
        symbol, weight = windows[address + offset], windows[address - WINDOW_HEADER_SIZE]
        distinct[distinct_count] = symbol
        distinct_count += histogram[symbol] == 0
        histogram[symbol] += weight
        total += weight
    entropy = 0.0
    singleton_count = 0
    for i in range(distinct_count):
        count = histogram[distinct[i]]
        if count == 1 or distinct[i] == BOUNDARY or distinct[i] == NUMBER:  # Each occurrence is unique.
            singleton_count += count
        else:
            entropy -= count / total * math.log2(count / total)
    if singleton_count:
        entropy += singleton_count / total * math.log2(total)
    return distinct_count, entropy


@kernel
def split_groups(
    windows: UInt32Array, groups: WindowGroups, length: int, min_count: int, alphabet_size: int
) -> tuple[Float64Array, TrieLevel]:
    """Return both entropies of each group of substrings of `length`, and their frequent extensions."""
    entropies = np.empty((len(groups.starts), 2))
    histogram = np.zeros(alphabet_size, np.int64)
    distinct = np.empty(alphabet_size + 1, np.uint32)
    capacity = len(groups.addresses)
    addresses, member_children = np.empty(capacity, np.uint32), np.empty(capacity, np.uint32)
    parents, symbols = np.empty(capacity, np.int64), np.empty(capacity, np.uint32)
    counts, stops = np.empty(capacity, np.int64), np.empty(capacity + 1, np.int64)
    stops[0] = child_count = 0
    for group in range(len(groups.starts)):
        members = groups.addresses[groups.starts[group] : groups.stops[group]]
        distinct_count, entropies[group, 0] = _count_neighbors(windows, members, -1, histogram, distinct)
        for i in range(distinct_count):
            histogram[distinct[i]] = 0
        distinct_count, entropies[group, 1] = _count_neighbors(windows, members, length, histogram, distinct)

        first_child = child_count
        for i in range(distinct_count):
            symbol = distinct[i]
            if histogram[symbol] >= min_count and symbol != BOUNDARY:
                parents[child_count], symbols[child_count] = group, symbol
                counts[child_count] = histogram[symbol]
                child_count += 1
                stops[child_count] = 0
                histogram[symbol] = child_count  # The histogram now maps a symbol to its child, from 1.
            else:
                histogram[symbol] = 0
        if child_count == first_child:
            continue
        # Counting sort of the members by child.
        for i in range(len(members)):
            member_children[i] = histogram[windows[members[i] + length]]
            stops[member_children[i]] += member_children[i] != 0
        offset = stops[first_child]
        for child in range(first_child + 1, child_count + 1):
            offset, stops[child] = offset + stops[child], offset
            histogram[symbols[child - 1]] = 0
        for i in range(len(members)):
            if member_children[i]:
                addresses[stops[member_children[i]]] = members[i]
                stops[member_children[i]] += 1
    offsets = stops[: child_count + 1].copy()
    return entropies, TrieLevel(
        parents[:child_count].copy(),
        symbols[:child_count].copy(),
        counts[:child_count].copy(),
        WindowGroups(addresses[: offsets[child_count]], offsets[:-1], offsets[1:]),
    )
