"""Migrations run on load, in memory. They never change the user's files.

Each module here has `MIGRATIONS`, which maps a format version to the step that upgrades an `Artifact`
of that version to the next. A kind that a version left unchanged has no step for it.
"""

from importlib import import_module

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import FORMAT_VERSION

FAMILIES = ("places", "words", "vectors", "pubmed")
"""A kind is a family, or starts with a family and a hyphen, as `places-model` does."""


def migrate_artifact(artifact: Artifact) -> Artifact:
    """Return `artifact` in the current format."""
    family = artifact.kind.partition("-")[0]
    if artifact.format_version == FORMAT_VERSION or family not in FAMILIES:
        return artifact
    steps = import_module(f"{__name__}.{family}").MIGRATIONS
    for version in range(artifact.format_version, FORMAT_VERSION):
        if version in steps:
            artifact = steps[version](artifact)
    return artifact
