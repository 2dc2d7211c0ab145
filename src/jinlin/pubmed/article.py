"""The record that every format is read into, and the other entries that a reader yields."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from jinlin.core.messages import Message

RETRACTED_TYPE = "Retracted Publication"


class Section(NamedTuple):
    label: str | None
    text: str


class Article(NamedTuple):
    """One bibliographic record. No field contains a line break.

    Attributes:
        version: The version of the PMID.
        id: The identifier that the exporting database or table gave the record, other than a PMID.
        mesh_headings: MeSH descriptor names, without qualifiers.
    """

    pmid: str | None
    title: str
    sections: list[Section]
    year: int | None = None
    journal: str | None = None
    retracted: bool = False
    version: int = 1
    id: str | None = None
    doi: str | None = None
    authors: tuple[str, ...] = ()
    mesh_headings: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    volume: str | None = None
    issue: str | None = None
    pages: str | None = None

    @property
    def abstract(self) -> str:
        return " ".join(section.text for section in self.sections)

    @property
    def identifier(self) -> str | None:
        """The PMID, or else `id`, or else the DOI."""
        return self.pmid or self.id or self.doi

    def to_json(self) -> dict[str, Any]:
        """Return the object that `pubmed read` writes."""
        return {
            "pmid": self.pmid,
            "title": self.title,
            "abstract": self.abstract,
            "sections": [{"label": label, "text": text} for label, text in self.sections],
            "year": self.year,
            "journal": self.journal,
            "retracted": self.retracted,
            "id": self.id,
            "doi": self.doi,
            "authors": list(self.authors),
            "mesh_headings": list(self.mesh_headings),
            "keywords": list(self.keywords),
            "volume": self.volume,
            "issue": self.issue,
            "pages": self.pages,
        }


class Deletion(NamedTuple):
    """An update file's instruction to delete an earlier record."""

    pmid: str
    version: int


class InvalidRecord(NamedTuple):
    """A record that cannot be used. `reason` gives its position and what it lacks."""

    reason: Message


class FileWarning(NamedTuple):
    """A warning about a whole file."""

    message: Message


Entry = Article | Deletion | InvalidRecord | FileWarning


def pack_articles(articles: Iterable[Article]) -> bytes:
    """Serialise `articles` as one line of JSON arrays, for `unpack_articles`."""
    return json.dumps(list(articles), separators=(",", ":")).encode()


def unpack_articles(packed: bytes) -> list[Article]:
    """Return the articles that `pack_articles` serialised as `packed`."""
    return list(map(_unpack_article, json.loads(packed)))


def _unpack_article(values: list[Any]) -> Article:
    values[_SECTIONS_INDEX] = list(map(Section._make, values[_SECTIONS_INDEX]))
    for index in _TUPLE_INDICES:
        values[index] = tuple(values[index])
    return Article._make(values)


_SECTIONS_INDEX = Article._fields.index("sections")
_TUPLE_INDICES = [Article._fields.index(name) for name in ("authors", "mesh_headings", "keywords")]
