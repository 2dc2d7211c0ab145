"""The colors, labels and limits of a word map, which its interactive and static renderers share."""

from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Float64Array
from jinlin.core.messages import Message
from jinlin.plots import theme
from jinlin.plots.labels import layout_labels
from jinlin.vectors.projection import Projection

DEFAULT_SIZE = (1050, 520)
MAX_LAID_OUT_LABELS = 150
MIN_LEADER_LINE_PIXELS = 16
_MARGIN = 0.14


class MapLayout(NamedTuple):
    """What to draw.

    Attributes:
        groups: The indices of each group's words. Words with no group are under the empty name.
        limits: The minimum of each axis, and then the maximum.
        label_offsets: Each label's offset from its point in pixels, or None in 3D or for too many words.
    """

    words: list[str]
    points: Float64Array
    colors: list[str]
    groups: dict[str, list[int]]
    axis_titles: list[str]
    limits: Float64Array
    label_offsets: Float64Array | None

    @property
    def has_legend(self) -> bool:
        return any(self.groups)


def build_map_layout(projection: Projection, size: tuple[int, int]) -> MapLayout:
    """Lay out `projection` in a plot area whose width and height in pixels are `size`."""
    table = projection.table
    words = table["word"].to_list()
    points = table.select(axis for axis in "xyz" if axis in table.columns).to_numpy()
    names = table["group"].fill_null("").to_list() if "group" in table.columns else [""] * len(words)
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        groups.setdefault(name, []).append(index)
    palette = {name: theme.SERIES[index % len(theme.SERIES)] for index, name in enumerate(groups)}
    colors = [
        theme.RED if word == projection.center else palette[name]
        for word, name in zip(words, names, strict=True)
    ]
    titles = [
        str(Message("Component {axis} ({fraction:.0%} of variance)", axis=axis, fraction=fraction))
        for axis, fraction in enumerate(projection.explained, 1)
    ]
    titles = titles or [f"t-SNE {axis + 1}" for axis in range(points.shape[1])]
    padding = _MARGIN * np.ptp(points, axis=0) + 1e-6
    low, high = points.min(axis=0) - padding, points.max(axis=0) + padding
    offsets = None
    if points.shape[1] == 2 and len(words) <= MAX_LAID_OUT_LABELS:
        offsets = layout_labels((points - low) / (high - low) * size, words, size)
    return MapLayout(words, points, colors, groups, titles, np.array([low, high]), offsets)
