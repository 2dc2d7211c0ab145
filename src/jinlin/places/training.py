"""Adapt the default model to the user's labels, weighted by what cross-validation supports."""

from dataclasses import replace

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.arrays import Float32Array
from jinlin.core.errors import InputError
from jinlin.core.validation import validate_arguments
from jinlin.io.paths import PathLike
from jinlin.places.config import Classifier, ClassWeight
from jinlin.places.features.catalog import FEATURES
from jinlin.places.labels import LabelSource, add_implied_negatives, resolve_labels
from jinlin.places.models.fitting import (
    BoostingParams,
    Examples,
    concatenate_examples,
    fit_kernel_classifier,
    fit_tree_ensemble,
)
from jinlin.places.models.kernel_classifier import KernelClassifier
from jinlin.places.models.model import Model, TrainingSummary, load_model, predict_adapted_log_odds
from jinlin.places.models.tree_ensemble import TreeEnsemble
from jinlin.places.normalization.rules import Rules, load_rules
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.pipeline import score_between
from jinlin.places.readers.crs_inference import infer_crs
from jinlin.places.readers.reader import read
from jinlin.places.readers.sources import TableSource
from jinlin.places.scorer import ScoredPairs, Scorer

_FOLD_COUNT = 5
_BOOSTING = BoostingParams(tree_count=100, depth=3, learning_rate=0.08, min_leaf_size=5)
_BLEND_WEIGHTS = np.linspace(0, 1, 11)
_HALF_WEIGHT_LABEL_COUNT = 150
"""With this many labels, the blend weight can reach one half."""
_MAX_PSEUDO_LABELS = 1000
_MAX_PSEUDO_LABEL_CANDIDATES = 20_000
_PSEUDO_LABEL_WEIGHT = 0.2
_CONFIDENT_LOG_ODDS = 3
_MAX_RBF_LABELS = 10_000
"""The time to fit an RBF kernel is quadratic in the number of labels."""


@validate_arguments
def train(
    left: TableSource,
    right: TableSource,
    labels: LabelSource,
    *,
    classifier: Classifier = "boosted",
    class_weight: ClassWeight = 1,
    left_brand: str | None = None,
    right_brand: str | None = None,
    rules: Rules | PathLike | None = None,
    threads: int | None = None,
) -> Model:
    """Adapt the default model to labelled pairs.

    Args:
        left: Anything that `read` accepts.
        right: The other table, likewise.
        labels: Yes and no decisions. If all are yes, the other candidates of their rows count as no.
        classifier: The classifier that is fitted on the labels.
        class_weight: The weight of a yes against a no.
        left_brand: The brand of the left rows whose names lack one, as in `match`.
        right_brand: The same for the right table.
        rules: Aliases and exclusions, or a TOML file of them.
        threads: The number of threads. Defaults to every core.

    Returns:
        A model for `match`. Its `training` has the outcome of cross-validation.

    Raises:
        InputError: An argument is invalid, or the labels have fewer than two usable pairs of a class.
    """
    tables = infer_crs(read(left), read(right))[:2]
    located = resolve_labels(labels, *tables, tested=False)
    rows = normalize_tables(tables, load_rules(rules), brands=(left_brand, right_brand), threads=threads).rows
    scorer, edges, _ = score_between(rows, load_model(), threads=threads)
    examples = _build_examples(scorer, add_implied_negatives(located, edges))
    if classifier == "svm-rbf":
        examples = examples.select_pairs(
            np.random.default_rng(0).permutation(len(examples.labels))[:_MAX_RBF_LABELS]
        )
    positive_count, negative_count = int(examples.labels.sum()), int((~examples.labels).sum())
    if min(positive_count, negative_count) < 2:
        raise InputError(
            "The labels give {positive_count} usable yes and {negative_count} no",
            "Label at least two pairs of each kind; a few dozen start to help.",
            parameter="labels",
            positive_count=positive_count,
            negative_count=negative_count,
        )
    examples.weights[examples.labels] = class_weight
    pseudo_labeled, default_log_odds = _build_pseudo_labeled_examples(scorer), examples.features[-1]
    held_out_log_odds = _cross_validate(examples, pseudo_labeled, classifier)
    blend_weight = _select_blend_weight(examples, default_log_odds, held_out_log_odds)
    blended_log_odds = default_log_odds + blend_weight * (held_out_log_odds - default_log_odds)
    summary = TrainingSummary(
        classifier,
        class_weight,
        positive_count,
        negative_count,
        blend_weight,
        default_error_count=int(((default_log_odds > 0) != examples.labels).sum()),
        trained_error_count=int(((blended_log_odds > 0) != examples.labels).sum()),
    )
    adapted_model = _fit_classifier(concatenate_examples([examples, pseudo_labeled]), classifier)
    return replace(scorer.model, adapted_model=adapted_model, training=summary)


