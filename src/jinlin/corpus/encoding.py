"""Convert lines of text into a stream of token ids."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from jinlin import text
from jinlin.core.arrays import Int32Array, Int64Array, UInt8Array
from jinlin.core.executors import WorkerPool
from jinlin.corpus import kernels
from jinlin.corpus.ids import IdMap
from jinlin.corpus.sentinels import GAP

MAX_CACHED_CHUNKS = 4_000_000
"""The cache is cleared at this size, so that memory follows the vocabulary."""


def _split_chunks(lines: bytes) -> tuple[UInt8Array, Int64Array]:
    data = np.frombuffer(lines, np.uint8)
    return data, kernels.split_chunks(data)


class TokenEncoder:
    """Assigns ids to tokens in order of first occurrence.

    Args:
        split_chunk: Returns the tokens of a run between whitespace, with None for each `GAP`.
        split_sentences: Whether to emit `SENTENCE_END`.
    """

    _table: Int64Array
    _offsets: "array[int]"
    _ids: "array[int]"
    _flags: "array[int]"

    def __init__(self, split_chunk: Callable[[str], Sequence[str | None]], split_sentences: bool) -> None:
        self._split_chunk, self._split_sentences = split_chunk, split_sentences
        self.ids = IdMap()
        self._clear_cache()

    def encode_lines(self, lines: bytes) -> Int32Array:
        """Return the stream of `lines`, which is UTF-8 that ends with a line feed."""
        return self._encode_chunks(*_split_chunks(lines))

    def encode_blocks(
        self, blocks: Iterable[Any], read_lines: Callable[[Any], bytes], pool: WorkerPool
    ) -> Iterator[Int32Array]:
        """Yield `encode_lines(read_lines(block))` for each block. Threads of `pool` read and hash ahead."""
        for data, chunks in pool.map(lambda block: _split_chunks(read_lines(block)), blocks):
            yield self._encode_chunks(data, chunks)

    def _encode_chunks(self, data: UInt8Array, chunks: Int64Array) -> Int32Array:
        if len(self._flags) > MAX_CACHED_CHUNKS:
            self._clear_cache()
        if (capacity := 3 * (len(self._flags) + len(chunks)) // 2) > len(self._table):
            self._table, smaller = np.zeros((1 << capacity.bit_length(), 2), np.int64), self._table
            kernels.rehash_table(smaller, self._table)
        chunk_ids, new_text = kernels.assign_chunk_ids(data, chunks, self._table, len(self._flags))
        self._cache_chunks(str(new_text.data, "utf-8").split("\n")[:-1])
        cache = kernels.TokenIdCache(
            np.asarray(self._offsets), np.asarray(self._ids), np.asarray(self._flags)
        )
        return kernels.expand_chunks(chunk_ids, cache, 2 * len(data) + 2)

    def _clear_cache(self) -> None:
        self._table = np.zeros((1 << 12, 2), np.int64)
        self._offsets, self._ids, self._flags = array("q", [0, 0]), array("i"), array("B", [0])

    def _cache_chunks(self, chunks: list[str]) -> None:
        token_lists = list(map(self._split_chunk, chunks))
        self._offsets.extend(accumulate(map(len, token_lists), initial=self._offsets.pop()))
        self._ids.extend(
            [GAP if token is None else self.ids[token] for tokens in token_lists for token in tokens]
        )
        if self._split_sentences:
            self._flags.extend(
                [
                    text.classify_ending(chunk) + kernels.OPENER_FLAG * text.is_opener(chunk)
                    for chunk in chunks
                ]
            )
        else:
            self._flags.frombytes(bytes(len(chunks)))
