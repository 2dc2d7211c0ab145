"""Migration steps for `words` artifacts, by the format version that each one reads."""

from collections.abc import Callable
from dataclasses import replace

import msgspec

from jinlin.artifacts.artifact import Artifact


class _Format1Facts(msgspec.Struct):
    inputs: list[str]
    characters: int
    min_count: int
    sampled: int | None


class _Format1Metadata(msgspec.Struct):
    words: int
    facts: _Format1Facts


def _separate_corpus(artifact: Artifact) -> Artifact:
    """Format 1 kept the text, the examples and the input paths in the model's own directory."""
    old = artifact.read_metadata(_Format1Metadata)
    corpus = replace(artifact, metadata={"inputs": old.facts.inputs})
    metadata = {
        "words": old.words,
        "characters": old.facts.characters,
        "deduplicated_characters": old.facts.characters,
        "min_count": old.facts.min_count,
        "sampled": old.facts.sampled,
    }
    return replace(
        artifact, metadata=metadata, corpus=corpus.rename_files({"words.parquet": "examples.parquet"})
    )


MIGRATIONS: dict[int, Callable[[Artifact], Artifact]] = {1: _separate_corpus}
