"""Kernels of the tagger: a linear-chain CRF that labels each atom as Begin, Middle, End or Single.

Features are hashed into the rows of one weight matrix, with a column for each tag. Words are looked up
by hash in an open-addressing table, whose entries hold 32 bits of the hash and the flags below.
"""

import numpy as np

from jinlin.core.arrays import Float32Array, Int16Array, Int32Array, Int64Array, UInt8Array, UInt32Array
from jinlin.core.jit import Integer, kernel
from jinlin.words.alphabet import DIGIT, HAN, LETTER, MAX_WORD_LENGTH, SPACE

BEGIN, MIDDLE, END, SINGLE = range(4)
TAG_COUNT = 4
FEATURE_COUNT = 18
PADDING = 2
FOLD_COUNT = 10
ALL_FOLDS = (1 << FOLD_COUNT) - 1
"""Bit `k` of an entry is set if the word occurs in fold `k` of the gold text."""
PREFIX_FLAG = 1 << FOLD_COUNT
OVERRIDE_FLAG = PREFIX_FLAG << 1
"""The user added or removed the word, so the base segmenter decides wherever it occurs."""
ROW_COUNT = 1 << 20
RESERVED_ROWS = 4
"""The first rows are not hashed: row `tag` favours the base segmenter's `tag`."""
_MAX_LENGTH = 6
_IS_FIXED = 1 << 5
_NUMBER_SYMBOL, _LATIN_SYMBOL = 0x200000, 0x200100
_IMPOSSIBLE = -(1 << 40)
_BLOCK_ATOMS = 256

AtomDescriptions = tuple[Int32Array, Int32Array, Int64Array]


@kernel(inline=True)
def _mix_hash(digest: int, value: Integer) -> int:
    return int(np.int64(np.uint64(digest ^ digest >> 31 ^ value) * np.uint64(0x9E3779B97F4A7C15)))


@kernel(inline=True)
def _find_slot(table: Int64Array, digest: int) -> int:
    slot = digest >> 36 & len(table) - 1
    while table[slot] != 0 and (table[slot] ^ digest) >> 32 != 0:
        slot = slot + 1 & len(table) - 1
    return slot


@kernel(inline=True)
def _get_flags(table: Int64Array, digest: int) -> int:
    return int(table[_find_slot(table, digest)] & 0xFFFFFFFF)


@kernel(inline=True)
def _hash_span(values: UInt32Array, start: int, stop: int, seed: int) -> int:
    digest = seed
    for index in range(start, stop):
        digest = _mix_hash(digest, values[index])
    return digest


@kernel
def encode_atoms(text: UInt32Array, starts: Int64Array, types: UInt8Array) -> tuple[UInt32Array, UInt8Array]:
    """Return each atom's symbol and type, with `PADDING` spaces on both sides.

    A number's symbol is its length, and all Latin words share one.
    """
    atom_count = len(starts) - 1
    symbols = np.zeros(atom_count + 2 * PADDING, np.uint32)
    atom_types = np.full(atom_count + 2 * PADDING, SPACE, np.uint8)
    for atom in range(atom_count):
        symbol: Integer = np.int64(text[starts[atom]])
        atom_type = types[symbol]
        if atom_type != HAN:
            if atom_type == DIGIT:
                symbol = _NUMBER_SYMBOL + min(starts[atom + 1] - starts[atom], 5)
            elif atom_type == LETTER:
                symbol = _LATIN_SYMBOL + min(starts[atom + 1] - starts[atom], 2)
            elif atom_type == SPACE:
                symbol = 0
            elif 0xFF01 <= symbol <= 0xFF5E:
                symbol -= 0xFEE0  # Full-width punctuation.
        symbols[atom + PADDING], atom_types[atom + PADDING] = symbol, atom_type
    return symbols, atom_types


@kernel
def find_atom_boundaries(starts: Int64Array, boundaries: Int64Array) -> Int64Array:
    """Return the indices of the atoms whose start offset is in `boundaries`."""
    indices = np.empty(len(starts), np.int64)
    count = cursor = 0
    for atom in range(len(starts)):
        while boundaries[cursor] < starts[atom]:
            cursor += 1
        indices[count] = atom
        count += boundaries[cursor] == starts[atom]
    return indices[:count]


