"""Find abbreviation definitions: "long form (short form)" and "short form (long form)".

A short form is aligned with the words before it by dynamic programming. Each way of using a character or
skipping a word has a cost, and the cheapest alignment is accepted if it is cheap enough for its length.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

MAX_SHORT_FORM_LENGTH = 12
MAX_CONTEXT_CHARACTERS = 200

_ADJACENT_LETTER_COST = 0.4
_INNER_LETTER_COST = 0.9
_INNER_LETTER_OF_UNMATCHED_WORD_COST = 1.6
_SKIPPED_STOP_WORD_COST = 0.3
_SKIPPED_WORD_COST = 1.3
_SKIPPED_WORD_PART_COST = 0.6
_TRAILING_WORD_COST = 0.4
_SKIPPED_DIGIT_COST = 1.0
_STOP_WORD_INITIAL_COST = 0.35
_PUNCTUATION_COST = 0.5
_PERMUTATION_COST = 1.5
_INFINITY = float("inf")

_STOP_WORDS = frozenset(
    "a an and are as at be by for from in into is of on or than that the to was were which with".split()
)
_DIGITS = {
    word: str(digit)
    for words in ("I II III IV V", "one two three four five six seven eight nine")
    for digit, word in enumerate(words.split(), 1)
}
# One level of nesting is allowed, as in "(25(OH)D)".
_BRACKETED = re.compile(r"(?<=\s)(?:\(((?:[^()]|\([^()]*\))+)\)|\[([^\[\]]+)\])")
_CLAUSE_END = re.compile(r"[;:,] ")
_SENTENCE_END = re.compile(r"[.?!] (?=[A-Z])|[;:] ")
_WORD = re.compile(r"[^\W\d_]+|\d+")
# "anti-" and "(scid)" precede a long form; "beta-" and "3-(3-hydroxyphenyl)-" are part of it.
_NON_CHEMICAL_PREFIX = re.compile(r"^\W*(?!alpha|beta|gamma|delta)[A-Za-z]{3}")
_NOT_A_SHORT_FORM = re.compile(
    r"[=<>%±≤≥]|^(?:[ivx]+|[a-z]|e\.g\.?|i\.e\.?|(?:fig|table|see|group|and|or|n|p)\b.*)$|^[\d.,-]+ "
)


class Abbreviation(NamedTuple):
    short_form: str
    long_form: str


class _Word(NamedTuple):
    text: str
    start: int
    separator: str
    """The characters between this word and the previous one."""


def find_abbreviations(text: str) -> list[Abbreviation]:
    """Find the abbreviations that a text defines.

    Args:
        text: A title, an abstract or any running text.

    Returns:
        Each distinct pair of a short form and its long form, as written, in text order.
    """
    return list(dict.fromkeys(_iter_definitions(text)))


def _iter_definitions(text: str) -> Iterator[Abbreviation]:
    for bracket in _BRACKETED.finditer(text):
        content = bracket[1] or bracket[2]
        context = text[max(0, bracket.start() - MAX_CONTEXT_CHARACTERS) : bracket.start()]
        context = _get_last_clause(context).rstrip()
        first_clause = _CLAUSE_END.split(content, maxsplit=1)[0].strip()
        if _is_short_form(first_clause) and (long_form := _find_long_form(first_clause, context)):
            yield Abbreviation(first_clause, long_form)
        elif definition := _find_reversed_definition(context, content) or _find_apposed_definition(content):
            yield definition
        if "(" in content or "[" in content:
            yield from _iter_definitions(content)


def _get_last_clause(context: str) -> str:
    """Return the end of `context` after its last sentence boundary or unclosed bracket."""
    context = _SENTENCE_END.split(context)[-1]
    depth = 0
    for index in range(len(context) - 1, -1, -1):
        if context[index] in ")]":
            depth += 1
        elif context[index] in "([" and (depth := depth - 1) < 0:
            return context[index + 1 :]
    return context


def _find_reversed_definition(context: str, content: str) -> Abbreviation | None:
    short_form = context.rpartition(" ")[2]
    if not _is_short_form(short_form) or sum(map(str.isupper, short_form)) < 2:
        return None
    for candidate in dict.fromkeys([_CLAUSE_END.split(content, maxsplit=1)[0], content]):
        if _find_long_form(short_form, candidate) == candidate:
            return Abbreviation(short_form, candidate)
    return None


def _find_apposed_definition(content: str) -> Abbreviation | None:
    """Find both forms inside one bracket: "(heart rate, HR)"."""
    long_form, _, short_form = content.replace("; ", ", ").rpartition(", ")
    is_candidate = _is_short_form(short_form) and sum(map(str.isupper, short_form)) >= 2
    return (
        Abbreviation(short_form, long_form)
        if is_candidate and _find_long_form(short_form, long_form) == long_form
        else None
    )


def _is_short_form(text: str) -> bool:
    return (
        0 < len(text) <= MAX_SHORT_FORM_LENGTH + 3 * text.count("-")
        and text.count(" ") <= 2
        and any(map(str.isalpha, text))
        and not _NOT_A_SHORT_FORM.search(text)
    )


def _find_long_form(short_form: str, context: str) -> str | None:
    """Return the end of `context` that `short_form` abbreviates, if there is one."""
    letters = "".join(filter(str.isalnum, short_form))
    words = _split_words(context)[-(2 * len(letters) + 4) :]
    cost, first_index = _align_letters(letters, tuple(words))
    if cost >= _PERMUTATION_COST and (index := _find_permuted_initials(letters, words)) is not None:
        cost, first_index = 0, index
    if cost > _get_max_cost(short_form, letters):
        return None
    start = _extend_to_token_start(context, words[first_index].start)
    long_form = context[start:].strip("\"'“”‘’ ")
    contains_short_form = re.search(rf"(?<!\w){re.escape(short_form)}(?!\w)", long_form)
    if contains_short_form or (long_form.startswith("(") and long_form.split()[0].endswith((")", "),"))):
        return None
    return long_form if len(long_form) > len(short_form) + 1 else None


def _find_permuted_initials(letters: str, words: list[_Word]) -> int | None:
    """Return the index from which the initials of `words` permute `letters`: "tidal volume (VT)"."""
    indices = [index for index, word in enumerate(words) if word.text.lower() not in _STOP_WORDS]
    indices = indices[-len(letters) :]
    initials = [words[index].text[0].lower() for index in indices]
    has_punctuation = any(words[index].separator.strip(" -") for index in indices[1:])
    return indices[0] if sorted(initials) == sorted(letters.lower()) and not has_punctuation else None


def _get_max_cost(short_form: str, letters: str) -> float:
    """Short forms of few letters, or in lower case, align by chance with almost any text."""
    if len(letters) == 1:
        return 0
    if short_form[1:].islower() or short_form.islower():
        return 0.55 * len(letters) + 0.1
    return 0.7 * len(letters) + 0.4


def _split_words(context: str) -> list[_Word]:
    words, previous_end = [], 0
    for match in _WORD.finditer(context):
        words.append(_Word(match[0], match.start(), context[previous_end : match.start()]))
        previous_end = match.end()
    return words


def _extend_to_token_start(context: str, start: int) -> int:
    """Include a chemical prefix such as the "1,25-" of "1,25-dihydroxyvitamin"."""
    token_start = context.rfind(" ", 0, start) + 1
    prefix = context[token_start:start]
    return start if "/" in prefix[-1:] or _NON_CHEMICAL_PREFIX.search(prefix) else token_start


def _align_letters(letters: str, words: tuple[_Word, ...]) -> tuple[float, int]:
    """Return the lowest cost of spelling `letters` from a suffix of `words`, and where that suffix starts."""

    @cache
    def compute_cost(letter_index: int, word_index: int, is_first: bool = False) -> float:
        if word_index == len(words):
            return _compute_unmatched_cost(letters[letter_index:])
        word = words[word_index]
        best = _INFINITY
        if not is_first:
            is_trailing = letter_index == len(letters)
            best = _compute_skip_cost(word) + is_trailing * _TRAILING_WORD_COST
            best += compute_cost(letter_index, word_index + 1)
        if letters[letter_index : letter_index + 1].isdigit():
            best = min(best, _SKIPPED_DIGIT_COST + compute_cost(letter_index + 1, word_index, is_first))
        for count, cost in _match_word(letters[letter_index:], word.text, is_first):
            best = min(best, cost + compute_cost(letter_index + count, word_index + 1))
        return best + (not is_first and word.separator.endswith((", ", ") "))) * _PUNCTUATION_COST

    # Of equal costs, the shortest suffix wins.
    costs = [(compute_cost(0, index, True), -index) for index in range(len(words))]
    cost, negated_index = min(costs, default=(_INFINITY, 0))
    return cost, -negated_index


def _compute_unmatched_cost(letters: str) -> float:
    if letters in ("", "s"):
        return 0.2 * len(letters)
    return _SKIPPED_DIGIT_COST * len(letters) if letters.isdigit() else _INFINITY


def _compute_skip_cost(word: _Word) -> float:
    if word.text.lower() in _STOP_WORDS or word.text == "s" or word.text.isdigit():
        return _SKIPPED_STOP_WORD_COST
    return _SKIPPED_WORD_COST if " " in word.separator else _SKIPPED_WORD_PART_COST


@lru_cache(maxsize=1 << 16)
def _match_word(letters: str, word: str, is_first: bool) -> list[tuple[int, float]]:
    """Return each number of leading `letters` that occur in order in `word`, with its lowest cost."""
    if not letters:
        return []
    matches = [(1, 0.0)] if _DIGITS.get(word, _DIGITS.get(word.lower())) == letters[0] else []
    lowercase_word = word.lower()
    is_stop_word = lowercase_word in _STOP_WORDS and not word.isupper()
    if is_first and is_stop_word:
        return matches
    # The lowest cost of an alignment whose last letter is at each offset of the word.
    costs: dict[int, float] = {}
    for count, letter in enumerate(letters.lower(), 1):
        offsets = [offset for offset, character in enumerate(lowercase_word) if character == letter]
        if count == 1:
            inner_cost = _INFINITY if is_first else _INNER_LETTER_OF_UNMATCHED_WORD_COST
            initial_cost = _STOP_WORD_INITIAL_COST if is_stop_word else 0
            costs = {offset: inner_cost if offset else initial_cost for offset in offsets}
        else:
            costs = {offset: _extend_alignment(costs, word, offset) for offset in offsets}
        if (cost := min(costs.values(), default=_INFINITY)) == _INFINITY:
            break
        matches.append((count, cost))
    return matches


def _extend_alignment(costs: dict[int, float], word: str, offset: int) -> float:
    def get_step_cost(previous_offset: int) -> float:
        if word[offset : offset + 1].isupper() or word.isdigit():
            return 0.1
        return _ADJACENT_LETTER_COST if offset == previous_offset + 1 else _INNER_LETTER_COST

    steps = (cost + get_step_cost(previous) for previous, cost in costs.items() if previous < offset)
    return min(steps, default=_INFINITY)
