"""Fit a segmentation to raw text: score the candidates, run forward-backward, and score them again."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from jinlin.core import progress
from jinlin.core.arrays import Float32Array
from jinlin.core.executors import WorkerPool
from jinlin.words.discovery.candidates import WordCandidates
from jinlin.words.discovery.features import ExpectedCounts, FeatureExtractor
from jinlin.words.discovery.lattice import (
    PROBABILITY_SCALE,
    FixedPointCounts,
    Lattice,
    LatticeWeights,
    add_expected_counts,
)
from jinlin.words.discovery.network import load_networks

_MIN_LOG_ODDS, _MAX_LOG_ODDS = -30, 40


class LatticeModel(NamedTuple):
    """The result of the last round. Scores are log odds against single characters."""

    expected: ExpectedCounts
    position_scores: Float32Array
    word_logits: Float32Array
    """By node: the log odds that it is a word type, for ranking."""


def fit_lattice_model(
    candidates: WordCandidates, dictionary_counts: Float32Array | None, pool: WorkerPool
) -> LatticeModel:
    """Run every round. `dictionary_counts` are a general dictionary's, for `candidates.dictionary_nodes`."""
    *round_networks, ranking_network = load_networks(dictionary_counts is not None)
    extractor = FeatureExtractor(candidates, dictionary_counts)
    features = extractor.extract_features(None)
    # One BLAS thread, so that the order of summation does not depend on the core count.
    with progress.track_task("Learning the cut", len(round_networks)) as task, threadpool_limits(1):
        for network in round_networks:
            word_scores, position_scores = (
                network.score_words(features, pool),
                network.score_positions(features),
            )
            expected = compute_expected_counts(
                candidates, candidates.lattices, word_scores, position_scores, pool
            )
            features = extractor.extract_features(expected)
            task.advance()
        word_logits = np.zeros_like(expected.token_counts)
        word_logits[candidates.words] = ranking_network.score_words(features, pool)
    return LatticeModel(expected, position_scores, word_logits)


def compute_expected_counts(
    candidates: WordCandidates,
    lattices: Sequence[Lattice],
    word_scores: Float32Array,
    position_scores: Float32Array,
    pool: WorkerPool,
) -> ExpectedCounts:
    """Return each node's expected counts over all segmentations of `lattices`."""
    word_scores = word_scores.clip(_MIN_LOG_ODDS, _MAX_LOG_ODDS)
    weights = LatticeWeights(
        np.zeros(len(candidates.lengths), np.float32),
        np.exp(position_scores.clip(_MIN_LOG_ODDS / 3, _MAX_LOG_ODDS / 3)),
    )
    weights.words[candidates.words] = np.exp(word_scores)
    weights.positions[0] = 0

    shards = [lattices[start :: pool.worker_count] for start in range(pool.worker_count)]
    total, *others = pool.map(partial(_sum_expected_counts, weights), shards)
    for counts in others:
        np.add(total.nodes, counts.nodes, out=total.nodes)
        np.add(total.positions, counts.positions, out=total.positions)
    node_counts = np.divide(total.nodes.T, PROBABILITY_SCALE, dtype=np.float32)

    log_odds = np.full(len(candidates.lengths), _MIN_LOG_ODDS, np.float32)
    log_odds[: len(candidates.symbols)] = 0
    log_odds[candidates.words] = word_scores
    token_counts = node_counts[0].copy()
    token_counts[0] = 0
    return ExpectedCounts(
        log_odds,
        token_counts,
        boundary_rates=np.divide(node_counts[1:], candidates.occurrences[:, 0].clip(min=1), dtype=np.float32),
        position_counts=np.divide(total.positions, PROBABILITY_SCALE, dtype=np.float32),
    )


def _sum_expected_counts(weights: LatticeWeights, lattices: Sequence[Lattice]) -> FixedPointCounts:
    counts = FixedPointCounts(
        np.zeros((len(weights.words), 3), np.int64), np.zeros(weights.positions.shape, np.int64)
    )
    for lattice in lattices:
        add_expected_counts(lattice, weights, counts)
    return counts
