"""Convert points between WGS-84, GCJ-02, BD-09 and Baidu Mercator."""

import numpy as np
from numpy.typing import ArrayLike

from jinlin.core.arrays import Float64Array
from jinlin.core.errors import InputError
from jinlin.geo import mercator, offsets
from jinlin.geo.outline import is_shifted
from jinlin.geo.sphere import Points
from jinlin.geo.systems import SYSTEMS, Crs, parse_crs

_BATCH_SIZE = 8192  # Keeps every temporary array in the CPU cache.
_FORWARD_STEPS = (offsets.add_gcj02_offset, offsets.add_bd09_offset)
_INVERSE_STEPS = (offsets.remove_gcj02_offset, offsets.remove_bd09_offset)


def convert(lng: ArrayLike, lat: ArrayLike, *, source: str, target: str) -> Points:
    """Convert points to another coordinate system.

    Outside China the three systems in degrees coincide, so points there do not move.

    Args:
        lng: Longitudes, or x in metres for `bd09mc`. A number or an array.
        lat: Latitudes, or y in metres, of the same shape.
        source: The system of the input.
        target: The system of the output.

    Returns:
        The converted longitudes and latitudes, in the input's shape. NaN stays NaN.

    Raises:
        InputError: A system is unknown, the shapes differ, or a point is out of range.
    """
    source_crs, target_crs = parse_crs(source), parse_crs(target)
    x, y = np.array(lng, dtype=np.float64, order="C"), np.array(lat, dtype=np.float64, order="C")
    if x.shape != y.shape:
        raise InputError(
            "The longitudes have shape {lng_shape}, but the latitudes have shape {lat_shape}",
            "Give one of each per point.",
            lng_shape=str(x.shape),
            lat_shape=str(y.shape),
        )
    if source_crs != target_crs:
        flat_x, flat_y = x.reshape(-1), y.reshape(-1)
        for start in range(0, x.size, _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            flat_x[batch], flat_y[batch] = _convert_batch(
                flat_x[batch], flat_y[batch], source_crs, target_crs
            )
    return x[()], y[()]


def _convert_batch(x: Float64Array, y: Float64Array, source: Crs, target: Crs) -> Points:
    if source == "bd09mc":
        (x, y), source = mercator.unproject_mercator(x, y), "bd09"
    else:
        _check_degrees(x, y)
    if target == "bd09mc":
        return mercator.project_mercator(*_apply_offsets(x, y, source, "bd09"))
    return _apply_offsets(x, y, source, target)


def _check_degrees(lng: Float64Array, lat: Float64Array) -> None:
    is_out_of_range = (np.abs(lng) > 180) | (np.abs(lat) > 90)
    if is_out_of_range.any():
        raise InputError(
            "{lng}, {lat} is not a longitude and a latitude",
            "Give longitude first, and use the system bd09mc for Baidu Mercator metres.",
            lng=float(lng[is_out_of_range][0]),
            lat=float(lat[is_out_of_range][0]),
        )


def _apply_offsets(lng: Float64Array, lat: Float64Array, source: Crs, target: Crs) -> Points:
    source_index, target_index = SYSTEMS.index(source), SYSTEMS.index(target)
    steps = _FORWARD_STEPS[source_index:target_index] or _INVERSE_STEPS[target_index:source_index][::-1]
    converted = lng, lat
    with np.errstate(divide="ignore", invalid="ignore"):  # Only at points outside the outline.
        for apply_step in steps:
            converted = apply_step(*converted)
    # Both directions test the end nearer to WGS-84, so that a point on the border round-trips.
    is_inside = is_shifted(lng, lat) if source_index < target_index else is_shifted(*converted)
    return np.where(is_inside, converted[0], lng), np.where(is_inside, converted[1], lat)
