"""Convert a stream of token ids into a stream of word ids: lemmas, stop words, designators and terms."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from jinlin import text
from jinlin.core.arrays import BoolArray, Int32Array, Int64Array, UInt8Array
from jinlin.corpus import context_rules
from jinlin.corpus.context_rules import COORDINATED, COORDINATED_HEAD_DISTANCE, DESIGNATOR, TermTrie
from jinlin.corpus.ids import IdMap
from jinlin.corpus.preparation import MAX_TOKEN_LENGTH, PHRASE_SEPARATOR, Preparation
from jinlin.corpus.sentinels import GAP, SENTINELS
from jinlin.text.terminology import FIXED_TERMS

_GAP_KEY = " "


class RuleFunctions(NamedTuple):
    """The loops of `context_rules`, interpreted by default."""

    assign_roles: Callable[[Int32Array, Int32Array], UInt8Array] = context_rules.assign_roles
    match_terms: Callable[[Int32Array, Int32Array, TermTrie], Int64Array] = context_rules.match_terms


class WordStream(NamedTuple):
    """Word ids and sentinels, each with the index of its first token in the token stream."""

    words: Int32Array
    positions: Int32Array


class _Term(NamedTuple):
    name: str | None
    """None for a stop phrase."""
    is_joined: bool


class WordMapper:
    """Maps tokens to words, and assigns the word ids.

    Args:
        preparation: The steps to apply.
        token_ids: The ids of the tokens as written. It may grow between calls.
        terms: Terms that become one word each, under the name given.
        stop_words: Further words and phrases to drop.
        phrases: An earlier model's phrases, which are joined like `terms` but only as they were learned.
    """

    def __init__(
        self,
        preparation: Preparation,
        token_ids: dict[str, int],
        terms: Iterable[str] = (),
        stop_words: Iterable[str] = (),
        phrases: Iterable[str] = (),
    ) -> None:
        self.preparation = preparation
        self.word_ids = IdMap()
        self.term_names: set[str] = set()
        self._token_ids = token_ids
        self._uses_context = preparation.version > 1 and preparation.tokenize
        self._single_words: dict[str, str | None] = {}
        terms_by_keys: dict[tuple[str, ...], _Term] = {}
        for term in FIXED_TERMS if self._uses_context else ():
            tokens = self._split_term(term)
            terms_by_keys[self._get_keys(tokens)] = _Term(self._join_tokens(tokens), preparation.phrases)
        for phrase in phrases:
            tokens = self._split_term(phrase.replace(PHRASE_SEPARATOR, " "))
            if len(tokens) > 1:
                self.term_names.add(phrase)
                terms_by_keys[self._get_keys(tokens)] = _Term(phrase, True)
        for word in stop_words:
            terms_by_keys.update(self._register_term(word, is_dropped=True))
        for term in terms:
            terms_by_keys.update(self._register_term(term, is_dropped=False))
        self._terms = list(terms_by_keys.values())
        self._key_ids, self._trie = _build_trie(list(terms_by_keys))
        self._columns = {name: array("i") for name in ("plain", "flags", "keys")}
        self._normalized: list[str] = []
        self.surface_forms: list[str] = []
        """`get_surface_form` of each token that has been mapped."""
        self._tables: dict[str, Int32Array] = {}

    @property
    def plain_words(self) -> Int32Array:
        """The word id of each token when its context does not matter, followed by the sentinels."""
        return self._tables["plain"]

    def map_tokens(
        self, stream: Int32Array, functions: RuleFunctions, word_ids: dict[str, int] | None = None
    ) -> WordStream:
        """Return the words of `stream`, which ends with a sentinel. Dropped tokens become `GAP`.

        New words get their ids from `word_ids` if it is given, and then the mapper does not change.
        """
        word_ids = self.word_ids if word_ids is None else word_ids
        words, is_kept = self.plain_words[stream], np.ones(len(stream), np.bool_)
        matches = functions.match_terms(stream, self._tables["keys"], self._trie)
        if self._uses_context:
            roles = functions.assign_roles(stream, self._tables["flags"])
            for start, stop, index in matches.tolist():
                roles[start:stop] = not self._terms[index].is_joined
                if roles[stop] == DESIGNATOR:
                    roles[stop] = context_rules.LITERAL
            self._apply_roles(stream, roles, words, is_kept, word_ids)
        for start, stop, index in matches.tolist():
            name, is_joined = self._terms[index]
            if is_joined:
                words[start] = GAP if name is None else word_ids[name]
                is_kept[start + 1 : stop] = False
        return WordStream(words[is_kept], np.arange(len(stream), dtype=np.int32)[is_kept])

    def _apply_roles(
        self,
        stream: Int32Array,
        roles: UInt8Array,
        words: Int32Array,
        is_kept: BoolArray,
        word_ids: dict[str, int],
    ) -> None:
        positions = np.flatnonzero(roles)
        tokens, inverse = np.unique(stream[positions], return_inverse=True)
        literals = [self._get_literal(token) if token >= 0 else None for token in tokens.tolist()]
        words[positions] = np.array([word_ids[word] if word else GAP for word in literals], np.int32)[inverse]
        if not self.preparation.phrases:
            return
        designators = positions[roles[positions] >= DESIGNATOR]
        is_coordinated = roles[designators] == COORDINATED
        heads = designators - np.where(is_coordinated, COORDINATED_HEAD_DISTANCE, 1)
        is_valid = (self.plain_words[stream[heads]] >= 0) & (words[designators] >= 0)
        designators, heads, is_coordinated = designators[is_valid], heads[is_valid], is_coordinated[is_valid]
        pairs, inverse = np.unique(
            stream[heads].astype(np.int64) << 32 | stream[designators], return_inverse=True
        )
        names = [self._join_designator(pair >> 32, pair & 0xFFFFFFFF) for pair in pairs.tolist()]
        targets = np.where(is_coordinated, designators, heads)
        words[targets] = np.array([word_ids[name] for name in names], np.int32)[inverse]
        is_kept[designators[~is_coordinated]] = False

    def _join_designator(self, head: int, designator: int) -> str:
        lemma = self.preparation.prepare_normalized_token(self._normalized[head]) or self._get_literal(head)
        return f"{lemma}{PHRASE_SEPARATOR}{self._get_literal(designator)}"

    def analyze_new_tokens(self) -> None:
        """Extend the tables to the tokens that have been added. `map_tokens` needs this first."""
        if self._tables and len(self._normalized) == len(self._token_ids):
            return
        for token in islice(self._token_ids, len(self._normalized), None):
            self._analyze_token(token)
        sentinel_rows = {
            "plain": SENTINELS,
            "flags": [0] * len(SENTINELS),
            "keys": [self._key_ids.get(_GAP_KEY, 0) * (sentinel == GAP) for sentinel in SENTINELS],
        }
        self._tables = {
            name: np.concatenate([self._columns[name], rows]).astype(np.int32)
            for name, rows in sentinel_rows.items()
        }

    def _analyze_token(self, token: str) -> None:
        preparation = self.preparation
        normalized = preparation.normalize_token(token)
        word = preparation.prepare_normalized_token(normalized)
        key = word if word and normalized.islower() else self._get_key(normalized)
        if self._single_words:
            word = self._find_single_word(normalized, key, word)
        is_possessive = normalized != token and text.is_possessive(token)
        flags = 0
        if self._uses_context and 0 < len(normalized) <= MAX_TOKEN_LENGTH and token[-1] != "%":
            flags = context_rules.compute_flags(normalized, key, is_possessive)
        self._columns["plain"].append(self.word_ids[word] if word else GAP)
        self._columns["flags"].append(flags)
        self._columns["keys"].append(self._key_ids.get(key, 0))
        self._normalized.append(normalized)
        self.surface_forms.append(
            get_surface_form(token, preparation) if is_possessive else preparation.convert_case(normalized)
        )

    def _find_single_word(self, normalized: str, key: str, default: str | None) -> str | None:
        """Return the user's term for a token, None for the user's stop word, and otherwise `default`."""
        for spelling in (normalized, normalized.lower()):
            if spelling in self._single_words:
                return self._single_words[spelling]
        return None if self._single_words.get(key, key) is None else default

    def _get_literal(self, token_id: int) -> str | None:
        """Return the word for a token that is neither dropped nor lemmatised."""
        normalized = self._normalized[token_id]
        singular = text.strip_acronym_plural(normalized) if self.preparation.lemmatize else normalized
        literal = self.preparation.convert_case(singular)
        return (
            self._find_single_word(normalized, self._get_key(normalized), literal)
            if self._single_words
            else literal
        )

    def _get_key(self, normalized: str) -> str:
        """Return the form in which a token is compared with the words of a term."""
        return self.preparation.lemmatize_token(normalized.lower())

    def _get_keys(self, tokens: list[str | None]) -> tuple[str, ...]:
        return tuple(
            self._get_key(self.preparation.normalize_token(token)) if token else _GAP_KEY for token in tokens
        )

    def _split_term(self, term: str) -> list[str | None]:
        tokens = [token for chunk in term.split() for token in self.preparation.split_tokens(chunk)]
        indices = [index for index, token in enumerate(tokens) if token]
        return tokens[indices[0] : indices[-1] + 1] if indices else []

    def _join_tokens(self, tokens: list[str | None]) -> str:
        return PHRASE_SEPARATOR.join(get_surface_form(token, self.preparation) for token in tokens if token)

    def _register_term(self, term: str, is_dropped: bool) -> Iterator[tuple[tuple[str, ...], _Term]]:
        """Record `term` if it is one token, and yield its spellings of several, with and without hyphens."""
        name = None if is_dropped else self._join_tokens(self._split_term(term))
        if name:
            self.term_names.add(name)
        spaced = " ".join(term.replace(PHRASE_SEPARATOR, " ").split())
        variants = (spaced.replace("-", " "), spaced.replace(" ", "-")) if self.preparation.tokenize else ()
        for spelling in (*variants, spaced, term):
            tokens = self._split_term(spelling)
            if len(tokens) > 1:
                yield self._get_keys(tokens), _Term(name, True)
            elif tokens:
                token = self.preparation.normalize_token(tokens[0] or "")
                # The gene WAS must not protect the verb.
                is_case_sensitive = token.lower() in text.STOP_WORDS
                self._single_words[token if is_case_sensitive else token.lower()] = name


def get_surface_form(token: str, preparation: Preparation) -> str:
    """Return `token` as it is shown inside a phrase: normalised, but still inflected."""
    return preparation.convert_case(preparation.normalize_token(token, keep_possessive=True))


def _build_trie(terms: list[tuple[str, ...]]) -> tuple[dict[str, int], TermTrie]:
    """Return the id of each key, from 1, and the trie of `terms`."""
    key_ids: dict[str, int] = {}
    children = {-1: 0}  # A placeholder edge keeps the arrays non-empty.
    term_indices = [-1]
    for index, keys in enumerate(terms):
        node = 0
        for key in keys:
            node = children.setdefault(
                node << 32 | key_ids.setdefault(key, len(key_ids) + 1), len(term_indices)
            )
            if node == len(term_indices):
                term_indices.append(-1)
        term_indices[node] = index
    edges = sorted(children)
    root_children = [children.get(key_id, 0) for key_id in range(len(key_ids) + 1)]
    columns = edges, [children[edge] for edge in edges], term_indices, root_children
    return key_ids, TermTrie(*(np.array(column, np.int64) for column in columns))
