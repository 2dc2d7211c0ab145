"""MEDLINE text, which PubMed saves as .txt and .nbib."""

import re
from collections.abc import Iterator
from pathlib import Path

from jinlin.pubmed.article import RETRACTED_TYPE, Article, Entry
from jinlin.pubmed.fields import (
    find_doi,
    find_year,
    parse_digits,
    parse_mesh_headings,
    split_sections,
    split_terms,
)
from jinlin.pubmed.readers.tagged import TaggedRecord, TagSyntax, read_tagged

_SYNTAX = TagSyntax(re.compile(r"([A-Z]{2,4}) {0,2}(?:-|(?<= )\u2013)(?: |$)"), "PMID")


def read_medline(path: Path, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of the MEDLINE file at `path`."""
    return read_tagged(path, encoding, _SYNTAX, _build_article)


def _build_article(record: TaggedRecord) -> Article | None:
    if not (pmid := parse_digits(record.get_first("PMID"))):
        return None
    other_english_abstract = record.get_first("OAB") if record.get_first("OABL") in ("", "eng") else ""
    return Article(
        pmid,
        record.get_first("TI", "TT", "BTI"),
        split_sections(" ".join(record.get_values("AB")) or other_english_abstract),
        find_year(record.get_first("DP")),
        record.get_first("JT", "BTI", "TA") or None,
        RETRACTED_TYPE in record.get_values("PT") or "RIN" in record,
        doi=find_doi(value for value in record.get_values("LID", "AID") if value.endswith("[doi]")),
        authors=tuple((record.get_values("FAU") or record.get_values("AU")) + record.get_values("CN")),
        mesh_headings=parse_mesh_headings(record.get_values("MH")),
        keywords=split_terms(record.get_values("OT")),
        volume=record.get_first("VI") or None,
        issue=record.get_first("IP") or None,
        pages=record.get_first("PG") or None,
    )
