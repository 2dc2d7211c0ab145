"""A job whose Dask cluster dies ends with one error."""

import subprocess
import sys
import time

import pytest

from jinlin import JinlinError
from jinlin.core import executors
from tests.conftest import find_free_port

pytestmark = pytest.mark.dask


@pytest.fixture
def cluster_processes():
    """The address, the scheduler's process and the only worker's process."""
    port = find_free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = subprocess.Popen([*dask, "scheduler", "--port", str(port), *common])
    worker = subprocess.Popen([*dask, "worker", address, "--no-nanny", "--nthreads", "1", *common])
    yield address, {"scheduler": scheduler, "worker": worker}
    for process in (scheduler, worker):
        process.kill()
        process.wait()


@pytest.mark.parametrize("role", ["worker", "scheduler"])
def test_lost_cluster_raises_one_error(cluster_processes, monkeypatch, caplog, role):
    address, processes = cluster_processes
    monkeypatch.setattr(executors, "CONNECT_TIMEOUT_SECONDS", 60)
    monkeypatch.setattr(executors, "NO_WORKERS_TIMEOUT_SECONDS", 1)

    def run_job():
        with executors.open_pool(scheduler=address) as pool:
            for _ in pool.map(time.sleep, [0.05] * 1000):
                processes[role].kill()

    with pytest.raises(JinlinError, match="has lost its scheduler or all its workers"):
        run_job()
    assert [record.message for record in caplog.records if record.levelname in ("WARNING", "ERROR")] == []
