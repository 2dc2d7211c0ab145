"""Find the phrases that authors give as another name for a term: "loss of smell (anosmia)"."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jinlin.corpus.search.index import Occurrences, SearchIndex
from jinlin.corpus.sentinels import GAP
from jinlin.vectors.expansion.surface import compile_spelling

MAX_READ_RECORDS = 250
MAX_SPELLINGS = 4
MAX_WORDS = 6
_MARGIN = 90

_CUE = r"(?:(?:also|commonly|otherwise|often|now|so)[ -])?(?:known as|called|termed|named|referred to as)"
_WORDS = r"[\w'’ -]+"
_QUOTE = r"[\"'“”‘’]?"
# Each pattern is matched against the text on one side of the term.
_ENCLOSED_AFTER = re.compile(rf"{_QUOTE} \((?:i\.e\.,? |or |{_CUE} )?{_QUOTE}({_WORDS}?){_QUOTE}\)")
_NAMED_AFTER = re.compile(
    rf"{_QUOTE}(?: \([\w-]+\))?,? \(?{_CUE} (?:the )?{_QUOTE}({_WORDS})(?:\(([\w-]+)\))?"
)
_OPENING_BEFORE = re.compile(rf" \((?:i\.e\.,? |or )?{_QUOTE}$")
_CUE_BEFORE = re.compile(rf"(?: \(([\w-]+)\))?,? \(?{_CUE} (?:the )?{_QUOTE}$")
_CLOSING_AFTER = re.compile(rf"{_QUOTE}\)")
_LEADING_WORDS = re.compile(_WORDS)
_MODIFIER_WORDS = frozenset({"of", "after", "following", "from"})
_LIST_WORDS = frozenset({"and", "or", "as", "with", "including"})


class Apposition(NamedTuple):
    """The other name is one of `readings`, longest first, since only one of its ends may be marked."""

    readings: tuple[str, ...]
    record_count: int


def find_appositions(index: SearchIndex, occurrences: Occurrences) -> list[Apposition]:
    """Return the phrases in apposition to `occurrences`, commonest first."""
    before, after = index.stream[occurrences.starts - 1], index.stream[occurrences.stops]
    cue_forms = np.concatenate(
        [index.find_forms(word) for word in ("as", "called", "termed", "named", "also")]
    )
    rows = np.flatnonzero((after == GAP) | np.isin(before, cue_forms) | np.isin(after, cue_forms))
    rows = rows[np.unique(occurrences.records[rows], return_index=True)[1]]
    rows = rows[:: len(rows) // MAX_READ_RECORDS + 1].tolist()
    forms = [tuple(index.stream[occurrences.starts[row] : occurrences.stops[row]].tolist()) for row in rows]
    patterns = {each: compile_spelling(index, each) for each, _ in Counter(forms).most_common(MAX_SPELLINGS)}
    counts: Counter[tuple[str, ...]] = Counter()
    for row, row_forms in zip(rows, forms, strict=True):
        if row_forms in patterns:
            text = index.records.read_text(int(occurrences.records[row]))
            matches = patterns[row_forms].finditer(text)
            counts.update(
                {readings: 1 for match in matches for readings in _iter_readings(text, *match.span())}
            )
    return [Apposition(*item) for item in counts.most_common()]


def _iter_readings(text: str, start: int, stop: int) -> Iterator[tuple[str, ...]]:
    before, after = text[max(start - _MARGIN, 0) : start], text[stop : stop + _MARGIN]
    if match := _ENCLOSED_AFTER.match(after):
        yield (match[1],)
    elif match := _NAMED_AFTER.match(after):
        words = match[1].split()[:MAX_WORDS]
        yield tuple(" ".join(words[:count]) for count in range(len(words), 0, -1))
        if match[2]:
            yield (match[2],)
    # The words before an enclosed acronym are its long form, which the abbreviations give exactly.
    marker = _CLOSING_AFTER.match(after) and not text[start:stop].isupper() and _OPENING_BEFORE.search(before)
    if not marker and before.rstrip("\"'“‘ ").endswith(("as", "ed", "the")):
        marker = _CUE_BEFORE.search(before)
        if marker and marker[1]:
            yield (marker[1],)
    if marker and (match := _LEADING_WORDS.match(before[: marker.start()][::-1])):
        yield tuple(_iter_suffixes(match[0][::-1].split()))


def _iter_suffixes(words: list[str]) -> Iterator[str]:
    """Yield the ends of `words`, but none that is only the object in "sequelae of COVID-19"."""
    modifier_index = max(
        (index for index, word in enumerate(words) if word in _MODIFIER_WORDS), default=len(words)
    )
    is_list = modifier_index < len(words) and not _LIST_WORDS.isdisjoint(words[modifier_index:])
    stop = len(words) if is_list else modifier_index
    return (" ".join(words[first:]) for first in range(max(len(words) - MAX_WORDS, 0), stop))
