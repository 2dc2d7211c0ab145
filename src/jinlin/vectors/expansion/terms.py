"""The terms that a user chooses: words or phrases, truncated terms, and MeSH headings."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Int32Array
from jinlin.core.errors import InputError
from jinlin.corpus.preparation import PHRASE_SEPARATOR
from jinlin.corpus.search.index import SearchIndex
from jinlin.corpus.search.query import WILDCARD, Clause, Field, Group, Phrase

MESH_TAG = "[mh]"
_TAG = re.compile(r"(.*?)\s*\[(?:(mh|mesh|mesh terms)|tiab|title/abstract)\]", re.IGNORECASE | re.DOTALL)
_QUERY_SYNTAX = re.compile(r"\[[a-z/ :]{2,}\]$|\s(?:AND|OR|NOT)\s|^(?:AND|OR|NOT)$")


class SearchTerm(NamedTuple):
    text: str
    is_heading: bool = False

    def __str__(self) -> str:
        return self.text + MESH_TAG * self.is_heading

    @property
    def is_truncated(self) -> bool:
        return WILDCARD in self.text

    def match_records(self, index: SearchIndex) -> Int32Array:
        """Return the records that have exactly this spelling or heading."""
        phrase = Phrase(self.text, Field.MESH if self.is_heading else Field.TEXT)
        return index.match(Group((Clause("AND", phrase),)))


def parse_term(value: str) -> SearchTerm:
    """Parse `brain fog`, `dyspn*` or `Dyspnea[mh]`.

    Raises:
        InputError: `value` has no word, or has an operator or another field tag.
    """
    tagged = _TAG.fullmatch(value.strip())
    text = " ".join(re.sub(f'["“”{PHRASE_SEPARATOR}]', " ", tagged[1] if tagged else value).split())
    if _QUERY_SYNTAX.search(text):
        raise InputError(
            "{value!r} is a query, not a term",
            "Give each term separately. The only field tag is [mh], for a MeSH heading.",
            parameter="terms",
            value=value,
        )
    if not any(map(str.isalnum, text)):
        raise InputError(
            "{value!r} has no letter or digit", "Give a word or a phrase.", parameter="terms", value=value
        )
    return SearchTerm(text, bool(tagged and tagged[2]))


def list_terms(terms: str | Iterable[str]) -> list[str]:
    """Return `terms` as a list, of which a single string is the only item.

    Raises:
        InputError: There are none.
    """
    values = [terms] if isinstance(terms, str) else list(map(str, terms))
    if not values:
        raise InputError("No term was given", "Give at least one word or phrase.", parameter="terms")
    return values


def unite_records(record_sets: Iterable[Int32Array], record_count: int) -> Int32Array:
    """Return the ascending union of `record_sets`."""
    is_member = np.zeros(record_count, np.bool_)
    for records in record_sets:
        is_member[records] = True
    return np.flatnonzero(is_member).astype(np.int32)
