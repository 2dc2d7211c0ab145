"""The directory that a server works in. Nothing outside it is read or written."""

import gc
import os
import re
import shutil
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count, islice
from pathlib import Path, PureWindowsPath
from threading import Lock, Thread
from typing import Any, Protocol

from jinlin.artifacts.store import read_header
from jinlin.core.errors import InputError, JinlinError
from jinlin.io.atomic import make_temporary_path
from jinlin.io.paths import METADATA_FILE, PathLike, get_corpus_path
from jinlin.services.entries import ENTRY_KINDS, Entry, read_entry
from jinlin.services.errors import ConflictError, NotFoundError

MAX_DEPTH = 3
MAX_LISTED_PATHS = 500
MAX_CACHED_MODELS = 8
MAX_NAME_LENGTH = 80
_IGNORED_DIRECTORIES = ("node_modules", "site-packages", "__pycache__")
_FORBIDDEN_CHARACTER_PATTERN = re.compile(r'[\0-\x1f<>:"|?*/\\]')

Fingerprint = tuple[object, ...]


class Saveable(Protocol):
    def save(self, path: PathLike) -> None: ...


class Workspace:
    """The models, results and input files under `root`. A name is a POSIX path relative to `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.write_lock = Lock()
        self._load_locks = defaultdict[Path, Lock](Lock)
        self._cache_lock = Lock()
        self._models = OrderedDict[Path, tuple[Fingerprint, Any]]()
        # The fingerprint is part of the key, so that a new save shows at once.
        self._read_entry = lru_cache(MAX_LISTED_PATHS)(lambda path, _: read_entry(path, self.get_name(path)))

    def resolve_path(self, name: str) -> Path:
        """Return the absolute path of `name`.

        Raises:
            NotFoundError: The path is outside the workspace.
        """
        with suppress(OSError, ValueError):
            path = (self.root / name).resolve()
            if path.is_relative_to(self.root):
                return path
        raise NotFoundError("{name} is outside the served directory", name=name)

    def resolve_input(self, name: str) -> Path:
        """Return the absolute path of the existing file or directory `name`.

        Raises:
            InputError: `name` is empty.
            NotFoundError: It does not exist, or it or a link inside it leads out of the workspace.
        """
        if not name:
            raise InputError("No file was given", "Choose a file, or upload one.")
        path = self.resolve_path(name)
        if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long.
            raise NotFoundError("There is no file called {name} here", name=name)
        for link in filter(Path.is_symlink, path.rglob("*")):
            self.resolve_path(self.get_name(link))
        return path

    def get_name(self, path: Path) -> str:
        """Return the name of the absolute `path`."""
        return path.relative_to(self.root).as_posix()

    def relativize_paths(self, text: str) -> str:
        """Return `text` with the paths in it relative to the workspace."""
        return text.replace(f"{self.root}{os.sep}", "")

    def list_entries(self, kinds: Collection[str] | None = None) -> list[Entry]:
        """Return the stored models and results: all of them, or the undamaged ones of `kinds`."""
        directories = (path for path, is_entry in self._walk_directory(self.root, MAX_DEPTH) if is_entry)
        entries = [
            self._read_entry(path, _compute_fingerprint(path))
            for path in islice(directories, MAX_LISTED_PATHS)
        ]
        return [entry for entry in entries if kinds is None or entry.kind in kinds]

    def list_files(self) -> list[str]:
        """Return the names of the files that are not part of a stored model or result."""
        files = (path for path, is_entry in self._walk_directory(self.root, MAX_DEPTH) if not is_entry)
        return list(map(self.get_name, islice(files, MAX_LISTED_PATHS)))

    def get_entry(self, name: str) -> Entry:
        """Return the stored model or result `name`.

        Raises:
            NotFoundError: There is none.
        """
        path = self.resolve_path(name)
        if not os.path.isfile(path / METADATA_FILE):  # noqa: PTH113 - as in resolve_input.
            raise NotFoundError("There is no model or result called {name} here", parameter="name", name=name)
        return self._read_entry(path, _compute_fingerprint(path))

    def open_model(self, name: str, kinds: Collection[str]) -> Any:
        """Return the loaded model or result `name`. It is cached until its directory is saved again.

        Raises:
            NotFoundError: There is none.
            InputError: It is damaged, or its kind is not among `kinds`.
        """
        entry, path = self.get_entry(name), self.resolve_path(name)
        if entry.error:
            raise entry.error.with_traceback(None)
        if entry.kind not in kinds:
            raise InputError(
                "{name} is a {actual} directory",
                "This needs one of: {expected}.",
                name=name,
                parameter="name",
                actual=entry.kind,
                expected=kinds,
            )
        with self._load_locks[path]:
            fingerprint = (_compute_fingerprint(path), _compute_fingerprint(get_corpus_path(path)))
            cached_fingerprint, model = self._models.get(path, (None, None))
            if cached_fingerprint != fingerprint:
                model = ENTRY_KINDS[entry.kind].load(path)
                Thread(target=_warm_model, args=[entry.kind, model], daemon=True).start()
            with self._cache_lock:
                self._models[path] = fingerprint, model
                self._models.move_to_end(path)
                if len(self._models) > MAX_CACHED_MODELS:
                    self._models.popitem(last=False)
        return model

    def check_new_name(self, name: str, directory: Path | None = None) -> None:
        """Check that a new result in `directory`, by default the root, can be called `name`.

        Raises:
            InputError: `name` is not a portable directory name, or is in use.
        """
        if name != sanitize_name(name) or name.endswith(".corpus"):
            raise InputError(
                "{name!r} cannot be the name of a result",
                "Use at most {limit} letters, digits, spaces, hyphens or underscores.",
                name=name,
                limit=MAX_NAME_LENGTH,
            )
        if _is_in_use((directory or self.root) / name):
            raise InputError("The name {name} is in use", "Choose another name.", name=name)

    def save_result(self, result: Saveable, name: str) -> str:
        """Save `result` as `name`, with a number appended if that is in use, and return the final name."""
        with self.write_lock:
            path = next(path for path in iter_numbered_paths(self.root, name) if not _is_in_use(path))
            result.save(path)
        return self.get_name(path)

    def list_companions(self, name: str) -> list[str]:
        """Return what belongs to the entry `name` besides its stored files, such as decisions."""
        path, *corpus = self._list_entry_directories(name)
        stored_names = {METADATA_FILE}
        with suppress(InputError):
            stored_names.update(read_header(path)[0].files)
        extras = [
            file for file in sorted(path.iterdir()) if file.name not in stored_names and file.name[0] != "."
        ]
        return list(map(self.get_name, [*extras, *corpus]))

    def rename_entry(self, name: str, new_name: str) -> str:
        """Rename the entry `name` and its corpus within their parent directory, and return the full new name.

        Raises:
            InputError: `new_name` is invalid or in use, or another program has the files open.
        """
        with self.write_lock:
            directories = self._list_entry_directories(name)
            target = directories[0].parent / new_name
            if new_name != directories[0].name:
                self.check_new_name(new_name, directories[0].parent)
                self._move_directories(
                    dict(zip(directories, (target, get_corpus_path(target)), strict=False))
                )
        return self.get_name(target)

    def delete_entry(self, name: str) -> None:
        """Delete the entry `name` and its corpus.

        Raises:
            InputError: Another program has the files open. Nothing was deleted.
        """
        with self.write_lock:
            moves = {path: make_temporary_path(path) for path in self._list_entry_directories(name)}
            self._move_directories(moves)
        for path in moves.values():
            shutil.rmtree(path)

    def _list_entry_directories(self, name: str) -> list[Path]:
        path = self.resolve_path(self.get_entry(name).name)
        if path == self.root:
            raise InputError("The served directory itself cannot be renamed or deleted")
        return [path, get_corpus_path(path)] if (get_corpus_path(path) / METADATA_FILE).is_file() else [path]

    def _move_directories(self, moves: dict[Path, Path]) -> None:
        """Rename each source directory to its target: all of them, or none."""
        with self._cache_lock:
            for source in moves:
                self._models.pop(source, None)
        gc.collect()  # Windows cannot move a directory while this process has one of its files mapped.
        moved: list[Path] = []
        try:
            for source, target in moves.items():
                source.rename(target)
                moved.append(source)
        except PermissionError as error:
            for source in moved:
                moves[source].rename(source)
            raise ConflictError(
                "{path} is read-only, or open in another program",
                "Close that program, and retry.",
                path=error.filename,
            ) from error

    def _walk_directory(self, directory: Path, depth: int) -> Iterator[tuple[Path, bool]]:
        """Yield `(path, is_entry)` for each stored directory, and for each file outside of those."""
        with suppress(OSError):
            if (directory / METADATA_FILE).is_file():
                if not (
                    directory.suffix == ".corpus" and (directory.with_suffix("") / METADATA_FILE).is_file()
                ):
                    yield directory, True
                return
            for item in sorted(os.scandir(directory), key=lambda item: item.name):
                path = Path(item)
                if (
                    item.name.startswith((".", "~$"))
                    or item.name in _IGNORED_DIRECTORIES
                    or not item.name.isprintable()
                ):
                    continue
                if item.is_symlink() and not path.resolve().is_relative_to(self.root):
                    continue
                if item.is_file():
                    yield path, False
                elif item.is_dir() and depth:
                    yield from self._walk_directory(path, depth - 1)


def sanitize_name(name: str) -> str:
    """Return the last component of `name`, as a file name that is valid on every platform."""
    last_component = re.split(r"[/\\]", name)[-1]
    safe_name = (
        _FORBIDDEN_CHARACTER_PATTERN.sub("_", last_component)[-MAX_NAME_LENGTH:].strip(". ") or "unnamed"
    )
    return f"_{safe_name}" if PureWindowsPath(safe_name).is_reserved() else safe_name


def iter_numbered_paths(directory: Path, name: str) -> Iterator[Path]:
    """Yield paths in `directory` for `name`, without end: `a.csv`, `a-2.csv`, `a-3.csv` and so on."""
    stem, dot, suffixes = sanitize_name(name).partition(".")
    yield directory / f"{stem}{dot}{suffixes}"
    yield from (directory / f"{stem}-{number}{dot}{suffixes}" for number in count(2))


def _is_in_use(path: Path) -> bool:
    return os.path.lexists(path) or os.path.lexists(get_corpus_path(path))


def _warm_model(kind: str, model: object) -> None:
    with suppress(JinlinError):  # The request that needs a missing or damaged part reports it.
        ENTRY_KINDS[kind].warm(model)


def _compute_fingerprint(directory: Path) -> Fingerprint:
    """Return a value that changes with any stored file. Decisions and corrections do not count."""
    fingerprint = []
    with suppress(FileNotFoundError, NotADirectoryError):
        for item in os.scandir(directory):
            if not item.name.startswith((".", "~$")) and not item.name.endswith((".csv", ".txt")):
                status = item.stat(follow_symlinks=False)
                fingerprint.append((item.name, status.st_size, status.st_mtime_ns))
    return tuple(sorted(fingerprint))
