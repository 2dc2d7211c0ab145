"""Compiled loops that build and query the index."""

from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import Float32Array, Int32Array, Int64Array, UInt8Array
from jinlin.core.jit import kernel
from jinlin.corpus.search.postings import ABSTRACT_MASK, TITLE_MASK, TITLE_SHIFT, Postings
from jinlin.corpus.sentinels import GAP, LINE_END, SENTENCE_END

TRANSPARENT = -1
"""The mask of a form that a phrase may skip."""


_SCAN_WIDTH = 32
_RECORD_BLOCK_SIZE = 1 << 14


class PhrasePattern(NamedTuple):
    """A phrase of `length` words, which is found by scanning for its word number `anchor`."""

    masks: Int64Array
    """Bit i of `masks[form]` is set if the form may be word i."""
    length: int
    anchor: int
    low: int
    high: int
    """The forms of the anchor lie in `range(low, high)`."""
    barriers: int
    """Bit `-sentinel` is set for each sentinel that the phrase cannot cross."""


class Counter(NamedTuple):
    """For each key: the number of records that hold it, and the last such record."""

    counts: Int64Array
    last_records: Int32Array


@kernel
def count_records(
    stream: Int32Array, ends: Int64Array, first_record: int, keys: Int32Array, counter: Counter
) -> None:
    """Count the records that hold each of `keys[form]`. Record `first_record + i` stops at `ends[i]`."""
    start = 0
    for index in range(len(ends)):
        record = first_record + index
        for position in range(start, ends[index]):
            if stream[position] >= 0:
                key = keys[stream[position]]
                counter.counts[key] += counter.last_records[key] != record
                counter.last_records[key] = record
        start = ends[index]


@kernel
def fill_postings(
    stream: Int32Array,
    ends: Int64Array,
    first_record: int,
    title_lengths: Int32Array,
    postings: Postings,
    last_records: Int32Array,
) -> None:
    """Append these records to `postings`, whose `offsets` are the next free slot of each form."""
    cursors, records, counts = postings
    start = 0
    for index in range(len(ends)):
        record = first_record + index
        for position in range(start, ends[index]):
            form = stream[position]
            if form < 0:
                continue
            cursors[form] += last_records[form] != record
            last_records[form] = record
            slot = cursors[form] - 1
            records[slot] = record
            if position - start < title_lengths[record]:
                counts[slot] += (counts[slot] & TITLE_MASK != TITLE_MASK) << TITLE_SHIFT
            else:
                counts[slot] += counts[slot] & ABSTRACT_MASK != ABSTRACT_MASK
        start = ends[index]


@kernel(inline=True)
def _match_words(stream: Int32Array, position: int, step: np.int64, end: int, pattern: PhrasePattern) -> int:
    """Match the words on one side of the anchor. Return the position of the outermost, or -1."""
    word = pattern.anchor + int(step)
    while 0 <= word < pattern.length:
        position += int(step)
        if position == end:
            return -1
        form = stream[position]
        if form < 0:
            if pattern.barriers >> -form & 1:
                return -1
        elif pattern.masks[form] != TRANSPARENT:
            if not pattern.masks[form] >> word & 1:
                return -1
            word += int(step)
    return position


@kernel(inline=True)
def _find_anchor(stream: Int32Array, position: int, stop: int, low: int, high: int) -> int:
    """Return the first position from `position` whose form is in `range(low, high)`, or `stop`."""
    base, width = np.int32(low), np.uint32(high - low)
    while position + _SCAN_WIDTH <= stop:
        distance = width
        for offset in range(_SCAN_WIDTH):  # Branch-free, so that it is vectorised.
            distance = min(distance, np.uint32(stream[np.uint64(position + offset)] - base))
        if distance < width:
            break
        position += _SCAN_WIDTH
    while position < stop and np.uint32(stream[np.uint64(position)] - base) >= width:
        position += 1
    return position


