"""Link two snapshots of one list.

Snapshots have evidence that two providers' lists lack: most rows are equal, ids may be permanent, and a
row that changed keeps some fields exactly. These rules amend the edges of an ordinary match.
"""

from dataclasses import replace

import polars as pl

from jinlin.core.messages import Message
from jinlin.places import comparison
from jinlin.places.assignment import CONFIDENT_PROBABILITY, measure_distances
from jinlin.places.config import MatchConfig
from jinlin.places.labels import ROW_COLUMNS
from jinlin.places.linker import link_tables
from jinlin.places.models.model import Model
from jinlin.places.result import MatchResult
from jinlin.places.table import PlaceTable

_MIN_STABLE_ID_FRACTION = 0.8
_MIN_NAME_SIMILARITY = 60
_MAX_MOVE_M = 20_000
_SAME_SITE_M = 100
_CERTAIN, _LIKELY, _UNCERTAIN, _UNLIKELY = 1.0, 0.95, 0.7, 0.3
"""The probabilities that the rules give. The last two are marked for review."""


def link_snapshots(
    old: PlaceTable,
    new: PlaceTable,
    config: MatchConfig,
    model: Model,
    threads: int | None,
    scheduler: str | None = None,
) -> MatchResult:
    """Return the one-to-one match of two snapshots that share a coordinate system."""
    result = link_tables(old, new, config, model, threads, scheduler)
    snapshots = _Snapshots(result)
    equal = snapshots.pair_equal_rows()
    result = _override_edges(result, equal)
    are_ids_stable = snapshots.are_ids_stable(result.pairs)
    if are_ids_stable:
        note = Message("The ids are stable between the snapshots, so they count as evidence.")
        result = _override_edges(result, snapshots.pair_equal_ids(result.pairs, equal))
    else:
        note = Message("The snapshots have no stable ids, so rows are linked by their content.")
    result = _override_edges(result, snapshots.pair_changed_rows(result.pairs))
    if are_ids_stable and not all(map(_is_row_counter, (old, new))):
        result = _override_edges(result, snapshots.doubt_changed_ids(result.pairs))
    return replace(result, notes=(*result.notes, str(note)))


def _override_edges(result: MatchResult, rule_edges: pl.DataFrame) -> MatchResult:
    """Add `rule_edges`. One that is confident also replaces the other edges of its rows."""
    confident = rule_edges.filter(pl.col("probability") >= CONFIDENT_PROBABILITY)
    edges = result.scores.edges.join(rule_edges, on=ROW_COLUMNS, how="anti", maintain_order="left")
    edges = edges.filter(~pl.col(name).is_in(confident[name].implode()) for name in ROW_COLUMNS)
    return replace(
        result,
        scores=replace(
            result.scores, edges=pl.concat([rule_edges, edges], how="diagonal").select(edges.columns)
        ),
    )


