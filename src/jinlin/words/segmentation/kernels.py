"""Kernels of the segmenter. Text is parsed into atoms, and atoms are joined into words.

An atom is never split: a Han character, a number, a Latin word, a URL, an emoji or a punctuation mark.
Words are looked up by a 64-bit hash. A table entry holds 32 bits of the hash, the word's fixed-point
log odds, and a flag that is set if the string is a prefix of a longer word.
"""

import numpy as np

from jinlin.core.arrays import Int32Array, Int64Array, UInt8Array, UInt32Array
from jinlin.core.jit import kernel
from jinlin.words.alphabet import (
    BOUNDARY,
    DASH,
    DIGIT,
    FLAG,
    FULL_WIDTH_OFFSET,
    HAN,
    JOINS_DIGITS,
    JOINS_LETTERS,
    LETTER,
    MARK,
    MAX_WORD_LENGTH,
    NUMBER,
    OTHER,
    PERCENT,
    SPACE,
)
from jinlin.words.strings import StringArray

SCORE_UNIT = 1 / 256
NO_WORD = -(1 << 28)
"""The score of a string that is only a prefix."""
PHRASE_START = 0x80
"""Set in a segmenter's character types for the characters that start a fixed phrase."""
WORD_SEED, PHRASE_SEED = 0, 1
_MIN_SUBWORD_SCORE = int(2 / SCORE_UNIT)
_TYPE_MASK = 0x7F
_COLLISION = -1
_ZERO_WIDTH_JOINER = 0x200D
_COMMA, _DOT, _COLON, _SEMICOLON, _SLASH, _PLUS, _HASH, _AT, _QUESTION_MARK = map(ord, ",.:;/+#@?")
_QUOTE, _LESS_THAN, _GREATER_THAN, _DELETE, _W, _SPACE, _LINE_FEED = map(ord, '"<>\x7fw \n')
_HYPHEN, _ZERO, _UPPER_A, _LOWER_A = map(ord, "-0Aa")


@kernel(inline=True)
def _fold_character(character: int) -> int:
    """The kernel form of `alphabet.FOLDING`."""
    folded = np.int64(character)
    half_width = folded - FULL_WIDTH_OFFSET
    if 0 <= half_width - _ZERO < 10 or 0 <= half_width - _UPPER_A < 26 or 0 <= half_width - _LOWER_A < 26:
        folded = half_width
    return int(folded + (_LOWER_A - _UPPER_A) * (0 <= folded - _UPPER_A < 26))


@kernel
def fold_symbols(text: UInt32Array) -> UInt32Array:
    """Return `text` with its Latin letters and digits half-width and lower-case."""
    folded = np.empty(len(text), np.uint32)
    for i in range(len(text)):
        folded[i] = _fold_character(text[i])
    return folded


@kernel(inline=True)
def _update_hash(digest: int, symbol: int) -> int:
    # Unsigned, because the compiler may assume that a signed product never overflows.
    return int(np.int64(np.uint64(digest ^ digest >> 29 ^ symbol) * np.uint64(0x2545F4914F6CDD1D)))


@kernel(inline=True)
def _hash_slot(table: Int64Array, digest: int) -> int:
    return (digest >> 38 ^ digest >> 11) & (len(table) - 1)


@kernel(inline=True)
def _find_slot(table: Int64Array, digest: int) -> int:
    """Return the slot of `digest`, or the empty slot where it would be inserted."""
    slot = _hash_slot(table, digest)
    while table[slot] != 0 and (table[slot] ^ digest) >> 32 != 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def fill_table(table: Int64Array, words: StringArray, scores: Int32Array, seed: int) -> None:
    """Insert `words` and their prefixes. A repeated word takes its last score."""
    symbols, starts, stops = words
    for row in range(len(starts)):
        digest = _update_hash(seed << 32, symbols[starts[row]])
        for i in range(starts[row] + 1, stops[row]):
            digest = _update_hash(digest, symbols[i])
            slot = _find_slot(table, digest)
            if i + 1 == stops[row]:
                table[slot] = digest >> 32 << 32 | (scores[row] << 1 & 0xFFFFFFFF) | table[slot] & 1
            else:
                table[slot] = (table[slot] or digest >> 32 << 32 | (NO_WORD << 1 & 0xFFFFFFFF)) | 1


