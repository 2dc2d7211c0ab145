from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin.places.assignment import assign_links


def assign_edges(edges, mode="one-to-one"):
    pairs = pl.DataFrame(edges, ["left_row", "right_row", "probability"], orient="row")
    return assign_links(pairs.with_columns(decision=pl.lit(None, pl.Boolean)), mode, 0.5).filter("linked")


def test_assignment_is_optimal_and_flags_contested_links():
    links = assign_edges([(0, 0, 0.9), (0, 1, 0.88), (1, 0, 0.87), (1, 1, 0.05)])
    assert links.select("left_row", "right_row", "review").rows() == [(0, 1, True), (1, 0, True)]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("one-to-one", [(0, 1), (1, 0)]),
        ("many-to-one", [(0, 0), (1, 0)]),
        ("many-to-many", [(0, 0), (0, 1), (1, 0)]),
    ],
)
def test_link_mode_limits_partners(mode, expected):
    links = assign_edges([(0, 0, 0.9), (0, 1, 0.88), (1, 0, 0.87), (1, 1, 0.4)], mode)
    assert links.select("left_row", "right_row").rows() == expected


@given(st.lists(st.floats(0.05, 0.99), min_size=16, max_size=16))
def test_assignment_equals_brute_force(values):
    probabilities = np.reshape(values, (4, 4))
    gains = np.log(probabilities / (1 - probabilities)).clip(min=0)
    links = assign_edges([(*pair, probability) for pair, probability in np.ndenumerate(probabilities)])
    expected = max(gains[range(4), order].sum() for order in permutations(range(4)))
    assert gains[links["left_row"], links["right_row"]].sum() == pytest.approx(expected, abs=0.01)
