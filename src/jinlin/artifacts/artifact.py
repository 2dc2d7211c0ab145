"""An open artifact: a snapshot of a stored directory, read through its schemas.

Checksums detect damage before a parser or a kernel meets it. They cannot vouch for the contents, so a
loader also checks the invariants that its kernels rely on, with `Artifact.require`.
"""

import io
import math
import mmap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import msgspec
import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32

from jinlin.artifacts.schemas import ArraySchema, TableSchema
from jinlin.core.errors import InputError
from jinlin.core.messages import Message, make_message
from jinlin.io.paths import METADATA_FILE, get_corpus_path

if TYPE_CHECKING:
    import polars as pl

Metadata = TypeVar("Metadata")

MAX_NPY_HEADER_BYTES = 4096
CHECKSUM_BLOCK_BYTES = 1 << 22


def make_damage_error(path: Path, fault: Message) -> InputError:
    """Return the error for the artifact at `path`, whose files are corrupt as `fault` describes."""
    return InputError(
        "{path} is damaged: {fault}", "Restore it from a copy, or create it again.", path=path, fault=fault
    )


@dataclass
class StoredFile:
    """One file's contents as they were when the artifact was opened. `data` is None if it was missing."""

    path: Path
    data: bytes | mmap.mmap | None
    checksum: int
    is_verified: bool = False

    def has_valid_checksum(self) -> bool:
        """Return whether `data` matches `checksum`. A success is cached."""
        if self.data is not None and not self.is_verified:
            checksum = 0
            for start in range(0, len(self.data), CHECKSUM_BLOCK_BYTES):
                checksum = crc32(memoryview(self.data)[start : start + CHECKSUM_BLOCK_BYTES], checksum)
                if isinstance(self.data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
                    self.data.madvise(mmap.MADV_DONTNEED, start, CHECKSUM_BLOCK_BYTES)  # Bounds memory.
            self.is_verified = checksum == self.checksum
        return self.is_verified


@dataclass(frozen=True)
class Artifact:
    """A stored model or result. It stays readable if its directory is saved again.

    Attributes:
        format_version: The version on disk, before migration.
        metadata: The decoded `meta.json`. Migrations edit it; loaders use `read_metadata`.
        computed: Arrays and tables that a migration computed, by file name. They override `files`.
        corpus: The model's source text, if it is available. `require_corpus` explains its absence.
    """

    path: Path
    kind: str
    format_version: int
    metadata: dict[str, Any]
    files: Mapping[str, StoredFile]
    computed: Mapping[str, Any] = field(default_factory=dict)
    corpus: "Artifact | None" = None

    def __contains__(self, schema: ArraySchema | TableSchema) -> bool:
        return schema.file_name in self.files or schema.file_name in self.computed

    def read_metadata(self, schema: type[Metadata]) -> Metadata:
        """Return `meta.json` as the struct `schema`.

        Raises:
            InputError: It does not satisfy `schema`.
        """
        try:
            return msgspec.convert(self.metadata, schema)
        except msgspec.ValidationError as error:
            fault = Message("{file} is invalid ({error})", file=METADATA_FILE, error=error)
            raise make_damage_error(self.path, fault) from error

    def read_array(self, schema: ArraySchema) -> NDArray[Any]:
        """Return the read-only array that `schema` declares.

        Raises:
            InputError: Its file is missing, corrupt, or of another type or shape.
        """
        name = schema.file_name
        array = self.computed[name] if name in self.computed else self._parse_array(name)
        is_valid = array.dtype == schema.dtype and array.ndim == schema.ndim
        self.require(is_valid, "{file} has the wrong type or shape", file=name)
        return array

    def read_table(self, schema: TableSchema) -> "pl.DataFrame":
        """Return the table that `schema` declares, with its in-memory column names.

        Raises:
            InputError: Its file is missing, corrupt, or lacks a column.
        """
        name = schema.file_name
        table = self.computed[name] if name in self.computed else self._parse_table(name)
        if schema.columns is None:
            return table
        missing = [column for column in schema.columns if column not in (*table.columns, *schema.optional)]
        self.require(not missing, "{file} lacks the columns {columns}", file=name, columns=missing)
        return table.rename(dict(schema.columns), strict=False)

    def read_bytes(self, name: str) -> memoryview:
        """Return the verified contents of the file `name`.

        Raises:
            InputError: The file is missing or corrupt.
        """
        file = self.files.get(name)
        if file is None or file.data is None:
            raise make_damage_error(self.path, Message("{file} is missing", file=name))
        self.require(file.has_valid_checksum(), "{file} has changed or is cut short", file=file.path.name)
        return memoryview(file.data)

    def get_file_path(self, name: str) -> Path:
        """Return the path of the file `name`, once `read_bytes` has verified it. A later save replaces it."""
        self.read_bytes(name)
        return self.files[name].path

    def require(self, condition: object, fault: str | Message, /, **values: object) -> None:
        """Check an invariant of the contents.

        Raises:
            InputError: `condition` is false. The error reports `fault`, with `values`, as damage.
        """
        if not condition:
            raise make_damage_error(self.path, make_message(fault, **values))

    def require_corpus(self) -> "Artifact":
        """Return `corpus`.

        Raises:
            InputError: It is not available.
        """
        if self.corpus is None:
            raise make_missing_corpus_error(self.path)
        return self.corpus

    def rename_files(self, new_names: Mapping[str, str]) -> Self:
        """Return a copy in which each file that is a key of `new_names` has its new name."""
        return replace(self, files={new_names.get(name, name): file for name, file in self.files.items()})

    def with_contents(self, contents: Mapping[Any, Any]) -> Self:
        """Return a copy with `contents`, which maps schemas to arrays, or to tables with stored names."""
        computed = {schema.file_name: value for schema, value in contents.items()}
        return replace(self, computed={**self.computed, **computed})

    def _parse_array(self, name: str) -> NDArray[Any]:
        data = self.read_bytes(name)
        header = io.BytesIO(data[:MAX_NPY_HEADER_BYTES])
        try:
            npy.read_magic(header)
            shape, is_fortran_order, dtype = npy.read_array_header_1_0(header)
            array = np.frombuffer(data, dtype, math.prod(shape), header.tell()).reshape(shape)
        except ValueError as error:
            raise make_damage_error(self.path, Message("{file} cannot be parsed", file=name)) from error
        self.require(not is_fortran_order, "{file} has the wrong type or shape", file=name)
        return array

    def _parse_table(self, name: str) -> "pl.DataFrame":
        import polars as pl

        try:
            return pl.read_parquet(bytes(self.read_bytes(name)))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise make_damage_error(self.path, Message("{file} cannot be parsed", file=name)) from error


def make_missing_corpus_error(model_path: Path | None) -> InputError:
    """Return the error for a request that needs the source text of the model stored at `model_path`."""
    if model_path is None:
        return InputError("This needs the source text, which the model did not keep", "Train it again.")
    return InputError(
        "This needs the source text in {corpus}, which is missing or belongs to another run",
        "Keep that directory beside {model}, or create the model again with its text.",
        corpus=get_corpus_path(model_path),
        model=model_path,
    )
