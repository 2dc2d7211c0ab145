"""Decide from a token's neighbours whether it is a name, or the designator of the word before it.

The two loops are plain Python over arrays. Queries interpret them; `kernels` compiles them for a corpus.
"""

import re
from typing import NamedTuple

import numpy as np

from jinlin import text
from jinlin.core.arrays import Int32Array, Int64Array, UInt8Array
from jinlin.corpus.sentinels import GAP
from jinlin.text import terminology

# Roles. A LITERAL token is neither dropped nor lemmatised. A COORDINATED one is the 2 of "type 1 and 2".
PLAIN, LITERAL, DESIGNATOR, COORDINATED = range(4)
COORDINATED_HEAD_DISTANCE = 3

(
    CONTENT,
    STOP,
    CAPITALIZED,
    UPPERCASE,
    POSSESSIVE,
    PLURAL,
    NAME_HEAD,
    NAME_STOP_WORD,
    NEVER_ACRONYM,
    COORDINATOR,
    SECTION_LABEL,
    UNIT,
    LETTER_HEAD,
    HEAD,
    LIKELY_HEAD,
    SMALL_NUMBER,
    CODE,
    LOWERCASE_LETTER,
    CAPITAL_A,
    CAPITAL_I,
) = (1 << bit for bit in range(20))

_SMALL_NUMBER = re.compile(r"0|[1-9]\d{0,2}")
_CODE = re.compile(r"[B-HJ-Z]|(?:\d{1,2}|I{1,3}|IV)[A-Ca-c]|i|(?i:I{2,3}|IV|VI{1,3}|IX|XI{1,3})")
_ACRONYM = re.compile(r"(?:.*-)?[A-Z][A-Za-z]{0,4}[A-Z]")
_LISTS = (
    (NAME_HEAD, terminology.NAME_HEADS),
    (NAME_STOP_WORD, terminology.NAME_STOP_WORDS),
    (NEVER_ACRONYM, terminology.NEVER_ACRONYMS),
    (COORDINATOR, terminology.COORDINATORS),
    (SECTION_LABEL, terminology.SECTION_LABELS),
    (UNIT, terminology.UNITS),
    (LETTER_HEAD, terminology.LETTER_HEADS),
    (HEAD, terminology.DESIGNATOR_HEADS),
)
_LIST_FLAGS = {
    word: sum(flag for flag, words in _LISTS if word in words) for _, listed in _LISTS for word in listed
}


def compute_flags(token: str, lemma: str, is_possessive: bool) -> int:
    """Return the flags of the normalised `token`, whose lower-case lemma is `lemma`."""
    if text.is_number(token):
        return SMALL_NUMBER if _SMALL_NUMBER.fullmatch(token) else 0
    lowercase = token.lower()
    flags = (STOP if lowercase in text.STOP_WORDS else CONTENT) | POSSESSIVE * is_possessive
    if len(token) <= 4 and _CODE.fullmatch(token):
        flags |= CODE
    if len(token) == 1:
        flags |= {"A": CAPITAL_A, "I": CAPITAL_I}.get(token, LOWERCASE_LETTER * ("a" <= token <= "z"))
        return flags | _LIST_FLAGS.get(token, 0)
    flags |= _LIST_FLAGS.get(lowercase) or _LIST_FLAGS.get(lemma.rpartition("-")[2], 0) * (flags & CONTENT)
    flags |= PLURAL * (lemma != lowercase and lowercase.endswith("s"))
    if token != lowercase:
        flags |= UPPERCASE if token.isupper() else CAPITALIZED * token[0].isupper()
    is_acronym = (
        token != lowercase and _ACRONYM.fullmatch(token) and token.upper() not in terminology.STATISTICS
    )
    if (
        flags & CONTENT
        and not flags & CODE
        and (is_acronym or terminology.DESIGNATOR_HEAD_SUFFIX.fullmatch(lowercase))
    ):
        flags |= LIKELY_HEAD
    return flags


