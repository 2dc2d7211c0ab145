from dataclasses import replace

import openpyxl
import polars as pl
import pytest

from jinlin import InputError, places
from jinlin.places.decisions import DecisionLog

LABELS = pl.DataFrame({"left_id": ["office:o1"], "right_id": ["amap:a1"], "label": [False]})


@pytest.fixture(scope="module")
def next_month(sources, edit_row):
    """Renamed files, reassigned ids and reversed rows. Store 2 is renamed, and store 5 has closed."""
    tables = {}
    for name, table in sources.items():
        table = (
            edit_row(table, f"{name[0]}2", name="晨曦口腔诊所(汉中路店)")
            .filter(pl.col("id") != "a5")
            .reverse()
        )
        tables[f"{name}_june"] = table.with_columns(id=pl.format("n{}", pl.int_range(pl.len())), old_key="id")
    return tables


@pytest.mark.parametrize("file_name", ["may", "may.csv", "may.xlsx", "may.parquet", "may.db"])
def test_ids_and_decisions_carry_over(merged, next_month, get_entity_ids, tmp_path, file_name):
    first = merged.with_labels(LABELS)
    places.write(first, tmp_path / file_name)
    second = places.merge(next_month, previous=tmp_path / file_name)
    expected = get_entity_ids(first)
    retired_id = expected.pop("a5")
    assert dict(second.rows.select("old_key", "entity_id").rows()) == expected
    assert second.labels.rows() == [("office_june:n3", "amap_june:n3", False)]
    assert second.retired.rows() == [(retired_id, "麦穗烘焙坊", None)]
    assert not second.entities["is_new"].any()


def test_decisions_of_review_log_carry_over(merged, sources, tmp_path):
    merged.save(tmp_path / "may")
    DecisionLog(tmp_path / "may", merged.records, merged.records).record(LABELS.rows())
    assert places.merge(sources, previous=tmp_path / "may").labels.equals(LABELS)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_labels_typed_into_workbook_carry_over(merged, next_month, tmp_path, language):
    edges = merged.scores.edges
    is_uncertain = pl.any_horizontal(pl.col("left_row", "right_row") == 0)
    edges = edges.with_columns(probability=pl.when(is_uncertain).then(0.6).otherwise("probability"))
    path = tmp_path / "may.xlsx"
    places.write(replace(merged, scores=merged.scores._replace(edges=edges)), path, language=language)
    workbook = openpyxl.load_workbook(path)
    workbook.worksheets[1]["C2"] = "否"
    workbook.save(path)
    assert places.merge(next_month, previous=path).labels.rows() == [
        ("office_june:n4", "amap_june:n4", False)
    ]


def test_new_label_overrides_earlier_decision(merged, sources):
    result = places.merge(
        sources, previous=merged.with_labels(LABELS), labels=LABELS.with_columns(label=True)
    )
    assert result.counts.entities == 6


def test_id_follows_place_to_another_source(merged, sources, build_stores, get_entity_ids):
    tables = sources | {"amap": sources["amap"].head(5), "baidu": build_stores("b", range(1, 6), east_m=-5)}
    assert get_entity_ids(places.merge(tables, previous=merged))["b5"] == get_entity_ids(merged)["a5"]


def test_successor_at_same_address_gets_new_id(build_stores, edit_row):
    table = build_stores("a").drop("phone")
    first = places.dedupe(table.drop("id"))
    second = places.dedupe(edit_row(table, "a3", name="川味小厨").drop("id"), previous=first.rows)
    assert second.entities["is_new"].to_list() == [False, False, False, True, False, False]
    assert second.retired["name"].to_list() == ["蓝鲸健身俱乐部"]


def test_joined_entity_is_reported_with_its_successor(merged, sources, get_entity_ids):
    labels = pl.DataFrame({"left_id": ["a5"], "right_id": ["o1"]})
    ids = get_entity_ids(merged)
    retired = places.merge(sources, previous=merged, labels=labels).retired
    assert retired.select("entity_id", "merged_into").rows() == [(ids["a5"], ids["o1"])]


def test_unusable_previous_output_is_refused(merged, build_stores):
    with pytest.raises(InputError, match="main output"):
        places.dedupe(build_stores("a"), previous=merged.entities)
    with pytest.raises(InputError, match="No row of"):
        places.dedupe(build_stores("a", [0, 1]), previous=places.dedupe(build_stores("b", [3, 4])))
