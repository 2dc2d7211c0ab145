"""Parse the values of a record's fields, as databases and spreadsheets write them."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from unicodedata import normalize
from urllib.parse import unquote

from jinlin.core.errors import InputError
from jinlin.pubmed.article import Section

YearRange = str | int | Sequence[int | None]
"""`"2020:2023"`, `"2020:"`, `":2019"`, one year, or a pair of inclusive bounds."""

MIN_YEAR = 1000
MAX_YEAR = 9999

_DIGITS = re.compile(r"[0-9]{1,18}")
_GROUPED_DIGITS = re.compile(r"[1-9][0-9]{0,2}(?:([,. '])[0-9]{3})(?:\1[0-9]{3})*")
_ZERO_FRACTION = re.compile(r"[.,]0{1,2}$")
_SCIENTIFIC_NOTATION = re.compile(r"[1-9](?:[.,][0-9]+)?[Ee]\+?[0-9]{1,2}")
_LABELLED_PMID = re.compile(
    r"(?:\b(?:pmid|pubmed(?: id)?|medline)[: ] ?"
    r"|pubmed\.ncbi\.nlm\.nih\.gov/|nih\.gov/pubmed/)([0-9]{1,9})\b",
    re.IGNORECASE,
)
_DOI = re.compile(r"\b10\.[0-9]{4,9}/\S+")
_YEAR = re.compile(r"(?<![0-9])((?:1[6-9]|2[01])[0-9]{2})(?:[01][0-9][0-3][0-9])?(?![0-9])")
_DATE_SERIAL = re.compile(r"([1-6][0-9]{4})(?:\.[0-9]+)?")
_DATE_SERIAL_EPOCH = date(1899, 12, 30)
_YEAR_RANGE = re.compile(r"([0-9]{4})?\s*(?:([:\u2013-])\s*([0-9]{4})?)?")
_SECTION_LABEL = re.compile(r"(?:^|(?<=[.?!)] ))([A-Z][A-Z ,/&()-]{1,58}[A-Z)]): ")
_NAME_WITH_INITIALS = re.compile(r".+ [A-Z][\w.-]{0,7}(?: (?:Jr|Sr|[0-9]\w\w)\.?)?(?<![a-z]{3})|et al\.?")


def collapse_whitespace(text: str) -> str:
    """Return `text` on one line, with single spaces."""
    is_collapsed = not ("\n" in text or "  " in text or "\t" in text or "\r" in text)
    return text.strip() if is_collapsed else " ".join(text.split())


def parse_digits(text: str | None) -> str | None:
    """Return `text` without surrounding whitespace if it is a plain integer."""
    digits = (text or "").strip()
    return digits if _DIGITS.fullmatch(digits) else None


def parse_pmid(text: str) -> str | None:
    """Return the PMID in a cell such as `32,517,822`, `3.2517822E+07` or `PUBMED 21314913`.

    A number in scientific notation that has lost digits gives None.
    """
    text = _normalize_number(text)
    if _SCIENTIFIC_NOTATION.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        is_exact = int(number.as_tuple().exponent) <= 0 and number == int(number)
        return parse_digits(str(int(number))) if is_exact else None
    pmid = parse_digits(text) or find_labelled_pmid(text)
    return (pmid or "").lstrip("0") or None


def find_labelled_pmid(text: str) -> str | None:
    """Return the PMID that follows a label such as `PMID:`, or that ends a PubMed URL."""
    match = _LABELLED_PMID.search(text)
    return match[1] if match else None


def find_doi(texts: Iterable[str]) -> str | None:
    """Return the first DOI in `texts`, without a `doi:` or URL prefix."""
    for text in texts:
        if match := _DOI.search(unquote(text) if text.startswith("http") else text):
            return match[0].rstrip(".,;")
    return None


def find_year(text: str | None) -> int | None:
    """Return the first year of a free-text date such as "Fall 2016" or "1998 Dec-1999 Jan"."""
    match = _YEAR.search(text or "")
    return int(match[1]) if match else None


def parse_year(text: str) -> int | None:
    """Return the year in a cell, which may hold a date or a spreadsheet's serial number for one."""
    text = _normalize_number(text)
    if serial := _DATE_SERIAL.fullmatch(text):
        return (_DATE_SERIAL_EPOCH + timedelta(int(serial[1]))).year
    return find_year(text)


def _normalize_number(text: str) -> str:
    text = _ZERO_FRACTION.sub("", normalize("NFKC", text).strip("=\"' "))
    return "".join(filter(str.isdigit, text)) if _GROUPED_DIGITS.fullmatch(text) else text


def parse_years(years: YearRange) -> tuple[int, int]:
    """Parse a period of publication.

    Args:
        years: `"2020:2023"`, `"2020:"`, `":2019"`, one year, or a pair whose members may be None.

    Returns:
        The first and the last year, both inclusive.

    Raises:
        InputError: `years` has another form, or its first year is after its last.
    """
    is_pair = isinstance(years, tuple | list) and len(years) == 2
    text = ":".join(str(year or "") for year in years) if is_pair else str(years)  # type: ignore[union-attr]
    match = _YEAR_RANGE.fullmatch(normalize("NFKC", text).strip())
    if match and (match[1] or match[3]):
        first, last = int(match[1] or MIN_YEAR), int((match[3] or MAX_YEAR) if match[2] else match[1])
        if first <= last:
            return first, last
    raise InputError(
        "{text!r} is not a range of years", "Set {@years} to 2020:2023, 2020: or :2019.", text=text
    )


def split_sections(abstract: str) -> list[Section]:
    """Split a flat abstract at its inline labels, such as "METHODS: "."""
    lead, *labelled = _SECTION_LABEL.split(abstract)
    if len(labelled) < 4:  # A single capitalised word before a colon is more likely an acronym.
        return [Section(None, abstract)] if abstract else []
    pairs = [(None, lead), *zip(labelled[::2], labelled[1::2], strict=True)]
    return [Section(label, text.strip()) for label, text in pairs if text.strip()]


def split_terms(values: Iterable[str], separators: str = ";；|") -> tuple[str, ...]:
    """Return the distinct keywords in `values`, without the `*` that marks a major topic."""
    joined = separators[0].join(values)
    for separator in separators[1:]:
        joined = joined.replace(separator, separators[0])
    return tuple(dict.fromkeys(filter(None, (term.strip("* ") for term in joined.split(separators[0])))))


def parse_mesh_headings(values: Iterable[str]) -> tuple[str, ...]:
    """Return the descriptors of headings such as `Birds/*genetics`."""
    return split_terms(heading.partition("/")[0] for heading in split_terms(values))


def split_authors(text: str) -> tuple[str, ...]:
    """Split a list of authors that is joined by semicolons, bars, "and" or commas."""
    names = re.split(r"[;；|]", text)
    if len(names) == 1 and all("," in name for name in text.split(" and ")):
        names = text.split(" and ")
    if len(names) == 1 and all(map(_NAME_WITH_INITIALS.fullmatch, text.split(", "))):
        names = text.split(", ")
    return tuple(filter(None, map(str.strip, names)))


def join_pages(first_page: str, last_page: str) -> str | None:
    """Return a page range, or its only known end."""
    return "-".join(dict.fromkeys(filter(None, [first_page, last_page]))) or None
