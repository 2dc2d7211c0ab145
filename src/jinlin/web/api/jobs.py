"""API routes for the workspace: its models, uploads and jobs."""

from typing import Any

from jinlin.core.translation import translate_template
from jinlin.services.job_records import Job
from jinlin.services.uploads import save_uploads
from jinlin.web.api import schemas
from jinlin.web.api.blueprints import create_blueprint
from jinlin.web.context import get_services, get_workspace
from jinlin.web.errors import describe_error

blueprint = create_blueprint("api")


@blueprint.get("/models", responses={200: schemas.ModelList})
def list_models() -> dict[str, Any]:
    """List the models and results."""
    return {
        "models": [
            {
                "name": entry.name,
                "kind": entry.kind,
                "error": entry.error and describe_error(entry.error)["message"],
            }
            for entry in get_workspace().list_entries()
        ]
    }


@blueprint.post("/uploads", responses={201: schemas.Upload})
def upload_files(form: schemas.UploadForm) -> tuple[dict[str, Any], int]:
    """Store the input of a job."""
    return {
        "path": save_uploads(get_workspace(), [(file.filename or "", file.stream) for file in form.file])
    }, 201


@blueprint.post("/jobs", responses={202: schemas.JobStatus})
def submit_job(body: schemas.JobBody) -> tuple[dict[str, Any], int]:
    """Queue a job.

    If an equal job is queued or running, that job is returned.
    """
    return _describe_job(get_services().jobs.submit_job(body.root)), 202


@blueprint.get("/jobs", responses={200: schemas.JobList})
def list_jobs() -> dict[str, Any]:
    """List the jobs, the newest first."""
    return {"jobs": list(map(_describe_job, get_services().jobs.list_jobs()))}


@blueprint.get("/jobs/<job_id>", responses={200: schemas.JobStatus})
def get_job(path: schemas.JobPath) -> dict[str, Any]:
    """Get the state of a job."""
    return _describe_job(get_services().jobs.get_job(path.job_id))


@blueprint.post("/jobs/<job_id>/cancel", responses={200: schemas.JobStatus})
def cancel_job(path: schemas.JobPath) -> dict[str, Any]:
    """Cancel a job.

    A running job stops at its next progress event.
    """
    return _describe_job(get_services().jobs.cancel_job(path.job_id))


@blueprint.delete("/jobs/<job_id>", responses={204: None})
def dismiss_job(path: schemas.JobPath) -> tuple[str, int]:
    """Delete the record of a finished job, and keep its result."""
    get_services().jobs.dismiss_job(path.job_id)
    return "", 204


def _describe_job(job: Job) -> dict[str, Any]:
    progress = job.progress
    return job.model_dump(mode="json", include={"id", "state", "request", "created_at", "output"}) | {
        "stage": progress and progress.title.render(translate_template),
        "fraction": progress and progress.fraction,
        "notes": [describe_error(note)["message"] for note in job.notes],
        "error": job.error and describe_error(job.error),
    }
