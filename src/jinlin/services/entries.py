"""The kinds of stored models and results that a workspace lists and opens."""

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from jinlin import vectors, words
from jinlin.artifacts.store import load_artifact
from jinlin.core.errors import JinlinError
from jinlin.core.messages import Message
from jinlin.places.loading import load_stored
from jinlin.services.linkage import PlaceResult, create_linkage
from jinlin.services.place_rows import select_rows
from jinlin.services.place_search import RowFilter


class EntryKind(NamedTuple):
    """How to describe and open one kind of artifact.

    Attributes:
        title: The kind's name for a person.
        summarize: Maps the artifact's metadata to a one-line summary.
        load: Opens the artifact at a path. None if the page has no view of it.
        warm: Runs once in the background after `load`, to prepare what later queries need.
    """

    title: Message
    summarize: Callable[[dict[str, Any]], Message | None] = lambda metadata: None
    load: Any = None
    warm: Callable[[Any], object] = lambda model: None


def _warm_places(result: PlaceResult) -> None:
    linkage = create_linkage(result)
    select_rows(result, "", RowFilter("a"))
    linkage.explain_pair(linkage.get_pair(*(table.frame["id"][0] for table in linkage.tables.values())))


def _warm_lexicon(lexicon: words.Lexicon) -> None:
    lexicon.cut("近邻")
    lexicon.why("近邻")


def _warm_vectors(space: vectors.WordVectors) -> None:
    word = next(iter(space))
    space.similar(word)
    space.searcher.find_evidence([word], top=1)
    space.searcher.search(word, mode="ranked", top=1)
    space.expand([word])
    space.build_query([word])


ENTRY_KINDS = {
    "places": EntryKind(
        Message("Matched places"),
        lambda metadata: Message("Links: {matched:,}. To review: {to_review:,}", **metadata["counts"]),
        load_stored,
        _warm_places,
    ),
    "places-entities": EntryKind(
        Message("Master list"),
        lambda metadata: Message("{entities:,} places from {rows:,} rows", **metadata["counts"]),
        load_stored,
        _warm_places,
    ),
    "places-diff": EntryKind(
        Message("Changes between snapshots"),
        lambda metadata: Message("{added:,} added, {removed:,} removed", **metadata["counts"]),
        load_stored,
        _warm_places,
    ),
    "places-index": EntryKind(
        Message("Place index"),
        lambda metadata: Message("Rows: {count:,}", count=metadata["row_count"]),
        load_stored,
        lambda index: index.lookup(index.table.frame.head(1)),
    ),
    "places-model": EntryKind(Message("Matching model")),
    "words": EntryKind(
        Message("Dictionary"),
        lambda metadata: Message("{count:,} words", count=metadata["words"]),
        words.load,
        _warm_lexicon,
    ),
    "vectors": EntryKind(
        Message("Word vectors"),
        lambda metadata: Message(
            "{count:,} words in {dim} dimensions", count=metadata["words"], dim=metadata["dim"]
        ),
        vectors.load,
        _warm_vectors,
    ),
    "pubmed": EntryKind(
        Message("Downloaded articles"),
        lambda metadata: Message("{count:,} records", count=metadata["records"]),
    ),
    "damaged": EntryKind(Message("Damaged")),
}


@dataclass(frozen=True)
class Entry:
    """A stored model or result, or the `error` that prevents opening it.

    `version` changes when the directory is saved with other contents.
    """

    name: str
    kind: str
    version: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    has_corpus: bool = False
    error: JinlinError | None = None

    @property
    def kind_title(self) -> Message:
        return ENTRY_KINDS[self.kind].title if self.kind in ENTRY_KINDS else Message("Stored data")

    @property
    def summary(self) -> Message | None:
        with suppress(KeyError):  # An unknown kind, or metadata that loading will report as damaged.
            return ENTRY_KINDS[self.kind].summarize(self.metadata)
        return None


def read_entry(path: Path, name: str) -> Entry:
    """Verify the stored directory at `path`, and return its entry under `name`."""
    try:
        artifact = load_artifact(path)
        for file_name in artifact.files:
            artifact.read_bytes(file_name)
    except JinlinError as error:
        return Entry(name, "damaged", error=error)
    except OSError as error:
        return Entry(name, "damaged", error=JinlinError("{error}", error=error))
    checksums = json.dumps([file.checksum for file in artifact.files.values()])
    return Entry(
        name,
        artifact.kind,
        f"{zlib.crc32(checksums.encode()):x}",
        artifact.metadata,
        artifact.corpus is not None,
    )
