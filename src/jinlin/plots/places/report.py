"""The offline HTML report of a place result, in the active language."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import PurePath
from typing import Any, NamedTuple

import plotly.graph_objects as go
import polars as pl

from jinlin.core.messages import Message
from jinlin.core.translation import get_language, translate_text
from jinlin.io.paths import PathLike
from jinlin.places.changes.result import DiffResult
from jinlin.places.entities.result import EntityResult
from jinlin.places.export.contents import Result, get_contents
from jinlin.places.result import MatchResult
from jinlin.places.table import PlaceTable
from jinlin.plots import theme
from jinlin.plots.page import write_page
from jinlin.plots.places.figures import (
    MAX_REPORT_POINTS,
    PointGroup,
    plot_link_map,
    plot_point_groups,
    plot_similarities,
    translate_message,
)

MAX_REPORT_ROWS = 200

_COUNT_LABELS = {
    "matched": Message("matched"),
    "to_review": Message("to review"),
    "left_only": Message("left only"),
    "right_only": Message("right only"),
    "set_aside": Message("set aside"),
    "duplicates": Message("duplicates"),
    "rows": Message("rows"),
    "entities": Message("places"),
    "in_several_sources": Message("in several sources"),
    "unchanged": Message("unchanged"),
    "added": Message("added"),
    "removed": Message("removed"),
    "renamed": Message("renamed"),
    "moved": Message("moved"),
    "modified": Message("modified"),
}
_FIELD_LABELS = {
    "name": Message("name"),
    "address": Message("address"),
    "phone": Message("phone"),
    "postcode": Message("postcode"),
    "location": Message("location"),
}
_CHANGE_COLOURS = {
    "modified": theme.BLUE,
    "renamed": theme.PURPLE,
    "moved": theme.AMBER,
    "removed": theme.RED,
    "added": theme.GREEN,
}

Cell = tuple[str, ...]
"""A line of text, and any lines in smaller type."""


class Section(NamedTuple):
    """A table of the report."""

    heading: str
    headers: list[str]
    rows: list[tuple[Cell, ...]]


def write_report(result: Result, path: PathLike) -> None:
    """Write a result's counts, figures and most important rows to one HTML file that needs no network.

    Args:
        result: The result of `match`, `dedupe`, `merge` or `diff`.
        path: The file to write or replace.

    Raises:
        InputError: `path` is a directory, or is open in another program.
    """
    if isinstance(result, EntityResult):
        title, figures, sections = _describe_entities(result)
    elif isinstance(result, DiffResult):
        title, figures, sections = _describe_changes(result)
    else:
        title, figures, sections = _describe_match(result)
    sources = [table.source for table, _ in get_contents(result).inputs]
    counts = asdict(result.counts)
    if isinstance(result, EntityResult) and len(result.tables) == 1:
        del counts["in_several_sources"]
    write_page(
        path,
        "report.html",
        language=get_language(),
        title=_shorten_paths(title, sources),
        counts=[(translate_message(_COUNT_LABELS[name]), count) for name, count in counts.items()],
        notes=[_shorten_paths(translate_text(line), sources) for line in result.describe()],
        figures=figures,
        sections=[section for section in sections if section.rows],
    )


def _shorten_paths(text: str, sources: list[str]) -> str:
    """Replace each path of `sources` in `text` by its file name, if those are distinct."""
    names = {source: PurePath(source).name or source for source in sources}
    if len(set(names.values())) == len(names):
        for source in sorted(names, key=len, reverse=True):
            text = text.replace(source, names[source])
    return text


def _describe_match(result: MatchResult) -> tuple[str, list[go.Figure], list[Section]]:
    title = Message("{left} and {right}", left=result.left.source, right=result.right.source)
    figures = [plot_link_map(result, None, MAX_REPORT_POINTS), plot_similarities(result, MAX_REPORT_POINTS)]
    return (
        translate_message(title),
        figures,
        [_list_review_pairs(result.to_review, result.left, result.right)],
    )


def _describe_entities(result: EntityResult) -> tuple[str, list[go.Figure], list[Section]]:
    entities, records = result.entities, result.records
    is_conflicting, is_grouped = pl.col("disagreements").is_not_null(), pl.col("row_count") > 1
    groups = [
        PointGroup(Message("one row"), ~is_grouped, theme.GREY, 0.4),
        PointGroup(Message("several rows"), is_grouped & ~is_conflicting, theme.BLUE),
        PointGroup(Message("several rows that disagree"), is_conflicting, theme.RED),
    ]
    figures = [plot_point_groups(Message("Places"), entities, groups)] if records.has_points else []
    largest = entities.filter(is_grouped).sort("row_count", descending=True, maintain_order=True)
    conflicting = entities.filter(is_conflicting)
    if "spread_m" in entities.columns:
        conflicting = conflicting.sort("spread_m", descending=True, nulls_last=True, maintain_order=True)
    sections = [
        _list_review_pairs(result.to_review, records, records),
        _list_entities(result, Message("Places whose rows disagree"), conflicting),
        _list_entities(result, Message("Places with the most rows"), largest),
    ]
    return ", ".join(table.source for table in result.tables), figures, sections


def _describe_changes(result: DiffResult) -> tuple[str, list[go.Figure], list[Section]]:
    summary = result.change_summary
    old, new = result.old.frame[summary["old_row"]], result.new.frame[summary["new_row"]]
    points = summary.select("change", *(new[name].fill_null(old[name]) for name in ("name", "lng", "lat")))
    groups = [PointGroup(_COUNT_LABELS["unchanged"], pl.col("change") == "unchanged", theme.GREY, 0.3)]
    sections: list[Section] = []
    for change, colour in _CHANGE_COLOURS.items():
        condition = pl.col("change").str.contains(rf"\b{change}")
        groups.append(PointGroup(_COUNT_LABELS[change], condition, colour))
        sections.insert(0, _list_changes(result, change, summary.filter(condition)))
    sections.append(_list_review_pairs(result.match.to_review, result.old, result.new))
    title = Message(
        "Changes from {old_source} to {new_source}",
        old_source=result.old.source,
        new_source=result.new.source,
    )
    return translate_message(title), [plot_point_groups(Message("Changes"), points, groups)], sections


def _list_review_pairs(pairs: pl.DataFrame, left: PlaceTable, right: PlaceTable) -> Section:
    shown = pairs.head(MAX_REPORT_ROWS)
    answers = {True: translate_message(Message("yes")), False: translate_message(Message("no"))}
    columns: list[tuple[Message, Sequence[Cell]]] = [
        (Message("Left"), _describe_records(left, shown["left_row"])),
        (Message("Right"), _describe_records(right, shown["right_row"])),
        (Message("Probability"), [(f"{probability:.2f}",) for probability in shown["probability"]]),
        (Message("Linked"), [(answers[is_linked],) for is_linked in shown["linked"]]),
        (
            Message("Evidence"),
            [
                (translate_text(reason or ""), _format_distance(distance))
                for reason, distance in shown.select("reason", "distance_m").rows()
            ],
        ),
    ]
    return _build_section(Message("Pairs to review, the most uncertain first"), pairs.height, columns)


def _list_entities(result: EntityResult, heading: Message, entities: pl.DataFrame) -> Section:
    shown = entities.head(MAX_REPORT_ROWS)
    members = result.records.frame.with_columns(result.row_summary["entity_id"])
    members = members.filter(pl.col("entity_id").is_in(shown["entity_id"].implode()))
    lines = members.group_by("entity_id").agg(
        line=pl.format("{}　{}　{}　{}", "id", "name", "address", "phone").head(8)
    )
    member_lines = dict(lines.rows())
    rows = shown.rows(named=True)
    columns: list[tuple[Message, Sequence[Cell]]] = [
        (Message("Place"), [(row.get("name") or "", row["entity_id"]) for row in rows]),
        (Message("Rows"), [(f"{row['row_count']:,}", *member_lines[row["entity_id"]]) for row in rows]),
        (
            Message("Disagreements"),
            [(_format_fields(row["disagreements"]), _format_outlier(row)) for row in rows],
        ),
    ]
    return _build_section(heading, entities.height, columns)


def _list_changes(result: DiffResult, change: str, rows: pl.DataFrame) -> Section:
    if change == "moved":
        rows = rows.sort("distance_m", descending=True, nulls_last=True, maintain_order=True)
    shown = rows.head(MAX_REPORT_ROWS)
    old = Message("Before"), _describe_records(result.old, shown["old_row"])
    new = Message("After"), _describe_records(result.new, shown["new_row"])
    if change in ("added", "removed"):
        reasons: list[Cell] = [(translate_text(reason or ""),) for reason in shown["reason"]]
        return _build_section(
            _COUNT_LABELS[change],
            rows.height,
            [new if change == "added" else old, (Message("Evidence"), reasons)],
        )
    details: list[Cell] = [
        (_format_fields(fields), _format_distance(distance))
        for fields, distance in shown.select("changed_fields", "distance_m").rows()
    ]
    return _build_section(_COUNT_LABELS[change], rows.height, [old, new, (Message("Changed"), details)])


def _build_section(
    title: Message, row_count: int, columns: Sequence[tuple[Message, Sequence[Cell]]]
) -> Section:
    if row_count > MAX_REPORT_ROWS:
        heading = Message(
            "{title}: the first {shown:,} of {count:,}", title=title, shown=MAX_REPORT_ROWS, count=row_count
        )
    else:
        heading = Message("{title}: {count:,}", title=title, count=row_count)
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    return Section(translate_message(heading), [translate_message(header) for header, _ in columns], rows)


def _describe_records(table: PlaceTable, rows: pl.Series) -> Sequence[Cell]:
    return table.frame[rows].select("name", "address", "id").rows()


def _format_distance(distance: float | None) -> str:
    return (
        "" if distance is None else translate_message(Message("{distance} m apart", distance=round(distance)))
    )


def _format_fields(fields: str | None) -> str:
    names = fields.split(";") if fields else []
    return ", ".join(
        translate_message(_FIELD_LABELS[name]) if name in _FIELD_LABELS else name for name in names
    )


def _format_outlier(entity: dict[str, Any]) -> str:
    if not entity.get("outlier_source"):
        return _format_distance(entity.get("spread_m"))
    return translate_message(
        Message(
            "{source} is {distance:,.0f} m from the others",
            source=entity["outlier_source"],
            distance=entity["outlier_distance_m"],
        )
    )
