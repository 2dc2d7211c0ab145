"""Bring any number of tables into one coordinate system."""

from collections.abc import Sequence
from dataclasses import replace

from jinlin.places.readers.control_points import pair_by_name
from jinlin.places.readers.crs_inference import MIN_CONTROL_POINTS, convert_declared_table, infer_crs
from jinlin.places.table import PlaceTable

_PARAMETERS = "crs", "crs"


def align_tables(tables: Sequence[PlaceTable]) -> tuple[tuple[PlaceTable, ...], tuple[str, ...]]:
    """Infer the tables' coordinate systems, and convert them to WGS-84 where that is possible.

    Each table is compared with a reference: the table with the strongest declaration, or the largest.

    Args:
        tables: One or more tables.

    Returns:
        The tables in the same order, all in WGS-84 or all in one unknown system, and the evidence.

    Raises:
        InputError: As `infer_crs`.
    """
    aligned = [convert_declared_table(table) for table in tables]
    located = [index for index, table in enumerate(tables) if table.has_points]
    if len(located) < 2:
        return tuple(aligned), ()
    reference_index, *other_indices = sorted(
        located, key=lambda index: _rank_table(tables[index]), reverse=True
    )
    reference = tables[reference_index]
    if reference.crs is None and not reference.is_projection_unknown and len(other_indices) > 1:
        # Any table in another system reveals the reference's.
        inferred = (infer_crs(reference, tables[index], _PARAMETERS).left_crs for index in other_indices)
        reference = replace(reference, crs=next(filter(None, inferred), None))

    evidence: list[str] = []
    shared_counts = {index: len(pair_by_name(reference, tables[index])) for index in other_indices}
    finished: list[int] = []
    for index in sorted(other_indices, key=lambda index: -shared_counts[index]):
        partner = reference
        if shared_counts[index] < MIN_CONTROL_POINTS:
            overlapping = (
                aligned[other]
                for other in finished
                if len(pair_by_name(aligned[other], tables[index])) >= MIN_CONTROL_POINTS
            )
            partner = next(
                (replace(table, is_crs_explicit=True) for table in overlapping if table.crs), reference
            )
        pair = infer_crs(partner, tables[index], _PARAMETERS)
        if not finished:
            aligned[reference_index] = pair.left
        aligned[index] = pair.right
        finished.append(index)
        evidence += pair.evidence
    return tuple(aligned), tuple(dict.fromkeys(evidence))


def _rank_table(table: PlaceTable) -> tuple[bool, bool, bool, bool, int]:
    return (
        table.is_crs_explicit,
        table.crs is not None,
        not table.is_projection_unknown,
        "lng" in table.columns,
        len(table),
    )
