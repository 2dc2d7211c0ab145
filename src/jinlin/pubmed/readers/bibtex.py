"""BibTeX, with LaTeX accents and commands converted to text."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names
from pylatexenc.latex2text import LatexNodes2Text

from jinlin.core.messages import Message
from jinlin.io.text import read_text
from jinlin.pubmed.article import Article, Entry, InvalidRecord
from jinlin.pubmed.fields import (
    collapse_whitespace,
    find_doi,
    find_labelled_pmid,
    find_year,
    parse_pmid,
    split_sections,
    split_terms,
)
from jinlin.pubmed.readers.tagged import make_entry

# Databases write these characters unescaped, and mean them literally.
_UNESCAPED_SPECIAL = re.compile(r"(?<!\\)(?:[%&#]|\$(?=[0-9][0-9,.]*\s))")
_LATEX = LatexNodes2Text()

# A failed block is reported as an invalid record, so the parsers' own warnings would repeat it.
for _name in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


def read_bibtex(path: Path, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of the BibTeX file at `path`."""
    for block in parse_string(read_text(path, encoding).replace("\u00a0", " ")).blocks:
        line_number = (block.start_line or 0) + 1
        # Databases repeat citation keys and field names, which is harmless here.
        entry = block.ignore_error_block if isinstance(block, model.ParsingFailedBlock) else block
        if isinstance(entry, model.Entry):
            yield make_entry(_build_article(entry), path, line_number)
        elif entry is None:
            yield InvalidRecord(
                Message("{path}, line {line:,}: the entry is not valid BibTeX", path=path, line=line_number)
            )


def _build_article(entry: model.Entry) -> Article:
    fields = {field.key.lower(): _remove_enclosing(str(field.value)) for field in entry.fields}

    def get_text(*names: str) -> str:
        return _convert_latex(next(filter(None, map(fields.get, names)), ""))

    keywords = map(get_text, ("author_keywords", "keywords", "keyword", "keywords-plus"))
    is_pubmed_eprint = get_text("eprinttype").lower() == "pubmed"
    return Article(
        parse_pmid(get_text("pmid", "pubmed_id", "pubmed") or get_text("eprint") * is_pubmed_eprint)
        or find_labelled_pmid(fields.get("url", ""))
        or find_labelled_pmid(get_text("note")),
        get_text("title"),
        split_sections(get_text("abstract")),
        find_year(get_text("year", "date")),
        get_text("journal", "journaltitle", "booktitle") or None,
        id=entry.key or None,
        doi=find_doi([re.sub(r"[{}\\]", "", fields.get("doi", ""))]),
        authors=tuple(map(_convert_latex, split_multiple_persons_names(fields.get("author", "")))),
        keywords=split_terms(text if ";" in text else text.replace(",", ";") for text in keywords),
        volume=get_text("volume") or None,
        issue=get_text("number", "issue") or None,
        pages=re.sub(r" ?[-\u2013]+ ?", "-", get_text("pages")) or None,
    )


def _remove_enclosing(value: str) -> str:
    """The parser leaves the delimiters on the values of an entry with a repeated key."""
    is_enclosed = value[:1] + value[-1:] in ("{}", '""') and not re.match(r"\{[^{}]*\}.", value, re.DOTALL)
    return value[1:-1] if is_enclosed else value


def _convert_latex(value: str) -> str:
    if "\\" in value:
        return collapse_whitespace(_LATEX.latex_to_text(_UNESCAPED_SPECIAL.sub(r"\\\g<0>", value)))
    return collapse_whitespace(value.replace("{", "").replace("}", ""))
