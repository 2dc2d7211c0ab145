"""The record elements of PubMed XML."""

from collections.abc import Iterator

from jinlin.pubmed.article import RETRACTED_TYPE, Article, Deletion, Section
from jinlin.pubmed.cleaning import is_placeholder
from jinlin.pubmed.fields import collapse_whitespace, find_doi, find_year, join_pages, parse_digits
from jinlin.pubmed.readers.markup import Element, extract_text

Children = dict[str, Element]


def iter_deletions(record: Element) -> Iterator[Deletion]:
    """Yield the PMIDs that a `<DeleteCitation>` or `<DeleteDocument>` lists."""
    for element in record.iterchildren("PMID"):
        if pmid := parse_digits(element.text):
            yield Deletion(pmid, _get_version(element))


def build_journal_article(record: Element) -> Article | None:
    """Return the article in a `<PubmedArticle>`, or None if it has no PMID or no `<Article>`."""
    parts = _index_children(record)
    citation = _index_children(parts.get("MedlineCitation"))
    if "Article" not in citation or not (pmid := parse_digits(extract_text(citation.get("PMID")))):
        return None
    article = _index_children(citation["Article"])
    journal = _index_children(article.get("Journal"))
    issue = _index_children(journal.get("JournalIssue"))
    pagination = _index_children(article.get("Pagination"))
    is_retracted = any(
        element.text == RETRACTED_TYPE for element in article.get("PublicationTypeList", ())
    ) or any(
        notice.get("RefType") == "RetractionIn" for notice in citation.get("CommentsCorrectionsList", ())
    )
    headings = citation["MeshHeadingList"].iter("DescriptorName") if "MeshHeadingList" in citation else ()
    return Article(
        pmid,
        _get_title(article),
        _get_sections(article.get("Abstract")) or _find_other_english_abstract(parts["MedlineCitation"]),
        _get_year(issue.get("PubDate")),
        extract_text(journal.get("Title")) or None,
        is_retracted,
        _get_version(citation["PMID"]),
        doi=_find_listed_doi(_index_children(parts.get("PubmedData")))
        or _find_location_doi(citation["Article"]),
        authors=_get_authors(article.get("AuthorList")),
        mesh_headings=tuple(map(extract_text, headings)),
        keywords=_get_keywords(parts["MedlineCitation"]),
        volume=extract_text(issue.get("Volume")) or None,
        issue=extract_text(issue.get("Issue")) or None,
        pages=extract_text(pagination.get("MedlinePgn"))
        or join_pages(extract_text(pagination.get("StartPage")), extract_text(pagination.get("EndPage"))),
    )


def build_book_article(record: Element) -> Article | None:
    """Return the book or chapter in a `<PubmedBookArticle>`, or None if it has no PMID."""
    element = record.find("BookDocument")
    document = _index_children(element)
    if not (pmid := parse_digits(extract_text(document.get("PMID")))):
        return None
    book = _index_children(document.get("Book"))
    book_title = extract_text(book.get("BookTitle"))
    return Article(
        pmid,
        _get_title(document) or book_title,
        _get_sections(document.get("Abstract")),
        _get_year(book.get("PubDate")),
        book_title or None,
        any(kind.text == RETRACTED_TYPE for kind in element.iterchildren("PublicationType")),
        _get_version(document["PMID"]),
        doi=_find_listed_doi(document),
        authors=_get_authors(document.get("AuthorList")) or _get_authors(book.get("AuthorList")),
        keywords=_get_keywords(element),
    )


def _index_children(parent: Element | None) -> Children:
    """Map each tag to its first child. One pass is several times faster than a `find` for each field."""
    return {} if parent is None else {child.tag: child for child in reversed(parent)}


def _get_title(article: Children) -> str:
    title = extract_text(article.get("ArticleTitle"))
    return extract_text(article.get("VernacularTitle")) if is_placeholder(title) else title


def _get_sections(abstract: Element | None) -> list[Section]:
    parts = () if abstract is None else abstract.iterchildren("AbstractText")
    sections = [Section(part.get("Label") or None, text) for part in parts if (text := extract_text(part))]
    return [] if all(is_placeholder(section.text) for section in sections) else sections


def _find_other_english_abstract(citation: Element) -> list[Section]:
    """Older records have their only abstract here. Translations and lay summaries are skipped."""
    for other in citation.iterchildren("OtherAbstract"):
        is_eligible = other.get("Language", "eng") == "eng" and other.get("Type") != "plain-language-summary"
        if is_eligible and (sections := _get_sections(other)):
            return sections
    return []


def _get_authors(author_list: Element | None) -> tuple[str, ...]:
    if author_list is None or author_list.get("Type") == "editors":
        return ()
    authors: list[str] = []
    for name in author_list.iter("LastName", "ForeName", "CollectiveName"):
        if authors and name.tag == "ForeName":
            authors[-1] += f", {name.text or ''}"
        else:
            authors.append("".join(name.itertext()) if len(name) else name.text or "")
    return tuple(collapse_whitespace(author).replace(";", ",") for author in authors)


def _get_keywords(citation: Element) -> tuple[str, ...]:
    return tuple(
        extract_text(keyword) for parent in citation.iterchildren("KeywordList") for keyword in parent
    )


def _find_listed_doi(children: Children) -> str | None:
    identifiers = children.get("ArticleIdList", ())
    return find_doi(element.text or "" for element in identifiers if element.get("IdType") == "doi")


def _find_location_doi(article: Element) -> str | None:
    locations = article.iterchildren("ELocationID")
    return find_doi(element.text or "" for element in locations if element.get("EIdType") == "doi")


def _get_year(date: Element | None) -> int | None:
    parts = _index_children(date)
    return find_year(extract_text(parts.get("Year")) or extract_text(parts.get("MedlineDate")))


def _get_version(pmid: Element) -> int:
    return int(parse_digits(pmid.get("Version")) or 1)
