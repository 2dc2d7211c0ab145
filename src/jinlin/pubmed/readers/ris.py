"""RIS as databases and reference managers write it, and EndNote's tagged equivalent."""

import re
from collections.abc import Iterator
from pathlib import Path

from jinlin.pubmed.article import RETRACTED_TYPE, Article, Entry
from jinlin.pubmed.export import MESH_NOTE_PREFIX
from jinlin.pubmed.fields import (
    find_doi,
    find_labelled_pmid,
    find_year,
    join_pages,
    parse_digits,
    split_sections,
    split_terms,
)
from jinlin.pubmed.readers.tagged import TaggedRecord, TagSyntax, read_tagged

MIN_UNLABELLED_PMID_DIGITS = 6

_RIS_SYNTAX = TagSyntax(re.compile(r"([A-Z][A-Z0-9]) {1,2}[-\u2013](?:\s|$)"), "TY", "ER")
_ENDNOTE_SYNTAX = TagSyntax(re.compile(r"%(\S)(?: |$)"), "0")
_ENDNOTE_TAGS = {
    "T": "TI", "X": "AB", "A": "AU", "D": "PY", "J": "JF", "B": "T2", "R": "DO", "K": "KW", "M": "AN",
    "V": "VL", "N": "IS", "P": "SP", "U": "UR", "Z": "N1", "W": "DP", "~": "DB",
}  # fmt: skip
_PUBMED_DATABASE = re.compile(r"pubmed|nlm|(?:ovid )?medline", re.IGNORECASE)
_ID_IN_URL = re.compile(r"[?&](?:eid|AN|id)=([\w.-]+)")


def read_ris(path: Path, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of the RIS file at `path`."""
    return read_tagged(path, encoding, _RIS_SYNTAX, _build_article)


def read_endnote(path: Path, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of the EndNote (.enw) file at `path`."""

    def build_article(record: TaggedRecord) -> Article:
        return _build_article(TaggedRecord({_ENDNOTE_TAGS.get(tag, tag): record[tag] for tag in record}))

    return read_tagged(path, encoding, _ENDNOTE_SYNTAX, build_article)


def _build_article(record: TaggedRecord) -> Article:
    pmid, notes = _find_pmid(record), record.get_values("N1")
    paragraphs = dict.fromkeys(record.get_values("AB") or record.get_values("N2"))
    mesh_headings = split_terms(
        note.removeprefix(MESH_NOTE_PREFIX) for note in notes if note.startswith(MESH_NOTE_PREFIX)
    )
    identifiers = record.get_lines("AN", "U2", "ID") + _ID_IN_URL.findall(record.get_first("UR"))
    doi_links = [url for url in record.get_lines("UR", "L2") if "doi.org/" in url]
    return Article(
        pmid,
        record.get_first("TI", "T1", "CT", "TT", "OP", "BT", "ST"),
        split_sections(" ".join(paragraphs)),
        next(filter(None, map(find_year, record.get_values("PY", "Y1", "DA"))), None),
        record.get_first("JF", "T2", "JO", "JA", "J2", "J1") or None,
        any(RETRACTED_TYPE in value for value in notes + record.get_values("M3", "PT")),
        id=next((value for value in identifiers if value != pmid), None),
        doi=find_doi(record.get_values("DO", "DI", "L3", "M3") + doi_links),
        authors=tuple(record.get_lines("AU", "A1")),
        mesh_headings=mesh_headings,
        keywords=tuple(term for term in split_terms(record.get_lines("KW")) if term not in mesh_headings),
        volume=record.get_first("VL") or None,
        issue=record.get_first("IS") or None,
        pages=join_pages(record.get_first("SP"), record.get_first("EP")),
    )


def _find_pmid(record: TaggedRecord) -> str | None:
    """RIS has no tag for the PMID. Scopus uses C2, Embase C5, Cochrane C3, EndNote AN and Ovid ID."""
    databases = record.get_lines("DB", "DP")
    is_from_pubmed = (
        bool(databases) and "Embase" not in databases and any(map(_PUBMED_DATABASE.match, databases))
    )
    candidates = [
        *record.get_values("PM"),
        *(value for value in record.get_values("C2", "C5") if len(value) >= MIN_UNLABELLED_PMID_DIGITS),
        *(record.get_values("AN") if is_from_pubmed else ()),
        *(record.get_values("ID") if any(name.startswith("Ovid MEDLINE") for name in databases) else ()),
    ]
    # A note may cite other papers, so only a line that starts with the label counts.
    labelled = record.get_lines("AN", "C3", "UR") + [
        line for line in record.get_lines("N1") if line[:4] == "PMID"
    ]
    return next(filter(None, [*map(parse_digits, candidates), *map(find_labelled_pmid, labelled)]), None)
