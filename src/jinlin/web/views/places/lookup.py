"""Look one place up in an index."""

from flask import render_template

from jinlin.web.context import get_request_name, get_request_text, get_workspace
from jinlin.web.helpers import run_query
from jinlin.web.views.places.shared import blueprint

QUERY_FIELDS = ("name", "address", "phone", "location")


@blueprint.get("/lookup")
def show_lookup() -> str:
    """Show the answer for the row whose fields are the parameters `row.name`, `row.address` and so on."""
    index = get_workspace().open_model(get_request_name(), ["places-index"])
    row = {field: value for field in QUERY_FIELDS if (value := get_request_text(f"row.{field}"))}
    link, error = run_query(lambda: index.lookup(row).row(0, named=True) if "name" in row else None)
    return render_template(
        "places/lookup.html",
        index_entries=get_workspace().list_entries(["places-index"]),
        link=link,
        error=error,
        record=index.table.get_record(link["right_id"]) if link and link["right_id"] is not None else None,
    )
