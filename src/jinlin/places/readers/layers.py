"""Read map layers as tables: Shapefile, GeoPackage, KML, FlatGeobuf and GeoParquet."""

import json
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError, require_extra
from jinlin.geo.geometry import parse_wkb
from jinlin.geo.sphere import Points
from jinlin.geo.systems import find_epsg_crs
from jinlin.io.tables import format_cell, format_table
from jinlin.io.text import FIRST_BLOCK_BYTES, detect_encoding
from jinlin.places.readers.responses import GEOMETRY_HEADERS

SUFFIXES = (".shp", ".gpkg", ".kml", ".kmz", ".fgb")

# Display settings that GDAL adds to every KML placemark.
_KML_STYLE_FIELDS = ("altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon")
_GEOMETRY_HEADER = re.compile("geom|wkb|shape|location|point", re.IGNORECASE)


def is_layer_file(path: Path) -> bool:
    """Return whether `path` has one of `SUFFIXES`, or is a zip archive that holds a Shapefile."""
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return any(name.lower().endswith(".shp") for name in archive.namelist())
    return path.suffix.lower() in SUFFIXES


def read_layer(path: Path, layer: str | None, encoding: str | None) -> tuple[pl.DataFrame, str | None]:
    """Read one layer of a map file.

    Args:
        path: A file for which `is_layer_file` is true.
        layer: The layer's name. By default it is the only one, or every folder of a KML file.
        encoding: The encoding of a Shapefile's attributes. By default it is declared or detected.

    Returns:
        The attributes as strings, followed by `GEOMETRY_HEADERS`, and the declared coordinate system.

    Raises:
        InputError: The `gis` extra is missing, the file is unreadable, or the layer is ambiguous.
    """
    with require_extra("gis"):
        import pyogrio

    if path.suffix.lower() == ".shp" and encoding is None:
        encoding = _detect_shapefile_encoding(path)
    try:
        with warnings.catch_warnings(record=True) as gdal_warnings:
            warnings.simplefilter("always")
            names = _select_layers(path, [name for name, kind in pyogrio.list_layers(path) if kind], layer)
            results = [
                pyogrio.raw.read(path, layer=name, encoding=encoding, force_2d=True, datetime_as_string=True)
                for name in names
            ]
    except (
        pyogrio.errors.DataSourceError,
        pyogrio.errors.DataLayerError,
        UnicodeError,
        LookupError,
    ) as error:
        raise InputError(
            "{path} cannot be read as a map layer ({reason})",
            "Export it again. A Shapefile needs its .shx and .dbf files beside it.",
            path=path,
            reason=str(error)[:200],
        ) from error
    for warning in gdal_warnings[:1]:
        progress.report_note("{path}: {text}", path=path, text=str(warning.message))
    tables = [_build_table(meta["fields"], values, geometries) for meta, _, geometries, values in results]
    table = pl.concat(tables, how="diagonal")
    if path.suffix.lower() in (".kml", ".kmz"):
        table = table.drop(_KML_STYLE_FIELDS, strict=False)
        table = table.select(column.name for column in table if column.count())
    return table, _parse_declared_crs(results[0][0]["crs"])


def read_geoparquet(path: Path) -> tuple[pl.DataFrame, str | None] | None:
    """Read a Parquet file that has GeoParquet metadata, or a WKB column with a name such as `geometry`.

    Args:
        path: A Parquet file.

    Returns:
        As `read_layer`, or None if the file has no geometry column or is not valid Parquet.

    Raises:
        InputError: The GeoParquet metadata is invalid.
    """
    try:
        schema, metadata = pl.read_parquet_schema(path), pl.read_parquet_metadata(path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None  # The table reader reports it.
    if "geo" in metadata:
        header, crs = _parse_geo_metadata(metadata["geo"], path)
    else:
        headers = (
            name for name, dtype in schema.items() if dtype == pl.Binary and _GEOMETRY_HEADER.search(name)
        )
        header, crs = next(headers, ""), None
    if header not in schema:
        return None
    table = pl.read_parquet(path, glob=False)
    geometries = (
        table[header].ext.storage() if isinstance(table[header].dtype, pl.BaseExtension) else table[header]
    )
    if geometries.dtype == pl.Binary:
        points = parse_wkb(geometries)
    elif isinstance(geometries.dtype, pl.Struct):
        points = geometries.struct[0].to_numpy(), geometries.struct[1].to_numpy()
    else:
        raise InputError(
            "{path} holds GeoArrow lines or polygons", "Export it with WKB geometries.", path=path
        )
    return _append_points(format_table(table.drop(header)), points), crs


def _parse_geo_metadata(text: str, path: Path) -> tuple[str, str | None]:
    """Return the primary geometry column and its coordinate system."""
    try:
        metadata = json.loads(text)
        header = metadata["primary_column"]
        crs = metadata["columns"][header].get("crs", "OGC:CRS84")
        if isinstance(crs, dict):
            identifier = crs.get("id")
            crs = f"{identifier['authority']}:{identifier['code']}" if identifier else json.dumps(crs)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError("{path} has invalid GeoParquet metadata", "Export it again.", path=path) from error
    return header, _parse_declared_crs(crs)


def _parse_declared_crs(definition: str | None) -> str | None:
    # GeoPackage has placeholders for an undefined system.
    if not definition or "undefined" in definition[:40].lower():
        return None
    return find_epsg_crs(definition) or definition


def _select_layers(path: Path, names: list[str], requested: str | None) -> list[str]:
    if requested in names:
        return [requested]
    if requested is None and names and (len(names) == 1 or path.suffix.lower() in (".kml", ".kmz")):
        return names
    if not names:
        raise InputError("{path} has no layer with geometries", "Give a file of places.", path=path)
    raise InputError("{path} has the layers {names}", "Set {@table} to one of them.", path=path, names=names)


def _detect_shapefile_encoding(path: Path) -> str | None:
    """Return the encoding of the attributes, or None if a .cpg file declares it."""
    siblings = {file.suffix.lower(): file for file in path.parent.iterdir() if file.stem == path.stem}
    if ".cpg" in siblings or ".dbf" not in siblings:
        return None
    with siblings[".dbf"].open("rb") as file:
        head = file.read(FIRST_BLOCK_BYTES)
    header_size = int.from_bytes(head[8:10], "little")
    field_names = [head[start : start + 11].rstrip(b"\0") for start in range(32, header_size - 1, 32)]
    text = b" ".join([*field_names, *head[header_size:].rstrip(b"\x1a").replace(b"\0", b" ").split()])
    return detect_encoding(text, siblings[".dbf"]).replace("ascii", "utf-8")


def _build_table(headers: Any, values: Any, geometries: Any) -> pl.DataFrame:
    columns = [
        # GDAL gives NaN for a null number.
        pl.Series(
            header, [format_cell(cell) if cell == cell else None for cell in column.tolist()], pl.String
        )
        for header, column in zip(headers, values, strict=True)
    ]
    return _append_points(pl.DataFrame(columns), parse_wkb(pl.Series(geometries.tolist(), dtype=pl.Binary)))


def _append_points(table: pl.DataFrame, points: Points) -> pl.DataFrame:
    axes = [
        pl.Series(header, axis, nan_to_null=True)
        for header, axis in zip(GEOMETRY_HEADERS, points, strict=True)
    ]
    return pl.DataFrame([*table.drop(GEOMETRY_HEADERS, strict=False), *format_table(pl.DataFrame(axes))])
