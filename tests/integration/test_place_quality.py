"""Floors on the F1 of the default model on real lists."""

import pytest

from benchmarks.metrics import compute_keyed_link_f1, compute_link_f1
from jinlin import places


@pytest.mark.parametrize(
    ("name", "compute_f1", "min_f1"),
    [
        ("chains/kfc-shanghai", compute_keyed_link_f1, 95),
        ("chains/starbucks-shanghai", compute_keyed_link_f1, 92),
        ("beijing-hospitals", compute_keyed_link_f1, 97),
        ("chains/starbucks-snapshots", compute_link_f1, 99.5),
        ("hangzhou", compute_link_f1, 92.3),
        ("pittsburgh", compute_link_f1, 95.5),
    ],
)
def test_real_lists_reach_f1_floor(shared_data, name, compute_f1, min_f1):
    directory = shared_data / "places" / name
    result = places.match(directory / "left.csv", next(directory.glob("right.csv*")))
    assert compute_f1(result.link_summary, directory / "matches.csv") >= min_f1


def test_only_equal_numbers_link(shared_data):
    tables = (shared_data / "cases" / f"numbered_names_{side}.csv" for side in ("left", "right"))
    links = places.match(*tables).links.filter(status="match")
    assert links["left_id"].to_list() == ["L0", "L1", "L2", "L3", "L4", "Lb"]
