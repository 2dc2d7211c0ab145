"""Resolve input paths, and classify files by suffix."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TypeGuard

from jinlin.core.errors import InputError

PathLike = str | os.PathLike[str]

STDIN = Path("-")
METADATA_FILE = "meta.json"
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (".json", *JSON_LINES_SUFFIXES)
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES)


def is_path(source: object) -> TypeGuard[PathLike]:
    """Return whether `source` is a string or a path object."""
    return isinstance(source, str | os.PathLike)


def get_format_suffix(path: PathLike) -> str:
    """Return the lower-case suffix of `path` under any compression: `.xml` for `Cohort.XML.gz`."""
    name = Path(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSION_SUFFIXES else name).suffix


def get_corpus_path(model_path: PathLike) -> Path:
    """Return the sibling directory `NAME.corpus` of the model at `model_path`."""
    path = Path(model_path)
    if path.is_symlink() or path.name in ("", ".."):
        path = path.resolve()
    return path.with_name(f"{path.name}.corpus")


def require_file(path: PathLike) -> Path:
    """Return `path`, which must be an existing file or `-`.

    Raises:
        InputError: It is a directory, or does not exist.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError("{path} is a directory", "Name a file inside it.", path=path)
    if path != STDIN and not path.exists():
        raise InputError("{path} does not exist", "Check the path and its spelling.", path=path)
    return path


def find_files(paths: PathLike | Iterable[PathLike], formats: Collection[str] | None = None) -> list[Path]:
    """Return each file in `paths`, and in name order the files under each directory in it.

    Args:
        paths: Files and directories. Hidden files and stored models inside a directory are skipped.
        formats: The suffixes to select inside a directory. Defaults to all.

    Raises:
        InputError: A path does not exist, or a directory has no such file.
    """
    files: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            files.append(require_file(path))
            continue
        selected = [
            file for file in _walk_files(path) if formats is None or get_format_suffix(file) in formats
        ]
        if not selected:
            raise InputError(
                "{path} holds no {pattern} files",
                "Name the files, or the directory that holds them.",
                path=path,
                pattern=sorted(formats or ["*"]),
            )
        files += selected
    return files


def _walk_files(directory: Path) -> Iterator[Path]:
    has_metadata = (directory / METADATA_FILE).exists()
    if has_metadata and any(file.suffix in (".npy", ".parquet") for file in directory.iterdir()):
        return
    for entry in sorted(directory.iterdir()):
        if entry.name.startswith((".", "~$")) or entry.name == METADATA_FILE:
            continue
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            yield from _walk_files(entry)
