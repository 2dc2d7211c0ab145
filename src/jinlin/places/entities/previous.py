"""Carry entity ids and decisions over from an earlier run, whose rows may since have changed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.io.excel import list_sheets
from jinlin.io.paths import PathLike, get_format_suffix, is_path
from jinlin.places.assignment import CONFIDENT_PROBABILITY
from jinlin.places.changes.linking import link_snapshots
from jinlin.places.config import MatchConfig
from jinlin.places.decisions import DecisionLog
from jinlin.places.entities.labels import combine_labels, resolve_entity_labels
from jinlin.places.entities.result import EntityResult
from jinlin.places.entities.sources import SourceSet
from jinlin.places.entities.summary import DECISION_COLUMNS, DECISION_SEPARATOR
from jinlin.places.labels import EMPTY_LABELS, ROW_COLUMNS, locate_labels
from jinlin.places.labels.reader import read_pair_sheets, read_sheet
from jinlin.places.linker import link_tables
from jinlin.places.models.model import Model
from jinlin.places.readers.crs_inference import infer_crs
from jinlin.places.readers.reader import read
from jinlin.places.readers.sources import load_source
from jinlin.places.table import PlaceTable
from jinlin.places.workbook_names import get_english_sheet_name

PreviousSource = EntityResult | PathLike | pl.DataFrame | Any
ROWS_SHEET = "rows"
_SUMMARY_COLUMNS = ("source", "entity_id", "probability", "review", "status", "reason", *DECISION_COLUMNS)


class PreviousRun(NamedTuple):
    name: str
    sources: SourceSet
    """Its tables, which need not share a coordinate system."""
    entity_ids: pl.Series
    """For each row; null if the row was set aside."""
    labels: pl.DataFrame


class CarriedState(NamedTuple):
    history: pl.DataFrame
    """See `EMPTY_HISTORY`."""
    labels: pl.DataFrame
    """The earlier labels whose rows are still present, under their current ids."""
    notes: tuple[str, ...]


def read_previous_run(previous: PreviousSource, tables: Sequence[PlaceTable]) -> PreviousRun:
    """Read an earlier output of `dedupe` or `merge`.

    Args:
        previous: A result, its directory, or its table of rows in any format.
        tables: The current tables, which show how to read the columns of a table of rows.

    Raises:
        InputError: `previous` is not such an output.
    """
    name = "The previous result"
    if is_path(previous) and Path(previous).is_dir():
        name, result = str(previous), EntityResult.load(previous)
        log = DecisionLog(previous, result.records, result.records, stored_labels=result.labels)
        previous = result.with_labels(log.read_labels())
    if isinstance(previous, EntityResult):
        return PreviousRun(name, previous.sources, _get_entity_ids(previous.row_summary), previous.labels)

    is_workbook = is_path(previous) and get_format_suffix(previous) == ".xlsx" and Path(previous).is_file()
    rows = _read_rows_sheet(str(previous)) if is_workbook else None
    name, rows = load_source(previous)[:2] if rows is None else (str(previous), rows)
    if not {"id", "entity_id"} <= set(rows.columns):
        raise InputError(
            "{source} lacks the columns id and entity_id",
            "Give {@previous} the main output of an earlier run, not its table of entities.",
            source=name,
        )
    if "source" not in rows.columns or rows.columns.index("source") > rows.columns.index("entity_id"):
        rows = rows.rename({"source": "source_own"}, strict=False).with_columns(source=pl.lit("table"))
    groups = rows.drop_nulls("source").partition_by("source")
    rows = pl.concat(groups)
    sources = SourceSet(
        tuple(_read_rows_as_table(group, name, tables) for group in groups),
        tuple(group["source"][0] for group in groups),
    )
    labels = [_read_decision_columns(rows, sources)]
    if is_workbook and _has_labels(name):
        labels.append(resolve_entity_labels(previous, sources)[0].drop_nulls())
    return PreviousRun(name, sources, _get_entity_ids(rows), combine_labels(labels)[0])


def _read_rows_sheet(path: str) -> pl.DataFrame | None:
    names = [name for name in list_sheets(path) if get_english_sheet_name(name) == ROWS_SHEET]
    return read_sheet(path, names[0]) if names else None


def _has_labels(path: PathLike) -> bool:
    """Return whether the workbook `path` has a sheet of pairs with at least one label."""
    return any(
        rows.get_column("label", default=pl.Series()).count() for rows in read_pair_sheets(path).values()
    )


def carry_over(
    previous: PreviousRun, sources: SourceSet, config: MatchConfig, model: Model, threads: int | None
) -> CarriedState:
    """Find the rows of `previous` among `sources`, as `diff` would.

    Raises:
        InputError: No row is found.
    """
    config = MatchConfig(rules=config.rules)
    rows = np.full(len(previous.entity_ids), -1, np.int64)
    old_tables = []
    for index, partner in enumerate(_pair_sources(previous.sources, sources)):
        old = previous.sources.tables[index]
        new = sources.records if partner is None else sources.tables[partner]
        old, aligned_new = infer_crs(old, replace(new, is_crs_explicit=new.crs is not None))[:2]
        old_tables.append(old)
        if partner is not None:
            links = link_snapshots(old, aligned_new, config, model, threads).pairs.filter("linked")
            old_rows = previous.sources.offsets[index] + links["left_row"].to_numpy()
            rows[old_rows] = sources.offsets[partner] + links["right_row"].to_numpy()
    old_records = SourceSet(tuple(old_tables), previous.sources.names).records
    current_rows = pl.Series("row", rows).replace(-1, None).cast(pl.UInt32)
    history = old_records.frame.select(previous.entity_ids, "name", current_rows)
    history = _locate_in_other_sources(history, old_records, sources.records, config, model, threads)
    if not history["row"].count():
        raise InputError(
            "No row of {previous} is among these tables' rows",
            "Give {@previous} an earlier output for the same places, or leave it out.",
            previous=previous.name,
        )

    located = locate_labels(previous.labels, old_records, old_records)
    left, right = (
        sources.records.frame["id"].gather(current_rows.gather(located[name])) for name in ROW_COLUMNS
    )
    labels = located.select(left_id=left, right_id=right, label="label").drop_nulls()
    notes = []
    if located.height:
        note = Message(
            "{count:,} of the {total:,} earlier decisions still have both their rows, and were applied.",
            count=labels.height,
            total=located.height,
        )
        notes.append(str(note))
    return CarriedState(history.drop_nulls("entity_id"), labels, tuple(notes))


def _get_entity_ids(rows: pl.DataFrame) -> pl.Series:
    is_set_aside = pl.col("status").eq_missing("set_aside") if "status" in rows.columns else pl.lit(False)
    return rows.select(pl.when(~is_set_aside).then("entity_id")).to_series()


def _read_rows_as_table(rows: pl.DataFrame, name: str, tables: Sequence[PlaceTable]) -> PlaceTable:
    """Read one source's rows of an output table, with the name column of a current table if it has it."""
    cells = pl.DataFrame([column for column in rows.drop(_SUMMARY_COLUMNS, strict=False) if column.count()])
    columns = {"id": "id"}
    for table in tables:
        mapping = {
            field: headers[0]
            for field, headers in table.columns.items()
            if len(headers) == 1 and field != "id"
        }
        if set(mapping.values()) <= set(cells.columns) and len(mapping) >= len(columns):
            columns = {"id": "id"} | mapping
    return replace(read(cells, columns=columns), source=name)


