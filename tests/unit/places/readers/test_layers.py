import json
import sys
import zipfile

import numpy as np
import polars as pl
import pytest

from jinlin import InputError, geo, places

pyogrio, pyproj, shapely = (pytest.importorskip(name) for name in ("pyogrio", "pyproj", "shapely"))

NAMES = ["青禾粥铺(柳岸路店)", "栖霞茶舍(松涛路店)", "望江画廊(临江街店)"]
POINTS = np.array([114.1, 114.2, 114.3]), np.array([32.9, 32.8, 32.7])


def project_points(crs):
    return pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(*POINTS)


def write_layer(path, crs="EPSG:4326", **options):
    options["driver"] = "KML" if path.suffix == ".kml" else None
    geometries = shapely.to_wkb(shapely.points(*project_points(crs)))
    pyogrio.raw.write(
        path, geometries, [np.array(NAMES, object)], ["name"], geometry_type="Point", crs=crs, **options
    )
    return path


def check_table(table):
    assert table.frame["name"].to_list() == NAMES
    assert geo.distance(*table.points, *POINTS).max() < 0.05
    assert table.crs == "wgs84"


@pytest.mark.parametrize(
    ("name", "crs"),
    [
        ("a.shp", "EPSG:4547"),
        ("a.shp", "+proj=tmerc +lon_0=114.25 +x_0=50000 +ellps=GRS80"),
        ("a.gpkg", "EPSG:32650"),
        ("a.gpkg", "EPSG:4490"),
        ("a.kml", "EPSG:4326"),
        ("a.geojson", "EPSG:4526"),
    ],
)
def test_read_transforms_declared_system(tmp_path, name, crs):
    check_table(places.read(write_layer(tmp_path / name, crs)))


def test_read_detects_gbk_shapefile_without_cpg_file(tmp_path):
    path = write_layer(tmp_path / "门店.shp", encoding="gbk")
    path.with_suffix(".cpg").unlink()
    check_table(places.read(path))


def test_read_opens_zipped_shapefile(tmp_path):
    write_layer(tmp_path / "a.shp")
    files = list(tmp_path.iterdir())
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for file in files:
            archive.write(file, file.name)
    check_table(places.read(tmp_path / "a.zip"))


def test_read_asks_for_layer_and_for_missing_projection(tmp_path):
    for layer in ("old", "new"):
        write_layer(tmp_path / "a.gpkg", layer=layer)
    with pytest.raises(InputError, match="layers old, new"):
        places.read(tmp_path / "a.gpkg")
    check_table(places.read(tmp_path / "a.gpkg", table="new"))
    write_layer(tmp_path / "b.shp", "EPSG:4547").with_suffix(".prj").unlink()
    with pytest.raises(InputError, match="EPSG code"):
        places.read(tmp_path / "b.shp")
    check_table(places.read(tmp_path / "b.shp", crs="EPSG:4547"))


def test_read_accepts_survey_axes_with_northing_as_x():
    easting, northing = project_points("EPSG:4547")
    check_table(places.read(pl.DataFrame({"name": NAMES, "X": northing, "Y": easting}), crs="4547"))


def test_read_transforms_geoparquet_polygons(tmp_path):
    x, y = project_points("EPSG:32650")
    geometries = shapely.to_wkb(shapely.box(x - 9, y - 9, x + 9, y + 9)).tolist()
    column = {"encoding": "WKB", "crs": pyproj.CRS(32650).to_json_dict()}
    metadata = {"geo": json.dumps({"primary_column": "footprint", "columns": {"footprint": column}})}
    pl.DataFrame({"name": NAMES, "footprint": geometries}).write_parquet(
        tmp_path / "a.parquet", metadata=metadata
    )
    check_table(places.read(tmp_path / "a.parquet"))


def test_read_reports_damaged_layer_and_missing_extra(write, monkeypatch):
    with pytest.raises(InputError, match="cannot be read as a map layer"):
        places.read(write("a.gpkg", "name,lng,lat"))
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    with pytest.raises(InputError, match="'gis' extra"):
        places.read(write("a.shp", ""))


@pytest.mark.parametrize("name", ["out.gpkg", "out.geoparquet", "out.geojson"])
def test_written_layer_holds_lines_points_and_nulls(tmp_path, name):
    left = pl.DataFrame({"name": [*NAMES, "无坐标"], "lng": [*POINTS[0], None], "lat": [*POINTS[1], None]})
    result = places.match(places.read(left, crs="wgs84"), left.head(2))
    places.write(result, tmp_path / name)
    table = places.read(tmp_path / name, columns={"name": "left_name"})
    assert (table.crs, table.frame["lng"].to_list()) == ("wgs84", [*POINTS[0], None])
    assert table.source_columns["probability"].is_null().to_list() == [False, False, True, True]
    if name == "out.gpkg":
        geometries = shapely.from_wkb(pyogrio.raw.read(tmp_path / name, layer="links")[2])
        assert shapely.get_num_coordinates(geometries).tolist() == [2, 2, 1, 0]
