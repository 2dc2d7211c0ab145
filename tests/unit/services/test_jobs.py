import subprocess
import sys
from threading import Event

import pytest

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.messages import Message, Parameter
from jinlin.services.errors import ConflictError
from jinlin.services.job_requests import DiscoverRequest
from jinlin.services.jobs import JobQueue
from jinlin.services.workspace import Workspace

KILLED_SERVER = """
import os, pathlib, sys, time
from jinlin.services.job_requests import DiscoverRequest
from jinlin.services.jobs import JobQueue
from jinlin.services.workspace import Workspace
DiscoverRequest.run = lambda *arguments: time.sleep(60)
JobQueue(Workspace(pathlib.Path(sys.argv[1]))).submit_job(DiscoverRequest(text={"path": "text.txt"}))
os._exit(0)
"""


@pytest.fixture
def create_queue(tmp_path, write):
    write("text.txt", "文本")
    return lambda: JobQueue(Workspace(tmp_path))


@pytest.fixture
def has_started(monkeypatch):
    """Make each job report progress until it is cancelled. The event is set once one runs."""
    event = Event()

    def run_until_cancelled(request, workspace):
        with progress.track_task("Looping") as task:
            event.set()
            while True:
                task.advance()
                Event().wait(0.005)

    monkeypatch.setattr(DiscoverRequest, "run", run_until_cancelled)
    return event


def build_request(output):
    return DiscoverRequest(text={"path": "text.txt"}, output=output)


def wait_until_finished(queue, job):
    for _ in range(3000):
        if not (job := queue.get_job(job.id)).is_active:
            return job
        Event().wait(0.01)
    raise TimeoutError


def test_waiting_job_is_cancelled_at_once_and_running_job_at_its_next_step(
    create_queue, has_started, tmp_path
):
    queue = create_queue()
    running, waiting = queue.submit_job(build_request("a")), queue.submit_job(build_request("b"))
    assert has_started.wait(30)
    assert queue.submit_job(build_request("a")).id == running.id
    assert queue.cancel_job(waiting.id).state == "cancelled"
    assert running.state == "running"
    queue.cancel_job(running.id)
    assert wait_until_finished(queue, running).state == "cancelled"
    assert sorted(path.name for path in tmp_path.iterdir()) == [".jinlin", "text.txt"]


def test_job_of_another_server_is_running_until_that_server_stops(create_queue, has_started):
    queue, other_queue = create_queue(), create_queue()
    job = queue.submit_job(build_request("a"))
    assert has_started.wait(30)
    assert other_queue.get_job(job.id).state == "running"
    for operation in (other_queue.cancel_job, other_queue.dismiss_job):
        with pytest.raises(ConflictError):
            operation(job.id)
    queue.close()
    assert [(job.state, job.request) for job in other_queue.list_jobs()] == [
        ("interrupted", build_request("a"))
    ]


def test_job_of_a_killed_server_is_interrupted(create_queue, tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_SERVER, tmp_path], check=True, capture_output=True)
    assert [job.state for job in create_queue().list_jobs()] == ["interrupted"]


def test_record_keeps_an_error_as_data(create_queue, monkeypatch):
    error = InputError(
        "{fault}",
        "Set {name} to one of {values!r}.",
        fault=Message("{n:,}", n=1234),
        name=Parameter("a"),
        values=["b"],
    )

    def raise_error(request, workspace):
        progress.report_note("{count:.1f} read", count=2)
        raise error

    monkeypatch.setattr(DiscoverRequest, "run", raise_error)
    queue = create_queue()
    wait_until_finished(queue, queue.submit_job(build_request("a")))
    [job] = create_queue().list_jobs()
    assert (job.state, job.error.parameter, job.error.args) == ("failed", "a", error.args)
    assert list(map(str, job.notes)) == ["2.0 read"]
