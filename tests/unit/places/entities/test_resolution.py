import polars as pl
import pytest

from benchmarks.cases.places_entities import compute_pairwise_f1
from jinlin import InputError, geo, places
from jinlin.demo.sources import make_sample


def build_labels(*rows, columns=("left_id", "right_id", "label")):
    return pl.DataFrame(rows, list(columns), orient="row")


def test_merge_lists_every_row_with_its_entity(merged, sources):
    rows = merged.rows
    assert rows.columns[:5] == ["source", "id", "entity_id", "probability", "review"]
    assert rows.columns[-5:] == ["name", "address", "phone", "lng", "lat"]
    assert rows["id"].to_list() == pl.concat(sources.values())["id"].to_list()
    assert compute_pairwise_f1(rows["entity_id"], rows["id"].str.tail(1)) == 100
    assert rows.filter(id="a5").select("status", "probability").row(0) == ("single", None)
    assert (merged.counts.entities, merged.counts.in_several_sources) == (6, 5)


def test_merge_aligns_three_coordinate_systems():
    tables = make_sample(600, seed=5, has_third_source=True)
    result = places.merge([tables[f"{name}.csv"] for name in ("baidu", "amap", "head_office")])
    assert compute_pairwise_f1(result.rows["entity_id"], tables["truth_entities.csv"]["place"]) > 90
    assert result.entities["spread_m"].median() < 100


def test_dedupe_on_cluster_equals_dedupe_on_threads(sources, cluster):
    table = pl.concat(sources.values())
    assert places.dedupe(table, scheduler=cluster).rows.equals(places.dedupe(table).rows)


def test_entity_ids_ignore_row_order(merged, sources, get_entity_ids):
    reordered = places.merge({name: table.reverse() for name, table in sources.items()})
    assert get_entity_ids(reordered) == get_entity_ids(merged)


def test_entities_take_majority_value_and_name_outlier(sources, edit_row):
    office = edit_row(sources["office"], "o2", phone="025-86669999", lat=32.0430).with_columns(
        manager=pl.lit("店长")
    )
    entities = places.merge(sources | {"office": office}).entities
    clinic = entities.row(2, named=True)
    assert (clinic["name_source"], clinic["phone"], clinic["phone_source"]) == (
        "office",
        "025-83310003",
        "amap",
    )
    assert (clinic["outlier_source"], clinic["lat"], clinic["manager"]) == ("office", 32.04, "店长")
    assert clinic["outlier_distance_m"] == pytest.approx(333, abs=2)
    assert (clinic["sources"], clinic["ids_in_baidu"]) == ("office;amap;baidu", "b2")
    assert entities["disagreements"].to_list() == [None, None, "phone;location", None, None, None]


def test_entities_are_readable_as_place_table(merged):
    table = places.read(merged.entities)
    assert [table.columns[field] for field in ("id", "name", "address", "lng")] == [
        ("entity_id",),
        ("name",),
        ("address",),
        ("lng",),
    ]


def test_dedupe_groups_equal_and_similar_rows(build_stores, edit_row, get_entity_ids):
    variant = edit_row(build_stores("c", [1], east_m=12), "c1", name="青藤书屋(珠江路店)", phone="")
    result = places.dedupe(pl.concat([variant, build_stores("a"), build_stores("b", [0])]))
    ids = get_entity_ids(result)
    assert result.rows.columns[:4] == ["id", "entity_id", "probability", "review"]
    assert (ids["a0"], ids["a1"], len(set(ids.values()))) == (ids["b0"], ids["c1"], 6)
    assert result.rows.filter(status="duplicate")["id"].to_list() == ["c1", "b0"]
    assert result.entities["row_ids"][0] == "a1;c1"


def test_dedupe_groups_many_noisy_listings_of_one_store(build_stores):
    table = pl.concat(
        [build_stores("a"), *(build_stores(f"c{number}", [0], east_m=number) for number in range(1, 15))]
    )
    assert places.dedupe(table).counts.entities == 6


def test_dedupe_keeps_fixtures_of_one_site_apart(build_stores):
    stores = build_stores("a").drop("phone")
    exits = [
        (f"e{number}", "银河购物中心-安全出口", "中央路1号", 118.7 + number / 9400, 32.0)
        for number in range(8)
    ]
    assert (
        places.dedupe(pl.concat([stores, pl.DataFrame(exits, stores.schema, orient="row")])).counts.duplicates
        == 0
    )


