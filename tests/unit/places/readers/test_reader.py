import json
import struct

import polars as pl
import pytest

from jinlin import InputError, geo, places

EXPECTED = [("007", "肯德基(鼓楼店)", "中山路1号", 118.78, 32.04)]
AMAP_POI = {
    "id": "007",
    "name": "肯德基(鼓楼店)",
    "address": "中山路1号",
    "tel": [],
    "typecode": "05",
    "location": "118.78,32.04",
}
BAIDU_POI = {
    "uid": "007",
    "name": "肯德基(鼓楼店)",
    "address": "中山路1号",
    "location": {"lat": 32.04, "lng": 118.78},
}
FEATURE = {
    "type": "Feature",
    "properties": {"id": "007", "name": "肯德基(鼓楼店)", "address": "中山路1号"},
    "geometry": {"type": "Point", "coordinates": [118.78, 32.04]},
}


@pytest.mark.parametrize(
    ("name", "text", "encoding", "crs"),
    [
        (
            "a.csv",
            "门店清单\r\n\r\n编号;门店名称;地址;经度;维度\r\n007;肯德基(鼓楼店);中山路1号;118,78;32,04\r\n",
            "gb18030",
            None,
        ),
        (
            "a.tsv",
            " ID \tName\tADDRESS\t经纬度\n007\t肯德基(鼓楼店)\t中山路1号\t32.04,118.78\n",
            "utf-16",
            None,
        ),
        (
            "a.csv",
            "id,name,addr,gcj02_lng,gcj02_lat\n007,肯德基(鼓楼店),中山路1号,３２．０４,１１８．７８\n",
            "utf-8-sig",
            "gcj02",
        ),
        ("a.json", json.dumps({"status": "1", "pois": [AMAP_POI]}), "utf-8", "gcj02"),
        ("a.json", json.dumps({"status": 0, "results": [BAIDU_POI]}), "utf-8", "bd09"),
        ("a.geojson", json.dumps({"type": "FeatureCollection", "features": [FEATURE]}), "utf-8", "wgs84"),
    ],
)
def test_read_returns_same_record_for_each_file_format(write, name, text, encoding, crs):
    table = places.read(write(name, text, encoding))
    assert table.frame.select("id", "name", "address", "lng", "lat").rows() == EXPECTED
    assert table.crs == crs


def test_read_scales_baidu_mercator_centimetres(write):
    reply = {
        "content": [
            {"uid": "a", "name": "店", "diPointX": 1322465885, "diPointY": 374594834},
            {"uid": "b", "name": "馆", "diPointX": 0, "diPointY": 0},
        ]
    }
    table = places.read(write("reply.json", json.dumps(reply)))
    assert table.frame["lng"].to_list() == [pytest.approx(118.797839, abs=1e-5), None]


def test_read_parses_grouped_digits_in_baidu_mercator(write):
    table = places.read(write("a.csv", "name;diPointX;diPointY\n店;1.322.465.885;374 594 834\n"))
    assert table.frame["lng"][0] == pytest.approx(118.797839, abs=1e-5)


def test_match_reports_missing_name_column_and_accepts_override(run, write, tmp_path):
    table = write("a.csv", "招牌,经度,纬度\n书店,118.7,32.0\n")
    assert "name=招牌" in run("places", "match", table, table, "-o", tmp_path / "out.csv", code=2).err
    assert not (tmp_path / "out.csv").exists()
    options = "--left-column", "name=招牌", "--right-column", "name=招牌"
    assert run("places", "match", table, table, *options).table["status"].to_list() == ["match"]


def test_read_loads_real_files_or_reports_cause(shared_data):
    for file in (shared_data / "places" / "as-found").iterdir():
        if file.name == "kfc_wuhan_no_coords.csv":
            with pytest.raises(InputError, match="no name column"):
                places.read(file)
        else:
            assert (places.clean(file)["status"] != "set_aside").mean() > 0.99


@pytest.mark.parametrize(
    ("geometry", "crs"),
    [
        ("POINT Z (118.78 32.04 12.5)", None),
        ("point(118.78 32.04)", None),
        ("SRID=4326;POINT(118.78 32.04)", "wgs84"),
        ("SRID=3857;POINT(13222529.116 3768562.663)", "wgs84"),
        ("POLYGON((118.77 32.03, 118.79 32.03, 118.79 32.05, 118.77 32.03))", None),
        (struct.pack("<BIdd", 1, 1, 118.78, 32.04).hex(), None),
        (struct.pack("<BIIdd", 1, 0x20000001, 4326, 118.78, 32.04).hex().upper(), "wgs84"),
    ],
)
def test_read_parses_geometry_cells(geometry, crs):
    table = places.read(pl.DataFrame({"name": ["书店", "茶舍"], "geom": [geometry, None]}))
    assert table.frame.select("lng", "lat").rows() == [pytest.approx((118.78, 32.04), abs=1e-5), (None, None)]
    assert table.crs == crs


