import json

import numpy as np
import polars as pl
import pytest

from jinlin import geo, places

POINTS = np.random.default_rng(0).uniform([118.6, 31.9], [119.0, 32.2], (450, 2)).round(6)
BOX = "--bbox", "118.6,31.9,119.0,32.2"


def find_in_box(points, west, south, east, north):
    return np.flatnonzero(((points >= [west, south]) & (points <= [east, north])).all(axis=1))


def parse_numbers(text):
    return [float(number) for number in text.replace("|", ",").split(",")]


def mock_amap(points):
    def answer(path, query):
        west, north, east, south = parse_numbers(query["polygon"]) if "polygon" in path else (0, 90, 180, 0)
        matches, size = find_in_box(points, west, south, east, north), int(query["offset"])
        assert size <= 25
        page = matches[:200][(int(query["page"]) - 1) * size :][:size]
        common = {"tel": [], "address": [], "pname": "江苏省", "cityname": "南京市", "adname": "鼓楼区"}
        pois = [
            {"id": f"B{n}", "name": f"店{n}", "location": "{},{}".format(*points[n])} | common for n in page
        ]
        return json.dumps({"status": "1", "infocode": "10000", "count": str(len(matches)), "pois": pois})

    return answer


def mock_baidu(points, rectangle_status=0, boundary_lng=180):
    """`rectangle_status` None returns no places for a rectangle. East of `boundary_lng` is another city."""
    cities = np.where(points[:, 0] < boundary_lng, "南京市", "镇江市")

    def answer(path, query):
        if "bounds" in query:
            if rectangle_status:
                return json.dumps({"status": rectangle_status, "message": "无权限"})
            south, west, north, east = parse_numbers(query["bounds"])
            matches = find_in_box(points, west, south, east, north) if rectangle_status == 0 else []
        elif path.endswith("around"):
            (lat, lng), radius = parse_numbers(query["location"]), int(query["radius"])
            matches = np.flatnonzero(geo.distance(lng, lat, *points.T) <= radius)
            if geo.distance(lng, lat, boundary_lng, lat) < radius:
                matches = np.flatnonzero(cities == ("南京市" if lng < boundary_lng else "镇江市"))
        else:
            matches = np.flatnonzero(np.char.startswith(cities, query["region"]))
        size = min(int(query["page_size"]), 20)
        results = [
            {
                "uid": f"u{n}",
                "name": f"店{n}",
                "city": cities[n],
                "location": {"lng": points[n, 0], "lat": points[n, 1]},
            }
            for n in matches[:150][int(query["page_num"]) * size :][:size]
        ]
        return json.dumps(
            {"status": 0, "result_type": "poi_type", "total": min(len(matches), 150), "results": results}
        )

    return answer


@pytest.fixture
def run_fetch(run, service, tmp_path):
    def run_fetch(provider, *options, code=0):
        command = "places", "fetch", provider, "肯德基", "-o", tmp_path / "out.csv", "--base-url", service.url
        stderr = run(*command, *options, code=code).err
        assert service.key not in stderr
        return stderr

    return run_fetch


@pytest.mark.parametrize("area", [BOX, ("--city", "南京")])
@pytest.mark.parametrize(
    ("provider", "answer", "crs"),
    [
        ("amap", mock_amap(POINTS), "gcj02"),
        ("baidu", mock_baidu(POINTS), "bd09"),
        ("baidu", mock_baidu(POINTS, rectangle_status=9), "bd09"),
        ("baidu", mock_baidu(POINTS, rectangle_status=None), "bd09"),
    ],
)
def test_fetch_returns_every_place_past_result_limit(
    run_fetch, service, tmp_path, provider, answer, crs, area
):
    service.answer = answer
    assert "terms govern storing" in run_fetch(provider, *area)
    table = places.read(tmp_path / "out.csv")
    assert sorted(zip(*table.points, strict=True)) == sorted(map(tuple, POINTS))
    assert table.crs == crs
    assert set(table.frame["phone"]) == {""}
    assert np.diff(service.times).min() >= 1 / 3


