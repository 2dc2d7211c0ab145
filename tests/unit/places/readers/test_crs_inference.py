import json
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from jinlin import InputError, geo, places
from jinlin.places.readers.alignment import align_tables
from jinlin.places.readers.crs_inference import infer_crs

WGS84_POINTS = tuple(np.random.default_rng(0).uniform([118.6, 31.9], [119.0, 32.2], (60, 2)).T)


def make_table(crs, headers=("lng", "lat"), offset=(0, 0), prefix="店"):
    lng, lat = geo.convert(*WGS84_POINTS, source="wgs84", target=crs)
    names = [f"{prefix}{index}" for index in range(len(lng))]
    return pl.DataFrame({"name": names, headers[0]: lng + offset[0], headers[1]: lat + offset[1]})


def compute_max_error(table):
    return geo.distance(*table.points, *WGS84_POINTS).max()


@pytest.mark.parametrize("right_prefix", ["店", "shop "], ids=["by_name", "by_position"])
@pytest.mark.parametrize("systems", [("bd09", "gcj02"), ("wgs84", "gcj02"), ("wgs84", "bd09")])
def test_infer_crs_identifies_systems_from_offsets(systems, right_prefix):
    left, right = make_table(systems[0]), make_table(systems[1], prefix=right_prefix)
    aligned = infer_crs(places.read(left), places.read(right))
    assert (aligned.left_crs, aligned.right_crs) == systems
    assert max(compute_max_error(aligned.left), compute_max_error(aligned.right)) < 0.1


@pytest.mark.parametrize("explicit_side", [0, 1])
def test_infer_crs_removes_constant_offset_from_table_without_explicit_crs(explicit_side):
    tables = [places.read(make_table("gcj02", offset=(-0.02, 0.015)))]
    tables.insert(explicit_side, places.read(make_table("gcj02"), crs="gcj02"))
    aligned = infer_crs(*tables)
    assert compute_max_error(aligned[explicit_side]) < 0.1
    assert compute_max_error(aligned[1 - explicit_side]) < 50
    assert "median offset" in aligned.evidence[-1]


def test_infer_crs_keeps_offset_between_two_explicit_systems():
    left = places.read(make_table("gcj02"), crs="gcj02")
    right = places.read(make_table("gcj02", offset=(-0.02, 0.015)), crs="gcj02")
    assert compute_max_error(infer_crs(left, right).right) > 2000


def test_infer_crs_swaps_axes_that_contradict_other_table():
    left = pl.DataFrame({"name": ["Cafe", "Bank"], "lng": [-3.19, -3.2], "lat": [55.95, 55.96]})
    right = left.rename({"lng": "lat", "lat": "lng"})
    assert infer_crs(places.read(left), places.read(right)).right.frame["lng"].to_list() == [-3.19, -3.2]


def test_geojson_output_asks_for_crs_if_tables_share_unknown_system(tmp_path):
    result = places.match(make_table("gcj02"), make_table("gcj02"))
    with pytest.raises(InputError, match="left_crs="):
        places.write(result, tmp_path / "out.geojson")


def project_web_mercator(table):
    x = pl.col("lng").radians() * 6378137
    y = (np.pi / 4 + pl.col("lat").radians() / 2).tan().log() * 6378137
    return table.select("name", X=x, Y=y)


@pytest.mark.parametrize("prefix", ["店", "shop "], ids=["by_name", "by_position"])
@pytest.mark.parametrize("projected_crs", ["wgs84", "gcj02", "bd09mc"])
def test_infer_crs_tells_web_mercator_from_baidu_mercator(projected_crs, prefix):
    projected = make_table(projected_crs, prefix=prefix)
    projected = (
        projected.rename({"lng": "X", "lat": "Y"})
        if projected_crs == "bd09mc"
        else project_web_mercator(projected)
    )
    aligned = infer_crs(places.read(projected), places.read(make_table("gcj02"), crs="gcj02"))
    assert compute_max_error(aligned.left) < 1


def test_undeclared_mercator_without_evidence_is_asked_for():
    distant = make_table("gcj02", offset=(-5, 0), prefix="shop ")
    projected = project_web_mercator(make_table("wgs84"))
    with pytest.raises(InputError, match="left_crs= to bd09mc or to EPSG:3857"):
        infer_crs(places.read(projected), places.read(distant))
    assert compute_max_error(places.read(projected, crs="EPSG:3857")) < 0.01


@pytest.mark.parametrize("right_headers", [("lng", "lat"), ("lng_gcj02", "lat_gcj02")])
def test_offsets_correct_comparison_but_never_move_declared_table(right_headers, tmp_path):
    left = make_table("gcj02", ("经度_gcj02", "纬度_gcj02"))
    # The right table was converted from BD-09 although it already was in GCJ-02.
    lng, lat = geo.convert(left["经度_gcj02"], left["纬度_gcj02"], source="bd09", target="gcj02")
    right = pl.DataFrame({"name": left["name"], right_headers[0]: lng, right_headers[1]: lat})
    places.match(left, right).save(tmp_path / "result")
    result = places.load(tmp_path / "result")
    assert result.links["distance_m"].max() < 1
    places.write(result, tmp_path / "out.geojson")
    features = json.loads((tmp_path / "out.geojson").read_bytes())["features"]
    lines = np.array([feature["geometry"]["coordinates"] for feature in features])
    assert geo.distance(*lines[:, 0].T, *WGS84_POINTS).max() < 0.1
    expected = (
        WGS84_POINTS if right_headers[0] == "lng" else geo.convert(lng, lat, source="gcj02", target="wgs84")
    )
    assert geo.distance(*lines[:, 1].T, *expected).max() < 0.1


@pytest.mark.parametrize("systems", sorted(set(permutations(["gcj02", "gcj02", "bd09"]))))
def test_align_tables_converts_every_table_in_any_order(systems):
    tables, _ = align_tables([places.read(make_table(crs)) for crs in systems])
    assert [(table.crs, compute_max_error(table) < 0.1) for table in tables] == [("wgs84", True)] * 3


def test_align_tables_links_table_through_another_if_reference_shares_no_place():
    reference = places.read(make_table("gcj02").head(30), crs="gcj02")
    tables, _ = align_tables(
        [places.read(make_table("bd09").tail(30)), places.read(make_table("wgs84")), reference]
    )
    assert geo.distance(*tables[0].points, *(axis[30:] for axis in WGS84_POINTS)).max() < 0.1
