import numpy as np
import openpyxl
import polars as pl
import pytest

from jinlin import InputError, places
from jinlin.places.estimation import estimate_quality
from jinlin.places.labels.reader import LabelTable

ID_COLUMNS = ["left_id", "right_id"]


def fill_labels(sample, truth):
    matches = truth.select(*ID_COLUMNS, label=pl.lit("yes"))
    labelled = sample.drop("label").join(matches, on=ID_COLUMNS, how="left", maintain_order="left")
    return labelled.with_columns(pl.col("label").fill_null("no"))


@pytest.fixture(scope="module")
def sample(result):
    return places.audit(result, size=120)


def test_audit_draws_distinct_pairs_from_every_stratum(result, sample):
    assert sample.n_unique(ID_COLUMNS) == 120
    assert sorted(sample["stratum"].unique()) == list("ABCDEF")
    link_strata = sample.filter(pl.col("stratum") <= "C")
    assert link_strata.unique("stratum")["stratum_size"].sum() == result.counts.matched
    assert sample.join(result.pairs.filter("linked"), on=ID_COLUMNS).height == link_strata.height
    assert sample.filter(stratum="F").join(result.pairs, on=ID_COLUMNS).is_empty()


def test_evaluate_gives_intervals_around_true_quality(result, sample, city):
    actual, estimated = (
        places.evaluate(result, truth) for truth in (city.truth, fill_labels(sample, city.truth))
    )
    assert actual.precision_interval is None
    assert estimated.precision_interval[0] < actual.precision < estimated.precision_interval[1]
    assert estimated.recall_interval[0] < actual.recall < estimated.recall_interval[1]
    assert estimated.true_pairs == pytest.approx(actual.true_pairs, rel=0.1)


def test_evaluate_refuses_sample_with_unlabelled_stratum(result, sample, city):
    labelled = fill_labels(sample, city.truth).with_columns(
        label=pl.when(pl.col("stratum") != "D").then("label")
    )
    with pytest.raises(InputError, match="strata D"):
        places.evaluate(result, labelled)


@pytest.mark.parametrize("mistake_counts", [(0, 5, 20, 10, 2, 0), (60, 30, 40, 70, 30, 25)])
def test_intervals_cover_simulated_population(mistake_counts):
    sizes, draw_counts = np.array([3000, 200, 100, 150, 400, 900]), np.array([60, 25, 20, 25, 25, 45])
    correct_count = sizes[:3].sum() - sum(mistake_counts[:3])
    precision, recall = (
        correct_count / sizes[:3].sum(),
        correct_count / (correct_count + sum(mistake_counts[3:])),
    )
    rows = pl.DataFrame(
        {
            "stratum": np.repeat(list("ABCDEF"), draw_counts),
            "stratum_size": np.repeat(sizes, draw_counts).astype(str),
        }
    )
    random, covered = np.random.default_rng(0), []
    for _ in range(40):
        drawn = random.hypergeometric(mistake_counts, sizes - mistake_counts, draw_counts)
        is_mistake = np.concatenate(
            [np.arange(count) < found for count, found in zip(draw_counts, drawn, strict=True)]
        )
        estimates = estimate_quality(
            LabelTable("sample", rows, (rows["stratum"] <= "C") != pl.Series(is_mistake))
        )
        for (low, high), actual in (
            (estimates.precision_interval, precision),
            (estimates.recall_interval, recall),
        ):
            covered.append(low <= actual <= high)
            assert high - low < 0.16
    assert np.mean(covered) >= 0.95


def test_census_has_no_uncertainty():
    rows = pl.DataFrame({"stratum": list("AAAAD"), "stratum_size": list("44441")})
    estimates = estimate_quality(LabelTable("sample", rows, pl.Series([True, True, True, False, True])))
    assert (estimates.precision_interval, estimates.recall_interval) == ((0.75, 0.75), (0.75, 0.75))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_audit_workbook_is_filled_in_evaluated_and_never_overwritten(run, result, city, tmp_path, language):
    result.save(tmp_path / "result")
    command = "places", "audit", tmp_path / "result", "-o", tmp_path / "sample.xlsx", "--size", 60
    run(*command, "--language", language)
    book, truth = openpyxl.load_workbook(tmp_path / "sample.xlsx"), set(city.truth.select(ID_COLUMNS).rows())
    for left_id, right_id, label, *_ in book.worksheets[0].iter_rows(min_row=2):
        label.value = "是" if (left_id.value, right_id.value) in truth else "否"
    book.save(tmp_path / "sample.xlsx")
    assert (
        run("places", "evaluate", tmp_path / "result", tmp_path / "sample.xlsx").err.count("95% interval")
        == 2
    )
    assert "holds labels" in run(*command, code=2).err