def test_fetch_reports_truncated_area_at_minimum_tile_size(run_fetch, service, tmp_path):
    service.answer = mock_amap(np.vstack([POINTS[:20], np.tile([118.71234, 32.01234], (300, 1))]))
    assert "may be incomplete" in run_fetch("amap", *BOX)
    assert pl.read_csv(tmp_path / "out.csv")["area_complete"].sum() == 20


def test_fetch_resumes_after_spent_quota_without_repeating_requests(run_fetch, service, tmp_path):
    service.answer, service.faults = mock_amap(POINTS), {4: (200, '{"status": "0", "infocode": "10044"}')}
    assert "quota" in run_fetch("amap", *BOX, code=1)
    assert len(service.calls) == 4
    assert not (tmp_path / "out.csv").exists()
    run_fetch("amap", *BOX)
    assert not any(call in service.calls[4:] for call in service.calls[:3])
    assert pl.read_csv(tmp_path / "out.csv").height == 450


@pytest.mark.parametrize(
    ("provider", "busy", "invalid_key"),
    [
        ("amap", {"status": "0", "infocode": "10021"}, {"status": "0", "infocode": "10001"}),
        ("amap", {"status": "0", "infocode": "10022"}, {"status": "0", "infocode": "10009"}),
        ("amap", {"status": "0", "infocode": "10023"}, {"status": "0", "infocode": "10013"}),
        ("baidu", {"status": 401}, {"status": 200}),
        ("baidu", {"error": "gateway"}, {"status": 5}),
        ("baidu", {"status": 1}, {"status": 202}),
    ],
)
def test_fetch_retries_transient_errors_but_not_invalid_key(
    run_fetch, service, tmp_path, provider, busy, invalid_key
):
    service.answer = (mock_amap if provider == "amap" else mock_baidu)(POINTS[:30])
    service.faults = {1: (200, json.dumps(invalid_key)), 2: (200, json.dumps(busy)), 3: "cut", 4: (503, "")}
    assert "does not accept the key" in run_fetch(provider, *BOX, code=2)
    assert len(service.calls) == 1
    run_fetch(provider, *BOX)
    assert pl.read_csv(tmp_path / "out.csv").height == 30


def test_fetch_requires_key_and_area(run_fetch, service, monkeypatch):
    assert "--city or --bbox" in run_fetch("amap", code=2)
    assert "--bbox-crs does not apply" in run_fetch("amap", "--city", "南京", "--bbox-crs", "wgs84", code=2)
    monkeypatch.delenv("AMAP_KEY")
    assert "AMAP_KEY is not set" in run_fetch("amap", *BOX, code=2)
    assert not service.calls


def test_baidu_status_4_is_spent_quota_and_no_reason_to_use_circles(run_fetch, service):
    service.answer, service.faults = mock_baidu(POINTS), {1: (200, '{"status": 4}')}
    assert "quota" in run_fetch("baidu", *BOX, code=1)
    assert len(service.calls) == 1


@pytest.mark.parametrize("place_count", [60, 450])
def test_circles_across_city_boundary_recover_places_and_are_never_complete(
    run_fetch, service, tmp_path, place_count
):
    service.answer = mock_baidu(POINTS[:place_count], rectangle_status=240, boundary_lng=118.83)
    assert "searched in circles" in run_fetch("baidu", *BOX)
    table = pl.read_csv(tmp_path / "out.csv")
    assert table.height >= (60 if place_count == 60 else 0.95 * place_count)
    assert not table["area_complete"].any()


def test_rectangles_across_city_boundary_are_complete(run_fetch, service, tmp_path):
    service.answer = mock_baidu(POINTS[:60], boundary_lng=118.83)
    run_fetch("baidu", *BOX)
    assert pl.read_csv(tmp_path / "out.csv")["area_complete"].sum() == 60