class _Snapshots:
    """The rows of both snapshots that are not set aside, and the rules that pair them."""

    def __init__(self, result: MatchResult) -> None:
        self._tables, self._rules = (result.left, result.right), result.config.rules
        self._frames = [
            table.frame.with_row_index(name).filter(
                result.scores.rows.filter(side=side)["exclusion_reason"].is_null()
            )
            for side, (table, name) in enumerate(zip(self._tables, ROW_COLUMNS, strict=True))
        ]
        self._cores = [_get_cores(result, side) for side in (0, 1)]

    def pair_equal_rows(self) -> pl.DataFrame:
        """Pair the rows that are equal in every standard field. Among repeats, equal ids pair first."""
        old, new = (
            frame.select(name, "id", content=frame.drop(name, "id").hash_rows())
            for frame, name in zip(self._frames, ROW_COLUMNS, strict=True)
        )
        with_id = old.join(new, on=["content", "id"], maintain_order="left").select(ROW_COLUMNS)
        old, new = (
            frame.join(with_id, on=name, how="anti", maintain_order="left").with_columns(
                repeat=pl.int_range(pl.len()).over("content")
            )
            for frame, name in zip((old, new), ROW_COLUMNS, strict=True)
        )
        without_id = old.join(new, on=["content", "repeat"], maintain_order="left").select(ROW_COLUMNS)
        return self._add_distances(pl.concat([with_id, without_id])).with_columns(
            probability=_CERTAIN, reason=pl.lit(str(Message("equal in every compared field")))
        )

    def are_ids_stable(self, pairs: pl.DataFrame) -> bool:
        """Return whether both tables have ids, and nearly all confident links in `pairs` keep theirs."""
        links = pairs.filter("linked", ~pl.col("review"))
        kept_count = int((links["left_id"] == links["right_id"]).sum())
        has_ids = all("id" in table.columns for table in self._tables)
        return has_ids and kept_count >= _MIN_STABLE_ID_FRACTION * links.height > 0

    def pair_equal_ids(self, pairs: pl.DataFrame, equal: pl.DataFrame) -> pl.DataFrame:
        """Pair the rows that share an id, unless they are evidently different businesses."""
        old, new = (
            frame.select(name, "id").join(equal, on=name, how="anti", maintain_order="left")
            for frame, name in zip(self._frames, ROW_COLUMNS, strict=True)
        )
        candidates = self._compare_rows(old.join(new, on="id", maintain_order="left").select(ROW_COLUMNS))
        candidates = candidates.join(
            pairs.select(*ROW_COLUMNS, "linked"), on=ROW_COLUMNS, how="left", maintain_order="left"
        )
        is_linked, is_same_site = pl.col("linked").fill_null(False), pl.col("is_same_site")
        is_same_business = (
            pl.col("is_similar_name")
            | (pl.col("is_same_chain") & is_same_site)
            | comparison.is_phone_shared()
        )
        # A row that another row fits confidently has moved to another id, as when rows are renumbered.
        confident = pairs.filter("linked", ~pl.col("review"))
        is_taken = pl.any_horizontal(pl.col(name).is_in(confident[name].implode()) for name in ROW_COLUMNS)
        is_counter = all(_is_row_counter(table) for table in self._tables)
        probability = (
            pl.when(is_linked).then(_CERTAIN)
            .when(is_taken & (pl.lit(is_counter) | ~(is_same_business & is_same_site))).then(None)
            .when(pl.col("is_other_business")).then(pl.when(is_same_site).then(_UNLIKELY))
            .when(is_same_business & (is_same_site | ~comparison.is_different("name"))).then(_LIKELY)
            .when(is_same_site | (is_same_business & pl.lit(not is_counter))).then(_UNCERTAIN)
            .otherwise(None if is_counter else _UNLIKELY)
        )  # fmt: skip
        reason = pl.when(probability == _UNLIKELY).then(pl.lit(str(Message("same id, but another business"))))
        return candidates.select(
            *ROW_COLUMNS,
            "distance_m",
            probability=probability,
            reason=reason.otherwise(pl.lit(str(Message("same id")))),
        ).drop_nulls("probability")

    def pair_changed_rows(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Pair unlinked rows that share a key which no other row has: those that moved or were renamed."""
        links = pairs.filter("linked")
        old, new = (
            self._build_unlinked_keys(frame, name, links)
            for frame, name in zip(self._frames, ROW_COLUMNS, strict=True)
        )
        candidates = pl.concat(
            _filter_unique(old, keys)
            .join(_filter_unique(new, keys), on=keys, maintain_order="left")
            .select(ROW_COLUMNS)
            for keys in (["unique_name"], ["name", "address"], ["phone"], ["address"], ["point"])
        )
        candidates = self._compare_rows(candidates.unique(maintain_order=True))
        is_same_name, is_same_site = ~comparison.is_different("name"), pl.col("is_same_site")
        is_same_phone, is_similar_name = comparison.is_phone_shared(), pl.col("is_similar_name")
        is_same_address = comparison.is_present_in_both("address") & comparison.is_same_address()
        is_other_city = comparison.is_present_in_both("city") & comparison.is_different("city")
        is_within_reach = (pl.col("distance_m") <= _MAX_MOVE_M).fill_null(~is_other_city)
        probability = (
            pl.when(is_same_name & (is_same_phone | (is_same_address & ~is_other_city))).then(_LIKELY)
            .when(is_same_name & is_within_reach).then(_UNCERTAIN)
            .when(~is_same_site | pl.col("is_other_business") | pl.col("is_sibling")).then(None)
            .when(is_similar_name & is_same_phone).then(_LIKELY)
            .when(is_similar_name | is_same_phone).then(_UNCERTAIN)
            .when(pl.col("is_same_chain") & is_same_address).then(_UNCERTAIN)
        )  # fmt: skip
        reason = (
            pl.when(is_same_name)
            .then(pl.lit(str(Message("the only unlinked rows with this name"))))
            .otherwise(pl.lit(str(Message("the only unlinked rows at this site"))))
        )
        edges = candidates.select(*ROW_COLUMNS, "distance_m", probability=probability, reason=reason)
        return edges.drop_nulls("probability")

    def doubt_changed_ids(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Lower the links between two permanent ids to near misses, unless name and site are the same."""
        links = pairs.filter("linked", pl.col("left_id") != pl.col("right_id"))
        compared = self._compare_rows(links.select(ROW_COLUMNS))
        is_same_site = pl.col("is_same_site") | (
            pl.col("distance_m").is_null() & ~comparison.is_present_in_both("address")
        )
        return compared.filter(comparison.is_different("name") | ~is_same_site).select(
            *ROW_COLUMNS,
            "distance_m",
            probability=_UNLIKELY,
            reason=pl.lit(str(Message("similar, but with another id"))),
        )

    def _build_unlinked_keys(self, frame: pl.DataFrame, name: str, links: pl.DataFrame) -> pl.DataFrame:
        frame = frame.with_columns(is_unique=pl.struct("name", "district").is_unique())
        unlinked = frame.join(links, on=name, how="anti", maintain_order="left")
        return comparison.build_comparison_keys(unlinked, self._rules).with_columns(
            unlinked[name],
            unique_name=pl.when(unlinked["is_unique"]).then("name").otherwise(pl.lit("")),
            point=(unlinked["lng"].round(5).cast(str) + " " + unlinked["lat"].round(5).cast(str)).fill_null(
                ""
            ),
        )

    def _add_distances(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.with_columns(measure_distances(pairs, *self._tables))

    def _compare_rows(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Return `pairs` with their paired keys, their distance, and the conditions that the rules use."""
        from rapidfuzz import fuzz

        old, new = (
            comparison.build_comparison_keys(table.frame[pairs[name]], self._rules)
            for table, name in zip(self._tables, ROW_COLUMNS, strict=True)
        )
        compared = self._add_distances(pairs).hstack(comparison.pair_keys(old, new))
        similarities = pl.Series(list(map(fuzz.ratio, old["core"], new["core"])), dtype=pl.Float64)
        is_similar_name = (similarities >= _MIN_NAME_SIMILARITY) | comparison.is_contained("core")
        old_core, new_core = (
            cores.gather(pairs[name]) for cores, name in zip(self._cores, ROW_COLUMNS, strict=True)
        )
        is_same_chain = pl.lit((old_core == new_core).fill_null(False))
        is_same_address = comparison.is_present_in_both("address") & comparison.is_same_address()
        is_other_phone = comparison.is_present_in_both("phone") & ~comparison.is_phone_shared()
        is_other_category = comparison.is_present_in_both("category") & comparison.is_different("category")
        is_other_brand = comparison.is_present_in_both("branch")
        return compared.with_columns(
            is_similar_name=is_similar_name,
            is_same_chain=is_same_chain,
            is_same_site=(pl.col("distance_m") <= _SAME_SITE_M).fill_null(False) | is_same_address,
            is_other_business=~(is_similar_name | is_same_chain)
            & (is_other_brand | is_other_category | is_other_phone)
            & ~(comparison.is_phone_shared() & ~is_other_category),
            is_sibling=comparison.is_present_in_both("name_numbers")
            & comparison.is_different("name_numbers"),
        )


def _get_cores(result: MatchResult, side: int) -> pl.Series:
    """Return each row's name without its branch. In a list of branches, that is the chain's brand."""
    cores = pl.repeat(None, len((result.left, result.right)[side]), dtype=pl.String, eager=True)
    if result.scores.fit is None:
        return cores
    records = result.scores.fit.frame.filter(side=side)
    return cores.scatter(records["row"], records["core"])


def _filter_unique(keys: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    return keys.filter(pl.all_horizontal(pl.col(columns) != ""), pl.struct(columns).is_unique())


def _is_row_counter(table: PlaceTable) -> bool:
    """Return whether the ids of `table` count its rows in order, with no gap."""
    numbers = table.frame["id"].str.extract(r"(\d{1,9})$").cast(pl.Int64)
    return not numbers.has_nulls() and bool((numbers.diff() == 1).all())
