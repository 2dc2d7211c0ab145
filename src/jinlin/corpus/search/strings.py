"""A sorted list of strings in two arrays, searched without decoding it."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from jinlin.core.arrays import Int64Array, UInt8Array


class StringTable(NamedTuple):
    """String i is `data[offsets[i]:offsets[i + 1]]`, in UTF-8 and followed by a line feed."""

    data: UInt8Array
    offsets: Int64Array

    @classmethod
    def from_sorted(cls, strings: Sequence[str]) -> Self:
        data = np.frombuffer("\n".join([*strings, ""]).encode(errors="replace"), np.uint8)
        return cls(data, np.concatenate([[0], np.flatnonzero(data == ord("\n")) + 1]).astype(np.int64))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def get_string(self, index: int) -> str:
        return self._get_bytes(index).decode()

    def get_strings(self, indices: range) -> list[str]:
        data = self.data[self.offsets[indices.start] : self.offsets[indices.stop]]
        return str(data.data, "utf-8").split("\n")[:-1]

    def find_prefix(self, prefix: str) -> range:
        """Return the indices of the strings that start with `prefix`."""
        encoded, indices = prefix.encode(errors="replace"), range(self.size)
        start = bisect_left(indices, encoded, key=self._get_bytes)
        return range(start, bisect_left(indices, encoded + b"\xff", start, key=self._get_bytes))

    def find_string(self, string: str) -> int | None:
        indices = self.find_prefix(string)
        return indices.start if indices and self.get_string(indices.start) == string else None

    def _get_bytes(self, index: int) -> bytes:
        return self.data[self.offsets[index] : self.offsets[index + 1] - 1].tobytes()
