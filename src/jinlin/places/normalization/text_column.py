"""String operations on a column of texts, so that each normalization rule is written once.

A polars expression costs about 0.2 ms however few rows it has, and normalization takes over a hundred. So a
long column is a polars series, and a short one is a Python list. No text is null: "" is a missing value.

Patterns use the syntax that both regex engines share. `\\b` is an ASCII word boundary, which also holds
between a Han character and a letter, and `${1}` is a group in a replacement.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray, Int64Array, UInt32Array

MAX_LIST_LENGTH = 128


class TextColumn(ABC):
    """An immutable column of strings. Operands of one call have equal lengths."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __add__(self, other: "TextColumn | str") -> "TextColumn": ...

    @abstractmethod
    def __radd__(self, other: str) -> "TextColumn": ...

    @abstractmethod
    def to_list(self) -> list[str]: ...

    @abstractmethod
    def to_series(self, name: str = "") -> pl.Series: ...

    @abstractmethod
    def encode_code_points(self) -> UInt32Array:
        """Return the code points of all the texts, concatenated."""

    @abstractmethod
    def count_characters(self) -> Int64Array: ...

    @abstractmethod
    def collect_distinct(self) -> set[str]: ...

    @abstractmethod
    def equals(self, other: "TextColumn | str") -> BoolArray: ...

    @abstractmethod
    def contains(self, pattern: str) -> BoolArray: ...

    @abstractmethod
    def count_occurrences(self, substrings: "TextColumn") -> Int64Array:
        """Count each row's own literal substring, which must not be empty."""

    @abstractmethod
    def extract_group(self, pattern: str) -> "TextColumn":
        """Return the first group of the first match, or ""."""

    @abstractmethod
    def extract_first(self, pattern: str) -> "TextColumn":
        """Return the first match, or ""."""

    @abstractmethod
    def extract_joined(self, pattern: str, separator: str = "") -> "TextColumn":
        """Return each row's matches, joined by `separator`."""

    @abstractmethod
    def extract_all(self, pattern: str) -> tuple[Int64Array, "TextColumn"]:
        """Return the number of matches in each row, and all the matches in order."""

    @abstractmethod
    def replace_pattern(self, pattern: str, replacement: str = "") -> "TextColumn":
        """Replace every match."""

    @abstractmethod
    def replace_literals(self, replacements: Mapping[str, str]) -> "TextColumn":
        """Replace every key. The leftmost wins, and then the earliest in `replacements`."""

    @abstractmethod
    def map_distinct(self, function: Callable[[str], str]) -> "TextColumn":
        """Apply a pure `function` to each text. It runs in Python, once for each distinct text."""

    @abstractmethod
    def strip_characters(self, characters: str) -> "TextColumn": ...

    @abstractmethod
    def remove_prefix(self, prefixes: "TextColumn") -> "TextColumn": ...

    @abstractmethod
    def remove_suffix(self, suffixes: "TextColumn") -> "TextColumn": ...

    @abstractmethod
    def truncate_texts(self, length: int) -> "TextColumn": ...

    @abstractmethod
    def take_rows(self, indices: Int64Array) -> "TextColumn": ...

    @abstractmethod
    def replace_where(self, mask: BoolArray, other: "TextColumn | str") -> "TextColumn":
        """Return `other` where `mask` is true, and these texts elsewhere."""

    def is_empty(self) -> BoolArray:
        return self.equals("")

    def clear_texts(self) -> "TextColumn":
        return self.truncate_texts(0)

    def fill_empty(self, other: "TextColumn") -> "TextColumn":
        return self.replace_where(self.is_empty(), other)

    def select_rows(self, mask: BoolArray) -> "TextColumn":
        return self.take_rows(np.flatnonzero(mask))

    def scatter_rows(self, mask: BoolArray, values: "TextColumn") -> "TextColumn":
        """Return these texts with `values` in the rows of `mask`. `values` has one text for each of those."""
        indices = np.where(mask, len(self) + np.cumsum(mask) - 1, np.arange(len(self)))
        return concatenate_columns([self, values]).take_rows(indices)

    def transform_rows(
        self, mask: BoolArray, function: Callable[["TextColumn"], "TextColumn"]
    ) -> "TextColumn":
        """Apply `function` to the rows of `mask` only."""
        return self.scatter_rows(mask, function(self.select_rows(mask))) if mask.any() else self


def make_column(texts: pl.Series | list[str]) -> TextColumn:
    """Wrap `texts` in the implementation that suits their number."""
    if len(texts) <= MAX_LIST_LENGTH:
        return _ListColumn(texts if isinstance(texts, list) else texts.to_list())
    return _SeriesColumn(texts if isinstance(texts, pl.Series) else pl.Series(texts, dtype=pl.String))


