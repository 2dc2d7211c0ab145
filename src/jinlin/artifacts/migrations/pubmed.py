"""Migration steps for `pubmed` artifacts, by the format version that each one reads."""

from collections.abc import Callable

from jinlin.artifacts.artifact import Artifact

MIGRATIONS: dict[int, Callable[[Artifact], Artifact]] = {}
