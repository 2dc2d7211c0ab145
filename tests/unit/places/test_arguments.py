"""An argument is applied or refused."""

import polars as pl
import pytest

from jinlin import InputError, places

TABLE = pl.DataFrame({"name": ["青禾粥铺", "大华仓库", "库尔勒香梨"], "rating": [5, 4, 1]})


def test_rules_take_string_as_one_name():
    rules = places.Rules(exclude="仓库", aliases={"青禾粥铺": "QH"})
    cleaned = places.clean(pl.DataFrame({"name": ["QH", "Q", "大华仓库", "库尔勒香梨"]}), rules=rules)
    assert cleaned["core"].to_list()[:2] == ["青禾粥铺", "q"]
    assert cleaned["status"].to_list()[2:] == ["set_aside", "place"]


@pytest.mark.parametrize(
    "arguments", [{"exclude": [3]}, {"exclude": ""}, {"aliases": ["KFC"]}, {"aliases": {"a": None}}]
)
def test_rules_refuse_values_that_are_not_names(arguments):
    with pytest.raises(InputError):
        places.Rules(**arguments)


@pytest.mark.parametrize(
    ("arguments", "parameter"),
    [
        ({"class_weight": 2}, "class_weight"),
        ({"classifier": "svm"}, "classifier"),
        ({"method": "classic", "scheduler": "127.0.0.1:1"}, "scheduler"),
        ({"method": "classic", "left_brand": "肯德基"}, "left_brand"),
        ({"method": "classic", "class_weight": 2}, "labels"),
        ({"where": ("name > ''",)}, "where"),
        ({"threshold": 1}, "threshold"),
    ],
)
def test_match_refuses_argument_that_it_would_ignore(arguments, parameter):
    with pytest.raises(InputError) as raised:
        places.match(TABLE, TABLE, **arguments)
    assert raised.value.parameter == parameter


def test_common_and_side_conditions_both_apply(run, tmp_path):
    TABLE.write_csv(path := tmp_path / "table.csv")
    links = run(
        "places", "match", path, path, "--where", "rating > '1'", "--left-where", "rating < '5'"
    ).table
    assert links.filter(status="match")["left_name"].to_list() == ["大华仓库"]


def test_explain_applies_labels_to_stored_result_and_refuses_other_options(run, write, tmp_path):
    places.match(TABLE, TABLE).save(result := tmp_path / "result")
    labels = write("labels.csv", "left_id,right_id,label\n1,1,no\n")
    assert "refused by a label" in run("places", "explain", result, 1, 1, "--labels", labels).out
    for option, value in (("--links", "many-to-many"), ("--left-crs", "bd09"), ("--model", result)):
        assert option in run("places", "explain", result, 1, 1, option, value, code=2).err


@pytest.mark.parametrize("output_name", ["links.csv", "result"])
def test_mistakes_have_names_and_addresses(tmp_path, output_name):
    table = pl.DataFrame({"店名": ["青禾粥铺", "栖霞茶舍"], "地址": ["柳岸路12号", "松涛路7号"]})
    places.write(places.match(table, table), tmp_path / output_name)
    truth = pl.DataFrame({"left_id": [1], "right_id": [2]})
    missed = places.evaluate(tmp_path / output_name, truth).mistakes.filter(mistake="missed link")
    expected = [("青禾粥铺", "柳岸路12号", "栖霞茶舍", "松涛路7号")]
    assert missed.select("left_name", "left_address", "right_name", "right_address").rows() == expected
