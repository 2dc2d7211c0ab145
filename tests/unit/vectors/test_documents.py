import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from jinlin import InputError, vectors


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Insulin", "insulin"), ("metformine", "metformin"), ("asthmma", "asthma"), ("fatgiue", "fatigue")],
)
def test_known_or_misspelt_word_is_nearest_to_its_word(space, text, expected):
    assert space.similar(space.embed_text(text), 1)["word"][0] == expected


def test_text_is_weighted_mean_of_its_words(space):
    rows = [space.get_row(word) for word in ("insulin", "insulin", "asthma")]
    expected = space.word_weights[rows] @ space.get_unit_vectors(rows)
    expected /= np.linalg.norm(expected)
    for text in ("Insulin, the insulin and asthma.", ["insulin", "Insulin", "asthma"]):
        np.testing.assert_allclose(space.embed_text(text), expected, atol=1e-6)


def test_text_without_words_is_refused_alone_and_zero_in_batch(space):
    with pytest.raises(KeyError, match="No word"):
        space.embed_text("the 12")
    assert space.embed_texts(["the 12", None, "insulin"]).any(axis=1).tolist() == [False, False, True]
    assert space.embed_texts([]).shape == (0, space.dim)


def test_imported_model_embeds_punctuated_and_unseen_words(royals_path):
    space = vectors.load(royals_path)
    np.testing.assert_allclose(space.embed_text("King!"), space.embed_text("kingdom"), atol=1e-6)


def test_vectorizer_trains_inside_cross_validated_pipeline(sentences, topics):
    texts = pd.Series(map(", ".join, sentences))
    labels = [next(index for index, topic in enumerate(topics) if words[0] in topic) for words in sentences]
    vectorizer = vectors.DocumentVectorizer(train_options={"dim": 8, "epochs": 10, "sample": 0})
    pipeline = make_pipeline(vectorizer, LogisticRegression())
    assert cross_val_score(pipeline, texts, labels, cv=2).min() == 1
    restored = pickle.loads(pickle.dumps(pipeline.fit(texts, labels)))
    assert restored.predict(["A horse and a goat", "gold"]).tolist() == [0, 1]


def test_vectorizer_uses_given_model(model_path, space):
    vectorizer = vectors.DocumentVectorizer(model_path).set_output(transform="polars")
    table = vectorizer.fit_transform(iter(["insulin", "asthma"]))
    np.testing.assert_array_equal(table.to_numpy(), space.embed_texts(["insulin", "asthma"]))
    with pytest.raises(InputError, match="one str"):
        vectorizer.transform("insulin")
    with pytest.raises(InputError, match="does not apply"):
        vectors.DocumentVectorizer(space, {"dim": 8}).fit(["insulin"])
