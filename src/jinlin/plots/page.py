"""Render figures as HTML files that work offline."""

from collections.abc import Iterable

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from jinlin.io.atomic import write_atomically
from jinlin.io.paths import PathLike

_PLOTLY_CONFIG = {"displaylogo": False, "responsive": True, "showSendToCloud": False}


def render_figure(figure: go.Figure) -> Markup:
    """Return a `div` and the script that draws `figure` in it, for a page that has loaded plotly.js."""
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=_PLOTLY_CONFIG))


def write_figures(path: PathLike, title: str, figures: Iterable[go.Figure]) -> None:
    """Write figures, one below the other, to an HTML file that needs no network.

    Args:
        path: The file to write or replace.
        title: The heading of the page, as plain text.
        figures: The figures, in order.

    Raises:
        OSError: `path` cannot be written.
    """
    write_page(path, "page.html", title=title, figures=figures)


def write_page(path: PathLike, template: str, **values: object) -> None:
    """Render a template to an HTML file that embeds plotly.js.

    Args:
        path: The file to write or replace.
        template: The name of `page.html`, or of a file in `templates` that extends it.
        **values: The template's variables, including `title`. Text is HTML-escaped.

    Raises:
        OSError: `path` cannot be written.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jinlin.plots"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["render_figure"] = render_figure
    html = environment.get_template(template).render(plotly_js=Markup(get_plotlyjs()), **values)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(html, encoding="utf-8")
