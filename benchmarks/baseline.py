"""Run a case against two checkouts of jinlin, and compare them command by command."""

import json
import sys
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from benchmarks.harness import ResultTable, Row
from benchmarks.processes import REPOSITORY_ROOT, Measurement, run_in_checkout


@dataclass(frozen=True)
class CaseReport:
    """The table of one run of a case, and the measurement of each jinlin command by its label."""

    table: ResultTable
    measurements: dict[str, Measurement]

    def to_dict(self) -> dict[str, object]:
        rows = [{heading: str(cell) for heading, cell in row.items()} for row in self.table.rows]
        return {
            "table": asdict(replace(self.table, rows=rows)),
            "measurements": {
                label: asdict(replace(run, stdout="")) for label, run in self.measurements.items()
            },
        }

    @classmethod
    def from_dict(cls, values: dict) -> "CaseReport":
        measurements = {label: Measurement(**run) for label, run in values["measurements"].items()}
        return cls(ResultTable(**values["table"]), measurements)


def compare_with_baseline(
    name: str, baseline: Path, round_count: int, options: list[object]
) -> list[ResultTable]:
    """Run a case without peers, alternately against `baseline` and against this checkout.

    Args:
        name: The name of the case.
        baseline: The root of the other checkout. It runs with this environment's dependencies.
        round_count: The number of runs against each checkout. Each command's fastest run is reported.
        options: Further command-line options for each run.

    Returns:
        The case's table for each checkout, from the last round, and a table with a row for each command.
    """
    rounds = [
        (_run_case(name, baseline, options), _run_case(name, REPOSITORY_ROOT, options))
        for _ in range(round_count)
    ]
    baseline_reports, current_reports = zip(*rounds, strict=True)
    baseline_runs, current_runs = _select_fastest(baseline_reports), _select_fastest(current_reports)
    title = current_reports[-1].table.title
    tables = [
        replace(baseline_reports[-1].table, title=f"{title}: the baseline"),
        replace(current_reports[-1].table, title=f"{title}: this checkout"),
    ]
    rows = [
        _build_row(label, baseline_runs[label], run)
        for label, run in current_runs.items()
        if label in baseline_runs
    ]
    if rows:
        method = (
            f"The fastest run in {round_count} round(s). A ratio above 1 means that this checkout is slower."
        )
        tables.append(ResultTable(f"{title}: this checkout beside the baseline", method, rows))
    return tables


def _run_case(name: str, checkout: Path, options: list[object]) -> CaseReport:
    with tempfile.TemporaryDirectory() as directory:
        report_path = Path(directory, "report.json")
        arguments = [name, "--exact", "--no-peers", "--json", report_path, *options]
        # -P keeps the working directory, which may be another checkout, off the module search path.
        run_in_checkout(checkout, [sys.executable, "-P", "-m", "benchmarks", *arguments])
        return CaseReport.from_dict(json.loads(report_path.read_bytes())[name])


def _select_fastest(reports: tuple[CaseReport, ...]) -> dict[str, Measurement]:
    return {
        label: min((report.measurements[label] for report in reports), key=lambda run: run.seconds)
        for label in reports[0].measurements
    }


def _build_row(label: str, baseline_run: Measurement, current_run: Measurement) -> Row:
    return {
        "Command": label,
        "Baseline": baseline_run,
        "This checkout": current_run,
        "Wall time ratio": f"{current_run.seconds / baseline_run.seconds:.2f}",
        "CPU time ratio": f"{current_run.cpu_seconds / baseline_run.cpu_seconds:.2f}",
    }
