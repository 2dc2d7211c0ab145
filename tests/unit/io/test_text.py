import bz2
import gzip
import json
import lzma
import zipfile

import polars as pl
import pytest

from jinlin import InputError
from jinlin.io.documents import read_texts
from jinlin.io.text import read_lines, read_text

CHINESE = "這家店在南京市鼓樓區，我們已經去過很多次了。\n門口就是地鐵站，非常方便。\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030", "big5"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_text(tmp_path, encoding, line_end):
    path = tmp_path / "我的 文本.txt"
    path.write_bytes(CHINESE.replace("\n", line_end).encode(encoding))
    assert read_text(path) == CHINESE


def test_text_that_is_ascii_for_megabytes_is_still_utf8(tmp_path):
    path = tmp_path / "long.txt"
    path.write_text("a" * 6_000_000 + "é\nSjögren", encoding="utf-8")
    assert list(read_lines(path)) == ["a" * 6_000_000 + "é", "Sjögren"]


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_whole_or_refused_by_name(tmp_path, suffix, library):
    path = tmp_path / f"text.txt.{suffix}"
    packed = library.compress(CHINESE.encode() * 50)
    path.write_bytes(packed)
    assert read_text(path) == CHINESE * 50
    for damaged in (packed[:-20], packed[:30] + bytes(20) + packed[50:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=f"text.txt.{suffix} is damaged"):
            read_text(path)


def test_undecodable_bytes_are_refused_with_their_offset(tmp_path):
    path = tmp_path / "text.txt"
    path.write_bytes(bytes(range(256)) * 4)
    with pytest.raises(InputError, match="line 2, is not valid utf-8"):
        read_text(path)
    with pytest.raises(InputError, match="near byte 128"):
        read_text(path, "utf-8")
    with pytest.raises(InputError, match="no encoding called 'hex'"):
        read_text(path, "hex")


def test_every_kind_of_source_gives_the_same_text(tmp_path):
    lines = CHINESE.splitlines()
    (tmp_path / "texts").mkdir()
    for name, line in zip(["a.txt", "b.txt", ".hidden"], [*lines, "ignored"], strict=True):
        (tmp_path / "texts" / name).write_text(line, encoding="utf-8")
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"n": 1, "text": x}) for x in lines), "utf-8")
    pl.DataFrame({"n": [1, 2], "Text": lines}).write_csv(tmp_path / "a.csv")
    sources = [lines, iter(lines), pl.Series([*lines, None]), [str(tmp_path / "texts")]]
    for source in [*sources, tmp_path / "a.jsonl", tmp_path / "a.csv"]:
        assert "".join(read_texts(source)) == CHINESE


def test_unknown_field_error_lists_fields(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"a": "x", "b": "y"}', encoding="utf-8")
    with pytest.raises(InputError, match="Its columns are: a, b"):
        list(read_texts(path, field="c"))
    with pytest.raises(InputError, match="Set field= to one of: a, b"):
        list(read_texts(path))


def test_one_invalid_byte_is_reported_by_line(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(CHINESE.encode() * 20 + b"\xff" + CHINESE.encode())
    with pytest.raises(InputError, match="line 41, is not valid utf-8"):
        read_text(path)


def test_corrupt_chinese_text_is_not_decoded_as_western_text(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("门店名称,详细地址,电话\n".encode("gb18030") * 30 + b"\xff\xff,a\n")
    with pytest.raises(InputError, match="is not valid"):
        read_text(path)


@pytest.mark.parametrize("text", ["name\nCafé Zoë\n", "id,x\n1,5 µg ± 2\n", "Sjögren’s syndrome\n"])
def test_short_windows_1252_text_is_read(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize(
    ("member", "expected"), [("a.txt", "a zip archive"), ("word/document.xml", "a Word")]
)
def test_binary_format_is_named(tmp_path, member, expected):
    with zipfile.ZipFile(tmp_path / "input", "w") as archive:
        archive.writestr(member, CHINESE)
    with pytest.raises(InputError, match=expected):
        read_text(tmp_path / "input")


@pytest.mark.parametrize(
    ("name", "content", "field"),
    [
        ("a.json", '[{"n": 1, "review": "第一条"}, {"n": 2, "review": "第二条"}]', "review"),
        ("a.json", '["第一条", "第二条"]', None),
        ("a.jsonl", '{"_source": {"review": "第一条"}}\n{"_source": {"review": "第二条"}}', "_source.review"),
        ("a.txt", '{"review": "第一条"}\n{"review": "第二条"}', "review"),
        ("a.txt", "n\treview\n1\t第一条\n2\t第二条\n", "review"),
        ("a.csv", "第一条\n第二条\n", None),
        ("a.csv", "评论\n第一条\n第二条\n", None),
    ],
)
def test_field_is_read_from_every_layout(tmp_path, name, content, field):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert "".join(read_texts(tmp_path / name, field=field)) == "第一条\n第二条\n"


def test_field_is_refused_for_prose_unless_another_input_has_it(tmp_path):
    (tmp_path / "a.txt").write_text("prose\n", encoding="utf-8")
    with pytest.raises(InputError, match="has no column 'review'"):
        list(read_texts(tmp_path, field="review"))
    (tmp_path / "b.jsonl").write_text('{"review": "record"}', encoding="utf-8")
    assert "".join(read_texts(tmp_path, field="review")) == "prose\nrecord\n"


def test_join_lines_gives_one_line_for_each_record():
    assert "".join(read_texts(["a\r\nb", "", "c\u2028d"], join_lines=True)) == "a b\n\nc d\n"


def test_mistyped_path_in_list_is_not_taken_as_text(tmp_path):
    (tmp_path / "real.jsonl").write_text('{"text": "x"}', encoding="utf-8")
    for paths in (["typo.txt", str(tmp_path / "real.jsonl")], ["typo.txt"]):
        with pytest.raises(InputError, match=r"typo\.txt does not exist"):
            list(read_texts(paths))