@kernel(inline=True)
def _unpack_score(entry: int) -> int:
    return entry << 32 >> 33


@kernel(inline=True)
def _find_url_end(text: UInt32Array, start: int, end: int) -> int:
    """Return the end of the URL that `text[start:end]` begins, or `end` if it begins none."""
    has_scheme = end + 3 < len(text) and text[end] == _COLON and text[end + 1] == text[end + 2] == _SLASH
    has_www = (
        end - start > 4
        and text[start] == text[start + 1] == text[start + 2] == _W
        and text[start + 3] == _DOT
    )
    if not (has_scheme or has_www):
        return end
    for i in range(end, len(text)):
        character = text[i]
        if not _QUOTE < character < _DELETE or character in (_LESS_THAN, _GREATER_THAN):
            break
        # Trailing punctuation is not part of the URL.
        if (
            character >= _SLASH
            and character != _COLON
            and character != _SEMICOLON
            and character != _QUESTION_MARK
        ):
            end = i + 1
    return end


@kernel(inline=True)
def _skip_digits(text: UInt32Array, types: UInt8Array, start: int, max_count: int) -> int:
    """Return the end of the run of at most `max_count` digits at `start`."""
    end = start
    while end < min(len(text), start + max_count) and types[text[end]] & _TYPE_MASK == DIGIT:
        end += 1
    return end


@kernel(inline=True)
def _find_date_end(text: UInt32Array, types: UInt8Array, start: int) -> int:
    """Return the end of the date such as 2025-11-30 or 2025-11 at `start`, or `start` if there is none."""
    end = _skip_digits(text, types, start, 5)
    if end != start + 4:
        return start
    field_count = 0
    while field_count < 2 and end < len(text) and text[end] == _HYPHEN:
        field_end = _skip_digits(text, types, end + 1, 3)
        if not 1 < field_end - end <= 3:
            break
        end, field_count = field_end, field_count + 1
    is_month = field_count == 1 and end == start + 7 and _fold_character(text[end - 2]) - _ZERO <= 1
    return end if field_count == 2 or is_month else start


@kernel(inline=True)
def _find_alphanumeric_end(text: UInt32Array, types: UInt8Array, start: int) -> tuple[int, bool]:
    """Return the end of the number or Latin word at `start`, and whether it is a number."""
    end, is_number = _find_date_end(text, types, start), True
    while end < len(text):
        character_type = types[text[end]] & _TYPE_MASK
        if character_type >= JOINS_DIGITS and end + 1 < len(text):
            next_type = types[text[end + 1]] & _TYPE_MASK
            if text[end] == _COMMA:  # Only as a thousands separator.
                is_joined = is_number and _skip_digits(text, types, end + 1, 4) == end + 4
            elif is_number:
                is_joined = (next_type == DIGIT and character_type != JOINS_LETTERS) or text[end] == _AT
            else:
                is_joined = character_type >= JOINS_LETTERS and DIGIT <= next_type <= LETTER
            if not is_joined:
                break
        elif character_type == LETTER:
            is_number = False
        elif character_type != DIGIT and character_type != MARK:
            break
        end += 1
    if is_number:
        return end + (end < len(text) and types[text[end]] & _TYPE_MASK == PERCENT), True
    suffix_end = end
    while suffix_end < min(len(text), end + 2) and (text[suffix_end] == _PLUS or text[suffix_end] == _HASH):
        suffix_end += 1
    ends_word = suffix_end == len(text) or not DIGIT <= types[text[suffix_end]] & _TYPE_MASK <= LETTER
    is_language_name = text[suffix_end - 1] == _PLUS or end - start == 1  # C++ and C#, but not #topic#.
    if suffix_end > end and is_language_name and (ends_word or suffix_end == end + 2):
        return suffix_end, False
    return _find_url_end(text, start, end), False


