"""Coordinate system names. The command line imports this module, so it has no heavy dependency."""

import re
from typing import Literal, get_args

from jinlin.core.errors import InputError

Crs = Literal["wgs84", "gcj02", "bd09", "bd09mc"]
DegreeCrs = Literal["wgs84", "gcj02", "bd09"]
SYSTEMS: tuple[Crs, ...] = get_args(Crs)
DEGREE_SYSTEMS: tuple[DegreeCrs, ...] = get_args(DegreeCrs)
DISPLAY_NAMES: dict[Crs, str] = {
    "wgs84": "WGS-84",
    "gcj02": "GCJ-02",
    "bd09": "BD-09",
    "bd09mc": "Baidu Mercator",
}
WEB_MERCATOR = "epsg:3857"

# CGCS2000 (4490) is within centimetres of WGS-84. The others are aliases.
_EPSG_EQUIVALENTS = {
    **dict.fromkeys([4326, 4490, 4979], "wgs84"),
    **dict.fromkeys([3785, 900913, 102100, 102113], WEB_MERCATOR),
}
_EPSG_PATTERN = re.compile(r"(?:.*(?:epsg|srid)(?:[:/][\d.]*[:/]|\W*))?(\d{4,6})", re.IGNORECASE)


def find_epsg_crs(name: str) -> str | None:
    """Return the canonical name for `name` if it is an EPSG code, a URN or a URL of one, or CRS84."""
    if name.strip().upper().endswith("CRS84"):
        return "wgs84"
    match = _EPSG_PATTERN.fullmatch(name.strip())
    return _EPSG_EQUIVALENTS.get(int(match[1]), f"epsg:{match[1]}") if match else None


def parse_source_crs(name: str) -> str:
    """Parse the name of an input's coordinate system: one of `SYSTEMS`, or an EPSG code.

    Raises:
        InputError: `name` is neither.
    """
    return find_epsg_crs(name) or parse_crs(name)


def parse_crs(name: str) -> Crs:
    """Parse the name of a coordinate system.

    Args:
        name: One of `SYSTEMS`, in any letter case and with or without a hyphen.

    Returns:
        The canonical name.

    Raises:
        InputError: `name` is not a known system.
    """
    normalized = re.sub(r"[-_\s]|(?<=\d)ll$", "", name.lower())
    for system in SYSTEMS:
        if normalized == system:
            return system
    raise InputError(
        "Unknown coordinate system {name!r}",
        "Use one of {systems}. An input may also have an EPSG code, such as EPSG:3857.",
        name=name,
        systems=SYSTEMS,
    )
