"""The division of a memory limit among a job's threads."""

from dataclasses import dataclass

import psutil

from jinlin.core import progress
from jinlin.core.executors import resolve_thread_count
from jinlin.core.validation import parse_byte_size

MEGABYTE = 1_000_000
_LIBRARY_BYTES = 300 * MEGABYTE
_MIN_WORKING_BYTES = 64 * MEGABYTE
_MIN_LIMIT_BYTES = 600 * MEGABYTE
_MIN_THREAD_BYTES = 200 * MEGABYTE
_USABLE_FRACTION = 0.6
"""The allocators retain much of what one stage frees, so the next cannot use it."""


@dataclass(frozen=True)
class MemoryBudget:
    """`working_bytes` is what a job may allocate, beyond Python and the libraries."""

    working_bytes: int
    thread_count: int

    @staticmethod
    def from_limit(memory: str | int | None, threads: int | None) -> "MemoryBudget":
        """Return the budget for `memory`, such as "2GB". The default is half of this machine's memory."""
        limit = psutil.virtual_memory().total // 2 if memory is None else parse_byte_size("memory", memory)
        if limit < _MIN_LIMIT_BYTES:
            progress.report_note(
                "Python and its libraries may need up to {size} MB.", size=_MIN_LIMIT_BYTES // MEGABYTE
            )
        working_bytes = max(int(_USABLE_FRACTION * (limit - _LIBRARY_BYTES)), _MIN_WORKING_BYTES)
        max_threads = max(working_bytes // _MIN_THREAD_BYTES, 1)
        return MemoryBudget(working_bytes, min(resolve_thread_count(threads), max_threads))

    @property
    def bytes_per_thread(self) -> int:
        return self.working_bytes // self.thread_count
