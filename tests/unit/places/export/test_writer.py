import json

import fastexcel
import polars as pl
import pytest

from jinlin import geo, places
from jinlin.io import sql


def test_write_stores_links_in_every_format(result, tmp_path):
    for name in ("out.csv", "out.parquet", "out.xlsx", "out.geojson", "result"):
        places.write(result, tmp_path / name)
    assert pl.read_parquet(tmp_path / "out.parquet").equals(result.links)
    assert places.load(tmp_path / "result").links.equals(result.links)
    assert pl.read_csv(tmp_path / "out.csv").columns[:7] == [
        "left_id",
        "right_id",
        "status",
        "probability",
        "review",
        "distance_m",
        "reason",
    ]
    book = fastexcel.read_excel(tmp_path / "out.xlsx")
    assert book.sheet_names == ["matched", "to review", "only left", "only right", "duplicates", "set aside"]
    assert book.load_sheet("matched").height == result.counts.matched
    features = json.loads((tmp_path / "out.geojson").read_bytes())["features"]
    line = next(feature for feature in features if (feature["geometry"] or {}).get("type") == "LineString")
    given = map(float, line["properties"]["right_location"].split(","))
    assert line["geometry"]["coordinates"][1] == pytest.approx(
        geo.convert(*given, source="gcj02", target="wgs84"), abs=1e-6
    )


def test_match_reads_and_writes_postgresql_without_showing_password(run, city, postgres_url, tmp_path):
    sql.write_sql(city.baidu, postgres_url, "baidu")
    sql.write_sql(city.amap, tmp_path / "amap.db", "amap")
    command = "places", "match", postgres_url, tmp_path / "amap.db", "--left-table", "SELECT * FROM baidu"
    messages = run(*command, "-o", postgres_url).err + run(*command, "-o", postgres_url, code=2).err
    run(*command, "-o", tmp_path / "result")
    assert places.evaluate(sql.read_sql(postgres_url, "links"), city.truth).f1 > 0.9
    assert "already has a table" in messages
    assert "s3cret" not in messages + (tmp_path / "result" / "meta.json").read_text(encoding="utf-8")


def test_match_refuses_output_that_is_an_input(run, write):
    table = write("a.csv", "name\n书店\n")
    for option in ("-o", "--report"):
        assert "overwrite" in run("places", "match", table, table, option, table, code=2).err
    assert table.read_text(encoding="utf-8") == "name\n书店\n"
