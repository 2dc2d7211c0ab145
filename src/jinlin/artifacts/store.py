"""Load and save artifacts: directories of `meta.json`, `.npy` arrays and Parquet tables.

A save over an existing directory happens inside it, so its mode and the user's own files are untouched.
The new files first go to `pending-REVISION/`, and replacing `meta.json` commits them. They then move to
their final names. Readers look in the pending directory first, so a save is complete even if it is
killed after the commit, or if Windows refuses to replace a file that another reader has mapped.
"""

import hashlib
import io
import json
import mmap
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32

from jinlin import __version__
from jinlin.artifacts.artifact import CHECKSUM_BLOCK_BYTES, Artifact, StoredFile, make_damage_error
from jinlin.artifacts.migrations import migrate_artifact
from jinlin.artifacts.schemas import FORMAT_VERSION, ArraySchema, Header, TableSchema
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.io.arrays import write_array
from jinlin.io.atomic import check_output, make_temporary_path, retry_while_locked, write_atomically
from jinlin.io.locks import LOCK_FILE, lock_directory
from jinlin.io.paths import METADATA_FILE, PathLike, get_corpus_path

if TYPE_CHECKING:
    import polars as pl

MIN_MAPPED_BYTES = 1 << 22
PENDING_PREFIX = "pending-"
CORPUS_KINDS = {"words": "words-corpus", "vectors": "vectors-corpus"}


@dataclass(frozen=True)
class Contents:
    """What to save. `files` maps other file names to their bytes, or to a path to copy."""

    metadata: msgspec.Struct | Mapping[str, Any]
    arrays: Mapping[ArraySchema, NDArray[Any]] = field(default_factory=dict)
    tables: "Mapping[TableSchema, pl.DataFrame]" = field(default_factory=dict)
    files: Mapping[str, bytes | memoryview | Path] = field(default_factory=dict)


def read_header(path: PathLike, kind: str | None = None) -> tuple[Header, dict[str, Any]]:
    """Return the header and the whole unmigrated `meta.json` of the artifact at `path`.

    Raises:
        InputError: `path` is not an artifact, is not of `kind`, has a newer format, or is damaged.
    """
    path = Path(path)
    if not path.exists():
        raise InputError("{path} does not exist", "Check the path and its spelling.", path=path)
    if not (path / METADATA_FILE).is_file():
        raise InputError(
            "{path} is not a directory that jinlin wrote", "Name a saved model or result.", path=path
        )
    try:
        metadata = json.loads(retry_while_locked((path / METADATA_FILE).read_bytes))
        version = msgspec.convert(metadata, _Version).format_version
        header = msgspec.convert(metadata, Header) if version <= FORMAT_VERSION else None
    except (ValueError, RecursionError) as error:
        raise make_damage_error(path, Message("{file} cannot be parsed", file=METADATA_FILE)) from error
    if header is None:
        raise InputError(
            "{path} was written by a newer jinlin, in format {version}",
            "Upgrade jinlin.",
            path=path,
            version=version,
        )
    if any(Path(name).name != name for name in (*header.files, *header.obsolete_files, header.revision)):
        raise make_damage_error(path, Message("{file} lists a path outside it", file=METADATA_FILE))
    if kind not in (None, header.kind):
        raise InputError(
            "{path} is a {actual} directory",
            "This needs a {expected} directory.",
            path=path,
            actual=header.kind,
            expected=kind,
        )
    return header, metadata


class _Version(msgspec.Struct):
    format_version: int


def load_artifact(path: PathLike, kind: str | None = None) -> Artifact:
    """Open the artifact at `path` with its sibling corpus, and migrate it to the current format.

    Raises:
        InputError: As `read_header`.
    """
    path = Path(path)
    _restore_interrupted_save(path)
    header, artifact = _open_snapshot(path, kind)
    if header.corpus_revision and (get_corpus_path(path) / METADATA_FILE).is_file():
        corpus_header, corpus = _open_snapshot(get_corpus_path(path), None)
        if corpus_header.revision == header.corpus_revision:
            artifact = replace(artifact, corpus=migrate_artifact(corpus))
    return migrate_artifact(artifact)


def _restore_interrupted_save(path: Path) -> None:
    """A killed save in format 1 could leave the directory under a hidden name."""
    previous = path.parent / f".previous-{path.name}"
    if not path.exists() and previous.is_dir():
        previous.rename(path)


