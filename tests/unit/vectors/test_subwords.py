import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin.vectors.neighbors import normalize_rows
from jinlin.vectors.subwords import compute_subword_vectors


def list_ngrams(word):
    padded = f"<{word}>"
    return {padded[start : start + size] for size in (4, 5, 6) for start in range(len(padded) - size + 1)}


@given(
    st.lists(st.text("ab", min_size=1, max_size=7), min_size=1, max_size=12, unique=True), st.integers(0, 99)
)
def test_subword_vectors_equal_plain_reference(words, seed):
    units = normalize_rows(np.random.default_rng(seed).standard_normal((len(words), 6), np.float32))
    expected = np.zeros_like(units)
    for row, word in enumerate(words):
        for ngram in list_ngrams(word):
            others = [
                index for index, other in enumerate(words) if other != word and ngram in list_ngrams(other)
            ]
            total = units[others].sum(axis=0)
            agreement = np.clip((normalize_rows(total) @ units[row] - 0.05) / 0.15, 0, 1)
            expected[row] += agreement * total / (len(others) + 1) / len(list_ngrams(word))
    np.testing.assert_allclose(compute_subword_vectors(units, words, 0.05), expected, atol=1e-4)


def test_blend_ignores_lookalike_with_unrelated_meaning():
    units = normalize_rows(np.array([[1, 0.5, 0], [1, -0.5, 0], [0, 0, 1]], np.float32))
    blend = compute_subword_vectors(units, ["nephritis", "nephrotic", "nephrite"], 0.05)
    assert blend[0] @ units[1] > 0.05
    assert not blend[2].any()


@pytest.mark.parametrize(
    ("query", "lookalike"), [("Paxlovid", "ovid"), ("influenza", "influential"), ("kidney", "kid")]
)
def test_lookalike_is_not_a_neighbor_in_long_covid(long_covid_space, query, lookalike):
    assert {lookalike, f"{lookalike}s"}.isdisjoint(long_covid_space.similar(query)["word"])
