"""Train with negative sampling: chunks of the corpus, in random order, on all cores."""

import math
from collections.abc import Iterator
from itertools import islice
from time import monotonic
from typing import NamedTuple

import numpy as np

from jinlin.artifacts.schemas.vectors import TrainingSettings
from jinlin.core import progress
from jinlin.core.arrays import Float32Array, Float64Array, Int32Array
from jinlin.core.executors import open_pool, resolve_thread_count
from jinlin.core.messages import Message
from jinlin.io.arrays import read_slice
from jinlin.vectors.training.checkpoints import Checkpointer, State
from jinlin.vectors.training.data import TrainingData, WarmStart
from jinlin.vectors.training.divergence import check_loss
from jinlin.vectors.training.kernels import (
    CACHE_LINE_FLOATS,
    GROUP_SIZE,
    Embeddings,
    KernelParams,
    subsample_tokens,
    train_chunk,
)
from jinlin.vectors.training.replicas import Replicas, count_private_rows
from jinlin.vectors.weights import Word2VecWeights

_NOISE_POWER = 0.75
_NOISE_SAMPLES_PER_WORD = 20
_WORK_PER_CHUNK = 1 << 28
"""Tokens times dimensions, window and negatives: about a hundredth of a second."""
_MIN_TOKENS_PER_WORKER = 1 << 15
_MIN_TASKS_PER_WORKER = 64
_MAX_CHUNKS_PER_TASK = 4


class _Chunk(NamedTuple):
    start: int
    epoch: int
    learning_rate: float
    seed: int


class NegativeSamplingTrainer:
    """One run. Its chunks do not depend on `threads`, so a checkpoint resumes on any number."""

    def __init__(
        self,
        data: TrainingData,
        settings: TrainingSettings,
        threads: int | None,
        warm_start: WarmStart | None,
    ) -> None:
        self._tokens, self._settings = data.tokens, settings
        self._rng = np.random.default_rng(settings.seed)
        self._worker_count = min(
            resolve_thread_count(threads), len(data.tokens) // _MIN_TOKENS_PER_WORKER or 1
        )
        size, dim = len(data.counts), settings.dim
        counts = data.counts.clip(min=1)  # A resample lacks some words.
        ratios = (settings.sample or 1) * counts.sum() / counts
        keep_probabilities = (np.sqrt(ratios) + ratios).clip(max=1)
        self._thresholds = (keep_probabilities * 2**31).astype(np.uint32)

        work_per_token = _pad_width(dim) * settings.window * (settings.negative + 1)
        self._chunk_size = _choose_chunk_size(len(data.tokens), work_per_token)
        self._chunks_per_epoch = math.ceil(len(data.tokens) / self._chunk_size)
        self._words_per_chunk = counts.sum() / self._chunks_per_epoch
        self._chunks_per_task = _choose_task_length(self._chunks_per_epoch, self._worker_count)

        words_per_task = counts @ keep_probabilities / self._chunks_per_epoch * self._chunks_per_task
        private_row_count = count_private_rows(size, self._worker_count, words_per_task)
        row_count = size + self._worker_count * private_row_count
        self._embeddings = Embeddings(_allocate_aligned(row_count, dim), _allocate_aligned(row_count, dim))
        self._replicas = Replicas(self._embeddings, self._worker_count, private_row_count)

        inputs, outputs = (matrix[:size, :dim] for matrix in self._embeddings)
        inputs[:] = (self._rng.random(inputs.shape, np.float32) * 2 - 1) / dim
        if warm_start is not None:
            inputs[warm_start.rows], outputs[warm_start.rows] = warm_start.inputs, warm_start.outputs
        noise = counts**_NOISE_POWER / (counts**_NOISE_POWER).sum()
        self._weights = Word2VecWeights(inputs, outputs, np.log(noise).astype(np.float32))
        samples = _sample_noise(noise, settings.negative, self._rng)
        self._params = KernelParams(
            settings.model == "cbow", dim, settings.window, settings.negative, samples
        )

    def fit_weights(self, checkpointer: Checkpointer, title: Message) -> tuple[Word2VecWeights, list[float]]:
        """Return the weights, and the mean loss of each epoch. `title` names the progress task."""
        step = np.zeros((), np.int64)
        loss_sums, loss_counts = np.zeros((2, self._settings.epochs))
        state: State = {"inputs": self._weights.inputs, "outputs": self._weights.outputs, "step": step}
        state |= {"loss_sums": loss_sums, "loss_counts": loss_counts}
        checkpointer.restore_state(state)
        first_step, step_count = int(step), self._settings.epochs * self._chunks_per_epoch
        chunks, start_time = islice(self._plan_chunks(), first_step, None), monotonic()
        with open_pool(self._worker_count) as pool, progress.track_task(title, step_count) as task:
            task.advance(first_step)
            while step < step_count:
                for batch, loss, count in pool.map(
                    self._train_task, self._group_chunks(chunks, checkpointer)
                ):
                    epoch = batch[-1].epoch
                    step += len(batch)
                    loss_sums[epoch] += loss
                    loss_counts[epoch] += count
                    mean_loss = loss_sums[epoch] / max(loss_counts[epoch], 1)
                    check_loss(mean_loss / (self._settings.negative + 1), self._settings)
                    speed = (step - first_step) * self._words_per_chunk / max(monotonic() - start_time, 1e-3)
                    detail = Message(
                        "loss {loss:.3f}, {speed:.1f}M words a second", loss=mean_loss, speed=speed / 1e6
                    )
                    task.advance(len(batch), detail)
                if step < step_count:
                    checkpointer.save_state(state)
        checkpointer.finish_stage(state)
        return self._weights, (loss_sums / loss_counts.clip(min=1)).tolist()

    def _plan_chunks(self) -> Iterator[_Chunk]:
        """Yield the chunks of every epoch. The learning rate decays linearly to zero."""
        settings = self._settings
        for epoch in range(settings.epochs):
            for step, index in enumerate(self._rng.permutation(self._chunks_per_epoch).tolist()):
                remaining = 1 - (epoch + step / self._chunks_per_epoch) / settings.epochs
                seed = int(self._rng.integers(1 << 62))
                yield _Chunk(index * self._chunk_size, epoch, settings.learning_rate * remaining, seed)

    def _group_chunks(self, chunks: Iterator[_Chunk], checkpointer: Checkpointer) -> Iterator[list[_Chunk]]:
        """Yield tasks until a checkpoint is due."""
        while batch := list(islice(chunks, self._chunks_per_task)):
            yield batch
            if checkpointer.is_due:
                return

    def _train_task(self, batch: list[_Chunk]) -> tuple[list[_Chunk], float, int]:
        """Return `batch`, with the results of `train_chunk`."""
        subsamples = [
            subsample_tokens(
                read_slice(self._tokens, start, start + self._chunk_size), self._thresholds, seed
            )
            for start, _, _, seed in batch
        ]
        rate, seed = batch[0].learning_rate, batch[0].seed >> 1
        with self._replicas.use_private_rows(
            self._params, np.concatenate(subsamples), rate, seed
        ) as remapped:
            return batch, *train_chunk(self._embeddings, *remapped, rate, seed)


