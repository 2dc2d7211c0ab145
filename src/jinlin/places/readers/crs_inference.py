"""Infer two tables' coordinate systems from the offsets between their control points."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from jinlin import geo
from jinlin.core.errors import InputError
from jinlin.core.messages import Message, Parameter
from jinlin.geo.points import read_points
from jinlin.geo.systems import DEGREE_SYSTEMS, DISPLAY_NAMES, WEB_MERCATOR, Crs
from jinlin.places.readers.control_points import ControlPoints, CrsPair, pair_by_name, pair_by_position
from jinlin.places.table import PlaceTable

MIN_CONTROL_POINTS = 10
# Log-likelihood penalties for concluding that the tables differ, and for overriding a header.
_DIFFERENCE_PENALTY, _OVERRIDE_PENALTY = 5, 20
_AGREEMENT_M = 100
_UNCONVERTED: CrsPair = None, None


class AlignedTables(NamedTuple):
    """Two tables in one system: WGS-84, or an unknown system that they share."""

    left: PlaceTable
    right: PlaceTable
    left_crs: Crs | None
    """The system of the left table's input."""
    right_crs: Crs | None
    evidence: tuple[str, ...]


def infer_crs(
    left: PlaceTable, right: PlaceTable, parameters: tuple[str, str] = ("left_crs", "right_crs")
) -> AlignedTables:
    """Infer both tables' coordinate systems, and convert both to WGS-84 where that is possible.

    Args:
        left: The first table.
        right: The second table.
        parameters: The parameters that error messages name for setting each system.

    Returns:
        The converted tables, their input systems, and sentences that give the evidence.

    Raises:
        InputError: A table is in one of two Mercator projections, and the other does not show which.
    """
    if not (left.has_points and right.has_points):
        sources = ", ".join(table.source for table in (left, right) if not table.has_points)
        note = Message(
            "There are no coordinates in {sources}, so places are matched on text.", sources=sources
        )
        return _convert_tables(left, right, (_get_declared_crs(left), _get_declared_crs(right)), [note])

    left, right, evidence = _infer_projections(left, right, parameters)
    control_points = pair_by_name(left, right)
    if _has_swapped_axes(control_points):
        # A single column for both axes says least about their order.
        if "location" in left.columns and "location" not in right.columns:
            left = swapped = left.with_points(left.points[::-1])
        else:
            right = swapped = right.with_points(right.points[::-1])
        evidence.append(
            Message("{source} gives latitude first, judging by the other table.", source=swapped.source)
        )
        control_points = pair_by_name(left, right)

    systems = _select_systems(left, right, control_points)
    are_both_explicit = left.is_crs_explicit and right.is_crs_explicit
    if not are_both_explicit and _is_inconclusive(control_points, systems, _get_prior_systems(left, right)):
        control_points = pair_by_position(left, right)
        systems = _select_systems(left, right, control_points)
    evidence += _describe_distances(control_points, systems)
    offset = _estimate_residual_offset(control_points, systems)
    is_as_declared = left.crs in (None, systems[0]) and right.crs in (None, systems[1])
    if offset is None and is_as_declared:
        return _convert_tables(left, right, systems, [*evidence, _describe_systems(left, right, systems)])
    if are_both_explicit:
        evidence.append(
            Message("They are all off in one direction. Leave the systems out to have them worked out.")
        )
        return _convert_tables(left, right, systems, evidence)
    return _shift_for_comparison(left, right, systems, offset, evidence)


