"""The token stream that a trainer reads, and its bootstrap resamples."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Float32Array, Int32Array, Int64Array
from jinlin.io.arrays import ScratchArray, read_slice

BLOCK_TOKEN_COUNT = 1 << 18
_RECORD_BATCH_SIZE = 1 << 14


class TrainingData(NamedTuple):
    tokens: Int32Array
    """Word ids. A negative id ends a sentence, and an id past `counts` is a word with no vector."""
    counts: Int64Array

    @property
    def block_count(self) -> int:
        return -(-len(self.tokens) // BLOCK_TOKEN_COUNT)

    def read_block(self, index: int) -> Int32Array:
        """Return block `index` of `tokens`, without the words that have no vector."""
        block = read_slice(self.tokens, index * BLOCK_TOKEN_COUNT, (index + 1) * BLOCK_TOKEN_COUNT)
        return np.asarray(block[block < len(self.counts)])


class WarmStart(NamedTuple):
    """The initial weights of `rows`."""

    rows: Int64Array
    inputs: Float32Array
    outputs: Float32Array


def resample_records(
    data: TrainingData, record_offsets: Int64Array, rng: np.random.Generator
) -> TrainingData:
    """Draw as many records as `data` has, with replacement. `record_offsets` ends with its length."""
    tokens, counts = ScratchArray(np.int32), np.zeros_like(data.counts)
    for batch in _draw_records(data.tokens, record_offsets, rng):
        tokens.append(batch)
        counts += np.bincount(batch[(batch >= 0) & (batch < len(counts))], minlength=len(counts))
    return TrainingData(tokens.map_array(), counts)


def _draw_records(tokens: Int32Array, offsets: Int64Array, rng: np.random.Generator) -> Iterator[Int32Array]:
    record_count = len(offsets) - 1
    for start, stop in pairwise([*range(0, record_count, _RECORD_BATCH_SIZE), record_count]):
        records = rng.integers(record_count, size=stop - start)
        lengths = offsets[records + 1] - offsets[records]
        shifts = offsets[records] - (np.cumsum(lengths) - lengths)
        yield tokens[np.repeat(shifts, lengths) + np.arange(lengths.sum())]