def _read_decision_columns(rows: pl.DataFrame, sources: SourceSet) -> pl.DataFrame:
    parts = [
        rows.select(
            left_id=sources.records.frame["id"],
            right_id=pl.col(header).str.split(DECISION_SEPARATOR),
            label=label,
        )
        .drop_nulls()
        .explode("right_id")
        for header, label in DECISION_COLUMNS.items()
        if header in rows.columns
    ]
    return pl.concat([EMPTY_LABELS, *parts]).reverse()


def _pair_sources(old: SourceSet, new: SourceSet) -> list[int | None]:
    """Return the current table of each earlier one: that with the most equal rows, or else the same name."""
    old_hashes, new_hashes = (
        [table.frame.select("name", "address").hash_rows() for table in sources.tables]
        for sources in (old, new)
    )

    def measure_overlap(pair: tuple[int, int]) -> float:
        shared_count = int(old_hashes[pair[0]].is_in(new_hashes[pair[1]].implode()).sum())
        is_namesake = old.names[pair[0]] == new.names[pair[1]] or not (old.is_merge or new.is_merge)
        return shared_count / max(len(old_hashes[pair[0]]), len(new_hashes[pair[1]])) + is_namesake / 2

    overlaps = {
        pair: measure_overlap(pair) for pair in product(range(len(old.tables)), range(len(new.tables)))
    }
    partners: list[int | None] = [None] * len(old.tables)
    for old_index, new_index in sorted(overlaps, key=overlaps.__getitem__, reverse=True):
        if partners[old_index] is None and new_index not in partners and overlaps[old_index, new_index]:
            partners[old_index] = new_index
    return partners


def _locate_in_other_sources(
    history: pl.DataFrame,
    old: PlaceTable,
    new: PlaceTable,
    config: MatchConfig,
    model: Model,
    threads: int | None,
) -> pl.DataFrame:
    """Locate the entities that lost all their rows among the new rows of every source."""
    is_lost = pl.col("entity_id").is_not_null() & pl.col("row").is_null().all().over("entity_id")
    lost_rows = history.select(is_lost & pl.col("entity_id").is_first_distinct()).to_series().arg_true()
    all_rows = pl.int_range(len(new), dtype=pl.UInt32, eager=True)
    new_rows = all_rows.filter(~all_rows.is_in(history["row"].drop_nulls().implode()))
    if lost_rows.is_empty() or new_rows.is_empty():
        return history
    tables = _select_rows(old, lost_rows), _select_rows(new, new_rows)
    pairs = link_tables(*tables, config, model, threads).pairs
    links = pairs.filter("linked", pl.col("probability") >= CONFIDENT_PROBABILITY)
    return history.with_columns(
        history["row"].scatter(lost_rows.gather(links["left_row"]), new_rows.gather(links["right_row"]))
    )


def _select_rows(table: PlaceTable, rows: pl.Series) -> PlaceTable:
    return replace(
        table, frame=table.frame[rows], source_columns=table.source_columns[rows], declared_points=None
    )
