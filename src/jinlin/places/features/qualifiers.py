"""Qualifiers: the number, floor, terminal, phase or wing that tells sibling places apart."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import BoolArray, Int32Array
from jinlin.core.jit import kernel
from jinlin.core.messages import Message
from jinlin.places.features.tokens import TokenLists, compute_offsets, deduplicate_tokens
from jinlin.places.normalization.numerals import NUMERAL, replace_numerals
from jinlin.places.normalization.text_column import TextColumn


class QualifierKind(NamedTuple):
    pattern: str
    """`~` is an ASCII word boundary, which also holds between a Han character and a letter."""
    difference: Message


_COMPASS = "north|south|east|west"
# An earlier kind takes precedence where two match at one position.
_STRONG_KINDS = (
    QualifierKind(
        "~t[1-5]~|[1-5]号?航站楼|~terminal ?[1-5]~",
        Message("different terminals"),
    ),
    QualifierKind(
        "[0-9]+(?:号楼|号馆|[栋幢座馆])|~(?:block|blk|tower|building) [0-9]+",
        Message("different buildings"),
    ),
    QualifierKind(
        "~[a-h] ?(?:[馆座区栋幢楼厅岛口]|号楼)|~(?:block|blk|tower|building|wing|hall) [a-h]~",
        Message("different blocks"),
    ),
    QualifierKind(
        "(?:负|地下|~b|~lg)[1-9](?:[层楼]|f?~)|[0-9]{1,2}(?:[层楼]|f~)|~[fl][1-9]~|~level [0-9]{1,2}~",
        Message("different floors"),
    ),
    QualifierKind(
        "[0-9]+期|~i{1,3}期|~phase (?:[0-9]+|i{1,3}~)",
        Message("different phases"),
    ),
    QualifierKind("[0-9]+(?:[区村街路段巷条苑]|号[口门])", Message("different numbers")),
    QualifierKind(
        "第[0-9]+|[0-9]+(?:分|店|中学|小学|医院|厂|部)|[0-9]{1,2}$|[0-9]号$",
        Message("different numbers"),
    ),
    QualifierKind(
        "[东西南北](?:[区院苑楼馆塔厅翼座站]|校区|广场|[出入]口)"
        f"|~(?:{_COMPASS}) (?:wing|tower|campus|terminal)~",
        Message("different wings"),
    ),
    QualifierKind("国内|国际|~domestic~|~international~", Message("different areas")),
    QualifierKind("出发|到达|~departures?~|~arrivals?~", Message("different areas")),
    QualifierKind("上行|下行", Message("different directions")),
)
# These occur in many ordinary names, so they conflict only between names that are otherwise equal.
_WEAK_KINDS = (
    QualifierKind(f"[0-9]+|{NUMERAL}", Message("different numbers")),
    QualifierKind(f"[东西南北]|~(?:{_COMPASS})~", Message("different directions")),
    QualifierKind("~[a-h]~", Message("different blocks")),
)
_KINDS = _STRONG_KINDS + _WEAK_KINDS
_STRONG_KIND_COUNT = len(_STRONG_KINDS)
_PHASE_KIND, _ORDINAL_KIND = 4, 6
LATER_SIBLING_LEVEL = 3
_AREA_KIND = 8
"""国际 is part of many names of buildings, so its absence from the other name is no evidence."""
_PATTERN = "|".join(kind.pattern for kind in _KINDS).replace("~", r"\b")
# `$` keeps a trailing number apart from one that occurs earlier in the name.
_END_MARKER = "$"
_MARKED_PATTERN = _PATTERN.replace("$", r"\$")
_KIND_PATTERNS = [
    re.compile(kind.pattern.replace("$", r"\$").replace("~", r"\b"), re.ASCII) for kind in _KINDS
]

_SYMBOLS = (
    *"东西南北ABCDEFGH",
    *(f"B{level}" for level in range(1, 10)),
    *"国内 国际 出发 到达 上行 下行".split(),
)
_ENGLISH_SYMBOLS = {
    "east": "东", "west": "西", "south": "南", "north": "北",
    "domestic": "国内", "international": "国际", "departure": "出发", "arrival": "到达",
}  # fmt: skip
_KIND_SHIFT = 20
_FIRST_SYMBOL = 1_000_000


def extract_qualifiers(names: TextColumn) -> tuple[TokenLists, TextColumn]:
    """Return each name's qualifier ids, and its template: the name with `*` for each qualifier."""
    marked = names + _END_MARKER
    counts, found = marked.extract_all(_MARKED_PATTERN)
    ids = np.array(list(map(_encode_qualifier, found.to_list())), np.int32)
    return deduplicate_tokens(compute_offsets(counts), ids), marked.replace_pattern(_MARKED_PATTERN, "*")


