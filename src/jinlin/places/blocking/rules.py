"""Blocking rules, and the searches that apply them to records."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Int32Array, Int64Array
from jinlin.places.blocking.inverted_index import (
    BlockingLimits,
    InvertedIndex,
    Queries,
    build_inverted_index,
    search_inverted_index,
)
from jinlin.places.features.records import Records
from jinlin.places.features.spatial import NO_POSITION
from jinlin.places.features.tokens import (
    TOKEN_ID_COUNT,
    SparseVectors,
    TokenLists,
    build_unweighted_vectors,
    concatenate_vectors,
)


class BlockingRule(NamedTuple):
    get_vectors: Callable[[Records], SparseVectors]
    limits: BlockingLimits
    is_for_unlocated: bool = False
    """Whether only records without usable coordinates query by this rule."""


class BlockingSearch(NamedTuple):
    inverted_index: InvertedIndex
    queries: Queries
    limits: BlockingLimits


def _vectorize_exact_values(records: Records) -> SparseVectors:
    """Return each record's phone numbers, house, street and name, each hashed into one token."""
    keys = np.column_stack([records.keys.house, records.keys.street, records.keys.name])
    offsets = np.append(0, np.cumsum((keys != 0).sum(axis=1)))
    vectors = build_unweighted_vectors(
        TokenLists(offsets, (keys[keys != 0] % TOKEN_ID_COUNT).astype(np.int32))
    )
    return concatenate_vectors(
        vectors, records.phones._replace(ids=records.phones.ids % np.int32(TOKEN_ID_COUNT))
    )


BLOCKING_RULES = (
    BlockingRule(lambda records: records.core, BlockingLimits(12, 6, 4)),
    BlockingRule(_vectorize_exact_values, BlockingLimits(6, 3, 3, min_proximity=0.22)),
    BlockingRule(
        lambda records: concatenate_vectors(records.name, records.street),
        BlockingLimits(100, 6, 5),
        is_for_unlocated=True,
    ),
)


def plan_searches(
    records: Records, rules: Sequence[BlockingRule] = BLOCKING_RULES, *, within_side: bool = False
) -> list[BlockingSearch]:
    """Return the searches in which each of `records` queries the other side, or else its own."""
    record_ids = np.arange(len(records))
    positions, adjacent_positions = records.positions
    adjacent_ids = np.where(
        positions == NO_POSITION, record_ids, np.searchsorted(positions, adjacent_positions)
    )
    anchors = np.array([record_ids, adjacent_ids], dtype=np.int32)
    target_side = records.side if within_side else 1 - records.side
    searches = []
    for rule in rules:
        is_active = records.is_unlocated | (not rule.is_for_unlocated)
        if is_active.any():
            vectors = rule.get_vectors(records)
            queries = Queries(vectors, is_active, records.xyz, target_side, anchors, True)
            searches.append(
                BlockingSearch(build_inverted_index(vectors, records.side, records.xyz), queries, rule.limits)
            )
    return searches


class ReferenceBlocker:
    """Inverted indexes of the records of one `reference` table, for queries from outside it."""

    def __init__(self, reference: Records) -> None:
        self._positions = reference.positions[0]
        self._has_unlocated = bool(reference.is_unlocated.any())
        self._indexes = [
            build_inverted_index(rule.get_vectors(reference), reference.side, reference.xyz)
            for rule in BLOCKING_RULES
        ]

    def plan_searches(self, queries: Records) -> list[BlockingSearch]:
        """Return the searches of `queries` in the reference."""
        anchors = np.searchsorted(self._positions, queries.positions).astype(np.int32)
        target_side = np.zeros(len(queries), np.uint8)
        searches = []
        for rule, index in zip(BLOCKING_RULES, self._indexes, strict=True):
            # The reference's records do not query, so the queries must also find the unlocated ones.
            is_active = queries.is_unlocated | (self._has_unlocated or not rule.is_for_unlocated)
            if is_active.any():
                rule_queries = Queries(
                    rule.get_vectors(queries), is_active, queries.xyz, target_side, anchors, False
                )
                searches.append(BlockingSearch(index, rule_queries, rule.limits))
        return searches


def run_searches(searches: Sequence[BlockingSearch], query_ids: range) -> Int64Array:
    """Return the pairs that the queries `query_ids` find, packed by `pack_pairs`, with repeats."""
    packed = [np.empty(0, np.int64)]
    for search in searches:
        candidates = search_inverted_index(*search, query_ids.start, query_ids.stop)
        offsets, ranks = np.nonzero(candidates >= 0)
        first_ids, second_ids = offsets + query_ids.start, candidates[offsets, ranks]
        if search.queries.is_indexed:  # Each record of a pair may find the other.
            first_ids, second_ids = np.minimum(first_ids, second_ids), np.maximum(first_ids, second_ids)
        packed.append(pack_pairs(first_ids, second_ids))
    return np.concatenate(packed)


def pack_pairs(first_ids: Int32Array | Int64Array, second_ids: Int32Array | Int64Array) -> Int64Array:
    """Return each pair of ids as one integer."""
    return first_ids.astype(np.int64) << 32 | second_ids


def unpack_distinct_pairs(packed: Int64Array) -> tuple[Int32Array, Int32Array]:
    """Return the first and second ids of each distinct packed pair, in ascending order."""
    packed = np.sort(packed)
    packed = packed[np.diff(packed, prepend=-1) != 0]
    return (packed >> 32).astype(np.int32), packed.astype(np.int32)
