"""The front matter of an article in JATS, the format of PubMed Central."""

from collections.abc import Iterator

from jinlin.pubmed.article import Article, Section
from jinlin.pubmed.fields import (
    collapse_whitespace,
    find_doi,
    find_year,
    join_pages,
    parse_digits,
    split_terms,
)
from jinlin.pubmed.readers.markup import OMITTED_TAGS, Element, extract_text

# Values of `abstract-type`, or words in an abstract's title, that mark it as a supplement to the main one.
_SECONDARY_ABSTRACT_WORDS = (
    "graphic", "toc", "teaser", "highlight", "precis", "short", "video", "summary", "synopsis", "plain",
    "lay", "editor", "key", "significance",
)  # fmt: skip


def build_jats_article(record: Element) -> Article | None:
    """Return the article in the `<article>` element `record`, or None if it has no front matter."""
    if "}" in record.tag:  # PMC's OAI service puts JATS in a namespace.
        for element in record.iter(f"{record.tag.removesuffix('article')}*"):
            element.tag = element.tag.rpartition("}")[2]
    meta = record.find("front/article-meta")
    if meta is None:
        return None

    def get_text(path: str) -> str:
        return extract_text(meta.find(path))

    abstracts = (list(_iter_sections(each)) for each in sorted(meta.iterfind("abstract"), key=_rank_abstract))
    years = [year for element in meta.iterfind("pub-date/year") if (year := find_year(element.text))]
    pmc_id = get_text("article-id[@pub-id-type='pmcid']") or get_text("article-id[@pub-id-type='pmc']")
    authors = map(_format_author, meta.iterfind("contrib-group/contrib[@contrib-type='author']"))
    return Article(
        parse_digits(get_text("article-id[@pub-id-type='pmid']")),
        get_text("title-group/article-title"),
        next(filter(None, abstracts), []),
        min(years, default=None),
        extract_text(record.find("front/journal-meta//journal-title")) or None,
        meta.find("related-article[@related-article-type='retraction-forward']") is not None,
        id=f"PMC{pmc_id.removeprefix('PMC')}" if pmc_id else None,
        doi=find_doi([get_text("article-id[@pub-id-type='doi']")]),
        authors=tuple(filter(None, authors)),
        keywords=split_terms(map(extract_text, meta.iterfind("kwd-group/kwd"))),
        volume=get_text("volume") or None,
        issue=get_text("issue") or None,
        pages=join_pages(get_text("fpage") or get_text("elocation-id"), get_text("lpage")),
    )


def _rank_abstract(abstract: Element) -> tuple[bool, bool, bool]:
    """Return a key that sorts the main abstract first."""
    abstract_type = abstract.get("abstract-type", "")
    description = f"{abstract_type} {extract_text(abstract.find('title'))}".lower()
    is_secondary = any(word in description for word in _SECONDARY_ABSTRACT_WORDS)
    return "graphic" in description, is_secondary, bool(abstract_type)


def _iter_sections(parent: Element, label: str | None = None) -> Iterator[Section]:
    children = (child for child in parent if child.tag not in ("title", "label", "sec", *OMITTED_TAGS))
    if text := " ".join(filter(None, map(extract_text, children))):
        yield Section(label, text)
    for section in parent.iterfind("sec"):
        title = extract_text(section.find("title")).rstrip(":.")
        if not title.lower().startswith("graphic"):
            yield from _iter_sections(section, title or label)


def _format_author(contributor: Element) -> str:
    names = (extract_text(contributor.find(f".//{tag}")) for tag in ("surname", "given-names"))
    return collapse_whitespace(contributor.findtext("collab", "")) or ", ".join(filter(None, names))
