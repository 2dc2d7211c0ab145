"""Draw a word map as SVG, PNG or PDF, with no browser."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font

from jinlin.core.errors import InputError
from jinlin.io.atomic import write_atomically
from jinlin.io.paths import PathLike
from jinlin.plots import theme
from jinlin.plots.map_layout import MIN_LEADER_LINE_PIXELS, MapLayout, build_map_layout
from jinlin.vectors.projection import Projection

_PLOT_SIZE = (900, 600)
_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH
_PNG_DPI = 300
_FONTS = (
    "DejaVu Sans",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "SimHei",
    "WenQuanYi Zen Hei",
)
# Labels stay text in SVG and PDF, and `$` in a term starts no formula.
_STYLE = {"font.size": 9, "svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False}


def write_map_image(projection: Projection, path: PathLike) -> None:
    """Write a two-dimensional map as an image.

    Args:
        projection: The map.
        path: A file whose suffix is `.svg`, `.png` or `.pdf`.

    Raises:
        InputError: The map has three dimensions, or no installed font can draw a label in PNG or PDF.
    """
    if "z" in projection.table.columns:
        raise InputError("An image has two dimensions", "Leave out {@dimensions}, or write an .html page.")
    layout = build_map_layout(projection, _PLOT_SIZE)
    installed = set(fontManager.get_font_names())
    families = [family for family in _FONTS if family in installed]
    if Path(path).suffix.lower() != ".svg":
        _require_glyphs(families, "".join([*layout.words, *layout.groups]))
    with matplotlib.rc_context(_STYLE | {"font.family": [*families, "sans-serif"]}):  # type: ignore[arg-type]
        figure = Figure(figsize=(_PLOT_SIZE[0] / _PIXELS_PER_INCH, _PLOT_SIZE[1] / _PIXELS_PER_INCH))
        axes = figure.add_axes((0, 0, 1, 1))
        _draw_points(axes, layout)
        _draw_labels(axes, layout, projection.center)
        with write_atomically(path) as temporary:
            figure.savefig(temporary, dpi=_PNG_DPI, bbox_inches="tight")


def _require_glyphs(families: list[str], text: str) -> None:
    missing = {ord(character) for character in text if character.isprintable()}
    for family in families:
        missing.difference_update(
            get_font(fontManager.findfont(FontProperties(family=[family]))).get_charmap()
        )
    if missing:
        raise InputError(
            "No installed font has the characters {characters}",
            "Install Noto Sans CJK, or write an .svg file.",
            characters="".join(map(chr, sorted(missing)[:10])),
        )


def _draw_points(axes: Axes, layout: MapLayout) -> None:
    markers = [
        axes.scatter(
            layout.points[rows, 0],
            layout.points[rows, 1],
            c=[layout.colors[row] for row in rows],
            s=28,
            linewidths=0,
            zorder=3,
        )
        for rows in layout.groups.values()
    ]
    if layout.has_legend:
        axes.legend(
            markers, list(layout.groups), loc="lower left", bbox_to_anchor=(0, 1), ncols=5, frameon=False
        )
    x_limits, y_limits = layout.limits.T
    axes.set(xlim=x_limits, ylim=y_limits, xlabel=layout.axis_titles[0], ylabel=layout.axis_titles[1])
    axes.grid(color=theme.GRID)
    axes.spines[:].set_color(theme.GREY)


def _draw_labels(axes: Axes, layout: MapLayout, center: str | None) -> None:
    offsets = (
        np.tile([0, 12], (len(layout.words), 1)) if layout.label_offsets is None else layout.label_offsets
    )
    line = {"arrowstyle": "-", "color": theme.GREY, "linewidth": 0.5}
    for word, point, offset in zip(layout.words, layout.points, offsets, strict=True):
        axes.annotate(
            word,
            point,
            offset * _POINTS_PER_PIXEL,
            textcoords="offset points",
            ha="center",
            va="center",
            color=theme.RED if word == center else theme.INK,
            arrowprops=line if np.hypot(*offset) > MIN_LEADER_LINE_PIXELS else None,
        )
