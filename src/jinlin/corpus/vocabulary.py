"""Words with their counts."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import ArraySchema
from jinlin.core.arrays import Int64Array

if TYPE_CHECKING:
    import polars as pl

MIN_SPELLING_SIMILARITY = 0.65
MIN_SHORT_WORD_SIMILARITY = 0.5


class Vocabulary:
    """Words in descending order of count, where counts are known. An unknown count is 0."""

    def __init__(self, words: list[str], counts: Int64Array) -> None:
        self.words, self.counts = words, counts

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._indices

    def get_index(self, word: str) -> int:
        return self._indices[word]

    def get_indices(self, words: Iterable[str]) -> list[int]:
        """Return the indices of those of `words` that are present."""
        return [self._indices[word] for word in words if word in self._indices]

    def head(self, size: int) -> "Vocabulary":
        """Return the first `size` words."""
        return Vocabulary(self.words[:size], self.counts[:size])

    def to_frame(self) -> "pl.DataFrame":
        """Return the columns `word` and `count`."""
        import polars as pl

        return pl.DataFrame({"word": pl.Series(self.words, dtype=pl.String), "count": self.counts})

    def find_similar_spellings(self, word: str, top: int = 5) -> list[str]:
        """Return up to `top` words by edit distance from `word`. Ties go to the more frequent."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        cutoff = MIN_SHORT_WORD_SIMILARITY if len(word) < 4 else MIN_SPELLING_SIMILARITY
        matches = process.extract(
            word, self.words, scorer=OSA.normalized_similarity, limit=top, score_cutoff=cutoff
        )
        return [spelling for spelling, _, _ in matches]

    def find_completions(self, prefix: str, top: int = 10) -> list[str]:
        """Return the first `top` words that start with `prefix`."""
        completions: list[str] = []
        lines, offset = self._joined_words, 0
        while len(completions) < top and 0 < (offset := lines.find(f"\n{prefix}", offset) + 1) < len(lines):
            completions.append(lines[offset : lines.index("\n", offset)])
        return completions

    def to_arrays(
        self, words_schema: ArraySchema, counts_schema: ArraySchema
    ) -> dict[ArraySchema, NDArray[Any]]:
        """Return the words, as lines of UTF-8, and the counts."""
        encoded = np.frombuffer("\n".join(self.words).encode(errors="replace"), np.uint8)
        return {words_schema: encoded, counts_schema: self.counts}

    @classmethod
    def from_artifact(cls, artifact: Artifact, words_schema: ArraySchema, counts_schema: ArraySchema) -> Self:
        """Read what `to_arrays` returned.

        Raises:
            InputError: The artifact is damaged.
        """
        words = str(artifact.read_array(words_schema).data, "utf-8", "replace").split("\n")
        counts = artifact.read_array(counts_schema)
        artifact.require(
            len(words) == len(counts),
            "it has {word_count:,} words but {count:,} counts",
            word_count=len(words),
            count=len(counts),
        )
        return cls(words, counts)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def _joined_words(self) -> str:
        return "\n".join(["", *self.words, ""])
