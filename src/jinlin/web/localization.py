"""Choose each request's language, and render messages in it with the page's names for parameters."""

from contextlib import ExitStack
from typing import get_args

from flask import Flask, g, request

from jinlin.core.errors import JinlinError
from jinlin.core.messages import Message
from jinlin.core.translation import Language, get_language, translate_template, translate_text, use_language
from jinlin.web.context import get_workspace

LANGUAGE_COOKIE = "jinlin-language"
# The form label of each library parameter that the page has a field for.
FIELD_LABELS = {
    "table": Message("Sheet"),
    "sheet": Message("Sheet"),
    "encoding": Message("Encoding"),
    "crs": Message("Coordinate system"),
    "left_crs": Message("Coordinate system"),
    "right_crs": Message("Coordinate system"),
    "columns": Message("Columns"),
    "old_crs": Message("Coordinate system"),
    "new_crs": Message("Coordinate system"),
    "tolerance": Message("Shift to ignore, in metres"),
    "brand": Message("Brand"),
    "left_brand": Message("Brand"),
    "right_brand": Message("Brand"),
    "links": Message("Partners"),
    "field": Message("Column of text"),
    "dictionary": Message("Dictionary"),
    "known": Message("Known words"),
    "keep_latin": Message("Keep words that start or end with a letter or digit"),
    "mode": Message("Search mode"),
    "model": Message("Model"),
    "min_count": Message("Minimum count"),
    "years": Message("Years"),
    "bootstrap": Message("Resamples"),
    "previous": Message("Previous result"),
    "output": Message("Name of the result"),
}


def install_localization(app: Flask) -> None:
    """Set the language of each request of `app`, and let its templates translate."""
    app.before_request(_activate_language)
    app.teardown_request(lambda error: g.pop("language_scope", ExitStack()).close())
    app.jinja_env.finalize = lambda value: (
        render_message(value) if isinstance(value, Message | JinlinError) else value
    )
    app.jinja_env.globals.update(
        _=_render_template_text, get_language=get_language, field_labels=FIELD_LABELS
    )
    app.jinja_env.filters["translate"] = render_message


def render_message(message: Message | JinlinError | str | None) -> str:
    """Return a message, an error or stored English text in the request's language.

    Parameters are named by their form labels, and paths are relative to the workspace.
    """
    if isinstance(message, Message | JinlinError):
        text = message.render(translate_template, _format_label)
    else:
        text = translate_text(message or "")
    return get_workspace().relativize_paths(text)


def _render_template_text(template: str, /, **values: object) -> str:
    return Message(template, **values).render(translate_template, _format_label)


def _format_label(parameter: str) -> str:
    label = FIELD_LABELS[parameter].render(translate_template) if parameter in FIELD_LABELS else parameter
    return f"“{label}”"


def _activate_language() -> None:
    # The switch's cookie overrides the browser's preference, in which zh-TW or en-GB counts by its first tag.
    preferred = [tag.partition("-")[0].lower() for tag, quality in request.accept_languages if quality]
    candidates = [request.cookies.get(LANGUAGE_COOKIE), *preferred, "en"]
    language = next(supported for tag in candidates for supported in get_args(Language) if tag == supported)
    g.language_scope = ExitStack()
    g.language_scope.enter_context(use_language(language))
