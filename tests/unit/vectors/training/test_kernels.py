import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from jinlin.vectors.training import simd
from jinlin.vectors.training.kernels import (
    GROUP_SIZE,
    Embeddings,
    KernelParams,
    subsample_tokens,
    train_chunk,
)

LEARNING_RATE = 0.1


def train_reference(inputs, outputs, sentence, noise, is_cbow):
    """Window 1, with the negatives read sequentially from `noise`, and the outputs taken six at a time."""
    for center, word in enumerate(sentence):
        contexts = [sentence[index] for index in (center - 1, center + 1) if 0 <= index < len(sentence)]
        targets = [(word, 1), *((other, 0) for other in noise[center])]
        mean, gradient = inputs[contexts].mean(axis=0, keepdims=True), 0
        for start in range(0, len(targets), GROUP_SIZE):
            used = [
                (row, label) for row, label in targets[start : start + GROUP_SIZE] if label or row != word
            ]
            rows, labels = np.array(used, int).reshape(-1, 2).T
            hidden, output_rows = mean if is_cbow else inputs[contexts], outputs[rows]
            steps = LEARNING_RATE * (labels - expit(hidden @ output_rows.T))
            np.add.at(outputs, rows, steps.T @ hidden)
            if is_cbow:
                gradient = gradient + steps @ output_rows
            else:
                inputs[contexts] += steps @ output_rows
        inputs[contexts] += gradient


@given(st.booleans(), st.integers(1, 15), st.integers(1, 48), st.integers(0, 1000))
def test_train_chunk_equals_numpy_reference(is_cbow, negative, dim, seed):
    rng = np.random.default_rng(seed)
    embeddings = Embeddings(*(rng.normal(0, 0.3, (2, 8, 48)) * (np.arange(48) < dim)).astype(np.float32))
    expected = [matrix.astype(np.float64) for matrix in embeddings]
    sentence = rng.permutation(8)[:4].tolist()
    # With 8 words, negatives repeat and often equal the center word.
    noise = rng.integers(8, size=200, dtype=np.int32)
    params = KernelParams(is_cbow, dim, 1, negative, noise)
    train_chunk(embeddings, params, np.array([*sentence, -1, -1], np.int32), LEARNING_RATE, 0)
    train_reference(*expected, sentence, noise[1 : 1 + 4 * negative].reshape(4, negative), is_cbow)
    np.testing.assert_allclose(embeddings, expected, atol=2e-4)


def test_train_chunk_equals_reference_on_generic_cpu():
    test = f"{__file__}::test_train_chunk_equals_numpy_reference"
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", test], env=environment, capture_output=True, text=True
    )
    assert "1 passed" in process.stdout, process.stdout


@pytest.mark.parametrize(("features", "expected"), [("+avx2,+avx512f", 16), ("+avx2,-avx512f", 8), ("", 8)])
def test_lane_count_follows_numba_target_features(monkeypatch, features, expected):
    monkeypatch.setattr("numba.config.CPU_FEATURES", features)
    assert simd.count_lanes() == expected


def test_subsampling_keeps_each_word_at_its_rate():
    tokens = np.tile(np.array([0, 1, 2, -1], np.int32), 10_000)
    kept = subsample_tokens(tokens, np.array([2**29, 2**31], np.uint32), 1)
    counts = [(kept == word).sum() for word in (0, 1, 2, -1)]
    assert counts == [pytest.approx(2500, abs=150), 10_000, 0, 10_002]