def test_read_honours_crs_member_of_geojson(write):
    feature = FEATURE | {"geometry": {"type": "Point", "coordinates": [13222529.116, 3768562.663]}}
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
    table = places.read(
        write("a.geojson", json.dumps({"type": "FeatureCollection", "crs": crs, "features": [feature]}))
    )
    assert table.frame.select("lng", "lat").row(0) == pytest.approx((118.78, 32.04), abs=1e-5)


def test_read_converts_each_row_from_its_own_system():
    table = pl.DataFrame(
        {"name": list("abc"), "lng": 118.78, "lat": 32.04, "坐标系": ["BD-09", "WGS84", None]}
    )
    with pytest.raises(InputError, match="row 3 names none"):
        places.read(table)
    expected = [geo.convert(118.78, 32.04, source=crs, target="wgs84") for crs in ("bd09", "wgs84", "gcj02")]
    assert places.read(table, crs="gcj02").frame.select("lng", "lat").rows() == expected


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (("网点", "店长姓名"), "网点"),
        (("门店", "名字"), "门店"),
        (("药房名称", "代表名称"), "药房名称"),
        (("门店全称", "name"), "门店全称"),
    ],
)
def test_read_does_not_take_personal_names_for_place_names(headers, expected):
    table = pl.DataFrame(
        {headers[0]: ["安德药房", "安德药房", "东四药房"], headers[1]: ["张伟", "王芳", "李秀英"]}
    )
    assert places.read(table).columns["name"] == (expected,)


def test_read_asks_about_two_plausible_name_columns():
    table = pl.DataFrame({"客户名称": ["安德药房", "东四药房"], "供应商名称": ["华润医药", "国药控股"]})
    with pytest.raises(InputError, match="several columns that could hold the names"):
        places.read(table)


def test_read_applies_or_refuses_arguments_for_loaded_table():
    source = pl.DataFrame(
        {"name": ["书店"], "招牌": ["新华书店"], "lng_gcj02": [118.78], "lat_gcj02": [32.04]}
    )
    table = places.read(places.read(source), columns={"name": "招牌"})
    assert (table.frame.select("name", "lng").row(0), table.crs) == (("新华书店", 118.78), "gcj02")
    table = places.read(table, crs="bd09")
    assert (table.frame["name"][0], table.crs) == ("新华书店", "bd09")
    with pytest.raises(InputError, match="already read"):
        places.read(table, table="Sheet1")
    with pytest.raises(InputError, match="has no coordinates"):
        places.read(source.select("name"), crs="gcj02")


def test_read_restores_phones_saved_as_floats():
    phones = ["13812345678.0", "1.3812345678E+10", "1.38123E+10", "025-1234.5678"]
    table = places.read(pl.DataFrame({"name": "书店", "tel": phones}))
    assert table.frame["phone"].to_list() == ["13812345678", "13812345678", "", "025-1234.5678"]


def test_read_joins_city_column_to_district():
    table = pl.DataFrame(
        {"name": "书店", "城市": ["南京", "苏州市", "Suzhou"], "区县": ["鼓楼区", None, None]}
    )
    assert places.read(table).frame["district"].to_list() == ["南京市,鼓楼区", "苏州市", "Suzhou"]


def test_read_takes_null_geojson_coordinates_as_missing(write):
    features = [
        FEATURE | {"type": "feature"},
        FEATURE | {"geometry": {"type": "Point", "coordinates": [None, None]}},
    ]
    assert places.read(write("a.geojson", json.dumps({"features": features}))).frame["lng"].to_list() == [
        118.78,
        None,
    ]


def test_encoding_applies_to_text_tables_and_is_refused_without_any(run, write, tmp_path):
    text, binary = write("a.csv", "name\n茅台\n", "gbk"), tmp_path / "b.parquet"
    pl.DataFrame({"name": ["茅台"]}).write_parquet(binary)
    assert run("places", "match", text, binary, "--encoding", "gbk").table["left_name"].to_list() == ["茅台"]
    assert "Leave out --encoding" in run("places", "match", binary, binary, "--encoding", "gbk", code=2).err
