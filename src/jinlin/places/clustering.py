"""Constrained clustering: from scored pairs of rows to entities.

Clusters are merged greedily, the most probable pair first. A merge is scored on all the pairs between
the two clusters, so a chain of weak links does not join two places.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray, Int32Array
from jinlin.places.assignment import CONFIDENT_PROBABILITY, MIN_REVIEW_PROBABILITY, assign_links

MISSING_PAIR_PROBABILITY = 0.05
"""Stands in for two sources between whose rows in two clusters there is no edge."""
_MAX_PROBABILITY = 1 - 1e-6


class Clustering(NamedTuple):
    clusters: Int32Array
    """For each row, the smallest row index in its cluster."""
    pairs: pl.DataFrame
    """The input pairs with `linked` and `review`."""


def find_components(node_count: int, left: pl.Series, right: pl.Series) -> Int32Array:
    """Return the smallest node of each node's connected component, for the edges `left` to `right`."""
    if left.is_empty():
        return np.arange(node_count, dtype=np.int32)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(left), np.bool_), (left.to_numpy(), right.to_numpy())), (node_count,) * 2)
    components = connected_components(graph, directed=False)[1]
    first_nodes = np.unique(components, return_index=True)[1]
    return np.asarray(first_nodes[components], dtype=np.int32)


def cluster_rows(
    pairs: pl.DataFrame, sources: Int32Array, originals: Int32Array, threshold: float
) -> Clustering:
    """Group rows into entities.

    Args:
        pairs: `left_row`, `right_row` (the greater), `probability`, and a Boolean `decision` or null.
            Their order breaks ties.
        sources: Each row's table.
        originals: For a row that equals another row of its table, that row. Otherwise the row itself.
        threshold: The minimum probability of a merge.

    Returns:
        The clusters. Rows joined by yes decisions always share one, even if a no contradicts them.
    """
    row_count, decision = len(sources), pl.col("decision")
    nodes = _detach_refused_copies(originals, pairs.filter(~decision))
    left, right = (nodes[pairs[name].to_numpy()] for name in ("left_row", "right_row"))
    edges = pairs.select(
        "probability",
        "decision",
        left=np.minimum(left, right).astype(np.uint32),
        right=np.maximum(left, right).astype(np.uint32),
        is_within=sources[left] == sources[right],
    ).with_row_index()
    edges = _mark_assigned_edges(edges.filter(pl.col("left") != pl.col("right")), sources, threshold)

    seeds = pl.concat([edges.filter(decision), _select_clique_edges(edges, row_count, threshold)])
    clusters = find_components(row_count, seeds["left"], seeds["right"])
    is_node = nodes == np.arange(row_count)
    merge_indices = _merge_clusters(clusters, is_node, edges, sources, threshold)

    is_linked = clusters[left] == clusters[right]
    review_indices = _select_review_edges(edges, clusters, merge_indices)
    row_clusters = clusters[nodes]
    _, first_rows, inverse = np.unique(row_clusters, return_index=True, return_inverse=True)
    return Clustering(
        first_rows[inverse].astype(np.int32),
        pairs.with_columns(
            linked=is_linked, review=pl.int_range(pl.len(), dtype=pl.UInt32).is_in(review_indices.implode())
        ),
    )


def _detach_refused_copies(originals: Int32Array, refused: pl.DataFrame) -> Int32Array:
    """Return each row's node: its original, unless a label separates it from an equal row."""
    nodes = originals.copy()
    left, right = refused["left_row"].to_numpy(), refused["right_row"].to_numpy()
    is_between_copies = originals[left] == originals[right]
    rows = np.append(left[is_between_copies], right[is_between_copies])
    nodes[rows] = rows
    return nodes


def _mark_assigned_edges(edges: pl.DataFrame, sources: Int32Array, threshold: float) -> pl.DataFrame:
    """Add `is_assigned` and `is_close` from a one-to-one assignment between each two sources."""
    source_count = int(sources.max(initial=0)) + 1
    between = edges.filter(~pl.col("is_within"))
    left, right = (between[name].to_numpy().astype(np.int64) for name in ("left", "right"))
    # A row takes one partner in each other source, so it is a separate node for each of them.
    keyed = between.select(
        "probability",
        "decision",
        left_row=left * source_count + sources[right],
        right_row=right * source_count + sources[left],
    )
    assigned = assign_links(keyed, "one-to-one", threshold)
    probability = pl.col("probability")
    within = edges.filter("is_within").with_columns(
        is_assigned=probability >= threshold, is_close=probability >= min(threshold, MIN_REVIEW_PROBABILITY)
    )
    between = between.with_columns(
        is_assigned=assigned["linked"], is_close=assigned["linked"] | assigned["review"]
    )
    return pl.concat([between, within])


def _select_clique_edges(edges: pl.DataFrame, node_count: int, threshold: float) -> pl.DataFrame:
    """Return the edges of the components in which every pair is confident. They need no greedy search."""
    likely = edges.filter(pl.col("is_assigned") | (pl.col("probability") >= threshold))
    components = find_components(node_count, likely["left"], likely["right"])
    sizes = np.bincount(components, minlength=node_count).astype(np.int64)
    is_confident = pl.col("probability") >= max(threshold, CONFIDENT_PROBABILITY)
    confident = likely.filter(is_confident, pl.col("decision").is_null())
    edge_components = components[confident["left"].to_numpy()]
    is_clique = np.bincount(edge_components, minlength=node_count) == sizes * (sizes - 1) // 2
    is_clique[components[edges.drop_nulls("decision")["left"].to_numpy()]] = False
    is_clique[components[edges.drop_nulls("decision")["right"].to_numpy()]] = False
    return confident.filter(is_clique[edge_components])


