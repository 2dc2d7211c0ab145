"""Transfer and calibration of the place model, and an ablation of address embeddings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit, logit

from benchmarks.cases.places import find_geoer_tasks, find_labelled_tasks, format_f1_scores
from benchmarks.datasets import write_city
from benchmarks.harness import CaseContext, ResultTable, Row, register_case
from jinlin import places, vectors, words

CHAIN_PATTERNS = {"肯德基": "肯德基|KFC", "麦当劳": "麦当劳|McDonald"}

Embedder = Callable[[list[list[str]]], object]


def _evaluate_f1(result: "places.MatchResult", truth: object) -> float:
    return 100 * places.evaluate(result, truth).f1


def _select_labelled_pairs(result: "places.MatchResult", truth: object, *, test_split: bool) -> pl.DataFrame:
    """Return the scored pairs whose label is known. A `truth` with no negative pair lists every true pair."""
    from jinlin.places.labels import read_labels

    labels = read_labels(truth, tested=test_split)
    pairs = result.pairs.with_row_index().join(labels, on=["left_id", "right_id"], how="left")
    if labels["label"].all():
        return pairs.with_columns(pl.col("label").fill_null(False))
    return pairs.drop_nulls("label")


def _build_transfer_row(training_set: str, test_set: str, default_f1: float, trained_f1: float) -> Row:
    return {
        "Trained on": training_set,
        "Tested on": test_set,
        "Default": f"{default_f1:.1f}",
        "So trained": f"{trained_f1:.1f}",
    }


def _measure_city_transfer(context: CaseContext) -> list[Row]:
    from scripts import build_default_model

    training_tasks = build_default_model.build_training_tasks(context.get_dataset("places"))
    test_tasks, rows = find_geoer_tasks(context), []
    for city in sorted({name.partition("-")[0] for name in test_tasks}):
        trained_model = build_default_model.fit_model(
            [task for task in training_tasks if city not in task.name]
        )
        for name, task in test_tasks.items():
            if name.startswith(city):
                scores = [
                    _evaluate_f1(
                        places.match(task.left, task.right, links=task.link_mode, model=model), task.truth
                    )
                    for model in (None, trained_model)
                ]
                rows.append(_build_transfer_row(f"everything but {city}", name, *scores))
    return rows


def _measure_chain_transfer(context: CaseContext) -> list[Row]:
    city_files = write_city(context.work_directory, 60_000, seed=8)
    left, right, truth = (pl.read_csv(path, infer_schema=False) for path in city_files)
    tasks = {}
    for chain, pattern in CHAIN_PATTERNS.items():
        chain_left, chain_right = (
            table.filter(pl.col("name").str.contains(pattern)) for table in (left, right)
        )
        tasks[chain] = (
            chain_left,
            chain_right,
            truth.filter(pl.col("left_id").is_in(chain_left["uid"].implode())),
        )
    rows = []
    for training_chain, test_chain in zip(tasks, reversed(tasks), strict=True):
        trained_model = places.train(*tasks[training_chain])
        *tables, test_truth = tasks[test_chain]
        scores = [
            _evaluate_f1(places.match(*tables, model=model), test_truth) for model in (None, trained_model)
        ]
        rows.append(
            _build_transfer_row(f"`places train` on {training_chain}", f"{test_chain}, synthetic", *scores)
        )
    return rows


@register_case("places-transfer")
def measure_transfer(context: CaseContext) -> ResultTable:
    return ResultTable(
        "Transfer",
        "F1 on a city that the model never saw, and on one chain after training on another. The real sets "
        "label too few stores of any chain, so the chains come from a synthetic city.",
        _measure_city_transfer(context) + _measure_chain_transfer(context),
    )


@register_case("places-trust")
def measure_calibration(context: CaseContext) -> ResultTable:
    rows = []
    for name, task in find_labelled_tasks(context).items():
        result = places.match(task.left, task.right, links=task.link_mode)
        pairs = _select_labelled_pairs(result, task.truth, test_split=True)
        bins = pairs.group_by((pl.col("probability") * 10).floor().alias("bin"))
        bin_errors = bins.agg(error=(pl.col("probability") - pl.col("label")).sum().abs())
        unflagged_links = pairs.filter("linked", review=False)
        rows.append(
            {
                "": name,
                "Calibration error": f"{bin_errors['error'].sum() / pairs.height:.3f}",
                "Unflagged links that are right": f"{unflagged_links['label'].mean():.1%}",
                "Pairs to review per 100 links": round(100 * result.counts.to_review / result.counts.matched),
                "Mistakes flagged": f"{places.evaluate(result, task.truth).flagged:.0%}",
            }
        )
    return ResultTable(
        "Probabilities and the review flag",
        "The calibration error is the mean gap between probability and truth, in ten bins, over the "
        "labelled pairs with a probability of 0.02 or more. Some true pairs lack a label, and count as "
        "mistakes.",
        rows,
    )


def _tokenize_addresses(result: "places.MatchResult") -> list[list[str]]:
    """Segment both tables' addresses with a lexicon discovered from their names and addresses."""
    from jinlin.places.normalization.text import normalize_text

    records = pl.concat([result.left.frame, result.right.frame])
    addresses = normalize_text(records["address"])
    if addresses.str.contains(r"\p{Han}").mean() < 0.5:
        return addresses.str.extract_all(r"\w+").to_list()
    lexicon = words.discover([*normalize_text(records["name"]), *addresses])
    return [[token for token in lexicon.cut(address) if token.isalnum()] for address in addresses]


