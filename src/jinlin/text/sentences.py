"""Decide where sentences end, from the whitespace-separated chunks on both sides of a gap.

The rules look at one chunk at a time, so a corpus applies them once per distinct chunk.
"""

import re
from enum import IntEnum

_CLOSERS = "\"')]\u2019\u201d\u300d\u300f\uff09"
_FINAL_MARKS = ".?!\u3002\uff1f\uff01"
_LAST_CHARACTERS = frozenset(_FINAL_MARKS + _CLOSERS)
_ABBREVIATIONS = frozenset(
    "al approx ca cf dr e.g eq fig figs i.e mr mrs ms no nos prof ref refs resp st viz vol vs".split()
)
_SOMETIMES_ABBREVIATIONS = frozenset({"subsp", "serov", "suppl", "dept", "corp", "incl", "conc"})
_PLAIN_WORD = re.compile(r"[^\W\d_]{4,}")


class Ending(IntEnum):
    """Whether a chunk ends its sentence."""

    NEVER = 0
    BEFORE_OPENER = 1
    ALWAYS = 2


def classify_ending(chunk: str) -> Ending:
    """Classify a chunk by its closing punctuation: "fatigue." ends a sentence and "vs." does not."""
    if chunk[-1] not in _LAST_CHARACTERS:
        return Ending.NEVER
    chunk = chunk.rstrip(_CLOSERS)
    if not chunk or chunk[-1] not in _FINAL_MARKS:
        return Ending.NEVER
    if chunk[-1] != ".":
        return Ending.ALWAYS
    word = chunk[:-1].lstrip("([")
    # In capitals these are terms: multiple sclerosis, nitric oxide, cystic fibrosis.
    if word.lower() in _ABBREVIATIONS and not word.isupper():
        return Ending.NEVER
    if not word or (_PLAIN_WORD.fullmatch(word) and word not in _SOMETIMES_ABBREVIATIONS):
        return Ending.ALWAYS
    return Ending.BEFORE_OPENER


def is_opener(chunk: str) -> bool:
    """Return whether a chunk can open a sentence: "The" and "mRNA" can, the "coli" of E. coli not."""
    return not chunk.islower()


def ends_sentence(chunk: str, following: str) -> bool:
    kind = classify_ending(chunk)
    return kind is Ending.ALWAYS or (kind is Ending.BEFORE_OPENER and is_opener(following))
