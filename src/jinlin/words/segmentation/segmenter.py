"""Segment text into words."""

import re
from codecs import utf_32_le_decode, utf_32_le_encode
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import ArraySchema
from jinlin.artifacts.schemas import words as schema
from jinlin.core.arrays import Int32Array, Int64Array, UInt8Array, UInt32Array
from jinlin.words.alphabet import (
    BOUNDARY,
    CODE_POINT_COUNT,
    FOLDING,
    HAN_WORD_PATTERN,
    MAX_WORD_LENGTH,
    fold_word,
    get_character_types,
)
from jinlin.words.segmentation import kernels
from jinlin.words.segmentation.kernels import NO_WORD, PHRASE_SEED, PHRASE_START, SCORE_UNIT, WORD_SEED
from jinlin.words.segmentation.tagger import Tagger
from jinlin.words.strings import StringArray, decode_text, encode_text

POSITION_COUNT = 5
"""The positions in an unknown word: first and second of two; first, second and third of three."""
BOUNDARY_POSITION_SCORE = NO_WORD // 8
USER_WORD_MARGIN = 1.5
"""The log odds, for each character joined, by which a user's word is preferred to its parts."""
_MAX_SCORE = 1 << 20
_REMOVED_SCORE = -_MAX_SCORE

is_han_word = re.compile(HAN_WORD_PATTERN).match


class Token(NamedTuple):
    """A token, which is `source[start:end]`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Segmenter:
    """Chooses the segmentation with the highest total score. It is immutable, and so thread-safe.

    Attributes:
        words: Strings of atom symbols. A repeated one takes its last score.
        scores: Each word's fixed-point log odds against its single characters.
        position_scores: Scores the unknown words. A row per code point, and a last row for all higher ones.
        phrases: Folded strings of any characters, which are always kept whole.
        user_words: The folded words that a user added. `words` or `phrases` already prefers them.
        removed_words: The folded words that a user removed, which `words` already penalises.
        tagger: Refines the boundaries, if the lexicon was trained on gold text.
    """

    words: StringArray
    scores: Int32Array
    position_scores: Int32Array
    phrases: frozenset[str] = frozenset()
    user_words: frozenset[str] = frozenset()
    removed_words: frozenset[str] = frozenset()
    tagger: Tagger | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def kernel_tables(self) -> tuple[UInt8Array, Int64Array, Int32Array]:
        """The character types, the hash table and the position scores, as the kernels take them."""
        phrases = StringArray.from_list(sorted(self.phrases))
        entry_count = int((self.words.lengths - 1).sum() + phrases.lengths.sum())
        table = np.zeros(1 << (3 * entry_count // 2 + 1).bit_length(), np.int64)
        kernels.fill_table(table, self.words, self.scores, WORD_SEED)
        kernels.fill_table(table, phrases, np.zeros(phrases.size, np.int32), PHRASE_SEED)
        types = get_character_types().copy()
        types[phrases.symbols[phrases.starts]] |= PHRASE_START
        types[list(FOLDING)] |= types[list(map(ord, FOLDING.values()))] & PHRASE_START
        return types, table, self.position_scores

    def with_preferred_words(self, words: StringArray, margin: float) -> Self:
        """Return a copy that prefers each of the Han `words` to its parts, by `margin` a joined character."""
        _, table, position_scores = self.kernel_tables
        symbols = np.append(words.join_terminated(), np.uint32(BOUNDARY))
        path_scores = kernels.find_best_path(symbols, table, position_scores) >> 8
        terminators = np.cumsum(words.lengths + 1) - 1
        part_scores = path_scores[terminators - words.lengths] - path_scores[terminators]
        scores = part_scores + quantize_scores(margin * (words.lengths - 1))
        return self._append_entries(words, scores)

    def with_phrases(self, phrases: Iterable[str]) -> Self:
        """Return a copy that always keeps `phrases` whole, leftmost and longest first."""
        return replace(self, phrases=self.phrases.union(map(fold_word, phrases)))

    def with_user_words(self, words: Iterable[str]) -> Self:
        """Return a copy that keeps `words` whole."""
        added = {fold_word(word) for word in words if len(word) > 1} - self.user_words
        han_words = sorted(filter(is_han_word, added))
        copy = self.with_preferred_words(StringArray.from_list(han_words), USER_WORD_MARGIN)
        copy = copy.with_phrases(added.difference(han_words))
        return replace(copy, user_words=self.user_words | added, removed_words=self.removed_words - added)

    def without_words(self, words: Iterable[str]) -> Self:
        """Return a copy that never gives `words` as tokens, unless they are single atoms."""
        removed = {fold_word(word) for word in words if len(word) > 1}
        atoms = (
            kernels.parse_atoms(encode_text(word), get_character_types())[0][:-1] for word in sorted(removed)
        )
        entries = StringArray.from_list(
            [decode_text(symbols) for symbols in atoms if len(symbols) > 1 and symbols.all()]
        )
        return replace(
            self._append_entries(entries, np.full(entries.size, _REMOVED_SCORE)),
            phrases=self.phrases - removed,
            user_words=self.user_words - removed,
            removed_words=self.removed_words | removed,
        )

    def _append_entries(self, words: StringArray, scores: Int64Array) -> Self:
        all_words = StringArray.concatenate_arrays([self.words, words])
        return replace(self, words=all_words, scores=np.concatenate([self.scores, scores.astype(np.int32)]))

    def find_boundaries(self, text: UInt32Array) -> Int64Array:
        """Return the start offset of each token of the code points `text`, followed by their length."""
        boundaries = kernels.find_boundaries(text, *self.kernel_tables)
        if self.tagger is None:
            return boundaries
        return self.tagger.refine_boundaries(text, boundaries, self._tagger_table)

    @cached_property
    def _tagger_table(self) -> Int64Array:
        assert self.tagger is not None
        return self.tagger.build_table(self.user_words | self.removed_words)

    def segment_text(self, text: str) -> list[str]:
        """Return the tokens of `text`, whitespace included."""
        if "\0" in text:
            return [token.text for token in self.tokenize(text)]
        return self._separate_tokens(text, 0).split("\0") if text else []

    def tokenize(self, text: str) -> list[Token]:
        """Return the tokens of `text` with their offsets."""
        boundaries = self.find_boundaries(encode_text(text)).tolist()
        return [Token(text[start:end], start, end) for start, end in pairwise(boundaries)]

    def insert_spaces(self, text: str) -> str:
        """Return `text`, line for line, with one space between tokens."""
        return self._separate_tokens(text, ord(" "))

    def _separate_tokens(self, text: str, separator: int) -> str:
        if self.tagger is None:
            types, table, position_scores = self.kernel_tables
            utf32 = utf_32_le_encode(text, "surrogatepass")[
                0
            ]  # Skips the codec lookup, a tenth of a short call.
            output = bytearray(2 * len(utf32))
            del output[kernels.separate_tokens(utf32, types, table, position_scores, separator, output) :]
            return utf_32_le_decode(output, "surrogatepass", True)[0]
        symbols = encode_text(text)
        boundaries, types = self.find_boundaries(symbols), self.kernel_tables[0]
        return decode_text(kernels.insert_separators(symbols, boundaries, types, separator))

    def to_arrays(self) -> Mapping[ArraySchema, NDArray[Any]]:
        """Return the arrays to store, which `from_artifact` reads."""
        return {
            schema.SCORES: self.scores,
            schema.POSITION_SCORES: self.position_scores,
            **_pack_strings(schema.ENTRIES, self.words),
            **_pack_set(schema.PHRASES, self.phrases),
            **_pack_set(schema.USER_WORDS, self.user_words),
            **_pack_set(schema.REMOVED_WORDS, self.removed_words),
            **(self.tagger.to_arrays() if self.tagger else {}),
        }

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> Self:
        """Return the segmenter stored in `artifact`.

        Raises:
            InputError: Its arrays are damaged.
        """
        words = _read_strings(artifact, schema.ENTRIES)
        scores = np.array(artifact.read_array(schema.SCORES))
        position_scores = np.array(artifact.read_array(schema.POSITION_SCORES))
        is_valid = (
            len(scores) == words.size
            and position_scores.shape[0] > 1
            and position_scores.shape[1] == POSITION_COUNT
            and (position_scores[BOUNDARY] == BOUNDARY_POSITION_SCORE).all()
            and all(((array > NO_WORD) & (array < _MAX_SCORE)).all() for array in (scores, position_scores))
        )
        artifact.require(is_valid, "its scores do not fit its words")
        word_sets = (
            _read_set(artifact, name) for name in (schema.PHRASES, schema.USER_WORDS, schema.REMOVED_WORDS)
        )
        phrases, user_words, removed_words = word_sets
        tagger = Tagger.from_artifact(artifact) if schema.TAGGER_ROWS in artifact else None
        return cls(words, scores, position_scores, phrases, user_words, removed_words, tagger)


def quantize_scores(log_odds: ArrayLike) -> Int32Array:
    """Return `log_odds` in the segmenter's fixed point."""
    return np.asarray(np.round(np.divide(log_odds, SCORE_UNIT)), np.int32)


