"""Translate messages with the gettext catalogues in `jinlin/locale`.

The active language is a context variable, so concurrent requests can use different languages.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from importlib.resources import files
from string import Formatter
from typing import Literal, NamedTuple

Language = Literal["en", "zh"]

_active_language = ContextVar[Language]("language", default="en")
# The separators between the clauses of a stored text, and their Chinese forms.
_CLAUSE_SEPARATORS = {"; ": "；", ", ": "，"}
_CLAUSE_SEPARATOR_PATTERN = re.compile("(; |, )")
_WORD_PATTERN = re.compile("[A-Za-z]+")
_MAX_CLAUSES = 16
# A shorter template, such as "{left} and {right}", would also match users' own text.
_MIN_LITERAL_LENGTH = 4
# These fields hold users' data, which is never translated.
_DATA_FIELD_PATTERN = re.compile(r"(^|_)(id|name|word|path|source|column|header|brand|value|example)s?$")


class _TemplatePattern(NamedTuple):
    """Recognizes the rendered form of one English template."""

    regex: re.Pattern[str]
    field_names: list[str]
    literal_length: int
    translation: str


@contextmanager
def use_language(language: Language) -> Iterator[None]:
    """Make `language` the active language inside the block."""
    token = _active_language.set(language)
    try:
        yield
    finally:
        _active_language.reset(token)


def get_language() -> Language:
    """Return the active language."""
    return _active_language.get()


def translate_template(template: str) -> str:
    """Return `template` in the active language, or unchanged if the catalogues lack it."""
    return load_catalog(get_language()).get(template, template)


def translate_text(text: str) -> str:
    """Translate text that was rendered in English and then stored, such as a link's reason.

    Args:
        text: One or more rendered templates, joined by "; " or ", ".

    Returns:
        The text in the active language. A clause that matches no template is unchanged.
    """
    language = get_language()
    return text if language == "en" else _translate_clauses(text, language)[1]


@cache
def load_catalog(language: Language) -> dict[str, str]:
    """Return the translation of each English template, from all the catalogues of `language`."""
    if language == "en":
        return {}
    from babel.messages.pofile import read_po

    translations: dict[str, str] = {}
    for path in (files("jinlin") / "locale" / language).iterdir():
        with path.open("rb") as file:
            translations |= {
                str(entry.id): str(entry.string) for entry in read_po(file) if entry.id and entry.string
            }
    return translations


@cache
def _index_patterns(language: Language) -> dict[str, list[_TemplatePattern]]:
    """Group the patterns of the templates by their longest literal word."""
    patterns = defaultdict(list)
    for template, translation in load_catalog(language).items():
        parts = list(Formatter().parse(template))
        literal_text = " ".join(literal for literal, *_ in parts)
        regex = "".join(re.escape(literal) + ("(.*?)" if name else "") for literal, name, *_ in parts)
        field_names = [name for _, name, *_ in parts if name]
        words, literal_length = _WORD_PATTERN.findall(literal_text), len("".join(literal_text.split()))
        if words and literal_length >= _MIN_LITERAL_LENGTH:
            pattern = _TemplatePattern(re.compile(regex, re.DOTALL), field_names, literal_length, translation)
            patterns[max(words, key=len)].append(pattern)
    return dict(patterns)


@lru_cache(4096)
def _translate_clauses(text: str, language: Language) -> tuple[int, str]:
    """Split `text` at the separators so that templates account for most of it, and translate the parts.

    A template or one of its values can itself contain a separator, so every split is considered.

    Returns:
        The number of characters that templates account for, and the translation.
    """
    index = _index_patterns(language)
    candidates = [pattern for word in set(_WORD_PATTERN.findall(text)) for pattern in index.get(word, ())]
    if not candidates:
        return 0, text
    candidates.sort(key=lambda pattern: (-pattern.literal_length, pattern.regex.pattern))
    segments = _CLAUSE_SEPARATOR_PATTERN.split(text, _MAX_CLAUSES)  # Clauses are at the even indices.
    # best[start] is the score and the translation of the text from segments[start] on.
    best = {len(segments) + 1: (0, "")}
    for start in range(len(segments) - 1, -1, -2):
        options = []
        for end in range(len(segments), start, -2):
            score, translation = _translate_clause("".join(segments[start:end]), candidates, language)
            rest_score, rest = best[end + 1]
            separator = _CLAUSE_SEPARATORS[segments[end]] if end < len(segments) else ""
            options.append((score + rest_score, translation + separator + rest))
        best[start] = max(options, key=lambda option: option[0])
    return best[0]


def _translate_clause(clause: str, candidates: list[_TemplatePattern], language: Language) -> tuple[int, str]:
    """Translate `clause` by the first candidate that matches it. Returns as `_translate_clauses`."""
    for pattern in candidates:
        if match := pattern.regex.fullmatch(clause):
            values = {
                name: (0, value) if _DATA_FIELD_PATTERN.search(name) else _translate_clauses(value, language)
                for name, value in zip(pattern.field_names, match.groups(), strict=True)
            }
            parts = Formatter().parse(pattern.translation)
            translation = "".join(literal + (values[name][1] if name else "") for literal, name, *_ in parts)
            # A clause inside a value counts one less, so that it is rather read as a clause of its own.
            nested_length = sum(max(length - 1, 0) for length, _ in values.values())
            return pattern.literal_length + nested_length, translation
    return 0, clause
