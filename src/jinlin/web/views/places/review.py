"""Examine and decide pairs: one pair, the review queue, and the history of decisions."""

import secrets
from typing import Any

from flask import abort, after_this_request, g, redirect, request
from werkzeug import Response

from jinlin.services.linkage import OTHER_SIDE, Candidate, Pair
from jinlin.services.place_search import MapPoint, compute_bounds, list_map_points
from jinlin.web.context import get_request_name, get_request_page, get_request_text, get_services
from jinlin.web.helpers import redirect_back
from jinlin.web.views.places.shared import (
    ROWS_PER_PAGE,
    blueprint,
    build_pair_url,
    describe_map,
    open_result,
    render_view,
)

MIN_QUEUE_CANDIDATE_PROBABILITY = 0.005
REVIEWER_COOKIE = "jinlin-reviewer"
LABELS = {"yes": True, "no": False, "none": None}


@blueprint.get("/pair")
def show_pair() -> str:
    """Show the pair of the `left` and `right` ids. With one id, show its link, or else the row alone."""
    linkage = open_result().linkage
    records = {
        side: linkage.get_record(side, request.args[side]) for side in OTHER_SIDE if side in request.args
    }
    side, record = next(iter(records.items()), None) or abort(404)
    pair = linkage.get_pair(*_get_request_pair()) if len(records) == 2 else linkage.find_link(side, record)
    if pair:
        records = {"left": pair.left, "right": pair.right}
    candidates = linkage.list_candidates(records)
    return render_view(
        "places/pair.html",
        pair=pair,
        record=record,
        reason=pair.reason if pair else linkage.get_reason(side, record),
        explanation=pair and linkage.explain_pair(pair),
        candidates=candidates,
        found_partners=linkage.search_partners(records, get_request_text("partner")),
        map_features=_describe_pair_map(pair, list_map_points(records.values()), candidates),
    )


@blueprint.get("/review")
def show_queue() -> str:
    """Show the next pair of the queue, or the pair of the `left` and `right` ids, which Undo returns to."""
    reviewed, review, name = open_result(), get_services().review, get_request_name()
    ids = _get_request_pair() if "left" in request.args else review.get_next_pair(_get_reviewer(), name)
    pair = reviewed.linkage.get_pair(*ids) if ids else None
    records = {"left": pair.left, "right": pair.right} if pair else {}
    candidates = reviewed.linkage.list_candidates(records, MIN_QUEUE_CANDIDATE_PROBABILITY)
    return render_view(
        "places/review.html",
        pair=pair,
        candidates=candidates,
        map_features=_describe_pair_map(pair, list_map_points(records.values()), candidates),
        pending_count=reviewed.linkage.result.to_review.height,
        decided_count=reviewed.decided_count,
        can_undo=review.can_undo(_get_reviewer(), name),
    )


@blueprint.post("/decide")
def record_decision() -> Response:
    """Record the `label` of a pair. The ids are in the URL, since a form would rewrite line breaks."""
    label, pair = request.args["label"], _get_request_pair()
    if label not in LABELS:
        abort(400)
    refused_pairs = [_get_request_pair("refuse_")] if "refuse_left" in request.args else []
    get_services().review.record_decision(
        _get_reviewer(), get_request_name(), request.args["version"], pair, LABELS[label], refused_pairs
    )
    if request.args.get("then") == "queue":
        return redirect(build_pair_url(".show_queue"), 303)
    if request.args.get("then") == "pair":
        return redirect(build_pair_url(".show_pair", pair), 303)
    return redirect_back(build_pair_url(".show_rows"))


@blueprint.post("/review/skip")
def skip_pair() -> Response:
    get_services().review.skip_pair(_get_reviewer(), get_request_name(), _get_request_pair())
    return redirect(build_pair_url(".show_queue"), 303)


@blueprint.post("/review/undo")
def undo_action() -> Response:
    pair = get_services().review.undo_action(_get_reviewer(), get_request_name())
    return redirect(build_pair_url(".show_queue", pair), 303)


@blueprint.get("/history")
def show_history() -> str:
    history = open_result().log.read_history().reverse()
    page = get_request_page(ROWS_PER_PAGE, history.height)
    return render_view(
        "places/history.html", rows=history.slice(page.offset, page.size).to_dicts(), page=page
    )


def _describe_pair_map(
    pair: Pair | None, points: list[MapPoint], candidates: list[Candidate]
) -> dict[str, Any]:
    """Return a map of the records on screen, at `points`, among their `candidates`."""
    is_settled = pair is not None and pair.is_linked and not pair.needs_review
    features = [{"status": "" if is_settled else "review", "points": points}] + [
        {"status": "", "url": build_pair_url(".show_pair", candidate.pair.ids), "points": candidate.points}
        for candidate in candidates
    ]
    description = describe_map(features)
    return description | {"bounds": compute_bounds(points) or description["bounds"]}


def _get_request_pair(prefix: str = "") -> tuple[str, str]:
    return request.args[f"{prefix}left"], request.args[f"{prefix}right"]


def _get_reviewer() -> str:
    """Return the id of the requesting browser, which selects its own skips and undo history."""
    if "reviewer" not in g:
        g.reviewer = request.cookies.get(REVIEWER_COOKIE) or secrets.token_hex(8)

        @after_this_request
        def set_cookie(response: Response) -> Response:
            response.set_cookie(REVIEWER_COOKIE, g.reviewer, httponly=True, samesite="Lax")
            return response

    return str(g.reviewer)
