"""Lay out the labels of a scatter plot so that they do not overlap."""

import numpy as np

from jinlin.core.arrays import Float64Array

_LABEL_HEIGHT = 18
_LETTER_WIDTH = 7.2
_MARKER_RADIUS = 4.0
_ANGLES = np.radians([90, 270, 0, 180, 45, 135, 315, 225, 68, 112, 248, 292, 22, 158, 202, 338])
_GAPS = (5, 16, 30, 48, 70)


def layout_labels(points: Float64Array, labels: list[str], size: tuple[int, int]) -> Float64Array:
    """Return each label's offset from its point, in pixels, in a plot of `size`."""
    centers, half_sizes = list(points), [np.full(2, _MARKER_RADIUS)] * len(points)
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    plot_center = np.divide(size, 2)
    offsets = []
    for point, label in zip(points, labels, strict=True):
        # A Chinese character is two letters wide, and three bytes long.
        half_size = np.array([(len(label) + len(label.encode())) / 4 * _LETTER_WIDTH + 2, _LABEL_HEIGHT / 2])
        candidates = np.concatenate([directions * (half_size + gap) for gap in _GAPS])
        distances = abs((point + candidates)[:, None] - np.array(centers))
        overlap_areas = (half_size + np.array(half_sizes) - distances).clip(min=0).prod(axis=2).sum(axis=1)
        overflows = (abs(point + candidates - plot_center) + half_size - plot_center).clip(min=0).sum(axis=1)
        offsets.append(candidates[np.argmin(overlap_areas + _LABEL_HEIGHT * overflows)])
        centers.append(point + offsets[-1])
        half_sizes.append(half_size)
    return np.array(offsets)
