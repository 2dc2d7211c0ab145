"""The offsets that take WGS-84 to GCJ-02 and GCJ-02 to BD-09, and their inverses."""

from collections.abc import Callable
from math import pi

import numpy as np
from numpy.typing import NDArray

from jinlin.core.arrays import Float64Array
from jinlin.geo.sphere import Points

FloatingArray = NDArray[np.floating]

# GCJ-02 measures its offset on the Krasovsky ellipsoid, from an origin in central China.
_SEMI_MAJOR_M = 6_378_245.0
_ECCENTRICITY_SQUARED = 0.006_693_421_622_965_943
_ORIGIN_LNG, _ORIGIN_LAT = 105.0, 35.0

_BD09_LNG, _BD09_LAT = 0.0065, 0.006
_BD09_FREQUENCY = pi * 3000 / 180


def add_gcj02_offset(lng: Float64Array, lat: Float64Array) -> Points:
    """Return GCJ-02 degrees for WGS-84 `lng` and `lat`."""
    east, north = _compute_gcj02_offset(lng - _ORIGIN_LNG, lat - _ORIGIN_LAT)
    return lng + east, lat + north


def remove_gcj02_offset(lng: Float64Array, lat: Float64Array) -> Points:
    """Return WGS-84 degrees for GCJ-02 `lng` and `lat`."""
    # Single precision holds an offset of 700 m to a millimetre, and its sines are far faster.
    x, y = (lng - _ORIGIN_LNG).astype(np.float32), (lat - _ORIGIN_LAT).astype(np.float32)
    east, north = _invert_offset(_compute_gcj02_offset, x, y)
    return lng - east, lat - north


def add_bd09_offset(lng: Float64Array, lat: Float64Array) -> Points:
    """Return BD-09 degrees for GCJ-02 `lng` and `lat`."""
    east, north = _compute_bd09_offset(lng, lat)
    return lng + east + _BD09_LNG, lat + north + _BD09_LAT


def remove_bd09_offset(lng: Float64Array, lat: Float64Array) -> Points:
    """Return GCJ-02 degrees for BD-09 `lng` and `lat`."""
    x, y = lng - _BD09_LNG, lat - _BD09_LAT
    east, north = _invert_offset(_compute_bd09_offset, x, y)
    return x - east, y - north


def _invert_offset(
    compute_offset: Callable[[FloatingArray, FloatingArray], tuple[FloatingArray, FloatingArray]],
    x: FloatingArray,
    y: FloatingArray,
) -> tuple[FloatingArray, FloatingArray]:
    """Return the offset that led to (`x`, `y`). Each iteration divides the error by 50 or more."""
    east, north = compute_offset(x, y)
    for _ in range(2):
        east, north = compute_offset(x - east, y - north)
    return east, north


def _compute_gcj02_offset(x: FloatingArray, y: FloatingArray) -> tuple[FloatingArray, FloatingArray]:
    """Return the degrees east and north for a point given as `x` and `y` degrees from the origin."""
    common_term = 40 / 3 * (np.sin(6 * pi * x) + np.sin(2 * pi * x))
    root, product = np.sqrt(np.abs(x)), 0.1 * x * y
    east_m = 300 + x + 2 * y + 0.1 * x * x + product + 0.1 * root + common_term + _sum_harmonics(x, 100, 200)
    north_m = 2 * x + 3 * y - 100 + 0.2 * y * y + product + 0.2 * root + common_term
    north_m += _sum_harmonics(y, 320 / 3, 640 / 3)

    latitude = (y + _ORIGIN_LAT) * (pi / 180)
    cosine = np.cos(latitude)
    flattening = 1 - _ECCENTRICITY_SQUARED * (1 - cosine * cosine)
    degrees_per_metre = 180 / (pi * _SEMI_MAJOR_M) * np.sqrt(flattening)
    return (
        east_m * degrees_per_metre / cosine,
        north_m * degrees_per_metre * flattening / (1 - _ECCENTRICITY_SQUARED),
    )


def _sum_harmonics(degrees: FloatingArray, amplitude_24: float, amplitude_60: float) -> FloatingArray:
    """Return the sum, in metres, of four sines with periods of 2, 6, 24 and 60 degrees."""
    high_frequency = 40 / 3 * np.sin(pi * degrees) + 80 / 3 * np.sin(pi / 3 * degrees)
    return np.asarray(
        high_frequency + amplitude_24 * np.sin(pi / 12 * degrees) + amplitude_60 * np.sin(pi / 30 * degrees)
    )


def _compute_bd09_offset(lng: FloatingArray, lat: FloatingArray) -> tuple[FloatingArray, FloatingArray]:
    """Return the offset of a scaling and a rotation about (0, 0), using the small-angle approximation."""
    rotation = 3e-6 * np.cos(_BD09_FREQUENCY * lng)
    scale = 2e-5 * np.sin(_BD09_FREQUENCY * lat) / np.sqrt(lng * lng + lat * lat)
    scale -= rotation * rotation / 2
    return lng * scale - lat * rotation, lat * scale + lng * rotation
