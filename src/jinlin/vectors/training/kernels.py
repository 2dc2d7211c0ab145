"""word2vec with negative sampling, on SIMD registers.

One set of negatives serves a center word's whole window (Ji et al. 2016, arXiv 1604.04661), so a step is
a small matrix product. It runs on six output rows at a time: the center word and its negatives.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import Float32Array, Int32Array
from jinlin.core.jit import kernel
from jinlin.vectors.training.simd import (
    LANES,
    add_tile,
    broadcast_elements,
    load_tile,
    make_zero_tile,
    prefetch_rows,
    store_tile,
    sum_lanes,
    sum_rows,
)

TargetRows = tuple[int, int, int, int, int, int]
ContextRows = NDArray[np.uint32]

GROUP_SIZE = 6
CACHE_LINE_FLOATS = 16
"""Rows are padded to whole cache lines."""
_LOSS_INTERVAL = 128
_END = 0xFFFFFFFF
"""Terminates the context rows. A loop that stops at it is not unrolled, which would spill registers."""
_LABELS, _LEARNING_RATES = 0, 1
_MEAN, _GRADIENT = 0, 1


class Embeddings(NamedTuple):
    inputs: Float32Array
    outputs: Float32Array


class KernelParams(NamedTuple):
    is_cbow: bool
    dim: int
    window: int
    negative: int
    noise: Int32Array
    """Samples of the noise distribution, read sequentially, padded by `2 * negative + GROUP_SIZE`."""


@kernel(inline=True)
def _advance_rng(state: int) -> int:
    return int(np.int64(np.uint64(state) * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)))


@kernel
def subsample_tokens(tokens: Int32Array, thresholds: NDArray[np.uint32], state: int) -> Int32Array:
    """Keep word w with probability `thresholds[w] / 2**31`.

    Ids past `thresholds` are dropped, sentinels are kept, and two more sentinels are appended.
    """
    kept = np.empty(len(tokens) + 2, np.int32)
    count = 0
    for word in tokens:
        state = _advance_rng(state)
        kept[count] = word
        is_drawn = state >> 33 & 0x7FFFFFFF < thresholds[min(max(word, 0), len(thresholds) - 1)]
        count += (word < 0) | ((word < len(thresholds)) & is_drawn)
    kept[count] = kept[count + 1] = -1
    return kept[: count + 2]


@kernel(inline=True)
def _approximate_sigmoid(x: Any) -> Any:
    """Use Lambert's continued fraction for tanh. The absolute error is below 0.0001."""
    half = min(max(x, -9.9), 9.9) * 0.5
    square = half * half
    numerator = half * (135135.0 + square * (17325.0 + square * (378.0 + square)))
    return 0.5 + numerator / (270270.0 + square * (124740.0 + square * (6300.0 + square * 56.0)))


@kernel(inline=True)
def _get_target_rows(noise: Int32Array, offset: int, first: int) -> TargetRows:
    return (  # type: ignore[return-value]
        np.int32(first),
        noise[offset + 1],
        noise[offset + 2],
        noise[offset + 3],
        noise[offset + 4],
        noise[offset + 5],
    )


@kernel(inline=True)
def _update_skipgram(
    embeddings: Embeddings, rows: TargetRows, contexts: ContextRows, steps: Float32Array, column: int
) -> None:
    """Update one tile of columns of every context's input row and of the output `rows`."""
    targets, gradient, k = load_tile(embeddings.outputs, rows, column), make_zero_tile(rows), 0
    while contexts[k] != _END:
        step = broadcast_elements(steps, k, 0, targets)
        gradient = gradient + step * load_tile(embeddings.inputs, contexts[k], column)
        add_tile(embeddings.inputs, contexts[k], column, sum_rows(step * targets))
        k += 1
    add_tile(embeddings.outputs, rows, column, gradient)


@kernel(inline=True)
def _sum_contexts(inputs: Float32Array, contexts: ContextRows, column: int) -> Any:
    total, k = make_zero_tile(0), 0
    while contexts[k] != _END:
        total = total + load_tile(inputs, contexts[k], column)
        k += 1
    return total


@kernel(inline=True)
def _prefetch_next(embeddings: Embeddings, rows: TargetRows, context: int, column: int) -> None:
    prefetch_rows(embeddings.outputs, rows, column)
    prefetch_rows(embeddings.inputs, context, column)


