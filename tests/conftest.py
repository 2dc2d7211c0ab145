"""Options, markers and fixtures for the whole suite."""

import getpass
import io
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psutil
import pytest
from hypothesis import settings

from jinlin.cli import app
from jinlin.core import progress

DATA_DIRECTORY = Path(__file__).parents[2] / "shared" / "data"
# A test that uses one of these fixtures, directly or not, gets its marker. Windows runs deselect by marker.
MARKER_BY_FIXTURE = {"browser": "browser", "cluster": "dask", "postgres_url": "postgres"}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail each test that would be skipped")


def pytest_itemcollected(item):
    for fixture_name, marker in MARKER_BY_FIXTURE.items():
        if fixture_name in item.fixturenames:
            item.add_marker(marker)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared_data():
    """The directory of the real data sets."""
    if not DATA_DIRECTORY.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return DATA_DIRECTORY


@dataclass
class CommandResult:
    """The exit code, standard output and standard error of a command."""

    code: int
    out: str
    err: str

    @property
    def table(self):
        """Standard output, parsed as CSV."""
        return pl.read_csv(self.out.encode())


def invoke_command(*arguments):
    """Run `jinlin ARGUMENTS` in this process, and return its exit code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "environ", os.environ.copy())
        with pytest.raises(SystemExit) as raised:
            app.run([str(argument) for argument in arguments])
    return raised.value.code or 0


@pytest.fixture
def run(capfd, monkeypatch):
    """Run a command in this process, and assert its exit code: `run("words", "list", directory, code=2)`."""

    def run_command(*arguments, code=0, stdin=b""):
        capfd.readouterr()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
            result = CommandResult(invoke_command(*arguments), *capfd.readouterr())
        assert result.code == code, result.err
        return result

    return run_command


@pytest.fixture
def write(tmp_path):
    """Write text to a file in `tmp_path`, with no newline translation, and return its path."""

    def write_file(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write_file


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The output directory of `jinlin demo`. A test that modifies it must use a copy."""
    directory = tmp_path_factory.mktemp("demo")
    assert invoke_command("demo", "-o", directory) == 0
    return directory


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgres_url():
    """The URL of a PostgreSQL server on loopback, whose password is `s3cret-word`."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if not initdb:
        pytest.skip("needs PostgreSQL's server programs (Debian: apt-get install postgresql)")
    user = "postgres" if getpass.getuser() == "root" else None  # The server refuses to run as root.
    port = find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "password").write_text("s3cret-word", encoding="utf-8")
        if user:
            shutil.chown(directory, user)

        def run_program(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=directory, user=user, check=True, capture_output=True)

        authentication = "-U", "jinlin", "-A", "password", "--pwfile=password"
        run_program("initdb", *authentication, "-E", "UTF8", "--no-locale", "--no-sync")
        run_program("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {directory} -F", "start")
        yield f"postgresql://jinlin:s3cret-word@127.0.0.1:{port}/postgres"
        run_program("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def cluster():
    """A Dask cluster of two worker processes on loopback. It restarts a killed worker."""
    from distributed import LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as local_cluster:
        yield local_cluster


class WorkerKiller(progress.Reporter):
    """Kills the first worker of `cluster` at the first progress step of the task titled `task_title`."""

    def __init__(self, cluster, task_title):
        self.cluster, self.task_title, self.has_killed = cluster, task_title, False

    def update(self, task):
        if task.title == self.task_title and task.done and not self.has_killed:
            self.has_killed = True
            psutil.Process(self.cluster.workers[0].pid).kill()


@pytest.fixture
def killing_a_worker(cluster):
    """A context manager that yields the scheduler's address, and kills a worker during the named task."""

    @contextmanager
    def kill_worker_during(task_title):
        cluster.wait_for_workers(2)
        killer = WorkerKiller(cluster, task_title)
        with progress.reporting(killer):
            yield cluster.scheduler_address
        assert killer.has_killed

    return kill_worker_during
