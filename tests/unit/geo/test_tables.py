import polars as pl
import pytest

from jinlin import InputError, geo

POINT = 114.6, 32.9


def convert_point(source, point=POINT):
    return pytest.approx(geo.convert(*point, source=source, target="wgs84"), abs=1e-7)


def test_each_row_is_converted_from_its_own_system():
    table = pl.DataFrame({"lng": POINT[0], "lat": POINT[1], "坐标系": ["百度", "wgs84", None]})
    converted = geo.convert_table(table, source="gcj02", target="wgs84")
    assert converted.select("lng", "lat").rows() == [convert_point("bd09"), POINT, convert_point("gcj02")]
    assert converted["坐标系"].to_list() == ["wgs84", "wgs84", None]


@pytest.mark.parametrize("suffix", ["", "_gcj02"])
def test_every_pair_is_converted(suffix):
    headers = [f"{end}{axis}{suffix}" for end in ("起点", "终点") for axis in ("经度", "纬度")]
    table = pl.DataFrame([(*POINT, 114.7, 32.8)], headers, orient="row")
    converted = geo.convert_table(table, source="gcj02", target="wgs84")
    assert converted.row(0)[:2] == convert_point("gcj02")
    assert converted.row(0)[2:] == convert_point("gcj02", (114.7, 32.8))
    assert converted.columns == [header.replace("gcj02", "wgs84") for header in headers]


def test_pair_in_another_declared_system_is_left_alone():
    table = pl.DataFrame([POINT + POINT], ["lng", "lat", "bd09_lng", "bd09_lat"], orient="row")
    assert geo.convert_table(table, source="gcj02", target="wgs84").row(0)[2:] == ("114.6", "32.9")


def test_named_pair_is_refused_if_crs_column_also_describes_another():
    table = pl.DataFrame(
        [(*POINT, *POINT, "gcj02")], ["a_lng", "a_lat", "b_lng", "b_lat", "crs"], orient="row"
    )
    with pytest.raises(InputError, match="b_lng, b_lat"):
        geo.convert_table(table, target="wgs84", columns=("a_lng", "a_lat"))


def test_source_option_must_exist_and_agree_with_column(run, write):
    declared = write("a.csv", "lng,lat,crs\n114.6,32.9,bd09\n")
    assert run("geo", "convert", declared, "--to", "wgs84").table.row(0)[:2] == convert_point("bd09")
    assert "declares BD-09" in run("geo", "convert", declared, "--from", "gcj02", "--to", "wgs84", code=2).err
    assert (
        "Set --from"
        in run("geo", "convert", write("b.csv", "lng,lat\n114.6,32.9\n"), "--to", "wgs84", code=2).err
    )


def test_wkt_keeps_height_and_loses_outdated_srid():
    table = pl.DataFrame({"geom": ["SRID=4326;POINT Z (114.6 32.9 15)"]})
    lng, lat = geo.convert(*POINT, source="wgs84", target="gcj02")
    assert geo.convert_table(table, target="gcj02").item() == f"POINT Z ({round(lng, 8)} {round(lat, 8)} 15)"
    with pytest.raises(InputError, match="polygon"):
        geo.convert_table(
            pl.DataFrame({"geom": ["LINESTRING(114 32, 115 33)"]}), source="wgs84", target="gcj02"
        )