def _choose_chunk_size(token_count: int, work_per_token: int) -> int:
    """Aim at 256 chunks in an epoch, or at 32 where they would have under 8,192 tokens."""
    size = max(token_count // 256, min(token_count // 32, 8192))
    return max(min(size, _WORK_PER_CHUNK // work_per_token), 256)


def _choose_task_length(chunks_per_epoch: int, worker_count: int) -> int:
    """Return the number of chunks in a task. A longer one copies the private rows less often."""
    if worker_count == 1:
        return 1
    return min(chunks_per_epoch // (_MIN_TASKS_PER_WORKER * worker_count) or 1, _MAX_CHUNKS_PER_TASK)


def _pad_width(dim: int) -> int:
    return math.ceil(dim / CACHE_LINE_FLOATS) * CACHE_LINE_FLOATS


def _allocate_aligned(row_count: int, dim: int) -> Float32Array:
    """Return zeros whose rows each start a cache line."""
    width = _pad_width(dim)
    buffer = np.zeros(row_count * width + CACHE_LINE_FLOATS, np.float32)
    offset = -buffer.ctypes.data // buffer.itemsize % CACHE_LINE_FLOATS
    return buffer[offset : offset + row_count * width].reshape(row_count, width)


def _sample_noise(noise: Float64Array, negative: int, rng: np.random.Generator) -> Int32Array:
    """Return a shuffled table of word ids. Reading it sequentially is faster than sampling in the kernel."""
    size = max(_NOISE_SAMPLES_PER_WORD * len(noise), 1 << 18) + 2 * negative + GROUP_SIZE
    repeats = np.diff(np.round(np.cumsum(noise) * size), prepend=0).astype(np.int64)
    return rng.permutation(np.repeat(np.arange(len(noise), dtype=np.int32), repeats))