@kernel
def parse_atoms(text: UInt32Array, types: UInt8Array) -> tuple[UInt32Array, Int64Array]:
    """Return each atom's symbol and start offset, followed by a boundary at the end of `text`."""
    size = len(text)
    symbols, starts = np.empty(size + 1, np.uint32), np.empty(size + 1, np.int64)
    atom_count = offset = 0
    while offset < size:
        character = text[offset]
        character_type = types[character] & _TYPE_MASK
        starts[atom_count], symbols[atom_count] = offset, character if character_type == HAN else BOUNDARY
        offset += 1
        if character_type > HAN:
            if DIGIT <= character_type <= LETTER:
                offset, is_number = _find_alphanumeric_end(text, types, offset - 1)
                symbols[atom_count] = NUMBER if is_number else BOUNDARY
            elif character_type == SPACE:
                while offset < size and types[text[offset]] & _TYPE_MASK == SPACE:
                    offset += 1
            elif character_type == DASH or character == _DOT:
                while offset < size and text[offset] == character:
                    offset += 1
            elif character_type == FLAG:
                offset += offset < size and types[text[offset]] & _TYPE_MASK == FLAG
            elif character_type == MARK and atom_count and types[text[offset - 2]] & _TYPE_MASK != SPACE:
                if character == _ZERO_WIDTH_JOINER and offset < size:
                    offset += types[text[offset]] & _TYPE_MASK == OTHER
                continue
        atom_count += 1
    starts[atom_count], symbols[atom_count] = size, BOUNDARY
    return symbols[: atom_count + 1], starts[: atom_count + 1]


@kernel(inline=True)
def _look_up_entries(
    table: Int64Array, digests: Int64Array, entries: Int64Array, scratch: Int64Array
) -> None:
    """Set `entries` to the entry of each digest, or 0. Two probes resolve nearly all."""
    for i in range(len(digests)):
        slot = _hash_slot(table, digests[i])
        entries[i], scratch[i] = table[np.uint64(slot)], table[np.uint64((slot + 1) & (len(table) - 1))]
    for i in range(len(digests)):
        first, second = entries[i], scratch[i]
        entry = first * ((first ^ digests[i]) >> 32 == 0) | second * ((second ^ digests[i]) >> 32 == 0)
        entries[i] = entry - ((entry == 0) & (first != 0) & (second != 0))
    for i in range(len(digests)):
        if entries[i] == _COLLISION:
            entries[i] = table[_find_slot(table, digests[i])]


@kernel(inline=True)
def _select_prefixes(entries: Int64Array, indices: UInt32Array) -> int:
    """Write the indices of the entries that have the prefix flag, and return their count."""
    count = 0
    for i in range(len(entries)):
        indices[np.uint64(count)] = i
        count += entries[i] & 1
    return count


