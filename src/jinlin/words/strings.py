"""Many strings as one flat array of symbols, the form in which kernels take them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jinlin.core.arrays import BoolArray, Int64Array, UInt32Array

if TYPE_CHECKING:
    import polars as pl

LINE_FEED = ord("\n")


def encode_text(text: str) -> UInt32Array:
    """Return the code points of `text`. Lone surrogates are allowed, so any `str` round-trips."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def decode_text(symbols: UInt32Array) -> str:
    """Return the text of the code points `symbols`."""
    return str(symbols.data, "utf-32-le", "surrogatepass")


def expand_ranges(starts: Int64Array, lengths: Int64Array) -> Int64Array:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    output_offsets = np.cumsum(lengths) - lengths
    return np.asarray(np.repeat(starts - output_offsets, lengths) + np.arange(lengths.sum()))


def split_symbols(symbols: UInt32Array, separator: int, chunk_size: int) -> list[UInt32Array]:
    """Split `symbols` into views of about `chunk_size`, at a `separator` wherever one is in range."""
    offsets = range(chunk_size, len(symbols), chunk_size)
    ends = [offset + int(np.argmax(symbols[offset : offset + chunk_size] == separator)) for offset in offsets]
    return np.split(symbols, ends)


class StringArray(NamedTuple):
    """String `i` is `symbols[starts[i]:stops[i]]`. Strings may overlap."""

    symbols: UInt32Array
    starts: Int64Array
    stops: Int64Array

    @staticmethod
    def from_list(strings: Sequence[str]) -> StringArray:
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        return StringArray.from_lengths(encode_text("".join(strings)), lengths)

    @staticmethod
    def from_lengths(symbols: UInt32Array, lengths: Int64Array) -> StringArray:
        stops = np.cumsum(lengths)
        return StringArray(symbols, stops - lengths, stops)

    @staticmethod
    def from_symbols(symbols: UInt32Array) -> StringArray:
        """Return one string of length 1 for each of `symbols`."""
        return StringArray.from_lengths(symbols, np.ones(len(symbols), np.int64))

    @staticmethod
    def concatenate_arrays(arrays: Sequence[StringArray]) -> StringArray:
        return StringArray.from_lengths(
            np.concatenate([array.flatten_symbols() for array in arrays]),
            np.concatenate([array.lengths for array in arrays]),
        )

    @property
    def lengths(self) -> Int64Array:
        return self.stops - self.starts

    @property
    def size(self) -> int:
        """The number of strings."""
        return len(self.starts)

    def take_rows(self, rows: Int64Array | BoolArray) -> StringArray:
        return StringArray(self.symbols, self.starts[rows], self.stops[rows])

    def flatten_symbols(self) -> UInt32Array:
        """Return the concatenation of the strings."""
        return self.symbols[expand_ranges(self.starts, self.lengths)]

    def join_terminated(self) -> UInt32Array:
        """Return the concatenation of the strings, each followed by a zero."""
        return np.insert(self.flatten_symbols(), np.cumsum(self.lengths), 0)

    def to_series(self) -> pl.Series:
        import polars as pl

        symbols = self.flatten_symbols()
        is_surrogate = symbols >> 11 == 0x1B
        symbols[(symbols == 0) | is_surrogate] = 0xFFFD  # Zero is the separator; UTF-8 has no surrogates.
        text = decode_text(np.insert(symbols, np.cumsum(self.lengths), 0))
        return pl.Series([text]).str.split("\0").explode().head(self.size)
