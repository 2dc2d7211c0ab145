"""Rows that one table lists more than once."""

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray, Float64Array, Int32Array
from jinlin.core.messages import Message
from jinlin.places.assignment import MIN_REVIEW_PROBABILITY
from jinlin.places.blocking.inverted_index import BlockingLimits
from jinlin.places.blocking.rules import (
    BlockingRule,
    pack_pairs,
    plan_searches,
    run_searches,
    unpack_distinct_pairs,
)
from jinlin.places.clustering import cluster_rows, find_components
from jinlin.places.edges import build_edges, compute_probabilities
from jinlin.places.features.competition import Candidates
from jinlin.places.features.context import DeduplicationContext
from jinlin.places.features.records import Pairs, Records
from jinlin.places.features.tokens import TOKEN_ID_COUNT, SparseVectors
from jinlin.places.models.model import Model
from jinlin.places.pipeline import score_within
from jinlin.places.reasons import format_reason, join_clauses
from jinlin.places.scorer import (
    Scorer,
    apply_context_model,
    apply_pair_model,
    keep_plausible_pairs,
    split_into_chunks,
)

DUPLICATES_SCHEMA = {"side": pl.UInt8, "row": pl.UInt32, "original": pl.UInt32, "distance_m": pl.Float64}
_MAX_COMPLETED_SIZE = 40
_MAX_DISTANCE_M = 500
_MIN_GENERIC_NAME_COUNT = 10
_FIXTURE_SIZE_RATIO = 2.5
_FIXTURE_PROBABILITY = 0.1


