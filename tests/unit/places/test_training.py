import lightgbm
import numpy as np
import polars as pl
import pytest

from jinlin import InputError, places
from jinlin.demo.city import make_city
from jinlin.places.models.tree_ensemble import TreeEnsemble

ID_COLUMNS = ["left_id", "right_id"]


def shuffle_addresses(city):
    """Return the left table with addresses that carry no information, which the default model trusts."""
    return city.baidu.drop("tel").with_columns(addr=pl.col("addr").shuffle(0))


@pytest.fixture(scope="module")
def held_out_city():
    return make_city(1200, seed=4)


@pytest.fixture(scope="module")
def evaluate_held_out(held_out_city):
    def evaluate_held_out(model):
        result = places.match(shuffle_addresses(held_out_city), held_out_city.amap, model=model)
        return places.evaluate(result, held_out_city.truth).f1

    return evaluate_held_out


@pytest.fixture(scope="module")
def review_labels(city):
    pairs = places.match(shuffle_addresses(city), city.amap).to_review.select(ID_COLUMNS).sample(60, seed=0)
    return pairs.join(city.truth.with_columns(label=True), on=ID_COLUMNS, how="left").fill_null(False)


def test_tree_ensemble_equals_lightgbm():
    rng = np.random.default_rng(0)
    points = rng.integers(-8, 8, (600, 4)).astype(np.float32)
    labels = points[:, 0] * points[:, 1] > 0
    points[rng.random(points.shape) < 0.1] = np.nan
    settings = {"objective": "binary", "max_depth": 4, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(points, labels), 20)
    log_odds = TreeEnsemble.from_lightgbm(booster.dump_model(), 4).predict_log_odds(points.T)
    assert log_odds == pytest.approx(booster.predict(points, raw_score=True), abs=1e-4)


@pytest.mark.parametrize("classifier", ["boosted", "logistic", "svm", "svm-rbf"])
def test_few_labels_do_not_lower_held_out_f1(city, review_labels, evaluate_held_out, classifier, tmp_path):
    model = places.train(shuffle_addresses(city), city.amap, review_labels, classifier=classifier)
    model.save(tmp_path / "model")
    assert model.training.blend_weight > 0
    assert evaluate_held_out(tmp_path / "model") == evaluate_held_out(model) >= evaluate_held_out(None)


def test_many_labels_raise_held_out_f1(city, evaluate_held_out):
    model = places.train(shuffle_addresses(city), city.amap, city.truth.head(400))
    assert evaluate_held_out(model) > evaluate_held_out(None) + 0.01


def test_training_refuses_labels_of_one_class(city):
    with pytest.raises(InputError, match="0 usable yes"):
        places.train(city.baidu, city.amap, city.truth.head(5).with_columns(label=False))
