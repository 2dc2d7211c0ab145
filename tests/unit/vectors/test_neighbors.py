import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jinlin.vectors.neighbors import compute_inverse_norms, find_nearest_rows, normalize_rows


@given(st.integers(2, 400), st.integers(1, 30), st.integers(0, 1000))
def test_nearest_rows_equal_full_sort(size, top, seed):
    vectors = np.random.default_rng(seed).standard_normal((size, 8), np.float32)
    units = normalize_rows(vectors)
    excluded_rows = np.array([[0], [1]])
    rows, cosines = find_nearest_rows(vectors, compute_inverse_norms(vectors), units[:2], excluded_rows, top)
    scores = units[:2] @ units.T
    expected = np.argsort(-scores)[:, 1 : top + 1]
    np.testing.assert_array_equal(rows, expected)
    np.testing.assert_allclose(cosines, np.take_along_axis(scores, expected, axis=1), atol=1e-5)
