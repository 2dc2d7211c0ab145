"""Home: the workspace's results and jobs."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from jinlin.core.errors import InputError
from jinlin.services.errors import NotFoundError
from jinlin.services.job_requests import REQUEST_CLASSES
from jinlin.services.review import REVIEWABLE_KINDS
from jinlin.web.context import get_request_name, get_services, get_workspace
from jinlin.web.helpers import redirect_back
from jinlin.web.localization import LANGUAGE_COOKIE

LANGUAGE_COOKIE_SECONDS = 365 * 86_400
ENDPOINT_BY_KIND = {
    **dict.fromkeys(REVIEWABLE_KINDS, "places.show_rows"),
    "places-index": "places.show_lookup",
    "words": "words.show_words",
    "vectors": "vectors.show_neighbors",
}

blueprint = Blueprint("home", __name__)


@blueprint.get("/")
def show_home() -> str:
    jobs = get_services().jobs.list_jobs()  # First, so that the result of a finished job is listed too.
    return render_template(
        "home.html",
        jobs=jobs,
        entries=list(map(get_services().review.update_counts, get_workspace().list_entries())),
        directory_name=get_workspace().root.name,
        viewable_kinds=ENDPOINT_BY_KIND,
        request_classes=REQUEST_CLASSES,
    )


@blueprint.get("/first/<any(places, words, vectors, articles):section>")
def open_section(section: str) -> Response | str:
    """Open the requested or else the first model of a section of the navigation bar."""
    prefix = "vectors." if section == "articles" else f"{section}."
    entries = get_workspace().list_entries(
        [kind for kind, endpoint in ENDPOINT_BY_KIND.items() if endpoint.startswith(prefix)]
    )
    if not entries:
        return render_template("empty.html", section=section)
    if section == "articles":
        default = next((entry for entry in entries if entry.has_corpus), entries[0])
        return redirect(url_for("articles.show_articles", name=request.args.get("name") or default.name))
    return redirect(
        url_for(ENDPOINT_BY_KIND[entries[0].kind], name=request.args.get("name") or entries[0].name)
    )


@blueprint.get("/open")
def open_entry() -> Response:
    entry = get_workspace().get_entry(get_request_name())
    if entry.kind not in ENDPOINT_BY_KIND:
        raise entry.error or NotFoundError("The page has no view of {name}", name=entry.name)
    return redirect(url_for(ENDPOINT_BY_KIND[entry.kind], name=entry.name))


@blueprint.post("/language")
def set_language() -> Response:
    response = redirect_back(url_for(".show_home"))
    response.set_cookie(LANGUAGE_COOKIE, request.form["language"], LANGUAGE_COOKIE_SECONDS, samesite="Lax")
    return response


@blueprint.get("/result")
def show_entry_settings(error: InputError | None = None) -> str:
    entry = get_workspace().get_entry(get_request_name())
    companion_names = get_workspace().list_companions(entry.name)
    return render_template("entry_settings.html", entry=entry, companion_names=companion_names, error=error)


@blueprint.post("/result/rename")
def rename_entry() -> Response | tuple[str, int]:
    try:
        new_name = get_workspace().rename_entry(get_request_name(), request.form["new_name"].strip())
    except InputError as error:
        return show_entry_settings(error), 400
    get_services().jobs.update_output(get_request_name(), new_name)
    return redirect(url_for(".show_home"), 303)


@blueprint.post("/result/delete")
def delete_entry() -> Response:
    if "confirmed" not in request.form:
        raise InputError("The deletion was not confirmed")
    get_workspace().delete_entry(get_request_name())
    get_services().jobs.update_output(get_request_name(), None)
    return redirect(url_for(".show_home"), 303)


@blueprint.post("/jobs/<job_id>/cancel")
def cancel_job(job_id: str) -> Response:
    get_services().jobs.cancel_job(job_id)
    return redirect_back(url_for(".show_home"))


@blueprint.post("/jobs/<job_id>/dismiss")
def dismiss_job(job_id: str) -> Response:
    get_services().jobs.dismiss_job(job_id)
    return redirect(url_for(".show_home"), 303)
