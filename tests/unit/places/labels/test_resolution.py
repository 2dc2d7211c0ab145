import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import places
from jinlin.places.labels import resolve_labels
from jinlin.places.labels.references import build_references, locate_references

CHAIN = pl.DataFrame(
    {
        "序号": [str(number) for number in range(1, 9)],
        "name": ["肯德基"] * 6 + ["书店(一店)", "书店(二店)"],
        "lng": [118.7 + index / 100 for index in range(8)],
        "lat": 32.05,
    }
)
CHAIN_REFERENCES = build_references(places.read(CHAIN))


def make_labels(left, rows, right_ids, label="no"):
    content = left[rows].select(pl.all().name.prefix("left_"))
    return content.with_columns(
        left_id=pl.Series(rows) + 1, right_id=pl.Series(right_ids), label=pl.lit(label)
    )


@given(st.permutations(range(8)), st.integers(1, 8))
def test_references_follow_rows_through_sorting_and_deletion(order, row_count):
    order = list(order[:row_count])
    table = places.read(CHAIN[order].with_columns(序号=pl.int_range(1, row_count + 1)))
    expected = [order.index(row) if row in order else None for row in range(8)]
    assert locate_references(CHAIN_REFERENCES, table).to_list() == expected


def test_labels_follow_content_after_row_is_inserted(left, right):
    labels = make_labels(left, [1, 4], ["qb", "qe"])
    shifted = pl.concat([left.head(1).with_columns(门店名称=pl.lit("新店")), left])
    result = places.match(shifted, right, labels=labels)
    assert result.labels.rows() == [("3", "qb", False), ("6", "qe", False)]


def test_labels_follow_content_into_export_with_other_headers_and_ids(left, right):
    labels = make_labels(left, [1, 4], ["qb", "qe"])
    export = right.reverse().with_columns(uid="x" + pl.col("uid"), addr="鼓楼区" + pl.col("addr"))
    assert resolve_labels(labels.head(1), places.read(export), places.read(right))["left_id"].item() == "xqb"


def test_label_of_deleted_row_is_reported_and_not_moved_to_namesake(left, right, notes):
    labels = make_labels(left, [0, 3], ["qa", "qd"], "yes")
    resolved = resolve_labels(labels, places.read(left[[0, 1, 2, 4, 5]]), places.read(right))
    assert resolved["right_id"].to_list() == ["qa"]
    assert "1 labels were not applied" in notes[-1]
    assert "肯德基" in notes[-1]


@pytest.mark.parametrize(("name", "expected"), [("栖霞茶舍(松涛店)", 1), ("五金商行", None)])
def test_permanent_id_survives_renaming_but_not_another_business(right, name, expected):
    references = build_references(places.read(right))
    renamed = right.with_columns(pl.col("name").replace("栖霞茶舍", name))
    assert locate_references(references, places.read(renamed))[1] == expected


def test_conflicting_yes_labels_are_reported_and_list_no_row_twice(left, right):
    labels = pl.DataFrame({"left_id": ["4", "5"], "right_id": ["qd", "qd"], "label": "yes"})
    result = places.match(left, right, labels=labels)
    assert result.links.filter(right_id="qd")["left_id"].to_list() == ["4"]
    assert "2 yes labels conflict" in result.notes[-1]
    assert "4 = qd, 5 = qd" in result.notes[-1]
    assert result.with_labels(labels.head(1)).with_labels(labels.tail(1)).labels.rows() == [("5", "qd", True)]
    result = places.match(left, right, labels=labels, links="many-to-one")
    assert result.links.filter(right_id="qd")["left_id"].to_list() == ["4", "5"]


def test_contradictions_and_bare_row_numbers_in_file_are_reported(left, right, write, notes):
    path = write("labels.csv", "left_id,right_id,label\n1,qa,yes\n1,qa,no\n")
    assert resolve_labels(path, places.read(left), places.read(right))["label"].to_list() == [False]
    assert ["by number alone" in notes[0], "both yes and no" in notes[1]] == [True, True]


def test_evaluate_follows_content_of_truth(left, right):
    truth = make_labels(left, [0, 4], ["qa", "qe"], "yes")
    assert places.evaluate(places.match(left.reverse(), right), truth).recall == 1


def test_released_workbook_follows_inserted_row(shared_data):
    cases = shared_data / "cases"
    tables = places.read(cases / "no_ids_row_inserted.csv"), places.read(cases / "right.csv")
    assert resolve_labels(cases / "no_ids_labels.xlsx", *tables)["left_id"].to_list() == ["13", "37", "5"]
