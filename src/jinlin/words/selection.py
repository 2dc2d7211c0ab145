"""Filter and rank the rows of a lexicon's table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import polars as pl
from msgspec import Meta

from jinlin.core.validation import NonNegativeInt, PositiveInt, validate_fields, validate_value
from jinlin.words.alphabet import fold_expression, fold_word
from jinlin.words.decisions import ACCEPT, REJECT
from jinlin.words.dictionary import KnownWords
from jinlin.words.table import COLUMNS, NOISE_KINDS, Kind, add_rows

NonNegativeFloat = Annotated[float, Meta(ge=0)]


class EntryRanker:
    """Orders a lexicon's `entries`. It keeps the last order, since the page filters it on every key press."""

    def __init__(self, entries: pl.DataFrame) -> None:
        self._entries = entries.with_columns(key=fold_expression(pl.col("word")))
        self._last_order: tuple[KnownWords | None, list[str], pl.DataFrame] = None, [], self._entries

    def rank_entries(self, known: KnownWords | None, accepted_words: list[str]) -> pl.DataFrame:
        """Return the entries and `accepted_words` that are not `known`, best first, with a folded `key`."""
        keys = self._entries["key"]
        listed_keys = (
            set(keys.filter(keys.is_in(list(map(fold_word, accepted_words))))) if accepted_words else ()
        )
        unlisted_words = [word for word in accepted_words if fold_word(word) not in listed_keys]
        last_known, last_unlisted_words, rows = self._last_order
        if known is not last_known or unlisted_words != last_unlisted_words:
            rows = self._entries
            if unlisted_words:
                rows = add_rows(rows, unlisted_words).with_columns(key=fold_expression(pl.col("word")))
            if known is not None:
                rows = rows.filter(~pl.col("key").is_in(known.words.implode()))
                rows = rows.with_columns(score="novelty").sort("score", descending=True, maintain_order=True)
            self._last_order = known, unlisted_words, rows
        return rows


@dataclass(frozen=True)
class RowFilter:
    """The parameters of `Lexicon.select`."""

    known: KnownWords | None
    kinds: tuple[str, ...]
    decision: Literal["accept", "reject", "undecided", "any"] | None
    for_export: bool
    top: NonNegativeInt | None
    containing: str
    min_uses: NonNegativeFloat
    min_count: NonNegativeFloat
    min_entropy: NonNegativeFloat
    min_solidity: NonNegativeFloat
    min_length: NonNegativeInt
    max_length: PositiveInt | None

    def __post_init__(self) -> None:
        validate_fields(self)
        for kind in self.kinds:
            validate_value("kinds", kind, Kind)

    def select_rows(self, ranker: EntryRanker, decisions: Mapping[str, bool]) -> pl.DataFrame:
        """Return the entries of `ranker` that pass, best first, with a `decision` column."""
        labels = {fold_word(word): ACCEPT if value else REJECT for word, value in decisions.items()}
        rows = ranker.rank_entries(self.known, [word for word, value in decisions.items() if value])
        rows = rows.with_columns(
            decision=pl.col("key").replace_strict(labels, default=None, return_dtype=pl.String)
        )
        passes = pl.all_horizontal(self._build_conditions())
        if self.top is not None:
            passes &= passes.cum_sum() <= self.top
        if self.for_export and self.decision is None:
            passes |= pl.col("decision") == ACCEPT
        return rows.filter(passes).select(*COLUMNS, "decision")

    def _build_conditions(self) -> list[pl.Expr]:
        minima = {
            "uses": self.min_uses,
            "frequent": self.min_count,
            "entropy_left": self.min_entropy,
            "entropy_right": self.min_entropy,
            "solid_degree": self.min_solidity,
        }
        conditions = [pl.col(name).fill_null(0) >= value for name, value in minima.items() if value]
        length, decision = pl.col("word").str.len_chars(), pl.col("decision").fill_null("undecided")
        conditions.append(length >= self.min_length)
        if self.max_length is not None:
            conditions.append(length <= self.max_length)
        if self.containing:
            conditions.append(pl.col("key").str.contains(fold_word(self.containing), literal=True))
        if self.kinds:
            conditions.append(pl.col("kind").is_in(self.kinds))
        elif self.known is not None or self.for_export:
            conditions.append(~pl.col("kind").is_in(NOISE_KINDS) | (decision != "undecided"))
        if self.decision != "any":
            conditions.append(decision == self.decision if self.decision else decision != REJECT)
        return conditions
