"""Separate the source text that a format 1 `vectors` model holds."""

from dataclasses import replace

import msgspec
import numpy as np

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import ArraySchema
from jinlin.artifacts.schemas import vectors_corpus as schema

_BLOCK_OFFSETS = ArraySchema("edges", np.int64, 2)
_NEW_NAMES = {
    "all_words.npy": schema.WORDS.file_name,
    "all_counts.npy": schema.COUNTS.file_name,
    "notes.npy": schema.RECORD_METADATA.file_name,
    _BLOCK_OFFSETS.file_name: schema.BLOCK_OFFSETS.file_name,
}


class _Sources(msgspec.Struct):
    inputs: list[str]
    min_count: int


class _Corpus(msgspec.Struct):
    size: int
    preparation: schema.StoredPreparation
    facts: _Sources


class _Model(msgspec.Struct):
    corpus: _Corpus | None = None


def extract_corpus(model: Artifact) -> Artifact | None:
    """Return the corpus inside the format 1 `model`, or None if it was imported or saved without its text.

    The corpus has no record offsets and no index. They are computed when first needed.
    """
    corpus = model.read_metadata(_Model).corpus
    if corpus is None or len(model.read_array(_BLOCK_OFFSETS)) < 2:
        return None
    metadata = schema.CorpusMetadata(
        vocabulary_size=corpus.size,
        min_count=corpus.facts.min_count,
        preparation=corpus.preparation,
        inputs=corpus.facts.inputs,
    )
    artifact = replace(
        model.rename_files(_NEW_NAMES), kind=schema.KIND, metadata=msgspec.to_builtins(metadata)
    )
    return artifact.with_contents({schema.ALIASES: np.frombuffer(b"{}", np.uint8)})
