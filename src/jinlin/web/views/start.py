"""The forms that start jobs. A field's name is its dotted path in the job's request, such as `left.crs`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request, url_for
from pydantic import ValidationError
from werkzeug import Response

from jinlin.core.errors import InputError, JinlinError
from jinlin.geo.systems import DISPLAY_NAMES
from jinlin.services.errors import NotFoundError
from jinlin.services.inputs import FileInput, TableInput
from jinlin.services.job_records import Job
from jinlin.services.job_requests import REQUEST_CLASSES, BaseRequest
from jinlin.services.previews import Preview, preview_input, preview_pair
from jinlin.web.context import get_services, get_workspace
from jinlin.web.errors import convert_validation_error

# An empty form field means "infer it", so a column that must not be read needs a value of its own.
NO_COLUMN = "(none)"

blueprint = Blueprint("start", __name__, url_prefix="/start")


@blueprint.get("/<kind>")
def show_form(kind: str, error: JinlinError | None = None) -> str:
    values = _get_form_values()
    job_request, invalid_value_errors = _parse_request(kind, values)
    job = None
    with suppress(NotFoundError):
        job = get_services().jobs.get_job(request.args["job"]) if "job" in request.args else None
    previews = {
        field_path: preview_input(get_workspace(), source, field_path)
        for field_path, source in _iter_file_inputs(job_request)
        if source.path
    }
    job_error = job.error if job and job.request == job_request else None
    errors = [*(preview.error for preview in previews.values()), *invalid_value_errors, job_error, error]
    return render_template(
        "start.html",
        section="home",
        kind=kind,
        job_request=job_request,
        values=values,
        job=job,
        previews=previews,
        pair_preview=_preview_pair(list(previews.values())),
        errors={error.parameter: error for error in errors if error},
        submit_error=error,
        files=get_workspace().list_files(),
        entries=get_workspace().list_entries(),
        crs_names=DISPLAY_NAMES,
        no_column=NO_COLUMN,
    )


@blueprint.post("/<kind>")
def submit_form(kind: str) -> Response | tuple[str, int]:
    job_request, errors = _parse_request(kind, _get_form_values())
    try:
        if errors:
            raise errors[0]
        job = get_services().jobs.submit_job(job_request)  # type: ignore[arg-type]
    except InputError as error:
        return show_form(kind, error), 400
    return redirect(_build_form_url(job), 303)


@blueprint.get("/job/<job_id>")
def reopen_form(job_id: str) -> Response:
    return redirect(_build_form_url(get_services().jobs.get_job(job_id)))


def _get_form_values() -> dict[str, str]:
    fields = request.form if request.method == "POST" else request.args
    return {name: value for name, value in fields.items() if value.strip() and name not in ("job", "token")}


def _parse_request(kind: str, values: Mapping[str, str]) -> tuple[BaseRequest, list[InputError]]:
    """Return the request of `kind` that has the valid ones of `values`, and an error for each other value."""
    request_class = REQUEST_CLASSES.get(kind) or abort(404)
    errors: list[InputError] = []
    while True:
        try:
            return request_class.model_validate(_nest_values(values)), errors
        except ValidationError as error:
            errors.append(convert_validation_error(error))
            valid_values = {
                name: value
                for name, value in values.items()
                if not f"{name}.".startswith(f"{errors[-1].parameter}.")
            }
            values = valid_values if valid_values != values else {}


def _nest_values(values: Mapping[str, str]) -> Any:
    """Convert dotted names to nested dictionaries, and numbered keys to lists."""
    if "" in values:
        return "" if values[""] == NO_COLUMN else values[""]
    groups: dict[str, dict[str, str]] = {}
    for name, value in values.items():
        key, _, rest = name.partition(".")
        groups.setdefault(key, {})[rest] = value
    if groups and all(key.isdecimal() and len(key) <= 2 for key in groups):
        return [_nest_values(groups.get(str(index), {})) for index in range(max(map(int, groups)) + 1)]
    return {key: _nest_values(group) for key, group in groups.items()}


def _flatten_values(data: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Invert `_nest_values`."""
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _flatten_values(value, f"{path}.{key}".lstrip("."))
    else:
        yield path, NO_COLUMN if data == "" else data


def _build_form_url(job: Job) -> str:
    values = dict(_flatten_values(job.request.model_dump(exclude_defaults=True)))
    return f"{url_for('.show_form', kind=job.request.kind)}?{urlencode(values | {'job': job.id})}"


def _iter_file_inputs(job_request: BaseRequest) -> Iterator[tuple[str, TableInput | FileInput]]:
    for name, value in job_request:
        if isinstance(value, TableInput | FileInput):
            yield name, value
        elif isinstance(value, list):
            yield from ((f"{name}.{index}", source) for index, source in enumerate(value))


def _preview_pair(previews: list[Preview]) -> object:
    tables = [preview.places for preview in previews if preview.places is not None]
    with suppress(InputError):  # The job reports it beside its field.
        return preview_pair(*tables) if len(tables) == len(previews) == 2 else None
    return None
