"""Remove what publishers and databases add to a title or an abstract."""

import re
from html import unescape
from html.entities import html5

from jinlin.pubmed.article import Article, Section
from jinlin.pubmed.fields import collapse_whitespace, split_terms

MAX_PLACEHOLDER_LENGTH = 60
MAX_NOTICE_LENGTH = 400

_PLACEHOLDER = re.compile(
    r"""\W*(?:
        (?:no\ abstract|abstract\ not|abstract\ is\ not)(?:\ is)?(?:\ available|\ provided|\ found)?
      | (?:an\ )?abstract\ (?:unavailable|(?:is\ )?available\ from\ the\ publisher)
      | this\ \w+\ (?:has\ no|does\ not\ have\ an)\ abstract
      | (?:title\ )?not\ available | in\ process\ citation | n/a
    )\W*""",
    re.IGNORECASE | re.VERBOSE,
)
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_EXPONENT_TAG = re.compile(r"(?<![A-Za-z0-9-])([0-9]+) ?<sup>(?=[-+\u2212\u2013]?[0-9])", re.IGNORECASE)
_INLINE_TAG = re.compile(
    r"</?(?:jats:)?(?:i|b|u|em|strong|sub|sup|inf|sc|scp|italic|bold|span(?: \w+=[^<>]*)?)>", re.IGNORECASE
)
_BLOCK_TAG = re.compile(r"</?(?:jats:)?(?:p|br|div|h[1-6]|sec|title)(?: \w+=[^<>]*)? ?/?>", re.IGNORECASE)
_NOTICE_MARKERS = ("©", "opyright", "(c)", "(C)", "[ABSTRACT FROM")
_TRAILING_NOTICE = re.compile(
    r"""(?:(?<=[.?!)\]])\s+|^)(?:
        (?:Crown\ )?Copyright:?\ (?:©|\([cC]\)|[12][0-9]{3}) | © | \([cC]\)\ (?:19|20)[0-9]{2},?\ [A-Z]
      | \(Psyc(?:Info|INFO)\ Database | \[ABSTRACT\ FROM | This\ article\ is\ protected\ by\ copyright
    )""",
    re.VERBOSE,
)
_EBSCO_NOTICE = re.compile(r" ?Copyright of .{1,300} is the property of ")
_EBSCO_NOTICE_END = "(Copyright applies to all Abstracts.)"
# Web of Science joins a notice to the first sentence with no space.
_LEADING_NOTICE = re.compile(r"(?:Copyright )?©.{0,300}?(?:[a-z)]|\.[A-Z])\.(?=[A-Z][A-Za-z ])")


def clean_article(article: Article) -> Article:
    """Return `article` without HTML, placeholder text and copyright notices."""
    sections = [Section(label, decode_html(text)) for label, text in article.sections]
    if sections:
        if notice := _LEADING_NOTICE.match(sections[0].text):
            sections[0] = Section(sections[0].label, sections[0].text[notice.end() :])
        sections[-1] = Section(sections[-1].label, _remove_trailing_notice(sections[-1].text))
    sections = [section for section in sections if section.text]
    return article._replace(
        title="" if is_placeholder(article.title) else decode_html(article.title),
        sections=[] if all(is_placeholder(section.text) for section in sections) else sections,
        journal=article.journal and decode_html(article.journal),
        keywords=article.keywords and split_terms(map(decode_html, article.keywords)),
    )


def is_placeholder(text: str) -> bool:
    """Return whether `text` is empty or only says that it is missing, as "[Not Available]." does."""
    return not text or (len(text) <= MAX_PLACEHOLDER_LENGTH and _PLACEHOLDER.fullmatch(text) is not None)


def decode_html(text: str) -> str:
    """Decode entities, however often they were escaped, and remove formatting tags."""
    decoded = _ENTITY.sub(_decode_entity, text) if "&" in text else text
    if "<" in decoded and ">" in decoded:
        decoded = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", _EXPONENT_TAG.sub(r"\1^", decoded)))
    return text if decoded is text else collapse_whitespace(decoded)


def _decode_entity(match: re.Match[str]) -> str:
    name = match[1]
    text = unescape(f"&{name};") if name.startswith("#") else html5.get(f"{name};", f"&{name};")
    return text.replace("\u00ad", "").replace("\u00a0", " ")


def _remove_trailing_notice(text: str) -> str:
    if text.endswith(_EBSCO_NOTICE_END):
        text = _EBSCO_NOTICE.split(text, maxsplit=1)[0]
    tail = text[-MAX_NOTICE_LENGTH:]
    if not any(marker in tail for marker in _NOTICE_MARKERS):
        return text
    notice = _TRAILING_NOTICE.search(text, len(text) - len(tail))
    return text[: notice.start()] if notice else text
