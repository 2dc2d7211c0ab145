"""Brands, branches and siblings."""

import polars as pl
import pytest

from jinlin import places

STEMS = "柳岸 松涛 临江 学府 环山 青禾 栖霞 望江".split()


def build_table(names, **columns):
    addresses = [f"{STEMS[index % len(STEMS)]}大道{index + 11}号" for index in range(len(names))]
    return pl.DataFrame({"name": names, "address": addresses, **columns})


def collect_links(result):
    return sorted(result.links.filter(status="match").select(pl.col("left_id", "right_id").cast(int)).rows())


def test_branch_decides_in_lists_that_share_only_names():
    left = pl.DataFrame(
        {"name": [f"喜鹊炸鸡({stem}店)" for stem in STEMS], "address": [f"经{i}路" for i in range(8)]}
    )
    right_names = [
        "喜鹊炸鸡(柳岸餐厅)",
        "喜鹊炸鸡(松涛分店)",
        "喜鹊炸鸡(南昌临江店)",
        "喜鹊炸鸡(枫桥餐厅)",
        "喜鹊炸鸡(学府路店)",
    ]
    right = pl.DataFrame({"name": right_names, "lng": [115.8 + i / 50 for i in range(5)], "lat": 28.7})
    assert collect_links(places.match(left, right)) == [(1, 1), (2, 2), (3, 3), (4, 5)]


@pytest.mark.parametrize("row_count", [1, 3, 8])
def test_brand_is_inferred_from_other_table(row_count):
    left = build_table([f"{stem}广场店" for stem in STEMS[:row_count]])
    right = build_table([f"云雀咖啡({stem}广场店)" for stem in STEMS[:row_count]])
    other_brand = build_table(["喜鹊炸鸡(柳岸广场店)"])
    result = places.match(left, pl.concat([right, other_brand]) if row_count > 1 else right)
    assert collect_links(result) == [(row, row) for row in range(1, row_count + 1)]
    assert "taken as 云雀咖啡" in result.notes[0]


def test_brand_is_inferred_when_names_lack_shop_ending():
    left = build_table([f"{stem}广场" for stem in STEMS])
    right = build_table([f"云雀咖啡({stem}广场店)" for stem in STEMS])
    assert len(collect_links(places.match(left, right))) == len(STEMS)


def test_malls_do_not_take_brand_of_their_tenant():
    malls = build_table([f"{stem}广场" for stem in STEMS])
    right = pl.concat([malls, build_table([f"云雀咖啡({stem}广场店)" for stem in STEMS])])
    result = places.match(malls, right)
    assert collect_links(result) == [(row, row) for row in range(1, len(STEMS) + 1)]
    assert "taken as" not in " ".join(result.notes)


def test_brand_option_and_column_select_between_chains(run, tmp_path):
    build_table(["柳岸广场店"]).write_csv(tmp_path / "left.csv")
    build_table(["柳岸广场店"], 品牌=["KFC"]).write_csv(tmp_path / "branded.csv")
    right = pl.concat([build_table([f"{brand}(柳岸广场店)"]) for brand in ("云雀咖啡", "肯德基")])
    right.write_csv(tmp_path / "right.csv")

    def find_partner(left, *options):
        links = run("places", "match", tmp_path / left, tmp_path / "right.csv", *options).table
        return links.filter(status="match")["right_name"].to_list()

    assert find_partner("left.csv", "--left-brand", "云雀咖啡") == ["云雀咖啡(柳岸广场店)"]
    assert find_partner("left.csv", "--left-brand", "KFC") == ["肯德基(柳岸广场店)"]
    assert find_partner("branded.csv") == ["肯德基(柳岸广场店)"]


@pytest.mark.parametrize(
    ("left", "right", "difference"),
    [
        ("肯德基(万达广场一店)", "肯德基(万达广场二店)", "different numbers, 1 / 2"),
        ("肯德基(万达广场壹号店)", "肯德基(万达广场NO.2)", "different numbers, 1 / 2"),
        ("肯德基(机场T1店)", "肯德基(机场2号航站楼店)", "different terminals, 1 / 2"),
        ("肯德基(万达1F店)", "肯德基(万达二楼店)", "different floors, 1 / 2"),
        ("肯德基(万达负一层店)", "肯德基(万达1F店)", "different floors, B1 / 1"),
        ("肯德基(会展A馆店)", "肯德基(会展B馆店)", "different blocks, A / B"),
        ("肯德基(大学城南区店)", "肯德基(大学城北区店)", "different wings, 南 / 北"),
        ("肯德基(机场T2国内店)", "肯德基(机场T2国际店)", "different areas, 国内 / 国际"),
        ("肯德基(人民东路店)", "肯德基(人民西路店)", "different directions, 东 / 西"),
        ("翠湖花园Ⅱ期", "翠湖花园三期", "different phases, 2 / 3"),
        ("云州市第二十四中学", "云州市第三十四中学", "different numbers, 24 / 34"),
        ("云州三〇一医院", "云州302医院", "different numbers, 301 / 302"),
        ("Harbour Cafe Terminal 1", "Harbour Cafe Terminal 2", "different terminals, 1 / 2"),
    ],
)
def test_siblings_are_distinct_and_reason_names_difference(match_rows, left, right, difference):
    left_row, right_row = (left, "中山路18号", 0), (right, "中山路18号", 5)
    result = match_rows([left_row], [right_row])
    assert (result.counts.matched, result.counts.to_review) == (0, 0)
    assert difference in result.links["reason"][0]
    assert difference in str(result.explain(1, 1))
    assert match_rows([left_row, right_row], [left_row]).counts.duplicates == 0


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("云州市第十三中学", "云州市第13中学"),
        ("云州一〇一中学", "云州101中学"),
        ("肯德基(天街五楼店)", "肯德基(天街5F店)"),
        ("肯德基(机场T2店)", "肯德基(机场T2国际出发店)"),
        ("七天酒店(中山路店)", "7天酒店(中山路店)"),
        ("云雀咖啡(首都机场T3停车楼店)", "云雀咖啡首都机场T3停车楼店"),
    ],
)
def test_equal_qualifiers_in_other_forms_match(link_rows, left, right):
    assert link_rows([(left, "中山路18号", 0)], [(right, "中山路18号", 10)]) == [(1, 1)]


def test_same_branch_in_two_cities_is_distinct(link_rows):
    assert link_rows([("云雀咖啡(苏州万达广场店)", "", None)], [("云雀咖啡(无锡万达广场店)", "", None)]) == []


def test_wrong_point_is_overruled_by_equal_name_and_address(link_rows):
    name = "云雀咖啡(江东银泰店)"
    assert link_rows([(name, "中山路18号", 0)], [(name, "中山路18号", 15_000)]) == [(1, 1)]
    assert link_rows([(name, "", 0)], [(name, "", 200_000)]) == []


def test_shop_named_after_car_park_is_place():
    table = places.clean(pl.DataFrame({"name": ["首都机场T3停车楼店", "首都机场T3停车楼"]}))
    assert table["status"].to_list() == ["place", "sub_place"]
