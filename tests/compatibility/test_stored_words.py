"""A lexicon that release 0.1.0 wrote, with a dictionary, gives the answers that it gave then."""

from pathlib import Path

import pytest

from jinlin import words

STORED_LEXICON = Path(__file__).with_name("stored") / "1" / "words-dictionary"
TOKENS = "居里·夫人 的 云原生 和 A/B测试 已经 开始 生产 固态电池 ， 技术市场 发现 了 5G基站".split()


@pytest.fixture(params=["as stored", "saved again"])
def lexicon(request, tmp_path):
    if request.param == "as stored":
        return words.load(STORED_LEXICON)
    words.load(STORED_LEXICON).save(tmp_path / "lexicon")
    return words.load(tmp_path / "lexicon")


def test_format_1_lexicon_cuts_as_before(lexicon):
    assert lexicon.cut("".join(TOKENS)) == TOKENS


def test_format_1_lexicon_lists_as_before(lexicon):
    rows = lexicon.table.select("word", "uses", "frequent", "kind", "example").rows()
    assert len(rows) == 16
    assert rows[6] == ("技术", 62, 67, "word", "固态电池公司生产发现技术固态电池。")
    assert rows[12] == ("A/B测试", 0, 0, "dictionary", None)
    assert rows[15] == ("技术市场", 5, 5, "dictionary", "已经的我们发现技术市场。")
    assert lexicon.select(known=["生产", "开始"], top=2)["word"].to_list() == ["我们", "公司"]


def test_format_1_lexicon_keeps_its_text(lexicon):
    explanation = lexicon.why("们已")
    assert (explanation.left_neighbors, explanation.right_neighbors) == ([("我", 8)], [("经", 8)])
    assert explanation.segmentations == [("我们/已经", 1.0)]
    assert explanation.examples[0] == ("公司研究技术我", "经了。")
