import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import words
from jinlin.words.explanation import WordExplainer
from jinlin.words.strings import decode_text


def test_known_words_are_hidden_but_still_cut(write):
    rng, known = random.Random(0), "我们 已经 研究 发现 公司 生产 技术 市场 开始".split()
    lexicon = words.discover(["".join(rng.choices([*known, "固态电池"], k=7)) for _ in range(100)])
    assert lexicon.select(known=write("known.txt", "\n".join(known)))["word"].to_list() == ["固态电池"]
    assert lexicon.cut("我们已经生产固态电池") == ["我们", "已经", "生产", "固态电池"]


@given(st.text(st.characters() | st.sampled_from("我们服务 \n\0１2.:/wC+%…\u200d"), max_size=60))
def test_tokens_join_back_to_input(lexicon, text):
    tokens = lexicon.tokenize(text)
    assert "".join(lexicon.cut(text)) == text
    assert [text[token.start : token.end] for token in tokens] == lexicon.cut(text)


@pytest.mark.parametrize(
    "atom", ["3.14%", "1,200", "iPhone15", "https://example.org/a?b=1", "a@example.org", "👨‍👩‍👧"]
)
def test_numbers_latin_words_and_urls_stay_whole(lexicon, atom):
    assert atom in lexicon.cut(f"看{atom}，")


def test_cut_command_writes_line_for_line(run, lexicon_path, lexicon, reviews, write):
    lines = ["", " 我们  a b ", *reviews[:300], "".join(reviews) * 12, ""]
    output = run("words", "cut", lexicon_path, write("a.txt", "\n".join(lines) + "\n")).out
    assert output.split("\n")[:-1] == [" ".join(filter(str.strip, lexicon.cut(line))) for line in lines]


def test_list_command_sorts_and_filters(run, lexicon_path):
    table = run("words", "list", lexicon_path, "--min-entropy", 2, "--min-length", 3).table
    assert table["score"].is_sorted(descending=True)
    assert table["entropy_left"].min() >= 2
    assert all(len(word) >= 3 and word in example for word, example in table.select("word", "example").rows())


@pytest.mark.parametrize(
    ("word", "expected"),
    [("朋友", "is number"), ("量子", "does not occur"), ("杨枝", "杨枝甘露 contains it")],
)
def test_why_command_gives_reason(run, lexicon_path, word, expected):
    assert expected in run("words", "why", lexicon_path, word).out


def test_why_counts_each_longer_entry_that_takes_uses(lexicon):
    table = lexicon.table.filter(kind="word").with_columns(
        pl.col("word").replace({"朋友": "给朋友", "同事": "和朋友"})
    )
    explainer = WordExplainer(table, lexicon.segmenter, lexicon.text, lexicon.metadata)
    verdict = explainer.explain_word("朋友").verdict
    total, first, second = map(decode_text(lexicon.text).count, ("朋友", "给朋友", "和朋友"))
    assert f"of its {total} occurrences, {first + second} are inside" in verdict
    assert f"给朋友 ({first})" in verdict


def test_evaluation_counts_exact_spans(lexicon, write):
    assert lexicon.cut("我们的朋友。") == ["我们", "的", "朋友", "。"]
    result = words.evaluate(lexicon, write("gold.txt", "我们的 朋友 。\n"))
    assert (result.precision, result.recall) == (2 / 4, 2 / 3)
