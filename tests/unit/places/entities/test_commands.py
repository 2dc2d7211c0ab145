import polars as pl
import pytest

from jinlin import places


@pytest.fixture
def paths(sources, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in sources.items():
        table.write_csv(f"{name}.csv")
    return [f"{name}.csv" for name in sources]


def test_merge_writes_rows_entities_and_report(run, paths, merged, tmp_path):
    run("places", "merge", *paths, "-o", "rows.csv", "--entities", "master.csv", "--report", "report.html")
    assert pl.read_csv("rows.csv").select("source", "id").equals(merged.rows.select("source", "id"))
    assert pl.read_csv("master.csv")["name"].equals(merged.entities["name"])
    assert (tmp_path / "report.html").is_file()


def test_merge_updates_previous_output_in_place(run, paths):
    run("places", "merge", *paths[:2], "-o", "rows.csv")
    expected = set(pl.read_csv("rows.csv")["entity_id"])
    result = run("places", "merge", *paths, "-o", "rows.csv", "--previous", "rows.csv")
    assert set(pl.read_csv("rows.csv")["entity_id"]) == expected
    assert "ids kept" in result.err


def test_merge_applies_options_to_named_table(run, paths, sources):
    sources["baidu"].rename({"name": "标题二"}).write_csv("baidu.csv")
    options = "--column", "baidu:name=标题二", "--where", "2:id != 'a5'", "--crs", "gcj02"
    rows = run("places", "merge", *paths, *options).table
    assert rows.filter(status="set_aside")["id"].to_list() == ["a5"]
    assert rows["entity_id"].n_unique() == 6


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--crs", "gaode:gcj02"], "not one of the tables"),
        (["--crs", "gcj02", "--crs", "bd09"], "--crs is given 2 times"),
        (["--name", "one"], "--name"),
        (["--entities", "amap.csv"], "amap.csv"),
        (["-o", "rows.csv", "--entities", "rows.csv"], "a file of its own"),
        (["--previous", "amap.csv"], "entity_id"),
    ],
)
def test_merge_refuses_invalid_options(run, paths, options, expected):
    assert expected in run("places", "merge", *paths, *options, code=2).err


def test_dedupe_prints_rows_to_pipe(run, paths, sources):
    pl.concat([sources["amap"]] * 2).drop("id").write_csv("twice.csv")
    assert run("places", "dedupe", "twice.csv").table["entity_id"].unique_counts().to_list() == [2] * 6


def test_diff_saves_result_directory(run, paths):
    run("places", "diff", "office.csv", "baidu.csv", "-o", "changes")
    assert places.load("changes").changes["change"].to_list() == ["removed", *["unchanged"] * 4]


def test_match_against_index_lists_only_new_rows(run, paths):
    run("places", "index", "amap.csv", "-o", "index")
    links = run("places", "match", "baidu.csv", "index").table
    assert links.select("left_id", "right_id").rows() == [
        (f"b{number}", f"a{number}") for number in range(1, 5)
    ]
    for option in (["--right-crs", "bd09"], ["--right-brand", "星巴克"], ["--method", "classic"]):
        assert option[0] in run("places", "match", "baidu.csv", "index", *option, code=2).err


def test_sample_overwrites_only_its_own_files(run, tmp_path):
    run("places", "sample", "-o", tmp_path, "--size", 20)
    run("places", "sample", "-o", tmp_path, "--size", 1, "--sources", 3, "--later")
    assert pl.read_csv(tmp_path / "amap.csv").height == 1
    (tmp_path / "amap.csv").write_text("name\nmine\n", encoding="utf-8")
    assert "amap.csv" in run("places", "sample", "-o", tmp_path, code=2).err
    assert (tmp_path / "amap.csv").read_text(encoding="utf-8") == "name\nmine\n"
