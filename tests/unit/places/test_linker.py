import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jinlin import places
from jinlin.demo.city import make_city

TEXTS = st.text("肯德基店门(科)医院KFC -1二=", max_size=8)
ROW_LISTS = st.lists(st.tuples(TEXTS, TEXTS, st.none() | st.integers(0, 900)), max_size=5)


def collect_links(result):
    return set(
        result.links.filter(status="match").select("left_id", "right_id", "probability", "review").rows()
    )


def test_synthetic_city_matches_with_default_options(city, result):
    assert places.evaluate(result, city.truth).f1 > 0.9
    assert "BD-09" in " ".join(result.notes)


def test_row_order_and_thread_count_do_not_change_links(city, result):
    shuffled = (table.sample(fraction=1, shuffle=True, seed=1) for table in (city.baidu, city.amap))
    assert collect_links(places.match(*shuffled, threads=1)) == collect_links(result)


def test_cluster_gives_same_links_after_losing_worker(killing_a_worker):
    city = make_city(10_000, seed=1)
    with killing_a_worker("Searching") as scheduler:
        distributed = places.match(city.baidu, city.amap, scheduler=scheduler)
    assert collect_links(distributed) == collect_links(places.match(city.baidu, city.amap))


@settings(max_examples=25)
@given(ROW_LISTS, ROW_LISTS, st.sampled_from(["default", "classic"]))
def test_every_row_is_in_output_once(left, right, method):
    tables = [
        pl.DataFrame([("书店", "街", 0), *rows], ["name", "address", "east"], orient="row").with_columns(
            lng=118 + pl.col("east") / 1e5, lat=32.0
        )
        for rows in (left, right)
    ]
    links = places.match(*tables, method=method).links
    for column, table in zip(("left_id", "right_id"), tables, strict=True):
        assert sorted(links[column].drop_nulls().cast(int)) == list(range(1, table.height + 1))


def test_aliases_scripts_and_homophones_match(link_rows):
    left = [
        ("KFC(鼓楼店)", "中山路1号", 0),
        ("喜雀花店", "湖南路18号", 900),
        ("廣州酒家", "體育西路1號", 2000),
    ]
    right = [
        ("肯德基鼓楼店", "中山路1号", 20),
        ("喜鹊花店", "湖南路18号", 910),
        ("广州酒家", "体育西路1号", 2030),
    ]
    assert link_rows(left, right) == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize("suffix", ["-洗手间", "停车场", "甜品站", "宅急送", "(西门)", "口腔科"])
def test_sub_place_does_not_match_parent(match_rows, suffix):
    result = match_rows([(f"鼓楼医院{suffix}", "中山路321号", 0)], [("鼓楼医院", "中山路321号", 0)])
    assert result.counts.matched == 0
    assert "sub-place" in result.links["reason"][0]


def test_two_branches_in_one_mall_match_by_phase(link_rows):
    left = [("星巴克(德基广场一期店)", "中山路18号", 0), ("星巴克(德基广场二期店)", "中山路18号", 30)]
    right = [("星巴克(德基广场2期店)", "中山路18号", 5), ("星巴克(德基广场1期店)", "中山路18号", 25)]
    assert link_rows(left, right) == [(1, 2), (2, 1)]


def test_hotline_does_not_change_probability():
    left = pl.DataFrame({"name": ["肯德基(甲店)"], "phone": ["4008823823"]})
    right = pl.DataFrame({"name": ["肯德基(乙店)"], "phone": ["400-882-3823"]})
    without_phones = places.match(left.drop("phone"), right.drop("phone"))
    assert places.match(left, right).explain(1, 1).probability == without_phones.explain(1, 1).probability


def test_duplicate_is_reported_and_can_share_partner(match_rows, link_rows):
    left, right = [("肯德基(鼓楼店)", "中山路1号", 0)] * 2, [("肯德基(鼓楼店)", "中山路1号", 10)]
    result = match_rows(left, right)
    assert result.counts.matched == 1
    assert result.duplicates.select("side", "id", "duplicate_of").rows() == [("left", "2", "1")]
    assert link_rows(left, right, links="many-to-one") == [(1, 1), (2, 1)]
    assert link_rows(left, right * 2, links="many-to-many") == [(1, 1), (1, 2), (2, 1), (2, 2)]


def test_address_decides_without_coordinates(link_rows):
    right = [("全家", "延安路89号", None), ("全家", "延安路98号", None)]
    assert link_rows([("全家", "杭州市上城区延安路98号", None)], right) == [(1, 2)]


def test_labels_override_model(link_rows):
    left, right = [("书店", "", 0), ("花店", "", 500)], [("书店", "", 0), ("面馆", "", 5000)]
    labels = pl.DataFrame({"left_id": [1, 2], "right_id": [1, 2], "label": ["no", "是"]})
    assert link_rows(left, right, labels=labels) == [(2, 2)]


@pytest.mark.parametrize("classifier", ["rule", "svm", "logistic"])
def test_classic_method_fits_weighted_and_unweighted_lines(city, classifier):
    result = places.match(
        city.baidu, city.amap, method="classic", classifier=classifier, labels=city.truth.head(100)
    )
    spatial, text = result.pairs.select("spatial_similarity", "text_similarity").drop_nulls()
    weighted_count, unweighted_count = (
        (line.spatial * spatial + line.text * text + line.intercept > 0).sum()
        for line in result.scores.decision_lines
    )
    assert weighted_count > unweighted_count
    assert places.evaluate(result, city.truth.tail(-100)).recall > 0.25
    if classifier == "rule":
        links = result.pairs.filter("linked", pl.col("decision").is_null())
        assert links.select(pl.min_horizontal("spatial_similarity", "text_similarity").min()).item() >= 0.5
