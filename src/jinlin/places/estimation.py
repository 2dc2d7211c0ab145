"""Estimate precision and recall, with 95% intervals, from a labelled stratified sample."""

from typing import NamedTuple

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.places.labels.reader import ID_COLUMNS, LabelTable

LINK_STRATA = ("A", "B", "C")
SAMPLE_COLUMNS = ("stratum", "stratum_size")

Interval = tuple[float, float]

_DRAW_COUNT = 20_000
# The prior's pseudo-count of mistakes in each stratum. An interval spans the results of both.
_OPTIMISTIC_PRIOR, _PESSIMISTIC_PRIOR = 0.1, 0.7


class Estimates(NamedTuple):
    """Estimates for the whole result from which a sample was drawn."""

    precision: float
    recall: float
    f1: float
    true_pairs: int
    precision_interval: Interval
    recall_interval: Interval


def is_audit_sample(table: LabelTable) -> bool:
    """Return whether `table` has the columns that `audit` adds to its pairs."""
    return set(SAMPLE_COLUMNS) <= set(table.rows.columns)


def estimate_quality(sample: LabelTable) -> Estimates:
    """Estimate precision and recall.

    The point estimates weight each stratum by its size. For the intervals, the mistakes among each
    stratum's unlabelled pairs are drawn from a beta-binomial posterior, so a census has no uncertainty.

    Args:
        sample: The rows of `audit`, with labels. Blank and undecided rows count as not drawn.

    Returns:
        The estimates.

    Raises:
        InputError: A stratum has no label, or its size is invalid.
    """
    strata = _count_strata(sample)
    is_link = strata["stratum"].is_in(LINK_STRATA).to_numpy()
    sizes, label_counts, yes_counts = strata.select("size", "label_count", "yes_count").to_numpy().T
    mistakes = np.where(is_link, label_counts - yes_counts, yes_counts)
    link_count = sizes[is_link].sum()

    def compute_measures(mistake_totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        correct = link_count - mistake_totals[..., is_link].sum(axis=-1)
        true_count = correct + mistake_totals[..., ~is_link].sum(axis=-1)
        return correct / max(link_count, 1), correct / np.maximum(true_count, 1), true_count

    random = np.random.default_rng(0)
    bounds = []
    for prior, quantile in ((_PESSIMISTIC_PRIOR, 0.025), (_OPTIMISTIC_PRIOR, 0.975)):
        rates = random.beta(mistakes + prior, label_counts - mistakes + 1 - prior, (_DRAW_COUNT, len(sizes)))
        draws = compute_measures(mistakes + random.binomial(sizes - label_counts, rates))
        bounds.append([float(np.quantile(measure, quantile)) for measure in draws[:2]])
    precision, recall, true_count = map(float, compute_measures(sizes * mistakes / label_counts))
    (precision_low, recall_low), (precision_high, recall_high) = bounds
    return Estimates(
        precision,
        recall,
        2 * precision * recall / (precision + recall or 1),
        round(true_count),
        (min(precision_low, precision), max(precision_high, precision)),
        (min(recall_low, recall), max(recall_high, recall)),
    )


def report_changed_links(sample: LabelTable, links: pl.DataFrame) -> None:
    """Report a note if `links`, a frame of `ID_COLUMNS`, are not those from which `sample` was drawn."""
    pairs = sample.rows.drop_nulls("stratum").select(
        *ID_COLUMNS, was_linked=pl.col("stratum").is_in(LINK_STRATA)
    )
    pairs = pairs.join(links.select(*ID_COLUMNS, is_linked=True), on=ID_COLUMNS, how="left")
    if changed_count := (pairs["was_linked"] != pairs["is_linked"].fill_null(False)).sum():
        progress.report_note(
            "{count:,} pairs of the sample are linked differently now. The estimates are for the result that "
            "it was drawn from.",
            count=changed_count,
        )


def _count_strata(sample: LabelTable) -> pl.DataFrame:
    size = pl.col("stratum_size").str.replace_all(r"\.0+$|[\s,.]", "").cast(pl.Int64, strict=False)
    rows = sample.rows.select(pl.col("stratum").str.strip_chars(), size=size, label=sample.labels)
    rows = rows.drop_nulls("stratum")  # Pairs that a person added were not drawn at random.
    strata = rows.group_by("stratum").agg(
        pl.col("size").min(),
        is_valid=(pl.col("size").n_unique() == 1) & (pl.col("size").min() >= pl.len()),
        label_count=pl.col("label").count().cast(pl.Int64),
        yes_count=pl.col("label").sum().cast(pl.Int64),
    )
    strata = strata.sort("stratum")
    if strata.is_empty() or not strata["is_valid"].fill_null(False).all():
        raise InputError(
            "The stratum columns of {source} were changed",
            "Draw the sample again with the same seed, and copy the labels.",
            source=sample.name,
        )
    if unlabelled := strata.filter(label_count=0)["stratum"].to_list():
        raise InputError(
            "{source} has no yes or no in the strata {names}",
            "Label at least one pair of each stratum.",
            source=sample.name,
            names=unlabelled,
        )
    if blank_count := rows["label"].null_count():
        progress.report_note(
            "{count:,} pairs have no yes or no. The estimates assume that they are like the others.",
            count=blank_count,
        )
    return strata
