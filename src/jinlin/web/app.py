"""The Flask application: the page's sections and the JSON API, behind one set of guards."""

import mimetypes
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path

from flask import Flask, Response, request, send_file
from flask_bootstrap import Bootstrap5
from werkzeug.exceptions import HTTPException

from jinlin import __version__
from jinlin.core.errors import JinlinError
from jinlin.services.jobs import JobQueue
from jinlin.services.review import ReviewService
from jinlin.services.workspace import Workspace
from jinlin.web import helpers
from jinlin.web.api.app import create_api_app
from jinlin.web.context import Services
from jinlin.web.errors import MAX_TEXT_BYTES, MAX_UPLOAD_BYTES, render_error
from jinlin.web.guards import install_guards
from jinlin.web.localization import install_localization
from jinlin.web.views import articles, home, places, start, vectors, words

# The Windows registry can map these to other types, and browsers then refuse the files.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
PLOTLY_MAX_AGE_SECONDS = 86_400


def create_app(directory: Path, host_names: Collection[str] = (), token: str | None = None) -> Flask:
    """Create the WSGI application.

    Args:
        directory: The workspace, which holds the models, results and uploads.
        host_names: The names, besides loopback's, under which the application answers.
        token: The secret that every request must present, or None to require none.
    """
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = create_api_app(__name__, requires_token=token is not None)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, MAX_FORM_MEMORY_SIZE=MAX_TEXT_BYTES, BOOTSTRAP_SERVE_LOCAL=True
    )
    Bootstrap5(app)
    workspace = Workspace(directory)
    app.extensions["jinlin"] = Services(workspace, JobQueue(workspace), ReviewService(workspace))
    install_localization(app)
    install_guards(app, host_names, token)
    app.before_request(_limit_request_size)
    app.jinja_env.filters.update(
        number=helpers.format_number,
        time=helpers.format_time,
        highlight=helpers.highlight_spans,
        excerpt=helpers.highlight_excerpt,
        group_keys=helpers.group_keys,
        as_options=lambda values: {value: value for value in values},
    )
    app.jinja_env.globals.update(
        build_url=helpers.build_url, find_differences=helpers.find_differences, version=__version__
    )
    for section in (home, start, places, words, vectors, articles):
        app.register_blueprint(section.blueprint)
    app.add_url_rule("/plotly.js", "plotly", _send_plotly)
    for error_class in (JinlinError, HTTPException, OSError):
        app.register_error_handler(error_class, render_error)
    return app


def _limit_request_size() -> None:
    # Only uploads are streamed to disk. Other bodies are parsed in memory.
    if request.endpoint != "api.upload_files":
        request.max_content_length = MAX_TEXT_BYTES


def _send_plotly() -> Response:
    return send_file(str(files("plotly") / "package_data" / "plotly.min.js"), max_age=PLOTLY_MAX_AGE_SECONDS)
