"""The table and the map of a places result, its summary, and its downloads."""

from functools import partial
from typing import Any
from urllib.parse import quote

import polars as pl
from flask import Response, abort, jsonify, request

from jinlin import places
from jinlin.core.messages import Message
from jinlin.geo.box import parse_box
from jinlin.plots.places import plot_similarities, write_report
from jinlin.services import place_rows
from jinlin.services.place_search import RowFilter, sample_map_rows
from jinlin.web.context import get_request_name, get_request_page, get_request_text
from jinlin.web.helpers import send_download, send_figure
from jinlin.web.views.places.shared import (
    ROWS_PER_PAGE,
    blueprint,
    build_pair_url,
    describe_map,
    open_result,
    render_view,
)

TEMPLATE_BY_KIND = {
    "places": "places/links.html",
    "places-entities": "places/entities.html",
    "places-diff": "places/changes.html",
}
CHANGED_STATUSES = ("renamed", "moved", "modified")


@blueprint.get("")
def show_rows() -> str:
    reviewed, rows = open_result(), _select_rows()
    result = reviewed.result
    page = get_request_page(ROWS_PER_PAGE, rows.height)
    return render_view(
        TEMPLATE_BY_KIND[reviewed.kind],
        counts=place_rows.count_entity_statuses(result)
        if isinstance(result, places.EntityResult)
        else result.counts,
        rows=_describe_rows(rows.slice(page.offset, page.size)),
        confirmed_pairs=set(
            reviewed.linkage.result.labels.filter("label").select("left_id", "right_id").rows()
        ),
        page=page,
    )


@blueprint.get("/map")
def get_map_features() -> Response:
    columns = "status", "review", "left_row", "right_row", "member_rows"
    rows = _select_rows().select(pl.selectors.by_name(columns, require_all=False))
    sample = sample_map_rows(rows)
    features = [
        {"status": _get_link_style(row), "url": row["url"], "points": row["points"]}
        for row in _describe_rows(sample)
    ]
    note = Message(
        "{count:,} of {total:,} are shown. Zoom in for all.", count=sample.height, total=rows.height
    )
    return jsonify(describe_map(features, note if sample.height < rows.height else None))


@blueprint.get("/duplicates")
def show_duplicates() -> str:
    linkage = open_result().linkage
    duplicates = linkage.result.duplicates if open_result().kind == "places" else abort(404)
    page = get_request_page(ROWS_PER_PAGE, duplicates.height)
    rows = duplicates.slice(page.offset, page.size).to_dicts()
    for row in rows:
        row["original_address"] = linkage.get_record(row["side"], row["duplicate_of"])["address"]
    return render_view("places/duplicates.html", rows=rows, page=page)


@blueprint.get("/summary")
def show_summary() -> str:
    return render_view("places/summary.html", lines=open_result().result.describe())


@blueprint.get("/similarity")
def get_similarity_figure() -> Response:
    result = open_result().result
    return send_figure(plot_similarities(result)) if isinstance(result, places.MatchResult) else abort(404)


@blueprint.get("/download/<any(xlsx, csv, html):export_format>")
def download_result(export_format: str) -> Response:
    """Send the result, or with `entities`, only its master list."""
    write: Any = write_report if export_format == "html" else places.write
    if "entities" in request.args and export_format == "csv":
        write = partial(places.write, entities=True)
    return send_download(
        f"{get_request_name()}.{export_format}", lambda path: write(open_result().result, path)
    )


def _select_rows() -> pl.DataFrame:
    box = parse_box(request.args["box"]) if "box" in request.args else None
    return place_rows.select_rows(
        open_result().result, get_request_text("status"), RowFilter(get_request_text("q"), box)
    )


def _describe_rows(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Describe `rows`, each with the `url` that examines its first two records."""
    base_url = build_pair_url(".show_pair")
    described = place_rows.describe_rows(open_result().result, rows)
    for row in described:
        ends = zip(("left", "right"), row["records"], strict=False)
        row["url"] = base_url + "".join(
            f"&{side}={quote(record['id'], safe='')}" for side, record in ends if record
        )
    return described


def _get_link_style(row: dict[str, Any]) -> str:
    return "review" if row["review"] else "changed" if row["status"].startswith(CHANGED_STATUSES) else ""
