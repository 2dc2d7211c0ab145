"""The textbook model: an embedding, a linear layer over the whole vocabulary, and cross-entropy.

All of skip-gram's pairs with one center word share one softmax, so a batch is a set of distinct
center words against their context counts. That takes hundreds of times fewer products than pairs would.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array
from threadpoolctl import threadpool_limits

from jinlin.artifacts.schemas.vectors import TrainingSettings
from jinlin.core import progress
from jinlin.core.arrays import Float32Array, Int64Array
from jinlin.core.errors import InputError
from jinlin.core.executors import resolve_thread_count
from jinlin.core.messages import Message
from jinlin.corpus.corpus import find_context_pairs
from jinlin.vectors.training.checkpoints import Checkpointer, State
from jinlin.vectors.training.data import TrainingData, WarmStart
from jinlin.vectors.training.divergence import check_loss
from jinlin.vectors.weights import Word2VecWeights

MAX_VOCABULARY_SIZE = 100_000
_BATCH_SIZE = 512
_NEW_ROW_SCALE = 0.01
"""In continued training, random values in a new word's row would outlast its few updates."""


class Batch(NamedTuple):
    """Two sparse matrices, with a row for each example and a column for each word."""

    features: Any
    """The weight of each word's embedding in the example's input."""
    targets: Any
    """How often each word is the label."""


class Gradients(NamedTuple):
    loss: float
    """Summed over the batch's labels, as the gradients are."""
    rows: Int64Array
    inputs: Float32Array
    """For `rows` only."""
    outputs: Float32Array
    bias: Float32Array


def compute_gradients(weights: Word2VecWeights, batch: Batch) -> Gradients:
    """Return the cross-entropy of `batch`, and its gradient for each layer of `weights`."""
    rows = np.unique(batch.features.indices)
    features, targets = batch.features[:, rows], batch.targets.tocoo()
    hidden, label_counts = features @ weights.inputs[rows], batch.targets.sum(axis=1)
    errors = hidden @ weights.outputs.T
    errors += weights.bias
    errors -= errors.max(axis=1, keepdims=True)
    loss = -float(errors[targets.coords] @ targets.data)
    np.exp(errors, out=errors)
    totals = errors.sum(axis=1)
    errors *= (label_counts / totals)[:, None]
    errors[targets.coords] -= targets.data
    loss += float(label_counts @ np.log(totals))
    return Gradients(
        loss, rows, features.T @ (errors @ weights.outputs), errors.T @ hidden, errors.sum(axis=0)
    )


class SoftmaxTrainer:
    """One run. The constructor raises `InputError` if the vocabulary is too large."""

    def __init__(
        self,
        data: TrainingData,
        settings: TrainingSettings,
        threads: int | None,
        warm_start: WarmStart | None,
    ) -> None:
        size = len(data.counts)
        if size > MAX_VOCABULARY_SIZE:
            raise InputError(
                "The softmax objective takes up to {limit:,} words, and this corpus has {size:,}",
                "Raise {@min_count}, or use negative sampling.",
                limit=MAX_VOCABULARY_SIZE,
                size=size,
            )
        self._data, self._settings, self._thread_count = data, settings, resolve_thread_count(threads)
        self._rng = np.random.default_rng(settings.seed)
        inputs = self._rng.standard_normal((size, settings.dim), np.float32) / np.float32(
            np.sqrt(settings.dim)
        )
        outputs, counts = np.zeros_like(inputs), data.counts.clip(min=1)
        if warm_start is not None:
            inputs *= _NEW_ROW_SCALE
            inputs[warm_start.rows], outputs[warm_start.rows] = warm_start.inputs, warm_start.outputs
        _clip_norms(inputs, slice(None), settings.max_norm)
        self._weights = Word2VecWeights(inputs, outputs, np.log(counts / counts.sum()).astype(np.float32))
        self._optimizers = list(map(_Adam, self._weights))

    def fit_weights(self, checkpointer: Checkpointer, title: Message) -> tuple[Word2VecWeights, list[float]]:
        """Return the weights, and the mean loss of each epoch. `title` names the progress task."""
        settings, counts = self._settings, self._data.counts
        step = np.zeros((), np.int64)
        loss_sums, label_counts = np.zeros((2, settings.epochs))
        state: State = {"step": step, "loss_sums": loss_sums, "label_counts": label_counts}
        for layer, optimizer in enumerate(self._optimizers):
            state |= {f"layer{layer}_{index}": array for index, array in enumerate(optimizer.state)}
        checkpointer.restore_state(state)
        example_count = settings.epochs * (len(counts) if settings.model == "skipgram" else int(counts.sum()))
        with threadpool_limits(self._thread_count), progress.track_task(title, example_count) as task:
            for index, (epoch, batch) in enumerate(self._iter_batches()):
                if index == step:  # A checkpoint includes the earlier batches.
                    learning_rate = settings.learning_rate * (1 - task.done / example_count)
                    loss_sums[epoch] += self._train_batch(batch, learning_rate)
                    label_counts[epoch] += batch.targets.sum()
                    step += 1
                mean_loss = loss_sums[epoch] / max(label_counts[epoch], 1)
                check_loss(mean_loss, settings)
                if checkpointer.is_due:
                    checkpointer.save_state(state)
                task.advance(batch.features.shape[0], Message("loss {loss:.3f}", loss=mean_loss))
        checkpointer.finish_stage(state)
        return self._weights, (loss_sums / label_counts.clip(min=1)).tolist()

    def _iter_batches(self) -> Iterator[tuple[int, Batch]]:
        """Yield every batch of the run, with its epoch."""
        window = self._settings.window
        if self._settings.model == "skipgram":
            iter_epoch = partial(_iter_skipgram_batches, _count_pairs(self._data, window))
        else:
            iter_epoch = partial(_iter_cbow_batches, self._data, window)
        for epoch in range(self._settings.epochs):
            for batch in iter_epoch(self._rng):
                yield epoch, batch

    def _train_batch(self, batch: Batch, learning_rate: float) -> float:
        gradients = compute_gradients(self._weights, batch)
        input_optimizer, output_optimizer, bias_optimizer = self._optimizers
        input_optimizer.apply_gradient(gradients.inputs, learning_rate, gradients.rows)
        output_optimizer.apply_gradient(gradients.outputs, learning_rate)
        bias_optimizer.apply_gradient(gradients.bias, learning_rate)
        _clip_norms(self._weights.inputs, gradients.rows, self._settings.max_norm)
        return gradients.loss


