"""Stream the records of PubMed XML and JATS files. A DTD or entity that a file names is never fetched."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

from lxml import etree

from jinlin.core.errors import InputError
from jinlin.io.text import open_binary
from jinlin.pubmed.article import Entry
from jinlin.pubmed.readers.jats import build_jats_article
from jinlin.pubmed.readers.markup import Element, UnknownEntityError
from jinlin.pubmed.readers.pubmed_xml import build_book_article, build_journal_article, iter_deletions
from jinlin.pubmed.readers.tagged import make_entry

CHUNK_BYTES = 1 << 16
FRAGMENT_BYTES = 2 << 20

_SET_START, _SET_END, _RECORD_END = b"<PubmedArticleSet>", b"</PubmedArticleSet>", b"</PubmedArticle>"
_ROOT_TAGS = ("PubmedArticleSet", "pmc-articleset")
_DELETION_TAGS = ("DeleteCitation", "DeleteDocument")
_BUILDERS = {"PubmedArticle": build_journal_article, "PubmedBookArticle": build_book_article}
_DOCUMENT_ENDS = [f"</{tag}>".encode() for tag in (*_ROOT_TAGS, "article")]
_DOCUMENT_START = re.compile(rb"(?:\s|\xef\xbb\xbf)*(<(?:\?xml\s|!DOCTYPE|Pubmed|pmc-articleset|article))")


class XmlFragment(NamedTuple):
    """Consecutive records of the file at `path`, as a document whose line numbers lack `line_offset`."""

    path: Path
    data: bytes
    line_offset: int


def read_xml(path: Path, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of the XML file at `path`, which may be a concatenation of documents.

    Raises:
        InputError: The file is not well formed, exceeds libxml2's limits, or holds other XML.
    """
    with open_binary(path) as file:
        yield from _parse_stream(file, path, encoding, 0)


def read_fragment(fragment: XmlFragment, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of a `fragment` from `split_xml`. It raises the errors of `read_xml`."""
    return _parse_stream(BytesIO(fragment.data), fragment.path, encoding, fragment.line_offset)


def is_splittable(path: Path) -> bool:
    """Return whether `path` starts a `<PubmedArticleSet>`, in an encoding that extends ASCII."""
    with open_binary(path) as file:
        return _SET_START in file.read(CHUNK_BYTES)


def split_xml(path: Path) -> Iterator[XmlFragment]:
    """Split the file at `path`, which `is_splittable`, into documents of about `FRAGMENT_BYTES`."""
    with open_binary(path) as file:
        head = file.read(CHUNK_BYTES)
        prolog = head[: head.index(_SET_START) + len(_SET_START)]
        blocks, line_offset = [head], 0
        while block := file.read(FRAGMENT_BYTES):
            records, end_tag, remainder = block.rpartition(_RECORD_END)
            if end_tag:
                data = b"".join([*blocks, records, end_tag, _SET_END])
                yield XmlFragment(path, data, line_offset)
                line_offset += data.count(b"\n") - prolog.count(b"\n")
                blocks = [prolog]
            blocks.append(remainder)
        yield XmlFragment(path, b"".join(blocks), line_offset)


def _parse_stream(file: IO[bytes], path: Path, encoding: str | None, line_offset: int) -> Iterator[Entry]:
    reader = _DocumentReader(path, encoding, line_offset)
    try:
        for chunk in _read_chunks(file):
            yield from reader.parse_chunk(chunk)
        reader.finish_document()
    except etree.XMLSyntaxError as error:
        raise InputError(
            "{path}, line {line:,}, is damaged, cut short or past the limits on XML: {reason}",
            "Download it again.",
            path=path,
            line=reader.line_offset + (error.lineno or 1),
            reason=error.msg.partition(", line ")[0],
        ) from error
    except UnknownEntityError as error:
        raise InputError(
            "{path}, line {line:,}, uses the entity &{name};, which is never expanded",
            "Write the text out in full.",
            path=path,
            line=reader.line_offset + error.line_number,
            name=error.name,
        ) from None


def _read_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield chunks that split no tag, and that end wherever a document may end."""
    remainder = b""
    while block := file.read(CHUNK_BYTES):
        block = remainder + block
        complete_length = block.rfind(b">") + 1 or len(block)
        remainder = block[complete_length:]
        ends = {complete_length}
        for end_tag in _DOCUMENT_ENDS:
            offset = 0
            while (offset := block.find(end_tag, offset)) >= 0:
                ends.add(offset := offset + len(end_tag))
        offsets = sorted(ends)
        yield from (block[start:stop] for start, stop in zip([0, *offsets], offsets, strict=False))
    yield remainder


class _DocumentReader:
    """A pull parser that restarts when a new document follows the root element."""

    line_offset: int
    _parser: etree.XMLPullParser
    _has_records: bool
    _is_between_documents: bool

    def __init__(self, path: Path, encoding: str | None, line_offset: int) -> None:
        self._path = path
        self._encoding = encoding
        self._line_count = line_offset
        self._start_document()

    def parse_chunk(self, chunk: bytes) -> Iterator[Entry]:
        if self._is_between_documents and (start := _DOCUMENT_START.match(chunk)):
            if self._has_records:
                self.finish_document()
            self._line_count += chunk.count(b"\n", 0, start.start(1))
            self._start_document()
            chunk = chunk[start.start(1) :]
        self._is_between_documents &= self._has_records
        self._line_count += chunk.count(b"\n")
        self._parser.feed(chunk)
        for _, element in self._parser.read_events():
            self._has_records = True
            if element.tag in _DELETION_TAGS:
                yield from iter_deletions(element)
            elif element.tag not in _ROOT_TAGS:
                article = _BUILDERS.get(element.tag, build_jats_article)(element)
                yield make_entry(article, self._path, self.line_offset + element.sourceline)
            self._release_element(element)

    def finish_document(self) -> None:
        root = self._parser.close()
        if not self._has_records:
            raise InputError(
                "{path} is XML, but its <{tag}> holds no PubMed or PMC records",
                "Export the records as RIS, or fetch them from PubMed.",
                path=self._path,
                tag=root.tag,
            )

    def _start_document(self) -> None:
        self.line_offset = self._line_count
        self._has_records = False
        self._is_between_documents = True
        try:
            # Without `huge_tree`, libxml2 limits nesting, the size of a text node and entity expansion.
            self._parser = etree.XMLPullParser(
                tag=(*_ROOT_TAGS, *_DELETION_TAGS, *_BUILDERS, "{*}article"),
                encoding=self._encoding,
                resolve_entities=False,
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
            )
        except LookupError:
            raise InputError(
                "The XML parser has no encoding called {name!r}",
                "Omit {@encoding}: an XML file declares its own.",
                name=self._encoding,
            ) from None

    def _release_element(self, element: Element) -> None:
        element.clear()
        parent = element.getparent()
        self._is_between_documents = parent is None
        if parent is not None:
            del parent[: parent.index(element)]