def score_duplicates(
    rows: pl.DataFrame, model: Model, side: int, threshold: float, threads: int | None, scheduler: str | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the edges within one `side` of the normalized `rows`, and its copies of equal rows."""
    scorer, edges, fit = score_within(rows, model, side, threads, scheduler)
    edges = _complete_components(scorer, edges, threshold)
    left_ids, right_ids = (
        scorer.get_record_ids(0, edges[name].to_numpy()) for name in ("left_row", "right_row")
    )
    is_fixture = pl.Series(
        _find_fixture_pairs(fit.frame, left_ids, right_ids, edges["probability"].to_numpy())
    )
    remark = pl.when(is_fixture).then(format_reason(Message("one of several such fixtures at this site")))
    edges = edges.with_columns(
        probability=pl.when(is_fixture).then(_FIXTURE_PROBABILITY).otherwise("probability"),
        reason=join_clauses("reason", remark, separator=", "),
    )
    return edges, fit.copies


def find_duplicates(
    scorer: Scorer, frame: pl.DataFrame, edges: pl.DataFrame, threshold: float
) -> pl.DataFrame:
    """Return each `row` that repeats another row of its `side`, which is its `original`.

    Pairs are scored and clustered as in `dedupe`. To keep a match fast, the only candidates are records with
    equal cores, and records that are likely partners of the same record.
    """
    records, model = scorer.records, scorer.model
    first_ids, second_ids = _find_duplicate_candidates(scorer, edges)
    chunks = [
        keep_plausible_pairs(
            apply_pair_model(Pairs(records, first_ids[chunk], records, second_ids[chunk]), model)
        )
        for chunk in split_into_chunks(len(first_ids))
    ]
    competitors = zip(*(chunk.get_competitors() for chunk in chunks), strict=True)
    context = DeduplicationContext(records, Candidates._make(map(np.concatenate, competitors)))
    pairs = pl.concat(
        pl.DataFrame(
            {
                "left_row": scored.left_ids,
                "right_row": scored.right_ids,
                "probability": compute_probabilities(scored.log_odds),
            }
        )
        for scored in (apply_context_model(chunk, context, model) for chunk in chunks)
    )
    record_ids = np.arange(len(records), dtype=np.int32)
    is_fixture = _find_fixture_pairs(frame, *(column.to_numpy() for column in pairs))
    pairs = pairs.filter(~is_fixture).with_columns(decision=pl.lit(None, pl.Boolean))
    originals = cluster_rows(pairs, records.side.astype(np.int32), record_ids, threshold).clusters
    return pl.concat(_list_duplicates(scorer, side, originals) for side in (0, 1))


def _find_fixture_pairs(
    frame: pl.DataFrame, left_ids: Int32Array, right_ids: Int32Array, probabilities: Float64Array
) -> BoolArray:
    """Mark the likely pairs of records of `frame` that are two of a site's many exits, tills or seats.

    Such records are parts of a place or have a generic name, and have no phone. They differ from duplicates
    in being on other floors, or in far outnumbering the records that the table has for a typical place.
    """
    is_part = (
        (pl.col("sub_place") != "") | pl.col("parent_row").is_not_null() | pl.col("core").str.contains("-")
    )
    is_generic = (pl.col("branch") == "") & (pl.col("name_frequency") >= _MIN_GENERIC_NAME_COUNT)
    is_likely = probabilities >= MIN_REVIEW_PROBABILITY
    groups = find_components(frame.height, pl.Series(left_ids[is_likely]), pl.Series(right_ids[is_likely]))
    sizes = np.bincount(groups)[groups]
    is_site_repeated = pl.col("name_frequency") >= 2 * pl.lit(sizes)
    may_be_fixture = (is_part | (is_generic & is_site_repeated)) & ~pl.col("phones").str.contains("[0-9]")
    is_fixture = frame.select(may_be_fixture).to_series().to_numpy()
    typical_size = frame.height / max(int((groups == np.arange(frame.height)).sum()), 1)
    left_floors, right_floors = frame["floor"].gather(left_ids), frame["floor"].gather(right_ids)
    is_other_floor = ((left_floors != right_floors) & (left_floors != "") & (right_floors != "")).to_numpy()
    is_numerous = sizes[left_ids] > _FIXTURE_SIZE_RATIO * typical_size
    return np.asarray(
        is_likely & is_fixture[left_ids] & is_fixture[right_ids] & (is_numerous | is_other_floor)
    )


def _find_duplicate_candidates(scorer: Scorer, edges: pl.DataFrame) -> tuple[Int32Array, Int32Array]:
    records, likely = scorer.records, edges.filter(pl.col("probability") >= MIN_REVIEW_PROBABILITY)
    left_ids = scorer.get_record_ids(0, likely["left_row"].to_numpy())
    right_ids = scorer.get_record_ids(1, likely["right_row"].to_numpy())
    links = pl.DataFrame(
        {"partner": np.append(left_ids, right_ids), "record": np.append(right_ids, left_ids)}
    )
    links = links.filter(pl.len().over("partner").is_between(2, _MAX_COMPLETED_SIZE))
    links = links.join(links, on="partner").filter(pl.col("record") < pl.col("record_right"))
    same_partner = pack_pairs(links["record"].to_numpy(), links["record_right"].to_numpy())
    rule = BlockingRule(_vectorize_whole_cores, BlockingLimits(8, 4, 3))
    equal_cores = run_searches(plan_searches(records, [rule], within_side=True), range(len(records)))
    first_ids, second_ids = unpack_distinct_pairs(np.append(same_partner, equal_cores))
    is_near = ~(Pairs(records, first_ids, records, second_ids).compute_distances() > _MAX_DISTANCE_M)
    return first_ids[is_near], second_ids[is_near]


def _list_duplicates(scorer: Scorer, side: int, originals: Int32Array) -> pl.DataFrame:
    """Return the duplicates of one `side`, given the original of each record."""
    records = scorer.records
    is_duplicate = (originals != np.arange(len(records))) & (records.side == side)
    rows = np.append(records.row[is_duplicate], scorer.copies.filter(side=side)["row"].to_numpy())
    record_ids = scorer.get_record_ids(side, rows)
    distances = Pairs(records, record_ids, records, originals[record_ids]).compute_distances().round(1)
    columns = records.side[record_ids], rows, records.row[originals[record_ids]], distances
    return pl.DataFrame(
        dict(zip(DUPLICATES_SCHEMA, columns, strict=True)), DUPLICATES_SCHEMA, nan_to_null=True
    )


def _vectorize_whole_cores(records: Records) -> SparseVectors:
    ids = np.unique(records.keys.core, return_inverse=True)[1].astype(np.int32) % TOKEN_ID_COUNT
    weights = np.ones(len(records), np.float32)
    return SparseVectors(np.arange(len(records) + 1), ids, weights, weights)


def _complete_components(scorer: Scorer, edges: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """Add the pairs that blocking left out of small groups of likely duplicates.

    Blocking keeps a few candidates for each record, but clustering needs every pair of a group.
    """
    likely = edges.filter(pl.col("probability") >= threshold)
    components = find_components(
        int(scorer.records.row.max(initial=0)) + 1, likely["left_row"], likely["right_row"]
    )
    sizes = np.bincount(components)[components]
    rows = np.flatnonzero((sizes > 2) & (sizes <= _MAX_COMPLETED_SIZE)).astype(np.uint32)
    members = pl.DataFrame(
        {
            "component": components[rows],
            "row": rows,
            "record": scorer.get_record_ids(0, rows.astype(np.int32)),
        }
    ).sort("record")
    pairs = members.join(members, on="component", maintain_order="left_right").filter(
        pl.col("record") < pl.col("record_right")
    )
    pairs = pairs.join(
        edges,
        left_on=["row", "row_right"],
        right_on=["left_row", "right_row"],
        how="anti",
        maintain_order="left",
    )
    if pairs.is_empty():
        return edges
    scored = scorer.score_pairs(
        pairs["record"].to_numpy(writable=True), pairs["record_right"].to_numpy(writable=True)
    )
    return pl.concat([edges, build_edges(scorer.records, scorer.records, scored)])
