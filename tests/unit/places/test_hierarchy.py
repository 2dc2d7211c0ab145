"""Parents, children and formal names."""

import pytest

PARENT, ADDRESS = "云州医科大学附属青禾医院", "康宁路33号"


@pytest.mark.parametrize("suffix", ["药学部", "太平间", "医疗美容", "健康大课堂", "-康寓"])
def test_equal_name_beats_its_child(link_rows, suffix):
    right = [(PARENT + suffix, ADDRESS, 20), (PARENT, "康宁路与松涛路交叉口", 0)]
    assert link_rows([(PARENT, f"云州市东城区{ADDRESS}", None)], right) == [(1, 2)]


@pytest.mark.parametrize(
    ("parent", "child"),
    [
        ("云州实验中学", "云州实验中学天文台"),
        ("北辰大酒店", "北辰大酒店印象西餐厅"),
        ("柳岸广场", "喜鹊火锅柳岸广场店"),
        ("翠湖花园", "翠湖花园二期"),
        ("肯德基(万达广场店)", "肯德基(万达广场二店)"),
    ],
)
def test_child_or_later_sibling_is_not_linked_without_true_partner(link_rows, parent, child):
    assert link_rows([(parent, ADDRESS, 0)], [(child, ADDRESS, 20)]) == []


@pytest.mark.parametrize(
    ("name", "longer_name"), [("翠湖花园", "翠湖花园小区"), ("柳岸广场", "柳岸广场购物中心")]
)
def test_descriptive_ending_does_not_make_child(link_rows, name, longer_name):
    assert link_rows([(name, ADDRESS, 0)], [(longer_name, ADDRESS, 20)]) == [(1, 1)]


def test_unlisted_kind_of_child_is_recognized_from_table(match_rows):
    right = [("青禾实验学校", ADDRESS, 0), ("青禾实验学校天文台", ADDRESS, 40)]
    links = match_rows([("青禾实验学校", ADDRESS, 10)], right).links
    assert links["right_id"].to_list() == ["1", "2"]
    assert "part of 1 青禾实验学校" in links["reason"][1]


@pytest.mark.parametrize(
    ("formal_name", "name"),
    [
        ("中国医学科学院北京协和医院", "北京协和医院"),
        ("云州佳美医院管理有限责任公司栖霞口腔医院", "栖霞口腔医院"),
        ("云州市东城区望江医院", "望江医院"),
    ],
)
def test_formal_prefix_does_not_hide_match(link_rows, formal_name, name):
    assert link_rows([(formal_name, ADDRESS, None)], [(name, ADDRESS, None)]) == [(1, 1)]


def test_short_name_at_other_address_is_not_linked(link_rows):
    left, right = (
        ("北京栖霞医院", "北京市朝阳区望京西园四区412楼", None),
        ("栖霞医院", "广渠门内大街27号", None),
    )
    assert link_rows([left], [right]) == []


def test_delivery_listing_is_offered_for_review_only_without_store(match_rows):
    store, delivery = ("肯德基", "胜太路68号", 0), ("肯德基宅急送(胜太店)", "胜太路68号", 5)
    result = match_rows([store], [delivery])
    assert result.to_review.select("left_id", "right_id", "linked").rows() == [("1", "1", False)]
    assert result.counts.set_aside == 0
    result = match_rows([store], [delivery, ("肯德基(胜太店)", "胜太路68号", 8)])
    assert result.pairs.filter("linked")["right_id"].to_list() == ["2"]
    assert "1" not in result.to_review["right_id"]


def test_generic_names_match_by_address(link_rows):
    addresses = ["盈丰路与飞虹路交叉口北100米", "民和路600号附近", "振宁路400-430号附近"]
    names = ["停车场(盈丰路)", "大象中心停车场", "停车场"]
    left = [
        (name, address, 150 * index)
        for index, (name, address) in enumerate(zip(names, addresses, strict=True))
    ]
    assert link_rows(left, [("停车场", address, east + 3) for _, address, east in left]) == [
        (1, 1),
        (2, 2),
        (3, 3),
    ]