@kernel
def find_best_path(symbols: UInt32Array, table: Int64Array, position_scores: Int32Array) -> Int64Array:
    """Return for each atom `score << 8 | first word length` of the best path from it to the end."""
    size, last_row = len(symbols) - 1, len(position_scores) - 1
    bigram_scores, trigram_scores = np.empty(size, np.int32), np.empty(size, np.int32)
    digests, entries, scratch = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    bigram_prefixes = np.empty(size + 1, np.uint32)
    # Loads and selections are separate loops. Fused, they compile to branches that stall the loads.
    for i in range(size):
        digests[i] = _update_hash(_update_hash(WORD_SEED, symbols[i]), symbols[i + 1])
    _look_up_entries(table, digests, entries, scratch)
    for i in range(size):
        a = np.uint64(min(symbols[i], last_row))
        b = np.uint64(min(symbols[i + 1], last_row))
        c = np.uint64(min(symbols[min(i + 2, size)], last_row))
        bigram_scores[i] = position_scores[a, 0] + position_scores[b, 1]
        trigram_scores[i] = position_scores[a, 2] + position_scores[b, 3] + position_scores[c, 4]
        scratch[i] = c != np.uint64(BOUNDARY)
    for i in range(size):
        entry = entries[i] * ((symbols[i] != BOUNDARY) & (symbols[i + 1] != BOUNDARY))
        bigram_scores[i] = _unpack_score(entry) + (entry == 0) * bigram_scores[i]
        entries[i] = entry & scratch[i]
    bigram_count = _select_prefixes(entries, bigram_prefixes)
    for k in range(bigram_count):
        digests[k] = _update_hash(digests[bigram_prefixes[k]], symbols[bigram_prefixes[k] + 2])
    _look_up_entries(table, digests[:bigram_count], entries, scratch)
    for k in range(bigram_count):
        scratch[k] = trigram_scores[bigram_prefixes[k]]
    for k in range(bigram_count):
        scratch[k] = _unpack_score(entries[k]) + (entries[k] == 0) * scratch[k]
    for k in range(bigram_count):
        trigram_scores[bigram_prefixes[k]] = scratch[k]
    trigram_prefixes = np.empty(bigram_count + 1, np.uint32)
    trigram_count = _select_prefixes(entries[:bigram_count], trigram_prefixes)

    paths = np.zeros(size + 4, np.int64)
    after_one = after_two = after_three = 0
    for i in range(size - 1, -1, -1):
        best = max(
            after_one | 1, after_two + (bigram_scores[i] << 8) | 2, after_three + (trigram_scores[i] << 8) | 3
        )
        if trigram_count and bigram_prefixes[trigram_prefixes[trigram_count - 1]] == i:
            trigram_count -= 1
            digest, length, entry = digests[trigram_prefixes[trigram_count]], 3, 1
            while entry & 1 and symbols[i + length] != BOUNDARY and length < MAX_WORD_LENGTH:
                digest = _update_hash(digest, symbols[i + length])
                entry = table[_find_slot(table, digest)]
                length += 1
                score = _unpack_score(entry) + (entry == 0) * NO_WORD
                best = max(best, ((paths[i + length] >> 8) + score) << 8 | length)
        paths[i] = best
        after_one, after_two, after_three = best >> 8 << 8, after_one, after_two
    return paths


@kernel(inline=True)
def _match_phrase(text: UInt32Array, starts: Int64Array, atom: int, table: Int64Array) -> int:
    """Return the number of atoms in the longest fixed phrase at `atom`, or 0 if there is none."""
    start = starts[atom]
    digest = _update_hash(PHRASE_SEED << 32, _fold_character(text[start]))
    atom_count, next_atom = 0, atom + 1
    for i in range(start + 1, min(len(text), start + MAX_WORD_LENGTH)):
        digest = _update_hash(digest, _fold_character(text[i]))
        entry = table[_find_slot(table, digest)]
        if entry == 0:
            break
        next_atom += starts[next_atom] <= i
        if starts[next_atom] == i + 1 and _unpack_score(entry) != NO_WORD:
            atom_count = next_atom - atom
    return atom_count


@kernel
def find_boundaries(
    text: UInt32Array, types: UInt8Array, table: Int64Array, position_scores: Int32Array
) -> Int64Array:
    """Return the start offset of each token, followed by the length of `text`."""
    symbols, starts = parse_atoms(text, types)
    size = len(symbols) - 1
    phrase_lengths = np.zeros(size + 1, np.uint8)
    atom = 0
    while atom < size:
        if types[text[starts[atom]]] & PHRASE_START:
            phrase_lengths[atom] = _match_phrase(text, starts, atom, table)
            for inner_atom in range(atom, atom + phrase_lengths[atom]):
                symbols[inner_atom] = BOUNDARY
            atom += max(phrase_lengths[atom] - 1, 0)
        atom += 1
    paths = find_best_path(symbols, table, position_scores)
    boundary_count = atom = 0
    while atom <= size:
        starts[boundary_count] = starts[atom]
        boundary_count += 1
        atom += max(paths[atom] & 0xFF, phrase_lengths[atom], 1)
    return starts[:boundary_count]


