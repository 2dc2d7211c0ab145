"""Read GeoJSON, and saved API responses of Amap, Baidu and Tencent, as tables."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from jinlin.core.errors import InputError
from jinlin.geo.headers import find_crs_name
from jinlin.geo.parsing import NULL_TOKENS
from jinlin.geo.systems import Crs, find_epsg_crs
from jinlin.io.json_records import read_records
from jinlin.io.paths import JSON_LINES_SUFFIXES, get_format_suffix
from jinlin.io.tables import build_table
from jinlin.io.text import read_text

FORMATS = (".json", ".geojson", *JSON_LINES_SUFFIXES)
GEOMETRY_HEADERS = ("geometry_lng", "geometry_lat")

JsonObject = dict[str, Any]
_NULL_AXES = (None, *NULL_TOKENS)
# The key under which each kind of response lists its places.
_LIST_KEYS = ("features", "pois", "results", "content", "poi_list", "data")
# Sets of columns that identify a provider, and therefore its coordinate system.
_PROVIDER_SIGNATURES: list[tuple[set[str], Crs]] = [
    (set(GEOMETRY_HEADERS), "wgs84"),
    ({"location", "typecode"}, "gcj02"),
    ({"longitude", "typecode"}, "gcj02"),
    ({"location.lng", "uid"}, "bd09"),
    ({"location.lng", "title"}, "gcj02"),
]


def read_responses(paths: list[Path], encoding: str | None) -> tuple[pl.DataFrame, str | None]:
    """Read the places in JSON files.

    Args:
        paths: GeoJSON, JSON or JSON Lines files.
        encoding: Their encoding, or None to detect it.

    Returns:
        One row per place, with dotted headers such as `location.lat` for nested values, and the
        coordinate system that the format declares or implies.

    Raises:
        InputError: A file is not valid JSON or GeoJSON, or holds an error response.
    """
    files = [_read_file(path, encoding) for path in paths]
    table = build_table([record for records, _ in files for record in records])
    declared = {crs for _, crs in files}
    if len(declared) > 1:
        raise InputError(
            "The files in {path} declare different coordinate systems",
            "Read them separately.",
            path=paths[0].parent,
        )
    implied = next((crs for headers, crs in _PROVIDER_SIGNATURES if headers <= set(table.columns)), None)
    return table, declared.pop() or implied


def _read_declared_crs(document: object, path: Path) -> str | None:
    """Return the system in the `crs` member that GeoJSON had before RFC 7946, unless it is the default."""
    member = document.get("crs") if isinstance(document, dict) else None
    if not isinstance(member, dict) or not isinstance(properties := member.get("properties"), dict):
        return None
    name = str(properties.get("name") or properties.get("code") or properties.get("href"))
    crs = find_epsg_crs(name) or find_crs_name(name)
    if crs is None:
        raise InputError(
            "{path} declares the unknown coordinate system {name!r}",
            "Export it in EPSG:4326, or give its `crs` member an EPSG code.",
            path=path,
            name=name[:80],
        )
    return None if crs == "wgs84" else crs


def _read_file(path: Path, encoding: str | None) -> tuple[list[JsonObject], str | None]:
    try:
        if get_format_suffix(path) in JSON_LINES_SUFFIXES:
            document = [record for _, record in read_records(path, encoding)]
        else:
            document = json.loads(read_text(path, encoding))
        records = [_flatten_record(_unwrap_feature(place, path)) for place in _iter_places(document, path)]
        return records, _read_declared_crs(document, path)
    except json.JSONDecodeError as error:
        raise InputError(
            "{path} is not JSON: {reason} at line {line}, column {column}",
            "Save the whole response. A file with one response per line must end in .jsonl.",
            path=path,
            reason=error.msg,
            line=error.lineno,
            column=error.colno,
        ) from error
    except RecursionError as error:
        raise InputError(
            "{path} is nested too deeply", "Give GeoJSON or a provider's response.", path=path
        ) from error


def _iter_places(node: object, path: Path) -> Iterator[JsonObject]:
    """Yield the places in a response, in a list of responses, or in a list of places."""
    if isinstance(node, list):
        for item in node:
            yield from _iter_places(item, path)
    elif isinstance(node, dict):
        children = next((node[key] for key in _LIST_KEYS if isinstance(node.get(key), list | dict)), None)
        is_place = "name" in node and node.get("type") != "FeatureCollection"
        if children is not None and not is_place:
            yield from _iter_places(children, path)
        elif "status" in node and (reason := node.get("info") or node.get("message")) and len(node) < 6:
            raise InputError(
                "{path} holds an error response, not places: {reason}",
                "Remove it, or save it again.",
                path=path,
                reason=str(reason),
            )
        else:
            yield node


def _unwrap_feature(place: JsonObject, path: Path) -> JsonObject:
    """Return a GeoJSON feature's properties and the centre of its bounds. Other records are unchanged."""
    if place.get("type") != "Feature" and not {"geometry", "properties"} <= place.keys():
        return place
    try:
        record = ({"id": place["id"]} if "id" in place else {}) | (place.get("properties") or {})
        axes = zip(*_iter_vertices(place.get("geometry") or {}), strict=True)
        centre = [(min(axis) + max(axis)) / 2 for axis in axes]
        return record | dict(zip(GEOMETRY_HEADERS, centre, strict=False))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            "{path} has a feature that is not GeoJSON: {feature}",
            "Give each feature an object of properties, and coordinates in numbers.",
            path=path,
            feature=json.dumps(place, ensure_ascii=False)[:120],
        ) from error


def _iter_vertices(node: Any) -> Iterator[tuple[float, float]]:
    if isinstance(node, dict):
        yield from _iter_vertices(node.get("coordinates") or node.get("geometries") or [])
    elif node and not isinstance(node[0], list | dict):
        lng, lat = node[:2]
        if lng not in _NULL_AXES and lat not in _NULL_AXES:
            yield float(lng), float(lat)
    else:
        for child in node:
            yield from _iter_vertices(child)


def _flatten_record(record: JsonObject) -> JsonObject:
    flat: JsonObject = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner_key}": inner_value for inner_key, inner_value in value.items()}
        else:
            flat[key] = value
    return {key: _join_strings(value) for key, value in flat.items()}


def _join_strings(value: object) -> object:
    """Join a list of strings, which also turns Amap's `[]` into an empty cell."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ";".join(value)
    return value