def _merge_clusters(
    clusters: Int32Array, is_node: BoolArray, edges: pl.DataFrame, sources: Int32Array, threshold: float
) -> list[int]:
    """Merge `clusters` in place, and return the `index` of each edge that caused a merge."""
    probability = pl.col("probability")
    duplicates = edges.filter("is_within", "is_assigned")
    duplicated_nodes = pl.concat([duplicates["left"], duplicates["right"]]).implode()
    # Duplicates compete for their partner, so each of their edges has only a part of its probability.
    is_divided = pl.any_horizontal(pl.col("left", "right").is_in(duplicated_nodes)) & ~pl.col("is_within")
    # Duplicates are decided after these, so that the fit with a partner in another source counts too.
    is_certain_link = ~pl.col("is_within") & (probability >= CONFIDENT_PROBABILITY)
    crossing = edges.filter(clusters[edges["left"].to_numpy()] != clusters[edges["right"].to_numpy()])
    queue = crossing.filter(
        pl.col("decision").is_null(),
        (probability >= threshold) | (is_divided & (probability >= threshold / 2)),
    ).sort("is_assigned", is_certain_link, "probability", descending=True, maintain_order=True)

    is_active_cluster = np.zeros(len(clusters), np.bool_)
    is_active_cluster[clusters[queue.select("left", "right").to_numpy()]] = True
    is_active = is_active_cluster[clusters] & is_node
    active_nodes = np.flatnonzero(is_active)
    crossing = crossing.filter(
        is_active[crossing["left"].to_numpy()] & is_active[crossing["right"].to_numpy()]
    )
    merger = _GreedyMerger(
        threshold,
        dict(zip(active_nodes.tolist(), sources[active_nodes].tolist(), strict=True)),
        dict(zip(active_nodes.tolist(), clusters[active_nodes].tolist(), strict=True)),
        {(left, right): value for left, right, value in crossing.select("left", "right", probability).rows()},
        set(crossing.filter(~pl.col("decision")).select("left", "right").rows()),
    )
    merge_indices = [
        index
        for index, left, right in queue.select("index", "left", "right").rows()
        if merger.merge_nodes(left, right)
    ]
    clusters[active_nodes] = list(merger.clusters.values())
    return merge_indices


@dataclass
class _GreedyMerger:
    threshold: float
    sources: dict[int, int]
    clusters: dict[int, int]
    probabilities: dict[tuple[int, int], float]
    refused: set[tuple[int, int]]
    members: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        for node, cluster in self.clusters.items():
            self.members[cluster].append(node)

    def merge_nodes(self, left: int, right: int) -> bool:
        """Merge the clusters of `left` and `right` if the constraints allow it. Return whether they do."""
        kept, absorbed = self.clusters[left], self.clusters[right]
        if kept == absorbed or not self._is_merge_allowed(self.members[kept], self.members[absorbed]):
            return False
        for node in self.members.pop(absorbed):
            self.clusters[node] = kept
            self.members[kept].append(node)
        return True

    def _is_merge_allowed(self, first_nodes: list[int], second_nodes: list[int]) -> bool:
        within: list[float] = []
        between: dict[tuple[int, int], float] = defaultdict(float)
        for first in first_nodes:
            for second in second_nodes:
                pair = (first, second) if first < second else (second, first)
                if pair in self.refused:
                    return False
                probability = self.probabilities.get(pair, 0.0)
                source_pair = self.sources[first], self.sources[second]
                if source_pair[0] != source_pair[1]:
                    between[source_pair] += probability * (1 - between[source_pair])
                elif probability < min(self.threshold, MIN_REVIEW_PROBABILITY):
                    return False
                else:
                    within.append(probability)
        evidence = within + [max(value, MISSING_PAIR_PROBABILITY) for value in between.values()]
        return self._is_above_threshold(within) and self._is_above_threshold(evidence)

    def _is_above_threshold(self, probabilities: list[float]) -> bool:
        """Whether the mean log odds of `probabilities` reach the threshold's."""
        margins = (_compute_log_odds(value) - _compute_log_odds(self.threshold) for value in probabilities)
        return sum(margins) >= 0


def _compute_log_odds(probability: float) -> float:
    probability = min(probability, _MAX_PROBABILITY)
    return math.log(probability / (1 - probability))


def _select_review_edges(edges: pl.DataFrame, clusters: Int32Array, merge_indices: list[int]) -> pl.Series:
    """Return the `index` of each uncertain merge, and of the best near miss between each two clusters."""
    left, right = (clusters[edges[name].to_numpy()] for name in ("left", "right"))
    edges = edges.with_columns(first=np.minimum(left, right), second=np.maximum(left, right))
    uncertain = edges.filter(
        pl.col("index").is_in(merge_indices), pl.col("probability") < CONFIDENT_PROBABILITY
    )
    near_misses = (
        edges.filter("is_close", pl.col("first") != pl.col("second"))
        .join(edges.filter(~pl.col("decision")), on=["first", "second"], how="anti", maintain_order="left")
        .sort("probability", descending=True, maintain_order=True)
        .unique(["first", "second"], keep="first")
    )
    return pl.concat([uncertain["index"], near_misses["index"]])
