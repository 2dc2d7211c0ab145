"""What the views of a places result share."""

from typing import Any

from flask import Blueprint, g, render_template, url_for

from jinlin.core.messages import Message
from jinlin.geo.box import Box
from jinlin.services.place_search import MapPoint, compute_bounds
from jinlin.services.review import REVIEWABLE_KINDS, ReviewedResult
from jinlin.web.context import get_request_name, get_services, get_workspace
from jinlin.web.localization import render_message

ROWS_PER_PAGE = 20
LOCATE_MARGIN_DEGREES = 0.001
_REVIEW_TABS = {"places.show_queue": Message("Review queue"), "places.show_history": Message("Decisions")}
_SUMMARY_TAB = {"places.show_summary": Message("Summary")}
TABS_BY_KIND = {
    "places": {
        "places.show_rows": Message("Links"),
        **_REVIEW_TABS,
        "places.show_duplicates": Message("Duplicates"),
        "places.show_audit": Message("Audit"),
        **_SUMMARY_TAB,
    },
    "places-entities": {"places.show_rows": Message("Entities"), **_REVIEW_TABS, **_SUMMARY_TAB},
    "places-diff": {"places.show_rows": Message("Changes"), **_REVIEW_TABS, **_SUMMARY_TAB},
}

blueprint = Blueprint("places", __name__, url_prefix="/places")


def open_result() -> ReviewedResult:
    """Return the requested result. One request sees one state, whatever is decided meanwhile."""
    if "reviewed_result" not in g:
        g.reviewed_result = get_services().review.open_result(get_request_name())
    return g.reviewed_result  # type: ignore[no-any-return]


def render_view(template: str, **values: object) -> str:
    reviewed = open_result()
    return render_template(
        template,
        kind=reviewed.kind,
        tabs=TABS_BY_KIND[reviewed.kind],
        place_entries=get_workspace().list_entries(REVIEWABLE_KINDS),
        result_version=reviewed.version,
        source_names=reviewed.linkage.source_names,
        is_exclusive=reviewed.linkage.is_exclusive,
        has_coordinates=any(table.has_points for table in reviewed.linkage.tables.values()),
        **values,
    )


def build_pair_url(endpoint: str, ids: tuple[str, str] | None = None) -> str:
    left_id, right_id = ids or (None, None)
    return url_for(endpoint, name=get_request_name(), left=left_id, right=right_id)


def describe_map(features: list[dict[str, Any]], note: Message | None = None) -> dict[str, Any]:
    """Return what static/map.js draws."""
    return {
        "features": [feature for feature in features if feature["points"]],
        "bounds": compute_bounds([point for feature in features for point in feature["points"]]),
        "note": render_message(note),
    }


@blueprint.app_template_global()
def build_box(points: list[MapPoint]) -> str:
    """Return the value of the `box` parameter that shows `points` at street level."""
    longitudes, latitudes, *_ = zip(*points, strict=True)
    box = Box(min(longitudes), min(latitudes), max(longitudes), max(latitudes))
    return str(box.add_margin(LOCATE_MARGIN_DEGREES + box.size / 5))