def concatenate_columns(columns: Sequence[TextColumn]) -> TextColumn:
    """Return the rows of all `columns`, in order."""
    if sum(map(len, columns)) <= MAX_LIST_LENGTH:
        return _ListColumn([text for column in columns for text in column.to_list()])
    return _SeriesColumn(pl.concat([column.to_series() for column in columns], rechunk=True))


@lru_cache(maxsize=512)
def _compile_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(r"\b", r"(?a:\b)"))


def _translate_pattern(pattern: str) -> str:
    # A Unicode word boundary would also force the slowest engine on any text that is not ASCII.
    return pattern.replace(r"\b", r"(?-u:\b)")


class _ListColumn(TextColumn):
    def __init__(self, texts: list[str]) -> None:
        self._texts = texts

    def _zip_rows(self, other: TextColumn | str) -> Iterable[tuple[str, str]]:
        return zip(
            self._texts, [other] * len(self) if isinstance(other, str) else other.to_list(), strict=True
        )

    def _find_matches(self, pattern: str) -> list[list[str]]:
        regex = _compile_pattern(pattern)
        return [[match[0] for match in regex.finditer(text)] for text in self._texts]

    def __len__(self) -> int:
        return len(self._texts)

    def __add__(self, other: TextColumn | str) -> TextColumn:
        return _ListColumn([text + suffix for text, suffix in self._zip_rows(other)])

    def __radd__(self, other: str) -> TextColumn:
        return _ListColumn([other + text for text in self._texts])

    def to_list(self) -> list[str]:
        return self._texts

    def to_series(self, name: str = "") -> pl.Series:
        return pl.Series(name, self._texts, pl.String)

    def encode_code_points(self) -> UInt32Array:
        return np.frombuffer("".join(self._texts).encode("utf-32-le"), dtype=np.uint32)

    def count_characters(self) -> Int64Array:
        return np.array([len(text) for text in self._texts], np.int64)

    def collect_distinct(self) -> set[str]:
        return set(self._texts)

    def equals(self, other: TextColumn | str) -> BoolArray:
        return np.array([text == value for text, value in self._zip_rows(other)], np.bool_)

    def contains(self, pattern: str) -> BoolArray:
        regex = _compile_pattern(pattern)
        return np.array([regex.search(text) is not None for text in self._texts], np.bool_)

    def count_occurrences(self, substrings: TextColumn) -> Int64Array:
        return np.array([text.count(substring) for text, substring in self._zip_rows(substrings)], np.int64)

    def extract_group(self, pattern: str) -> TextColumn:
        matches = map(_compile_pattern(pattern).search, self._texts)
        return _ListColumn([(match[1] or "") if match else "" for match in matches])

    def extract_first(self, pattern: str) -> TextColumn:
        matches = map(_compile_pattern(pattern).search, self._texts)
        return _ListColumn([match[0] if match else "" for match in matches])

    def extract_joined(self, pattern: str, separator: str = "") -> TextColumn:
        return _ListColumn([separator.join(matches) for matches in self._find_matches(pattern)])

    def extract_all(self, pattern: str) -> tuple[Int64Array, TextColumn]:
        rows = self._find_matches(pattern)
        return np.array([len(row) for row in rows], np.int64), make_column(
            [text for row in rows for text in row]
        )

    def replace_pattern(self, pattern: str, replacement: str = "") -> TextColumn:
        regex, template = _compile_pattern(pattern), replacement.replace("${", r"\g<").replace("}", ">")
        return _ListColumn([regex.sub(template, text) for text in self._texts])

    def replace_literals(self, replacements: Mapping[str, str]) -> TextColumn:
        joined = "\n".join(self._texts)
        if not (keys := [key for key in replacements if key in joined]):
            return self
        if len(keys) == 1:
            return _ListColumn([text.replace(keys[0], replacements[keys[0]]) for text in self._texts])
        regex = re.compile("|".join(map(re.escape, keys)))
        return _ListColumn([regex.sub(lambda match: replacements[match[0]], text) for text in self._texts])

    def map_distinct(self, function: Callable[[str], str]) -> TextColumn:
        return _ListColumn([function(text) for text in self._texts])

    def strip_characters(self, characters: str) -> TextColumn:
        return _ListColumn([text.strip(characters) for text in self._texts])

    def remove_prefix(self, prefixes: TextColumn) -> TextColumn:
        return _ListColumn([text.removeprefix(prefix) for text, prefix in self._zip_rows(prefixes)])

    def remove_suffix(self, suffixes: TextColumn) -> TextColumn:
        return _ListColumn([text.removesuffix(suffix) for text, suffix in self._zip_rows(suffixes)])

    def truncate_texts(self, length: int) -> TextColumn:
        return _ListColumn([text[:length] for text in self._texts])

    def take_rows(self, indices: Int64Array) -> TextColumn:
        return make_column([self._texts[index] for index in indices.tolist()])

    def replace_where(self, mask: BoolArray, other: TextColumn | str) -> TextColumn:
        return _ListColumn(
            [pair[selected] for pair, selected in zip(self._zip_rows(other), mask.tolist(), strict=True)]
        )


