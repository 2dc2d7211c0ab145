import json
import re

import openpyxl
import polars as pl
import pytest

from jinlin import InputError, places
from jinlin.core.translation import use_language
from jinlin.plots.places import write_report

NAMES = ["青禾粥铺", "栖霞茶舍<b>", "望江画廊", "墨竹书院", "长虹五金"]
OLD = pl.DataFrame(
    {
        "name": NAMES,
        "address": [f"柳岸路{number}号" for number in (12, 207, 458, 690, 803)],
        "lng_wgs84": [118.7, 118.71, 118.72, 118.73, 118.74],
        "lat_wgs84": 32.05,
    }
)
NEW = OLD.tail(4).with_columns(pl.col("name").replace("长虹五金", "松涛花店"))


@pytest.fixture(scope="module")
def results():
    return {
        "match": places.match(OLD, NEW),
        "dedupe": places.dedupe(pl.concat([OLD, OLD.slice(1, 1)])),
        "merge": places.merge([OLD, NEW]),
        "diff": places.diff(OLD, NEW),
    }


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("dedupe", {"rows": 6, "places": 5, "duplicates": 2}),
        ("merge", {"rows": 9, "places": 6, "disagreements": 0}),
        (
            "diff",
            {"changes": 3, "unchanged": 3, "added": 1, "removed": 2, "renamed": 0, "moved": 0, "modified": 0},
        ),
    ],
)
def test_workbook_has_sheets_of_each_command(results, tmp_path, command, expected):
    places.write(results[command], tmp_path / "out.xlsx")
    row_counts = {sheet.title: sheet.max_row - 1 for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx")}
    assert row_counts.pop("to review") == (results[command].counts.to_review)
    assert row_counts == expected


@pytest.mark.parametrize("language", ["en", "zh"])
def test_merge_workbook_keeps_labels_and_serves_as_previous_run(results, tmp_path, language):
    path = tmp_path / "out.xlsx"
    places.write(results["merge"], path, language=language)
    book = openpyxl.load_workbook(path)
    book.worksheets[1].append(["table1:3", "table2:2", "no"])
    book.save(path)
    places.write(results["merge"], path)
    merged = places.merge([OLD.reverse(), NEW], previous=path)
    assert merged.counts.entities == 7
    assert set(results["merge"].rows["entity_id"]) < set(merged.rows["entity_id"])


@pytest.mark.parametrize(
    ("command", "entities", "count"), [("merge", False, 9), ("merge", True, 6), ("diff", False, 6)]
)
def test_map_layer_has_geometry_for_every_row(results, tmp_path, command, entities, count):
    places.write(results[command], tmp_path / "out.geojson", entities=entities)
    features = json.loads((tmp_path / "out.geojson").read_bytes())["features"]
    assert [feature["geometry"] is not None for feature in features] == [True] * count


@pytest.mark.parametrize("arguments", [{"entities": True}, {"table": "links"}, {"language": "zh"}])
def test_write_refuses_argument_that_does_not_apply(results, tmp_path, arguments):
    with pytest.raises(InputError, match=f"{next(iter(arguments))}="):
        places.write(results["match"], tmp_path / "out.csv", **arguments)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("match", "<b>3</b>matched"),
        ("dedupe", "栖霞茶舍&lt;b&gt;"),
        ("merge", "<b>6</b>places"),
        ("diff", "removed: 2"),
    ],
)
def test_report_shows_result_and_escapes_names(results, tmp_path, command, expected):
    write_report(results[command], tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert expected in html
    assert "茶舍<b>" not in html


def test_report_and_workbook_follow_active_language(results, tmp_path):
    with use_language("zh"):
        write_report(results["match"], tmp_path / "report.html")
        places.write(results["match"], tmp_path / "out.xlsx")
    assert "<b>3</b>已匹配" in (tmp_path / "report.html").read_text(encoding="utf-8")
    reason = openpyxl.load_workbook(tmp_path / "out.xlsx")["已匹配"]["G2"].value
    assert not re.search("[a-z]", reason)
