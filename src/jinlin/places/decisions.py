"""A result's review decisions: an append-only CSV log that no rerun overwrites.

Each row holds a pair's ids, its label (blank withdraws one), both records' content, and the number and
time of the action that wrote it. A row of an undo also has the number of the action that it reverses.
"""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from jinlin.geo.parsing import parse_numbers
from jinlin.io.export import write_table
from jinlin.io.locks import lock_directory
from jinlin.io.paths import PathLike
from jinlin.places.config import LinkMode
from jinlin.places.labels.reader import EMPTY_LABELS, ID_COLUMNS, parse_label_table, read_pair_table
from jinlin.places.labels.references import build_references
from jinlin.places.labels.resolution import CONTENT_COLUMNS, UNIQUE_ID_COLUMNS, locate_pairs
from jinlin.places.table import PlaceTable

DECISIONS_FILE = "decisions.csv"

_SCHEMA = dict.fromkeys([*ID_COLUMNS, "label", *CONTENT_COLUMNS, "action", "time", "undoes"], pl.String)
_LABEL_TEXT = {True: "yes", False: "no", None: None}
_PairLabels = dict[tuple[str, str], bool | None]


class Decision(NamedTuple):
    """One row of the log. A `label` of None withdraws the pair's label."""

    left_id: str
    right_id: str
    label: bool | None
    action: int