def _open_snapshot(path: Path, kind: str | None) -> tuple[Header, Artifact]:
    header, metadata = read_header(path, kind)
    while True:
        files = {name: _open_file(path, header, name) for name in header.files}
        latest_header, latest_metadata = read_header(path, kind)
        if latest_header.revision == header.revision:
            return header, Artifact(path, header.kind, header.format_version, metadata, files)
        header, metadata = latest_header, latest_metadata  # A concurrent save committed meanwhile.


def _open_file(directory: Path, header: Header, name: str) -> StoredFile:
    # Windows cannot delete a mapped file, and upgrading an older model must delete its text.
    can_map = os.name != "nt" or header.format_version == FORMAT_VERSION
    for path in (directory / f"{PENDING_PREFIX}{header.revision}" / name, directory / name):
        with (
            suppress(FileNotFoundError, IsADirectoryError),
            retry_while_locked(partial(io.FileIO, path)) as file,
        ):
            if can_map and os.fstat(file.fileno()).st_size >= MIN_MAPPED_BYTES:
                mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                return StoredFile(path, mapping, header.files[name])
            return StoredFile(path, file.read(), header.files[name])
    return StoredFile(directory / name, None, header.files[name])


def check_target(path: PathLike, kind: str) -> None:
    """Check, before any long work, that an artifact of `kind` and its corpus can be saved at `path`.

    Raises:
        InputError: The location is not writable, or holds something else.
    """
    check_output(path)
    _restore_interrupted_save(Path(path))
    _read_replaced_header(Path(path), kind)
    if kind in CORPUS_KINDS:
        _read_replaced_header(get_corpus_path(path), CORPUS_KINDS[kind])


def _read_replaced_header(path: Path, kind: str) -> Header | None:
    if not path.exists():
        return None
    if path.is_dir() and all(
        entry.name == LOCK_FILE or entry.name.startswith((PENDING_PREFIX, ".partial-"))
        for entry in path.iterdir()
    ):
        return None
    try:
        return read_header(path, kind)[0]
    except InputError as error:
        raise InputError(
            "{path} exists and is not a {kind} directory that jinlin can replace",
            "Choose another output path, or remove it yourself.",
            parameter="output",
            path=path,
            kind=kind,
        ) from error


def save_artifact(path: PathLike, kind: str, contents: Contents, corpus: Contents | None = None) -> None:
    """Save an artifact atomically, replacing any earlier one of the same kind.

    Args:
        path: The directory.
        kind: The artifact's kind.
        contents: What the directory holds.
        corpus: What the sibling `NAME.corpus` holds. If None, the replaced model's corpus is deleted.

    Raises:
        InputError: As `check_target`.
    """
    check_target(path, kind)
    corpus_path = get_corpus_path(path)
    earlier = _read_replaced_header(Path(path), kind)
    with ExitStack() as stack:
        staged = [stack.enter_context(_StagedArtifact(Path(path), kind))]
        corpus_revision = ""
        if corpus is not None:
            staged.append(stack.enter_context(_StagedArtifact(corpus_path, CORPUS_KINDS[kind])))
            _write_contents(staged[1].directory, corpus)
            corpus_revision = staged[1].build_header(corpus.metadata)
        _write_contents(staged[0].directory, contents)
        staged[0].build_header(contents.metadata, corpus_revision)
        for artifact in reversed(staged):
            artifact.commit_files()
    if corpus is None and earlier and earlier.corpus_revision:
        _delete_corpus(corpus_path, earlier.corpus_revision)


@contextmanager
def stage_artifact(path: PathLike, kind: str, metadata: msgspec.Struct | Mapping[str, Any]) -> Iterator[Path]:
    """Yield an empty directory, whose files are saved at `path` with `metadata` if the block succeeds.

    Raises:
        InputError: As `check_target`.
    """
    check_target(path, kind)
    with _StagedArtifact(Path(path), kind) as staged:
        yield staged.directory
        staged.build_header(metadata)
        staged.commit_files()


