import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jinlin import places
from jinlin.places.features.fields import build_query_frame
from jinlin.places.features.qualifiers import extract_qualifiers
from jinlin.places.normalization import text_column
from jinlin.places.normalization.addresses import parse_addresses
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.normalization.text import normalize_characters
from jinlin.places.normalization.text_column import make_column


@pytest.mark.parametrize(
    ("address", "street", "city"),
    [
        ("南京市鼓楼区湖南路18号", "湖南路18号", "南京"),
        ("湖南路18号", "湖南路18号", ""),
        ("清河嘉园东区4号楼", "清河嘉园东区4号楼", ""),
        ("天津市河东区卫国道9号", "卫国道9号", "天津"),
        ("廣州市天河區體育西路1號", "体育西路1号", "广州"),
    ],
)
def test_address_loses_only_administrative_levels(address, street, city):
    parts = parse_addresses(normalize_characters(make_column([address])), make_column([""]))
    assert (parts.street.to_list(), parts.city.to_list()) == ([street], [city])


def test_clean_splits_names_and_keeps_every_row(run, write):
    path = write("a.csv", "名称,备注\nＫＦＣ【鼓樓店】,a\n肯德基(鼓楼店)-甜品站,b\n,c\n")
    table = run("places", "clean", path).table
    assert table.select("status", "core", "branch").rows()[:2] == [
        ("place", "肯德基", "鼓楼店"),
        ("sub_place", "肯德基", "鼓楼店"),
    ]
    assert table["reason"][2] == "has no name"


def test_hospital_short_name_is_not_department():
    table = places.clean(pl.DataFrame({"名称": ["爱尔眼科医院(爱尔眼科)", "爱尔眼科医院(小儿眼科)"]}))
    assert table["status"].to_list() == ["place", "sub_place"]


def test_total_rows_are_set_aside(write):
    path = write("a.csv", "名称,销量\n新华书店,3\nTotal,4\n合计,7\n")
    links = places.match(path, path).links
    assert links.filter(status="set_aside")["reason"].to_list() == ["is a row of totals"] * 2
    assert sorted(links.filter(status="match")["left_id"]) == ["1", "2"]


def test_rules_and_condition_set_rows_aside(match_rows, write):
    rules = write("rules.toml", 'exclude = ["仓库"]\n[aliases]\n"老乡鸡" = ["肥西老母鸡"]\n')
    left = [("肥西老母鸡", "", 0), ("大华仓库", "", 500), ("新华书店", "", 900)]
    right = [("老乡鸡", "", 0), ("大华仓库", "", 500), ("新华书店", "", 900)]
    result = match_rows(left, right, rules=rules, where="name NOT LIKE '%书店'")
    assert result.links.filter(status="match").select("left_id", "right_id").rows() == [("1", "1")]
    assert result.counts.set_aside == 4


FRAGMENTS = """肯德基 KFC 医院 口腔科 中心 ( ) - , # . 店 餐厅 二 十 期 号 第
    3 12 F B1 T2 a 南京 市 鼓楼区 路 东 门 停车场 ATM 有限公司
    street north é 廣 4008823823 13800138000 0571 合计""".split()
TEXTS = st.lists(st.sampled_from([*FRAGMENTS, " ", "  ", "\n"]), max_size=7).map("".join)
FIELDS = ["name", "address", "district", "phone", "postcode", "brand"]


def normalize_with_list_limit(table, max_list_length):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_column, "MAX_LIST_LENGTH", max_list_length)
        rows = normalize_tables([table], places.Rules(exclude=["street", "(东"])).rows
        frame = build_query_frame(rows)
        qualifiers, templates = extract_qualifiers(make_column(frame["name"]))
        return rows.rows(), frame.rows(), qualifiers.ids.tolist(), templates.to_list()


@settings(max_examples=10)
@given(st.lists(st.tuples(*[TEXTS] * len(FIELDS)), min_size=20, max_size=20))
def test_list_and_series_columns_normalize_alike(rows):
    frame = pl.DataFrame([["书店"] * len(FIELDS), *rows], FIELDS, orient="row")
    table = places.read(frame, columns={field: field for field in FIELDS})
    assert normalize_with_list_limit(table, 0) == normalize_with_list_limit(table, 10**9)


def test_list_and_series_columns_normalize_synthetic_city_alike(city):
    table = places.read(city.baidu)
    assert normalize_with_list_limit(table, 0) == normalize_with_list_limit(table, 10**9)
