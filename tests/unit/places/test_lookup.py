import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchmarks.metrics import compute_link_f1
from jinlin import InputError, places
from jinlin.places.readers.plain_rows import read_plain_rows


@pytest.fixture(scope="module")
def index(city):
    return places.build_index(city.amap)


@pytest.fixture(scope="module")
def links(index, city):
    return index.lookup(city.baidu)


def test_lookup_answers_each_row_in_order(links, city, result):
    assert links.columns == result.links.columns
    assert links["left_id"].equals(city.baidu["uid"])


def test_lookup_finds_rows_of_undeclared_other_system(links, city):
    assert compute_link_f1(links, city.truth) > 88


def test_answer_is_independent_of_batch(index, links, city):
    for start, length in ((0, 1), (1, 1), (2, 1), (3, 1), (40, 25)):
        assert index.lookup(city.baidu.slice(start, length))[:, :7].equals(links.slice(start, length)[:, :7])


def test_match_against_saved_index_equals_lookup(index, links, city, tmp_path):
    index.save(tmp_path / "index")
    result = places.match(city.baidu, tmp_path / "index")
    assert result.links.equals(links)
    result.save(tmp_path / "result")
    assert places.load(tmp_path / "result").links.equals(links)


def test_lookup_takes_dicts_and_labels(index, city):
    known = city.amap.select("name", "address", "location").row(0, named=True)
    assert index.lookup(known)["right_id"].to_list() == [city.amap["id"][0]]
    assert index.lookup([{"name": "不存在的地方"}, known])["status"].to_list() == ["left_only", "match"]
    labels = pl.DataFrame({"left_id": ["1"], "right_id": [city.amap["id"][0]], "label": ["no"]})
    assert index.lookup(known, labels=labels)["status"].to_list() == ["left_only"]


@given(
    st.fixed_dictionaries(
        {"name": st.sampled_from(["青藤书屋", " 书屋", "无"])},
        optional={
            "id": st.sampled_from([7, "a", 7.0, None]),
            "address": st.sampled_from(["珠江路88号", "[]", None]),
            "phone": st.sampled_from([13800000000, "13800000000.0", "025-83310002"]),
            "category": st.just("购物;书店"),
        },
    ),
    st.sampled_from(
        [{}, {"lng": 118.78, "lat": "32.04"}, {"lng": 32.04, "lat": 118.78}, {"lng": 0, "lat": 0}]
    ),
)
@example({"name": "青藤书屋", "id": 7, "phone": 13800000000}, {"lng": -3.2, "lat": 55.9})
def test_plain_rows_are_read_as_by_reader(fields, point):
    rows = pl.DataFrame([fields | point])
    if (table := read_plain_rows(rows)) is not None:
        expected = places.read(rows)
        assert table.frame.equals(expected.frame)
        assert table.source_columns.equals(expected.source_columns)


def test_match_refuses_settings_that_index_fixed(index, city):
    with pytest.raises(InputError, match="rules= does not apply to an index"):
        places.match(city.baidu, index, rules=places.Rules())