@kernel
def find_phrase(
    stream: Int32Array, starts: Int64Array, stops: Int64Array, pattern: PhrasePattern, first_only: bool
) -> Int64Array:
    """Return a row of (range index, start, stop) for each occurrence, or for the first in each range."""
    matches, match_count = np.empty((len(starts) + 1024, 3), np.int64), 0
    for index in range(len(starts)):
        start, stop = starts[index], stops[index]
        if not first_only and match_count + stop - start > len(matches):
            larger = np.empty((2 * len(matches) + stop - start, 3), np.int64)
            for row in range(match_count):
                for column in range(3):
                    larger[row, column] = matches[row, column]
            matches = larger
        position = _find_anchor(stream, start, stop, pattern.low, pattern.high)
        while position < stop:
            mask = pattern.masks[stream[position]]
            if mask != TRANSPARENT and mask >> pattern.anchor & 1:
                first = _match_words(stream, position, np.int64(-1), start - 1, pattern)
                last = _match_words(stream, position, np.int64(1), stop, pattern) if first >= 0 else -1
                if last >= 0:
                    matches[match_count, 0], matches[match_count, 1] = index, first
                    matches[match_count, 2] = last + 1
                    match_count += 1
                    if first_only:
                        break
            position = _find_anchor(stream, position + 1, stop, pattern.low, pattern.high)
    return matches[:match_count]


@kernel
def find_sentence_bounds(stream: Int32Array, positions: Int64Array) -> Int64Array:
    """Return a row of (start, stop) for the sentence around each of the ascending `positions`."""
    bounds = np.empty((len(positions), 2), np.int64)
    start = stop = 0
    for index in range(len(positions)):
        if positions[index] >= stop:
            start = stop = positions[index]
            while start > 0 and stream[start - 1] != LINE_END and stream[start - 1] != SENTENCE_END:
                start -= 1
            while stream[stop] >= 0 or stream[stop] == GAP:
                stop += 1
        bounds[index, 0], bounds[index, 1] = start, stop
    return bounds


@kernel(fastmath=True)
def compute_bm25_scores(
    postings: Postings,
    forms: Int32Array,
    word_offsets: Int64Array,
    weights: Float32Array,
    frequencies_by_count: UInt8Array,
    length_norms: Float32Array,
) -> Float32Array:
    """Return each record's sum of `weights[w] * tf / (tf + length_norms)` over the words.

    The tf of word w sums over `forms[word_offsets[w]:word_offsets[w + 1]]`. Records are scored a block at
    a time, so that the accumulators stay in the processor's cache.
    """
    offsets, records, counts = postings
    scores, frequencies = np.zeros(len(length_norms), np.float32), np.zeros(_RECORD_BLOCK_SIZE, np.int32)
    touched, cursors = np.empty(_RECORD_BLOCK_SIZE + 1, np.uint32), np.empty(len(forms), np.uint64)
    for index in range(len(forms)):
        cursors[index] = offsets[forms[index]]
    for first in range(0, len(length_norms), _RECORD_BLOCK_SIZE):
        for word in range(len(weights)):
            touched_count = 0
            for index in range(word_offsets[word], word_offsets[word + 1]):
                slot, end = cursors[index], np.uint64(offsets[forms[index] + 1])
                while slot < end:
                    row = np.uint32(records[slot] - first)
                    if row >= _RECORD_BLOCK_SIZE:
                        break
                    touched[np.uint64(touched_count)] = row
                    touched_count += frequencies[row] == 0
                    frequencies[row] += frequencies_by_count[counts[slot]] + (counts[slot] == 0)
                    slot += np.uint64(1)
                cursors[index] = slot
            for row in touched[:touched_count]:
                frequency, record = np.float32(frequencies[row]), np.uint64(first + row)
                scores[record] += weights[word] * frequency / (frequency + length_norms[record])
                frequencies[row] = 0
    return scores


@kernel(fastmath=True)
def embed_records(
    tokens: Int32Array, bounds: Int64Array, rows: Int32Array, weights: Float32Array, vectors: Float32Array
) -> Float32Array:
    """Return, for each (start, stop) of `bounds`, the sum of its words' vectors, with saturating counts.

    Word w has the vector `weights[w] * vectors[rows[w]]`.
    """
    sums = np.zeros((len(bounds), vectors.shape[1]), np.float32)
    counts = np.zeros(len(rows), np.int32)
    for index in range(len(bounds)):
        for position in range(bounds[index, 0], bounds[index, 1]):
            if 0 <= tokens[position] < len(rows):
                counts[tokens[position]] += 1
        for position in range(bounds[index, 0], bounds[index, 1]):
            word = tokens[position]
            if 0 <= word < len(rows) and counts[word]:
                weight, row = np.float32(weights[word] * counts[word] / (counts[word] + 1.5)), rows[word]
                counts[word] = 0
                for column in range(vectors.shape[1]):
                    sums[index, column] += weight * vectors[row, column]
    return sums
