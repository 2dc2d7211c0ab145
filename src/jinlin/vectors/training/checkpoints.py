"""Save a trainer's state periodically, so that a killed run resumes."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.io.atomic import write_atomically
from jinlin.io.paths import PathLike

State = dict[str, NDArray[Any]]
"""Every array that a trainer updates in place, by name."""

MIN_INTERVAL_SECONDS = 5.0
_MAX_SAVING_FRACTION = 0.02
_MAX_LOST_FRACTION = 0.1
_FILE_PATTERNS = ("checkpoint-*.npz", ".partial-*checkpoint-*.npz")


def delete_checkpoints(directory: PathLike, keep_key: str | None = None) -> None:
    """Delete the checkpoints in `directory` but those of run `keep_key`, and the directory if it is empty."""
    for pattern in _FILE_PATTERNS:
        for path in Path(directory).glob(pattern):
            if not path.name.startswith(f"checkpoint-{keep_key}-"):
                path.unlink(missing_ok=True)
    with suppress(OSError):
        Path(directory).rmdir()


class Checkpointer:
    """The checkpoints of one run, whose stages are the main model and then each bootstrap resample.

    Args:
        directory: Where to keep them. If None, nothing is saved or restored.
        inputs: Everything that determines the run. A checkpoint of other inputs is deleted, never resumed.
    """

    def __init__(self, directory: PathLike | None, inputs: Iterable[bytes | memoryview] = ()) -> None:
        self._directory = None if directory is None else Path(directory)
        self._stage = 0
        self._start_time = monotonic()
        self._due_time = self._start_time + MIN_INTERVAL_SECONDS
        if self._directory is not None:
            if self._directory.is_file():
                raise InputError(
                    "{path} is a file, where training keeps its checkpoints", "Move it.", path=directory
                )
            digest = hashlib.sha256()
            for chunk in inputs:
                digest.update(chunk)
            self._key = digest.hexdigest()[:16]
            delete_checkpoints(self._directory, self._key)

    @property
    def is_due(self) -> bool:
        return self._directory is not None and monotonic() >= self._due_time

    def restore_state(self, state: State) -> None:
        """Overwrite the arrays of `state` from this stage's checkpoint, if there is one."""
        path = self._get_path()
        if path is None or not path.exists():
            return
        try:
            with path.open("rb") as file, np.load(file) as stored:
                arrays = {name: stored[name] for name in state}
        except (BadZipFile, EOFError, KeyError, ValueError):
            progress.report_note("The checkpoint {path} is damaged, so that stage restarts.", path=path)
            return
        for name, array in state.items():
            array[...] = arrays[name]
        progress.report_note("Resuming from the checkpoint {path}.", path=path)

    def save_state(self, state: State) -> None:
        """Save `state` as this stage's checkpoint, and schedule the next."""
        if (path := self._get_path()) is None:
            return
        save_start = monotonic()
        with write_atomically(path) as temporary:
            np.savez(temporary, allow_pickle=False, **state)
        now = monotonic()
        self._due_time = now + max(
            MIN_INTERVAL_SECONDS,
            (now - save_start) / _MAX_SAVING_FRACTION,
            (now - self._start_time) * _MAX_LOST_FRACTION,
        )

    def finish_stage(self, state: State) -> None:
        """Save the final `state`, unless the run is still too short to resume, and start the next stage."""
        if monotonic() >= self._start_time + MIN_INTERVAL_SECONDS:
            self.save_state(state)
        self._stage += 1

    def _get_path(self) -> Path | None:
        return self._directory and self._directory / f"checkpoint-{self._key}-{self._stage}.npz"
