"""Articles from the rows of a table or of JSON Lines: database exports, CORD-19, and jinlin's own output."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.io.documents import TEXT_HEADERS
from jinlin.io.headers import normalize_header
from jinlin.io.json_records import flatten_record, read_records
from jinlin.io.tables import format_cell, read_table
from jinlin.pubmed import fields
from jinlin.pubmed.article import Article, Entry, FileWarning, InvalidRecord, Section
from jinlin.pubmed.cleaning import is_placeholder

Row = Mapping[str, Any]
Columns = dict[str, list[str]]
"""For each key of `_HEADERS`, the table's columns that hold it, in order of preference."""

_HEADERS = {
    "pmid": "pmid pubmedid medlinepmid ids.pmid pubmed pubmed编号 pmid号",
    "title": "title articletitle documenttitle primarytitle 标题 题名 题目 篇名 文献标题 "
    "title题名 originaltitle",
    "text": f"abstract abstracttext abstractnote 摘要 summary摘要 {' '.join(TEXT_HEADERS)}",
    "sections": "sections",
    "year": "year publicationyear publishedyear pubyear yearpublished "
    "年份 年 年度 发表年份 出版年 出版年份 year年 publishtime pubdate publicationdate dateofpublication date "
    "发表时间 发表日期 出版日期 日期 pubtime发表时间",
    "journal": "journal journal/book journaltitle journalname sourcetitle publicationtitle "
    "primarylocation.source.displayname 期刊 期刊名 期刊名称 刊名 杂志 "
    "文献来源 来源出版物 source文献来源 source 来源",
    "retracted": "retracted isretracted",
    "id": "id recordid docid corduid centralid eid ut(uniquewosid) pui accessionnumber covidence# key 编号",
    "doi": "doi ids.doi doilink",
    "authors": "authors author author(s) authornames authorships.author.displayname 作者 author作者",
    "mesh": "meshheadings mesh meshterms 主题词",
    "keywords": "keywords authorkeywords indexkeywords keywordsplus subjects manualtags automatictags "
    "keywords.displayname 关键词 关键字 keyword关键词",
    "emtree": "emtreedrugindexterms(majorfocus) emtreemedicalindexterms(majorfocus) emtreedrugindexterms "
    "emtreemedicalindexterms",
    "volume": "volume biblio.volume 卷",
    "issue": "issue biblio.issue 期",
    "pages": "pages 页码",
    "first_page": "firstpage pagestart startpage biblio.firstpage",
    "last_page": "lastpage pageend endpage biblio.lastpage",
    "notes": "extra url",
}
_KNOWN_HEADERS = frozenset(" ".join(_HEADERS.values()).split())
_TRUE_VALUES = ("true", "1", "yes", "y", "是")
_TEXT_FORMULA = re.compile(r'="(.*)"')
_SUBHEADINGS = re.compile(r" \([^()]*\)(?=,|$)")


def read_json_lines(path: Path, field: str | None, encoding: str | None) -> Iterator[Entry]:
    """Yield an entry for each line of `path`. `field` names the key that holds the text."""
    rows = ((number, flatten_record(record)) for number, record in read_records(path, encoding))
    return _convert_rows(rows, path, field)


def read_table_rows(path: Path, field: str | None, encoding: str | None) -> Iterator[Entry]:
    """Yield an entry for each row of the table at `path`. `field` names the column that holds the text."""
    known = _KNOWN_HEADERS | {normalize_header(field or "text")}
    table = read_table(path, encoding=encoding, is_known_header=lambda cell: normalize_header(cell) in known)
    return _convert_rows(enumerate(table.iter_rows(named=True), 1), path, field)


def read_table_references(path: Path, encoding: str | None) -> list[Article]:
    """Return the identifiers and titles in the table at `path`, which need not have any text.

    Raises:
        InputError: No column holds either.
    """
    table = read_table(
        path, encoding=encoding, is_known_header=lambda cell: normalize_header(cell) in _KNOWN_HEADERS
    )
    columns = _map_columns(tuple(table.columns), None)
    if not any(columns[target] for target in ("pmid", "doi", "id", "title")):
        raise InputError(
            "{path} has no column of identifiers", "Give it the header PMID, DOI, id or title.", path=path
        )
    articles = (_build_article(row, columns) for row in table.iter_rows(named=True))
    return [article for article in articles if article.identifier or article.title]


