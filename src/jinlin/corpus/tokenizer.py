"""Prepare queries with a vocabulary alone, so that a model needs nothing else of its source text."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np

from jinlin import text
from jinlin.corpus.ids import IdMap
from jinlin.corpus.preparation import CONNECTOR, PHRASE_SEPARATOR, Preparation
from jinlin.corpus.sentinels import GAP, LINE_END, SENTENCE_END
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.corpus.word_mapping import RuleFunctions, WordMapper, get_surface_form
from jinlin.text.unicode import HAN

MAX_PHRASE_WORDS = 10
MAX_HAN_WORD_LENGTH = 12
_UNKNOWN_COST = 30.0
_MAX_CACHED_TOKENS = 2000
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_HAN_RUN = re.compile(f"[0-9A-Za-z{HAN}]+")
_HAN_UNIT = re.compile(f"[{HAN}]|[0-9A-Za-z]+")


class _Unit(NamedTuple):
    word: str | None
    """None if it is dropped."""
    tokens: str
    """As written, joined like a phrase. Empty for punctuation."""


class Tokenizer:
    """Splits text into the words of a vocabulary.

    Args:
        preparation: The steps with which the vocabulary's text was prepared.
        vocabulary: The known words and phrases.
        aliases: Maps a lemmatised word or phrase to its spelling in `vocabulary`, where they differ.
    """

    def __init__(
        self, preparation: Preparation, vocabulary: Vocabulary, aliases: Mapping[str, str] | None = None
    ) -> None:
        self.preparation, self.vocabulary, self.aliases = preparation, vocabulary, dict(aliases or {})
        self._lock = Lock()
        self._token_ids = IdMap()
        self._mapper: WordMapper | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Tokenizer, (self.preparation, self.vocabulary, self.aliases)

    def find_word(self, query: str) -> str | None:
        """Return the word or phrase of the vocabulary that the whole of `query` denotes, or None."""
        return next(filter(None, map(self._look_up, self.iterate_spellings(query))), None)

    def iterate_spellings(self, query: str) -> Iterator[str]:
        """Yield the words that `query` may denote, from the literal one to the prepared one."""
        joined = PHRASE_SEPARATOR.join(query.split())
        yield from (query, joined, joined.lower())
        units = self._prepare_units(query.replace(PHRASE_SEPARATOR, " "))
        # Punctuation may be ignored, but a dropped word would change the meaning.
        if all(unit.word or not unit.tokens for unit in units):
            yield PHRASE_SEPARATOR.join(unit.word for unit in units if unit.word)

    def tokenize(self, value: str) -> list[str]:
        """Return the words of `value`, with the vocabulary's phrases joined. Unknown words are included."""
        units = self._prepare_units(value)

        def find_phrase(start: int, stop: int) -> str | None:
            span = units[start:stop]
            if len(span) > 1 and not (span[0].tokens and span[-1].tokens):
                return None
            # Every unit may be part of a user's term, although its word alone is dropped.
            lemmas = PHRASE_SEPARATOR.join(unit.word or unit.tokens for unit in span)
            written = PHRASE_SEPARATOR.join(unit.tokens for unit in span)
            if len(span) == 1:
                return span[0].word and (self._look_up(lemmas) or self._look_up(written))
            return self._look_up(lemmas) or self._look_up(written)

        max_length = MAX_PHRASE_WORDS if self._has_phrases else 1
        spans = _find_best_path(len(units), max_length, find_phrase, self._get_cost)
        words = [word or units[start].word for start, word in spans]
        return [
            word for word in words if word and not (word == CONNECTOR and self.preparation.drop_stop_words)
        ]

    def find_dropped_tokens(self, value: str) -> list[str]:
        """Return the stop words and numbers of `value` that are part of none of its words."""
        kept = {part for word in self.tokenize(value) for part in word.split(PHRASE_SEPARATOR)}
        units = self._prepare_units(value)
        return [
            unit.tokens for unit in units if unit.word in (None, CONNECTOR) and unit.tokens not in {"", *kept}
        ]

    @cached_property
    def han_word_counts(self) -> dict[str, int]:
        """The count of each Chinese word of the vocabulary, including the parts of phrases."""
        counts: dict[str, int] = {}
        if _HAN_CHARACTER.search("".join(self.vocabulary.words)):
            for word, count in zip(self.vocabulary.words, self.vocabulary.counts.tolist(), strict=True):
                for part in filter(_HAN_CHARACTER.search, word.lower().split(PHRASE_SEPARATOR)):
                    counts[part] = counts.get(part, 0) + max(count, 1)
        return counts

    @cached_property
    def _has_phrases(self) -> bool:
        return PHRASE_SEPARATOR in "".join(self.vocabulary.words)

    @cached_property
    def _log_total(self) -> float:
        return math.log(int(self.vocabulary.counts.sum()) + len(self.vocabulary) + 1)

    def _look_up(self, spelling: str) -> str | None:
        return spelling if spelling in self.vocabulary else self.aliases.get(spelling)

    def _get_cost(self, word: str) -> float:
        return self._log_total - math.log1p(self.vocabulary.counts[self.vocabulary.get_index(word)])

    def _prepare_units(self, value: str) -> list[_Unit]:
        if _HAN_CHARACTER.search(value) and self.han_word_counts:
            value = _HAN_RUN.sub(lambda match: self._segment_han_run(match[0]), value)
        with self._lock:
            if self._mapper is None or len(self._token_ids) > _MAX_CACHED_TOKENS:
                self._token_ids = IdMap()
                self._mapper = WordMapper(self.preparation, self._token_ids)
            tokens = list(self._iterate_tokens(value))
            stream = np.array(
                [self._token_ids[token] if isinstance(token, str) else token for token in tokens], np.int32
            )
            self._mapper.analyze_new_tokens()
            word_ids, positions = self._mapper.map_tokens(stream, RuleFunctions())
            words = list(self._mapper.word_ids)
        written = [
            get_surface_form(token, self.preparation) if isinstance(token, str) else "" for token in tokens
        ]
        stops = [*positions[1:].tolist(), len(tokens)]
        return [
            _Unit(words[word_id] if word_id >= 0 else None, PHRASE_SEPARATOR.join(written[start:stop]))
            for word_id, start, stop in zip(word_ids.tolist(), positions.tolist(), stops, strict=True)
        ]

    def _iterate_tokens(self, value: str) -> Iterator[str | int]:
        """Yield the tokens and sentinels of `value`, as the encoder does for a corpus."""
        previous = ""
        for chunk in value.split():
            if previous and self.preparation.split_sentences and text.ends_sentence(previous, chunk):
                yield SENTENCE_END
            # A query may write ME/CFS in lower case, which tokenising would split.
            is_known = not chunk.isalnum() and chunk.islower() and chunk in self.vocabulary
            yield from (
                [chunk] if is_known else (token or GAP for token in self.preparation.split_tokens(chunk))
            )
            previous = chunk
        yield LINE_END

    def _segment_han_run(self, run: str) -> str:
        """Return `run` with a space between its likeliest known words. Unknown stretches stay whole."""
        units, counts = _HAN_UNIT.findall(run), self.han_word_counts

        def find_word(start: int, stop: int) -> str | None:
            word = "".join(units[start:stop])
            return word if word.lower() in counts or word in text.STOP_WORDS or word.isascii() else None

        def get_cost(word: str) -> float:
            return self._log_total - math.log1p(counts.get(word.lower(), 0))

        spans = _find_best_path(len(units), MAX_HAN_WORD_LENGTH, find_word, get_cost)
        return "".join(f" {word} " if word else units[start] for start, word in spans).strip()


def _find_best_path(
    length: int, max_span: int, find_word: Callable[[int, int], str | None], get_cost: Callable[[str], float]
) -> Sequence[tuple[int, str | None]]:
    """Return the (start, word) of each span of the cheapest segmentation. An unknown unit has no word."""
    costs = [0.0]
    choices: list[tuple[int, str | None]] = [(0, None)]
    for stop in range(1, length + 1):
        best_cost = costs[-1] + _UNKNOWN_COST
        best: tuple[int, str | None] = (stop - 1, None)
        for start in range(max(stop - max_span, 0), stop):
            if (word := find_word(start, stop)) and (cost := costs[start] + get_cost(word)) < best_cost:
                best_cost, best = cost, (start, word)
        costs.append(best_cost)
        choices.append(best)
    path = []
    while length:
        path.append(choices[length])
        length = choices[length][0]
    return path[::-1]