def _count_pairs(data: TrainingData, window: int) -> Any:
    counts = csr_array((len(data.counts), len(data.counts)), dtype=np.float32)
    for tokens in map(data.read_block, range(data.block_count)):
        centers, contexts = find_context_pairs(tokens, window)
        counts += csr_array(
            (np.ones(len(centers), np.float32), (tokens[centers], tokens[contexts])), counts.shape
        )
    return counts


def _iter_skipgram_batches(pair_counts: Any, rng: np.random.Generator) -> Iterator[Batch]:
    """Yield batches that are stratified by word frequency."""
    size = pair_counts.shape[0]
    batch_count = max(-(-size // _BATCH_SIZE), min(size, 16))
    identity = eye_array(size, dtype=np.float32, format="csr")
    order = np.argsort(np.arange(size) // batch_count + rng.random(size))
    for index in range(batch_count):
        rows = order[index::batch_count]
        yield Batch(identity[rows], pair_counts[rows])


def _iter_cbow_batches(data: TrainingData, window: int, rng: np.random.Generator) -> Iterator[Batch]:
    size = len(data.counts)
    identity = eye_array(size, dtype=np.float32, format="csr")
    for tokens in map(data.read_block, rng.permutation(data.block_count).tolist()):
        centers, contexts = find_context_pairs(tokens, window)
        context_counts = np.bincount(centers, minlength=len(tokens))
        features = csr_array(
            (1 / context_counts[centers], (centers, tokens[contexts])), (len(tokens), size), np.float32
        )
        offsets = rng.permutation(np.flatnonzero(context_counts))
        for start in range(0, len(offsets), _BATCH_SIZE):
            batch_offsets = offsets[start : start + _BATCH_SIZE]
            yield Batch(features[batch_offsets], identity[tokens[batch_offsets]])


def _clip_norms(inputs: Float32Array, rows: Any, max_norm: float) -> None:
    if max_norm:
        inputs[rows] /= (np.linalg.norm(inputs[rows], axis=1, keepdims=True) / max_norm).clip(min=1)


class _Adam:
    """Each row keeps its own step count, since a batch updates only some rows of an embedding."""

    def __init__(self, values: Float32Array) -> None:
        self._values, self._mean, self._square = values, np.zeros_like(values), np.zeros_like(values)
        self._steps = np.zeros((len(values), *[1] * (values.ndim - 1)), np.float32)
        self.state = (values, self._mean, self._square, self._steps)

    def apply_gradient(self, gradient: Float32Array, learning_rate: float, rows: Any = slice(None)) -> None:
        self._steps[rows] += 1
        steps, mean, square = self._steps[rows], self._mean[rows], self._square[rows]
        mean *= 0.9
        mean += gradient
        square *= 0.99
        square += np.square(gradient, out=gradient)
        self._mean[rows], self._square[rows] = mean, square
        update = np.sqrt(square, out=gradient)
        update += 1e-6
        np.divide(mean, update, out=update)
        update *= learning_rate * np.sqrt(1 - 0.99**steps) / (1 - 0.9**steps)
        self._values[rows] -= update
