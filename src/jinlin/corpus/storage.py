"""The arrays of a corpus, whether they were just computed or are read from a stored directory."""

from collections.abc import Callable, Mapping
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import FORMAT_VERSION, ArraySchema
from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.core.arrays import Int32Array, Int64Array
from jinlin.io.arrays import SLICE_BYTES, release_pages

Arrays = dict[ArraySchema, NDArray[Any]]


class ArrayStore:
    """Reads each array once, and checks the bounds that the kernels rely on."""

    def __init__(self, artifact: Artifact) -> None:
        self.artifact = artifact
        self._arrays: Arrays = {}
        self._lock = RLock()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ArrayStore":
        return cls(Artifact(Path(), schema.KIND, FORMAT_VERSION, {}, {}).with_contents(arrays))

    def read_array(self, array_schema: ArraySchema) -> NDArray[Any]:
        if array_schema not in self._arrays:
            self._arrays[array_schema] = _freeze_array(self.artifact.read_array(array_schema))
        return self._arrays[array_schema]

    def compute_missing(
        self, array_schema: ArraySchema, compute: Callable[[], Mapping[ArraySchema, NDArray[Any]]]
    ) -> None:
        """Add the arrays that `compute` returns, unless `array_schema` is already available."""
        with self._lock:
            if array_schema not in self.artifact:
                self.artifact = self.artifact.with_contents(compute())

    def read_ids(self, array_schema: ArraySchema, minimum: int, limit: int) -> Int32Array:
        """Return an array whose values must lie in `range(minimum, limit)`."""
        array = self.read_array(array_schema)
        step = SLICE_BYTES // array.itemsize
        for start in range(0, len(array) * (array_schema.file_name not in self.artifact.computed), step):
            part = array[start : start + step]
            self.require_consistency(minimum <= part.min() and part.max() < limit, array_schema)
            release_pages(part)
        return array

    def read_offsets(self, array_schema: ArraySchema, count: int | None = None) -> Int64Array:
        """Return offsets that must ascend from 0, with one row more than `count`."""
        offsets = self.read_array(array_schema)
        is_valid = len(offsets) and not offsets[0].any() and (offsets[1:] >= offsets[:-1]).all()
        self.require_consistency(is_valid and count in (None, len(offsets) - 1), array_schema)
        return offsets

    def require_consistency(self, condition: object, array_schema: ArraySchema) -> None:
        self.artifact.require(condition, "{file} does not match the other files", file=array_schema.file_name)


def _freeze_array(array: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only view, so that fresh and stored arrays share each kernel's compiled code."""
    view = array.view(np.ndarray)
    view.flags.writeable = False
    return view
