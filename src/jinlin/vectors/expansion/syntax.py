"""Write search terms in the syntax of PubMed, Ovid or Embase.com."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from jinlin.core.errors import InputError
from jinlin.vectors.expansion.terms import SearchTerm

Syntax = Literal["pubmed", "ovid", "embase"]

MIN_PUBMED_PREFIX_LENGTH = 4


class _Dialect(NamedTuple):
    """`reserved` matches the characters that keep a special meaning inside quotes. They become spaces."""

    text_template: str
    heading_template: str
    reserved: re.Pattern[str]
    format_operator: Callable[[str], str]


_DIALECTS: dict[Syntax, _Dialect] = {
    "pubmed": _Dialect('"{}"[tiab]', '"{}"[mh]', re.compile(r'["“”\[\]]'), str.upper),
    "ovid": _Dialect('"{}".ti,ab,kf.', 'exp "{}"/', re.compile(r'["“”\[\]#?$]'), str.lower),
    "embase": _Dialect("'{}':ti,ab,kw", "'{}'/exp", re.compile(r"""["“”'\[\]?$]"""), str.upper),
}


def format_query(concepts: Sequence[Sequence[SearchTerm]], syntax: Syntax) -> str:
    """Join the terms of each of `concepts` with OR, and the concepts with AND.

    Raises:
        InputError: PubMed would ignore a term's wildcard.
    """
    dialect = _DIALECTS[syntax]
    groups = [list(dict.fromkeys(_format_term(term, syntax) for term in terms)) for terms in concepts]
    clauses = [f" {dialect.format_operator('or')} ".join(group) for group in groups]
    if len(clauses) == 1:
        return clauses[0]
    return f" {dialect.format_operator('and')} ".join(f"({clause})" for clause in clauses)


def _format_term(term: SearchTerm, syntax: Syntax) -> str:
    dialect = _DIALECTS[syntax]
    text = " ".join(dialect.reserved.sub(" ", term.text.replace("\u2019", "'")).split())
    if syntax == "pubmed" and 0 <= text.find("*") < MIN_PUBMED_PREFIX_LENGTH:
        raise InputError(
            "PubMed ignores the wildcard in {term!r}",
            "Put at least {count} characters before the *.",
            parameter="terms",
            term=text,
            count=MIN_PUBMED_PREFIX_LENGTH,
        )
    return (dialect.heading_template if term.is_heading else dialect.text_template).format(text)
