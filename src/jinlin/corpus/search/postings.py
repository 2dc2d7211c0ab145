"""The inverted lists of the index."""

from typing import NamedTuple

from jinlin.core.arrays import Int32Array, Int64Array, UInt8Array

TITLE_SHIFT = 6
TITLE_MASK, ABSTRACT_MASK = 0b11000000, 0b00111111


class Postings(NamedTuple):
    """Entry e occurs in `records[offsets[e]:offsets[e + 1]]`, which ascend.

    Each of `counts` packs the occurrences in the title (`TITLE_MASK`) and in the abstract (`ABSTRACT_MASK`).
    """

    offsets: Int64Array
    records: Int32Array
    counts: UInt8Array

    def get_slots(self, entries: range) -> slice:
        """Return the part of `records` and `counts` that belongs to consecutive `entries`."""
        return slice(int(self.offsets[entries.start]), int(self.offsets[entries.stop]))

    def count_postings(self, entries: Int32Array) -> int:
        return int((self.offsets[entries + 1] - self.offsets[entries]).sum())
