"""One interface to the pairs of a match, a diff, a dedupe or a merge, for examining and deciding them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

import polars as pl

from jinlin import geo
from jinlin.places import DiffResult, EntityResult, MatchResult
from jinlin.places.table import PlaceTable
from jinlin.services.place_search import MapPoint, RowFilter, compute_record_masks, list_map_points

CANDIDATES_PER_ROW = 4
MAX_FOUND_PARTNERS = 8
OTHER_SIDE = {"left": "right", "right": "left"}
_PAIR_COLUMNS = ("distance_m", "probability", "reason", "decision", "linked", "review")

PlaceResult = MatchResult | DiffResult | EntityResult
Record = dict[str, Any]
"""The standard fields of a row, with its `row` index and the `source_index` of its table."""


@dataclass(frozen=True)
class Pair:
    """Two records, and what the result says about them. An unscored pair has no `probability`."""

    left: Record
    right: Record
    distance_m: float | None
    probability: float | None = None
    reason: str | None = None
    decision: bool | None = None
    is_linked: bool = False
    needs_review: bool = False

    @property
    def ids(self) -> tuple[str, str]:
        return self.left["id"], self.right["id"]

    @property
    def points(self) -> list[MapPoint]:
        return list_map_points([self.left, self.right])


@dataclass(frozen=True)
class Candidate:
    """A possible partner `record`, the `pair` that it would form, and the name of its present partner."""

    record: Record
    pair: Pair
    probability: float | None
    partner_name: str | None

    @property
    def points(self) -> list[MapPoint]:
        return list_map_points([self.record])


class Linkage:
    """The pairs between the two tables of a match or a diff. A `side` is `left` or `right`."""

    is_exclusive = True
    """Whether choosing a candidate replaces the pair on screen."""

    def __init__(self, result: Any) -> None:
        self.result = result

    @property
    def tables(self) -> dict[str, PlaceTable]:
        return {"left": self.result.left, "right": self.result.right}

    @property
    def source_names(self) -> Sequence[str]:
        # PureWindowsPath splits at both kinds of slash, so it suits a result from any platform.
        return [PureWindowsPath(table.source).name for table in self.tables.values()]

    def get_record(self, side: str, record_id: str) -> Record:
        """Return the record `record_id` of the table on `side`.

        Raises:
            InputError: The table has no such id.
        """
        row = self.tables[side].get_row_index(record_id)
        fields = self.tables[side].frame.row(row, named=True)
        return fields | {"row": row, "source_index": self._get_source_index(side, row)}

    def get_pair(self, left_id: str, right_id: str) -> Pair:
        """Return the pair of `left_id` and `right_id`, scored or not. Raises as `get_record`."""
        return self._build_pair(self.get_record("left", left_id), self.get_record("right", right_id))

    def find_link(self, side: str, record: Record) -> Pair | None:
        """Return the most probable link of `record`, which is on `side`, if it has any."""
        links = self._select_pairs(side, record).filter("linked").top_k(1, by="probability")
        return next((self.get_pair(*ids) for ids in links.select("left_id", "right_id").rows()), None)

    def get_reason(self, side: str, record: Record) -> str:
        """Return why `record`, which is on `side`, has no link."""
        return str(self.result.link_summary.filter(pl.col(f"{side}_row") == record["row"])["reason"][0])

    def explain_pair(self, pair: Pair) -> Any:
        """Return the `Explanation` of `pair`, or None if this kind of result has none."""
        return self.result.explain(*pair.ids)

    def list_candidates(self, records: dict[str, Record], min_probability: float = 0) -> list[Candidate]:
        """Return the other possible partners of `records`, which are keyed by side, the best first."""
        candidates = []
        for side, record in records.items():
            found = self._find_partners(side, record).filter(
                pl.col("probability") >= min_probability, self._exclude_shown(side, records)
            )
            for partner_id, probability in found.select("id", "probability").head(CANDIDATES_PER_ROW).rows():
                candidates.append(self._build_candidate(side, record, partner_id, probability))
        return sorted(candidates, key=lambda candidate: -(candidate.probability or 0))

    def search_partners(self, records: dict[str, Record], query: str) -> list[Candidate]:
        """Return the rows that hold the words of `query`, as partners of `records`, the nearest first."""
        candidates = []
        for side, record in list(records.items())[: None if self.is_exclusive else 1]:
            table = self.tables[OTHER_SIDE[side]]
            if masks := compute_record_masks(table, RowFilter(query)):
                offset = (pl.col("lng") - record["lng"]).abs() + (pl.col("lat") - record["lat"]).abs()
                found = table.frame.select("id", "lng", "lat").filter(
                    *masks, self._exclude_shown(side, records)
                )
                ids = found.sort(offset, nulls_last=True, maintain_order=True)["id"]
                for partner_id in ids.head(MAX_FOUND_PARTNERS // len(records)):
                    candidates.append(self._build_candidate(side, record, partner_id, None))
        return candidates

    def _get_source_index(self, side: str, row: int) -> int:
        return int(side == "right")

    def _select_pairs(self, side: str, record: Record) -> pl.DataFrame:
        return self.result.pairs.filter(pl.col(f"{side}_row") == record["row"])  # type: ignore[no-any-return]

    def _find_partners(self, side: str, record: Record) -> pl.DataFrame:
        """Return the `id` and `probability` of the possible partners of `record`, the best first."""
        return self.result.find_candidates(side, record["id"], CANDIDATES_PER_ROW + 1)  # type: ignore[no-any-return]

    def _exclude_shown(self, side: str, records: dict[str, Record]) -> pl.Expr:
        return pl.col("id").ne_missing(records.get(OTHER_SIDE[side], {}).get("id"))

    def _build_pair(self, left: Record, right: Record) -> Pair:
        for values in (
            self.result.pairs.filter(left_row=left["row"], right_row=right["row"])
            .select(_PAIR_COLUMNS)
            .rows()
        ):
            return Pair(left, right, *values)
        coordinates = left["lng"], left["lat"], right["lng"], right["lat"]
        return Pair(left, right, None if None in coordinates else float(geo.distance(*coordinates)))

    def _build_candidate(
        self, side: str, record: Record, partner_id: str, probability: float | None
    ) -> Candidate:
        partner = self.get_record(OTHER_SIDE[side], partner_id)
        pair = self._build_pair(record, partner) if side == "left" else self._build_pair(partner, record)
        link = self.find_link(OTHER_SIDE[side], partner)
        competitor = link and (link.right if link.left == partner else link.left)
        return Candidate(partner, pair, probability, competitor["name"] if competitor else None)


class EntityLinkage(Linkage):
    """The pairs among all records of a dedupe or a merge. The earlier record of a pair is its left one."""

    is_exclusive = False

    @property
    def tables(self) -> dict[str, PlaceTable]:
        return dict.fromkeys(OTHER_SIDE, self.result.records)

    @property
    def source_names(self) -> Sequence[str]:
        return self.result.names  # type: ignore[no-any-return]

    def get_reason(self, side: str, record: Record) -> str:
        return str(self.result.row_summary["reason"][record["row"]])

    def explain_pair(self, pair: Pair) -> None:
        return None

    def _get_source_index(self, side: str, row: int) -> int:
        return int(self.result.sources.row_sources[row])

    def _select_pairs(self, side: str, record: Record) -> pl.DataFrame:
        return pl.concat(Linkage._select_pairs(self, end, record) for end in OTHER_SIDE)

    def _find_partners(self, side: str, record: Record) -> pl.DataFrame:
        partner_id = pl.when(pl.col("left_row") == record["row"]).then("right_id").otherwise("left_id")
        partners = self._select_pairs(side, record).select("probability", id=partner_id)
        return partners.sort("probability", descending=True, maintain_order=True)

    def _exclude_shown(self, side: str, records: dict[str, Record]) -> pl.Expr:
        return ~pl.col("id").is_in([record["id"] for record in records.values()])

    def _build_pair(self, left: Record, right: Record) -> Pair:
        return super()._build_pair(*sorted((left, right), key=lambda record: record["row"]))


def create_linkage(result: PlaceResult) -> Linkage:
    """Return the pairs of `result`."""
    if isinstance(result, EntityResult):
        return EntityLinkage(result)
    return Linkage(result.match if isinstance(result, DiffResult) else result)
