import numpy as np
import pytest

from jinlin import InputError, vectors


@pytest.mark.parametrize("objective", ["negative", "softmax"])
@pytest.mark.parametrize("is_imported", [False, True])
def test_old_neighbors_survive_and_new_words_are_learnt(
    sentences, topics, make_sentences, objective, is_imported
):
    options = {"objective": objective, "threads": 1} | (
        {"sample": 0, "epochs": 20} if objective == "negative" else {}
    )
    old = vectors.train(sentences, dim=16, **options)
    base = vectors.from_gensim(old.to_gensim()) if is_imported else old
    animals, metals, trees = topics
    new_sentences = make_sentences([[*animals[:3], "llama"], [*metals, "cobalt"]], 200)
    new = vectors.train(new_sentences, init=base, **options)
    assert set(new) == {*old, "llama", "cobalt"}
    assert set(new.similar("llama", 5)["word"]) == set(animals)  # Two of them are not in the new text.
    assert set(new.similar("cobalt", 5)["word"]) == set(metals)
    assert set(new.similar("goat", 5)["word"]) == {*animals[:4], "llama"}
    np.testing.assert_array_equal(new[trees], old[trees])
    assert set(new.contexts("llama", 3)["word"]) <= {*animals, "llama"}


def test_command_continues_model_in_place_with_its_preparation(run, write, space, tmp_path):
    space.save(tmp_path / "model")
    text = write(
        "new.txt", "Tirzepatide, insulin and metformin lower glucose.\nInhalers relieve asthma.\n" * 30
    )
    result = run("vectors", "train", text, "--init", tmp_path / "model", "-o", tmp_path / "model")
    continued = vectors.load(tmp_path / "model")
    assert "new words" in result.err
    assert set(space) < set(continued)
    assert continued.vocabulary["count"].is_sorted(descending=True)
    assert continued.search("tirzepatide").height == 30


def test_conflicting_settings_are_refused(space, sentences):
    with pytest.raises(InputError, match="has 32 dimensions"):
        vectors.train(sentences, init=space, dim=8)
    with pytest.raises(InputError, match="shares no word"):
        vectors.train(["llama, alpaca"] * 100, init=space)
    with pytest.raises(InputError, match="prepared differently"):
        vectors.train(vectors.prepare(sentences), init=space)
