"""Store a download's finished requests beside its output, so that an interrupted run can resume.

The store is an SQLite file: each entry is whole or absent after a kill, and one run at a time holds it.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from jinlin.core import progress
from jinlin.core.errors import InputError, JinlinError

# In exclusive mode the first write takes a lock that lasts until the connection closes.
_OPEN_SCRIPT = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS calls (call TEXT PRIMARY KEY, result TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS attachments (call TEXT PRIMARY KEY, data BLOB NOT NULL);
COMMIT;
"""


class CheckpointStore:
    """Results by request. Both are JSON values, and must hold no API key."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM calls").fetchone()[0])

    def get_or_compute(self, request: object, compute_result: Callable[[], object]) -> Any:
        """Return the stored result of `request`, or else store that of `compute_result` unless it is None."""
        key = json.dumps(request)
        if stored := self._database.execute("SELECT result FROM calls WHERE call = ?", [key]).fetchone():
            return json.loads(stored[0])
        with self._database:
            if (result := compute_result()) is None:
                return None
            text = json.dumps(result)
            self._database.execute("INSERT INTO calls VALUES (?, ?)", [key, text])
        return json.loads(text)

    def put_attachment(self, request: object, data: bytes) -> None:
        """Store `data` with the result of `request`. Call it inside `compute_result`."""
        self._database.execute("INSERT INTO attachments VALUES (?, ?)", [json.dumps(request), data])

    def get_attachment(self, request: object) -> bytes:
        """Return the bytes stored with the result of `request`."""
        rows = self._database.execute("SELECT data FROM attachments WHERE call = ?", [json.dumps(request)])
        return bytes(rows.fetchone()[0])

    def clear(self) -> None:
        """Delete every entry, so that the next run starts again."""
        self._database.executescript("BEGIN; DELETE FROM calls; DELETE FROM attachments; COMMIT;")


@contextmanager
def open_checkpoints(output: Path) -> Iterator[CheckpointStore]:
    """Yield the checkpoints of the download to `output`. They are deleted once the block succeeds.

    Raises:
        JinlinError: Another run holds them, or their file is damaged or cannot be written.
    """
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    path = output.with_name(f".{output.name}.fetching")
    can_delete = False
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(_OPEN_SCRIPT)
            checkpoints = CheckpointStore(database)
            if count := len(checkpoints):
                progress.report_note(
                    "Resuming from {path}, which holds {count:,} finished calls.", path=path, count=count
                )
            try:
                yield checkpoints
                can_delete = True
            finally:
                can_delete = can_delete or not checkpoints
    except sqlite3.Error as error:
        raise _convert_error(error, path) from error
    finally:
        if can_delete:
            path.unlink(missing_ok=True)


def _convert_error(error: sqlite3.Error, path: Path) -> JinlinError:
    if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
        return InputError(
            "Another fetch to the same output holds {path}",
            "Wait for it, or choose another output path.",
            parameter="output",
            path=path,
        )
    if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return InputError("{path} is damaged", "Remove it to start the fetch again.", path=path)
    return JinlinError(
        "{path} cannot be written: {error}",
        "Free some disk space, and run the same command again.",
        path=path,
        error=error,
    )
