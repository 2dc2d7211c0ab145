"""Maps and scatter plots of place results, in the active language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go
import polars as pl

from jinlin.core.messages import Message
from jinlin.core.translation import translate_template, translate_text
from jinlin.geo.box import Box
from jinlin.places.baseline import compute_spatial_similarity
from jinlin.places.result import MatchResult
from jinlin.plots import theme

# Past these row counts a figure shows a uniform sample, and says so in its title.
MAX_PAGE_POINTS, MAX_REPORT_POINTS = 1500, 10_000
_AXIS_RANGE = (-0.02, 1.02)


class PointGroup(NamedTuple):
    """The markers of one legend entry."""

    name: Message
    condition: pl.Expr
    colour: str
    opacity: float = 0.9


def plot_link_map(
    result: MatchResult, box: Box | None = None, max_points: int = MAX_PAGE_POINTS
) -> go.Figure:
    """Plot both tables' places and the links between them, on a grid of degrees.

    Args:
        result: The result of `match`.
        box: Restricts the plot to the rows with an endpoint in this box.
        max_points: The most rows to draw without sampling.

    Returns:
        The figure. Each marker has `left_id` and `right_id` as its custom data.
    """
    rows = result.link_summary
    if box is not None:
        is_inside = pl.col("lng").is_between(box.west, box.east) & pl.col("lat").is_between(
            box.south, box.north
        )
        left_mask, right_mask = (
            table.frame.select(is_inside).to_series() for table in (result.left, result.right)
        )
        rows = rows.filter(left_mask.gather(rows["left_row"]) | right_mask.gather(rows["right_row"]))
    rows, title = _sample_rows(rows, max_points, Message("Places and links"))
    left, right = (
        table.frame.select(pl.col("id", "name", "lng", "lat").gather(rows[f"{side}_row"]))
        for side, table in (("left", result.left), ("right", result.right))
    )
    figure = _create_map(title)
    is_match = rows["status"] == "match"
    for name, mask, colour in (
        (Message("link"), is_match & ~rows["review"], theme.INK),
        (Message("to review"), is_match & rows["review"], theme.RED),
    ):
        _add_segments(figure, name, left.filter(mask), right.filter(mask), colour)
    ids = rows.select("left_id", "right_id")
    for name, points, mask, colour, opacity in (
        (Message("left only"), left, ~is_match, theme.BLUE, 0.25),
        (Message("left, linked"), left, is_match, theme.BLUE, 0.9),
        (Message("right only"), right, ~is_match, theme.AMBER, 0.25),
        (Message("right, linked"), right, is_match, theme.AMBER, 0.9),
    ):
        is_shown = mask & points["lng"].is_not_null()
        markers = points.select("name", x="lng", y="lat").hstack(ids).filter(is_shown)
        _add_markers(figure, name, markers, colour, opacity)
    return _fit_map_axes(figure, pl.concat([left, right]))


def plot_similarities(result: MatchResult, max_points: int = MAX_PAGE_POINTS) -> go.Figure:
    """Plot scored pairs by spatial and text similarity, with any decision lines.

    Args:
        result: The result of `match`.
        max_points: The most pairs to draw without sampling.

    Returns:
        The figure. Each marker has `left_id` and `right_id` as its custom data.
    """
    is_classic = result.config.method == "classic"
    pairs, title = _sample_rows(result.pairs, max_points, Message("Pairs by similarity"))
    figure = theme.create_figure(
        translate_message(title),
        x=translate_message(Message("Spatial similarity")),
        y=translate_message(Message("Text similarity")),
    )
    name_similarity, address_similarity = pl.col("name_similarity"), pl.col("address_similarity")
    left_names = result.left.frame["name"].gather(pairs["left_row"])
    right_names = result.right.frame["name"].gather(pairs["right_row"])
    pairs = pairs.with_columns(
        x=pl.Series(compute_spatial_similarity(pairs["distance_m"].to_numpy())).fill_nan(0),
        y="text_similarity"
        if is_classic
        else (2 * name_similarity + address_similarity.fill_null(name_similarity)) / 3,
        name=left_names + " / " + right_names,
    )
    _add_markers(figure, Message("other pairs"), pairs.filter(linked=False), theme.BLUE, 0.45)
    _add_markers(figure, Message("matches"), pairs.filter(linked=True), theme.RED, 0.45)
    if is_classic:
        style = {"color": theme.GREY, "dash": "dot"}
        name = translate_message(Message("the 0.5 rule"))
        figure.add_scatter(x=[0.5, 0.5, 1.02], y=[1.02, 0.5, 0.5], name=name, mode="lines", line=style)
    for line, dash in zip(result.scores.decision_lines, ("solid", "dash"), strict=False):
        x = np.array(_AXIS_RANGE)
        y = -(line.spatial * x + line.intercept) / (line.text or 1e-9)
        figure.add_scatter(
            x=x, y=y, name=translate_text(line.name), mode="lines", line={"color": theme.INK, "dash": dash}
        )
    return figure.update_xaxes(range=_AXIS_RANGE).update_yaxes(range=_AXIS_RANGE)


def plot_point_groups(title: Message, points: pl.DataFrame, groups: Sequence[PointGroup]) -> go.Figure:
    """Plot places by group, on a grid of degrees.

    Args:
        title: The figure's title.
        points: `name`, `lng` and `lat`, and the columns that the groups' conditions use.
        groups: In drawing order. Each is sampled separately, so that a small group is shown whole.

    Returns:
        The figure.
    """
    figure = _create_map(title)
    points = points.drop_nulls("lng")
    for name, condition, colour, opacity in groups:
        markers, name = _sample_rows(points.filter(condition), MAX_REPORT_POINTS, name)
        if markers.height:
            _add_markers(figure, name, markers.select("name", x="lng", y="lat"), colour, opacity)
    return _fit_map_axes(figure, points)


def translate_message(message: Message) -> str:
    """Return `message` in the active language."""
    return message.render(translate_template)


def _create_map(title: Message) -> go.Figure:
    return theme.create_figure(
        translate_message(title),
        x=translate_message(Message("Longitude")),
        y=translate_message(Message("Latitude")),
    )


def _add_segments(
    figure: go.Figure, name: Message, starts: pl.DataFrame, ends: pl.DataFrame, colour: str
) -> None:
    separators = np.full(starts.height, np.nan)
    x, y = (np.column_stack([starts[axis], ends[axis], separators]).ravel() for axis in ("lng", "lat"))
    style = {"color": colour, "width": 1.5}
    figure.add_scatter(x=x, y=y, name=translate_message(name), mode="lines", line=style, hoverinfo="skip")


def _add_markers(
    figure: go.Figure, name: Message, markers: pl.DataFrame, colour: str, opacity: float
) -> None:
    """Add a trace from the columns `x`, `y`, `name` and, if present, the two ids of `markers`."""
    figure.add_scatter(
        x=markers["x"].to_numpy(),
        y=markers["y"].to_numpy(),
        text=[theme.escape_label(text) for text in markers["name"]],
        customdata=markers.select("left_id", "right_id").rows() if "left_id" in markers.columns else None,
        name=translate_message(name),
        mode="markers",
        marker={"color": colour, "size": 5, "opacity": opacity},
        hoverinfo="text",
    )


def _fit_map_axes(figure: go.Figure, points: pl.DataFrame) -> go.Figure:
    points = points.select("lng", "lat").drop_nulls()
    if points.is_empty():
        return figure.add_annotation(
            text=translate_message(Message("No table has coordinates.")), showarrow=False
        )
    # Quantiles keep a few outliers from determining the scale.
    (west, south), (east, north) = np.quantile(points, [0.005, 0.995], axis=0)
    margin = 0.001 + max(east - west, north - south) / 20
    aspect_ratio = 1 / np.cos(np.radians((south + north) / 2))
    figure.update_xaxes(range=[west - margin, east + margin])
    figure.update_yaxes(range=[south - margin, north + margin], scaleanchor="x", scaleratio=aspect_ratio)
    return figure.update_layout(dragmode="pan", legend={"font": {"size": 11}}, margin={"t": 84})


def _sample_rows(rows: pl.DataFrame, max_rows: int, title: Message) -> tuple[pl.DataFrame, Message]:
    if rows.height <= max_rows:
        return rows, title
    step = 3 * rows.height // max_rows  # A sparser sample shows the same distribution and renders faster.
    return rows.gather_every(step), Message("{title} (one in {step})", title=title, step=step)
