"""Create a Flask application that has the API's routes and their OpenAPI description."""

from flask_openapi3 import Info, OpenAPI

from jinlin import __version__
from jinlin.web.api import jobs, queries
from jinlin.web.errors import convert_validation_error, render_error

DESCRIPTION = "Query the models in the served directory, and start jobs that create them."


def create_api_app(import_name: str, requires_token: bool) -> OpenAPI:
    """Return the application of the package `import_name`. `requires_token` goes into the description."""
    app = OpenAPI(
        import_name,
        info=Info(title="jinlin", version=__version__, description=DESCRIPTION),
        security_schemes={"token": {"type": "http", "scheme": "bearer"}},
        openapi_extensions={"security": [{"token": []}]} if requires_token else None,
        validation_error_status=400,
        validation_error_callback=lambda error: render_error(convert_validation_error(error)),
        doc_ui=False,
    )
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    app.register_api(jobs.blueprint)
    app.register_api(queries.blueprint)
    app.add_url_rule("/api/openapi.json", "openapi", lambda: app.api_doc)
    return app
