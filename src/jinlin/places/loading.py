"""Open any directory that a place command wrote."""

from pathlib import Path
from typing import Any

from jinlin.artifacts import store
from jinlin.artifacts.schemas.places_entities import DIFF_KIND, ENTITIES_KIND, INDEX_KIND
from jinlin.io.paths import PathLike
from jinlin.places.changes.result import DiffResult
from jinlin.places.decisions import DECISIONS_FILE, DecisionLog
from jinlin.places.entities.result import EntityResult
from jinlin.places.lookup import PlaceIndex
from jinlin.places.result import MatchResult

_CLASSES: dict[str, Any] = {ENTITIES_KIND: EntityResult, DIFF_KIND: DiffResult, INDEX_KIND: PlaceIndex}


def load(path: PathLike) -> Any:
    """Read a saved result or index. A result includes the decisions in its decisions.csv.

    Args:
        path: The directory that `save` wrote.

    Returns:
        A `MatchResult`, an `EntityResult`, a `DiffResult` or a `PlaceIndex`. The `load` method of each
        class reads only its own kind, without those decisions.

    Raises:
        InputError: `path` is none of these, or is damaged.
    """
    result = load_stored(path)
    if isinstance(result, PlaceIndex) or not Path(path, DECISIONS_FILE).is_file():
        return result
    return result.with_labels(open_decision_log(result, path).read_labels())


def load_stored(path: PathLike) -> Any:
    """Read the result or index at `path` as it was saved, without later decisions. Raises as `load`."""
    return _CLASSES.get(store.read_header(path)[0].kind, MatchResult).load(path)


def open_decision_log(result: MatchResult | EntityResult | DiffResult, directory: PathLike) -> DecisionLog:
    """Return the log of the decisions about `result`, which is saved in `directory`."""
    if isinstance(result, EntityResult):
        return DecisionLog(directory, result.records, result.records, stored_labels=result.labels)
    match = result.match if isinstance(result, DiffResult) else result
    return DecisionLog(
        directory, match.left, match.right, links=match.config.links, stored_labels=match.labels
    )
