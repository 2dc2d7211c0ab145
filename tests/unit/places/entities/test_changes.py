import polars as pl
import pytest

from benchmarks.metrics import compute_f1
from jinlin import InputError, places
from jinlin.demo.sources import make_sample
from jinlin.places import comparison

ID_TREATMENTS = {
    "stable": lambda table: table,
    "absent": lambda table: table.drop("id"),
    "reassigned": lambda table: table.with_columns(pl.col("id").shuffle(seed=1)),
}


@pytest.fixture(scope="module")
def sample():
    return make_sample(1000, seed=4, has_later_snapshot=True)


@pytest.mark.parametrize("treatment", ID_TREATMENTS)
def test_diff_finds_true_changes(sample, treatment):
    old, new = sample["amap.csv"], sample["amap_later.csv"]
    summary = places.diff(old, ID_TREATMENTS[treatment](new)).change_summary
    assert sorted(summary["old_row"].drop_nulls()) == list(range(old.height))
    assert sorted(summary["new_row"].drop_nulls()) == list(range(new.height))
    found = summary.select(
        "change", old_id=old["id"].gather(summary["old_row"]), new_id=new["id"].gather(summary["new_row"])
    )
    predicted, expected = (
        set(table.filter(pl.col("change") != "unchanged").select("old_id", "new_id", "change").rows())
        for table in (found, sample["truth_changes.csv"])
    )
    assert compute_f1(predicted, expected) >= (98 if treatment == "stable" else 95)


@pytest.mark.parametrize("treatment", ["stable", "absent"])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"name": "晨曦 口腔诊所", "phone": "(025)83310003", "lat": 32.0403}, ["unchanged"]),
        ({"address": "江苏省南京市鼓楼区汉中路１４０号"}, ["unchanged"]),
        ({"name": "晨曦口腔门诊部"}, ["renamed"]),
        ({"address": "龙蟠路5号", "lat": 32.07}, ["moved"]),
        ({"name": "晨曦口腔门诊部", "phone": "025-86660000"}, ["renamed;modified"]),
        ({"name": "川味小厨", "phone": "025-86660000"}, ["removed", "added"]),
    ],
)
def test_diff_classifies_one_edit(build_stores, edit_row, values, expected, treatment):
    old = build_stores("s")
    changes = places.diff(*map(ID_TREATMENTS[treatment], (old, edit_row(old, "s2", **values)))).changes
    assert changes.columns[:5] == ["old_id", "new_id", "change", "distance_m", "review"]
    assert [
        change for index, change in enumerate(changes["change"]) if index in (2, 6) or change != "unchanged"
    ] == expected


def test_other_house_number_is_move_without_coordinates(build_stores, edit_row):
    old = build_stores("s").drop("lng", "lat")
    assert places.diff(old, edit_row(old, "s2", address="龙蟠路5号")).changes["change"][2] == "moved"


def test_tolerance_grows_with_jitter_and_can_be_set(sample):
    old = places.read(sample["amap.csv"].head(300)).frame.drop_nulls().drop("postcode")
    new = old.with_columns(pl.col("lat") + (pl.int_range(pl.len()) % 7 - 3) * 0.0004)
    assert places.diff(old, new).counts.moved == 0
    assert places.diff(old, new, tolerance=100).counts.moved > 60


def test_own_columns_count_unless_volatile_or_ignored(build_stores, edit_row):
    old = build_stores("s").with_columns(hours=pl.lit("9-21"), seats=pl.lit("40"), exported=pl.lit("May"))
    new = edit_row(old, "s1", hours="9-22").with_columns(seats=pl.lit("40.0"), exported=pl.lit("June"))
    result = places.diff(old, new)
    assert result.changes.filter(change="modified").select("old_id", "changed_fields").rows() == [
        ("s1", "hours")
    ]
    assert any("exported" in note for note in result.notes)
    assert places.diff(old, new, ignore="hours").counts.unchanged == 6
    with pytest.raises(InputError, match="hours"):
        places.diff(old, new, ignore=["huors"])


def test_removed_repeat_is_marked_for_review(build_stores):
    new = build_stores("s")
    removed = places.diff(pl.concat([new, build_stores("t", [0])]), new).changes.filter(change="removed")
    assert removed.select("old_id", "review").rows() == [("t0", True)]


def test_new_sub_place_is_added_and_excluded_row_is_set_aside(build_stores, edit_row):
    new = edit_row(build_stores("s"), "s5", name="银河购物中心(南门)")
    changes = places.diff(new.head(5), new, where="id != 's0'").changes
    assert changes["change"].to_list() == ["set_aside", *["unchanged"] * 4, "set_aside", "added"]


def test_master_lists_differ_only_in_their_places(merged, sources):
    renumbered = {f"{name}_june": table.reverse().drop("id") for name, table in sources.items()}
    renumbered["baidu_june"] = renumbered["baidu_june"].head(3)
    changes = places.diff(merged.entities, places.merge(renumbered, previous=merged).entities).changes
    assert changes["changed_fields"].to_list() == [None, "source_count", None, None, None, None]


def test_name_from_new_source_is_no_rename(sources, build_stores, edit_row):
    first = places.merge(sources)
    office = edit_row(build_stores("o"), "o5", name="麦穗烘焙坊(洪武路店)")
    changes = places.diff(
        first.entities, places.merge(sources | {"office": office}, previous=first).entities
    ).changes
    assert changes.select("change", "changed_fields").row(5) == ("modified", "name;source_count")


def test_labels_override_links_and_are_saved(build_stores, edit_row, tmp_path):
    old = build_stores("s")
    new = edit_row(old, "s2", id="s9", name="川味小厨", phone="")
    labels = pl.DataFrame({"left_id": ["s2", "s0"], "right_id": ["s9", "s0"], "label": ["yes", "no"]})
    result = places.diff(old, new, labels=labels)
    assert result.changes["change"].gather([0, 2, 6]).to_list() == ["removed", "renamed;modified", "added"]
    result.save(tmp_path / "changes")
    assert places.load(tmp_path / "changes").changes.equals(result.changes)


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("中山路5号", "南京市玄武区中山路 5 号", True),
        ("中山路5号", "中山路5号银河广场1层", True),
        ("中山路5号银河广场一层", "银河广场1F,中山路5号", True),
        ("34 Castle Street, Suite 2", "34 castle st ste 2", True),
        ("中山路5号", "中山路15号", False),
        ("中山路5号", "中华路5号", False),
        ("中山路5号1层", "中山路5号4层", False),
        ("中山路5号3层", "中山路3号5层", False),
        ("中山路5号", "", False),
    ],
)
def test_address_comparison_ignores_only_format(left, right, expected):
    keys = comparison.build_comparison_keys(
        places.read(pl.DataFrame({"name": "店", "address": [left, right]})).frame, places.Rules()
    )
    assert comparison.pair_keys(keys[0], keys[1]).select(comparison.is_same_address()).item() == expected