def test_equal_names_without_location_need_review_if_other_columns_differ():
    table = pl.DataFrame({"name": ["肯德基"] * 4, "seats": ["40", "40", "85", "85"]})
    result = places.dedupe(table)
    assert result.rows["entity_id"].rle_id().to_list() == [0, 0, 1, 1]
    assert result.to_review.select("left_id", "right_id").rows() == [("1", "3")]


@pytest.mark.parametrize("row_count", [1, 2])
def test_dedupe_accepts_table_with_every_row_set_aside(build_stores, row_count):
    result = places.dedupe(build_stores("a", range(row_count)), where="name = ''")
    assert result.rows["status"].to_list() == ["set_aside"] * row_count
    assert result.rows["entity_id"].n_unique() == row_count
    assert result.entities.is_empty()


def test_condition_applies_to_named_source(sources):
    result = places.merge(sources, where={"amap": "id != 'a5'"})
    assert result.rows.filter(status="set_aside").select("id", "reason").rows() == [
        ("a5", "does not meet the condition")
    ]
    assert result.entities.height == 5


@pytest.mark.parametrize(
    "labels",
    [
        build_labels(("office:o1", "amap:a1", "no"), ("amap:a5", "office:o0", "yes")),
        build_labels(("o1", "a1", "no"), ("a5", "o0", "yes")),
        build_labels(
            ("office", "o1", "amap", "a1", "no"),
            ("amap", "a5", "office", "o0", "yes"),
            columns=("left_source", "left_id", "right_source", "right_id", "label"),
        ),
        build_labels(("office_may:o1", "amap_may:a1", "no"), ("amap_may:a5", "office_may:o0", "yes")),
    ],
    ids=["qualified", "plain", "source columns", "renamed sources"],
)
def test_labels_override_model(merged, labels, get_entity_ids):
    ids = get_entity_ids(merged.with_labels(labels))
    assert ids["o1"] != ids["a1"]
    assert ids["a5"] == ids["o0"]


def test_plain_label_ids_follow_table_order_or_are_refused(sources):
    tables = [table.drop("id") for table in sources.values()]
    result = places.merge(tables[:2], labels=build_labels(("1", "6", "yes")))
    assert result.labels.rows() == [("table1:1", "table2:6", True)]
    with pytest.raises(InputError, match="more than one table"):
        places.merge(tables, labels=build_labels(("1", "2", "yes")))


def test_later_label_overrules_contradicting_chain(merged, get_entity_ids):
    result = merged.with_labels(build_labels(("o1", "a1", "yes"), ("a1", "b1", "yes"), ("o1", "b1", "no")))
    ids = get_entity_ids(result)
    assert ids["o1"] != ids["b1"] == ids["a1"]
    assert "office:o1 / amap:a1" in result.notes[-1]


def test_blank_label_withdraws_decision_in_either_order(merged):
    result = merged.with_labels(build_labels(("o1", "a1", "no"))).with_labels(build_labels(("a1", "o1", "")))
    assert result.rows.equals(merged.rows)


def test_saved_result_reopens_whole(merged, tmp_path):
    result = merged.with_labels(build_labels(("o1", "a1", "no")))
    result.save(tmp_path / "result")
    loaded = places.load(tmp_path / "result")
    assert loaded.rows.equals(result.rows)
    assert loaded.entities.equals(result.entities)


def test_own_columns_never_hide_output_columns(build_stores):
    table = build_stores("a").with_columns(Status=pl.lit("open"), entity_id=pl.lit("x"))
    rows = places.dedupe(places.read(table, columns={"id": "id"})).rows
    assert rows.select("status", "Status_own", "entity_id_own").row(0) == ("single", "open", "x")


def test_master_list_is_in_wgs84_if_system_is_declared(build_stores):
    entity = places.dedupe(places.read(build_stores("a"), crs="gcj02")).entities.row(0, named=True)
    assert entity["crs"] == "wgs84"
    assert (entity["lng"], entity["lat"]) == pytest.approx(
        geo.convert(118.78, 32.04, source="gcj02", target="wgs84")
    )


def test_merge_refuses_invalid_arguments(sources):
    for tables in ("amap.csv", [sources["amap"]]):
        with pytest.raises(InputError, match="list of 2"):
            places.merge(tables)
    with pytest.raises(InputError, match="brand= does not fit"):
        places.merge(sources, brand={"gaode": "星巴克"})
    with pytest.raises(InputError, match="cannot name"):
        places.merge({"a:b": sources["amap"], "c": sources["baidu"]})
