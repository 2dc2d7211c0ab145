"""Reduce WKT and WKB geometries to points: the centres of their bounding boxes."""

import numpy as np
import polars as pl

from jinlin.core.errors import require_extra
from jinlin.geo.sphere import Points

WKT_PATTERN = (
    r"(?i)^(SRID=\d+;\s*)?(MULTI)?(POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)\s*(Z?M?)\s*(\(|EMPTY)"
)
HEX_WKB_PATTERN = r"^0[01][[:xdigit:]]{40,}$"

_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_LITTLE_ENDIAN_POINT = np.dtype([("header", "S5"), ("x", "<f8"), ("y", "<f8")])


def parse_wkt(cells: pl.Series) -> Points:
    """Return x and y of each WKT or EWKT string in `cells`, or NaN."""
    vertices = cells.str.extract_all(rf"[(,]\s*{_NUMBER}\s+{_NUMBER}")
    centres = []
    for group in (1, 2):
        number = pl.element().str.extract(rf"({_NUMBER})\s+({_NUMBER})", group).cast(pl.Float64, strict=False)
        values = vertices.list.eval(number)
        centres.append(((values.list.min() + values.list.max()) / 2).to_numpy())
    return centres[0], centres[1]


def parse_wkb(cells: pl.Series) -> Points:
    """Return x and y of each WKB or EWKB value in the binary `cells`, or NaN.

    Raises:
        InputError: A geometry is not a plain point, and the `gis` extra is missing.
    """
    x, y = np.full(len(cells), np.nan), np.full(len(cells), np.nan)
    is_point = cells.bin.starts_with(b"\x01\x01\0\0\0") & (cells.bin.size() == _LITTLE_ENDIAN_POINT.itemsize)
    points = np.frombuffer(b"".join(cells.filter(is_point).to_list()), _LITTLE_ENDIAN_POINT)
    point_rows, other_rows = is_point.arg_true().to_numpy(), (~is_point).arg_true().to_numpy()
    x[point_rows], y[point_rows] = points["x"], points["y"]
    if len(other_rows):
        with require_extra("gis"):
            import shapely

        geometries = shapely.from_wkb(
            np.array(cells.gather(other_rows).to_list(), object), on_invalid="ignore"
        )
        west, south, east, north = shapely.bounds(geometries).T
        x[other_rows], y[other_rows] = (west + east) / 2, (south + north) / 2
    return x, y


def read_srids(cells: pl.Series) -> pl.Series:
    """Return `epsg:CODE` for each EWKT or hexadecimal EWKB string in `cells` that declares one, or null."""
    text_codes = cells.str.extract(r"(?i)^\s*SRID=(\d+);").cast(pl.UInt32, strict=False)
    # Little-endian EWKB whose geometry type has the SRID flag, 0x20000000.
    hex_codes = cells.str.extract(r"^01[[:xdigit:]]{6}[26AEae]0([[:xdigit:]]{8})[[:xdigit:]]{32,}$")
    codes = text_codes.fill_null(hex_codes.str.decode("hex").bin.reinterpret(dtype=pl.UInt32))
    return "epsg:" + codes.replace(0, None).cast(pl.String)
