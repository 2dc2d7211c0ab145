"""Turn exceptions into responses: a page for a person, or JSON under /api."""

from flask import jsonify, make_response, render_template, request
from pydantic import ValidationError
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from jinlin.core.errors import InputError, JinlinError
from jinlin.core.messages import Message
from jinlin.core.translation import translate_template
from jinlin.services.errors import ConflictError, NotFoundError
from jinlin.web.context import get_workspace

MAX_UPLOAD_BYTES = 2_000_000_000
MAX_TEXT_BYTES = 20_000_000
_STATUS_BY_ERROR_CLASS = {NotFoundError: 404, ConflictError: 409, InputError: 400, JinlinError: 500}
_TITLES = {401: Message("A token is needed"), 404: Message("Not found"), 500: Message("That failed")}
_HTTP_MESSAGES = {
    404: Message("There is no page at this address."),
    405: Message("This address does not accept that method."),
    413: Message(
        "The limit is {upload_size:g} GB for uploads, and {text_size:g} MB for text.",
        upload_size=MAX_UPLOAD_BYTES / 1e9,
        text_size=MAX_TEXT_BYTES / 1e6,
    ),
    500: Message("An unexpected error occurred. The server's terminal shows the details."),
}


def render_error(error: JinlinError | HTTPException | OSError) -> Response:
    """Return the response for `error`, with the HTTP status that suits it."""
    message: JinlinError | Message
    if isinstance(error, HTTPException):
        status = error.code or 500
        default_message = _HTTP_MESSAGES.get(status, Message("The request is invalid."))
        message = error.description if isinstance(error.description, Message) else default_message
    elif isinstance(error, OSError):
        status, message = 500, Message("A file could not be read or written: {error}", error=error)
    else:
        status = next(status for kind, status in _STATUS_BY_ERROR_CLASS.items() if isinstance(error, kind))
        message = error
    if request.path.startswith("/api/"):
        return make_response(jsonify(describe_error(message)), status)
    title = _TITLES.get(status, Message("That cannot be done"))
    return make_response(
        render_template("error.html", title=title, message=message, status=status, section="home"), status
    )


def describe_error(error: JinlinError | Message) -> dict[str, str | None]:
    """Return the API's form of `error`, which names a parameter as its JSON field."""
    text = error.render(translate_template, lambda name: f'"{name}"')
    field = error.parameter if isinstance(error, JinlinError) else None
    return {"message": get_workspace().relativize_paths(text), "field": field}


def convert_validation_error(error: ValidationError) -> InputError:
    """Return the first failure of `error` as an error whose `parameter` is the field's dotted path."""
    failure = error.errors()[0]
    # The location in a job starts with its kind, the tag of the union.
    location = failure["loc"][1:] if error.title == "JobBody" else failure["loc"]
    field = ".".join(map(str, location)) or None
    if request.path.startswith("/api/"):
        return InputError(
            "{field} is invalid: {detail}", parameter=field, field=field or "JSON", detail=failure["msg"]
        )
    if (minimum := failure.get("ctx", {}).get("ge")) is not None:
        return InputError(
            "{value} is too small",
            "Give at least {minimum}.",
            parameter=field,
            value=failure["input"],
            minimum=minimum,
        )
    return InputError("{value!r} is not a valid value here", parameter=field, value=str(failure["input"]))
