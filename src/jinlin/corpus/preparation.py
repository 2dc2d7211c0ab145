"""The preprocessing settings. A model stores them, and prepares queries in the same way."""

from dataclasses import dataclass
from typing import Literal, Self

from jinlin import text
from jinlin.artifacts.schemas.vectors_corpus import StoredPreparation
from jinlin.core.validation import validate_fields

CONNECTOR = "of"
"""The only stop word that may occur inside a learned phrase."""
PHRASE_SEPARATOR = "_"
MAX_TOKEN_LENGTH = 100


@dataclass(frozen=True)
class Preparation:
    """The steps that convert text into words.

    Attributes:
        tokenize: Separate words from punctuation. If false, a token is any run between whitespace.
        split_sentences: Keep each context window inside one sentence.
        lowercase: Convert words to lower case.
        drop_stop_words: Omit function words that are not part of a term.
        drop_numbers: Omit numbers that are not part of a term.
        lemmatize: Reduce inflected words, other than names, to their dictionary form.
        phrases: Join learned phrases and designators into single words.
        version: The version of the rules. Models stored in format 1 have version 1, which ignores context.
    """

    tokenize: bool = True
    split_sentences: bool = True
    lowercase: bool = True
    drop_stop_words: bool = True
    drop_numbers: bool = True
    lemmatize: bool = True
    phrases: bool = True
    version: Literal[1, 2] = 2

    def __post_init__(self) -> None:
        validate_fields(self)

    @classmethod
    def none(cls) -> Self:
        """Return the settings for tokenised text, which is only split on whitespace."""
        return cls(False, False, False, False, False, False, False)

    @classmethod
    def from_stored(cls, stored: StoredPreparation) -> Self:
        return cls(
            tokenize=stored.tokenize,
            split_sentences=stored.split_sentences,
            lowercase=stored.lowercase,
            drop_stop_words=stored.drop_stop_words,
            drop_numbers=stored.drop_numbers,
            lemmatize=stored.lemmatize,
            phrases=stored.phrases,
            version=stored.version,
        )

    def to_stored(self) -> StoredPreparation:
        return StoredPreparation(
            tokenize=self.tokenize,
            split_sentences=self.split_sentences,
            lowercase=self.lowercase,
            drop_stop_words=self.drop_stop_words,
            drop_numbers=self.drop_numbers,
            lemmatize=self.lemmatize,
            phrases=self.phrases,
            version=self.version,
        )

    @property
    def changes_tokens(self) -> bool:
        """Whether any step alters, drops or joins tokens."""
        steps = self.tokenize, self.lowercase, self.drop_stop_words, self.drop_numbers, self.lemmatize
        return any(steps) or self.phrases

    def split_tokens(self, chunk: str) -> list[str | None]:
        """Return the tokens of `chunk` as written, with None for punctuation, which no phrase may cross."""
        if chunk.isalnum():
            return [chunk]
        if not self.tokenize:
            return list(chunk.split())
        if tokens := text.split_enclosed_word(chunk):
            return tokens
        tokens = []
        offset = 0
        for match in (text.TOKEN if self.version > 1 else text.BASIC_TOKEN).finditer(chunk):
            if chunk[offset : match.start()].strip():
                tokens.append(None)
            tokens.append(match[0])
            offset = match.end()
        return [*tokens, None] if chunk[offset:].strip() else tokens

    def normalize_token(self, token: str, *, keep_possessive: bool = False) -> str:
        return text.normalize_token(token, keep_possessive=keep_possessive) if self.tokenize else token

    def lemmatize_token(self, token: str) -> str:
        return text.lemmatize(token, check_verbs=self.version > 1) if self.lemmatize else token

    def convert_case(self, token: str) -> str:
        return token.lower() if self.lowercase else token

    def prepare_token(self, token: str) -> str | None:
        """Return the word for `token` when its context does not matter, or None if it is dropped."""
        return self.prepare_normalized_token(self.normalize_token(token))

    def prepare_normalized_token(self, token: str) -> str | None:
        """Return `prepare_token` of a `token` that is already normalised."""
        if self.tokenize and not 0 < len(token) <= MAX_TOKEN_LENGTH:
            return None
        if self.drop_numbers and text.is_number(token):
            return None
        if self.drop_stop_words and text.is_stop_word(token):
            return CONNECTOR if token.lower() == CONNECTOR else None
        return self.convert_case(self.lemmatize_token(token))
