"""Remove markup, and count repeated passages once."""

import html
import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from pathlib import Path

import numpy as np

from jinlin.core.arrays import BoolArray, UInt8Array, UInt32Array
from jinlin.core.jit import kernel
from jinlin.io.chunking import chunk_text
from jinlin.words.alphabet import HAN, WIDTH_FOLDING, get_character_types
from jinlin.words.counting.blocks import BlockCorpus, SymbolBlock
from jinlin.words.strings import LINE_FEED

REPEAT_LENGTH = 16
"""A passage of this many characters is a repeat if it has occurred before, and so is a whole sentence."""
MIN_REPEAT_HAN_COUNT = 8
_CHUNK_SIZE = 1 << 18
_MAX_TABLE_BITS = 24
_MULTIPLIER = 0x9E3779B97F4A7C15
_OLDEST_MULTIPLIER = pow(_MULTIPLIER, REPEAT_LENGTH + 1, 1 << 64)
_SENTENCE_ENDS = tuple(map(ord, "\n。！？；…～!?;~"))

_ENTITY = re.compile(r"&(?:amp;)*(#?[0-9A-Za-z]{2,10})(;?)")
# Every alternative starts with a literal, which lets `re` skip plain text quickly.
_MARKUP = re.compile(
    r"""
    </?[A-Za-z][A-Za-z0-9]*(?:[ ][^<>\n]{0,500})?/?>  # HTML tags
    | \[[^\[\]\s]{1,8}\]                              # emoticons such as [允悲]
    | \{%[^\n{}]{0,80}%\}                             # template tags
    | https?://[!-~]+ | www\.[!-~]+
    | @[\w.\-]{1,30}                                  # user names and e-mail domains
    """,
    re.VERBOSE,
)
_FULL_WIDTH_RUN = re.compile("[０-９Ａ-Ｚａ-ｚ][０-９Ａ-Ｚａ-ｚ]*")


def remove_markup(texts: Iterable[str]) -> Iterator[str]:
    """Yield `texts` with entities decoded, markup replaced by a space, and letters and digits half-width."""
    for chunk in chunk_text(texts, _CHUNK_SIZE, lambda text: text.rfind("\n") + 1 or len(text)):
        chunk = _FULL_WIDTH_RUN.sub(lambda match: match[0].translate(WIDTH_FOLDING), chunk)
        yield _MARKUP.sub(" ", _ENTITY.sub(_decode_entity, chunk))


def _decode_entity(match: re.Match[str]) -> str:
    name, semicolon = match.groups()
    is_entity = name.startswith("#") or (f"{name};" in html5 and (semicolon or len(name) > 3))
    return html.unescape(f"&{name};") if is_entity else match[0].replace("amp;", "")


def remove_repeats(corpus: BlockCorpus, directory: Path) -> BlockCorpus:
    """Return a copy of `corpus` in the new `directory`, with a line feed in place of each repeated passage.

    The table of earlier passages has a fixed maximum size. In a very large corpus it forgets those that
    recur only after tens of millions of characters.
    """
    directory.mkdir()
    table = np.zeros(1 << min((2 * corpus.size).bit_length(), _MAX_TABLE_BITS), np.uint32)
    blocks = []
    for index, block in enumerate(corpus.blocks):
        symbols = delete_repeats(block.read_symbols(), get_character_types(), table)
        blocks.append(SymbolBlock.write_symbols(directory / str(index), symbols))
    return BlockCorpus.from_blocks(directory, blocks, corpus.input_paths)


@kernel(inline=True)
def _test_and_insert(table: UInt32Array, digest: np.uint64) -> bool:
    """Return whether the direct-mapped `table` holds `digest`, and insert it."""
    slot = (digest >> np.uint64(40)) & np.uint64(len(table) - 1)
    tag = np.uint32(digest >> np.uint64(8)) | np.uint32(1)
    is_present = table[slot] == tag
    table[slot] = tag
    return bool(is_present)


@kernel
def _mark_repeats(text: UInt32Array, types: UInt8Array, table: UInt32Array) -> BoolArray:
    digests, is_eligible = np.empty(len(text), np.uint64), np.empty(len(text), np.bool_)
    digest, han_count = np.uint64(0), 0
    for i in range(len(text)):  # A rolling hash of the window that ends at i.
        digest = (digest + np.uint64(text[i])) * np.uint64(_MULTIPLIER)
        han_count += types[text[i]] == HAN
        if i >= REPEAT_LENGTH:
            digest -= np.uint64(text[i - REPEAT_LENGTH]) * np.uint64(_OLDEST_MULTIPLIER)
            han_count -= types[text[i - REPEAT_LENGTH]] == HAN
        digests[i], is_eligible[i] = digest, (han_count >= MIN_REPEAT_HAN_COUNT) & (i >= REPEAT_LENGTH - 1)
    is_repeat = np.empty(len(text), np.bool_)
    for i in range(len(text)):  # A branchless loop lets the cache misses overlap.
        is_repeat[i] = _test_and_insert(table, digests[i]) & is_eligible[i]
    remaining = 0
    for i in range(len(text) - 1, -1, -1):
        remaining = REPEAT_LENGTH if is_repeat[i] else remaining - 1
        is_repeat[i] = remaining > 0

    digest, han_count, start = np.uint64(0), 0, 0
    for i in range(len(text)):
        if types[text[i]] == HAN:
            han_count += 1
        elif text[i] in _SENTENCE_ENDS:
            if han_count >= MIN_REPEAT_HAN_COUNT and _test_and_insert(table, ~digest):
                is_repeat[start : i + 1] = True
            digest, han_count, start = np.uint64(0), 0, i + 1
            continue
        digest = (digest + np.uint64(text[i])) * np.uint64(_MULTIPLIER)
    return is_repeat


@kernel
def delete_repeats(text: UInt32Array, types: UInt8Array, table: UInt32Array) -> UInt32Array:
    """Return `text` with a line feed in place of each passage that is in `table`, and add its passages."""
    is_repeat = _mark_repeats(text, types, table)
    result = np.empty_like(text)
    size = 0
    for i in range(len(text)):
        result[size] = LINE_FEED if is_repeat[i] else text[i]
        size += not (i > 0 and is_repeat[i] and is_repeat[i - 1])
    return result[:size]