def _pack_strings(
    strings_schema: schema.StringsSchema, strings: StringArray
) -> dict[ArraySchema, NDArray[Any]]:
    return {
        strings_schema.symbols: strings.flatten_symbols(),
        strings_schema.lengths: strings.lengths.astype(np.uint8),
    }


def _pack_set(
    strings_schema: schema.StringsSchema, words: Collection[str]
) -> dict[ArraySchema, NDArray[Any]]:
    return _pack_strings(strings_schema, StringArray.from_list(sorted(words))) if words else {}


def _read_strings(artifact: Artifact, strings_schema: schema.StringsSchema) -> StringArray:
    symbols = np.array(artifact.read_array(strings_schema.symbols))
    lengths = artifact.read_array(strings_schema.lengths).astype(np.int64)
    is_valid = (
        ((lengths > 1) & (lengths <= MAX_WORD_LENGTH)).all()
        and lengths.sum() == len(symbols)
        and (symbols < CODE_POINT_COUNT).all()
    )
    artifact.require(is_valid, "{file} holds invalid words", file=strings_schema.symbols.file_name)
    return StringArray.from_lengths(symbols, lengths)


def _read_set(artifact: Artifact, strings_schema: schema.StringsSchema) -> frozenset[str]:
    if strings_schema.symbols not in artifact:
        return frozenset()
    symbols, starts, stops = _read_strings(artifact, strings_schema)
    text = fold_word(decode_text(symbols))
    return frozenset(text[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True))
