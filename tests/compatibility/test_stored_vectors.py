"""Format 1 vector models give the answers that the release gave."""

from pathlib import Path

import pytest

from jinlin import InputError, vectors

STORED = Path(__file__).with_name("stored") / "1"


def assert_rows(table, expected):
    assert table["word"].to_list() == list(expected)
    assert table.to_series(1).to_list() == pytest.approx(list(expected.values()), abs=1e-5)


def test_softmax_model_answers_queries():
    space = vectors.load(STORED / "vectors-softmax")
    assert_rows(space.similar("cat", 3), {"sheep": 0.626274, "dog": 0.408922, "horse": 0.208006})
    assert_rows(space.contexts("iron", 3), {"zinc": 0.283446, "copper": 0.274423, "iron": 0.245509})
    assert space.similarity("cat", "iron") == pytest.approx(-0.414715, abs=1e-5)
    assert {"cat", "dog"} <= set(space.evidence("cat", "dog")["sentence"][0].split())


def test_chinese_model_answers_queries_and_keeps_its_segmenter():
    space = vectors.load(STORED / "vectors-chinese")
    assert_rows(space.similar("苹果", 3), {"西瓜": 0.980664, "葡萄": 0.966649, "香蕉": 0.899149})
    assert_rows(space.contexts("火车", 3), {"汽车": 0.295801, "轮船": 0.290678, "火车": 0.277751})
    assert "西瓜，苹果，葡萄，苹果，西瓜。" in space.evidence("苹果", "西瓜", top=80)["sentence"]
    assert space.corpus.tokenize("苹果飞机") == ["苹果", "飞机"]


def test_imported_model_answers_queries():
    space = vectors.load(STORED / "vectors-imported")
    assert list(space) == ["king", "queen", "man", "woman", "肺炎"]
    assert space["肺炎"].tolist() == [-1, -1, -1]
    assert space.analogy("man", "king", "woman")["word"][0] == "queen"
    with pytest.raises(InputError, match="imported"):
        space.contexts("king")


def test_model_without_text_answers_all_but_evidence():
    space = vectors.load(STORED / "vectors-no-text")
    assert_rows(space.similar("cat", 1), {"sheep": 0.626274})
    assert_rows(space.contexts("iron", 1), {"zinc": 0.283446})
    with pytest.raises(InputError, match="without its text"):
        space.evidence("cat")


@pytest.mark.parametrize(
    "name", ["vectors-softmax", "vectors-chinese", "vectors-imported", "vectors-no-text"]
)
def test_format_1_model_saved_again_gives_same_neighbors(tmp_path, name):
    original = vectors.load(STORED / name)
    original.save(tmp_path / "model")
    word = next(iter(original))
    assert vectors.load(tmp_path / "model").similar(word).equals(original.similar(word))
