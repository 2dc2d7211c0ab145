import numpy as np
import pytest

from jinlin import vectors
from jinlin.vectors.training import replicas
from jinlin.vectors.training.kernels import Embeddings, KernelParams, train_chunk

SIZE = 20


def test_merged_private_rows_equal_direct_update():
    rng = np.random.default_rng(0)
    initial = rng.normal(0, 0.3, (2, SIZE + 3 * 8, 16)).astype(np.float32)
    params = KernelParams(False, 16, 2, 5, rng.integers(SIZE, size=100, dtype=np.int32))
    words = np.array([*rng.integers(SIZE, size=50), -1, -1], np.int32)
    expected, actual = initial.copy(), initial.copy()
    train_chunk(Embeddings(*expected), params, words, 0.05, 0)
    with replicas.Replicas(Embeddings(*actual), 3, 8).use_private_rows(params, words, 0.05, 0) as remapped:
        train_chunk(Embeddings(*actual), *remapped, 0.05, 0)
        np.testing.assert_array_equal(actual[:, :8], initial[:, :8])
    np.testing.assert_allclose(actual[:, :SIZE], expected[:, :SIZE], atol=1e-6)


@pytest.mark.parametrize(
    ("second_change", "expected"), [([1, 0], [1, 0]), ([0, 1], [1, 1]), ([-1, 0], [0, 0])]
)
def test_concurrent_changes_are_added_unless_they_repeat_each_other(second_change, expected):
    matrices = np.zeros((2, 3, 2), np.float32)
    workers = replicas.Replicas(Embeddings(*matrices), 2, 1)
    arguments = KernelParams(False, 2, 1, 1, np.zeros(20, np.int32)), np.zeros(1, np.int32), 1e-9, 0
    with (
        workers.use_private_rows(*arguments) as (_, second),
        workers.use_private_rows(*arguments) as (_, first),
    ):
        matrices[0, first] += [1, 0]
        matrices[0, second] += second_change
    assert matrices[0, 0].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_eight_threads_learn_topics(make_sentences, topics, model):
    space = vectors.train(make_sentences(topics, 40_000), model=model, dim=16, epochs=2, sample=0, threads=8)
    for first, *others in topics:
        assert set(space.similar(first, 4)["word"]) == set(others)
