import gzip
import itertools
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import InputError, words
from jinlin.words.segmentation import tagger_kernels as kernels
from jinlin.words.segmentation.tagger import Atoms
from jinlin.words.strings import encode_text


def cut_by_own_standard(lexicon, text):
    """The lexicon's cut, except that 的 joins the Chinese word before it."""
    return re.sub(r"(?<=[一-鿿]) 的(?= )", "的", " ".join(lexicon.cut(text)))


@pytest.fixture(scope="module")
def gold(lexicon, reviews):
    return [cut_by_own_standard(lexicon, review) for review in reviews]


@pytest.fixture(scope="module")
def trained(lexicon, gold):
    return words.train(lexicon, gold[:300])


def test_training_learns_standard_on_held_out_sentences(lexicon, trained, gold):
    before, after = (words.evaluate(model, gold[300:]).f1 for model in (lexicon, trained))
    assert 1 - after < (1 - before) / 3


def test_continued_training_keeps_earlier_standard(trained, gold):
    corrected = words.train(trained, ["今天 天气 很 好"])
    assert words.evaluate(corrected, gold[300:]).f1 > words.evaluate(trained, gold[300:]).f1 - 0.003


def test_user_words_win_over_training(lexicon, trained, gold):
    line = next(line for line in gold if re.search(r" \w\w的 ", line))
    text, token = line.replace(" ", ""), re.search(r" (\w\w的) ", line)[1]
    assert token in trained.cut(text)
    edited = pickle.loads(pickle.dumps(trained))
    edited.remove_word(token)
    assert token not in edited.cut(text)

    phrase = "".join(line.split()[:2])
    extended = pickle.loads(pickle.dumps(lexicon))
    extended.add_word(phrase)
    assert words.train(extended, gold[:300]).cut(text)[0] == phrase


def test_command_saves_lexicon_that_cuts_like_library(
    run, write, lexicon_path, trained, gold, reviews, tmp_path
):
    tagged = "\n".join(" ".join(f"{word}/n" for word in line.split()) for line in gold[:300])
    gold_path = write("gold.txt", f"{tagged}\n这一行还没有切分，所以应当跳过它\n", "gb18030")
    assert "Skipped 1 gold" in run("words", "train", lexicon_path, gold_path, "-o", tmp_path / "trained").err
    output = run("words", "cut", tmp_path / "trained", write("text.txt", "\n".join(reviews[300:400]))).out
    assert [line.split() for line in output.splitlines()] == [
        " ".join(trained.cut(review)).split() for review in reviews[300:400]
    ]


def test_unsegmented_gold_is_refused(lexicon, reviews):
    with pytest.raises(InputError, match="no spaces between its words"):
        words.train(lexicon, ["".join(review.split()) for review in reviews[:20]])


@given(st.text("服务态度的很好 a1.，\n\0😀", max_size=30))
def test_tokens_join_back_and_keep_whitespace_apart(trained, text):
    tokens = trained.cut(text)
    assert "".join(tokens) == text
    assert all(token.isspace() or token.split() == [token] for token in tokens)


def list_tag_sequences(length):
    """Every segmentation of `length` atoms, as its boundaries and its tags."""
    tag_by_edges = {
        (1, 0): kernels.BEGIN,
        (0, 0): kernels.MIDDLE,
        (0, 1): kernels.END,
        (1, 1): kernels.SINGLE,
    }
    for inner in itertools.product((0, 1), repeat=length - 1):
        edges = (1, *inner, 1)
        yield np.flatnonzero(edges).tolist(), [tag_by_edges[pair] for pair in itertools.pairwise(edges)]


@pytest.mark.parametrize("length", [1, 2, 6])
def test_marginals_equal_enumeration(length):
    potentials = np.random.default_rng(length).random((length, 4), np.float32) + np.float32(0.01)
    expected = np.zeros((length, 4))
    for _, tags in list_tag_sequences(length):
        expected[range(length), tags] += potentials[range(length), tags].prod()
    assert np.allclose(kernels.compute_marginals(potentials), expected / expected[0].sum(), atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_equals_enumeration(seed):
    weights = np.random.default_rng(seed).integers(-9999, 9999, (kernels.ROW_COUNT, 4), np.int16)
    atoms = Atoms.from_text(encode_text("服务态度，很好吃"))
    table, folds = np.zeros(2, np.int64), np.array([kernels.ALL_FOLDS], np.int64)
    description = kernels.describe_atoms(atoms.symbols, np.array([0, 2, 4, 5, 8], np.int64), table, folds)
    scores = weights[kernels.extract_features(atoms.symbols, atoms.types, description)].sum(axis=1)
    expected, _ = max(list_tag_sequences(8), key=lambda sequence: scores[range(8), sequence[1]].sum())
    assert kernels.decode_boundaries(atoms.symbols, atoms.types, description, weights).tolist() == expected


def test_quality_floor_on_real_text(shared_data):
    lexicon = words.discover(shared_data / "words/gsd/raw.txt.gz")
    sentences = (
        gzip.decompress((shared_data / "words/gsd/tune.gold.txt.gz").read_bytes()).decode().splitlines()
    )
    held_out = sentences[-400:]
    untrained, little, whole = (
        words.evaluate(model, held_out).f1
        for model in (lexicon, words.train(lexicon, sentences[:50]), words.train(lexicon, sentences[:-400]))
    )
    assert untrained < little < 0.935 < whole
