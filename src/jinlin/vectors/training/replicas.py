"""Private copies of the most frequent rows for each thread, so that threads do not share cache lines.

The copies are extra rows of both matrices, and a task's word ids are remapped to them, so the training
kernel is unchanged. After the task, each copy's change is merged into the shared row.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

import numpy as np

from jinlin.core.arrays import Float32Array, Int32Array
from jinlin.core.jit import kernel
from jinlin.vectors.training.kernels import GROUP_SIZE, Embeddings, KernelParams

MAX_REPLICATED_ROWS = 4096
_MIN_WORDS_PER_ROW = 8
_CURVATURE = 0.01
"""The fraction of its distance to the optimum that a row covers in one update, per unit of learning rate."""


@kernel
def _remap_ids(ids: Int32Array, offset: int, use_counts: Int32Array) -> Int32Array:
    """Return `ids` with `offset` added to those that index `use_counts`, which counts them."""
    remapped = np.empty(len(ids), np.int32)
    for index in range(len(ids)):
        word = ids[index]
        is_replicated = (word >= 0) & (word < len(use_counts))
        use_counts[word * is_replicated] += is_replicated
        remapped[index] = word + offset * is_replicated
    return remapped


@kernel
def _copy_rows(matrix: Float32Array, snapshot: Float32Array, offset: int, use_counts: Int32Array) -> None:
    for row in range(len(use_counts)):
        if use_counts[row]:
            shared, private, initial = matrix[row], matrix[offset + row], snapshot[row]
            for column in range(len(shared)):
                initial[column] = shared[column]
            for column in range(len(shared)):
                private[column] = initial[column]


@kernel(fastmath=True)
def _merge_rows(
    matrix: Float32Array, snapshot: Float32Array, offset: int, use_counts: Int32Array, decay_per_use: float
) -> None:
    """Set each shared row to an estimate of where the task would have left it, had it started there.

    Other workers have changed the shared row since `snapshot`. Each of this task's updates would have
    erased a little of that change, and the part that points the same way as its own would not be repeated.
    A plain sum of the changes overshoots, and diverges on many threads.
    """
    for row in range(len(use_counts)):
        if use_counts[row]:
            shared, private, initial = matrix[row], matrix[offset + row], snapshot[row]
            product, squared_norm = np.float32(0), np.float32(1e-20)
            for column in range(len(shared)):
                own_change = private[column] - initial[column]
                product += own_change * (shared[column] - initial[column])
                squared_norm += own_change * own_change
            retained = np.float32(math.exp(-decay_per_use * use_counts[row]))
            overlap = min(max(float(product / squared_norm), 0.0), 1.0)
            own_scale = np.float32(1 - retained * overlap)
            for column in range(len(shared)):
                start = initial[column]
                shared[column] = (
                    start + own_scale * (private[column] - start) + retained * (shared[column] - start)
                )


def count_private_rows(vocabulary_size: int, worker_count: int, words_per_task: float) -> int:
    """Return how many rows each worker replicates.

    Each further worker makes a copy staler, and a row that a task seldom uses is not worth copying.
    """
    if worker_count == 1:
        return 0
    limits = vocabulary_size, MAX_REPLICATED_ROWS // (worker_count - 1), words_per_task / _MIN_WORDS_PER_ROW
    return int(min(limits))


class Replicas:
    """The last rows of `embeddings`, of which each of `worker_count` workers has `row_count`."""

    def __init__(self, embeddings: Embeddings, worker_count: int, row_count: int) -> None:
        self._embeddings, self._row_count = embeddings, row_count
        vocabulary_size = len(embeddings.inputs) - worker_count * row_count
        self._free_slots: SimpleQueue[tuple[int, Float32Array]] = SimpleQueue()
        for worker in range(worker_count):
            snapshots = np.empty((2, self._row_count, embeddings.inputs.shape[1]), np.float32)
            self._free_slots.put((vocabulary_size + worker * self._row_count, snapshots))

    @contextmanager
    def use_private_rows(
        self, params: KernelParams, words: Int32Array, learning_rate: float, seed: int
    ) -> Iterator[tuple[KernelParams, Int32Array]]:
        """Yield `params` and `words` remapped to private rows, and merge those rows on exit."""
        if not self._row_count:
            yield params, words
            return
        offset, snapshots = self._free_slots.get()
        try:
            noise_size = min((len(words) + 2) * params.negative + GROUP_SIZE, len(params.noise))
            noise_start = seed % (len(params.noise) - noise_size + 1)
            input_counts = np.zeros(self._row_count, np.int32)
            words = _remap_ids(words, offset, input_counts)
            output_counts = input_counts.copy()
            noise = _remap_ids(params.noise[noise_start : noise_start + noise_size], offset, output_counts)
            layers = list(zip(self._embeddings, snapshots, (input_counts, output_counts), strict=True))
            for matrix, snapshot, counts in layers:
                _copy_rows(matrix, snapshot, offset, counts)
            yield params._replace(noise=noise), words
            # A word is an input once for each center in its window. As an output, CBOW updates it once.
            updates_per_use = (params.window + 1, 1 if params.is_cbow else params.window + 1)
            for (matrix, snapshot, counts), updates in zip(layers, updates_per_use, strict=True):
                decay = _CURVATURE * learning_rate * updates
                _merge_rows(matrix, snapshot, offset, counts, decay)
        finally:
            self._free_slots.put((offset, snapshots))
