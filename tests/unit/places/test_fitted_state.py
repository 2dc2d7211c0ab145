"""Fitting is separate from scoring."""

import json

import numpy as np
import polars as pl
import pytest

from jinlin import InputError, places
from jinlin.places import pipeline
from jinlin.places.features.fields import build_record_frame
from jinlin.places.features.records import fit_records
from jinlin.places.models.model import load_model
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.readers.crs_inference import infer_crs
from jinlin.places.reference import ReferenceScorer


@pytest.fixture(scope="module")
def tables(city):
    return infer_crs(places.read(city.baidu), places.read(city.amap))[:2]


def test_loaded_result_explains_exact_probabilities_without_blocking(result, tmp_path, monkeypatch):
    result.save(tmp_path / "result")
    monkeypatch.delattr(pipeline, "score_candidates")
    loaded = places.load(tmp_path / "result")
    for left_id, right_id, probability in (
        result.pairs.select("left_id", "right_id", "probability").sample(15, seed=0).rows()
    ):
        assert loaded.explain(left_id, right_id).probability == probability


def test_repeating_every_row_changes_no_link(city, result):
    repeated = pl.concat([city.baidu.with_columns(pl.col("uid") + "+"), city.baidu])
    doubled = places.match(repeated, city.amap)
    assert doubled.links.filter(status="match")[:, :7].equals(result.links.filter(status="match")[:, :7])
    assert doubled.counts.to_review == result.counts.to_review
    assert doubled.counts.duplicates >= city.baidu.height


def test_copies_on_both_sides_link_in_order(link_rows):
    row = ("肯德基(鼓楼店)", "中山路1号", 0)
    assert link_rows([row] * 3, [row] * 2) == [(1, 1), (2, 2)]


def test_distinct_phone_numbers_have_distinct_tokens():
    numbers = [str(2_000_000 + offset) for offset in (0, 1 << 19, 1 << 20)]
    table = places.read(pl.DataFrame({"name": ["甲", "乙", "丙"], "phone": numbers}))
    frame, _ = build_record_frame(normalize_tables([table], places.Rules()).rows)
    assert len(np.unique(fit_records(frame).phones.ids)) == 3


def test_phone_number_saved_as_float_is_shared():
    left = pl.DataFrame({"name": ["青禾粥铺"], "phone": ["15447686334.0"]})
    assert (
        "same phone"
        in places.match(left, left.with_columns(phone=pl.lit("154-4768-6334"))).links["reason"][0]
    )


def test_query_edges_do_not_depend_on_batch(city, tables):
    left, right = tables
    reference = ReferenceScorer.fit(right, places.Rules(), load_model())
    _, edges = reference.score_queries(left)
    best = edges.filter(pl.col("probability") > 0.5).sort("probability").unique("left_row", keep="last")
    links = pl.DataFrame(
        {"left_id": left.frame["id"][best["left_row"]], "right_id": right.frame["id"][best["right_row"]]}
    )
    assert places.evaluate(links, city.truth).f1 > 0.88
    for row in range(0, len(left), 100):
        _, single = reference.score_queries(
            places.PlaceTable("query", left.source_columns[row], left.frame[row])
        )
        assert single.drop("left_row").equals(edges.filter(left_row=row).drop("left_row"))


def test_edges_within_table_join_three_listings_but_not_sibling():
    names = ["肯德基(万达广场一店)", "KFC万达广场1店", "肯德基(万达广场1号店)", "肯德基(万达广场二店)"]
    table = pl.DataFrame(
        {"name": names, "address": "中山路18号", "lng": [118.78, 118.7801, 118.7802, 118.78], "lat": 32.04}
    )
    rows = normalize_tables([places.read(table)], places.Rules()).rows
    edges = pipeline.score_within(rows, load_model()).edges.filter(pl.col("probability") > 0.5)
    assert sorted(map(sorted, edges.select("left_row", "right_row").rows())) == [[0, 1], [0, 2], [1, 2]]


def test_model_with_unknown_feature_asks_for_upgrade(tmp_path):
    load_model().save(tmp_path / "model")
    path = tmp_path / "model" / "meta.json"
    metadata = json.loads(path.read_bytes())
    path.write_text(json.dumps(metadata | {"features": [*metadata["features"], "future"]}), encoding="utf-8")
    with pytest.raises(InputError, match="lacks: future"):
        places.Model.load(tmp_path / "model")
