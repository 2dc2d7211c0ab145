import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pytest

from jinlin import InputError
from jinlin.artifacts import store
from jinlin.artifacts.schemas import ArraySchema, TableSchema

ARRAY = ArraySchema("a", np.int64)
TABLE = TableSchema("t", {"stored": "internal"})
MAPPED_LENGTH = store.MIN_MAPPED_BYTES // 8


class Metadata(msgspec.Struct):
    value: int


def make_contents(value, length=3):
    return store.Contents(
        Metadata(value), {ARRAY: np.full(length, value)}, {TABLE: pl.DataFrame({"internal": [value]})}
    )


def save_model(path, value=1, length=3):
    store.save_artifact(path, "toy", make_contents(value, length))


def read_values(artifact):
    return {
        artifact.read_metadata(Metadata).value,
        *np.unique(artifact.read_array(ARRAY)),
        artifact.read_table(TABLE)["internal"].item(),
    }


def load_values(path):
    return read_values(store.load_artifact(path))


@pytest.fixture
def model(tmp_path):
    save_model(tmp_path / "model")
    return tmp_path / "model"


def test_table_is_stored_under_declared_column_names(model):
    assert pl.read_parquet(model / "t.parquet").columns == ["stored"]


def test_save_replaces_own_files_and_keeps_user_files(model):
    (model / "notes.txt").write_text("mine", encoding="utf-8")
    store.save_artifact(model, "toy", store.Contents(Metadata(2), {ARRAY: np.full(3, 2)}))
    assert store.load_artifact(model).read_array(ARRAY).tolist() == [2, 2, 2]
    assert sorted(path.name for path in model.glob("[!.]*")) == ["a.npy", "meta.json", "notes.txt"]
    assert list(model.parent.iterdir()) == [model]


def test_save_keeps_directory_mode(model):
    model.chmod(0o700)
    mode = model.stat().st_mode
    save_model(model, 2)
    assert model.stat().st_mode == mode


def test_open_artifact_keeps_answering_after_later_saves(model):
    opened = []
    for value in (1, 2, 3, 2):
        save_model(model, value, MAPPED_LENGTH)
        opened.append(store.load_artifact(model))
    assert [read_values(artifact) for artifact in opened] == [{1}, {2}, {3}, {2}]
    opened.clear()
    save_model(model, 4)
    assert sorted(path.name for path in model.glob("[!.]*")) == ["a.npy", "meta.json", "t.parquet"]


def test_save_refuses_foreign_directory(tmp_path):
    (tmp_path / "meta.json").write_text('{"kind": "thesis"}', encoding="utf-8")
    with pytest.raises(InputError, match="not a toy directory"):
        save_model(tmp_path)


@pytest.mark.parametrize("name", ["meta.json", "a.npy", "t.parquet"])
def test_truncated_file_is_reported_by_name(model, name):
    (model / name).write_bytes((model / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"model is damaged: {name}"):
        load_values(model)


def test_load_refuses_other_kind_and_newer_format(model):
    with pytest.raises(InputError, match="is a toy directory"):
        store.load_artifact(model, "words")
    (model / "meta.json").write_text(json.dumps({"format_version": 99}), encoding="utf-8")
    with pytest.raises(InputError, match="newer jinlin"):
        store.load_artifact(model)


@pytest.mark.parametrize(("target_name", "expected"), [("meta.json", 1), ("a.npy", 2), ("t.parquet", 2)])
def test_interrupted_save_leaves_one_whole_revision(model, monkeypatch, target_name, expected):
    def interrupt_replace(source, target):
        if Path(target).name == target_name:
            raise KeyboardInterrupt
        os.replace(source, target)  # noqa: PTH105

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupt_replace)
        with pytest.raises(KeyboardInterrupt):
            save_model(model, 2)
    assert load_values(model) == {expected}
    save_model(model, 3)
    assert not list(model.glob("pending-*"))


def test_concurrent_saves_do_not_mix(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save_model, [tmp_path / "model"] * 12, range(12)))
    assert len(load_values(tmp_path / "model")) == 1


def test_corpus_is_found_only_beside_its_own_model(tmp_path):
    for name, value in (("first", 1), ("second", 2)):
        store.save_artifact(tmp_path / name, "words", make_contents(0), corpus=make_contents(value))
    assert read_values(store.load_artifact(tmp_path / "first").require_corpus()) == {1}
    (tmp_path / "first.corpus").rename(tmp_path / "moved")
    (tmp_path / "second.corpus").rename(tmp_path / "first.corpus")
    for name in ("first", "second"):
        with pytest.raises(InputError, match=rf"{name}\.corpus, which is missing or belongs to another run"):
            store.load_artifact(tmp_path / name).require_corpus()


def test_save_without_corpus_deletes_replaced_corpus(tmp_path):
    store.save_artifact(tmp_path / "model", "words", make_contents(0), corpus=make_contents(1))
    store.save_artifact(tmp_path / "model", "words", make_contents(2))
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
