"""Locks that hold across processes."""

from contextlib import AbstractContextManager
from pathlib import Path

LOCK_FILE = ".jinlin.lock"


def lock_directory(directory: Path) -> AbstractContextManager[object]:
    """Return a context manager that excludes other writers to `directory`. It is not reentrant."""
    from filelock import FileLock

    return FileLock(directory / LOCK_FILE)