def _write_contents(directory: Path, contents: Contents) -> None:
    for array_schema, array in contents.arrays.items():
        if array.dtype != array_schema.dtype or array.ndim != array_schema.ndim:
            raise TypeError(f"{array_schema} does not declare a {array.ndim}-dimensional {array.dtype} array")
        write_array(array, directory / array_schema.file_name)
    for table_schema, table in contents.tables.items():
        if table_schema.columns is not None:
            stored_names = {name: stored for stored, name in table_schema.columns.items()}
            table = table.rename({name: stored_names[name] for name in table.columns})
        table.write_parquet(buffer := io.BytesIO())  # polars would report a full disk as its own error.
        (directory / table_schema.file_name).write_bytes(buffer.getbuffer())
    for name, source in contents.files.items():
        if isinstance(source, Path):
            shutil.copyfile(source, directory / name)
        else:
            (directory / name).write_bytes(source)


class _StagedArtifact:
    """A temporary directory beside `path`, which is deleted on exit unless it was committed."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path = path.resolve()
        self.kind = kind
        self.directory = make_temporary_path(self.path)

    def __enter__(self) -> "_StagedArtifact":
        # An existing directory may be private, and so must its staged files be.
        self.directory.mkdir(self.path.stat().st_mode if self.path.exists() else 0o777)
        return self

    def __exit__(self, *exception: object) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)

    def build_header(self, metadata: object, corpus_revision: str = "") -> str:
        """Compute the checksums of the staged files, and return the revision."""
        files = {file.name: _compute_checksum(file) for file in sorted(self.directory.iterdir())}
        self.metadata = msgspec.to_builtins(metadata)
        digest = hashlib.sha256(json.dumps([self.metadata, files, corpus_revision]).encode())
        self.header = Header(
            kind=self.kind,
            format_version=FORMAT_VERSION,
            jinlin=__version__,
            files=files,
            revision=digest.hexdigest()[:16],
            corpus_revision=corpus_revision,
        )
        return self.header.revision

    def commit_files(self) -> None:
        """Make the staged files the contents of `path`."""
        if not self.path.exists():
            self._write_metadata(self.directory)
            with suppress(OSError):  # A concurrent save created `path` first.
                self.directory.rename(self.path)
                return
        with lock_directory(self.path):
            self._replace_files()

    def _replace_files(self) -> None:
        earlier = _read_replaced_header(self.path, self.kind)
        earlier_files = [*earlier.files, *earlier.obsolete_files] if earlier else []
        pending = self.path / f"{PENDING_PREFIX}{self.header.revision}"
        pending.mkdir(exist_ok=True)
        for name in self.header.files:
            if not (pending / name).exists():
                (self.directory / name).rename(pending / name)
        self.header.obsolete_files = [name for name in earlier_files if name not in self.header.files]
        self._write_metadata(self.path)

        for name in self.header.files:
            with suppress(PermissionError):
                (pending / name).replace(self.path / name)
        with suppress(OSError):
            pending.rmdir()
        for stale in self.path.glob(f"{PENDING_PREFIX}{'[0-9a-f]' * len(self.header.revision)}"):
            if stale != pending:
                shutil.rmtree(stale, ignore_errors=True)
        if self.header.obsolete_files:
            self.header.obsolete_files = _delete_files(self.path, self.header.obsolete_files)
            self._write_metadata(self.path)

    def _write_metadata(self, directory: Path) -> None:
        header = msgspec.to_builtins(self.header)
        files = header.pop("files")
        text = json.dumps({**header, **self.metadata, "files": files}, indent=2, ensure_ascii=False)
        with write_atomically(directory / METADATA_FILE) as temporary:
            # A file name that is not valid Unicode is written as a JSON escape.
            temporary.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def _delete_corpus(path: Path, revision: str) -> None:
    """Delete jinlin's files from the corpus at `path`, if it has `revision`."""
    with suppress(InputError, OSError):
        header, _ = read_header(path)
        if header.revision == revision and not _delete_files(path, [*header.files, *header.obsolete_files]):
            _delete_files(path, [METADATA_FILE, LOCK_FILE])
            path.rmdir()


def _delete_files(directory: Path, names: list[str]) -> list[str]:
    """Delete the files `names`, and return those that another process has open."""
    for name in names:
        with suppress(PermissionError):
            (directory / name).unlink(missing_ok=True)
    return [name for name in names if (directory / name).exists()]


def _compute_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(CHECKSUM_BLOCK_BYTES):
            checksum = crc32(block, checksum)
    return checksum
