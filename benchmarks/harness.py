"""The interface of a benchmark case: its registration, its context and its result table."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.processes import ALL_CORES, Command, Measurement, is_jinlin_command, measure_process

QUICK_CHARACTER_COUNT = 2_000_000

Row = dict[str, object]


class MissingDatasetError(Exception):
    """The data directory lacks a file that a case reads."""


@dataclass(frozen=True)
class ResultTable:
    """A section of docs/benchmarks.md. Each row maps column headings to formatted cells."""

    title: str
    method: str
    rows: list[Row]

    def to_markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        cells = [[row.get(column, "") for column in columns] for row in self.rows]
        lines = [
            "| " + " | ".join(map(str, line)) + " |" for line in [columns, ["---"] * len(columns), *cells]
        ]
        return "\n".join([f"### {self.title}", "", self.method, "", *lines, ""])


@dataclass(frozen=True)
class CaseContext:
    """The directories and options of one run of a case.

    Attributes:
        work_directory: An empty temporary directory.
        data_directory: The root of the real data sets.
        quick: Whether to use small inputs, only to check that the case runs.
        with_peers: Whether to run the peers. If false, the case runs jinlin alone.
        jinlin_measurements: Every jinlin command that `measure` ran, by label, for `--baseline`.
    """

    work_directory: Path
    data_directory: Path
    quick: bool = False
    with_peers: bool = True
    jinlin_measurements: dict[str, Measurement] = field(default_factory=dict)

    def get_dataset(self, relative_path: str) -> Path:
        """Return a file or directory under `data_directory`, or raise `MissingDatasetError`."""
        path = self.data_directory / relative_path
        if not path.exists():
            raise MissingDatasetError(f"{path} does not exist. Set --data to the directory of the data sets.")
        return path

    def write_text(self, name: str, text: str) -> Path:
        """Write `text` as UTF-8 to the file `name` in `work_directory`, and return its path."""
        path = self.work_directory / name
        path.write_text(text, encoding="utf-8")
        return path

    def decompress_dataset(self, relative_path: str) -> Path:
        """Write a gzipped data set as plain text, which every peer can read. `quick` truncates it."""
        archive = self.get_dataset(relative_path)
        text = gzip.decompress(archive.read_bytes()).decode()
        return self.write_text(archive.stem, text[:QUICK_CHARACTER_COUNT] if self.quick else text)

    def measure(
        self, command: Command, core_count: int = ALL_CORES, repeat_count: int = 1, **environment: str
    ) -> Measurement:
        """Run `command` as a whole process, and return the fastest run.

        Args:
            command: From `build_jinlin_command` or `build_peer_command`.
            core_count: The number of cores to which the process is pinned.
            repeat_count: The number of runs. The first may compile kernels and fill file caches.
            environment: Additional environment variables.

        Raises:
            RuntimeError: If the process exits with a non-zero code.
        """
        runs = [measure_process(command, core_count, environment) for _ in range(repeat_count)]
        fastest = min(runs, key=lambda run: run.seconds)
        if is_jinlin_command(command):
            self.jinlin_measurements[self._build_label(command, core_count)] = fastest
        return fastest

    def compare_with_peer(
        self,
        jinlin_command: Command,
        peer_command: Command,
        core_count: int = ALL_CORES,
        repeat_count: int = 1,
    ) -> Row:
        """Measure both commands, and return their row. jinlin runs at least twice, as it may compile."""
        jinlin_run = self.measure(jinlin_command, core_count, max(repeat_count, 2))
        peer_run = self.measure(peer_command, core_count, repeat_count) if self.with_peers else None
        return build_comparison_row(jinlin_run, peer_run, core_count)

    def _build_label(self, command: Command, core_count: int) -> str:
        """Return a label that is unique in this run, and equal in a run against another checkout."""
        arguments = " ".join(map(str, command[3:]))
        for directory in (self.work_directory, self.data_directory):
            arguments = arguments.replace(f"{directory}/", "").replace(str(directory), ".")
        label = f"`{arguments}`, cores: {core_count}"
        earlier_count = sum(key.partition(", run ")[0] == label for key in self.jinlin_measurements)
        return f"{label}, run {earlier_count + 1}" if earlier_count else label


def build_comparison_row(jinlin_run: Measurement, peer_run: Measurement | None, core_count: int) -> Row:
    """Return the cells that compare jinlin with a peer. `peer_run` is None if the peer was not run."""
    row: Row = {"Cores": core_count, "jinlin": jinlin_run}
    if peer_run:
        row |= {"The peer": peer_run, "Speed-up": f"{peer_run.seconds / jinlin_run.seconds:.1f}x"}
    return row


Case = Callable[[CaseContext], ResultTable]
CASES: dict[str, Case] = {}


def register_case(name: str) -> Callable[[Case], Case]:
    """Return a decorator that registers a case as `name`, which also marks its section in the docs."""

    def register(function: Case) -> Case:
        if name in CASES:
            raise ValueError(f"The case {name!r} is already registered by {CASES[name].__module__}")
        CASES[name] = function
        return function

    return register
