"""The stored names of `NAME.corpus`: the source text of a `vectors` model, and its search index."""

from typing import Literal

import numpy as np
from msgspec import Struct

from jinlin.artifacts.schemas import ArraySchema

KIND = "vectors-corpus"


class StoredPreparation(Struct):
    tokenize: bool
    split_sentences: bool
    lowercase: bool
    drop_stop_words: bool
    drop_numbers: bool
    lemmatize: bool
    phrases: bool
    version: Literal[1, 2] = 1


class CorpusMetadata(Struct, kw_only=True):
    vocabulary_size: int
    """The number of words that reach `min_count`."""
    min_count: int
    preparation: StoredPreparation
    inputs: list[str] = []
    years: tuple[int, int] | None = None
    terms: list[str] = []
    stop_words: list[str] = []


class RecordMetadata(Struct, array_like=True):
    """One line of `RECORD_METADATA`. The record's text is its title line, then a line for each label."""

    pmid: str | None
    labels: list[str | None]
    year: int | None
    journal: str | None
    retracted: bool
    id: str | None = None
    doi: str | None = None
    authors: tuple[str, ...] = ()
    mesh_headings: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    volume: str | None = None
    issue: str | None = None
    pages: str | None = None


WORDS = ArraySchema("words", np.uint8)
COUNTS = ArraySchema("counts", np.int64)
ALIASES = ArraySchema("aliases", np.uint8)
"""A JSON object that maps lemmatised words to their spellings in `WORDS`."""
TOKENS = ArraySchema("tokens", np.int32)
TEXT = ArraySchema("text", np.uint8)
RECORD_METADATA = ArraySchema("record_metadata", np.uint8)
"""JSON Lines. A line of plain text is a record with no metadata."""
BLOCK_OFFSETS = ArraySchema("block_offsets", np.int64, 2)
RECORD_OFFSETS = ArraySchema("record_offsets", np.int64, 2)
"""Like `BLOCK_OFFSETS`, the start of each item in the three arrays above, and a final row for their ends."""
TOKEN_COLUMN, TEXT_COLUMN, METADATA_COLUMN = range(3)

INDEX_ARRAYS = (
    FORM_KEYS := ArraySchema("index_forms", np.uint8),
    FORM_KEY_OFFSETS := ArraySchema("index_form_offsets", np.int64),
    STREAM := ArraySchema("index_stream", np.int32),
    STREAM_OFFSETS := ArraySchema("index_stream_offsets", np.int64),
    TITLE_LENGTHS := ArraySchema("index_title_lengths", np.int32),
    POSTING_OFFSETS := ArraySchema("index_posting_offsets", np.int64),
    POSTING_RECORDS := ArraySchema("index_posting_records", np.int32),
    POSTING_COUNTS := ArraySchema("index_posting_counts", np.uint8),
    STEMS := ArraySchema("index_stems", np.uint8),
    STEM_OFFSETS := ArraySchema("index_stem_offsets", np.int64),
    FORM_STEMS := ArraySchema("index_form_stems", np.int32),
    STEM_FORMS := ArraySchema("index_stem_forms", np.int32),
    STEM_FORM_OFFSETS := ArraySchema("index_stem_form_offsets", np.int64),
    STEM_RECORD_COUNTS := ArraySchema("index_stem_record_counts", np.int64),
    VALUE_KEYS := ArraySchema("index_values", np.uint8),
    VALUE_KEY_OFFSETS := ArraySchema("index_value_offsets", np.int64),
    VALUE_RECORDS := ArraySchema("index_value_records", np.int32),
    VALUE_RECORD_OFFSETS := ArraySchema("index_value_record_offsets", np.int64),
    YEARS := ArraySchema("index_years", np.int16),
)
