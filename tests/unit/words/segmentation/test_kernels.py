from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin.words.discovery.lattice import (
    PROBABILITY_SCALE,
    FixedPointCounts,
    LatticeWeights,
    add_expected_counts,
    build_lattice,
)
from jinlin.words.segmentation.segmenter import BOUNDARY_POSITION_SCORE, POSITION_COUNT, Segmenter
from jinlin.words.strings import StringArray, encode_text
from jinlin.words.trie import build_trie

ALPHABET = "一丁七"
TEXTS = st.text(ALPHABET, min_size=1, max_size=8)
WORDS = st.text(ALPHABET, min_size=2, max_size=5)


def make_position_tables(values):
    row = st.lists(values, min_size=POSITION_COUNT, max_size=POSITION_COUNT)
    return st.fixed_dictionaries(dict.fromkeys(ALPHABET, row))


def enumerate_segmentations(text):
    for count in range(len(text)):
        for boundaries in combinations(range(1, len(text)), count):
            yield [text[start:end] for start, end in pairwise([0, *boundaries, len(text)])]


def list_unknown_positions(token, entries):
    """Return the (character, position) pairs that score `token`, or None if it cannot be an unknown word."""
    if len(token) in (2, 3) and not any(entry.startswith(token) for entry in entries):
        return [(character, index + 2 * (len(token) == 3)) for index, character in enumerate(token)]
    return None


@given(
    TEXTS,
    st.dictionaries(WORDS, st.integers(-900, 900), max_size=12),
    make_position_tables(st.integers(-400, 400)),
)
def test_viterbi_finds_highest_scoring_segmentation(text, scores, position_scores):
    table = np.zeros((ord(max(ALPHABET)) + 2, POSITION_COUNT), np.int32)
    table[0] = BOUNDARY_POSITION_SCORE
    table[encode_text(ALPHABET)] = [position_scores[character] for character in ALPHABET]
    entries = StringArray.from_list(list(scores))
    segmenter = Segmenter(entries, np.array(list(scores.values()), np.int32), table)

    def score_token(token):
        if len(token) == 1 or token in scores:
            return scores.get(token, 0)
        positions = list_unknown_positions(token, scores)
        return (
            sum(position_scores[character][index] for character, index in positions) if positions else -np.inf
        )

    best_score = max(sum(map(score_token, tokens)) for tokens in enumerate_segmentations(text))
    assert sum(map(score_token, segmenter.segment_text(text))) == best_score


@given(TEXTS, st.dictionaries(WORDS, st.floats(0.1, 9), max_size=12), make_position_tables(st.floats(0.1, 2)))
def test_forward_backward_equals_sum_over_all_segmentations(text, odds, position_odds):
    odds = dict.fromkeys(ALPHABET, 1.0) | odds
    trie, nodes = build_trie(StringArray.from_list(list(odds)))
    position_weights = np.array([[0] * POSITION_COUNT, *map(position_odds.get, ALPHABET)], np.float32)
    weights = LatticeWeights(np.zeros(len(trie.keys), np.float32), position_weights)
    weights.words[nodes] = list(odds.values())
    counts = FixedPointCounts(
        np.zeros((len(trie.keys), 3), np.int64), np.zeros(position_weights.shape, np.int64)
    )
    add_expected_counts(build_lattice(encode_text(text), trie, encode_text("\0" + ALPHABET)), weights, counts)

    def weigh_token(token):
        positions = list_unknown_positions(token, odds)
        return (
            np.prod([position_odds[char][index] for char, index in positions])
            if positions
            else odds.get(token, 0)
        )

    paths = [(tokens, np.prod(list(map(weigh_token, tokens)))) for tokens in enumerate_segmentations(text)]
    total = sum(weight for _, weight in paths)
    expected_tokens = [sum(weight * tokens.count(word) for tokens, weight in paths) / total for word in odds]
    expected_positions = np.zeros((len(ALPHABET), POSITION_COUNT))
    for tokens, weight in paths:
        for token in tokens:
            for character, index in list_unknown_positions(token, odds) or []:
                expected_positions[ALPHABET.index(character), index] += weight / total
    assert counts.nodes[nodes, 0] / PROBABILITY_SCALE == pytest.approx(expected_tokens, abs=1e-3)
    assert counts.positions[1:] / PROBABILITY_SCALE == pytest.approx(expected_positions, abs=1e-3)
