"""Place models and results of format 1 give the answers that the release recorded beside them."""

from pathlib import Path

import polars as pl
import pytest

from jinlin import places

FORMAT_1 = Path(__file__).with_name("stored") / "1"
CITY = FORMAT_1 / "places-city"
ID_COLUMNS = ["left_id", "right_id"]


@pytest.mark.parametrize("classifier", ["boosted", "logistic", "svm", "svm-rbf"])
def test_trained_model_keeps_links(classifier, tmp_path):
    directory = f"places-model-{classifier}"
    expected = pl.read_csv(CITY / "model_links.csv").filter(directory=directory)
    places.Model.load(FORMAT_1 / directory).save(tmp_path / "saved-again")
    links, links_after_saving = (
        places.match(CITY / "baidu.csv", CITY / "amap.csv", model=model).links.filter(status="match")
        for model in (FORMAT_1 / directory, tmp_path / "saved-again")
    )
    assert links.equals(links_after_saving)
    # Names are normalized better than they were, which moves a few pairs.
    common = links.join(expected, on=ID_COLUMNS)
    assert common.height >= 0.95 * max(links.height, expected.height)
    assert (common["probability"] - common["probability_right"]).abs().median() < 0.01


@pytest.mark.parametrize("name", ["classic", "labeled"])
def test_result_keeps_links_and_explanations(name, tmp_path):
    expected = pl.read_csv(CITY / f"{name}_links.csv")
    places.load(FORMAT_1 / f"places-{name}").save(tmp_path / "saved-again")
    for directory in (FORMAT_1 / f"places-{name}", tmp_path / "saved-again"):
        result = places.load(directory)
        assert result.links[:, :6].equals(expected.drop("reason"))
        assert result.links["reason"].str.starts_with(expected["reason"]).all()
        for link in (
            result.pairs.filter("linked", pl.col("decision").is_null()).head(10).iter_rows(named=True)
        ):
            explanation = result.explain(link["left_id"], link["right_id"])
            assert explanation.probability == pytest.approx(link["probability"])


def test_adapted_model_of_format_1_is_applied():
    model = places.Model.load(FORMAT_1 / "places-model-logistic")
    adapted, plain = (
        places.match(CITY / "baidu.csv", CITY / "amap.csv", model=variant).pairs
        for variant in (model, places.Model(model.pair_model, model.context_model))
    )
    common = adapted.join(plain, on=ID_COLUMNS)
    assert (common["probability"] - common["probability_right"]).abs().max() > 0.1


def test_classic_result_keeps_decision_lines():
    lines = places.load(FORMAT_1 / "places-classic").scores.decision_lines
    assert [line.name for line in lines] == ["SVM, matches weighted 5", "SVM, unweighted"]