@kernel
def insert_separators(
    text: UInt32Array, boundaries: Int64Array, types: UInt8Array, separator: int
) -> UInt32Array:
    """Return `text` with `separator` at the inner `boundaries`. A space also replaces whitespace."""
    is_start = np.zeros(len(text) + 1, np.bool_)
    for start in boundaries[1:]:
        is_start[start] = True
    result = np.empty(len(text) + len(boundaries), np.uint32)
    size = 0
    at_line_start = True
    for i in range(len(text)):
        if separator == _SPACE and types[text[i]] & _TYPE_MASK == SPACE:
            is_start[i + 1] = True
            if text[i] == _LINE_FEED:
                result[size] = _LINE_FEED
                size += 1
                at_line_start = True
            continue
        result[size] = separator
        size += is_start[i] & ~at_line_start
        result[size] = text[i]
        size += 1
        at_line_start = False
    return result[:size]


@kernel
def separate_tokens(
    utf32: bytes,
    types: UInt8Array,
    table: Int64Array,
    position_scores: Int32Array,
    separator: int,
    output: bytearray,
) -> int:
    """Write the separated tokens to `output`, which is twice as long as `utf32`. Return the byte count.

    It takes and fills plain buffers, because creating two arrays takes longer than cutting a sentence.
    """
    text = np.frombuffer(utf32, np.uint32).copy()  # A read-only array would compile every kernel again.
    result = insert_separators(text, find_boundaries(text, types, table, position_scores), types, separator)
    symbols = np.frombuffer(output, np.uint32)
    for i in range(len(result)):
        symbols[i] = result[i]
    return result.nbytes


@kernel(inline=True)
def _append_span(spans: Int64Array, count: int, start: int, end: int) -> int:
    spans[count, 0], spans[count, 1] = start, end
    return count + 1


@kernel
def find_search_spans(
    text: UInt32Array, boundaries: Int64Array, types: UInt8Array, table: Int64Array
) -> Int64Array:
    """Return the start and end of each index term, and of each line feed.

    A token's terms are its Han characters, its runs of letters and of digits, the words of two and three
    characters inside it, and itself. Whitespace and punctuation give none.
    """
    spans = np.empty((4 * len(text), 2), np.int64)
    count = 0
    for token in range(len(boundaries) - 1):
        start, stop = boundaries[token], boundaries[token + 1]
        has_term = has_space = False
        offset = start
        while offset < stop:
            character_type, end = types[text[offset]] & _TYPE_MASK, offset + 1
            if character_type in (DIGIT, LETTER):
                while end < stop and types[text[end]] & _TYPE_MASK in (character_type, MARK):
                    end += 1
            is_term = HAN <= character_type <= LETTER
            if (is_term and end - offset < stop - start) or text[offset] == _LINE_FEED:
                count = _append_span(spans, count, offset, end)
            if character_type == HAN:
                digest = _update_hash(WORD_SEED, text[offset])
                for last in range(offset + 1, min(stop, offset + min(3, stop - start - 1))):
                    digest = _update_hash(digest, text[last])
                    if _unpack_score(table[_find_slot(table, digest)]) > _MIN_SUBWORD_SCORE:
                        count = _append_span(spans, count, offset, last + 1)
            has_term |= is_term
            has_space |= character_type == SPACE
            offset = end
        if has_term and not has_space:
            count = _append_span(spans, count, start, stop)
    return spans[:count]


@kernel
def join_spans(text: UInt32Array, spans: Int64Array) -> UInt32Array:
    """Return the `spans` of `text`, with a space between those on one line."""
    result = np.empty((spans[:, 1] - spans[:, 0]).sum() + len(spans), np.uint32)
    size = 0
    for start, end in spans:
        if size and result[size - 1] != _LINE_FEED and text[start] != _LINE_FEED:
            result[size] = _SPACE
            size += 1
        for i in range(start, end):
            result[size] = text[i]
            size += 1
    return result[:size]
