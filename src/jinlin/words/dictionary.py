"""Word lists as users keep them: jieba's `word count tag`, one word a line, a table or a lexicon."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from jinlin.artifacts.schemas import words as schema
from jinlin.artifacts.store import load_artifact
from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.io.headers import normalize_header
from jinlin.io.paths import TABLE_SUFFIXES, PathLike, get_format_suffix, is_path
from jinlin.io.text import read_lines
from jinlin.words.alphabet import MAX_WORD_LENGTH, fold_expression

if TYPE_CHECKING:
    import polars as pl

WordList = PathLike | Iterable[PathLike] | Mapping[str, float]
"""A file, or an iterable of words and files, or words with their counts."""

WORD_HEADERS = ("word", "words", "term", "词", "词语", "词汇", "词条", "新词")
COUNT_HEADERS = ("uses", "count", "freq", "frequency", "weight", "词频", "频次", "次数")
_LIST_SUFFIXES = (".txt", ".dic", ".dict", ".yaml", ".utf8", *TABLE_SUFFIXES)
_MAX_REPORTED_LINES = 5

_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_WORD_WITH_COUNT = re.compile(rf"(?P<word>.+?)\s+(?P<count>{_NUMBER.pattern})(?:\s+(?P<tag>[^\s0-9]\S*))?")
_WORD_WITH_TAG = re.compile(r"(?P<word>.*[^\0-~\s])\s+(?P<tag>[a-z]{1,4}|[^\0-~\s]+)")


@dataclass(frozen=True)
class KnownWords:
    """A parsed word list, folded in case and width. `Lexicon.select` takes it as `known`."""

    words: "pl.Series"


def read_known_words(source: "WordList | KnownWords") -> KnownWords:
    """Parse a word list once, for repeated calls of `Lexicon.select`.

    Args:
        source: A file, an iterable of words and files, or the result of an earlier call.

    Returns:
        The words.

    Raises:
        InputError: As `read_dictionary`.
    """
    import polars as pl

    if isinstance(source, KnownWords):
        return source
    words = pl.Series(list(read_dictionary(source, allow_empty=True)), dtype=pl.String)
    return KnownWords(pl.select(fold_expression(pl.lit(words))).to_series())


def read_dictionary(
    source: WordList, encoding: str | None = None, allow_empty: bool = False
) -> dict[str, float]:
    """Return each word of `source` with its count, which is 1 where none is given.

    Raises:
        InputError: A file cannot be read or is empty, an entry is too long, or there are no words and
            `allow_empty` is false.
    """
    counts: dict[str, float] = {}
    if isinstance(source, Mapping):
        counts = {validate_word(word): float(count) for word, count in source.items()}
    else:
        for item in [source] if is_path(source) else source:  # type: ignore[union-attr]
            if item is source or _is_list_path(item):
                counts |= _read_list_file(Path(item), encoding)
            elif item is not None and str(item).strip():
                counts.setdefault(validate_word(item), 1.0)
    if not counts and not allow_empty:
        raise InputError("The word list holds no words", "Give at least one word.")
    return counts


def separate_removed_words(counts: Mapping[str, float]) -> tuple[dict[str, float], list[str]]:
    """Return the entries of `counts` that are words, and those whose count of 0 tells jieba to split them."""
    return {word: count for word, count in counts.items() if count > 0}, [
        word for word in counts if counts[word] <= 0
    ]


def validate_word(word: object, location: Message | None = None) -> str:
    """Return `word` without surrounding whitespace.

    Raises:
        InputError: `word` is not one line of 1 to `MAX_WORD_LENGTH` characters. `location` says where it is.
    """
    if isinstance(word, str) and 0 < len(word.strip()) <= MAX_WORD_LENGTH and "\n" not in word.strip():
        return word.strip()
    raise InputError(
        "{location} is not a word: {start!r}",
        "Give one word of 1 to {limit} characters at a time.",
        location=location or Message("This"),
        start=str(word)[:20],
        limit=MAX_WORD_LENGTH,
    )


def find_header(columns: Iterable[str], headers: Iterable[str]) -> str | None:
    """Return the column whose normalised name comes first in `headers`."""
    columns_by_header = {normalize_header(column): column for column in columns}
    return next((columns_by_header[header] for header in headers if header in columns_by_header), None)


def read_word_table(path: PathLike, encoding: str | None = None) -> "pl.DataFrame":
    """Return the table at `path` as text, with its column of words named `word`."""
    import polars as pl

    from jinlin.io.tables import read_table

    table = read_table(
        path, encoding=encoding, is_known_header=lambda cell: normalize_header(cell) in WORD_HEADERS
    )
    if column := find_header(table.columns, WORD_HEADERS):
        return table.rename({column: "word"}).drop_nulls("word")
    # The first word of a list with no header was read as the header.
    return pl.DataFrame({"word": [table.columns[0], *table[:, 0].drop_nulls()]})


def _is_list_path(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if "." not in item and "/" not in item and os.sep not in item:
        return False
    return get_format_suffix(item) in _LIST_SUFFIXES or (len(item) > 2 and os.path.exists(item))  # noqa: PTH110


def _read_list_file(path: Path, encoding: str | None) -> dict[str, float]:
    if path.is_dir():
        table = load_artifact(path, schema.KIND).read_table(schema.WORDS)
        return dict(zip(table["word"], table["uses"].clip(1), strict=True))
    is_table = get_format_suffix(path) in TABLE_SUFFIXES
    counts = dict(_read_table_entries(path, encoding) if is_table else _read_text_entries(path, encoding))
    if not counts:
        raise InputError("{path} holds no words", "Write one word a line.", path=path)
    return counts


def _read_table_entries(path: Path, encoding: str | None) -> Iterator[tuple[str, float]]:
    table = read_word_table(path, encoding)
    count_column = find_header(table.columns, COUNT_HEADERS)
    counts = table[count_column].cast(float, strict=False) if count_column else [None] * table.height
    location = Message("An entry of {path}", path=path)
    for word, count in zip(table["word"], counts, strict=True):
        yield validate_word(word, location), count or 1.0


def _read_text_entries(path: Path, encoding: str | None) -> Iterator[tuple[str, float]]:
    lines = list(map(str.strip, read_lines(path, encoding)))
    is_rime = get_format_suffix(path) == ".yaml" and "..." in lines
    start = lines.index("...") + 1 if is_rime else 0
    ambiguous_lines = []
    for number, line in enumerate(lines[start:], start + 1):
        cells = line.split()
        if len(cells) == 3 and cells[1].isdecimal() and cells[2].isascii() and cells[2].islower():
            word, count = cells[0], float(cells[1])  # The commonest form, without a regular expression.
        elif not cells or cells[0] == "#" or (is_rime and line.startswith("#")):
            continue
        else:
            word, count, is_ambiguous = _parse_entry(line)
            if is_ambiguous:
                ambiguous_lines.append(Message("line {number} as {word!r}", number=number, word=word))
        if len(word) > MAX_WORD_LENGTH:
            validate_word(word, Message("Line {number:,} of {path}", number=number, path=path))
        yield word, count
    if ambiguous_lines:
        progress.report_note(
            "{count:,} lines of {path} may be a word with spaces, or a word with a tag. Read {lines}. "
            "To keep the spaces, end the line with a count.",
            count=len(ambiguous_lines),
            path=path,
            lines=ambiguous_lines[:_MAX_REPORTED_LINES],
        )


def _parse_entry(line: str) -> tuple[str, float, bool]:
    """Return the word and the count of `line`, and whether the rest of it might be part of the word."""
    first_cell, *other_cells = map(str.strip, line.split("\t"))
    if other_cells:
        count = next(filter(_NUMBER.fullmatch, other_cells), None)
        return (first_cell, float(count), False) if count else _parse_entry(first_cell)
    if match := _WORD_WITH_COUNT.fullmatch(line):
        is_ambiguous = match["tag"] is not None and match["word"][-1].isascii()
        return match["word"], float(match["count"]), is_ambiguous
    if match := _WORD_WITH_TAG.fullmatch(line):
        return match["word"], 1.0, not match["tag"].isascii()
    return line, 1.0, False
