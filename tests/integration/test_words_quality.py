"""Quality floors of word discovery on the real data sets."""

from importlib.resources import files

import pytest

from jinlin import words


@pytest.mark.parametrize(("name", "min_f1"), [("gsd", 0.787), ("zhuxian", 0.849)])
def test_unsupervised_f1_meets_floor(shared_data, name, min_f1):
    directory = shared_data / "words" / name
    lexicon = words.discover(directory / "raw.txt.gz")
    assert words.evaluate(lexicon, directory / "test.gold.txt").f1 >= min_f1


def test_general_dictionary_raises_f1(shared_data):
    directory = shared_data / "words" / "zhuxian"
    lexicon = words.discover(directory / "raw.txt.gz", dictionary=str(files("jieba") / "dict.txt"))
    assert words.evaluate(lexicon, directory / "test.gold.txt").f1 >= 0.885


@pytest.mark.parametrize(("novel", "name"), [("xiyouji.big5", "孫悟空"), ("sanguo.utf16", "诸葛亮")])
def test_character_names_are_whole(shared_data, novel, name):
    lexicon = words.discover(shared_data / "words" / "novels" / f"{novel}.txt")
    assert name in lexicon.select(top=1500)["word"]
    assert name in lexicon.cut(f"只见{name}来了")
    assert not {"了一", "的人", "而去"} & set(lexicon.select(top=200)["word"])


def test_mixed_word_has_exact_frequency(shared_data):
    lexicon = words.discover(shared_data / "words" / "dermatology" / "raw.txt.gz")
    assert lexicon.why("维A酸").measures["frequent"] == 341


def test_new_words_of_reviews_are_terms_and_not_phrases_or_markup(shared_data):
    lexicon = words.discover(shared_data / "words" / "reviews" / "weibo.txt.gz")
    new_words = set(lexicon.select(known=str(files("jieba") / "dict.txt"), top=200)["word"])
    assert {"微博", "表情包", "蔡徐坤", "正能量"} <= new_words
    assert not {"不知道", "一个人", "这么多", "个月", "允悲", "网页链接"} & new_words
