import numpy as np
import pytest

from jinlin import InputError, vectors


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize(
    "options", [{"sample": 0}, {"sample": 0, "dim": 7, "negative": 13}, {"objective": "softmax", "dim": 32}]
)
def test_words_of_one_topic_become_neighbors(sentences, topics, model, options):
    space = vectors.train(iter(sentences), model=model, threads=1, **options)
    for first, *others in topics:
        assert set(space.similar(first, 4)["word"]) == set(others)
        assert set(space.contexts(first, 4)["word"]) <= {first, *others}


def test_seed_and_one_thread_repeat_bit_for_bit(sentences):
    first, again, other = (
        vectors.train(sentences, seed=seed, epochs=3, threads=1).vectors for seed in (1, 1, 2)
    )
    assert first.tobytes() == again.tobytes() != other.tobytes()


def test_max_norm_caps_softmax_vectors(sentences):
    space = vectors.train(sentences, objective="softmax", max_norm=0.5, threads=1)
    assert np.linalg.norm(space.vectors, axis=1).max() == pytest.approx(0.5, abs=1e-5)


def test_wide_window_does_not_diverge_at_default_rate(make_sentences, topics):
    long_sentences = [
        [word for words in make_sentences([topic], 20, seed) for word in words]
        for seed in range(10)
        for topic in topics
    ]
    space = vectors.train(long_sentences, window=100, epochs=5, sample=0)
    assert set(space.similar("cat", 4)["word"]) == set(topics[0][1:])


def test_diverged_run_saves_nothing(run, write, sentences, tmp_path):
    text = write("text.txt", "\n".join(map(" ".join, sentences)))
    assert "diverged" in run("vectors", "train", text, "--rate", 500, "-o", tmp_path / "model", code=1).err
    assert list(tmp_path.iterdir()) == [text]


@pytest.mark.parametrize(
    ("lines", "options", "reason"),
    [
        (["a cat and a dog"], {}, "too small"),
        (["", "..."], {}, "no words"),
        (["cat", "dog"] * 100, {}, "holds two words"),
        (["cat dog"] * 100, {"dim": 5000}, "not a valid value for dim"),
        (["cat dog"] * 100, {"objective": "softmax", "spelling": 0.5}, "does not use spelling"),
        (["cat dog"] * 100, {"objective": "softmax", "sample": 0.1}, "does not use sample"),
        (["cat dog"] * 100, {"max_norm": 1}, "does not use max_norm"),
    ],
)
def test_unusable_corpus_or_setting_is_refused(lines, options, reason):
    with pytest.raises(InputError, match=reason):
        vectors.train(lines, **options)


@pytest.mark.parametrize(
    ("name", "value"), [("min_count", 9), ("tokenized", True), ("field", "text"), ("terms", ["a b"])]
)
def test_prepared_corpus_refuses_preparation_arguments(sentences, name, value):
    with pytest.raises(InputError, match=f"{name}= cannot change a prepared corpus"):
        vectors.train(vectors.prepare(sentences), **{name: value})


def test_long_covid_meets_quality_floor(long_covid_space, shared_data):
    for query, neighbor in {
        "anosmia": "ageusia",
        "vaccines": "vaccination",
        "Paxlovid": "nirmatrelvir",
    }.items():
        assert neighbor in long_covid_space.similar(query)["word"]
    assert vectors.evaluate(long_covid_space, shared_data / "vectors" / "eval" / "bio_simlex.tsv").score > 0.3


def test_index_built_alongside_training_finds_every_record(sentences):
    space = vectors.train(sentences, epochs=1, threads=2, build_index=True)
    assert space.search("cat").height == sum("cat" in words for words in sentences)
