"""Figures of word vectors and their corpus."""

import numpy as np
import plotly.graph_objects as go

from jinlin.core.messages import Message
from jinlin.core.translation import translate_template, translate_text
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.plots import theme
from jinlin.plots.map_layout import DEFAULT_SIZE, MIN_LEADER_LINE_PIXELS, build_map_layout
from jinlin.vectors.projection import Projection


def plot_word_map(projection: Projection, size: tuple[int, int] = DEFAULT_SIZE) -> go.Figure:
    """Return a labelled scatter plot of `projection`. `size` is its expected width and height in pixels."""
    layout = build_map_layout(projection, size)
    titles, is_3d = list(map(translate_text, layout.axis_titles)), len(layout.axis_titles) == 3
    figure = theme.create_figure(x=titles[0], y=titles[1]).update_layout(
        margin={"t": 40 if layout.has_legend else 16}
    )
    for group, rows in layout.groups.items():
        words = [layout.words[row] for row in rows]
        trace = {
            "name": theme.escape_label(group),
            "showlegend": layout.has_legend,
            "text": list(map(theme.escape_label, words)),
            "customdata": words,
            "hoverinfo": "text",
            "marker": {"color": [layout.colors[row] for row in rows], "size": 4 if is_3d else 8},
            "mode": "markers+text" if layout.label_offsets is None else "markers",
            "textposition": "top center",
            **dict(zip("xyz", layout.points[rows].T, strict=False)),
        }
        figure.add_trace((go.Scatter3d if is_3d else go.Scatter)(**trace))
    if is_3d:
        axes = {f"{axis}axis": {"title": {"text": title}} for axis, title in zip("xyz", titles, strict=True)}
        return figure.update_layout(scene=axes)
    if layout.label_offsets is None:
        return figure
    annotations = [
        {
            "x": x, "y": y, "ax": right, "ay": -up, "text": theme.escape_label(word), "name": word,
            "captureevents": True, "font": {"color": theme.RED if word == projection.center else theme.INK},
            "arrowcolor": theme.GREY if np.hypot(right, up) > MIN_LEADER_LINE_PIXELS else "rgba(0,0,0,0)",
            "arrowwidth": 0.7, "standoff": 4, "borderpad": 0,
        }
        for (x, y), (right, up), word in zip(layout.points, layout.label_offsets, layout.words, strict=True)
    ]  # fmt: skip
    x_range, y_range = layout.limits.T.tolist()
    return figure.update_layout(annotations=annotations, xaxis_range=x_range, yaxis_range=y_range)


def plot_zipf(vocabulary: Vocabulary) -> go.Figure:
    """Return a log-log plot of the counts of `vocabulary` against their ranks."""
    size = int(np.count_nonzero(vocabulary.counts))
    ranks = np.unique(np.geomspace(1, size, 300).round().astype(int))
    x_title, y_title = (title.render(translate_template) for title in (Message("Rank"), Message("Count")))
    figure = theme.create_figure(x=x_title, y=y_title).update_layout(margin={"t": 16})
    figure.add_scatter(
        x=ranks,
        y=vocabulary.counts[ranks - 1],
        text=[theme.escape_label(vocabulary.words[rank - 1]) for rank in ranks],
        mode="markers",
        marker={"size": 5},
        hovertemplate="%{text}: %{y:,}<extra></extra>",
    )
    return figure.update_xaxes(type="log", dtick=1).update_yaxes(type="log", dtick=1)
