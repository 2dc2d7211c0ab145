"""`dedupe`, `merge` and `diff` on real lists."""

import polars as pl

from benchmarks.cases.places_entities import SNAPSHOTS, measure_snapshot_quality
from jinlin import places


def test_snapshot_quality(shared_data):
    scores = measure_snapshot_quality(shared_data / SNAPSHOTS)
    assert scores["merge"] >= 99.5
    assert scores["dedupe"] >= 99
    assert min(scores["added"], scores["removed"]) >= 98


def test_own_list_of_chain_has_next_to_no_duplicates(shared_data):
    assert places.dedupe(shared_data / SNAPSHOTS / "right.csv").counts.duplicates <= 10


def test_exact_repeats_are_grouped(shared_data):
    result = places.dedupe(
        places.read(shared_data / "places/as-found/kfc_wuhan_no_coords.csv", columns={"name": "商圈"})
    )
    entity_counts = result.rows.group_by(result.tables[0].source_columns.columns).agg(
        pl.n_unique("entity_id")
    )
    assert entity_counts["entity_id"].max() == 1
    assert 125 <= result.counts.duplicates <= 130
