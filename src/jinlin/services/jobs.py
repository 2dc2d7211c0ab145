"""A queue that runs one job at a time in the background, and keeps a record of each in the workspace."""

import logging
import secrets
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Event, RLock

from filelock import FileLock, Timeout

from jinlin.core import progress
from jinlin.core.errors import JinlinError
from jinlin.core.messages import Message
from jinlin.io.atomic import write_atomically
from jinlin.services.errors import ConflictError, NotFoundError
from jinlin.services.job_records import Job, JobProgress, JobState
from jinlin.services.job_requests import JobRequest
from jinlin.services.workspace import Workspace

JOBS_DIRECTORY = Path(".jinlin", "jobs")
MAX_NOTES = 20


class _ActiveJob(progress.Reporter):
    """A job that this process has queued. Its file lock tells other servers that it is alive."""

    future: Future[None]

    def __init__(self, job: Job, lock: FileLock) -> None:
        self.job = job
        self.lock = lock
        self.cancellation = Event()

    def check_cancellation(self) -> None:
        if self.cancellation.is_set():
            raise CancelledError

    def update(self, task: progress.Task) -> None:
        self.check_cancellation()
        self.job.progress = JobProgress(task.message, min(task.done / task.total, 1) if task.total else None)

    def show_note(self, message: Message) -> None:
        self.job.notes = [*self.job.notes, message][-MAX_NOTES:]


class JobQueue:
    """The jobs of `workspace`, including those of earlier and of concurrent servers."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._directory = workspace.root / JOBS_DIRECTORY
        self._executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix="jinlin-job")
        self._active_jobs: dict[str, _ActiveJob] = {}
        self._lock = RLock()
        self._is_closed = False

    def submit_job(self, request: JobRequest) -> Job:
        """Queue `request` and return its job. If an equal request is queued or running, return that job.

        Raises:
            InputError: An input is missing, or the output name is taken. `parameter` is the field's path.
        """
        request.check_paths(self._workspace)
        with self._lock:
            for active in self._active_jobs.values():
                if active.job.request == request and not active.cancellation.is_set():
                    return active.job
            job = Job(id=secrets.token_hex(6), request=request, created_at=datetime.now(UTC))
            active = _ActiveJob(job, self._create_lock(job.id))
            active.lock.acquire()
            self._save_record(job)
            self._active_jobs[job.id] = active
            active.future = self._executor.submit(self._run_job, active)
        return job

    def list_jobs(self) -> list[Job]:
        """Return all jobs, the newest first."""
        jobs = []
        for path in self._directory.glob("[!.]*.json"):
            with suppress(NotFoundError):
                jobs.append(self.get_job(path.stem))
        return sorted(jobs, key=lambda job: job.created_at, reverse=True)

    def get_job(self, job_id: str) -> Job:
        """Return a job. One whose server has stopped without finishing it is `interrupted`.

        Raises:
            NotFoundError: No readable record has `job_id`.
        """
        with self._lock:
            if job_id in self._active_jobs:
                return self._active_jobs[job_id].job
            job = self._read_record(job_id)
            if job.is_active:
                with suppress(Timeout), self._create_lock(job_id).acquire(blocking=False):
                    job = self._read_record(job_id)  # It may have finished since the first read.
                    job.state = "interrupted" if job.is_active else job.state
            return job

    def cancel_job(self, job_id: str) -> Job:
        """Cancel a waiting job at once, or a running job at its next progress event, and return it.

        Raises:
            NotFoundError: No job has `job_id`.
            ConflictError: Another server runs the job.
        """
        with self._lock:
            job = self.get_job(job_id)
            if active := self._active_jobs.get(job_id):
                active.cancellation.set()
                if active.future.cancel():
                    self._finish_job(active, "cancelled")
            elif job.is_active:
                raise ConflictError("Another server is running this job", "Cancel it on that server's page.")
            return job

    def dismiss_job(self, job_id: str) -> None:
        """Delete the record of a finished job. Its result stays.

        Raises:
            NotFoundError: No job has `job_id`.
            ConflictError: The job is still active.
        """
        if self.get_job(job_id).is_active:
            raise ConflictError("This job has not finished", "Cancel it first.")
        for suffix in (".json", ".lock"):
            (self._directory / f"{job_id}{suffix}").unlink(missing_ok=True)

    def update_output(self, old_name: str, new_name: str | None) -> None:
        """Point the jobs that wrote the result `old_name` at `new_name`, or dismiss them if it is None."""
        for job in self.list_jobs():
            if job.output == old_name and new_name is None:
                self.dismiss_job(job.id)
            elif job.output == old_name:
                job.output = new_name
                self._save_record(job)

    def close(self) -> None:
        """Interrupt the active jobs, and wait until the running one has stopped."""
        with self._lock:
            self._is_closed = True
            for job_id in list(self._active_jobs):
                self.cancel_job(job_id)
        self._executor.shutdown()

    def _run_job(self, active: _ActiveJob) -> None:
        job = active.job
        job.state = "running"
        state: JobState = "failed"
        try:
            self._save_record(job)
            with progress.reporting(active):
                result = job.request.run(self._workspace)
                active.check_cancellation()
                job.output = self._workspace.save_result(result, job.request.output_name)
            state = "succeeded"
        except CancelledError:
            state = "cancelled"
        except JinlinError as error:
            job.error = error
        except Exception as error:
            logging.getLogger(__name__).exception("Job %s failed", job.id)
            job.error = JinlinError("The job failed: {error}", error=str(error) or type(error).__name__)
        self._finish_job(active, state)

    def _finish_job(self, active: _ActiveJob, state: JobState) -> None:
        with self._lock:
            active.job.state = "interrupted" if state == "cancelled" and self._is_closed else state
            active.job.progress = None
            try:
                self._save_record(active.job)
            finally:
                del self._active_jobs[active.job.id]
                active.lock.release()

    def _create_lock(self, job_id: str) -> FileLock:
        return FileLock(self._directory / f"{job_id}.lock", thread_local=False)

    def _save_record(self, job: Job) -> None:
        with self._lock, write_atomically(self._directory / f"{job.id}.json") as temporary_path:
            temporary_path.write_text(job.model_dump_json(), encoding="utf-8")

    def _read_record(self, job_id: str) -> Job:
        if job_id.isalnum():
            with suppress(OSError, ValueError):
                return Job.model_validate_json((self._directory / f"{job_id}.json").read_bytes())
        raise NotFoundError("There is no job with the id {id}", id=job_id)
