"""Web of Science's plain-text and tab-delimited exports, which use the same tags."""

import re
from collections.abc import Iterator
from pathlib import Path

from jinlin.io.text import read_lines
from jinlin.pubmed.article import RETRACTED_TYPE, Article, Entry
from jinlin.pubmed.fields import (
    find_doi,
    find_labelled_pmid,
    find_year,
    join_pages,
    parse_pmid,
    split_authors,
    split_sections,
    split_terms,
)
from jinlin.pubmed.readers.tagged import TaggedRecord, TagSyntax, make_entry, read_tagged

_SYNTAX = TagSyntax(re.compile(r"([A-Z][A-Z0-9])(?: |$)"), "PT", "ER")
_HEADING_END = re.compile(r"(?<!\bSt)\. (?=[*A-Z0-9])")
_PARENTHESIZED_ADDRESS = re.compile(r" \([^()]*\)$")
_BRACKETED_SUBHEADINGS = re.compile(r" ?\[[^\]]* / [^\]]*\]\.?")


def read_web_of_science(path: Path, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of the plain-text export at `path`."""
    return read_tagged(path, encoding, _SYNTAX, _build_article)


def read_web_of_science_table(path: Path, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of the tab-delimited export at `path`. Its cells are never quoted."""
    tags: list[str] = []
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        cells = line.removeprefix("\ufeff").split("\t")
        if cells[0] == "PT":
            tags = cells
        elif line.strip():
            record = TaggedRecord({tag: [[cell]] for tag, cell in zip(tags, cells, strict=False)})
            yield make_entry(_build_article(record), path, line_number)


def _build_article(record: TaggedRecord) -> Article:
    accession_number = record.get_first("UT")
    authors = record.get_lines("AF") or record.get_lines("AU")
    return Article(
        parse_pmid(record.get_first("PM")) or find_labelled_pmid(accession_number),
        record.get_first("TI", "FT"),
        split_sections(record.get_first("AB")),
        find_year(record.get_first("PY", "EA", "PD")),
        record.get_first("SO") or None,
        RETRACTED_TYPE in record.get_first("DT"),
        id=accession_number or None,
        doi=find_doi(record.get_values("DI", "D2")),
        authors=split_authors(";".join(_PARENTHESIZED_ADDRESS.sub("", line) for line in authors)),
        mesh_headings=split_terms(
            heading.partition("/")[0] for heading in _HEADING_END.split(record.get_first("MH"))
        ),
        keywords=split_terms(
            _BRACKETED_SUBHEADINGS.sub(";", value) for value in record.get_values("DE", "ID")
        ),
        volume=record.get_first("VL") or None,
        issue=record.get_first("IS") or None,
        pages=join_pages(record.get_first("BP", "PS").removeprefix("pp. "), record.get_first("EP")),
    )
