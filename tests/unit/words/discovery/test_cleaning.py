import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import words
from jinlin.words.alphabet import get_character_types
from jinlin.words.discovery.cleaning import MIN_REPEAT_HAN_COUNT, REPEAT_LENGTH, delete_repeats, remove_markup
from jinlin.words.strings import decode_text, encode_text

ADVERT = "欢迎光临瑞霖旗舰店，领取鎏金礼券全场包邮"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("居里&middot;夫人&amp;hellip;&#183;", "居里·夫人…·"),
        ("AT&T和R&D&copy2", "AT&T和R&D&copy2"),
        ('好<br/>吃&lt;p class="a"&gt;<神奇校车>', "好 吃 <神奇校车>"),
        ("哭了[允悲][doge]{%网页链接%}", "哭了   "),
        ("见https://t.example/a?b=1和www.example.org吧", "见 和 吧"),
        ("回复@小明_01:谢谢", "回复 :谢谢"),
        ("Ｔ恤１２３，", "T恤123，"),
    ],
)
def test_markup_is_removed(text, expected):
    assert "".join(remove_markup([text[:3], text[3:]])) == expected


@given(
    st.lists(
        st.sampled_from(["天地玄黄宇宙洪荒", "日月盈昃辰宿列张", "寒来", "abcdefghi", "，"]), max_size=14
    )
)
def test_repeat_kernel_equals_reference(parts):
    text = "".join(parts)
    is_repeat, seen = [False] * len(text), set()
    for start in range(len(text) - REPEAT_LENGTH + 1):
        window = text[start : start + REPEAT_LENGTH]
        if window in seen and sum("一" <= character <= "鿿" for character in window) >= MIN_REPEAT_HAN_COUNT:
            is_repeat[start : start + REPEAT_LENGTH] = [True] * REPEAT_LENGTH
        seen.add(window)
    marked = "".join("\n" if flag else character for character, flag in zip(text, is_repeat, strict=True))
    result = delete_repeats(encode_text(text), get_character_types(), np.zeros(1 << 20, np.uint32))
    assert (
        decode_text(result).split("\n") == [*filter(None, marked.split("\n")), *[""] * marked.endswith("\n")]
        or not text
    )


@pytest.mark.parametrize(
    "template", ["{advert}", "{review}{advert}", "{advert}，{review}", "{review}加瑞霖微信领鎏金礼券！"]
)
def test_repeated_advert_is_counted_once(reviews, template):
    lines = [template.format(advert=ADVERT, review=review) for review in reviews[:300]] + reviews[300:600]
    random.Random(0).shuffle(lines)
    assert not words.discover(lines).table["word"].str.contains("瑞霖|鎏金").any()


def test_clean_false_counts_repeats_as_uses(reviews):
    lines = [*reviews[:300], *["我们的朋友已经到了这里。"] * 300]
    uses = [words.discover(lines, clean=clean).why("朋友").measures["uses"] for clean in (True, False)]
    assert uses[1] - uses[0] == pytest.approx(299, abs=5)


def test_markup_is_not_listed_and_spellings_are_one_entry(reviews, embed_terms):
    markup = embed_terms("[允悲]", "&middot;", "@蓝瘦香菇 ", "http://t.example/abc ")
    lexicon = words.discover(
        reviews[:500] + markup + embed_terms("DIY") + embed_terms("diy", "ｄｉｙ", count=6)
    )
    assert not lexicon.table["word"].str.contains("允悲|middot|香菇|http|example").any()
    assert lexicon.select(containing="Diy").select("word", "frequent").rows() == [("DIY", 52)]


def test_text_of_only_repeats_is_still_learnt():
    assert len(words.discover(["我们研究机器学习，机器学习很有趣。"] * 100)) > 0
