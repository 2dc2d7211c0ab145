"""Build commands, and measure their time and memory. Needs Linux, `taskset` and GNU `time`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import loky

REPOSITORY_ROOT = Path(__file__).parents[1]
ALL_CORES = loky.cpu_count()
CORE_COUNTS = sorted({1, ALL_CORES})

_JINLIN = [sys.executable, "-m", "jinlin"]
# These variables would restrict BLAS to an older processor or fewer threads, or disable the bytecode cache.
_EXCLUDED_VARIABLE_PREFIXES = ("OPENBLAS_", "OMP_", "PYTHONDONTWRITEBYTECODE")

Command = Sequence[object]


@dataclass(frozen=True)
class Measurement:
    """The wall time, CPU time, peak resident memory and standard output of a process."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    stdout: str = ""

    def __str__(self) -> str:
        decimals = 2 if self.seconds < 3 else 1
        return f"{self.seconds:.{decimals}f} s, {self.megabytes:,.0f} MB"


def build_jinlin_command(*arguments: object) -> list[object]:
    """Return the command `jinlin ARGUMENTS`, for the checkout that is being measured."""
    return [*_JINLIN, *arguments]


def build_peer_command(script: str, *arguments: object) -> list[object]:
    """Return the command that runs `benchmarks/peers/<script>.py` with `arguments`."""
    return [sys.executable, Path(__file__).with_name("peers") / f"{script}.py", *arguments]


def is_jinlin_command(command: Command) -> bool:
    return list(command[: len(_JINLIN)]) == _JINLIN


def run_in_checkout(checkout: Path, command: Command) -> None:
    """Run `command`, unmeasured, with jinlin from `checkout` and benchmarks from this repository."""
    python_path = os.pathsep.join(map(str, [checkout / "src", REPOSITORY_ROOT]))
    _run_checked(command, os.environ | {"PYTHONPATH": python_path})


def measure_process(command: Command, core_count: int, environment: Mapping[str, str]) -> Measurement:
    """Run `command` once, pinned to `core_count` cores, with the additional variables in `environment`."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:core_count]))
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(_EXCLUDED_VARIABLE_PREFIXES)
    }
    with tempfile.NamedTemporaryFile("r") as usage_file:
        # GNU time forks from a small process, so the peak memory is the child's own.
        wrapper = ["taskset", "-c", cores, "time", "-f", "%U %S %M", "-o", usage_file.name]
        start_time = time.perf_counter()
        stdout = _run_checked([*wrapper, *command], {**inherited, **environment})
        seconds = time.perf_counter() - start_time
        user_seconds, system_seconds, kilobytes = map(float, usage_file.read().split())
    return Measurement(seconds, user_seconds + system_seconds, kilobytes / 1024, stdout)


def _run_checked(command: Command, environment: Mapping[str, str]) -> str:
    arguments = list(map(str, command))
    process = subprocess.run(arguments, env=environment, capture_output=True, encoding="utf-8")
    if process.returncode:
        raise RuntimeError(
            f"{' '.join(arguments)} exited with {process.returncode}:\n{process.stderr[-3000:]}"
        )
    return process.stdout
