"""Each kind of format 1 artifact opens, and a corrupted copy of it is rejected."""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest

from jinlin import InputError, places, pubmed, vectors, words

FORMAT_1 = Path(__file__).with_name("stored") / "1"


def query_match_result(path):
    return places.load(path).explain("b1", "a1")


def query_place_model(path):
    return places.match(FORMAT_1 / "left.csv", FORMAT_1 / "right.csv", model=path).links


def query_lexicon(path):
    lexicon = words.load(path)
    return lexicon.cut("我们已经生产"), lexicon.why("我们")


def query_word_vectors(path):
    word_vectors = vectors.load(path)
    return (
        word_vectors.contexts("cat"),
        list(word_vectors.corpus.sentences()),
        word_vectors.evidence("cat", top=None),
    )


# A migration renames these files in memory.
NEW_NAMES = {"all_words": "words", "all_counts": "counts", "notes": "record", "edges": "block"}

# Each function reads every file of its kind of artifact.
QUERY_BY_KIND = {
    "places": query_match_result,
    "places-model": query_place_model,
    "words": query_lexicon,
    "vectors": query_word_vectors,
}


def test_match_result_keeps_links():
    links = places.load(FORMAT_1 / "places").links
    assert links.filter(status="match")["right_id"].to_list() == ["a1", "a2", "a3"]
    assert query_match_result(FORMAT_1 / "places").linked


def test_place_model_links_tables():
    assert query_place_model(FORMAT_1 / "places-model").filter(status="match").height == 3


def test_lexicon_segments_text():
    tokens, _ = query_lexicon(FORMAT_1 / "words")
    assert tokens == ["我们", "已经", "生产"]


def test_word_vectors_keep_neighbors_and_evidence():
    assert set(vectors.load(FORMAT_1 / "vectors").similar("Cats", top=2)["word"]) == {"dog", "horse"}
    *_, evidence = query_word_vectors(FORMAT_1 / "vectors")
    assert "1" in evidence["pmid"]


def test_pubmed_download_keeps_records():
    assert len(pubmed.read(FORMAT_1 / "pubmed")) == 60


@pytest.mark.parametrize("kind", QUERY_BY_KIND)
def test_truncated_file_is_named_in_error(tmp_path, kind):
    for index, original in enumerate((FORMAT_1 / kind).iterdir()):
        if original.name.startswith("merges"):  # Phrases are now read from the vocabulary.
            continue
        # A new copy for each file, since Windows cannot rewrite a file that an earlier query still maps.
        directory = shutil.copytree(FORMAT_1 / kind, tmp_path / str(index) / "model")
        content = original.read_bytes()
        (directory / original.name).write_bytes(content[: len(content) // 2])
        with pytest.raises(
            InputError, match=rf"model is damaged: ({original.name}|{NEW_NAMES.get(original.stem)})"
        ):
            QUERY_BY_KIND[kind](directory)


@pytest.mark.parametrize(
    ("kind", "array_name"),
    [
        ("places-model", "screen_splits"),
        ("places-model", "local_splits"),
        ("words", "entries"),
        ("words", "entries_lengths"),
        ("words", "roles"),
        ("words", "text"),
        ("vectors", "tokens"),
        ("vectors", "edges"),
    ],
)
def test_out_of_bounds_value_is_rejected_despite_valid_checksum(tmp_path, kind, array_name):
    directory = shutil.copytree(FORMAT_1 / kind, tmp_path / "model")
    array_path, metadata_path = directory / f"{array_name}.npy", directory / "meta.json"
    array = np.load(array_path)
    array.flat[0] = np.iinfo(array.dtype).max
    np.save(array_path, array)
    metadata = json.loads(metadata_path.read_bytes())
    metadata["files"][array_path.name] = zlib.crc32(array_path.read_bytes())
    metadata_path.write_text(json.dumps(metadata), encoding="utf-8")
    with pytest.raises(InputError, match="damaged"):
        QUERY_BY_KIND[kind](directory)
