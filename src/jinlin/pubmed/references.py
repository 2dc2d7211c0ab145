"""Read a list of papers that a user knows: identifiers, a table of them, or any export."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from jinlin.core.errors import InputError
from jinlin.io.paths import PathLike, get_format_suffix, is_path
from jinlin.io.text import read_lines
from jinlin.pubmed.article import Article
from jinlin.pubmed.fields import collapse_whitespace, find_doi, parse_pmid
from jinlin.pubmed.inputs import FileFormat, InputFile, open_inputs
from jinlin.pubmed.reading import read_inputs

References = PathLike | Iterable[str | int | Article]
"""A file, or PMIDs, DOIs, record ids, titles or articles."""

_IDENTIFIER_HEADERS = ("pmid", "pmids", "pubmed id", "doi", "dois", "id")
_PMID_LIST = re.compile(r"[0-9]{4,9}(?:[\s,;]+[0-9]{4,9})+[\s,;]*")


def read_references(source: References, encoding: str | None = None) -> list[Article]:
    """Return an article for each paper of `source`, with whichever identifiers it gives.

    Args:
        source: A file with a PMID, DOI, id or title on each line; a table or an export; or such values.
        encoding: The encoding of the file, if detection fails.

    Raises:
        InputError: The file cannot be read, or names no paper.
    """
    if is_path(source):
        with open_inputs([Path(source)]) as files:
            references = [article for file in files for article in _read_file(file, encoding)]
    else:
        items: Iterable[str | int | Article] = source  # type: ignore[assignment]
        references = [item if isinstance(item, Article) else _parse_reference(str(item)) for item in items]
    if not references:
        raise InputError(
            "{@known} names no paper", "Give one PMID or DOI a line, or an export of the papers."
        )
    return references


def _read_file(file: InputFile, encoding: str | None) -> Iterator[Article]:
    is_delimited = file.format is FileFormat.TABLE and get_format_suffix(file.path) in (".csv", ".tsv")
    if file.format is FileFormat.TEXT or (is_delimited and _starts_with_identifier(file.path, encoding)):
        for line in read_lines(file.path, encoding):
            line = line.strip("\"',; \t")
            if _PMID_LIST.fullmatch(line):
                yield from map(_parse_reference, re.findall("[0-9]+", line))
            elif line and line.lower() not in _IDENTIFIER_HEADERS:
                yield _parse_reference(line)
    elif file.format in (FileFormat.TABLE, FileFormat.JSON_LINES):
        from jinlin.pubmed.readers.rows import read_table_references

        yield from read_table_references(file.path, encoding)
    else:
        yield from read_inputs([file], encoding=encoding, threads=1)


def _starts_with_identifier(path: Path, encoding: str | None) -> bool:
    """Return whether the table at `path` has no header."""
    line = next(filter(str.strip, read_lines(path, encoding)), "").strip("\"',; \t")
    return bool(parse_pmid(line) or find_doi([line]) or _PMID_LIST.fullmatch(line))


def _parse_reference(value: str) -> Article:
    value = collapse_whitespace(value)
    pmid, doi = parse_pmid(value), find_doi([value])
    if pmid or doi:
        return Article(pmid, "", [], doi=doi)
    return Article(None, value if " " in value else "", [], id=value)
