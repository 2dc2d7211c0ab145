"""Assign consecutive ids to strings, also across workers."""

from collections.abc import Iterable, Mapping

import numpy as np

from jinlin.core.arrays import Int32Array, Int64Array
from jinlin.corpus.sentinels import SENTINELS


def count_ids(stream: Int32Array, id_count: int) -> Int64Array:
    """Return how often each id occurs in `stream`."""
    counts = np.zeros(id_count + len(SENTINELS), np.int64)
    np.add.at(counts, stream, 1)
    return counts[:id_count]


class IdMap(dict[str, int]):
    """Gives each new key the next id."""

    def __missing__(self, key: str) -> int:
        self[key] = new_id = len(self)
        return new_id

    def merge_ids(self, stream: Int32Array, shared_count: int, new_keys: Iterable[str]) -> Int32Array:
        """Renumber a worker's `stream`, whose ids from `shared_count` on stand for `new_keys`."""
        new_ids = [self[key] for key in new_keys]
        if new_ids == list(range(shared_count, shared_count + len(new_ids))):
            return stream
        return np.concatenate([np.arange(shared_count), new_ids, SENTINELS]).astype(np.int32).take(stream)


class LocalIdMap(dict[str, int]):
    """Extends `shared` without changing it. Its own keys are the new ones, in the order of their ids."""

    def __init__(self, shared: Mapping[str, int]) -> None:
        self._shared = shared

    def __missing__(self, key: str) -> int:
        if key in self._shared:
            return self._shared[key]
        self[key] = new_id = len(self._shared) + len(self)
        return new_id
