import errno
import gzip
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from jinlin import InputError, vectors

WORDS = ["肺炎", "covid-19", "12", '"a', "b\u00a0c"]
VALUES = np.random.default_rng(0).standard_normal((len(WORDS), 4), np.float32)
ROW = np.ones(2, "<f4").tobytes()


@pytest.fixture
def keyed():
    keyed = KeyedVectors(VALUES.shape[1])
    keyed.add_vectors(WORDS, VALUES)
    return keyed


@pytest.mark.parametrize(
    ("name", "binary", "header"),
    [("a.txt", False, True), ("a.bin.gz", True, True), ("a.glove", False, False)],
)
def test_gensim_and_jinlin_read_each_other(run, keyed, tmp_path, name, binary, header):
    gensim_path, jinlin_path = tmp_path / name, tmp_path / f"our-{name}"
    keyed.save_word2vec_format(str(gensim_path), binary=binary, write_header=header)
    run("vectors", "import", gensim_path, "-o", tmp_path / "model")
    run("vectors", "export", tmp_path / "model", "-o", jinlin_path)
    restored = KeyedVectors.load_word2vec_format(str(jinlin_path), binary=binary, no_header=not header)
    assert restored.index_to_key == WORDS
    assert np.array_equal(restored.vectors, VALUES)


@pytest.mark.parametrize("suffix", [".txt", ".bin", ".glove", ".tsv"])
@given(
    st.lists(st.text('ab的é-1."', min_size=1, max_size=4), min_size=1, max_size=5, unique=True),
    st.integers(2, 5),
)
def test_every_format_reads_back_unchanged(tmp_path_factory, suffix, words, dim):
    directory = tmp_path_factory.mktemp("formats")
    values = np.random.default_rng(dim).standard_normal((len(words), dim), np.float32)
    rows = [word.encode() + b" " + row.tobytes() for word, row in zip(words, values, strict=True)]
    (directory / "given").write_bytes(b"%d %d\n" % values.shape + b"".join(rows))
    vectors.export(vectors.import_vectors(directory / "given"), directory / f"out{suffix}")
    restored = vectors.import_vectors(directory / f"out{suffix}")
    assert list(restored) == words
    assert np.array_equal(restored.vectors, values)


def test_projector_labels_have_a_header_only_with_two_columns(model_path, write, tmp_path):
    vectors.export(vectors.import_vectors(write("a.txt", "a 1 0\nb 1 1\nc 0 1\n")), tmp_path / "a.tsv")
    assert (tmp_path / "a.metadata.tsv").read_bytes() == b"a\nb\nc\n"
    vectors.export(vectors.load(model_path), tmp_path / "b.tsv")
    assert (tmp_path / "b.metadata.tsv").read_bytes().startswith(b"word\tcount\n")


def test_space_in_word_is_replaced_unless_words_collide(write, tmp_path):
    vectors.export(vectors.import_vectors(write("a.txt", "c 1 0\na b 0 1\n")), tmp_path / "out.bin")
    assert list(vectors.import_vectors(tmp_path / "out.bin")) == ["c", "a_b"]
    with pytest.raises(InputError, match="a_b"):
        vectors.export(vectors.import_vectors(write("b.txt", "a_b 1 0\na b 0 1\n")), tmp_path / "clash.bin")


def test_truncated_utf8_word_is_reported(run, tmp_path):
    (tmp_path / "a.bin").write_bytes(b"2 2\n" + "肺炎".encode()[:5] + b" " + ROW + b"\nlung " + ROW + b"\n")
    assert "Word 1 " in run("vectors", "import", tmp_path / "a.bin", "-o", tmp_path / "model").err
    assert "lung" in vectors.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"2 2\na " + ROW + b"b " + ROW[:3], "cut short"),
        (b"3 2\na 1 2\nb 1 2\n", "2 vectors for 3 words"),
        (b"a 1 2\nb 1\n", "line 2"),
        (b"a 1 nan\n", "not finite"),
        (b"99999999999 99999999\n", "dimensions"),
        (b"99999999999 2\na " + ROW, "cut short"),
        (gzip.compress(b"a 1 2\n" * 1000)[:-20], "cut short"),
        (pickle.dumps([1]), "pickle"),
        (b"", "no word vectors"),
    ],
)
def test_damaged_files_are_refused_by_name(tmp_path, content, reason):
    (tmp_path / "damaged.bin").write_bytes(content)
    with pytest.raises(InputError, match=f"damaged.bin.*{reason}"):
        vectors.import_vectors(tmp_path / "damaged.bin")


@pytest.mark.parametrize("suffix", [".txt", ".bin", ".glove", ".tsv"])
def test_limit_reads_first_words(run, keyed, tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    vectors.export(vectors.from_gensim(keyed), path)
    run("vectors", "import", path, "--limit", 2, "-o", tmp_path / "model")
    space = vectors.load(tmp_path / "model")
    assert list(space) == WORDS[:2]
    assert np.array_equal(space.vectors, VALUES[:2])
    assert list(vectors.import_vectors(path, limit=99)) == WORDS
    assert space.provenance.imported_from == path.name


def test_labels_and_encoding_are_applied_or_refused(write, tmp_path):
    (tmp_path / "a.bin").write_bytes(b"1 2\n" + "肺炎 ".encode("gbk") + ROW)
    assert list(vectors.import_vectors(tmp_path / "a.bin", encoding="gbk")) == ["肺炎"]
    for path in (tmp_path / "a.bin", write("a.txt", "a 1 0\n")):
        with pytest.raises(InputError, match="holds its own words"):
            vectors.import_vectors(path, labels=write("labels.tsv", "b\n"))


@pytest.mark.parametrize("has_vectors_file", [False, True])
def test_projector_export_keeps_users_metadata_file(run, model_path, write, tmp_path, has_vectors_file):
    labels = write("v.metadata.tsv", "word\tnote\ncat\tmine\n")
    if has_vectors_file:
        write("v.tsv", "1\t2\n")
    assert "would overwrite" in run("vectors", "export", model_path, "-o", tmp_path / "v.tsv", code=2).err
    assert labels.read_bytes() == b"word\tnote\ncat\tmine\n"
    assert (tmp_path / "v.tsv").exists() == has_vectors_file


def test_projector_export_replaces_both_files_or_neither(space, royals_path, tmp_path, monkeypatch):
    def fail_with_full_disk(*_):
        yield b"1\t2\n"
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "out" / "v.tsv"
    vectors.export(space, path)
    with monkeypatch.context() as patch:
        patch.setattr("jinlin.vectors.formats.writers._format_text_rows", fail_with_full_disk)
        with pytest.raises(OSError, match="No space"):
            vectors.export(vectors.load(royals_path), path)
    assert list(vectors.import_vectors(path)) == list(space)
    assert len(list(path.parent.iterdir())) == 2
    vectors.export(vectors.load(royals_path), path)
    assert len(vectors.import_vectors(path)) == 5
