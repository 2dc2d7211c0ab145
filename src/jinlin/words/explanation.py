"""Why a string is or is not a word, from the text that the lexicon was learnt from."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from jinlin.artifacts.schemas.words import Metadata
from jinlin.core.arrays import BoolArray, Int64Array, UInt32Array
from jinlin.core.messages import Message
from jinlin.words.alphabet import FOLDING, HAN, fold_expression, fold_word, get_character_types
from jinlin.words.segmentation.kernels import fold_symbols
from jinlin.words.segmentation.segmenter import Segmenter
from jinlin.words.strings import StringArray, decode_text, encode_text

_MAX_ITEMS = 8
_MAX_EXAMPLES = 5
_MAX_SEGMENTED_OCCURRENCES = 2000
_CONTEXT_LENGTH = 16


@dataclass(frozen=True)
class WordExplanation:
    """The result of `Lexicon.why`.

    Attributes:
        summary: Whether `word` is listed, and why.
        rank: Its position in the list, from 1.
        measures: Its numeric columns.
        left_neighbors: The commonest preceding characters, with their counts. "" is the edge of a run.
        right_neighbors: The same for the following characters.
        segmentations: The tokens that cover it, joined by slashes, with their fractions of its occurrences.
        examples: The text before and after some occurrences.
    """

    word: str
    summary: Message
    rank: int | None
    measures: dict[str, float | None]
    left_neighbors: list[tuple[str, int]]
    right_neighbors: list[tuple[str, int]]
    segmentations: list[tuple[str, float]]
    examples: list[tuple[str, str]]

    @property
    def verdict(self) -> str:
        """`summary` in English."""
        return str(self.summary)


@dataclass(frozen=True)
class WordExplainer:
    """The parts of a lexicon that explanations need."""

    table: pl.DataFrame
    segmenter: Segmenter
    text: UInt32Array
    metadata: Metadata

    def explain_word(self, word: str) -> WordExplanation:
        offsets = _find_occurrences(self.text, word)
        left_neighbors, left_entropy = _count_neighbors(self.text[offsets - 1])
        right_neighbors, right_entropy = _count_neighbors(self.text[offsets + len(word)])
        sampled_offsets = offsets[:: len(offsets) // _MAX_SEGMENTED_OCCURRENCES + 1]
        segmentations = self._count_segmentations(sampled_offsets, len(word))
        index = self.table.select(fold_expression(pl.col("word"))).to_series().index_of(fold_word(word))
        measures: dict[str, float | None]
        if index is None:
            measures = {
                "uses": round(len(offsets) * dict(segmentations).get(word, 0)),
                "frequent": len(offsets),
                "entropy_left": left_entropy,
                "entropy_right": right_entropy,
            }
            reason = self._explain_absence(word, offsets, segmentations)
            summary = Message("{word} is not listed: {reason}.", word=word, reason=reason)
        else:
            row = self.table.row(index, named=True)
            measures = {name: row[name] for name, dtype in self.table.schema.items() if dtype.is_numeric()}
            summary = Message(
                "{word} is number {rank:,} of {total:,}, and its kind is {kind}.",
                word=word,
                rank=index + 1,
                total=self.table.height,
                kind=row["kind"],
            )
        example_offsets = sampled_offsets[:: len(sampled_offsets) // _MAX_EXAMPLES + 1]
        return WordExplanation(
            word=word,
            summary=summary,
            rank=None if index is None else index + 1,
            measures=measures,
            left_neighbors=left_neighbors,
            right_neighbors=right_neighbors,
            segmentations=segmentations[:_MAX_ITEMS],
            examples=[self._get_context(offset, offset + len(word)) for offset in example_offsets],
        )

    def _get_context(self, start: int, stop: int) -> tuple[str, str]:
        before = decode_text(self.text[max(start - _CONTEXT_LENGTH, 0) : start])
        after = decode_text(self.text[stop : stop + _CONTEXT_LENGTH])
        return before.rpartition("\n")[2], after.partition("\n")[0]

    def _count_segmentations(self, offsets: Int64Array, length: int) -> list[tuple[str, float]]:
        if not len(offsets):
            return []
        window_starts = (offsets - _CONTEXT_LENGTH).clip(min=0)
        window_stops = (offsets + length + _CONTEXT_LENGTH).clip(max=len(self.text))
        windows = StringArray(self.text, window_starts, window_stops)
        symbols = windows.join_terminated()
        starts = np.cumsum(windows.lengths + 1) - windows.lengths - 1 + offsets - window_starts
        boundaries, text = self.segmenter.find_boundaries(symbols), decode_text(symbols)
        first_tokens = np.searchsorted(boundaries, starts, "right") - 1
        stop_tokens = np.searchsorted(boundaries, starts + length)
        counts = Counter(
            "/".join(text[boundaries[index] : boundaries[index + 1]] for index in range(first, stop))
            for first, stop in zip(first_tokens, stop_tokens, strict=True)
        )
        return [(tokens, count / len(offsets)) for tokens, count in counts.most_common()]

    def _explain_absence(
        self, word: str, offsets: Int64Array, segmentations: list[tuple[str, float]]
    ) -> Message:
        count, min_count = len(offsets), self.metadata.min_count
        source = Message("the text") if self.metadata.sampled is None else Message("the sample of the text")
        if not count:
            return Message("it does not occur in {source}, outside markup", source=source)
        if len(word) == 1:
            return Message("single characters are never listed")
        if fold_word(word) in self.segmenter.removed_words:
            return Message("it was removed from the lexicon")
        if count < min_count:
            return Message(
                "its count in {source} is {count}, with repeats counted once, and a word needs {minimum}",
                source=source,
                count=count,
                minimum=min_count,
            )
        tokens, fraction = segmentations[0]
        values = {"tokens": tokens, "part": round(count * fraction), "count": count}
        if fold_word(tokens) == fold_word(word):
            return self._explain_unlisted_token(word, offsets, round(count * fraction))
        if "/" not in tokens:
            return Message("{tokens} contains it in {part:,} of its {count:,} occurrences", **values)
        if fold_word(tokens.replace("/", "")) == fold_word(word):
            return Message("the cut splits it as {tokens} in {part:,} of its {count:,} occurrences", **values)
        return Message(
            "it crosses a word boundary, as {tokens}, in {part:,} of its {count:,} occurrences", **values
        )

    def _explain_unlisted_token(self, word: str, offsets: Int64Array, use_count: int) -> Message:
        """Name the longer entries that take the uses of `word`, or else the rule that excludes it."""
        keys = self.table.select(fold_expression(pl.col("word"))).to_series()
        is_longer = keys.str.contains(fold_word(word), literal=True)
        is_covered = np.zeros(len(offsets), np.bool_)
        terms = []
        for term in self.table.filter(is_longer).sort("uses", descending=True)["word"][:_MAX_ITEMS]:
            starts = offsets - fold_word(term).index(fold_word(word))
            is_inside = _match_at(self.text, starts.clip(min=0), term)
            if (is_inside & ~is_covered).any():
                terms.append(Message("{term} ({count:,})", term=term, count=(is_inside & ~is_covered).sum()))
                is_covered |= is_inside
        if terms and use_count >= self.metadata.min_count:
            return Message(
                "longer entries take its uses: of its {count:,} occurrences, {part:,} are inside {terms}",
                count=len(offsets),
                part=is_covered.sum(),
                terms=terms,
            )
        if use_count < self.metadata.min_count:
            return Message(
                "the cut gives it in {part} of its {count} occurrences, and a word needs {minimum} uses",
                part=use_count,
                count=len(offsets),
                minimum=self.metadata.min_count,
            )
        return Message("the cut keeps it whole, but numbers, dates and symbols are not listed")


def _find_occurrences(text: UInt32Array, word: str) -> Int64Array:
    """Return the offsets of `word` in `text`, ignoring case and width."""
    initials = [code for code, folded in FOLDING.items() if folded == fold_word(word[0])]
    is_initial = np.zeros(len(text), np.bool_)
    for initial in (ord(fold_word(word[0])), *initials):
        is_initial |= text == initial
    offsets = np.flatnonzero(is_initial[: max(len(text) - len(word), 0)])
    return offsets[_match_at(text, offsets, word)]


def _match_at(text: UInt32Array, offsets: Int64Array, word: str) -> BoolArray:
    is_match = np.ones(len(offsets), np.bool_)
    for index, symbol in enumerate(encode_text(fold_word(word))):
        is_match[is_match] = fold_symbols(text.take(offsets[is_match] + index, mode="clip")) == symbol
    return is_match


def _count_neighbors(symbols: UInt32Array) -> tuple[list[tuple[str, int]], float]:
    """Return the commonest of `symbols`, and their entropy. Each edge of a run is a unique neighbour."""
    han_symbols = symbols[get_character_types()[symbols] == HAN]
    characters, counts = np.unique(han_symbols, return_counts=True)
    edge_count = len(symbols) - len(han_symbols)
    probabilities = np.append(counts, np.ones(edge_count)) / max(len(symbols), 1)
    neighbors = Counter(dict(zip(map(chr, characters), counts.tolist(), strict=True))) + Counter(
        {"": edge_count}
    )
    return neighbors.most_common(_MAX_ITEMS), float(abs((probabilities * np.log2(probabilities)).sum()))