def _infer_projections(
    left: PlaceTable, right: PlaceTable, parameters: tuple[str, str]
) -> tuple[PlaceTable, PlaceTable, list[Message]]:
    """Decide whether each table with undeclared metres is in Baidu Mercator or in Web Mercator."""
    if not (left.is_projection_unknown or right.is_projection_unknown):
        return left, right, []
    hypotheses = list(product(_list_projections(left), _list_projections(right)))
    if len(hypotheses) == 4:
        hypotheses.pop()  # Offsets cannot tell one shared projection from the other.
    for pair_points in (pair_by_name, pair_by_position):
        control_points = [pair_points(*tables) for tables in hypotheses]
        if not control_points[0]:
            continue
        scores = [
            max(map(points.compute_log_likelihood, product(DEGREE_SYSTEMS, DEGREE_SYSTEMS)))
            for points in control_points
        ]
        runner_up, best = np.argsort(scores)[-2:]
        if scores[best] - scores[runner_up] > _DIFFERENCE_PENALTY + control_points[best].likelihood_noise:
            break
    else:
        if not (left.is_projection_unknown and right.is_projection_unknown):
            raise InputError(
                "{source} is in Baidu Mercator or in Web Mercator, and the other table does not show which",
                "Set {option} to bd09mc or to EPSG:3857.",
                source=left.source if left.is_projection_unknown else right.source,
                option=Parameter(parameters[not left.is_projection_unknown]),
            )
        best = 0
    if best == 0 and left.is_projection_unknown and right.is_projection_unknown:
        return replace(left, crs=None), replace(right, crs=None), []
    notes = [
        Message(
            "{source} is in {projection}, judging by the other table.",
            source=table.source,
            projection="Baidu Mercator" if selected.crs else "Web Mercator",
        )
        for table, selected in zip((left, right), hypotheses[best], strict=True)
        if table.is_projection_unknown
    ]
    left, right = hypotheses[int(best)]
    return left, right, notes


def _list_projections(table: PlaceTable) -> list[PlaceTable]:
    """Return `table` read as Baidu Mercator and as Web Mercator, or as it is if its projection is known."""
    if not (table.is_projection_unknown and table.coordinate_columns):
        return [table]
    points = read_points(table.source_columns, table.coordinate_columns, WEB_MERCATOR, table.source).points
    table = replace(table, is_projection_unknown=False)
    # Chinese web maps also project GCJ-02 with Web Mercator, so its datum stays undeclared.
    return [replace(table, crs="bd09"), table.with_points(points)]


def convert_declared_table(table: PlaceTable) -> PlaceTable:
    """Return `table` in WGS-84 if its system is declared or evident, or else unchanged."""
    return _convert_to_wgs84(table, _get_declared_crs(table))


def _get_declared_crs(table: PlaceTable) -> Crs | None:
    """Return the system that the table declares. Outside China there is only one system."""
    return table.crs or (None if geo.is_shifted(*table.points).any() else "wgs84")


def _get_prior_systems(left: PlaceTable, right: PlaceTable) -> CrsPair:
    left_crs, right_crs = _get_declared_crs(left), _get_declared_crs(right)
    return left_crs or right_crs, right_crs or left_crs


def _select_systems(left: PlaceTable, right: PlaceTable, control_points: ControlPoints) -> CrsPair:
    prior = _get_prior_systems(left, right)

    def score_systems(systems: CrsPair) -> float:
        override_count = (left.crs not in (None, systems[0])) + (right.crs not in (None, systems[1]))
        penalty = (systems != prior) * (_DIFFERENCE_PENALTY + control_points.likelihood_noise)
        return control_points.compute_log_likelihood(systems) - penalty - override_count * _OVERRIDE_PENALTY

    left_options, right_options = (
        (table.crs,) if table.is_crs_explicit else DEGREE_SYSTEMS for table in (left, right)
    )
    return max([prior, *product(left_options, right_options)], key=score_systems)


def _is_inconclusive(control_points: ControlPoints, systems: CrsPair, prior: CrsPair) -> bool:
    """Return whether there are few control points, and they neither confirm nor refute `prior`."""
    if len(control_points) >= MIN_CONTROL_POINTS or systems != prior:
        return False
    return not (control_points.compute_distances(systems) < _AGREEMENT_M).any()


def _has_swapped_axes(control_points: ControlPoints) -> bool:
    if not control_points:
        return False
    swapped = replace(control_points, points=control_points.points[::-1])
    swapped_median = np.median(swapped.compute_distances(_UNCONVERTED))
    return bool(swapped_median < 3000 < np.median(control_points.compute_distances(_UNCONVERTED)) / 10)


