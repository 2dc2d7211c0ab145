"""Precision and recall of links against known pairs, and the list of errors."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.io.paths import is_path
from jinlin.places.estimation import Interval, estimate_quality, is_audit_sample, report_changed_links
from jinlin.places.labels import ID_COLUMNS, LabelSource, read_pair_table, resolve_truth
from jinlin.places.labels.reader import concatenate_labels, read_label_tables
from jinlin.places.links import SIDES
from jinlin.places.readers.reader import read
from jinlin.places.result import MatchResult

_COLUMN_DEFAULTS = {"status": "match", "review": "false", "probability": None, "reason": None}


@dataclass(frozen=True)
class Evaluation:
    """Quality against known pairs. Each measure is a fraction from 0 to 1."""

    precision: float
    recall: float
    f1: float
    true_pairs: int
    flagged: float
    """The fraction of the mistakes that were marked for review."""
    mistakes: pl.DataFrame = field(repr=False)
    """Each `wrong link` and `missed link`, with the reason of its left row, and both names and addresses."""
    precision_interval: Interval | None = None
    """The 95% interval, if the truth is a sample from `audit`."""
    recall_interval: Interval | None = None


def evaluate(result: MatchResult | LabelSource, truth: LabelSource) -> Evaluation:
    """Score links against true pairs.

    Args:
        result: A result, its directory, or its table of links.
        truth: Labelled pairs. If all are yes, every other link is wrong. If some are no, only the listed
            pairs are scored. With a `split` column, only its `test` rows count. A sample from `audit`
            gives estimates for the whole result, with intervals; the mistakes are those of the sample.

    Returns:
        The measures and the mistakes.

    Raises:
        InputError: `truth` has no matching pair, or shares no `left_id` with `result`.
    """
    if is_path(result) and Path(result).is_dir():
        result = MatchResult.load(result)
    source = result.link_summary if isinstance(result, MatchResult) else result
    output, output_name = read_pair_table(source, "matched")
    defaults = {name: value for name, value in _COLUMN_DEFAULTS.items() if name not in output}
    output = output.with_columns(pl.lit(value, pl.String).alias(name) for name, value in defaults.items())
    tables = read_label_tables(truth, tested=True)
    labels = (
        resolve_truth(tables, result.left, result.right)
        if isinstance(result, MatchResult)
        else concatenate_labels(tables)
    )
    true_pairs = labels.filter("label").select(ID_COLUMNS)
    if true_pairs.is_empty():
        raise InputError("The truth holds no matching pair to test on", "Label at least one pair yes.")
    if not labels["left_id"].is_in(output["left_id"].implode()).any():
        raise InputError(
            "{source} and the truth share no left_id",
            "Check which table is left in each.",
            source=output_name,
        )
    links = output.filter(status="match").unique(ID_COLUMNS, maintain_order=True)
    sample = next(filter(is_audit_sample, tables), None)
    if sample is not None:
        report_changed_links(sample, links)
    if true_pairs.height < labels.height or sample is not None:
        links = links.join(labels, on=ID_COLUMNS, how="semi", maintain_order="left")
    mistakes = _list_mistakes(output, links, true_pairs)
    correct_count = links.join(true_pairs, on=ID_COLUMNS, how="semi").height
    evaluation = Evaluation(
        precision=correct_count / max(links.height, 1),
        recall=correct_count / true_pairs.height,
        f1=2 * correct_count / (links.height + true_pairs.height),
        true_pairs=true_pairs.height,
        flagged=int(mistakes["review"].sum()) / max(mistakes.height, 1),
        mistakes=_add_names_and_addresses(mistakes, result, output),
    )
    return evaluation if sample is None else replace(evaluation, **estimate_quality(sample)._asdict())


def _list_mistakes(output: pl.DataFrame, links: pl.DataFrame, true_pairs: pl.DataFrame) -> pl.DataFrame:
    wrong = links.join(true_pairs, on=ID_COLUMNS, how="anti", maintain_order="left").select(
        *ID_COLUMNS, "reason", pl.col("probability").cast(float, strict=False), mistake=pl.lit("wrong link")
    )
    reasons = output.select("left_id", "reason").unique("left_id", keep="first")
    missed = (
        true_pairs.join(links, on=ID_COLUMNS, how="anti", maintain_order="left")
        .join(reasons, on="left_id", how="left", maintain_order="left")
        .with_columns(mistake=pl.lit("missed link"))
    )
    in_review = output.filter(pl.col("review").str.to_lowercase().is_in(["true", "1"]))
    is_flagged = pl.any_horizontal(pl.col(name).is_in(in_review[name].implode()) for name in ID_COLUMNS)
    mistakes = pl.concat([wrong, missed], how="diagonal")
    return mistakes.select("mistake", *ID_COLUMNS, "probability", is_flagged.alias("review"), "reason")


def _add_names_and_addresses(mistakes: pl.DataFrame, result: object, output: pl.DataFrame) -> pl.DataFrame:
    for side in SIDES:
        records = getattr(result, side).frame if isinstance(result, MatchResult) else _read_side(output, side)
        records = records.select(pl.col("id", "name", "address").name.prefix(f"{side}_"))
        mistakes = mistakes.join(records, on=f"{side}_id", how="left", maintain_order="left")
    return mistakes


def _read_side(output: pl.DataFrame, side: str) -> pl.DataFrame:
    """Recover the `id`, `name` and `address` of one side from its source columns in a table of links."""
    rows = output.drop_nulls(f"{side}_id").unique(f"{side}_id", maintain_order=True)
    columns = rows.select(
        pl.selectors.starts_with(f"{side}_").name.map(lambda name: name.removeprefix(f"{side}_"))
    )
    try:
        with progress.reporting(progress.Reporter()):
            return read(columns, columns={"id": "id", "lng": "", "lat": ""}).frame
    except InputError:  # The table has only ids.
        return pl.DataFrame(schema=dict.fromkeys(["id", "name", "address"], pl.String))