@kernel(fastmath=True)
def train_chunk(
    embeddings: Embeddings, params: KernelParams, words: Int32Array, learning_rate: float, state: int
) -> tuple[float, int]:
    """Take one step for each of the subsampled `words`. Return a sample's summed loss, and its size."""
    inputs, outputs = embeddings
    is_cbow, dim, window, negative, noise = params
    contexts = np.zeros(2 * window + 1, np.uint32)
    scores = np.zeros((2 * window + 1, LANES), np.float32)
    steps = np.zeros((2 * window + 1, LANES), np.float32)
    lanes = np.zeros((2, LANES), np.float32)
    hidden = np.zeros((2, inputs.shape[1]), np.float32)
    noise_size = len(noise) - 2 * negative - GROUP_SIZE
    noise_offset = (state >> 20 & 0xFFFFFFFF) % noise_size
    loss, loss_count = 0.0, 0
    start = end = 0
    for center in range(len(words) - 2):
        word = words[center]
        if word < 0:
            continue
        if center >= end:
            start = end = center
            while words[end] >= 0:
                end += 1
        state = _advance_rng(state)
        radius = 1 + ((state >> 40 & 0xFFFFFF) * window >> 24)
        context_count = 0
        for index in range(max(start, center - radius), min(end, center + radius + 1)):
            contexts[context_count] = words[index]
            context_count += index != center
        if context_count == 0:
            continue
        contexts[context_count] = _END

        next_word = max(words[center + 1], words[center + 2] * (words[center + 1] < 0), 0)
        next_rows = _get_target_rows(noise, noise_offset + negative, next_word)
        next_context = max(words[min(center + window + 1, len(words) - 1)], 0)
        if is_cbow:
            scale = np.float32(1) / np.float32(context_count)
            for column in range(0, dim, LANES):
                store_tile(hidden, _MEAN, column, scale * _sum_contexts(inputs, contexts, column))
                store_tile(hidden, _GRADIENT, column, 0.0)

        for first in range(0, negative + 1, GROUP_SIZE):
            offset = noise_offset + first
            rows = _get_target_rows(noise, offset, noise[offset] if first else word)
            lanes[_LABELS, 0] = first == 0
            for lane in range(GROUP_SIZE):  # Mask surplus negatives, and those equal to the center word.
                is_used = (first + lane == 0) | ((first + lane <= negative) & (rows[lane] != word))
                lanes[_LEARNING_RATES, lane] = learning_rate * is_used

            for k in range(1 if is_cbow else context_count):
                products = make_zero_tile(rows)
                for column in range(0, dim, LANES):
                    row = (
                        load_tile(hidden, _MEAN, column)
                        if is_cbow
                        else load_tile(inputs, contexts[k], column)
                    )
                    products = products + row * load_tile(outputs, rows, column)
                store_tile(scores, k, 0, sum_lanes(products))
            for k in range(1 if is_cbow else context_count):
                errors = load_tile(lanes, _LABELS, 0) - _approximate_sigmoid(load_tile(scores, k, 0))
                store_tile(steps, k, 0, errors * load_tile(lanes, _LEARNING_RATES, 0))

            if is_cbow:
                step = broadcast_elements(steps, 0, 0, make_zero_tile(rows))
                for column in range(0, dim, LANES):
                    _prefetch_next(embeddings, next_rows, next_context, column)
                    add_tile(hidden, _GRADIENT, column, sum_rows(step * load_tile(outputs, rows, column)))
                    add_tile(outputs, rows, column, step * load_tile(hidden, _MEAN, column))
            else:
                for column in range(0, dim, LANES):
                    _prefetch_next(embeddings, next_rows, next_context, column)
                    _update_skipgram(embeddings, rows, contexts, steps, column)

            if center % _LOSS_INTERVAL == 0:
                loss_count += first == 0
                for lane in range(GROUP_SIZE):
                    logit = scores[0, lane] * (-1 if first + lane == 0 else 1)
                    softplus = max(logit, 0) + math.log1p(math.exp(-abs(logit)))
                    loss += (lanes[_LEARNING_RATES, lane] > 0) * softplus

        if is_cbow:
            for k in range(context_count):
                context = contexts[k]
                for column in range(0, dim, LANES):
                    add_tile(inputs, context, column, load_tile(hidden, _GRADIENT, column))
        noise_offset = noise_offset + negative if noise_offset + negative < noise_size else 0
    return loss, loss_count
