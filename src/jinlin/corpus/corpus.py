"""A prepared corpus: its words by frequency, its tokens, and the records that they came from."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Self

import msgspec
import numpy as np

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.artifacts.store import Contents
from jinlin.core.arrays import Int32Array, Int64Array
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.corpus.preparation import Preparation
from jinlin.corpus.records import RecordStore
from jinlin.corpus.sentinels import GAP, SENTINELS
from jinlin.corpus.storage import Arrays, ArrayStore
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.io.arrays import read_slice

if TYPE_CHECKING:
    import polars as pl

    from jinlin.corpus.search.index import SearchIndex

_STORED_ARRAYS = (
    schema.WORDS,
    schema.COUNTS,
    schema.ALIASES,
    schema.TOKENS,
    schema.TEXT,
    schema.RECORD_METADATA,
    schema.BLOCK_OFFSETS,
    schema.RECORD_OFFSETS,
    *schema.INDEX_ARRAYS,
)


class Corpus:
    """The result of `prepare`. Its arrays are mapped from disk when they are first needed.

    Attributes:
        metadata: The inputs and the options with which it was prepared.
        vocabulary_size: The number of words that occur `min_count` times, and so get a vector.
        records: The source text, as a sequence of articles.
    """

    def __init__(
        self, metadata: schema.CorpusMetadata, arrays: ArrayStore, threads: int | None = None
    ) -> None:
        self.metadata, self._arrays, self._threads = metadata, arrays, threads
        self.vocabulary_size, self.min_count = metadata.vocabulary_size, metadata.min_count
        self.preparation = Preparation.from_stored(metadata.preparation)
        self.records = RecordStore(arrays)

    def __repr__(self) -> str:
        return f"<Corpus of {self.token_count:,} tokens and {self.vocabulary_size:,} words>"

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> Self:
        """Open a stored corpus.

        Raises:
            InputError: It is damaged. Reading one of its arrays later may raise this too.
        """
        return cls(artifact.read_metadata(schema.CorpusMetadata), ArrayStore(artifact))

    def to_contents(self) -> Contents:
        """Return what `NAME.corpus` holds, after building the search index if it is missing."""
        arrays = self.index.arrays
        return Contents(self.metadata, {each: arrays.read_array(each) for each in _STORED_ARRAYS})

    @cached_property
    def words(self) -> Vocabulary:
        """Every word, however rare, by descending count. A word's index is its id."""
        words = Vocabulary.from_artifact(self._arrays.artifact, schema.WORDS, schema.COUNTS)
        self._arrays.require_consistency(0 <= self.vocabulary_size <= len(words), schema.WORDS)
        return words

    @cached_property
    def tokens(self) -> Int32Array:
        """The word ids of all records, with negative sentinels at the ends of sentences and lines."""
        tokens = self._arrays.read_ids(schema.TOKENS, GAP, len(self._arrays.read_array(schema.COUNTS)))
        self._arrays.require_consistency(
            len(tokens) == self.records.block_offsets[-1, schema.TOKEN_COLUMN], schema.TOKENS
        )
        return tokens

    @property
    def record_token_offsets(self) -> Int64Array:
        """The start of each record in `tokens`, and the end of the last."""
        return self.records.offsets[:, schema.TOKEN_COLUMN]

    @cached_property
    def index(self) -> "SearchIndex":
        """The search index, which is built now unless it was stored."""
        from jinlin.corpus.search.index import SearchIndex

        def build_arrays() -> Arrays:
            from jinlin.corpus.search.building import build_index  # Imports numba.

            return build_index(self.records, self.preparation, self._threads)

        self._arrays.compute_missing(schema.STREAM, build_arrays)
        return SearchIndex(self._arrays, self.records, self.preparation)

    @property
    def token_count(self) -> int:
        """The number of tokens whose word gets a vector."""
        return int(self._arrays.read_array(schema.COUNTS)[: self.vocabulary_size].sum())

    @property
    def vocabulary(self) -> "pl.DataFrame":
        """`word` and `count` of the words that get a vector. A word's row is its id in `pairs`."""
        return self.words.head(self.vocabulary_size).to_frame()

    @property
    def block_count(self) -> int:
        return self.records.block_count

    def get_block_tokens(self, block: int) -> Int32Array:
        return read_slice(
            self.tokens, *self.records.block_offsets[block : block + 2, schema.TOKEN_COLUMN].tolist()
        )

    def create_tokenizer(self) -> Tokenizer:
        """Return a tokenizer that holds only the words that get a vector, and so can be shared."""
        vocabulary = self.words.head(self.vocabulary_size)
        aliases = {key: word for key, word in self._tokenizer.aliases.items() if word in vocabulary}
        return Tokenizer(self.preparation, vocabulary, aliases)

    def tokenize(self, text: str) -> list[str]:
        """Return the words and phrases of `text`, including those that are too rare for a vector."""
        return self._tokenizer.tokenize(text)

    def lines(self) -> Iterator[bytes]:
        """Yield the prepared text in UTF-8, one sentence a line, including the rare words."""
        spellings = np.array([*(f"{word} " for word in self.words.words), *"\n" * len(SENTINELS)], object)
        for block in range(self.block_count):
            stream = self.get_block_tokens(block)
            stream = stream[(stream >= 0) | (np.roll(stream, 1) >= 0)]
            yield "".join(spellings[stream].tolist()).replace(" \n", "\n").encode()

    def sentences(self) -> Iterator[list[str]]:
        """Yield the words of each sentence."""
        return (line.split(" ") for block in self.lines() for line in block.decode().split("\n")[:-1])

    @validate_arguments
    def pairs(self, window: PositiveInt) -> Iterator[Int32Array]:
        """Yield batches of (centre id, context id) rows, for all words within `window` in one sentence."""
        for block in range(self.block_count):
            stream = self.get_block_tokens(block)
            stream = stream[stream < self.vocabulary_size]
            centers, contexts = find_context_pairs(stream, window)
            yield np.column_stack([stream[centers], stream[contexts]])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        aliases = msgspec.json.decode(self._arrays.read_array(schema.ALIASES).data, type=dict[str, str])
        return Tokenizer(self.preparation, self.words, aliases)


def find_context_pairs(stream: Int32Array, window: int) -> tuple[Int64Array, Int64Array]:
    """Return the positions of every centre word and context word within `window` in one sentence."""
    sentences = np.where(stream < 0, -1 - np.arange(len(stream)), np.cumsum(stream < 0))
    firsts = [np.flatnonzero(sentences[:-step] == sentences[step:]) for step in range(1, window + 1)]
    seconds = [first + step for step, first in enumerate(firsts, 1)]
    return np.concatenate(firsts + seconds), np.concatenate(seconds + firsts)
