import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq, Postfix, Prefix

from jinlin.places.features.competition import TopTwoScores
from jinlin.places.features.similarity import count_common_characters, match_words, sum_shared_weights
from jinlin.places.features.tokens import build_vectors, deduplicate_tokens, encode_texts, extract_words
from jinlin.places.normalization.text_column import make_column

FIRST_ROW = np.zeros(1, np.int32)
TEXTS = st.text("ab店路", max_size=63)
TOKEN_LISTS = st.lists(st.integers(0, 12), max_size=10)


@given(TEXTS, TEXTS)
def test_common_character_counts_equal_rapidfuzz(left, right):
    left_text, right_text = (encode_texts(make_column([text])) for text in (left, right))
    counts = count_common_characters(left_text, FIRST_ROW, right_text, FIRST_ROW)[:, 0]
    assert counts.tolist() == [measure.similarity(left, right) for measure in (LCSseq, Prefix, Postfix)]


@given(TOKEN_LISTS, TOKEN_LISTS)
def test_shared_weight_equals_set_intersection(left, right):
    idf = np.linspace(0.1, 1, 13, dtype=np.float32)
    left_vectors, right_vectors = (
        build_vectors(deduplicate_tokens(np.array([0, len(ids)]), np.array(ids, np.int32)), idf)
        for ids in (left, right)
    )
    expected = sum(idf[token] for token in set(left) & set(right))
    assert sum_shared_weights(left_vectors, FIRST_ROW, right_vectors, FIRST_ROW)[0] == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [("box", "box", 1), ("box", "toastbox", 0.9), ("雀", "鹊", 0.8), ("box", "cafe", 0)],
)
def test_words_match_despite_spacing_and_homophones(left, right, expected):
    left_words, right_words = (extract_words(encode_texts(make_column([text]))) for text in (left, right))
    left_words = left_words._replace(weights=np.ones(1, np.float32))
    assert match_words(left_words, FIRST_ROW, right_words, FIRST_ROW)[0, 0] == pytest.approx(expected)


@given(st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 3)), st.integers(-3, 3), min_size=1))
def test_best_competing_score_equals_brute_force(scores):
    record_ids, partner_ids = np.array(list(scores), np.int32).T
    top_scores = TopTwoScores.from_scores(
        record_ids, partner_ids, np.array(list(scores.values()), np.float32), 4
    )
    expected = [
        max(
            (score for pair, score in scores.items() if pair[0] == record and pair[1] != partner),
            default=-np.inf,
        )
        for record, partner in scores
    ]
    assert top_scores.get_best_competing_score(record_ids, partner_ids).tolist() == expected
