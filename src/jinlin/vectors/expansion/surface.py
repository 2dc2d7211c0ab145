"""Read how authors write and abbreviate a term, from the text around its occurrences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import mode
from typing import NamedTuple

import numpy as np

from jinlin.corpus.search.index import Occurrences, SearchIndex
from jinlin.corpus.sentinels import GAP
from jinlin.pubmed.abbreviations import MAX_CONTEXT_CHARACTERS, Abbreviation, find_abbreviations
from jinlin.vectors.expansion.lemmas import LemmaKey, LemmaTable

MAX_COMPARED_OCCURRENCES = 100
SPELLING_SAMPLE_SIZE = 7
MAX_READ_DEFINITIONS = 12
_NEIGHBOR_COUNT = 3


class LinkedForm(NamedTuple):
    """The other form of an abbreviation, and the fraction and the number of definitions that give it."""

    text: str
    fraction: float
    definition_count: int


def find_commonest_spelling(index: SearchIndex, occurrences: Occurrences) -> str:
    """Return the commonest way in which `occurrences`, of which there is at least one, are written."""
    step = len(occurrences.starts) // MAX_COMPARED_OCCURRENCES + 1
    groups = defaultdict(list)
    for record, start, stop in zip(*(column[::step].tolist() for column in occurrences), strict=True):
        groups[tuple(index.stream[start:stop].tolist())].append(record)
    forms, records = max(groups.items(), key=lambda group: len(group[1]))
    if len(forms) == 1:
        return index.get_form(forms[0])
    # The stream does not record hyphens, so a sample of the text decides between `x y` and `x-y`.
    pattern = compile_spelling(index, forms)
    texts = map(index.records.read_text, records[:: -(-len(records) // SPELLING_SAMPLE_SIZE)])
    spellings = [" ".join(spelling.split()) for text in texts for spelling in pattern.findall(text)]
    return mode(spellings) if spellings else " ".join(index.get_form(form) for form in forms if form >= 0)


def compile_spelling(index: SearchIndex, forms: Sequence[int]) -> re.Pattern[str]:
    """Return a pattern for the written `forms` with any separators, other than quotation marks."""
    parts = (re.escape(index.get_form(form)).replace("'", "['’]") for form in forms if form >= 0)
    return re.compile(r"""[^\w\n"'“”‘’]{0,3}""".join(parts))


def find_linked_forms(
    index: SearchIndex,
    lemmas: LemmaTable,
    key: LemmaKey,
    occurrences: Occurrences,
    max_read: int = MAX_READ_DEFINITIONS,
) -> tuple[list[LinkedForm], list[LinkedForm]]:
    """Return the short forms and the long forms that the corpus defines for the term `key`, commonest first.

    Occurrences beside punctuation are grouped by the words beyond it, and one of each of the `max_read`
    largest groups is read.
    """
    short_forms: Counter[str] = Counter()
    long_forms: Counter[str] = Counter()
    for row, count in sorted(_group_occurrences(index, lemmas, occurrences), key=lambda group: -group[1])[
        :max_read
    ]:
        for definition in _read_definitions(index, occurrences, row):
            if lemmas.find_key(definition.long_form) == key:
                short_forms[definition.short_form] += count
            elif lemmas.find_key(definition.short_form) == key:
                long_forms[definition.long_form] += count
    return _rank_forms(short_forms), _rank_forms(long_forms)


def _group_occurrences(
    index: SearchIndex, lemmas: LemmaTable, occurrences: Occurrences
) -> Iterator[tuple[int, int]]:
    """Yield a row of `occurrences` and a count for each context that may be a definition."""
    steps = np.arange(_NEIGHBOR_COUNT + 1)
    before = index.stream.take(occurrences.starts[:, None] - 1 - steps, mode="wrap")
    after = index.stream.take(occurrences.stops[:, None] + steps, mode="wrap")
    is_followed = (after[:, 0] == GAP) & (after[:, 1] >= 0)
    is_enclosed = (before[:, 0] == GAP) & (after[:, 0] == GAP) & (before[:, 1] >= 0)
    # In "term (SF)", the short form ends at the next punctuation.
    following = np.where(np.logical_or.accumulate(after[:, 1:] < 0, axis=1), GAP, after[:, 1:])
    is_capitalized = lemmas.has_capital[following].any(axis=1)
    for is_selected, neighbors in ((is_enclosed, before[:, 1:]), (is_followed & is_capitalized, following)):
        rows = np.flatnonzero(is_selected)
        _, firsts, counts = np.unique(
            lemmas.form_lemmas[neighbors[rows]], axis=0, return_index=True, return_counts=True
        )
        yield from zip(rows[firsts].tolist(), counts.tolist(), strict=True)


def _read_definitions(index: SearchIndex, occurrences: Occurrences, row: int) -> list[Abbreviation]:
    return find_abbreviations(
        _read_context(index, occurrences, row, MAX_CONTEXT_CHARACTERS // 2).replace("\n", "; ")
    )


def _read_context(index: SearchIndex, occurrences: Occurrences, row: int, margin: int) -> str:
    locator = index.locate_forms(int(occurrences.records[row]))
    start, stop = locator.get_span(int(occurrences.starts[row]), int(occurrences.stops[row]))
    return locator.text[max(start - margin, 0) : stop + margin]


def _rank_forms(counts: Counter[str]) -> list[LinkedForm]:
    return [LinkedForm(form, count / counts.total(), count) for form, count in counts.most_common()]
