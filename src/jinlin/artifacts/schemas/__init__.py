"""Every stored name is declared in this package, in one module for each kind of artifact.

`meta.json` is declared by msgspec structs, whose field names are the stored keys. Other code maps its
own names to them explicitly, so that renaming a Python field cannot change the format.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
from numpy.typing import DTypeLike

FORMAT_VERSION = 2


class Header(msgspec.Struct, omit_defaults=True, kw_only=True):
    """The keys of `meta.json` that every kind has."""

    kind: str
    format_version: int
    jinlin: str
    files: dict[str, int]
    """The CRC-32 of each file."""
    revision: str = ""
    """A digest of the contents."""
    corpus_revision: str = ""
    """The revision of the sibling corpus, if one was saved."""
    obsolete_files: list[str] = []
    """Files of an earlier revision that could not be deleted yet."""


@dataclass(frozen=True)
class ArraySchema:
    """A `.npy` file."""

    name: str
    dtype: DTypeLike
    ndim: int = 1

    @property
    def file_name(self) -> str:
        return f"{self.name}.npy"


@dataclass(frozen=True)
class TableSchema:
    """A Parquet file.

    Attributes:
        columns: Maps each stored column name to its name in memory. None for the user's own columns.
        optional: The stored columns that may be absent.
    """

    name: str
    columns: Mapping[str, str] | None = field(default=None, hash=False)
    optional: tuple[str, ...] = ()

    @property
    def file_name(self) -> str:
        return f"{self.name}.parquet"
