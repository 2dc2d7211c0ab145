"""A ranked list of words, and a tokenizer."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, cast, overload

from jinlin.artifacts.artifact import make_missing_corpus_error
from jinlin.artifacts.schemas.words import Metadata
from jinlin.core.arrays import UInt32Array
from jinlin.core.errors import InputError
from jinlin.core.validation import NonNegativeInt, validate_value
from jinlin.io.documents import TextSource, read_texts
from jinlin.io.paths import PathLike
from jinlin.words import decisions as decision_store
from jinlin.words.alphabet import fold_word
from jinlin.words.dictionary import (
    KnownWords,
    WordList,
    read_dictionary,
    read_known_words,
    separate_removed_words,
    validate_word,
)
from jinlin.words.segmentation.streaming import segment_stream
from jinlin.words.storage import LexiconParts, deserialize_entries, load_parts, save_parts, serialize_entries
from jinlin.words.table import COLUMNS, apply_edits, build_dictionary_rows

if TYPE_CHECKING:
    import polars as pl

    from jinlin.words.explanation import WordExplanation
    from jinlin.words.keywords import KeywordExtractor
    from jinlin.words.segmentation.segmenter import Segmenter, Token

Value = TypeVar("Value")
Mode = Literal["default", "search"]


class Lexicon:
    """`discover`, `load` and `from_dictionary` return one.

    Any thread may call any method. A pickle or a copy holds the words and the tokenizer, but no source text.
    """

    def __init__(self, parts: LexiconParts, path: Path | None = None) -> None:
        self._parts, self._path = parts, path
        self._lock = RLock()
        self._pending_edits: dict[str, tuple[str, bool]] = {}
        self._edits: dict[str, tuple[str, bool]] = {}
        self._get_original_entries = parts.get_entries
        self._unsaved_decisions: dict[str, bool] = {}
        self._cache: dict[str, Any] = {}

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a saved lexicon.

        Args:
            path: The directory that `save` or `words discover` wrote.

        Returns:
            The lexicon. It has examples and can explain words if NAME.corpus is beside `path`.

        Raises:
            InputError: `path` is not a lexicon, or is damaged.
        """
        return cls(load_parts(path), Path(path).absolute())

    @classmethod
    def from_dictionary(cls, dictionary: WordList, *, encoding: str | None = None) -> Self:
        """Build a tokenizer from a dictionary, with no text to learn from.

        Args:
            dictionary: A file in jieba's format or with a word a line, an iterable of files and words, or
                words with their counts. A count of 0 removes the word, as in jieba.
            encoding: The files' encoding. Detected by default.

        Returns:
            The lexicon.

        Raises:
            InputError: `dictionary` cannot be read, or holds no words.
        """
        from jinlin.words.segmentation.unigram import build_unigram_segmenter

        counts, removed_words = separate_removed_words(read_dictionary(dictionary, encoding))
        segmenter = build_unigram_segmenter(counts).without_words(removed_words)
        metadata = Metadata(len(counts), characters=0, deduplicated_characters=0, min_count=0, sampled=None)
        return cls(
            LexiconParts(
                metadata, lambda: segmenter, cache(lambda: build_dictionary_rows(counts)), lambda: None
            )
        )

    def save(self, path: PathLike) -> None:
        """Write the lexicon to the directory `path`, and its source text to the sibling NAME.corpus.

        Decisions that are already stored at `path` are kept.

        Raises:
            InputError: `path` cannot be written, or holds something else.
        """
        with self._lock:
            decisions = self.read_decisions()
            save_parts(self.parts, path)
            if decisions:
                decision_store.store_decisions(Path(path), decisions, overwrite=False)
            self._path = Path(path).absolute()

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self):,} words>"

    def __len__(self) -> int:
        return self.parts.get_entries().height

    def __contains__(self, word: object) -> bool:
        if not isinstance(word, str):
            return False
        return fold_word(word) in self._get_cached(
            "keys", lambda: frozenset(map(fold_word, self.table["word"]))
        )

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {
                "metadata": self.metadata,
                "segmenter": self.segmenter,
                "entries": self._get_cached(
                    "serialized", lambda: serialize_entries(self.parts.get_entries())
                ),
                "decisions": self.read_decisions(),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A worker that only cuts never calls polars, whose thread pool can deadlock after a fork.
        get_entries = cache(partial(deserialize_entries, state["entries"]))
        Lexicon.__init__(
            self, LexiconParts(state["metadata"], lambda: state["segmenter"], get_entries, lambda: None)
        )
        self._unsaved_decisions = state["decisions"]
        self._cache["serialized"] = state["entries"]

    @property
    def parts(self) -> LexiconParts:
        """The metadata, segmenter, entries and source text, with every edit applied."""
        if self._pending_edits:
            self._apply_pending_edits()
        return self._parts

    @property
    def metadata(self) -> Metadata:
        """The size of the source text, and the minimum count."""
        return self._parts.metadata

    @property
    def table(self) -> "pl.DataFrame":
        """Every word, best first."""
        return self.parts.get_entries().select(COLUMNS)

    @property
    def segmenter(self) -> "Segmenter":
        """The tokenizer as it is now. Later edits do not change the returned object."""
        return self.parts.get_segmenter()

    @property
    def keyword_extractor(self) -> "KeywordExtractor":
        """The inverse frequencies behind `extract_keywords`."""
        from jinlin.words.keywords import KeywordExtractor

        return self._get_cached("keywords", lambda: KeywordExtractor(self.table))

    @property
    def text(self) -> UInt32Array:
        """The code points of the source text or its sample. Raises `InputError` if it is not available."""
        source = self._parts.get_source()
        if source is None:
            raise make_missing_corpus_error(self._path if self.metadata.characters else None)
        return source.text

    def select(
        self,
        *,
        known: WordList | KnownWords | None = None,
        kinds: str | Iterable[str] = (),
        decision: Literal["accept", "reject", "undecided", "any"] | None = None,
        for_export: bool = False,
        top: int | None = None,
        containing: str = "",
        min_uses: float = 0,
        min_count: float = 0,
        min_entropy: float = 0,
        min_solidity: float = 0,
        min_length: int = 0,
        max_length: int | None = None,
    ) -> "pl.DataFrame":
        """Filter the list. Words are compared without regard to case and width.

        Args:
            known: A file, or an iterable of files and words, to leave out. The rest is then ranked as new
                words, without the kinds phrase, fragment, quantity and latin.
            kinds: The kinds to keep.
            decision: The decision that rows must have. By default, all but the rejected words are kept.
            for_export: Also leave out those four kinds without `known`, and keep every accepted word.
            top: The maximum number of rows.
            containing: A substring of the word.
            min_uses: The minimum of `uses`.
            min_count: The minimum of `frequent`.
            min_entropy: The minimum of both entropies.
            min_solidity: The minimum of `solid_degree`.
            min_length: The minimum number of characters.
            max_length: The maximum number of characters.

        Returns:
            The rows of `table` that pass, best first, with a `decision` column.

        Raises:
            InputError: `known` cannot be read, or an argument is out of range.
        """
        from jinlin.words.selection import EntryRanker, RowFilter

        row_filter = RowFilter(
            known=None if known is None else read_known_words(known),
            kinds=(kinds,) if isinstance(kinds, str) else tuple(kinds or ()),
            decision=decision,
            for_export=for_export,
            top=top,
            containing=containing,
            min_uses=min_uses,
            min_count=min_count,
            min_entropy=min_entropy,
            min_solidity=min_solidity,
            min_length=min_length,
            max_length=max_length,
        )
        ranker = self._get_cached("ranker", lambda: EntryRanker(self.parts.get_entries()))
        return row_filter.select_rows(ranker, self.read_decisions())

    def why(self, word: str) -> "WordExplanation":
        """Return the neighbours and measures of any string `word`, and why it is or is not listed.

        Raises:
            InputError: `word` is empty or too long, or the source text is not available.
        """
        from jinlin.words.explanation import WordExplainer

        return WordExplainer(self.table, self.segmenter, self.text, self.metadata).explain_word(
            validate_word(word)
        )

    def read_decisions(self) -> dict[str, bool]:
        """Return the accepted words as true and the rejected ones as false.

        Raises:
            InputError: The lexicon's decisions.csv cannot be read.
        """
        return decision_store.load_decisions(self._path) if self._path else dict(self._unsaved_decisions)

    def record_decisions(self, decisions: Mapping[str, bool | None]) -> None:
        """Accept or reject words, for `select` and exports. A saved lexicon stores them at once.

        Args:
            decisions: Maps a word to true to accept it, false to reject it, or None to withdraw its decision.

        Raises:
            InputError: A word or a decision is invalid, or decisions.csv cannot be read.
        """
        for decision in decisions.values():
            validate_value("decisions", decision, bool | None)
        with self._lock:
            if self._path:
                decision_store.store_decisions(self._path, decisions)
            else:
                self._unsaved_decisions = decision_store.merge_decisions(self._unsaved_decisions, decisions)

    def add_word(self, word: str) -> None:
        """List `word` and keep it whole in the cut. `save` stores the change.

        Raises:
            InputError: `word` is empty or too long.
        """
        self._queue_edit(word, True)

    def remove_word(self, word: str) -> None:
        """Delete `word` from the list, and split it in the cut. `save` stores the change.

        Raises:
            InputError: `word` is empty or too long.
        """
        self._queue_edit(word, False)

    def cut(self, text: str) -> list[str]:
        """Return the tokens of `text`, whitespace included, so that they join back to it."""
        return self.parts.get_segmenter().segment_text(_require_text(text))

    def cut_for_search(self, text: str) -> list[str]:
        """Return the index terms of `text`: each token after its subwords, with no spaces or punctuation."""
        from jinlin.words.segmentation.search import insert_search_terms

        return insert_search_terms(self.segmenter, _require_text(text)).split()

    def tokenize(self, text: str, mode: Mode = "default") -> "list[Token]":
        """Return the tokens of `cut`, or with `mode="search"` of `cut_for_search`, with offsets in `text`.

        Raises:
            InputError: `mode` is unknown.
        """
        if mode == "default":
            return self.segmenter.tokenize(_require_text(text))
        from jinlin.words.segmentation.search import tokenize_for_search

        validate_value("mode", mode, Mode)
        return tokenize_for_search(self.segmenter, _require_text(text))

    def cut_lines(
        self,
        source: TextSource,
        *,
        mode: Mode = "default",
        field: str | None = None,
        encoding: str | None = None,
        threads: int | None = None,
    ) -> Iterator[bytes]:
        """Cut a stream of any size.

        Args:
            source: A path, paths, or an iterable of strings.
            mode: "search" gives the terms of `cut_for_search`.
            field: The column or JSON field that holds the text.
            encoding: The files' encoding. Detected by default.
            threads: The number of threads. Defaults to every core.

        Returns:
            Blocks of UTF-8 with a line for each line, record or string, and one space between tokens.

        Raises:
            InputError: `source` cannot be read, or an argument is invalid.
        """
        from jinlin.words.segmentation.search import insert_search_terms

        validate_value("mode", mode, Mode)
        texts = read_texts(source, field=field, encoding=encoding, join_lines=True)
        segmenter = self.segmenter
        segment = segmenter.insert_spaces if mode == "default" else partial(insert_search_terms, segmenter)
        return segment_stream(segment, texts, threads)

    @overload
    def extract_keywords(
        self, text: str, top: int | None = 20, *, with_weights: Literal[False] = False
    ) -> list[str]: ...
    @overload
    def extract_keywords(
        self, text: str, top: int | None = 20, *, with_weights: Literal[True]
    ) -> list[tuple[str, float]]: ...
    def extract_keywords(self, text: str, top: int | None = 20, *, with_weights: bool = False) -> list[Any]:
        """Rank the words of `text` by TF-IDF, with the frequencies of the lexicon's own corpus.

        Args:
            text: One document.
            top: The maximum number of keywords. None gives all.
            with_weights: Return (word, weight) pairs.

        Returns:
            The keywords, best first.

        Raises:
            InputError: `top` is negative.
        """
        validate_value("top", top, NonNegativeInt | None)
        keywords = self.keyword_extractor.rank_tokens(self.cut(text))[:top]
        return keywords if with_weights else [word for word, _ in keywords]

    def _get_cached(self, name: str, compute: Callable[[], Value]) -> Value:
        """Return a value that is derived from the table, and valid until the next edit."""
        with self._lock:
            if name not in self._cache:
                self._cache[name] = compute()
            return cast(Value, self._cache[name])

    def _queue_edit(self, word: str, is_added: bool) -> None:
        """Edits wait for the next use, so that a loop of them rebuilds the hash table once."""
        word = validate_word(word)
        with self._lock:
            self._pending_edits[fold_word(word)] = word, is_added
            self._cache = {}

    def _apply_pending_edits(self) -> None:
        with self._lock:
            if not self._pending_edits:
                return
            edits = dict(self._pending_edits.values())
            self._edits |= self._pending_edits
            all_edits, get_original_entries = dict(self._edits.values()), self._get_original_entries
            segmenter = self._parts.get_segmenter()
            if removed := [word for word, is_added in edits.items() if not is_added]:
                segmenter = segmenter.without_words(removed)
            segmenter = segmenter.with_user_words(word for word, is_added in edits.items() if is_added)
            get_entries = cache(lambda: apply_edits(get_original_entries(), all_edits))
            self._parts = replace(self._parts, get_segmenter=lambda: segmenter, get_entries=get_entries)
            self._pending_edits = {}


def _require_text(text: str) -> str:
    if not isinstance(text, str):
        raise InputError("A {type} is not text", "Give one string.", type=type(text).__name__)
    return text


load = Lexicon.load
