"""Parse Boolean queries in PubMed's syntax. Operators apply from left to right, as they do there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from jinlin.core.errors import InputError
from jinlin.corpus.search.analysis import FORM, normalize_form

MAX_NESTING_DEPTH = 100
WILDCARD = "*"


class Field(StrEnum):
    TEXT = "tiab"
    TITLE = "ti"
    ABSTRACT = "ab"
    MESH = "mh"
    KEYWORD = "ot"
    YEAR = "dp"
    ID = "id"


TEXT_FIELDS = (Field.TEXT, Field.TITLE, Field.ABSTRACT)
_FIELD_TAGS = {
    Field.TEXT: "tiab|title/abstract|tw|text word|text words|all|all fields",
    Field.TITLE: "ti|title",
    Field.ABSTRACT: "ab|abstract",
    Field.MESH: "mh|mesh|mesh terms|mh:noexp|mesh:noexp|mesh terms:noexp",
    Field.KEYWORD: "ot|other term|kw|keyword|keywords",
    Field.YEAR: "dp|pdat|year|publication date|date - publication",
    Field.ID: "id|pmid|uid|doi",
}
_FIELDS_BY_TAG = {tag: field for field, tags in _FIELD_TAGS.items() for tag in tags.split("|")}
_OPERATORS = ("AND", "OR", "NOT")
_PUNCTUATION = str.maketrans("“”„＂（）［］＊", '""""()[]*')
# Parentheses inside a word, as in 25(OH)D, belong to it, unless an operator touches them.
_LEXEME = re.compile(
    r"""\s*(?:
        "(?P<quoted>[^"]*)"(?P<truncation>\*?)
      | \[(?P<tag>[^\]]*)\]
      | (?P<word>(?:AND|OR|NOT)(?=\() | (?:[^\s"()\[\]]|(?<=\w)\([\w+-]{1,6}\)(?!AND\b|OR\b|NOT\b))+)
      | (?P<symbol>\S))""",
    re.VERBOSE,
)
_DATE_RANGE = re.compile(r'"(?P<first>[\d/]+)"(?P<tag>\[[^\]]{1,30}\])\s*:\s*"(?P<last>[\d/]+)"(?P=tag)')
DESIGNATOR = re.compile(r"[A-Za-z]|\d{1,3}[A-Za-z]?|[IVX]{2,4}")
_WILDCARD_PLACEHOLDER = "\u02ad"
"""A caseless letter that stands for `WILDCARD` while a phrase is split into words."""


@dataclass(frozen=True)
class Phrase:
    """Consecutive words, or for other than `TEXT_FIELDS` a whole value."""

    text: str
    field: Field | None = None

    @property
    def patterns(self) -> list[str]:
        """The terms of `text`, with their wildcards."""
        forms = FORM.findall(self.text.replace(WILDCARD, _WILDCARD_PLACEHOLDER))
        return [normalize_form(form).replace(_WILDCARD_PLACEHOLDER, WILDCARD) for form in forms]


class Clause(NamedTuple):
    operator: str
    operand: "Phrase | Group"


@dataclass(frozen=True)
class Group:
    """Clauses that are applied in order to the set of all records."""

    clauses: tuple[Clause, ...]


class _Lexeme(NamedTuple):
    kind: str
    text: str
    column: int


def parse_query(query: str) -> Group:
    """Parse a Boolean query.

    Args:
        query: Words, quoted phrases, `*`, field tags, parentheses, AND, OR and NOT.

    Returns:
        The syntax tree.

    Raises:
        InputError: The syntax is invalid. The message gives the character position.
    """
    lexemes = list(_split_lexemes(query))[::-1]
    group = _parse_group(lexemes, query, 0)
    if lexemes:
        raise _create_unmatched_error(query, lexemes[-1])
    if not group.clauses:
        raise InputError(
            "The query {query!r} has no word to search for", "Give a word or a phrase.", query=query
        )
    return group


def iterate_phrases(group: Group, *, include_negated: bool = False) -> Iterator[Phrase]:
    """Yield the phrases of `group` that search the title or the abstract."""
    return (
        phrase
        for phrase in iterate_leaves(group, include_negated)
        if (phrase.field or Field.TEXT) in TEXT_FIELDS
    )


def iterate_leaves(group: Group, include_negated: bool = True) -> Iterator[Phrase]:
    """Yield the phrases of `group`, in any field."""
    for operator, operand in group.clauses:
        if operator != "NOT" or include_negated:
            yield from iterate_leaves(operand, include_negated) if isinstance(operand, Group) else [operand]


def _join_date_range(match: re.Match[str]) -> str:
    """Rewrite `"2020"[dp] : "2023"[dp]` with one tag and the same length, so that positions stay true."""
    return f'"{match["first"]}:{match["last"]}"{match["tag"]}'.ljust(len(match[0]))


