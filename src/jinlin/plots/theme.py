"""The colours, font and layout that all figures share, and the escaping of their labels."""

import html

import plotly.graph_objects as go

BLUE, RED, GREEN, AMBER, PURPLE = "#2563eb", "#dc2626", "#0f9d76", "#e08a00", "#7c3aed"
INK, GREY, GRID = "#1f2937", "#9ca3af", "#e9ecf1"
SERIES = (BLUE, RED, GREEN, AMBER, PURPLE, "#0891b2", "#db2777", "#65a30d", "#92400e", "#475569")
FONT = 'system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif'

_AXIS_LAYOUT = {"gridcolor": GRID, "zeroline": False, "automargin": True, "title": {"standoff": 8}}
_TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "color": INK, "size": 13},
        "colorway": SERIES,
        "title": {"x": 0, "xref": "paper", "y": 1, "yanchor": "top", "pad": {"t": 12}},
        "xaxis": _AXIS_LAYOUT,
        "yaxis": _AXIS_LAYOUT,
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "font": {"color": INK}, "align": "left"},
        "margin": {"l": 56, "r": 16, "t": 72, "b": 48},
    }
}


def create_figure(title: str = "", *, x: str = "", y: str = "") -> go.Figure:
    """Return an empty figure with the shared template.

    Args:
        title: The title of the figure, as plain text.
        x: The title of the x axis, as plain text.
        y: The title of the y axis, as plain text.
    """
    return go.Figure(
        layout={
            "template": _TEMPLATE,
            "title": {"text": escape_label(title)},
            "xaxis": {"title": {"text": escape_label(x)}},
            "yaxis": {"title": {"text": escape_label(y)}},
        }
    )


def escape_label(text: str) -> str:
    """Return `text` escaped for a label, in which plotly would otherwise interpret HTML tags and links.

    Hover templates also expand `%{...}`, so pass users' text to them through `text` or `customdata`.
    """
    return html.escape(text, quote=False)
