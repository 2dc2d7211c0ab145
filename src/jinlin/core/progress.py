"""Progress reporting for library code, which never prints.

The command line and the page each install a `Reporter`. With none installed, nothing is shown.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Lock

from jinlin.core.messages import Message, make_message


@dataclass(eq=False)
class Task:
    """One stage of a job. `total` is None when its size is unknown."""

    message: Message
    total: float | None
    reporter: "Reporter"
    done: float = 0
    detail: str | Message = ""
    _lock: Lock = field(default_factory=Lock, repr=False)

    @property
    def title(self) -> str:
        return str(self.message)

    def advance(self, amount: float = 1, detail: str | Message = "") -> None:
        """Add `amount` to `done`, replace the detail text if `detail` is given, and notify the reporter."""
        with self._lock:
            self.done += amount
            self.detail = detail or self.detail
        self.reporter.update(self)


class Reporter:
    """Receives progress events, from any thread. Subclasses override the events that they show."""

    def update(self, task: Task) -> None:
        """Handle the start or the progress of `task`."""

    def finish(self, task: Task) -> None:
        """Handle the end of `task`, whether it succeeded or failed."""

    def show_note(self, message: Message) -> None:
        """Handle an informational `message`."""


_NULL_REPORTER = Reporter()
_reporter = ContextVar("reporter", default=_NULL_REPORTER)


@contextmanager
def reporting(reporter: Reporter) -> Iterator[None]:
    """Send the progress events of the block to `reporter`."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


@contextmanager
def track_task(title: str | Message, total: float | None = None) -> Iterator[Task]:
    """Yield a `Task` named `title` with `total` steps, and report its start and its end."""
    task = Task(make_message(title), total, _reporter.get())
    task.advance(0)
    try:
        yield task
    finally:
        task.reporter.finish(task)


def report_note(text: str | Message, /, **values: object) -> None:
    """Report an informational message: `text` itself, or the template `text` with `values`."""
    _reporter.get().show_note(make_message(text, **values))
