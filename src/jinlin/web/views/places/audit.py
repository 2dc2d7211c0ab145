"""The audit of a match: label a sample here or in a workbook, and read the precision and recall."""

from flask import abort, redirect, request, url_for
from werkzeug import Response

from jinlin import places
from jinlin.services.audits import AuditSample
from jinlin.web.context import get_request_integer, get_request_name, get_request_text, get_workspace
from jinlin.web.helpers import run_query, send_download
from jinlin.web.views.places.shared import blueprint, describe_map, open_result, render_view

DEFAULT_SAMPLE_SIZE = 200


@blueprint.get("/audit")
def show_audit() -> str:
    """Show the sample's pair at `index`, by default the first unlabelled, and the estimates so far."""
    result, sample = _open_match(), _get_sample(open_result().version)
    pairs = sample.read_pairs()
    values: dict[str, object] = {"pair": None, "map_features": describe_map([]), "sample_size": None}
    if pairs is not None:
        first_unlabelled = next(iter(pairs["label"].is_null().arg_true()), pairs.height)
        index = get_request_integer("index", first_unlabelled, 0, pairs.height)
        values |= {"index": index, "sample_size": pairs.height, "labelled_count": pairs["label"].count()}
        for left_id, right_id, label in pairs.select("left_id", "right_id", "label").slice(index, 1).rows():
            pair = open_result().linkage.get_pair(left_id, right_id)
            values |= {
                "pair": pair,
                "label": label,
                "map_features": describe_map([{"status": "review", "points": pair.points}]),
            }
    file_name = get_request_text("file")
    evaluation, error = run_query(
        lambda: places.evaluate(
            result, get_workspace().resolve_input(file_name) if file_name else sample.path
        )
    )
    return render_view(
        "places/audit.html",
        evaluation=evaluation,
        file_error=error if file_name else None,
        files=get_workspace().list_files(),
        default_size=DEFAULT_SAMPLE_SIZE,
        **values,
    )


@blueprint.post("/audit/draw")
def draw_audit_sample() -> Response:
    _get_sample(open_result().version).draw_pairs(
        _open_match(), request.form.get("size", DEFAULT_SAMPLE_SIZE, type=int)
    )
    return redirect(url_for(".show_audit", name=get_request_name()), 303)


@blueprint.post("/audit/label/<int:index>/<any(yes, no, unsure):label>")
def label_audit_pair(index: int, label: str) -> Response:
    version = request.args["version"]
    _get_sample(version if version.isalnum() else abort(400)).set_label(index, label)
    return redirect(url_for(".show_audit", name=get_request_name()), 303)


@blueprint.get("/audit/workbook")
def download_audit_sample() -> Response:
    return send_download(f"{get_request_name()}-audit.xlsx", lambda path: places.audit(_open_match(), path))


def _open_match() -> places.MatchResult:
    result = open_result().result
    return result if isinstance(result, places.MatchResult) else abort(404)


def _get_sample(version: str) -> AuditSample:
    return AuditSample(
        get_workspace().resolve_path(get_workspace().get_entry(get_request_name()).name), version
    )
