import gc
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest

from jinlin import InputError, vectors
from jinlin.artifacts import store
from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.corpus import Corpus
from jinlin.io.arrays import ScratchArray, read_slice, write_array

STORED = Path(__file__).parents[2] / "compatibility" / "stored" / "1"


def read_all_files(directory):
    return b"".join(path.read_bytes() for path in directory.iterdir())


def test_model_holds_no_rare_word_phrase_stop_word_or_path(write, tmp_path):
    lines = [f"手机的电池很好 cough fever word{number % 40}" for number in range(2000)]
    lines += ["Zelda Quirke admitted"] * 12 + ["欧阳锋住院 mrn90417"] * 12
    source = write("ward-seven.txt", "\n".join(lines))
    model = vectors.train(source, min_count=20, epochs=1, dim=4, terms=["mrn90417"], stop_words=["admitted"])
    model.save(tmp_path / "model")
    stored, corpus = read_all_files(tmp_path / "model").lower(), read_all_files(tmp_path / "model.corpus")
    for secret in ("zelda", "quirke", "mrn90417", "admitted", "ward-seven", "欧阳"):
        assert secret.encode() in corpus
        assert not any(secret.encode(encoding) in stored for encoding in ("utf-8", "utf-32-le"))
    shutil.rmtree(tmp_path / "model.corpus")
    assert vectors.load(tmp_path / "model").tokenizer.tokenize("手机的电池很好") == model.corpus.tokenize(
        "手机的电池很好"
    )


@pytest.mark.parametrize(("name", "term"), [("vectors", None), ("vectors-chinese", "苹果")])
def test_format_1_model_is_searchable_and_upgrades_with_its_rules(tmp_path, name, term):
    original = vectors.load(shutil.copytree(STORED / name, tmp_path / "model"))
    term = term or next(word for word in original if "_" not in word)
    expected = sum(term in f"{each.title} {each.abstract}".lower() for each in original.corpus.records)
    assert original.searcher.find_evidence(term).record_count == expected > 0
    original.save(tmp_path / "model")
    upgraded = vectors.load(tmp_path / "model")
    assert upgraded.corpus.preparation.version == upgraded.tokenizer.preparation.version == 1
    assert upgraded.searcher.search(term, mode="ranked") == original.searcher.search(term, mode="ranked")
    assert not (tmp_path / "model" / "text.npy").exists()


@pytest.mark.parametrize(
    "array_schema",
    [schema.STREAM, schema.POSTING_RECORDS, schema.POSTING_OFFSETS, schema.STREAM_OFFSETS],
    ids=lambda each: each.name,
)
def test_inconsistent_index_is_reported_before_a_kernel_reads_it(tmp_path, array_schema):
    contents = vectors.prepare(["cat dog", "dog cat"]).to_contents()
    arrays = {**contents.arrays, array_schema: contents.arrays[array_schema] * 1000}
    store.save_artifact(tmp_path / "corpus", schema.KIND, store.Contents(contents.metadata, arrays))
    with pytest.raises(InputError, match=f"damaged: {array_schema.file_name}"):
        Corpus.from_artifact(store.load_artifact(tmp_path / "corpus")).index.match('"cat dog"')


def test_large_corpus_leaves_no_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    corpus = vectors.prepare(["alpha beta gamma " * 100] * 2000)
    assert len(corpus.index.match("beta")) == 2000
    del corpus
    gc.collect()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("length", [0, 5, 1_000_000])
def test_scratch_array_survives_slicing_and_writing(tmp_path, length):
    expected, scratch = np.arange(length, dtype=np.int32), ScratchArray(np.int32)
    assert [scratch.append(part) for part in (expected[:3], expected[3:])][-1] == length
    array = scratch.map_array()
    assert np.array_equal(read_slice(array, 2, 900_001), expected[2:900_001])
    write_array(array, tmp_path / "array.npy")
    assert np.array_equal(np.load(tmp_path / "array.npy"), expected)
