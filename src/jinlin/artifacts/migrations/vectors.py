"""Migration steps for `vectors` artifacts, by the format version that each one reads."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PureWindowsPath

import msgspec

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.migrations.vectors_corpus import extract_corpus
from jinlin.artifacts.schemas import vectors as schema


def _separate_source_text(model: Artifact) -> Artifact:
    """Format 1 holds the corpus and the input paths in the model."""
    metadata = model.read_metadata(schema.ModelMetadata)
    if path := metadata.provenance.imported_from:
        metadata.provenance = schema.Provenance(imported_from=PureWindowsPath(path).name)
    return replace(model, metadata=msgspec.to_builtins(metadata), corpus=extract_corpus(model))


MIGRATIONS: dict[int, Callable[[Artifact], Artifact]] = {1: _separate_source_text}