@kernel
def insert_entries(table: Int64Array, entries: Int64Array) -> None:
    """Insert `entries`, the non-zero values of another table."""
    for entry in entries:
        table[_find_slot(table, entry)] |= entry


@kernel
def insert_words(
    table: Int64Array, symbols: UInt32Array, starts: Int64Array, stops: Int64Array, flags: Int64Array
) -> None:
    """Add `flags[i]` to the entry of the word `symbols[starts[i]:stops[i]]`, and insert its prefixes."""
    for word in range(len(starts)):
        digest = 1
        for index in range(starts[word], stops[word]):
            digest = _mix_hash(digest, symbols[index])
            slot = _find_slot(table, digest)
            table[slot] |= digest >> 32 << 32 | (flags[word] if index + 1 == stops[word] else PREFIX_FLAG)


@kernel
def describe_atoms(
    symbols: UInt32Array, base: Int64Array, table: Int64Array, fold_masks: Int64Array
) -> AtomDescriptions:
    """Return, for each padded atom, its position in its base word, its gold matches and its word's hash.

    A position packs the atoms before and after it in its word, and whether that is a gold word.

    Args:
        symbols: From `encode_atoms`.
        base: The atom indices of the base segmenter's boundaries.
        table: The gold words.
        fold_masks: The folds whose words count, for each atom or for all. Training hides an atom's own
            fold, so that the model meets unknown words as often as it will later.
    """
    size = len(symbols)
    positions, matches, word_hashes = (
        np.zeros(size, np.int32),
        np.zeros(size, np.int32),
        np.zeros(size, np.int64),
    )
    last_mask = len(fold_masks) - 1
    for word in range(len(base) - 1):
        start, stop = base[word] + PADDING, base[word + 1] + PADDING
        digest = _hash_span(symbols, start, stop, 1)
        is_gold = _get_flags(table, digest) & fold_masks[min(base[word], last_mask)] != 0
        for atom in range(start, stop):
            before, after = min(atom - start, 3), min(stop - 1 - atom, 3)
            positions[atom], word_hashes[atom] = before | after << 2 | is_gold << 4, digest
    # A match packs the lengths of the longest gold words that begin at, end at and surround an atom.
    for start in range(PADDING, size - PADDING):
        fold_mask = fold_masks[min(start - PADDING, last_mask)]
        digest = _mix_hash(1, symbols[start])
        for last in range(start + 1, min(start + MAX_WORD_LENGTH, size - PADDING)):
            digest = _mix_hash(digest, symbols[last])
            flags = _get_flags(table, digest)
            if flags & fold_mask:
                length = min(last - start + 1, _MAX_LENGTH)
                matches[start] = matches[start] & ~7 | length
                if matches[last] & 0o70 == 0:
                    matches[last] |= length << 3
                for atom in range(start + 1, last):
                    matches[atom] = max(matches[atom], matches[atom] & 0o77 | length << 6)
            if flags & OVERRIDE_FLAG:
                for atom in range(start, last + 1):
                    positions[atom] |= _IS_FIXED
            if not flags & PREFIX_FLAG:
                break
    return positions, matches, word_hashes


@kernel(inline=True)
def _get_base_tag(position: Integer) -> int:
    is_first, is_last = position & 3 == 0, position & 12 == 0
    return (SINGLE if is_last else BEGIN) if is_first else (END if is_last else MIDDLE)


@kernel(inline=True)
def _hash_row(template: int, value: Integer) -> int:
    """Return the first of four adjacent rows. One n-gram's features share them, and so a cache line."""
    return max(_mix_hash(template << 56, value) >> 34 & ROW_COUNT - 4, RESERVED_ROWS)