class DecisionLog:
    """The decisions in a result directory. Every call locks it across processes and rereads the file.

    Args:
        directory: The result's directory.
        left: The result's left table. Rows of the log follow their records to its current ids.
        right: The result's right table.
        links: How many partners a row may have. A later yes overrides an earlier one that conflicts.
        stored_labels: The labels that the result itself holds, which the log overrides.
    """

    def __init__(
        self,
        directory: PathLike,
        left: PlaceTable,
        right: PlaceTable,
        *,
        links: LinkMode = "many-to-many",
        stored_labels: pl.DataFrame = EMPTY_LABELS,
    ) -> None:
        self._directory, self._tables, self._links = Path(directory), (left, right), links
        self._stored_labels = stored_labels.select(EMPTY_LABELS.columns)
        self.path = self._directory / DECISIONS_FILE
        self._parsed: tuple[bytes, tuple[pl.DataFrame, pl.DataFrame]] | None = None

    def record(self, decisions: Iterable[tuple[str, str, bool | None]]) -> list[Decision]:
        """Append one action.

        Args:
            decisions: Each pair's `left_id`, `right_id` and label. None withdraws the label.

        Returns:
            The rows written: first the withdrawal of each earlier yes that conflicts, then `decisions`.

        Raises:
            InputError: An id is not in its table, or the file cannot be read or replaced.
        """
        labels = {(str(left_id), str(right_id)): label for left_id, right_id, label in decisions}
        with lock_directory(self._directory):
            rows, history = self._read_file()
            current = self._compute_labels(history)
            updated = self._resolve_conflicts(
                {pair: label for pair, label in current.items() if pair not in labels} | labels
            )
            withdrawn: _PairLabels = {
                pair: None for pair, label in current.items() if label and updated[pair] is None
            }
            return self._append_action(rows, withdrawn | labels)

    def undo(self, action: int | None = None) -> list[Decision]:
        """Reverse an action, by appending the labels that its pairs had before.

        Args:
            action: The action's number. By default, the latest that is not undone.

        Returns:
            The rows written. Pairs that were decided again since are left alone, so it may be empty.

        Raises:
            InputError: The file cannot be read or replaced.
        """
        with lock_directory(self._directory):
            rows, history = self._read_file()
            effective = history.filter("is_located", ~pl.col("is_undone"), pl.col("undoes").is_null())
            if action is None and effective.height:
                action = effective["action"][-1]
            latest = effective.unique(ID_COLUMNS, keep="last", maintain_order=True)
            reversed_labels = _index_labels(latest.filter(pl.col("action").eq_missing(action)))
            # A stored label that equals the decision was saved from it.
            stored = _index_labels(self._stored_labels).items()
            earlier = {pair: label for pair, label in stored if reversed_labels.get(pair) != label}
            earlier |= _index_labels(effective.filter(pl.col("action").ne_missing(action)))
            return self._append_action(rows, {pair: earlier.get(pair) for pair in reversed_labels}, action)

    def read_history(self) -> pl.DataFrame:
        """Read every row, oldest first.

        Returns:
            `action`, `time`, `left_id`, `right_id`, `label`, `left_name`, `right_name`, `undoes`,
            `is_undone`, `is_located` (both records are in the tables, and the ids are their current ones)
            and `is_current` (the row gives the pair's present label).

        Raises:
            InputError: The file cannot be read.
        """
        history = self._read_snapshot()
        current = _build_frame(self._compute_labels(history)).rename({"label": "current"})
        is_last = pl.struct(*ID_COLUMNS, "is_located").is_last_distinct()
        history = history.join(current, on=ID_COLUMNS, how="left", maintain_order="left")
        is_current = pl.col("is_located") & is_last & pl.col("label").eq_missing(pl.col("current"))
        return history.with_columns(is_current=is_current).drop("current")

    def read_labels(self) -> pl.DataFrame:
        """Return `left_id`, `right_id` and `label` (null if withdrawn), for `MatchResult.with_labels`.

        Raises:
            InputError: The file cannot be read.
        """
        return _build_frame(self._compute_labels(self._read_snapshot()))

    def _read_snapshot(self) -> pl.DataFrame:
        # On Windows a reader blocks the file's replacement, so readers take the lock too.
        is_shared = self.path.exists() and os.access(self._directory, os.W_OK)
        with lock_directory(self._directory) if is_shared else nullcontext():
            return self._read_file()[1]

    def _read_file(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the file's rows, completed with action numbers and content, and their history."""
        contents = self.path.read_bytes() if self.path.exists() else b""
        parsed = self._parsed
        if parsed is None or parsed[0] != contents:
            parsed = self._parsed = contents, self._parse_file(is_empty=not contents)
        return parsed[1]

    def _parse_file(self, is_empty: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
        stored = [] if is_empty else [read_pair_table(self.path)[0]]
        table = parse_label_table(stored[0] if stored else pl.DataFrame(schema=_SCHEMA), str(self.path))
        rows = pl.concat([pl.DataFrame(schema=_SCHEMA), table.rows], how="diagonal")
        # Rows that a person added have no action: each counts as one, after all others.
        action = pl.lit(parse_numbers(rows["action"]).cast(pl.Int64, strict=False))
        action = action.fill_null(action.max().fill_null(0) + action.is_null().cum_sum())
        pairs = locate_pairs(table, *self._tables)
        content = self._build_content(pairs["left_row"], pairs["right_row"])
        has_content = pl.col("left_name").is_not_null() & pl.col("right_name").is_not_null()
        rows = rows.with_columns(
            *(
                pl.when(has_content).then(name).otherwise(pl.coalesce(name, content[name]))
                for name in CONTENT_COLUMNS
            ),
            action=action.cast(pl.String),
        )
        undoes = pl.lit(parse_numbers(rows["undoes"]).cast(pl.Int64, strict=False))
        history = rows.select(
            pl.col("action").cast(pl.Int64),
            "time",
            *pairs.select(*ID_COLUMNS, "label"),
            "left_name",
            "right_name",
            undoes,
            is_undone=pl.col("action").cast(pl.Int64).is_in(undoes.implode()),
            is_located=pairs["left_row"].is_not_null(),
        )
        return rows, history

    def _compute_labels(self, history: pl.DataFrame) -> _PairLabels:
        rows = pl.concat([self._stored_labels, history.filter("is_located").select(EMPTY_LABELS.columns)])
        return self._resolve_conflicts(
            _index_labels(rows.unique(ID_COLUMNS, keep="last", maintain_order=True))
        )

    def _resolve_conflicts(self, labels: _PairLabels) -> _PairLabels:
        """Withdraw each yes in `labels` that shares a row with a later one."""
        sides = [ID_COLUMNS.index(column) for column in UNIQUE_ID_COLUMNS[self._links]]
        resolved, linked = dict(labels), set[tuple[int, str]]()
        for pair in reversed([pair for pair, label in labels.items() if label]):
            records = {(side, pair[side]) for side in sides}
            if records & linked:
                resolved[pair] = None
            else:
                linked |= records
        return resolved

    def _build_content(self, left_rows: pl.Series, right_rows: pl.Series) -> pl.DataFrame:
        left, right = self._tables
        left_content = build_references(left, left_rows).select(pl.all().name.prefix("left_"))
        return left_content.hstack(build_references(right, right_rows).select(pl.all().name.prefix("right_")))

    def _append_action(
        self, rows: pl.DataFrame, labels: _PairLabels, undoes: int | None = None
    ) -> list[Decision]:
        if not labels:
            return []
        action = max(map(int, rows["action"]), default=0) + 1
        left_rows, right_rows = (
            pl.Series([table.get_row_index(pair[side]) for pair in labels])
            for side, table in enumerate(self._tables)
        )
        new_rows = self._build_content(left_rows, right_rows).with_columns(
            label=pl.Series([_LABEL_TEXT[label] for label in labels.values()], dtype=pl.String),
            action=pl.lit(str(action)),
            time=pl.lit(datetime.now(UTC).isoformat(timespec="seconds")),
            undoes=pl.lit(undoes).cast(pl.String),
        )
        write_table(pl.concat([rows, new_rows], how="diagonal"), self.path)
        return [Decision(*pair, label, action) for pair, label in labels.items()]


def _index_labels(labels: pl.DataFrame) -> _PairLabels:
    return {
        (left_id, right_id): label for left_id, right_id, label in labels.select(EMPTY_LABELS.columns).rows()
    }


def _build_frame(labels: _PairLabels) -> pl.DataFrame:
    return pl.DataFrame([(*pair, label) for pair, label in labels.items()], EMPTY_LABELS.schema, orient="row")
