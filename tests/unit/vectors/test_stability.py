import numpy as np
import pytest

from jinlin import InputError, vectors
from jinlin.vectors.training.data import TrainingData, resample_records


@pytest.fixture(scope="module")
def bootstrapped(sentences, tmp_path_factory):
    """`ferret` is among the animals in one record only."""
    path = tmp_path_factory.mktemp("bootstrap") / "model"
    lines = [*sentences, "ferret cat ferret dog ferret goat ferret sheep ferret horse".split()]
    vectors.train(lines, dim=16, epochs=15, sample=0, bootstrap=8, threads=1).save(path)
    return vectors.load(path)


def test_neighbor_from_one_record_is_less_stable(bootstrapped, topics):
    stability = dict(bootstrapped.similar("cat", 5).select("word", "stability").rows())
    assert [stability[word] for word in topics[0][1:]] == [1, 1, 1, 1]
    assert 0.2 < stability["ferret"] < 0.9


def test_stability_equals_plain_computation(bootstrapped):
    table = bootstrapped.similar("iron", 7)
    for word, mean, spread, stability in table.select("word", "mean", "spread", "stability").rows():
        query, row = bootstrapped.get_row("iron"), bootstrapped.get_row(word)
        cosines = np.array([units @ units[query] for units in bootstrapped.resamples])
        present = cosines[bootstrapped.resamples[:, row].any(axis=1), row]
        assert (mean, spread) == pytest.approx((present.mean(), present.std(ddof=1)), abs=1e-5)
        is_listed = (np.argsort(-cosines)[:, 1:8] == row).any(axis=1) & (cosines[:, row] != 0)
        assert stability == is_listed.mean()


def test_batch_has_stability_of_single_queries(bootstrapped):
    table = bootstrapped.similar_many(["oak", "zzz", "cat"], 5)
    np.testing.assert_allclose(
        table.filter(query="cat")[:, 2:], bootstrapped.similar("cat", 5)[:, 1:], atol=1e-5
    )
    assert "stability" not in bootstrapped.similar(bootstrapped["cat"]).columns


def test_resample_draws_whole_records():
    records = [[index] * (index % 3 + 1) + [-2] for index in range(200)]
    data = TrainingData(np.concatenate(records, dtype=np.int32), np.ones(150, np.int64))
    resample = resample_records(data, np.cumsum([0, *map(len, records)]), np.random.default_rng(0))
    drawn = [
        part.tolist() for part in np.split(resample.tokens, np.flatnonzero(resample.tokens < 0)[:-1] + 1)
    ]
    assert len(drawn) == 200
    assert all(record in records for record in drawn)
    assert 110 < len({record[0] for record in drawn}) < 145
    assert resample.counts.tolist() == [(resample.tokens == word).sum() for word in range(150)]


def test_bootstrap_refuses_single_record():
    with pytest.raises(InputError, match="only 1"):
        vectors.train([["cat", "dog"] * 100], bootstrap=2)
