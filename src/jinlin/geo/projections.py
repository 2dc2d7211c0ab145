"""Coordinate systems that have an EPSG code or a WKT definition. Most need the `gis` extra."""

import re
from functools import cache
from typing import Any

import numpy as np

from jinlin.core.arrays import Float64Array
from jinlin.core.errors import InputError, require_extra
from jinlin.geo.sphere import Points
from jinlin.geo.systems import DISPLAY_NAMES, SYSTEMS, WEB_MERCATOR

_WGS84_SEMI_MAJOR_M = 6_378_137


def is_projected(crs: str) -> bool:
    """Return whether coordinates in `crs` are lengths, not degrees."""
    if crs in (*SYSTEMS, WEB_MERCATOR):
        return crs in ("bd09mc", WEB_MERCATOR)
    return not _create_transformer(crs).source_crs.is_geographic


def format_crs(crs: str) -> str:
    """Return the display name of `crs`."""
    for system, name in DISPLAY_NAMES.items():
        if crs == system:
            return name
    return crs.upper() if re.fullmatch(r"epsg:\d+", crs) else str(_create_transformer(crs).source_crs.name)


def transform_to_wgs84(x: Float64Array, y: Float64Array, crs: str) -> Points:
    """Transform points to WGS-84.

    Args:
        x: Eastings or longitudes. The axes are swapped if only that puts the points in the system's area
            of use, because Chinese surveys call the northing X.
        y: Northings or latitudes.
        crs: `epsg:CODE`, WKT or PROJJSON.

    Returns:
        Longitudes and latitudes, which are not finite where a point is missing or out of range.

    Raises:
        InputError: The system is unknown, or it needs the `gis` extra.
    """
    if crs == WEB_MERCATOR:
        with np.errstate(over="ignore"):
            lat = np.degrees(np.arctan(np.sinh(y / _WGS84_SEMI_MAJOR_M)))
        return np.degrees(x / _WGS84_SEMI_MAJOR_M), lat
    transformer = _create_transformer(crs)
    points: Points = transformer.transform(x, y)
    area = transformer.source_crs.area_of_use
    if area is not None and not _count_in_area(points, area):
        swapped: Points = transformer.transform(y, x)
        if _count_in_area(swapped, area):
            return swapped
    return points


def _count_in_area(points: Points, area: Any) -> int:
    """Count the `points` within 3 degrees, the width of a zone, of the pyproj `area`."""
    lng, lat = points
    return int(
        (
            (area.west - 3 < lng) & (lng < area.east + 3) & (area.south - 3 < lat) & (lat < area.north + 3)
        ).sum()
    )


@cache
def _create_transformer(crs: str) -> Any:
    with require_extra("gis"):
        import pyproj

    try:
        return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise InputError(
            "The coordinate system {name!r} is unknown, or has no transformation to WGS-84",
            "Give an EPSG code, such as EPSG:4547.",
            name=crs[:80],
        ) from error
