import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.stats import ortho_group

from jinlin import InputError, vectors


def test_align_undoes_rotation(space):
    rotated = KeyedVectors(space.dim)
    rotated.add_vectors(list(space)[::-1], space.vectors[::-1] @ ortho_group.rvs(space.dim, random_state=0))
    aligned = vectors.align(space, vectors.from_gensim(rotated))
    np.testing.assert_allclose(aligned[list(space)], space.vectors, atol=1e-4)


def test_compare_lists_word_that_changed_topic_first(run, make_sentences, tmp_path):
    topics = [[f"{letter}{number}" for number in range(8)] for letter in "abcdef"]
    for name, topic, dim in (("old", 0, 16), ("new", 1, 24)):
        lists = [words + ["mouse"] * (index == topic) for index, words in enumerate(topics)]
        vectors.train(make_sentences(lists, 1200), dim=dim, epochs=10, sample=0, threads=1).save(
            tmp_path / name
        )
    table = run("vectors", "compare", tmp_path / "old", tmp_path / "new").table
    first = table.row(0, named=True)
    assert first["word"] == "mouse"
    assert first["change"] > 0.8 > 0.4 > table["change"][1]
    assert set(first["lost"].split(", ")) <= set(topics[0])
    assert set(first["gained"].split(", ")) <= set(topics[1])


def test_compare_refuses_unrelated_vocabularies(space, royals_path):
    with pytest.raises(InputError, match="share only"):
        vectors.compare(space, vectors.load(royals_path))