@kernel(inline=True)
def write_features(
    symbols: UInt32Array,
    types: UInt8Array,
    description: AtomDescriptions,
    first_atom: int,
    features: UInt32Array,
) -> None:
    """Set each row of `features` to the weight rows of one atom, from `first_atom` on."""
    positions, matches, word_hashes = description
    for index in range(len(features)):
        i = np.uint64(first_atom + index + PADDING)
        one, two = np.uint64(1), np.uint64(2)
        a, b, c = np.int64(symbols[i - two]), np.int64(symbols[i - one]), np.int64(symbols[i])
        d, e = np.int64(symbols[i + one]), np.int64(symbols[i + two])
        position, match = np.int64(positions[i] & 31), np.int64(matches[i])
        context = (positions[i - one] & 31) << 10 | position << 5 | positions[i + one] & 31
        shape = np.int64(types[i - one]) << 8 | types[i] << 4 | types[i + one]
        repeats = (c == b) | (c == d) << 1 | (c == a) << 2 | (c == e) << 3
        tag = _get_base_tag(position)
        word = word_hashes[i]
        # The base tag; unigrams; bigrams; character types; the base words; gold matches; and their crosses.
        features[index, 0] = tag
        features[index, 1] = _hash_row(1, b)
        features[index, 2] = _hash_row(1, c) + 1
        features[index, 3] = _hash_row(1, d) + 2
        features[index, 4] = _hash_row(2, a << 24 | b)
        features[index, 5] = _hash_row(2, b << 24 | c) + 1
        features[index, 6] = _hash_row(2, c << 24 | d) + 2
        features[index, 7] = _hash_row(2, d << 24 | e) + 3
        features[index, 8] = _hash_row(3, shape << 4 | repeats) + tag
        features[index, 9] = _hash_row(4, context)
        features[index, 10] = _hash_row(5, word) + (position & 3)
        features[index, 11] = _hash_row(6, c << 1 | (position & 3 > 1)) + tag
        features[index, 12] = _hash_row(7, match << 5 | position) + 1
        features[index, 13] = _hash_row(8, match) + 2
        features[index, 14] = _hash_row(9, b << 24 | d) + 3
        features[index, 15] = _hash_row(10, c << 6 | match & 0o77) + (match >> 6 > 0)
        features[index, 16] = _hash_row(11, b << 5 | position & 15) + 2
        features[index, 17] = _hash_row(12, d << 5 | position & 15) + 3


@kernel
def extract_features(symbols: UInt32Array, types: UInt8Array, description: AtomDescriptions) -> UInt32Array:
    """Return the weight rows of every atom."""
    features = np.empty((len(symbols) - 2 * PADDING, FEATURE_COUNT), np.uint32)
    write_features(symbols, types, description, 0, features)
    return features


@kernel(fastmath=True)
def compute_marginals(potentials: Float32Array) -> Float32Array:
    """Return each atom's tag probabilities, given the exponentiated scores `potentials` of one sentence.

    Tags interact only through the constraint that they spell whole words, so the state between two atoms
    is one bit: whether there is a boundary.
    """
    size = len(potentials)
    boundary_before = np.empty(size, np.float64)
    forward = 1.0
    for atom in range(size):
        boundary_before[atom] = forward
        closed = forward * potentials[atom, SINGLE] + (1 - forward) * potentials[atom, END]
        opened = forward * potentials[atom, BEGIN] + (1 - forward) * potentials[atom, MIDDLE]
        forward = closed / (closed + opened)
    marginals = np.empty((size, TAG_COUNT), np.float32)
    backward = 1.0
    for atom in range(size - 1, -1, -1):
        begin, single = potentials[atom, BEGIN] * (1 - backward), potentials[atom, SINGLE] * backward
        middle, end = potentials[atom, MIDDLE] * (1 - backward), potentials[atom, END] * backward
        forward = boundary_before[atom]
        total = forward * (begin + single) + (1 - forward) * (middle + end)
        marginals[atom, BEGIN], marginals[atom, SINGLE] = forward * begin / total, forward * single / total
        marginals[atom, MIDDLE], marginals[atom, END] = (
            (1 - forward) * middle / total,
            (1 - forward) * end / total,
        )
        backward = (begin + single) / (begin + single + middle + end)
    return marginals


