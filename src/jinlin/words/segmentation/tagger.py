"""Refine a segmenter's boundaries to the standard of some gold text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import ArraySchema
from jinlin.artifacts.schemas import words as schema
from jinlin.core.arrays import Int16Array, Int64Array, UInt8Array, UInt32Array
from jinlin.words.alphabet import get_character_types
from jinlin.words.segmentation import tagger_kernels as kernels
from jinlin.words.segmentation.kernels import parse_atoms
from jinlin.words.strings import StringArray

WEIGHT_UNIT = 1 / 1024
_ALL_FOLDS = np.array([kernels.ALL_FOLDS], np.int64)


class Atoms(NamedTuple):
    """A text's atoms: their start offsets, and their padded symbols and types."""

    starts: Int64Array
    symbols: UInt32Array
    types: UInt8Array

    @staticmethod
    def from_text(text: UInt32Array) -> "Atoms":
        character_types = get_character_types()
        _, starts = parse_atoms(text, character_types)
        return Atoms(starts, *kernels.encode_atoms(text, starts, character_types))

    def find_indices(self, boundaries: Int64Array) -> Int64Array:
        """Return the indices of the atoms that start at `boundaries`. Offsets inside an atom are dropped."""
        return kernels.find_atom_boundaries(self.starts, boundaries)


@dataclass(frozen=True, eq=False)
class Tagger:
    """A CRF over characters, the base segmenter's words and the gold words.

    Attributes:
        weights: In units of `WEIGHT_UNIT`, with a row for each hashed feature and a column for each tag.
        gold_entries: The hashes and flags of the gold words and their prefixes.
    """

    weights: Int16Array
    gold_entries: Int64Array

    def build_table(self, overridden_words: Iterable[str]) -> Int64Array:
        """Return the word table. Each occurrence of `overridden_words` stays as the base segmenter cut it."""
        lines = StringArray.from_list([f"{word}\n" for word in overridden_words])
        atoms = Atoms.from_text(lines.symbols)
        starts, stops = np.searchsorted(atoms.starts, [lines.starts, lines.stops - 1])
        flags = np.full(lines.size, kernels.OVERRIDE_FLAG, np.int64)
        return build_word_table(self.gold_entries, atoms, starts, stops, flags)

    def refine_boundaries(self, text: UInt32Array, boundaries: Int64Array, table: Int64Array) -> Int64Array:
        """Return the token boundaries of the code points `text`.

        Args:
            text: The code points.
            boundaries: The base segmenter's boundaries.
            table: From `build_table`.
        """
        atoms = Atoms.from_text(text)
        description = kernels.describe_atoms(atoms.symbols, atoms.find_indices(boundaries), table, _ALL_FOLDS)
        return atoms.starts[kernels.decode_boundaries(atoms.symbols, atoms.types, description, self.weights)]

    def to_arrays(self) -> Mapping[ArraySchema, NDArray[Any]]:
        """Return the arrays to store, which `from_artifact` reads."""
        rows = np.flatnonzero(self.weights.any(axis=1))
        return {
            schema.TAGGER_ROWS: rows.astype(np.uint32),
            schema.TAGGER_WEIGHTS: self.weights[rows],
            schema.TAGGER_WORDS: self.gold_entries,
        }

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> Self:
        """Return the tagger stored in `artifact`.

        Raises:
            InputError: Its arrays are damaged.
        """
        rows, row_weights = (
            artifact.read_array(schema.TAGGER_ROWS),
            artifact.read_array(schema.TAGGER_WEIGHTS),
        )
        is_valid = row_weights.shape == (len(rows), kernels.TAG_COUNT) and (rows < kernels.ROW_COUNT).all()
        artifact.require(is_valid, "{file} has the wrong type or shape", file=schema.TAGGER_WEIGHTS.file_name)
        weights = np.zeros((kernels.ROW_COUNT, kernels.TAG_COUNT), np.int16)
        weights.view(np.int64)[rows, 0] = row_weights.view(np.int64)[:, 0]  # A whole row at a time.
        return cls(weights, np.array(artifact.read_array(schema.TAGGER_WORDS)))


def build_word_table(
    entries: Int64Array, atoms: Atoms, starts: Int64Array, stops: Int64Array, flags: Int64Array
) -> Int64Array:
    """Return a hash table of `entries`, and of the atoms from `starts[i]` to `stops[i]` with `flags[i]`."""
    max_entry_count = len(entries) + int((stops - starts).sum())
    table = np.zeros(2 << max_entry_count.bit_length(), np.int64)
    kernels.insert_entries(table, entries)
    kernels.insert_words(table, atoms.symbols, starts + kernels.PADDING, stops + kernels.PADDING, flags)
    return table
