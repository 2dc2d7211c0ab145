"""Arrays that are larger than memory: written and read a slice at a time, through memory maps."""

import mmap
import weakref
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

SLICE_BYTES = 1 << 24
_MAX_IN_MEMORY_BYTES = 1 << 20


class ScratchArray:
    """A flat array in an anonymous temporary file.

    The operating system deletes the file when its last mapping is closed, even if the process is killed.
    Nothing has to delete a mapped file by name, which Windows refuses.
    """

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._file = TemporaryFile(prefix="jinlin-", buffering=0)  # noqa: SIM115
        self._close_file = weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._file.tell() // self._dtype.itemsize

    @classmethod
    def allocate(cls, dtype: DTypeLike, length: int) -> NDArray[Any]:
        """Return `length` writable zeros. They are written out, so that a full disk is an `OSError` now."""
        scratch = cls(dtype)
        zeros = np.zeros(SLICE_BYTES // scratch._dtype.itemsize, dtype)
        for start in range(0, length, len(zeros)):
            scratch.append(zeros[: length - start])
        return scratch.map_array(is_writable=True)

    def append(self, values: bytes | NDArray[Any]) -> int:
        """Append `values`, and return the new length."""
        remaining = memoryview(values if isinstance(values, bytes) else values.data).cast("B")
        while remaining:
            remaining = remaining[self._file.write(remaining) :]
        return len(self)

    def map_array(self, *, is_writable: bool = False) -> NDArray[Any]:
        """Finish writing, and return the array."""
        data: bytearray | bytes | mmap.mmap
        if (
            self._file.tell() <= _MAX_IN_MEMORY_BYTES
        ):  # A mapping holds a file descriptor, and cannot be empty.
            self._file.seek(0)
            data = bytearray(self._file.read()) if is_writable else self._file.read()
        else:
            data = mmap.mmap(
                self._file.fileno(), 0, access=mmap.ACCESS_WRITE if is_writable else mmap.ACCESS_READ
            )
        self._close_file()
        return np.frombuffer(data, self._dtype)


def read_slice(array: NDArray[Any], start: int, stop: int) -> NDArray[Any]:
    """Return a copy of `array[start:stop]`, without leaving the pages of a mapped `array` resident."""
    values = np.array(array[start:stop])
    release_pages(array[start:stop])
    return values


def release_pages(array: NDArray[Any]) -> None:
    """Drop a contiguous mapped `array` from the resident set. Its contents stay in the file."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    if isinstance(owner, mmap.mmap) and array.nbytes and hasattr(mmap, "MADV_DONTNEED"):
        offset = array.ctypes.data - np.frombuffer(owner, np.uint8).ctypes.data
        padding = offset % mmap.PAGESIZE
        owner.madvise(mmap.MADV_DONTNEED, offset - padding, array.nbytes + padding)


def write_array(array: NDArray[Any], path: Path) -> None:
    """Write `array` as a `.npy` file, a slice at a time."""
    array = np.ascontiguousarray(array)
    data = array.reshape(-1).view(np.uint8)
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array))
        for start in range(0, len(data), SLICE_BYTES):
            file.write(data[start : start + SLICE_BYTES].data)
            release_pages(data[start : start + SLICE_BYTES])