def _estimate_residual_offset(control_points: ControlPoints, systems: CrsPair) -> tuple[float, float] | None:
    """Return the degrees from left to right that no system explains, as after an incorrect conversion."""
    if len(control_points) < MIN_CONTROL_POINTS or not control_points.is_name_based:
        return None
    (lng, lat), partners = control_points.pair_points(systems)
    east, north = float(np.median(partners[0] - lng)), float(np.median(partners[1] - lat))
    before = np.median(geo.distance(lng, lat, *partners))
    after = np.median(geo.distance(lng + east, lat + north, *partners))
    return (east, north) if before > _AGREEMENT_M and after < min(before / 2, 2 * _AGREEMENT_M) else None


def _shift_for_comparison(
    left: PlaceTable,
    right: PlaceTable,
    systems: CrsPair,
    offset: tuple[float, float] | None,
    evidence: list[Message],
) -> AlignedTables:
    """Shift one table onto the other, for offsets that contradict a declaration or fit no system.

    The table with the stronger declaration is the reference. If the other declares a system too, it keeps
    its declared points for output.
    """
    tables = [left, right]
    reference_index = max(
        (0, 1), key=lambda index: (tables[index].is_crs_explicit, tables[index].crs is not None)
    )
    reference, other = tables[reference_index], tables[1 - reference_index]
    reference_crs, other_crs = systems[reference_index], systems[1 - reference_index]
    lng, lat = other.points
    if reference_crs and other_crs:
        lng, lat = geo.convert(lng, lat, source=other_crs, target=reference_crs)
    if offset is not None:
        sign = 1 if reference_index else -1
        lng, lat = lng + sign * offset[0], lat + sign * offset[1]
        note = Message(
            "No known system explains that, so {source} was moved by the median offset.", source=other.source
        )
    else:
        note = Message(
            "{reference} declares {crs}, which the offsets do not fit, so {source} was shifted onto it.",
            reference=reference.source,
            crs=DISPLAY_NAMES[reference.crs or "wgs84"],
            source=other.source,
        )
    notes = [*evidence, note]
    shared_crs = _get_declared_crs(reference)
    shifted = _convert_to_wgs84(other.with_points((lng, lat)), shared_crs)
    if other.crs:
        shifted = replace(shifted, declared_points=_convert_to_wgs84(other, other.crs).output_points)
        notes.append(Message("Map output keeps {source} where it declares its points.", source=other.source))
    tables[reference_index], tables[1 - reference_index] = _convert_to_wgs84(reference, shared_crs), shifted
    return AlignedTables(tables[0], tables[1], left.crs, right.crs, tuple(map(str, notes)))


def _convert_tables(
    left: PlaceTable, right: PlaceTable, systems: CrsPair, evidence: list[Message]
) -> AlignedTables:
    left, right = _convert_to_wgs84(left, systems[0]), _convert_to_wgs84(right, systems[1])
    return AlignedTables(left, right, *systems, tuple(map(str, evidence)))


def _convert_to_wgs84(table: PlaceTable, crs: Crs | None) -> PlaceTable:
    if crs is None:
        return replace(table, crs=None)
    return replace(table.with_points(geo.convert(*table.points, source=crs, target="wgs84")), crs="wgs84")


def _describe_distances(control_points: ControlPoints, systems: CrsPair) -> list[Message]:
    if not control_points:
        return []
    if control_points.is_name_based:
        subject = Message("{count:,} places with the same name", count=len(control_points))
    else:
        subject = Message("{count:,} places and their nearest neighbours", count=len(control_points))
    before = float(np.median(control_points.compute_distances(_UNCONVERTED)))
    if systems[0] == systems[1]:
        return [Message("{subject} lie a median {before:,.0f} m apart.", subject=subject, before=before)]
    return [
        Message(
            "{subject} lie a median {before:,.0f} m apart as given, and {after:,.0f} m once converted.",
            subject=subject,
            before=before,
            after=float(np.median(control_points.compute_distances(systems))),
        )
    ]


def _describe_systems(left: PlaceTable, right: PlaceTable, systems: CrsPair) -> Message:
    left_crs, right_crs = systems
    if left_crs is None or right_crs is None:
        return Message("Both tables are taken to share one coordinate system; offsets cannot tell which.")
    return Message(
        "Coordinates: {left} is in {left_crs}, and {right} in {right_crs}.",
        left=left.source,
        left_crs=DISPLAY_NAMES[left_crs],
        right=right.source,
        right_crs=DISPLAY_NAMES[right_crs],
    )
