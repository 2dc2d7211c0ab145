"""The area in which Chinese maps offset coordinates: a bitmap, built by scripts/build_outline.py."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

GRID_FILE = Path(__file__).with_name("outline.npz")
WEST, SOUTH = 72.0, 14.0
CELL_DEGREES = 0.01
COLUMN_COUNT, ROW_COUNT = 6400, 4100


@cache
def _load_bitmap() -> NDArray[np.uint8]:
    with np.load(GRID_FILE) as stored:
        return np.asarray(stored["bits"])


def is_shifted(lng: ArrayLike, lat: ArrayLike) -> NDArray[np.bool_]:
    """Return whether GCJ-02 and BD-09 differ from WGS-84 at each point (`lng`, `lat`), in degrees."""
    # The grid's edge is all zeros, so points outside are clamped to it. fmin clamps NaN too.
    column = np.fmax(np.fmin((np.asarray(lng) - WEST) / CELL_DEGREES, COLUMN_COUNT - 1), 0).astype(np.int32)
    row = np.fmax(np.fmin((np.asarray(lat) - SOUTH) / CELL_DEGREES, ROW_COUNT - 1), 0).astype(np.int32)
    cell = row * COLUMN_COUNT + column
    return np.asarray(_load_bitmap().take(cell >> 3) >> (cell & 7) & 1, dtype=np.bool_)