class _SeriesColumn(TextColumn):
    def __init__(self, series: pl.Series) -> None:
        self._series = series

    def __len__(self) -> int:
        return len(self._series)

    def __add__(self, other: TextColumn | str) -> TextColumn:
        return _SeriesColumn(self._series + (other if isinstance(other, str) else other.to_series()))

    def __radd__(self, other: str) -> TextColumn:
        return _SeriesColumn(other + self._series)

    def to_list(self) -> list[str]:
        return self._series.to_list()

    def to_series(self, name: str = "") -> pl.Series:
        return self._series.alias(name)

    def encode_code_points(self) -> UInt32Array:
        return np.frombuffer(self._series.str.join("").item().encode("utf-32-le"), dtype=np.uint32)

    def count_characters(self) -> Int64Array:
        return self._series.str.len_chars().to_numpy().astype(np.int64)

    def collect_distinct(self) -> set[str]:
        return set(self._series.unique().to_list())

    def equals(self, other: TextColumn | str) -> BoolArray:
        return (self._series == (other if isinstance(other, str) else other.to_series())).to_numpy()

    def contains(self, pattern: str) -> BoolArray:
        return self._series.str.contains(_translate_pattern(pattern)).to_numpy()

    def count_occurrences(self, substrings: TextColumn) -> Int64Array:
        return (
            self._series.str.count_matches(substrings.to_series(), literal=True).to_numpy().astype(np.int64)
        )

    def extract_group(self, pattern: str) -> TextColumn:
        return _SeriesColumn(self._series.str.extract(_translate_pattern(pattern)).fill_null(""))

    def extract_first(self, pattern: str) -> TextColumn:
        # Without captures, the regex stays on its fastest engine.
        matches = self._series.str.extract_all(_translate_pattern(pattern))
        return _SeriesColumn(matches.list.head(1).list.join(""))

    def extract_joined(self, pattern: str, separator: str = "") -> TextColumn:
        return _SeriesColumn(self._series.str.extract_all(_translate_pattern(pattern)).list.join(separator))

    def extract_all(self, pattern: str) -> tuple[Int64Array, TextColumn]:
        matches = self._series.str.extract_all(_translate_pattern(pattern))
        return matches.list.len().to_numpy().astype(np.int64), make_column(matches.explode().drop_nulls())

    def replace_pattern(self, pattern: str, replacement: str = "") -> TextColumn:
        return _SeriesColumn(self._series.str.replace_all(_translate_pattern(pattern), replacement))

    def replace_literals(self, replacements: Mapping[str, str]) -> TextColumn:
        if not replacements:
            return self
        return _SeriesColumn(
            self._series.str.replace_many(list(replacements), list(replacements.values()), leftmost=True)
        )

    def map_distinct(self, function: Callable[[str], str]) -> TextColumn:
        distinct = self._series.unique()
        results = pl.Series([function(text) for text in distinct.to_list()], dtype=pl.String)
        return _SeriesColumn(self._series.replace_strict(distinct, results))

    def strip_characters(self, characters: str) -> TextColumn:
        return _SeriesColumn(self._series.str.strip_chars(characters))

    def remove_prefix(self, prefixes: TextColumn) -> TextColumn:
        return _SeriesColumn(self._series.str.strip_prefix(prefixes.to_series()))

    def remove_suffix(self, suffixes: TextColumn) -> TextColumn:
        return _SeriesColumn(self._series.str.strip_suffix(suffixes.to_series()))

    def truncate_texts(self, length: int) -> TextColumn:
        if length == 0:
            return _SeriesColumn(pl.repeat("", len(self), eager=True))
        is_short = (self._series.str.len_bytes() <= length).all()
        return self if is_short else _SeriesColumn(self._series.str.head(length))

    def take_rows(self, indices: Int64Array) -> TextColumn:
        return make_column(self._series.gather(indices))

    def replace_where(self, mask: BoolArray, other: TextColumn | str) -> TextColumn:
        values = pl.Series([other]) if isinstance(other, str) else other.to_series()
        return _SeriesColumn(self._series.zip_with(pl.Series(~mask), values))
