"""Show the library's progress on stderr."""

from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING

from jinlin.cli.console import print_status, stderr
from jinlin.core.messages import Message
from jinlin.core.progress import Reporter, Task

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

LOG_INTERVAL_SECONDS = 10


class LogReporter(Reporter):
    """Prints a progress line every `LOG_INTERVAL_SECONDS`, for a log file or a pipe."""

    def __init__(self) -> None:
        self._last_line_time = monotonic()

    def update(self, task: Task) -> None:
        if monotonic() - self._last_line_time >= LOG_INTERVAL_SECONDS:
            self._last_line_time = monotonic()
            amount = f"{task.done / task.total:.0%}" if task.total else f"{task.done:,.0f}"
            print_status(f"{task.title}: {amount} {task.detail}")

    def show_note(self, message: Message) -> None:
        print_status(message)


class ProgressBarReporter(LogReporter):
    """Shows a live bar for each running task, for a terminal."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._task_ids: dict[Task, TaskID] = {}
        self._lock = Lock()

    def update(self, task: Task) -> None:
        with self._lock:
            self._bars = self._bars or _start_bars()
            if task not in self._task_ids:
                self._task_ids[task] = self._bars.add_task(task.title, total=task.total, detail="")
            self._bars.update(self._task_ids[task], completed=task.done, total=task.total, detail=task.detail)

    def finish(self, task: Task) -> None:
        with self._lock:
            if self._bars and task in self._task_ids:
                self._bars.remove_task(self._task_ids.pop(task))
            if not self._task_ids:
                self.close()

    def close(self) -> None:
        if self._bars:
            self._bars.stop()
            self._bars = None


def _start_bars() -> "Progress":
    from rich import progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[detail]}", style="dim", markup=False),
        console=stderr,
        transient=True,
        redirect_stdout=False,
    )
    bars.start()
    return bars