def _embed_with_tfidf(documents: list[list[str]], vocabulary: list[str] | None = None) -> object:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=list, vocabulary=vocabulary).fit_transform(documents)


def _embed_with_word_vectors(documents: list[list[str]]) -> object:
    from sklearn.preprocessing import normalize

    word_vectors = vectors.train(documents, dim=50, threads=1)
    return normalize(_embed_with_tfidf(documents, list(word_vectors)) @ word_vectors.vectors)


def _compute_features(result: "places.MatchResult", embed: Embedder | None) -> np.ndarray:
    """Return each scored pair's log odds and, given `embed`, the centred cosine of its addresses."""
    pairs = result.scores.edges
    columns = [logit(pairs["probability"].to_numpy().clip(1e-6, 1 - 1e-6))]
    if embed:
        embeddings = embed(_tokenize_addresses(result))
        left = embeddings[pairs["left_row"].to_numpy()]
        right = embeddings[pairs["right_row"].to_numpy() + len(result.left)]
        cosines = np.ravel((left.multiply(right) if hasattr(left, "multiply") else left * right).sum(axis=1))
        has_addresses = pairs["address_similarity"].is_not_null().to_numpy()
        columns.append(np.where(has_addresses, cosines - cosines[has_addresses].mean(), 0))
    return np.column_stack(columns)


def _replace_probabilities(result: "places.MatchResult", probabilities: np.ndarray) -> "places.MatchResult":
    scored = result.scores.edges.with_columns(probability=probabilities)
    return replace(result, scores=replace(result.scores, edges=scored))


@register_case("places-addresses")
def measure_address_embeddings(context: CaseContext) -> ResultTable:
    from sklearn.linear_model import LogisticRegression

    test_sets = {
        name: (places.match(task.left, task.right, links=task.link_mode), task.truth)
        for name, task in find_labelled_tasks(context).items()
        if name != "shanghai-metro"
    }
    city = write_city(context.work_directory, 5000, seed=9)
    training_sets = [(places.match(city.left, city.right), city.truth)]
    training_sets += [test_sets[name] for name in find_geoer_tasks(context)]
    training_pairs = [
        _select_labelled_pairs(result, truth, test_split=False) for result, truth in training_sets
    ]
    embedders = {"Neither": None, "Discovered words": _embed_with_tfidf, "Vectors": _embed_with_word_vectors}
    rows = []
    for title, embed in embedders.items():
        features = [
            _compute_features(result, embed)[pairs["index"]]
            for (result, _), pairs in zip(training_sets, training_pairs, strict=True)
        ]
        classifier = LogisticRegression(fit_intercept=False)
        classifier.fit(np.vstack(features), pl.concat(training_pairs)["label"])
        f1_by_task = {}
        for name, (result, truth) in test_sets.items():
            probabilities = expit(_compute_features(result, embed) @ classifier.coef_[0])
            f1_by_task[name] = _evaluate_f1(_replace_probabilities(result, probabilities), truth)
        rows.append({"Added": title} | format_f1_scores(f1_by_task))
    return ResultTable(
        "Words and vectors for addresses",
        "F1 when the cosine of the two addresses corrects the default model's log odds: by TF-IDF over "
        "words discovered from both tables (English is split at spaces), or by vectors trained on them. "
        "The weights come from the training splits and a synthetic city.",
        rows,
    )
