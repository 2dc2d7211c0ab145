"""Write a table as a map layer in WGS-84: GeoJSON, GeoPackage or GeoParquet.

A row with two points is a line, and a row with one is a point.
"""

import io
import json
from pathlib import Path

import numpy as np
import polars as pl

from jinlin.core.errors import InputError, JinlinError, require_extra
from jinlin.io.atomic import write_atomically
from jinlin.io.paths import PathLike

SUFFIXES = (".geojson", ".gpkg", ".geoparquet")

_BATCH_ROWS = 20_000
_POINT_HEADER, _LINE_HEADER = b"\x01\x01\0\0\0", b"\x01\x02\0\0\0\x02\0\0\0"  # Little-endian WKB.


def check_layer_output(output: PathLike) -> None:
    """Check that the libraries for the map file `output` are there, and that no other layer would be lost.

    Raises:
        InputError: The `gis` extra is missing, or `output` is a GeoPackage with several layers.
    """
    if Path(output).suffix.lower() != ".gpkg":
        return
    with require_extra("gis"):
        import pyogrio

    try:
        layers = [name for name, _ in pyogrio.list_layers(output)] if Path(output).is_file() else []
    except pyogrio.errors.DataSourceError:
        return
    if len(layers) > 1:
        raise InputError(
            "{output} has the layers {names}, which would be lost",
            "Choose another output path.",
            parameter="output",
            output=output,
            names=layers,
        )


def write_layer(table: pl.DataFrame, endpoints: list[pl.DataFrame], output: PathLike, name: str) -> None:
    """Write a map layer.

    Args:
        table: The attributes.
        endpoints: One or two frames of `lng` and `lat` in WGS-84, with a row for each row of `table`.
        output: A file with one of `SUFFIXES`.
        name: The layer's name in a GeoPackage.

    Raises:
        JinlinError: The file cannot be written.
    """
    first, last = endpoints[0], endpoints[-1]
    is_line = first["lng"].is_not_null() & last["lng"].is_not_null() & (len(endpoints) > 1)
    vertices = pl.select(
        x=first["lng"].fill_null(last["lng"]),
        y=first["lat"].fill_null(last["lat"]),
        end_x=pl.when(is_line).then(last["lng"]),
        end_y=pl.when(is_line).then(last["lat"]),
    ).select(pl.all().round(7))
    suffix = Path(output).suffix.lower()
    with write_atomically(output) as temporary:
        if suffix == ".geojson":
            _write_geojson(table, vertices, temporary)
        elif suffix == ".gpkg":
            temporary.write_bytes(_encode_geopackage(table, _encode_wkb(vertices), name))
        else:
            temporary.write_bytes(_encode_geoparquet(table, _encode_wkb(vertices)))


def _write_geojson(table: pl.DataFrame, vertices: pl.DataFrame, path: Path) -> None:
    geometry = pl.coalesce(
        pl.format('{{"type":"LineString","coordinates":[[{},{}],[{},{}]]}}', "x", "y", "end_x", "end_y"),
        pl.format('{{"type":"Point","coordinates":[{},{}]}}', "x", "y"),
        pl.lit("null"),
    )
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        for start in range(0, table.height, _BATCH_ROWS):
            properties = table.slice(start, _BATCH_ROWS).to_struct().struct.json_encode()
            feature = pl.format('\n{{"type":"Feature","geometry":{},"properties":{}}}', geometry, properties)
            file.write(
                ("," if start else "")
                + vertices.slice(start, _BATCH_ROWS).select(feature.str.join(",")).item()
            )
        file.write("\n]}\n")


def _encode_wkb(vertices: pl.DataFrame) -> list[bytes | None]:
    data = np.ascontiguousarray(vertices.to_numpy(), "<f8").tobytes()
    kinds = zip(
        range(0, len(data), 32), vertices["x"].is_not_null(), vertices["end_x"].is_not_null(), strict=True
    )
    return [
        _LINE_HEADER + data[start : start + 32]
        if is_line
        else _POINT_HEADER + data[start : start + 16]
        if has_point
        else None
        for start, has_point, is_line in kinds
    ]


def _encode_geoparquet(table: pl.DataFrame, geometries: list[bytes | None]) -> memoryview:
    header = _make_unique_headers([*table.columns, "geometry"])[-1]
    # Without a `crs` key the system is OGC:CRS84, which is WGS-84.
    metadata = {
        "version": "1.1.0",
        "primary_column": header,
        "columns": {header: {"encoding": "WKB", "geometry_types": []}},
    }
    buffer = io.BytesIO()
    table.with_columns(pl.Series(header, geometries, pl.Binary)).write_parquet(
        buffer, metadata={"geo": json.dumps(metadata)}
    )
    return buffer.getbuffer()


def _encode_geopackage(table: pl.DataFrame, geometries: list[bytes | None], name: str) -> memoryview:
    import pyogrio

    buffer = io.BytesIO()
    columns = [column if column.dtype == pl.String else column.fill_null(strategy="zero") for column in table]
    try:
        pyogrio.raw.write(
            buffer,
            np.array(geometries, object),
            [column.to_numpy() for column in columns],
            _make_unique_headers(["fid", "geom", *table.columns])[2:],
            field_mask=[
                None if column.dtype == pl.String else column.is_null().to_numpy() for column in table
            ],
            layer=name,
            driver="GPKG",
            geometry_type="Unknown",
            crs="EPSG:4326",
        )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise JinlinError(
            "The result does not fit a GeoPackage ({reason})",
            "Write .geoparquet instead.",
            reason=str(error)[:200],
        ) from error
    return buffer.getbuffer()


def _make_unique_headers(headers: list[str]) -> list[str]:
    """Return `headers`, suffixed so that no two are equal when letter case is ignored, as it is in SQL."""
    unique: dict[str, str] = {}
    for header in headers:
        while header.lower() in unique:
            header += "_2"
        unique[header.lower()] = header
    return list(unique.values())