def _split_lexemes(query: str) -> Iterator[_Lexeme]:
    text = _DATE_RANGE.sub(_join_date_range, query.translate(_PUNCTUATION).rstrip())
    for match in _LEXEME.finditer(text):
        column = match.end() - len(match[0].lstrip()) + 1
        if match["quoted"] is not None:
            yield _Lexeme("quoted", match["quoted"] + match["truncation"], column)
        elif match["tag"] is not None:
            yield _Lexeme("tag", " ".join(match["tag"].lower().split()), column)
        elif match["symbol"] in ("(", ")"):
            yield _Lexeme(match["symbol"], match["symbol"], column)
        elif match["symbol"]:
            raise _create_unmatched_error(query, _Lexeme("symbol", match["symbol"], column))
        elif (word := {"&": "AND", "|": "OR"}.get(match["word"], match["word"])).upper() in _OPERATORS:
            yield _Lexeme("operator", word.upper(), column)
        elif word[0] == "-" and word[1:2].isalpha():
            raise InputError(
                "{word!r} starts with a minus sign, which is not an operator",
                "Write NOT to exclude a word, or remove the sign.",
                word=word,
            )
        elif FORM.search(word) or WILDCARD in word or word == ":":
            yield _Lexeme("word", word, column)


def _parse_group(lexemes: list[_Lexeme], query: str, depth: int) -> Group:
    """Consume `lexemes`, which are reversed, up to a closing parenthesis."""
    if depth > MAX_NESTING_DEPTH:
        raise InputError(
            "The query nests more than {limit} parentheses", "Simplify the query.", limit=MAX_NESTING_DEPTH
        )
    clauses: list[Clause] = []
    while lexemes and lexemes[-1].kind != ")":
        operator = _parse_operator(lexemes, query, is_first=not clauses)
        first, *others = _parse_operands(lexemes, query, depth)
        # Words that stand side by side bind tighter than an operator: `a OR b c` is `a OR (b AND c)`.
        operand = Group(tuple(Clause("AND", each) for each in (first, *others))) if others else first
        clauses.append(Clause(operator, operand))
    return Group(tuple(clauses))


def _parse_operator(lexemes: list[_Lexeme], query: str, is_first: bool) -> str:
    if lexemes[-1].kind != "operator":
        return "AND"
    operator = lexemes.pop()
    if operator.text == "AND" and lexemes and lexemes[-1][:2] == ("operator", "NOT"):
        operator = lexemes.pop()
    if (is_first and operator.text != "NOT") or not lexemes or lexemes[-1].kind in ("operator", ")"):
        raise InputError(
            "{operator} at character {column} of {query!r} needs a term on each side",
            "Add the term, or put the word in quotes to search for it.",
            operator=operator.text,
            column=operator.column,
            query=query,
        )
    return operator.text


def _parse_operands(lexemes: list[_Lexeme], query: str, depth: int) -> list[Phrase | Group]:
    """Consume one parenthesised group, one quoted phrase or a run of words, with its field tag."""
    first = lexemes.pop()
    if first.kind == "tag":
        raise InputError(
            "The field tag at character {column} of {query!r} follows no term",
            "Write the tag after its term, as in fatigue[ti].",
            column=first.column,
            query=query,
        )
    if first.kind == "(":
        group = _parse_group(lexemes, query, depth + 1)
        if not lexemes or not group.clauses:
            raise _create_unmatched_error(query, first)
        lexemes.pop()
        return [_apply_field(group, _parse_field(lexemes))]
    words = [first.text]
    while first.kind == "word" and lexemes and lexemes[-1].kind == "word":
        words.append(lexemes.pop().text)
    field = _parse_field(lexemes)
    return [Phrase(phrase, field) for phrase in ([" ".join(words)] if field else _attach_designators(words))]


def _attach_designators(words: list[str]) -> list[str]:
    """Join a letter or a small number to the word before it, as in `vitamin A` and `type 2`."""
    phrases = words[:1]
    for word in words[1:]:
        if DESIGNATOR.fullmatch(word):
            phrases[-1] += f" {word}"
        else:
            phrases.append(word)
    return phrases


def _parse_field(lexemes: list[_Lexeme]) -> Field | None:
    if not lexemes or lexemes[-1].kind != "tag":
        return None
    tag = lexemes.pop().text
    if tag not in _FIELDS_BY_TAG:
        raise InputError(
            "The field [{tag}] cannot be searched",
            "Use one of {tags}.",
            tag=tag,
            tags=", ".join(f"[{field}]" for field in Field),
        )
    return _FIELDS_BY_TAG[tag]


def _apply_field(node: Phrase | Group, field: Field | None) -> Phrase | Group:
    if isinstance(node, Phrase):
        return replace(node, field=node.field or field)
    return Group(tuple(Clause(operator, _apply_field(operand, field)) for operator, operand in node.clauses))


def _create_unmatched_error(query: str, lexeme: _Lexeme) -> InputError:
    return InputError(
        "The {symbol} at character {column} of {query!r} is unmatched or encloses nothing",
        "Complete the pair, or remove it.",
        symbol=lexeme.text,
        column=lexeme.column,
        query=query,
    )


def has_lowercase_not(query: str) -> bool:
    """Return whether `query` has an unquoted `not`, which the user may have meant as a word."""
    unquoted = "".join(query.translate(_PUNCTUATION).split('"')[::2])
    return any(word != "NOT" and word.upper() == "NOT" for word in re.split(r"[\s()]+", unquoted))


def uses_syntax(query: str) -> bool:
    """Return whether `query` has an upper-case operator, a wildcard or a field tag."""
    tags = (" ".join(tag.lower().split()) for tag in re.findall(r"\[([^\]]*)\]", query))
    return bool(re.search(r"\b(?:AND|OR|NOT)\b|\w\*", query)) or any(tag in _FIELDS_BY_TAG for tag in tags)
