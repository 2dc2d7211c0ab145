"""Template filters and responses that the views share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

from flask import Response, redirect, request, send_file, url_for
from markupsafe import Markup
from werkzeug import Response as BaseResponse

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.services.workspace import sanitize_name

Result = TypeVar("Result")

EXCERPT_LENGTH = 360
MAX_WORD_LENGTH = 30


def build_url(endpoint: str | None = None, /, **changes: object) -> str:
    """Return the URL of `endpoint`, by default the current one, with the current parameters and `changes`.

    A change to None removes its parameter.
    """
    parameters = request.args.to_dict(flat=False) | changes
    query = urlencode({name: value for name, value in parameters.items() if value is not None}, doseq=True)
    return f"{url_for(endpoint) if endpoint else request.path}?{query}"


def redirect_back(default_url: str) -> BaseResponse:
    """Redirect to the page that sent the request, whose URL holds its state, or else to `default_url`."""
    is_same_origin = urlsplit(request.referrer or "").netloc == request.host
    return redirect(request.referrer if is_same_origin else default_url, 303)


def format_number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.2f}"


def format_time(time: datetime | str) -> str:
    """Return `time` to the minute in the server's time zone. Text that is not ISO 8601 is unchanged."""
    try:
        return f"{datetime.fromisoformat(str(time)).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return str(time)


def highlight_spans(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    """Return `text` as HTML, with the ordered, disjoint `spans` highlighted."""
    html, offset = [], 0
    for start, end in spans:
        html.append(Markup("{}<mark>{}</mark>").format(text[offset:start], text[start:end]))
        offset = end
    return Markup().join([*html, text[offset:]])


def highlight_excerpt(text: str, spans: Sequence[tuple[int, int]]) -> Markup:
    """Return as HTML about `EXCERPT_LENGTH` characters of `text` around the first of `spans`, highlighted."""
    start = max(min(spans[0][0] - EXCERPT_LENGTH // 4, len(text) - EXCERPT_LENGTH), 0) if spans else 0
    start = text.rfind(" ", max(start - MAX_WORD_LENGTH, 0), start) + 1 or start
    end = start + EXCERPT_LENGTH
    end = max(text.find(" ", end, end + MAX_WORD_LENGTH), end)
    shown_spans = [(first - start, last - start) for first, last in spans if first >= start and last <= end]
    return "…" * (start > 0) + highlight_spans(text[start:end], shown_spans) + "…" * (end < len(text))


def group_keys(mapping: Mapping[str, Message]) -> list[tuple[Message, list[str]]]:
    """Return each message of `mapping` that has a template of its own, with the keys of that template."""
    groups: dict[str, tuple[Message, list[str]]] = {}
    for key, value in mapping.items():
        groups.setdefault(value.template, (value, []))[1].append(key)
    return list(groups.values())


def find_differences(text: str, other_text: str) -> list[tuple[int, int]]:
    """Return the spans of `text` that `other_text` lacks, or none if `other_text` is empty."""
    changes = SequenceMatcher(None, text, other_text, autojunk=False).get_opcodes() if other_text else []
    return [(start, end) for kind, start, end, _, _ in changes if kind in ("replace", "delete")]


def send_figure(figure: Any) -> Response:
    return Response(figure.to_json(), mimetype="application/json")


def send_download(name: str, write: Callable[[Path], object]) -> Response:
    """Send as an attachment called `name` the file that `write` creates at the path it is given."""
    file_name = sanitize_name(name.replace("/", "_"))
    with TemporaryDirectory(prefix="jinlin-") as directory:
        path = Path(directory, file_name)
        write(path)
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=file_name)


def run_query(query: Callable[[], Result]) -> tuple[Result | None, InputError | None]:
    """Return the result of `query`, or else its error, for a view that shows it beside the form."""
    try:
        return query(), None
    except InputError as error:
        return None, error
