import pytest

from jinlin import InputError, words
from jinlin.words.dictionary import read_dictionary


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("云原生 100 n", {"云原生": 100}),
        ("云原生\t12.5\tNZ", {"云原生": 12.5}),
        ("云原生 nz", {"云原生": 1}),
        ("栖霞茶舍 30 商户", {"栖霞茶舍": 30}),
        ("Blue Harbor会员 2000", {"Blue Harbor会员": 2000}),
        ("Blue Harbor会员", {"Blue Harbor会员": 1}),
        ("iPhone 15 2000", {"iPhone 15": 2000}),
        ("iPhone 15\t300", {"iPhone 15": 300}),
        ("# comment\nC# 3", {"C#": 3}),
    ],
)
def test_dictionary_line_is_parsed(write, line, expected):
    assert read_dictionary(write("words.txt", line)) == expected


def test_ambiguous_line_is_reported_by_number(run, lexicon_path, write):
    outcome = run("words", "list", lexicon_path, "--known", write("known.txt", "朋友\nWindows 11 专业版\n"))
    assert "line 2 as 'Windows'" in outcome.err


def test_entry_with_space_is_kept_whole(reviews, write):
    dictionary = write("words.txt", "Blue Harbor会员 2000\n栖霞茶舍 30 商户\n")
    tokens = words.discover(reviews[:300], dictionary=dictionary).cut("栖霞茶舍的Blue Harbor会员")
    assert tokens == ["栖霞茶舍", "的", "Blue Harbor会员"]


def test_every_known_list_is_applied(run, lexicon, lexicon_path, write):
    first, second, third = lexicon.select(known=["量子"], top=3)["word"]
    paths = [write("a.txt", first), write("b.csv", f"词语,词频\n{second},3\n")]
    assert (
        run("words", "list", lexicon_path, "--known", paths[0], "--known", paths[1]).table["word"][0] == third
    )
    for known in (paths, list(map(str, paths)), [paths[0], second], words.read_known_words(paths)):
        assert lexicon.select(known=known)["word"][0] == third
    assert lexicon.select(known=lexicon_path).is_empty()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"known": ["typo.txt"]}, "does not exist"),
        ({"known": [1]}, "not a word"),
        ({"top": -1}, "top="),
        ({"max_length": 0}, "max_length="),
        ({"kinds": ["brand"]}, "kinds="),
    ],
)
def test_invalid_selection_is_refused(lexicon, options, cause):
    with pytest.raises(InputError, match=cause):
        lexicon.select(**options)


def test_overlong_entry_is_refused_by_line(write):
    with pytest.raises(InputError, match="Line 2 of"):
        read_dictionary(write("words.txt", "朋友\n" + "长" * 101))


def test_zero_count_splits_word_as_in_jieba(reviews, write):
    dictionary = write("words.txt", "朋友 0\n同事 5\n")
    for lexicon in (
        words.discover(reviews[:300], dictionary=dictionary),
        words.Lexicon.from_dictionary(dictionary),
    ):
        assert lexicon.cut("朋友，同事") == ["朋", "友", "，", "同事"]
        assert "朋友" not in lexicon
