"""Labels: a person's yes and no decisions about pairs of records."""

from jinlin.places.labels.reader import EMPTY_LABELS, ID_COLUMNS, LabelSource, read_labels, read_pair_table
from jinlin.places.labels.resolution import (
    ROW_COLUMNS,
    add_implied_negatives,
    locate_labels,
    merge_labels,
    remove_conflicts,
    resolve_labels,
    resolve_labels_with_notes,
    resolve_truth,
)

__all__ = [
    "EMPTY_LABELS",
    "ID_COLUMNS",
    "ROW_COLUMNS",
    "LabelSource",
    "add_implied_negatives",
    "locate_labels",
    "merge_labels",
    "read_labels",
    "read_pair_table",
    "remove_conflicts",
    "resolve_labels",
    "resolve_labels_with_notes",
    "resolve_truth",
]
