from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from jinlin import InputError, words


@pytest.fixture
def path(lexicon_path, tmp_path):
    words.load(lexicon_path).save(tmp_path / "lexicon")
    return tmp_path / "lexicon"


def test_decisions_survive_rediscovery_and_shape_export(run, path, reviews, write, tmp_path):
    best, second = words.load(path).select(for_export=True, top=2)["word"]
    run("words", "decide", path, "--reject", best, "--accept", "栖霞茶舍")
    run("words", "discover", write("reviews.txt", "\n".join(reviews)), "-o", path)
    run("words", "export", path, "--top", 1, "-o", tmp_path / "user.txt")
    assert (tmp_path / "user.txt").read_text(encoding="utf-8").split() == [second, "栖霞茶舍"]
    assert run("words", "list", path, "--decision", "reject").table["word"].to_list() == [best]
    run("words", "decide", path, "--withdraw", best)
    assert words.load(path).read_decisions() == {"栖霞茶舍": True}


def test_edited_list_is_protected_exported_and_recorded(run, path, tmp_path):
    edited = tmp_path / "list.csv"
    run("words", "list", path, "--top", 3, "-o", edited)
    table = pl.read_csv(edited).with_columns(decision=pl.Series(["是", "×", None]))
    edited.write_bytes(table.write_csv().encode("gb18030"))
    assert "words decide" in run("words", "list", path, "-o", edited, code=2).err
    run("words", "export", edited, "-o", tmp_path / "ik.dic")
    assert (tmp_path / "ik.dic").read_text(encoding="utf-8").split() == table["word"].gather([0, 2]).to_list()
    assert "--top" in run("words", "export", edited, "--top", 1, "-o", tmp_path / "ik.dic", code=2).err
    run("words", "decide", path, edited)
    assert words.load(path).read_decisions() == {table["word"][0]: True, table["word"][1]: False}
    run("words", "list", path, "-o", edited)


@pytest.mark.parametrize(
    ("text", "cause"), [("word,decision\n朋友,maybe\n", "maybe"), ("word,uses\n朋友,1\n", "no decision")]
)
def test_unclear_decisions_are_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        words.read_decisions(write("list.csv", text))


def test_concurrent_writers_lose_no_decision(path):
    decisions = {f"=词{number}": number % 2 == 0 for number in range(24)}
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(lambda item: words.load(path).record_decisions(dict([item])), decisions.items()))
    assert words.load(path).read_decisions() == decisions


def test_save_merges_decisions_without_overwriting(path):
    words.load(path).record_decisions({"朋友": True})
    lexicon = words.Lexicon.from_dictionary(["朋友", "同事"])
    lexicon.record_decisions({"朋友": False, "同事": False})
    lexicon.save(path)
    assert words.load(path).read_decisions() == {"朋友": True, "同事": False}