@kernel(fastmath=True)
def train_sentences(
    weights: Float32Array,
    squared_gradients: Float32Array,
    features: UInt32Array,
    tags: UInt8Array,
    spans: Int64Array,
    is_kept: UInt8Array,
    rates: tuple[float, float],
) -> None:
    """Take one AdaGrad step of the softmax-margin loss for each sentence.

    Args:
        weights: Updated in place, as is `squared_gradients`, which has a value for each row.
        features: From `extract_features`.
        tags: The gold tag of each atom.
        spans: The first atom of each sentence, and the one after its last.
        is_kept: The dropout mask of `features`, repeated cyclically.
        rates: The learning rate, and the margin that each wrong tag gains.
    """
    learning_rate, margin = rates
    scores = np.empty(TAG_COUNT, np.float32)
    for start, stop in spans:
        potentials = np.empty((stop - start, TAG_COUNT), np.float32)
        for atom in range(start, stop):
            scores[:] = margin
            scores[tags[atom]] = 0
            for feature in range(FEATURE_COUNT):
                if is_kept[atom % len(is_kept), feature]:
                    for tag in range(TAG_COUNT):
                        scores[tag] += weights[features[atom, feature], tag]
            best = scores.max()
            for tag in range(TAG_COUNT):
                potentials[atom - start, tag] = np.exp(max(scores[tag] - best, -15))
        gradients = compute_marginals(potentials)
        for atom in range(start, stop):
            gradient = gradients[atom - start]
            gradient[tags[atom]] -= 1
            if gradient[tags[atom]] > -1e-3:
                continue
            squared_norm = gradient[0] ** 2 + gradient[1] ** 2 + gradient[2] ** 2 + gradient[3] ** 2
            for feature in range(FEATURE_COUNT):
                if is_kept[atom % len(is_kept), feature]:
                    row = features[atom, feature]
                    squared_gradients[row] += squared_norm
                    step = learning_rate / np.sqrt(squared_gradients[row])
                    for tag in range(TAG_COUNT):
                        weights[row, tag] -= step * gradient[tag]


@kernel
def decode_boundaries(
    symbols: UInt32Array,
    types: UInt8Array,
    description: AtomDescriptions,
    weights: Int16Array,
) -> Int64Array:
    """Return the atom indices of the boundaries of the best tag sequence (Viterbi).

    Whitespace, and an atom inside an overridden word, keep the base segmenter's tag.
    """
    size = len(symbols) - 2 * PADDING
    features = np.empty((_BLOCK_ATOMS, FEATURE_COUNT), np.uint32)
    scores = np.empty((_BLOCK_ATOMS, TAG_COUNT), np.int64)
    flat_features, packed_weights = features.reshape(-1), weights.reshape(-1).view(np.int64)
    packed_rows = np.empty(features.size, np.int64)
    rows = packed_rows.view(np.int16)
    # Bit 0: the best path with a boundary after the atom has one before it. Bit 1: likewise without.
    backpointers = np.empty(size, np.uint8)
    positions = description[0]
    closed, opened = 0, _IMPOSSIBLE
    for first_atom in range(0, size, _BLOCK_ATOMS):
        count = min(_BLOCK_ATOMS, size - first_atom)
        write_features(symbols, types, description, first_atom, features[:count])
        # Copying whole rows in a loop of its own lets the cache misses overlap.
        for slot in range(count * FEATURE_COUNT):
            packed_rows[np.uint64(slot)] = packed_weights[flat_features[np.uint64(slot)]]
        for index in range(count):
            for tag in range(TAG_COUNT):
                score = 0
                for feature in range(FEATURE_COUNT):
                    score += rows[np.uint64((index * FEATURE_COUNT + feature) * TAG_COUNT + tag)]
                scores[index, tag] = score
        for index in range(count):
            atom = first_atom + index
            if positions[atom + PADDING] & _IS_FIXED or types[atom + PADDING] == SPACE:
                for tag in range(TAG_COUNT):
                    scores[index, tag] = 0 if tag == features[index, 0] else _IMPOSSIBLE
            as_single, as_end = closed + scores[index, SINGLE], opened + scores[index, END]
            as_begin, as_middle = closed + scores[index, BEGIN], opened + scores[index, MIDDLE]
            backpointers[atom] = (as_single >= as_end) | (as_begin >= as_middle) << 1
            closed, opened = max(as_single, as_end), max(as_begin, as_middle)
    boundaries = np.empty(size + 1, np.int64)
    first, is_boundary = size, 1
    boundaries[first] = size
    for atom in range(size - 1, -1, -1):
        is_boundary = backpointers[atom] >> 1 - is_boundary & 1
        boundaries[first - 1] = atom
        first -= is_boundary
    return boundaries[first:]
