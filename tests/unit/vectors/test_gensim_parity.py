"""Every row of the tables in docs/gensim.md gives the same result on both sides."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from gensim.models import KeyedVectors, Word2Vec

from jinlin import InputError, vectors

PAGE = (Path(__file__).parents[3] / "docs" / "gensim.md").read_text(encoding="utf-8")
NAMED_WORDS = ["cough", "fever", "asthma", "insulin", "diabetes"]


def read_table_rows(heading):
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(.+?)` \| `(.+)` \|$", section, re.MULTILINE)
    assert len(rows) == section.count("\n| `") > 0
    return rows


@pytest.fixture
def namespace():
    """Vectors of unequal lengths, so that normalising at another step would show."""
    rng = np.random.default_rng(0)
    keyed = KeyedVectors(12)
    words = [*NAMED_WORDS, *(f"w{index}" for index in range(295))]
    keyed.add_vectors(words, rng.standard_normal((300, 12)) * rng.uniform(0.5, 3, (300, 1)))
    keyed.expandos["count"] = np.arange(3000, 0, -10)
    return {
        "keyed": keyed,
        "space": vectors.from_gensim(keyed),
        "vectors": vectors,
        "KeyedVectors": KeyedVectors,
    }


def assert_row_agrees(gensim_code, jinlin_code, namespace):
    expected, actual = eval(gensim_code, namespace), eval(jinlin_code, namespace)
    if isinstance(actual, pl.DataFrame):
        assert actual["word"].to_list() == [word for word, _ in expected]
        expected, actual = [cosine for _, cosine in expected], actual["similarity"].to_numpy()
    elif isinstance(actual, vectors.WordVectors):
        assert list(actual) == expected.index_to_key
        expected, actual = expected.vectors, actual.vectors
    if isinstance(actual, float | np.ndarray):
        np.testing.assert_allclose(actual, expected, atol=1e-5)
    else:
        assert actual == expected


@pytest.mark.parametrize(("gensim_code", "jinlin_code"), read_table_rows("Queries"))
def test_query_equals_gensim(namespace, gensim_code, jinlin_code):
    assert_row_agrees(gensim_code, jinlin_code, namespace)


def test_file_operations_equal_gensim(namespace, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("pairs.tsv", "".join(f"w{index}\tw{index + 1}\t{index * 7 % 10}\n" for index in range(30)))
    [(answer, _)] = namespace["keyed"].most_similar(["w2", "w3"], ["w1"], topn=1)
    write("analogies.txt", f": section\nw1 w2 w3 {answer}\nw4 w5 w6 w4\n")
    for row in read_table_rows("Files"):
        assert_row_agrees(*row, namespace)


def test_round_trip_keeps_vectors_and_counts_in_copies(sentences):
    model = Word2Vec(sentences, vector_size=8, epochs=1, workers=1)
    space = vectors.from_gensim(model)
    keyed = space.to_gensim()
    assert keyed.index_to_key == model.wv.index_to_key
    assert keyed.get_vecattr("cat", "count") == sum(words.count("cat") for words in sentences)
    np.testing.assert_array_equal(keyed.vectors, model.wv.vectors)
    assert not np.shares_memory(space.vectors, model.wv.vectors)
    assert not np.shares_memory(space.vectors, keyed.vectors)


def test_counts_that_gensim_invented_are_unknown(write):
    space = vectors.from_gensim(KeyedVectors.load_word2vec_format(write("a.txt", "2 2\na 1 0\nb 0 1\n")))
    with pytest.raises(InputError, match="without counts"):
        space.similar("a", min_count=2)
    with pytest.raises(InputError, match="holds no gensim vectors"):
        vectors.from_gensim("a.txt")
