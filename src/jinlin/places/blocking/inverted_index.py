"""A spatially ordered inverted index, searched in time that is linear in the number of queries.

A query reads the whole posting list of a rare token, and only the entries nearest to it for a frequent
token. So a rare name is found however wrong its coordinates are, and no dense area makes it quadratic.
"""

from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import BoolArray, Float32Array, Float64Array, Int32Array, UInt8Array, UInt32Array
from jinlin.core.jit import kernel
from jinlin.places.features.tokens import TOKEN_ID_COUNT, SparseVectors

_HALF_SCORE_DISTANCE_M = 400.0
_MIN_SCORE = 0.1
_MIN_FRACTION_OF_BEST = 0.25


class BlockingLimits(NamedTuple):
    max_rare_count: int
    """A posting list of at most this length is read in full."""
    window: int
    """The entries of a longer list that are read in each direction."""
    max_candidates: int
    min_proximity: float = 0.0
    """Above 0, a record with enough in common is a candidate at any distance."""


class InvertedIndex(NamedTuple):
    """The records of side s with token t are `record_ids[starts[2t + s]:starts[2t + s + 1]]`."""

    starts: Int32Array
    record_ids: Int32Array
    totals: Float32Array
    xyz: Float64Array


class Queries(NamedTuple):
    vectors: SparseVectors
    is_active: BoolArray
    xyz: Float64Array
    target_side: UInt8Array
    anchors: Int32Array
    """Two rows: the indexed record at the query's position, and the one in the nearer adjacent strip."""
    is_indexed: bool
    """Whether query i is indexed record i, which is then not its own candidate."""


@kernel
def build_inverted_index(vectors: SparseVectors, side: UInt8Array, xyz: Float64Array) -> InvertedIndex:
    """Index `vectors`, whose rows must be in spatial order and on side 0 or 1."""
    starts = np.zeros(2 * TOKEN_ID_COUNT + 2, np.int32)
    for record in range(len(side)):
        for index in range(vectors.offsets[record], vectors.offsets[record + 1]):
            starts[2 * vectors.ids[index] + side[record] + 2] += 1
    for slot in range(2, len(starts)):
        starts[slot] += starts[slot - 1]
    record_ids = np.zeros(len(vectors.ids), np.int32)
    for record in range(len(side)):
        for index in range(vectors.offsets[record], vectors.offsets[record + 1]):
            slot = 2 * vectors.ids[index] + side[record] + 1
            record_ids[starts[slot]] = record
            starts[slot] += 1
    return InvertedIndex(starts, record_ids, vectors.totals, xyz)


@kernel
def search_inverted_index(
    index: InvertedIndex, queries: Queries, limits: BlockingLimits, start: int, stop: int
) -> Int32Array:
    """Return a row for each query from `start` to `stop`: its best candidates, padded with -1."""
    max_candidates = limits.max_candidates
    candidates = np.zeros((stop - start, max_candidates), np.int32)
    shared, visited = np.zeros(len(index.totals), np.float32), np.zeros(len(index.totals) + 1, np.uint32)
    scores = np.zeros(max_candidates, np.float64)
    for query in range(start, stop):
        best = candidates[query - start]
        for rank in range(max_candidates):
            best[rank], scores[rank] = -1, _MIN_SCORE
        if not queries.is_active[query]:
            continue
        for position in range(_accumulate_postings(index, queries, limits, query, shared, visited)):
            record = visited[position]
            overlap, shared[record] = shared[record], 0
            squared_norm = queries.vectors.totals[query] * index.totals[record]
            if overlap * overlap <= scores[max_candidates - 1] ** 2 * squared_norm:
                continue
            if queries.is_indexed and record == query:
                continue
            squared_distance = 0.0
            for axis in range(3):
                squared_distance += (queries.xyz[query, axis] - index.xyz[record, axis]) ** 2
            proximity = max(
                1 / (1 + np.sqrt(squared_distance) / _HALF_SCORE_DISTANCE_M), limits.min_proximity
            )
            score = (proximity if squared_distance >= 0 else 0.5) * overlap / np.sqrt(squared_norm)
            score -= 1e-12 * abs(record - queries.anchors[0, query])  # The nearest in order wins a tie.
            rank = max_candidates
            while rank > 0 and score > scores[rank - 1]:
                rank -= 1
                if rank + 1 < max_candidates:
                    best[rank + 1], scores[rank + 1] = best[rank], scores[rank]
                best[rank], scores[rank] = record, score
        for rank in range(max_candidates):
            if scores[rank] < _MIN_FRACTION_OF_BEST * scores[0]:
                best[rank] = -1
    return candidates


@kernel(inline=True)
def _accumulate_postings(
    index: InvertedIndex,
    queries: Queries,
    limits: BlockingLimits,
    query: int,
    shared: Float32Array,
    visited: UInt32Array,
) -> int:
    """Add the query's token weights to `shared`, list the records in `visited`, and return their count."""
    vectors, starts, record_ids = queries.vectors, index.starts, index.record_ids
    first_anchor = min(queries.anchors[0, query], queries.anchors[1, query])
    last_anchor = max(queries.anchors[0, query], queries.anchors[1, query])
    count = 0
    for token in range(vectors.offsets[query], vectors.offsets[query + 1]):
        slot = 2 * vectors.ids[token] + queries.target_side[query]
        low, high, weight = starts[slot], starts[slot + 1], vectors.weights[token]
        is_rare = high - low <= limits.max_rare_count
        read_until = low
        for window_number in range(1 if is_rare else 2):
            begin, end = low, high
            if not is_rare:
                middle = _bisect_left(record_ids, low, high, last_anchor if window_number else first_anchor)
                begin, end = max(middle - limits.window, read_until), min(middle + limits.window, high)
                read_until = end
            for entry in range(begin, end):
                record = np.uint32(record_ids[np.uint64(entry)])  # Unsigned indexes skip the wraparound test.
                visited[np.uint64(count)] = record
                count += shared[record] == 0
                shared[record] += weight
    return count


@kernel(inline=True)
def _bisect_left(record_ids: Int32Array, low: int, high: int, record: int) -> int:
    """Return the first index from `low` to `high` whose id is at least `record`, without branching."""
    start, length = np.int64(low), np.int64(high - low)
    while length > 1:
        half = length >> 1
        start += half * (record_ids[np.uint64(start + half - 1)] < record)
        length -= half
    return int(start + (record_ids[start] < record))
