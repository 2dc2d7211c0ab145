"""Spherical distances, which are within 0.6% of ellipsoidal ones."""

import numpy as np
from numpy.typing import ArrayLike

from jinlin.core.arrays import Float64Array

Points = tuple[Float64Array, Float64Array]

EARTH_RADIUS_M = 6_371_008.8
METRES_PER_DEGREE = EARTH_RADIUS_M * np.pi / 180


def distance(lng1: ArrayLike, lat1: ArrayLike, lng2: ArrayLike, lat2: ArrayLike) -> Float64Array:
    """Compute great-circle distances.

    Args:
        lng1: Longitudes of the first points, in degrees.
        lat1: Latitudes of the first points.
        lng2: Longitudes of the second points.
        lat2: Latitudes of the second points.

    Returns:
        Metres between each pair of points, NaN where either is missing.
    """
    x1, y1, x2, y2 = (np.radians(values) for values in (lng1, lat1, lng2, lat2))
    haversine = np.sin((y2 - y1) / 2) ** 2 + np.cos(y1) * np.cos(y2) * np.sin((x2 - x1) / 2) ** 2
    return np.asarray(2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(np.minimum(haversine, 1))))


def to_cartesian(lng: ArrayLike, lat: ArrayLike) -> Float64Array:
    """Return Earth-centred x, y, z rows in metres for `lng` and `lat` in degrees, for use in a k-d tree."""
    x, y = np.radians(lng), np.radians(lat)
    cos_lat = np.cos(y)
    unit_vectors = np.column_stack([cos_lat * np.cos(x), cos_lat * np.sin(x), np.sin(y)])
    return np.asarray(EARTH_RADIUS_M * unit_vectors)
