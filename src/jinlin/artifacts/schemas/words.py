"""The stored names of a `words` artifact, and of its sibling corpus."""

from typing import NamedTuple

import msgspec
import numpy as np

from jinlin.artifacts.schemas import ArraySchema, TableSchema

KIND = "words"


class Metadata(msgspec.Struct):
    words: int
    characters: int
    """The length of the source text. Zero for a lexicon that was built from a dictionary."""
    deduplicated_characters: int
    """The same, with each repeated passage counted once."""
    min_count: int
    sampled: int | None
    """If the corpus was sampled, the length of the even sample with which the stored text starts."""


class CorpusMetadata(msgspec.Struct):
    inputs: list[str]


class StringsSchema(NamedTuple):
    """Strings, as their concatenated code points and their lengths."""

    symbols: ArraySchema
    lengths: ArraySchema


def _declare_strings(name: str) -> StringsSchema:
    return StringsSchema(ArraySchema(name, np.uint32), ArraySchema(f"{name}_lengths", np.uint8))


# The segmenter, which a Chinese `vectors` artifact of format 1 also holds.
ENTRIES = _declare_strings("entries")
SCORES = ArraySchema("gains", np.int32)
TAGGER_ROWS = ArraySchema("tagger_rows", np.uint32)
TAGGER_WEIGHTS = ArraySchema("tagger_weights", np.int16, 2)
TAGGER_WORDS = ArraySchema("tagger_words", np.int64)
POSITION_SCORES = ArraySchema("roles", np.int32, 2)
# Each of these is stored only if it is not empty.
PHRASES = _declare_strings("phrases")
USER_WORDS = _declare_strings("user_words")
REMOVED_WORDS = _declare_strings("removed_words")

_WORD_COLUMNS = "word score uses frequent entropy_left entropy_right solid_degree kind".split()
_FORMAT_2_COLUMNS = ("novelty", "deduplicated_count")
WORDS = TableSchema("words", {name: name for name in (*_WORD_COLUMNS, *_FORMAT_2_COLUMNS)}, _FORMAT_2_COLUMNS)

# The sibling corpus.
TEXT = ArraySchema("text", np.uint32)
EXAMPLES = TableSchema("examples", {"word": "word", "example": "example"})