def _convert_rows(rows: Iterator[tuple[int, Row]], path: Path, field: str | None) -> Iterator[Entry]:
    column_names: dict[str, None] = {}
    invalid_pmids: list[str] = []
    has_text = has_title = False
    for row_number, row in rows:
        columns = _map_columns(tuple(row), field)
        has_text, has_title = has_text or bool(columns["text"]), has_title or bool(columns["title"])
        if not has_text:
            column_names.update(dict.fromkeys(row))
        article = _build_article(row, columns)
        if not article.pmid and re.search("[1-9]", cell := _get_cell(row, columns["pmid"])):
            invalid_pmids.append(cell)
        if article.pmid or article.title or article.sections:
            yield article
        else:
            yield InvalidRecord(
                Message("{path}, row {row:,}: the row has no text", path=path, row=row_number)
            )
    if invalid_pmids:
        yield FileWarning(
            Message(
                "{path}: {count:,} PMIDs, such as {example!r}, are not numbers or were rounded by a "
                "spreadsheet, so those records have none. Export the file again.",
                path=path,
                count=len(invalid_pmids),
                example=invalid_pmids[0],
            )
        )
    if column_names and not has_text:
        yield _report_missing_text(path, field, list(column_names), has_title)


def _report_missing_text(
    path: Path, field: str | None, column_names: list[str], has_title: bool
) -> FileWarning:
    if has_title:
        return FileWarning(
            Message(
                "{path} has no abstract column, so only its titles were read. PubMed's CSV export has no "
                "abstracts: save the search in the PubMed format instead. If another column holds the text, "
                "name it with {@field}.",
                path=path,
            )
        )
    cause = (
        Message("{path} has no column {name!r}", path=path, name=field)
        if field
        else Message("{path} has no column that evidently holds the text", path=path)
    )
    raise InputError(cause, "Set {@field} to one of: {columns}.", columns=column_names)


@lru_cache(maxsize=256)
def _map_columns(names: tuple[str, ...], field: str | None) -> Columns:
    names_by_key = {normalize_header(name): name for name in reversed(names)}
    columns = {
        target: [names_by_key[key] for key in keys.split() if key in names_by_key]
        for target, keys in _HEADERS.items()
    }
    columns["text"] = columns["text"][:1]
    # Beside a column of journals, Source names the database.
    columns["journal"] = columns["journal"][:1]
    if field:
        name = names_by_key.get(normalize_header(field))
        columns |= {"title": [], "sections": [], "text": [name] if name else []}
    elif len(names) == 1 and not any(columns.values()):
        columns["text"] = list(names)
    return columns


def _build_article(row: Row, columns: Columns) -> Article:
    cells = {target: _get_cell(row, names) if names else "" for target, names in columns.items()}
    keywords = _get_items(row, columns["keywords"])
    if columns["emtree"]:  # Embase joins terms with commas.
        keywords = [text.replace(",", ";") for text in keywords]
        keywords += [
            _SUBHEADINGS.sub("", text).replace(", ", ";") for text in _get_items(row, columns["emtree"])
        ]
    sections = _parse_stored_sections(row[columns["sections"][0]]) if columns["sections"] else []
    years = map(fields.parse_year, _get_items(row, columns["year"]))
    authors = _get_items(row, columns["authors"][:1])
    return Article(
        fields.parse_pmid(cells["pmid"]) or fields.find_labelled_pmid(cells["notes"]),
        cells["title"],
        sections or fields.split_sections(cells["text"]),
        next(filter(None, years), None),
        cells["journal"] or None,
        cells["retracted"].lower() in _TRUE_VALUES,
        id=cells["id"] or None,
        doi=fields.find_doi([cells["doi"]]),
        authors=fields.split_authors(authors[0]) if len(authors) == 1 else tuple(authors),
        mesh_headings=fields.parse_mesh_headings(_get_items(row, columns["mesh"])),
        keywords=fields.split_terms(keywords),
        volume=cells["volume"] or None,
        issue=cells["issue"] or None,
        pages=cells["pages"] or fields.join_pages(cells["first_page"], cells["last_page"]),
    )


def _get_cell(row: Row, names: list[str]) -> str:
    """Return the first of the cells `names` that has content. A list of strings is joined."""
    texts = (" ".join(_get_items(row, [name])) for name in names)
    return next((text for text in texts if not is_placeholder(text)), "")


def _get_items(row: Row, names: list[str]) -> list[str]:
    """Return the non-empty cells `names`, with an item for each member of a list of strings."""
    items = []
    for name in names:
        value = row[name]
        if isinstance(value, str) and value.startswith('["'):  # How a table holds a list.
            with suppress(ValueError):
                value = json.loads(value)
        is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        for item in value if is_list else [format_cell(value) or ""]:
            formula = _TEXT_FORMULA.fullmatch(item)
            items.append(fields.collapse_whitespace(formula[1] if formula else item))
    return list(filter(None, items))


def _parse_stored_sections(value: Any) -> list[Section]:
    """Return the sections as `pubmed read` writes them. Anything else under that header is skipped."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        items = json.loads(value) if isinstance(value, str) else value
        return [
            Section(format_cell(item["label"]), fields.collapse_whitespace(item["text"])) for item in items
        ]
    return []
