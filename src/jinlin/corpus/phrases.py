"""Learn which adjacent words form a phrase, by normalised pointwise mutual information (NPMI)."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from jinlin.corpus.ids import count_ids
from jinlin.corpus.preparation import CONNECTOR, PHRASE_SEPARATOR
from jinlin.corpus.sentinels import SENTINELS
from jinlin.corpus.word_mapping import WordStream

PASS_COUNT = 2
MIN_NPMI = 0.5
_MIN_COUNT = 10
_TOKENS_PER_MIN_COUNT = 1_000_000
_TAIL_MASK = 0x7FFFFFFF


class PhraseTable(NamedTuple):
    """The phrases of one pass, sorted by key. A key is (head << 32 | tail << 1 | has a connector)."""

    keys: Int64Array
    scores: Float64Array
    ids: Int32Array

    def merge_stream(self, stream: WordStream, connector: int) -> WordStream:
        """Replace each phrase by its id. Of two that overlap, the one with the higher score wins."""
        if not len(self.keys):
            return stream
        words = stream.words
        is_head = np.zeros(max(words.max(initial=0), self.keys[-1] >> 32) + 1 + len(SENTINELS), np.bool_)
        is_head[self.keys >> 32] = True
        heads, tails, keys = _find_pairs(words, np.flatnonzero(is_head[words]), connector)
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_phrase = self.keys[rows] == keys
        heads, tails, rows = heads[is_phrase], tails[is_phrase], rows[is_phrase]
        overlaps_next, is_next_better = tails[:-1] == heads[1:], np.diff(self.scores[rows]) > 0
        is_winner = np.ones(len(rows), np.bool_)
        is_winner[:-1] &= ~(overlaps_next & is_next_better)
        is_winner[1:] &= ~(overlaps_next & ~is_next_better)
        merged, is_kept = words.copy(), np.ones(len(words), np.bool_)
        merged[heads[is_winner]] = self.ids[rows[is_winner]]
        is_kept[heads[is_winner] + 1] = is_kept[tails[is_winner]] = False
        return WordStream(merged[is_kept], stream.positions[is_kept])


def learn_phrases(
    sample: WordStream, ids: dict[str, int], excluded: Collection[str]
) -> tuple[list[PhraseTable], WordStream]:
    """Return the table of each pass, and `sample` with the phrases merged.

    Args:
        sample: The words to learn from.
        ids: The id of each word. It must assign the next id to a new word.
        excluded: Words that may not begin or end a phrase.
    """
    connector = ids[CONNECTOR]
    tables = []
    for _ in range(PASS_COUNT):
        names, words = list(ids), sample.words
        counts = count_ids(words, len(names))
        total, min_count = counts.sum(), _MIN_COUNT + len(words) // _TOKENS_PER_MIN_COUNT
        counts[[ids[word] for word in excluded if word in ids]] = 0
        keys, pair_counts = _count_pairs(words, counts >= min_count, connector, min_count)
        heads, tails = keys >> 32, keys >> 1 & _TAIL_MASK
        information = np.log(pair_counts / counts[heads] * total / counts[tails])
        scores = information / np.log((total + 1) / pair_counts)
        is_phrase = (scores >= MIN_NPMI) & (heads != tails)
        phrase_ids = [ids[_format_phrase(names, key)] for key in keys[is_phrase].tolist()]
        tables.append(PhraseTable(keys[is_phrase], scores[is_phrase], np.array(phrase_ids, np.int32)))
        sample = tables[-1].merge_stream(sample, connector)
    return tables, sample


def _count_pairs(
    words: Int32Array, is_frequent: BoolArray, connector: int, min_count: int
) -> tuple[Int64Array, Int64Array]:
    """Return the sorted keys of the pairs of frequent words with `min_count` occurrences, and the counts."""
    is_candidate = np.append(is_frequent, [False] * len(SENTINELS))[words]
    is_adjacent = is_candidate[:-1] & is_candidate[1:]
    is_connected = is_candidate[:-2] & (words[1:-1] == connector) & is_candidate[2:]
    keys = np.concatenate([words[:-1][is_adjacent], words[:-2][is_connected]], dtype=np.int64)
    keys <<= 32
    keys |= np.concatenate([words[1:][is_adjacent] << 1, words[2:][is_connected] << 1 | 1])
    keys.sort()
    # In sorted order, a frequent key equals the one `min_count - 1` further on.
    later = keys[min_count - 1 :]
    frequent, counts = np.unique(later[later == keys[: len(later)]], return_counts=True)
    return frequent, counts + min_count - 1


def _find_pairs(words: Int32Array, heads: Int64Array, connector: int) -> tuple[Int64Array, ...]:
    """Return the positions of those `heads` that a word follows, that word's positions, and the keys."""
    has_connector = words[heads + 1] == connector
    tails = heads + 1 + has_connector
    keys = words[heads].astype(np.int64) << 32 | words[tails].astype(np.int64) << 1 | has_connector
    is_pair = keys >= 0
    return heads[is_pair], tails[is_pair], keys[is_pair]


def _format_phrase(names: list[str], key: int) -> str:
    return PHRASE_SEPARATOR.join([names[key >> 32], *[CONNECTOR] * (key & 1), names[key >> 1 & _TAIL_MASK]])