def describe_conflict(left_id: int, right_id: int) -> str:
    """Return the difference between two qualifiers of one kind, in words."""
    difference = _KINDS[left_id >> _KIND_SHIFT].difference
    return f"{difference}, {_decode_value(left_id)} / {_decode_value(right_id)}"


@kernel
def compare_qualifiers(
    left: TokenLists,
    left_ids: Int32Array,
    right: TokenLists,
    right_ids: Int32Array,
    has_same_template: BoolArray,
) -> Int32Array:
    """Return four rows: the two conflicting qualifiers (or -1), the extra level and the shared count.

    Two qualifiers of one kind conflict if each name lacks the other's. The extra level is 0 if no strong
    qualifier is on one side only, 1 if only a number 1 is (`1期` is often left out), `LATER_SIBLING_LEVEL`
    if a higher ordinal or phase is, and otherwise 2.
    """
    outcome = np.zeros((4, len(left_ids)), np.int32)
    for pair in range(len(left_ids)):
        i, left_end = left.offsets[left_ids[pair]], left.offsets[left_ids[pair] + 1]
        j, right_end = right.offsets[right_ids[pair]], right.offsets[right_ids[pair] + 1]
        left_only = right_only = outcome[0, pair] = outcome[1, pair] = -1
        while i < left_end or j < right_end:
            if i < left_end and j < right_end and left.ids[i] == right.ids[j]:
                outcome[3, pair] += left.ids[i] >> _KIND_SHIFT < _STRONG_KIND_COUNT
                i, j = i + 1, j + 1
                continue
            if j == right_end or (i < left_end and left.ids[i] < right.ids[j]):
                token = left_only = left.ids[i]
                i += 1
            else:
                token = right_only = right.ids[j]
                j += 1
            kind, value = token >> _KIND_SHIFT, token & ((1 << _KIND_SHIFT) - 1)
            is_strong = kind < _STRONG_KIND_COUNT
            if is_strong and kind != _AREA_KIND:
                level = LATER_SIBLING_LEVEL if kind in (_PHASE_KIND, _ORDINAL_KIND) and value < 10 else 2
                outcome[2, pair] = max(outcome[2, pair], 1 if value == 1 else level)
            is_conflict = left_only >> _KIND_SHIFT == right_only >> _KIND_SHIFT
            if is_conflict and (is_strong or has_same_template[pair]) and outcome[0, pair] < 0:
                outcome[0, pair], outcome[1, pair] = left_only, right_only
    return outcome


@lru_cache(maxsize=4096)
def _encode_qualifier(text: str) -> int:
    kind = next(index for index, pattern in enumerate(_KIND_PATTERNS) if pattern.fullmatch(text))
    return kind << _KIND_SHIFT | _encode_value(text)


def _encode_value(text: str) -> int:
    if basement := re.match("(?:负|地下|b|lg)([1-9])", text):
        return _FIRST_SYMBOL + _SYMBOLS.index(f"B{basement[1]}")
    if number := re.search("[0-9]+", replace_numerals(text)):
        return int(number[0]) % _FIRST_SYMBOL
    if roman := re.search(r"\bi+\b", text, re.ASCII):
        return len(roman[0])
    if letter := re.search(r"\b[a-h]\b", text, re.ASCII):
        return _FIRST_SYMBOL + _SYMBOLS.index(letter[0].upper())
    text = next((symbol for word, symbol in _ENGLISH_SYMBOLS.items() if word in text), text)
    return _FIRST_SYMBOL + next(index for index, symbol in enumerate(_SYMBOLS) if text.startswith(symbol))


def _decode_value(token: int) -> str:
    value = token & ((1 << _KIND_SHIFT) - 1)
    return _SYMBOLS[value - _FIRST_SYMBOL] if value >= _FIRST_SYMBOL else str(value)