def assign_roles(stream: Int32Array, flags: Int32Array) -> UInt8Array:
    """Return the role of each token of `stream`, which ends with a sentinel. Sentinels have no `flags`."""
    roles = np.zeros(len(stream), np.uint8)
    start = 0
    while start < len(stream):
        stop = start
        word_count = uppercase_count = content_count = capitalized_count = 0
        while stream[stop] >= 0 or stream[stop] == GAP:
            current = flags[stream[stop]]
            word_count += current & (CONTENT | STOP) != 0
            uppercase_count += current & UPPERCASE != 0
            content_count += current & CONTENT != 0
            capitalized_count += (current & CONTENT != 0) & (current & (CAPITALIZED | UPPERCASE) != 0)
            stop += 1
        # Capitals say nothing about a word in a heading.
        is_all_capitals = word_count >= 4 and uppercase_count >= 0.75 * word_count
        is_title_case = content_count >= 3 and capitalized_count >= 0.85 * content_count

        for index in range(start, stop):
            current, following = flags[stream[index]], flags[stream[index + 1]]
            previous = flags[stream[index - 1]] if index > start else 0
            if current & CAPITALIZED and current & CONTENT:
                if following & NAME_HEAD or (previous & (CONTENT | STOP) and not is_title_case):
                    roles[index] = LITERAL
            elif current & CAPITALIZED:
                if current & NAME_STOP_WORD and (following & NAME_HEAD or current & POSSESSIVE):
                    roles[index] = LITERAL
            elif current & UPPERCASE and not is_all_capitals and not current & NEVER_ACRONYM:
                roles[index] = LITERAL if current & STOP or following & NAME_HEAD else PLAIN
            if not previous or not current & (SMALL_NUMBER | CODE | LOWERCASE_LETTER | CAPITAL_A | CAPITAL_I):
                continue

            if previous & SECTION_LABEL and previous & (CAPITALIZED | UPPERCASE):
                continue
            is_quantity = current & SMALL_NUMBER and following & UNIT
            if previous & COORDINATOR:
                if index - 2 > start and roles[index - 2] == DESIGNATOR and not is_quantity:
                    is_same_kind = not (current ^ flags[stream[index - 2]]) & (
                        SMALL_NUMBER | LOWERCASE_LETTER
                    )
                    roles[index] = COORDINATED if is_same_kind and not current & LOWERCASE_LETTER else PLAIN
                continue
            if current & SMALL_NUMBER:
                is_count = following & PLURAL and not previous & HEAD
                is_designator = previous & (HEAD | LIKELY_HEAD) != 0 and not is_quantity and not is_count
            elif current & CAPITAL_A:
                is_designator = previous & (HEAD | LIKELY_HEAD if is_title_case else CONTENT) != 0
            elif current & CAPITAL_I:
                is_designator = previous & (HEAD | LIKELY_HEAD) != 0
            else:
                is_designator = previous & (HEAD if current & CODE else LETTER_HEAD) != 0
            if is_designator and roles[index - 1] < DESIGNATOR:
                roles[index] = DESIGNATOR
            elif current & CAPITAL_A and not is_title_case:
                roles[index] = LITERAL
        start = stop + 1
    return roles


class TermTrie(NamedTuple):
    """A trie over token keys. Edge i packs (parent node << 32 | key), and leads to node i's `children[i]`."""

    edges: Int64Array
    children: Int64Array
    term_indices: Int64Array
    """The term that ends at each node, or -1."""
    root_children: Int64Array
    """The child of the root for each key, or 0."""


def match_terms(stream: Int32Array, keys: Int32Array, trie: TermTrie) -> Int64Array:
    """Return a row of (start, stop, term index) for each leftmost longest term. Key 0 is in no term."""
    matches = np.empty((len(stream), 3), np.int64)
    match_count = start = 0
    while start < len(stream):
        node, stop, next_start = trie.root_children[keys[stream[start]]], start + 1, start + 1
        is_match = False
        while node:
            if trie.term_indices[node] >= 0:
                matches[match_count, 0], matches[match_count, 1] = start, stop
                matches[match_count, 2] = trie.term_indices[node]
                is_match, next_start = True, stop
            edge = node << 32 | np.int64(keys[stream[stop]])
            low, high = 0, len(trie.edges) - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if trie.edges[middle] < edge else (low, middle)
            node = trie.children[low] * (trie.edges[low] == edge)
            stop += 1
        match_count += is_match
        start = next_start
    return matches[:match_count]
