"""Find coordinate columns, and the coordinate system that their headers declare."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jinlin.geo.systems import WEB_MERCATOR
from jinlin.io.headers import normalize_header

CRS_HEADERS = (
    "crs",
    "坐标系",
    "坐标系统",
    "坐标类型",
    "坐标系类型",
    "座標系",
    "coordtype",
    "coordsys",
    "coordinatesystem",
    "srid",
    "epsg",
)

_LONGITUDE = re.compile("longitude|[经經]度|[东東][经經]|long|lng|lon")
_LATITUDE = re.compile("latitude|[纬緯维]度|北[纬緯]|lat")
_BOTH_AXES = re.compile(
    "[经經][纬緯维]|[坐座][标標]|位置|定位|location|position|coord|point|geom|wk[tb]|gps|^xy$|^shape$"
    r"|lat(itude)?\W?(lng|lon)|(lng|lon|long|longitude)\W?lat"
)
_LATITUDE_FIRST = re.compile("lat.*(lng|lon)|[纬緯].*[经經]")
_AUXILIARY_POINT = re.compile("entr|exit|navi|入口|出口|导航")
_CRS_PATTERNS: dict[str, re.Pattern[str]] = {
    "bd09mc": re.compile("dipoint|bd(09)?mc|百度墨卡托"),
    WEB_MERCATOR: re.compile("3857|900913|web(mercator|墨卡托)"),
    "bd09": re.compile("bd09(ll)?|baidu|百度|^bd|bd$"),
    "gcj02": re.compile("gcj(02)?(ll)?|amap|gaode|tencent|高德|腾讯|火星|国测局|^mars?(?=l)|^gd|gd$"),
    "wgs84": re.compile("wgs(19)?(84)?|cgcs2000|4326|84"),
}


class CoordinateColumns(NamedTuple):
    """The columns that hold one point per row."""

    headers: tuple[str, ...]
    """Longitude and latitude, or one column that holds both."""

    @property
    def crs(self) -> str | None:
        """The system that the first header declares."""
        return find_crs_name(self.headers[0])

    @property
    def is_latitude_first(self) -> bool:
        return len(self.headers) == 1 and bool(_LATITUDE_FIRST.search(normalize_header(self.headers[0])))

    def rename_for_crs(self, crs: str, *, keep_qualifier: bool = False) -> "CoordinateColumns":
        """Return headers that are correct for points in `crs`. `keep_qualifier` keeps words such as 起点."""
        if self.crs is None or self.crs == crs:
            return self
        if keep_qualifier:
            stems = (_CRS_PATTERNS[self.crs].sub("", normalize_header(header)) for header in self.headers)
            return CoordinateColumns(tuple(f"{stem}_{crs}" for stem in stems))
        axes = ("lng", "lat") if len(self.headers) == 2 else ("location",)
        return CoordinateColumns(tuple(f"{axis}_{crs}" for axis in axes))


def find_crs_name(text: str) -> str | None:
    """Return the coordinate system that `text`, a header or a cell, mentions."""
    key = normalize_header(text)
    return next((crs for crs, pattern in _CRS_PATTERNS.items() if pattern.search(key)), None)


def is_coordinate_header(header: str) -> bool:
    """Return whether `header` starts with the name of an axis or of a point."""
    key = normalize_header(header)
    return len(key) < 16 and any(pattern.match(key) for pattern in (_LONGITUDE, _LATITUDE, _BOTH_AXES))


def find_coordinate_headers(
    headers: Sequence[str], preferred_crs: str | None = None
) -> list[CoordinateColumns]:
    """Find the columns that are headed like coordinates.

    Args:
        headers: A table's column names.
        preferred_crs: Headers that declare this system rank first.

    Returns:
        Every pair of axis columns and every single column of points, the most probable first.
    """
    pairs = _pair_axes(headers, _LONGITUDE, _LATITUDE) + _pair_axes(headers, re.compile("x"), re.compile("y"))
    paired = {header for pair in pairs for header in pair.headers}
    unpaired = [header for header in headers if header not in paired]
    singles = [
        CoordinateColumns((header,)) for header in unpaired if _BOTH_AXES.search(normalize_header(header))
    ]
    # Axes whose headers differ in more than the axis name, such as 经度(°E) and 纬度(°N).
    longitudes = [header for header in unpaired if _LONGITUDE.match(normalize_header(header))]
    latitudes = [header for header in unpaired if _LATITUDE.match(normalize_header(header))]
    if len(longitudes) == len(latitudes) == 1:
        pairs.append(CoordinateColumns((longitudes[0], latitudes[0])))

    def compute_rank(columns: CoordinateColumns) -> tuple[bool, bool, int]:
        is_auxiliary = bool(_AUXILIARY_POINT.search(normalize_header(columns.headers[0])))
        # WGS-84 columns beside others were derived from those, often incorrectly.
        derivation_rank = {None: 1, "wgs84": 2}.get(columns.crs, 0)
        return is_auxiliary, preferred_crs is None or columns.crs != preferred_crs, derivation_rank

    return sorted(pairs + singles, key=compute_rank)


def _pair_axes(
    headers: Sequence[str], x_pattern: re.Pattern[str], y_pattern: re.Pattern[str]
) -> list[CoordinateColumns]:
    """Pair the headers that are equal except for the axis name."""
    x_headers, y_headers = _index_by_affixes(headers, x_pattern), _index_by_affixes(headers, y_pattern)
    return [
        CoordinateColumns((header, y_headers[affixes]))
        for affixes, header in x_headers.items()
        if affixes in y_headers
    ]


def _index_by_affixes(headers: Sequence[str], axis_pattern: re.Pattern[str]) -> dict[tuple[str, str], str]:
    """Map the text before and after the axis name to each header that contains it."""
    index = {}
    for header in headers:
        key = normalize_header(header)
        if match := axis_pattern.search(key):
            index[key[: match.start()], key[match.end() :]] = header
    return index
