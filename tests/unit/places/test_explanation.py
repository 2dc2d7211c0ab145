import polars as pl
import pytest
from scipy.special import expit

from jinlin import InputError, places


def get_weight(explanation, topic):
    return next(item.weight for item in explanation.evidence if item.topic == topic)


def test_evidence_sums_to_link_probability(result):
    link = result.to_review.filter("linked").row(0, named=True)
    explanation = result.explain(link["left_id"], link["right_id"])
    assert explanation.probability == link["probability"]
    assert expit(sum(item.weight for item in explanation.evidence)) == pytest.approx(
        link["probability"], abs=1e-3
    )


def test_unknown_id_is_refused(city, result):
    with pytest.raises(InputError, match="no row with the id"):
        result.explain("unknown", city.amap["id"][0])


def test_low_overlap_lowers_prior(city, result):
    link = result.links.filter(status="match").row(0, named=True)
    removed_ids = city.truth.filter(pl.col("right_id") != link["right_id"])["right_id"]
    disjoint = places.match(city.baidu, city.amap.filter(~pl.col("id").is_in(removed_ids.implode())))
    ids = link["left_id"], link["right_id"]
    assert get_weight(disjoint.explain(*ids), "overlap") < -0.3 < get_weight(result.explain(*ids), "overlap")


def test_candidates_and_runner_up_are_ranked_by_probability(match_rows):
    right = [("青禾粥铺(柳岸路店)", "柳岸路80号", 300), ("青禾粥铺(鼓楼店)", "中山路1号", 5)]
    result = match_rows([("青禾粥铺(鼓楼店)", "中山路1号", 0)], right)
    assert result.find_candidates("left", 1)["id"].to_list() == ["2", "1"]
    assert [(other.side, other.id) for other in result.explain(1, 2).runners_up] == [("right", "1")]
