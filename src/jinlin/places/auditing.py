"""Draw a stratified sample of links and near misses, for a person to label."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import polars as pl
from msgspec import Meta

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.core.translation import Language, get_language, translate_text, use_language
from jinlin.core.validation import NonNegativeInt, validate_arguments
from jinlin.io.atomic import check_output
from jinlin.io.export import get_output_format, write_table
from jinlin.io.paths import PathLike, is_path
from jinlin.places.estimation import LINK_STRATA
from jinlin.places.export.workbook import describe_records, write_sheets
from jinlin.places.export.writer import refuse_labelled_file
from jinlin.places.labels import ID_COLUMNS, ROW_COLUMNS
from jinlin.places.result import MatchResult

Side = Literal["left", "right"]
SampleSize = Annotated[int, Meta(ge=30, le=100_000)]

_UNSCORED_STRATUM = "F"
# Rough fractions of mistakes, which only allocate the sample. The estimates do not depend on them.
_EXPECTED_ERROR_RATES = {"A": 0.015, "B": 0.12, "C": 0.35, "D": 0.25, "E": 0.06, _UNSCORED_STRATUM: 0.015}
_MIN_STRATUM_SAMPLE = 5
_MAX_DRAWS_PER_PAIR = 10
_INSTRUCTIONS = (
    Message("Under label, write yes if the two rows are the same place, and no if they are not."),
    Message("The pairs are in random order and hide the model's answer. If you stop early, leave no gaps."),
    Message("Keep the last two columns: they give each pair its weight."),
    Message("Then give this workbook to `places evaluate` as the truth."),
)


@validate_arguments
def audit(
    result: MatchResult | PathLike,
    output: PathLike | None = None,
    *,
    size: SampleSize = 200,
    seed: NonNegativeInt = 0,
    language: Language | None = None,
) -> pl.DataFrame:
    """Draw pairs to label, from which `evaluate` estimates precision and recall.

    The strata are links with a probability of at least 0.98 (A), of at least 0.85 (B) and below (C);
    unlinked pairs with at least 0.25 (D) and below (E); and unlinked rows with their best candidate among
    the pairs that scored too low to be kept (F).

    Args:
        result: A result of `match`, or its directory.
        output: A workbook or another table to write.
        size: The number of pairs. A result that has fewer gives them all.
        seed: Selects the sample.
        language: The language of a workbook.

    Returns:
        `left_id`, `right_id`, an empty `label`, `distance_m`, both tables' source columns, `stratum` and
        `stratum_size`, in random order.

    Raises:
        InputError: `result` is not a match result, or `output` is not writable or already holds labels.
    """
    is_workbook = output is not None and get_output_format(output) == ".xlsx"
    if language == "zh" and not is_workbook:
        raise InputError("Only a workbook is translated", "Leave out {@language}, or write .xlsx.")
    if is_path(result) and Path(result).is_file():
        raise InputError(
            "{path} is a file, which lacks the near misses",
            "Write the match to a directory, by giving its output no suffix, and audit that.",
            parameter="result",
            path=result,
        )
    match = MatchResult.load(result) if is_path(result) else result
    if not isinstance(match, MatchResult):
        raise InputError(
            "Only a result of match can be audited", "For a diff, give its `match`.", parameter="result"
        )
    if output is not None:
        check_output(output, (match.left.source, match.right.source))
        refuse_labelled_file(output)
    pairs = _draw_pairs(match, size, np.random.default_rng(seed))
    sample = pairs.select(
        *ID_COLUMNS,
        pl.lit(None, pl.String).alias("label"),
        "distance_m",
        *describe_records(pairs, match.left, match.right),
        "stratum",
        "stratum_size",
    )
    if output is not None and is_workbook:
        with use_language(language or get_language()):
            lines = [translate_text(str(line)) for line in _INSTRUCTIONS]
            write_sheets({"audit": sample, "instructions": pl.DataFrame({"instructions": lines})}, output)
    elif output is not None:
        write_table(sample, output)
    return sample


def _draw_pairs(result: MatchResult, size: int, random: np.random.Generator) -> pl.DataFrame:
    probability, linked = pl.col("probability"), pl.col("linked")
    stratum = (
        pl.when(linked & (probability >= 0.98)).then(pl.lit(LINK_STRATA[0]))
        .when(linked & (probability >= 0.85)).then(pl.lit(LINK_STRATA[1]))
        .when(linked).then(pl.lit(LINK_STRATA[2]))
        .when(probability >= 0.25).then(pl.lit("D"))
        .otherwise(pl.lit("E"))
    )  # fmt: skip
    pairs = result.pairs.filter(pl.col("decision").fill_null(True)).sort(ID_COLUMNS)
    pairs = pairs.select(*ID_COLUMNS, *ROW_COLUMNS, "distance_m", stratum=stratum)
    side, unlinked_ids = _list_unlinked_ids(result)
    sizes = dict(pairs["stratum"].value_counts().iter_rows()) | {_UNSCORED_STRATUM: len(unlinked_ids)}
    counts = _allocate_sample(sizes, size)
    pairs = pairs.with_columns(stratum_size=pl.len().over("stratum").cast(pl.Int64))[
        random.permutation(pairs.height)
    ]
    sample = pairs.filter(
        pl.int_range(pl.len()).over("stratum")
        < pl.col("stratum").replace_strict(counts, return_dtype=pl.Int64)
    )
    unscored = _draw_unscored_pairs(
        result, side, unlinked_ids[random.permutation(len(unlinked_ids))], counts[_UNSCORED_STRATUM]
    )
    sample = pl.concat([sample, pl.DataFrame(unscored, sample.schema)])
    return sample[random.permutation(sample.height)]


def _list_unlinked_ids(result: MatchResult) -> tuple[Side, pl.Series]:
    """Return the side with fewer unlinked rows, and their ids. A missed link has a row on both sides."""
    sides: tuple[Side, Side] = "left", "right"
    ids = {side: result.link_summary.filter(status=f"{side}_only")[f"{side}_id"].sort() for side in sides}
    side = min(sides, key=lambda side: len(ids[side])) if result.config.links == "one-to-one" else "left"
    return side, ids[side]


def _allocate_sample(sizes: dict[str, int], sample_size: int) -> dict[str, int]:
    """Return the number of pairs to draw from each stratum, by Neyman allocation."""
    strata = list(_EXPECTED_ERROR_RATES)
    totals = np.array([sizes.get(stratum, 0) for stratum in strata])
    rates = np.array(list(_EXPECTED_ERROR_RATES.values()))
    weights = totals * np.sqrt(rates * (1 - rates))
    counts = np.minimum(totals, _MIN_STRATUM_SAMPLE)
    for _ in range(min(sample_size, totals.sum()) - counts.sum()):
        counts[np.argmax(np.where(counts < totals, weights / (counts + 0.5), -1))] += 1
    return dict(zip(strata, counts.tolist(), strict=True))


def _draw_unscored_pairs(
    result: MatchResult, side: Side, record_ids: pl.Series, count: int
) -> list[dict[str, object]]:
    """Pair `count` of the shuffled `record_ids` with their best candidate outside `result.pairs`."""
    other_side = "right" if side == "left" else "left"
    pairs: list[dict[str, object]] = []
    draw_count = 0
    for record_id in record_ids.head(_MAX_DRAWS_PER_PAIR * count):
        if len(pairs) == count:
            break
        draw_count += 1
        scored = result.pairs.filter(pl.col(f"{side}_id") == record_id)[f"{other_side}_id"]
        candidates = result.find_candidates(side, record_id, top=len(scored) + 1)
        for other_id, distance in (
            candidates.filter(~pl.col("id").is_in(scored.implode())).select("id", "distance_m").head(1).rows()
        ):
            pair = {f"{side}_id": record_id, f"{other_side}_id": other_id, "distance_m": distance}
            rows = {
                "left_row": result.left.get_row_index(pair["left_id"]),
                "right_row": result.right.get_row_index(pair["right_id"]),
            }
            pairs.append(pair | rows)
    # Rows without any candidate are outside the stratum, so its size is scaled by the fraction that had one.
    stratum_size = round(len(record_ids) * len(pairs) / max(draw_count, 1))
    return [pair | {"stratum": _UNSCORED_STRATUM, "stratum_size": stratum_size} for pair in pairs]
