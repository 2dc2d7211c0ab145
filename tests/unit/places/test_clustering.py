from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin.places.assignment import assign_links
from jinlin.places.clustering import cluster_rows

SCHEMA = {"left_row": pl.UInt32, "right_row": pl.UInt32, "probability": pl.Float64, "decision": pl.Boolean}


def build_pairs(edges):
    """Each edge is (left, right, probability), or has a Boolean decision as its third value."""
    rows = [
        (left, right, float(value), value if isinstance(value, bool) else None)
        for left, right, value in edges
    ]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def run_clustering(sources, edges, originals=None):
    sources = np.array([ord(letter) - ord("a") for letter in sources], np.int32)
    originals = np.array(originals or range(len(sources)), np.int32)
    return cluster_rows(build_pairs(edges), sources, originals, 0.5)


@pytest.mark.parametrize(
    ("sources", "edges", "expected"),
    [
        pytest.param("abc", [(0, 1, 0.7), (1, 2, 0.6)], [0, 0, 2], id="weak chain"),
        pytest.param("abc", [(0, 1, 0.99), (1, 2, 0.99)], [0, 0, 0], id="strong chain"),
        pytest.param("abc", [(0, 1, 0.7), (1, 2, 0.6), (0, 2, 0.6)], [0, 0, 0], id="weak triangle"),
        pytest.param("aaa", [(0, 1, 0.99), (1, 2, 0.98)], [0, 0, 2], id="chain in one source"),
        pytest.param("aab", [(0, 2, 0.99), (1, 2, 0.98)], [0, 1, 0], id="shared partner"),
        pytest.param("aab", [(0, 1, 0.9), (0, 2, 0.45), (1, 2, 0.45)], [0, 0, 0], id="competing duplicates"),
        pytest.param("aabb", [(0, 1, 0.6), (0, 2, 0.99), (1, 3, 0.99)], [0, 1, 0, 1], id="distinct partners"),
        pytest.param("aab", [(0, 1, 0.8), (0, 2, 0.99)], [0, 1, 0], id="duplicate unlike the partner"),
        pytest.param("abc", [(0, 1, 0.99), (1, 2, 0.98), (0, 2, False)], [0, 0, 2], id="no label"),
        pytest.param("aab", [(0, 2, True), (1, 2, True)], [0, 0, 0], id="yes labels"),
    ],
)
def test_clusters_respect_constraints(sources, edges, expected):
    assert run_clustering(sources, edges).clusters.tolist() == expected


def test_refused_link_of_weak_chain_is_marked_for_review():
    pairs = run_clustering("abc", [(0, 1, 0.9), (1, 2, 0.6)]).pairs
    assert pairs.select("linked", "review").rows() == [(True, False), (False, True)]


def test_equal_rows_follow_their_original_unless_refused():
    edges = [(0, 1, 1.0), (0, 2, 1.0), (0, 3, 0.9)]
    assert run_clustering("aaab", edges, [0, 0, 0, 3]).clusters.tolist() == [0, 0, 0, 0]
    edges[1] = 0, 2, False
    assert run_clustering("aaab", edges, [0, 0, 0, 3]).clusters.tolist() == [0, 0, 2, 0]


def draw_edges(pairs):
    edges = st.dictionaries(st.sampled_from(list(pairs)), st.floats(0.02, 0.999))
    return edges.map(lambda probabilities: [(*pair, value) for pair, value in probabilities.items()])


@given(draw_edges(combinations(range(8), 2)), st.sampled_from(list(combinations(range(8), 2))))
def test_rows_of_one_source_share_cluster_only_as_duplicates(edges, refused):
    sources = "aaabbbcc"
    edges = [edge for edge in edges if edge[:2] != refused]
    clusters = run_clustering(sources, [*edges, (*refused, False)]).clusters
    probabilities = {(left, right): value for left, right, value in edges}
    assert clusters[refused[0]] != clusters[refused[1]]
    for left, right in combinations(range(8), 2):
        if sources[left] == sources[right] and clusters[left] == clusters[right]:
            assert probabilities[left, right] >= 0.25


@given(draw_edges((left, right) for left in range(4) for right in range(4, 8)))
def test_two_sources_without_duplicates_give_one_to_one_links(edges):
    expected = assign_links(build_pairs(edges), "one-to-one", 0.5)["linked"]
    assert run_clustering("aaaabbbb", edges).pairs["linked"].to_list() == expected.to_list()
