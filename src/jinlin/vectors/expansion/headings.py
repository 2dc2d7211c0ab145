"""Find the MeSH headings and author keywords that go with a set of records."""

from typing import Literal, NamedTuple

import numpy as np

from jinlin.core.arrays import Int32Array
from jinlin.corpus.search.analysis import extract_terms
from jinlin.corpus.search.index import SearchIndex
from jinlin.corpus.search.query import Clause, Field, Group, Phrase

MAX_SAMPLED_RECORDS = 300
MAX_COMPARED_HEADINGS = 40
MIN_SHARED_RECORDS = 2

HeadingKind = Literal["mesh", "keyword"]


class Heading(NamedTuple):
    """`overlap` is the Dice coefficient of its `records` and the given ones."""

    name: str
    records: Int32Array
    overlap: float


def find_headings(index: SearchIndex, records: Int32Array, kind: HeadingKind) -> list[Heading]:
    """Return the commonest headings of `kind` among `records`, by descending overlap."""
    sample = records[:: len(records) // MAX_SAMPLED_RECORDS + 1]
    is_given = np.zeros(len(index.records), np.bool_)
    is_given[records] = True
    headings = []
    for name, count in index.count_headings(sample, kind)[:MAX_COMPARED_HEADINGS]:
        if count >= MIN_SHARED_RECORDS and any(map(str.isalnum, name)):
            matches = match_heading(index, name, kind)
            headings.append(
                Heading(name, matches, 2 * int(is_given[matches].sum()) / (len(matches) + len(records)))
            )
    return sorted(headings, key=lambda heading: -heading.overlap)


def find_heading(index: SearchIndex, name: str, kind: HeadingKind) -> Heading | None:
    """Return the heading that is called `name`, as its records spell it, with an overlap of 1."""
    records = match_heading(index, name, kind)
    names = [heading for heading, _ in index.count_headings(records[:1], kind)] if len(records) else []
    return next(
        (Heading(each, records, 1) for each in names if extract_terms(each) == extract_terms(name)), None
    )


def match_heading(index: SearchIndex, name: str, kind: HeadingKind) -> Int32Array:
    """Return the records that have the heading `name`."""
    phrase = Phrase(name.replace("*", " "), Field.MESH if kind == "mesh" else Field.KEYWORD)
    return index.match(Group((Clause("AND", phrase),)))