def _build_examples(scorer: Scorer, labels: pl.DataFrame) -> Examples:
    left_ids = scorer.get_record_ids(0, labels["left_row"].to_numpy())
    right_ids = scorer.get_record_ids(1, labels["right_row"].to_numpy())
    is_scored = (left_ids >= 0) & (right_ids >= 0)
    scored = scorer.score_pairs(left_ids[is_scored], right_ids[is_scored])
    examples = Examples(
        _stack_inputs(scored), labels["label"].to_numpy()[is_scored], np.ones_like(scored.log_odds)
    )
    return examples.select_pairs(np.isinf(scored.upper_bounds))


def _build_pseudo_labeled_examples(scorer: Scorer) -> Examples:
    """Sample the default model's confident pairs, because users label mostly the uncertain ones."""
    sample = slice(None, None, len(scorer.candidates.left_ids) // _MAX_PSEUDO_LABEL_CANDIDATES + 1)
    scored = scorer.score_pairs(
        scorer.candidates.left_ids[sample].copy(), scorer.candidates.right_ids[sample].copy()
    )
    confident = np.flatnonzero(abs(scored.log_odds) > _CONFIDENT_LOG_ODDS)
    weights = np.full_like(scored.log_odds, _PSEUDO_LABEL_WEIGHT)
    examples = Examples(_stack_inputs(scored), scored.log_odds > 0, weights)
    return examples.select_pairs(confident[:: len(confident) // _MAX_PSEUDO_LABELS + 1])


def _stack_inputs(scored: ScoredPairs) -> Float32Array:
    return np.vstack([scored.features, scored.log_odds])


def _fit_classifier(examples: Examples, classifier: Classifier) -> TreeEnsemble | KernelClassifier:
    if classifier != "boosted":
        return fit_kernel_classifier(examples, classifier)
    constraints = [*(feature.monotone_constraint for feature in FEATURES), 0]
    return fit_tree_ensemble(examples, constraints, _BOOSTING, examples.features[-1])


def _cross_validate(examples: Examples, pseudo_labeled: Examples, classifier: Classifier) -> Float32Array:
    """Return each labelled pair's log odds from a classifier that was fitted without it."""
    from sklearn.model_selection import StratifiedKFold

    fold_count = min(_FOLD_COUNT, *np.bincount(examples.labels))
    folds = StratifiedKFold(fold_count, shuffle=True, random_state=0).split(examples.labels, examples.labels)
    log_odds = np.empty_like(examples.weights)
    with progress.track_task("Training", fold_count) as task:
        for train_indices, test_indices in folds:
            fold_examples = concatenate_examples([examples.select_pairs(train_indices), pseudo_labeled])
            model = _fit_classifier(fold_examples, classifier)
            log_odds[test_indices] = predict_adapted_log_odds(model, examples.features[:, test_indices])
            task.advance()
    return log_odds


def _select_blend_weight(
    examples: Examples, default_log_odds: Float32Array, held_out_log_odds: Float32Array
) -> float:
    """Return the weight whose reduction of the log loss, minus one standard error, is greatest."""
    count = len(default_log_odds)
    weights = _BLEND_WEIGHTS * count / (count + _HALF_WEIGHT_LABEL_COUNT)
    blends = default_log_odds + weights[:, None] * (held_out_log_odds - default_log_odds)
    losses = examples.weights * np.logaddexp(0, np.where(examples.labels, -blends, blends))
    gains = losses[0] - losses
    return round(float(weights[np.argmax(gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(count))]), 2)
