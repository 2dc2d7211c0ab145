"""Write outputs atomically, and never over an input."""

import os
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from xopen import xopen

from jinlin.core.errors import InputError
from jinlin.io.paths import PathLike

Result = TypeVar("Result")

RETRY_DELAYS_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 1.0)


def check_output(output: PathLike | None, inputs: Iterable[object] = ()) -> None:
    """Check, before any long work, that `output` can be written and is none of `inputs`.

    Args:
        output: The file or directory. None is standard output.
        inputs: Items that are not paths are skipped. A file inside an input directory counts as an input.

    Raises:
        InputError: `output` is not writable, is open in another program, or is an input.
    """
    if output is None:
        return
    output = Path(output)
    parent = next(directory for directory in output.absolute().parents if directory.exists())
    if not _is_stream(output) and not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(
            "{output} cannot be written, as {parent} is not a writable directory",
            "Choose another output path.",
            parameter="output",
            output=output,
            parent=parent,
        )
    for source in inputs:
        if isinstance(source, str | os.PathLike) and _would_overwrite(output, Path(source)):
            raise InputError(
                "Writing {output} would overwrite the input {source}",
                "Choose another output path.",
                parameter="output",
                output=output,
                source=source,
            )
    if output.is_file():
        _refuse_open_file(output)


def _refuse_open_file(path: Path) -> None:
    # Excel and LibreOffice mark an open document with a lock file, and overwrite it when they save.
    for lock_file in (path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#")):
        if os.path.lexists(lock_file):
            raise InputError(
                "{path} is open in a spreadsheet",
                "Close it, or choose another output path. If it is closed already, delete {lock_file}.",
                parameter="output",
                path=path,
                lock_file=lock_file,
            )
    if os.name == "nt":
        try:
            path.rename(path)  # Needs the same access as replacing it.
        except PermissionError as error:
            raise _make_in_use_error(path) from error


def _make_in_use_error(path: Path) -> InputError:
    return InputError(
        "{path} is open in another program, or is read-only",
        "Close it, or choose another output path.",
        parameter="output",
        path=path,
    )


def _would_overwrite(output: Path, source: Path) -> bool:
    if not (output.exists() and os.path.exists(source)) or _is_stream(output):  # noqa: PTH110
        return False
    return output.samefile(source) or (output.is_file() and source.resolve() in output.resolve().parents)


def _is_stream(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def make_temporary_path(path: Path) -> Path:
    """Return an unused hidden path beside `path`, so that renaming it to `path` is atomic."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".partial-{secrets.token_hex(4)}-{path.name[-40:]}")


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the suffix of `path`, which replaces `path` if the block succeeds.

    Raises:
        InputError: `path` is a directory, or is open in another program.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(
            "{path} is a directory", "Give a file name for the output.", parameter="output", path=path
        )
    if _is_stream(path):
        yield path
        return
    path = path.resolve()
    temporary = make_temporary_path(path)
    try:
        yield temporary
        if path.exists() and os.name != "nt":
            temporary.chmod(path.stat().st_mode)
        try:
            retry_while_locked(partial(temporary.replace, path))
        except PermissionError as error:
            raise _make_in_use_error(path) from error
    finally:
        temporary.unlink(missing_ok=True)


def retry_while_locked(operation: Callable[[], Result]) -> Result:
    """Return the result of `operation`, retrying a `PermissionError` briefly.

    On Windows, a reader such as a virus scanner blocks a file's replacement, and a replacement its readers.
    """
    for delay in RETRY_DELAYS_SECONDS:
        with suppress(PermissionError):
            return operation()
        time.sleep(delay)
    return operation()


def write_bytes(blocks: Iterable[bytes], path: PathLike) -> None:
    """Write `blocks` to `path` atomically, compressed if its suffix says so."""
    with write_atomically(path) as temporary, xopen(temporary, "wb", threads=0) as file:
        file.writelines(blocks)
