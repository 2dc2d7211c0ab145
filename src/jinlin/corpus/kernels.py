"""The compiled pass over a corpus.

A *chunk* is a run of bytes between whitespace. The kernels only number chunks and copy ids. Python splits
each distinct chunk into tokens, once.
"""

from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Int32Array, Int64Array, UInt8Array
from jinlin.core.jit import kernel
from jinlin.corpus import context_rules
from jinlin.corpus.sentinels import LINE_END, SENTENCE_END

LINE_END_CHUNK = 0
_ENDS_ALWAYS, _ENDS_BEFORE_OPENER, OPENER_FLAG = 2, 1, 4

assign_roles = kernel(context_rules.assign_roles)
match_terms = kernel(context_rules.match_terms)


class TokenIdCache(NamedTuple):
    """Chunk c has the tokens `ids[offsets[c]:offsets[c + 1]]`. Flags hold `Ending` and `OPENER_FLAG`."""

    offsets: Int64Array
    ids: Int32Array
    flags: UInt8Array


@kernel
def split_chunks(text: UInt8Array) -> Int64Array:
    """Return a row of (64-bit hash, end offset) for each chunk and line end. A line end's hash is 0."""
    chunks = np.empty((len(text) + 2, 2), np.int64)
    count = digest = 0
    for offset in range(len(text)):
        byte = text[offset]
        is_space = (byte == 32) | (np.uint8(byte - 9) < 5)
        chunks[count, 0], chunks[count, 1] = digest, offset
        count += is_space & (digest != 0)
        chunks[count, 0] = 0
        count += byte == 10
        mixed = np.int64(np.uint64(digest ^ digest >> 29 ^ byte + 1) * np.uint64(0x2545F4914F6CDD1D))
        digest = 0 if is_space else mixed  # type: ignore[assignment]
    return chunks[:count]


@kernel
def assign_chunk_ids(
    text: UInt8Array, chunks: Int64Array, table: Int64Array, next_id: int
) -> tuple[Int32Array, UInt8Array]:
    """Return the id of each chunk, and the text of the new chunks, one a line.

    `table` is a hash table of (hash, id) rows, with capacity for all of `chunks`.
    """
    ids, new_text = np.empty(len(chunks), np.int32), np.empty(len(text), np.uint8)
    mask, length = len(table) - 1, 0
    for index in range(len(chunks)):  # Branch-free, so that the cache misses overlap.
        slot = chunks[index, 0] >> 32 & mask
        ids[index] = table[slot, 1] * (table[slot, 0] == chunks[index, 0])
    for index in range(len(chunks)):
        digest = chunks[index, 0]
        if (ids[index] != LINE_END_CHUNK) | (digest == 0):
            continue
        slot = digest >> 32 & mask
        while table[slot, 0] != 0 and table[slot, 0] != digest:
            slot = (slot + 1) & mask
        if table[slot, 0] == 0:
            table[slot, 0], table[slot, 1] = digest, next_id
            next_id += 1
            start = chunks[index, 1]
            while start and text[start - 1] != 32 and not 9 <= text[start - 1] <= 13:
                start -= 1
            for offset in range(start, chunks[index, 1] + 1):
                new_text[length] = text[offset]
                length += 1
            new_text[length - 1] = 10
        ids[index] = table[slot, 1]
    return ids, new_text[:length]


@kernel
def rehash_table(table: Int64Array, larger: Int64Array) -> None:
    mask = len(larger) - 1
    for row in range(len(table)):
        if table[row, 0] != 0:
            slot = table[row, 0] >> 32 & mask
            while larger[slot, 0] != 0:
                slot = (slot + 1) & mask
            larger[slot, 0], larger[slot, 1] = table[row, 0], table[row, 1]


@kernel
def expand_chunks(chunk_ids: Int32Array, cache: TokenIdCache, capacity: int) -> Int32Array:
    """Return the token ids of the chunks, with a sentinel after each sentence and each line."""
    offsets, ids, flags = cache
    stream = np.empty(capacity, np.int32)
    count = ending = 0
    for chunk in chunk_ids:
        stream[count] = SENTENCE_END
        count += (chunk != LINE_END_CHUNK) & (
            (ending == _ENDS_ALWAYS) | ((ending == _ENDS_BEFORE_OPENER) & (flags[chunk] >= OPENER_FLAG))
        )
        for offset in range(offsets[chunk], offsets[chunk + 1]):
            stream[count] = ids[offset]
            count += 1
        stream[count] = LINE_END
        count += chunk == LINE_END_CHUNK
        ending = flags[chunk] & (OPENER_FLAG - 1)
    return stream[:count]
