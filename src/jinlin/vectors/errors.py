"""The error for a term that has no vector, and its explanation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from jinlin import text
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.corpus.tokenizer import Tokenizer

if TYPE_CHECKING:
    from jinlin.corpus import Corpus


class UnknownTermError(InputError, KeyError):
    """A term has no vector. `suggestions` holds the words of the model with a similar spelling."""

    suggestions: Sequence[str] = ()


def explain_unknown_word(
    word: str, query: str, tokenizer: Tokenizer, corpus: "Corpus | None"
) -> UnknownTermError:
    """Return the error for `word`, which is `query` or a part of it, and has no vector."""
    is_whole = word.lower() == query.strip().lower()
    name = (
        Message("{query!r}", query=query)
        if is_whole
        else Message("{word!r} in {query!r}", word=word, query=query)
    )
    preparation = tokenizer.preparation
    if preparation.drop_stop_words and text.is_stop_word(word):
        return UnknownTermError(
            "{name} is a stop word, so it has no vector",
            "List the term in {@terms} when you train, or turn {@drop_stop_words} off.",
            name=name,
        )
    if preparation.drop_numbers and word and text.is_number(word):
        return UnknownTermError(
            "{name} has no letter, so it has no vector",
            "List the term in {@terms} when you train, or turn {@drop_numbers} off.",
            name=name,
        )
    spellings = list(tokenizer.iterate_spellings(word))
    suggestions = tokenizer.vocabulary.find_similar_spellings(spellings[-1] or word.lower())
    remedy = (
        Message("Did you mean: {words}?", words=suggestions) if suggestions else Message("Try another word.")
    )
    error = UnknownTermError("{name} is not in the vocabulary", remedy, name=name)
    if corpus is not None and (indices := corpus.words.get_indices([*spellings, *corpus.tokenize(word)])):
        count = corpus.words.counts[indices[0]]
        if 0 < count < corpus.min_count:
            error = UnknownTermError(
                "{name} is too rare for a vector: its count is {count}, and {minimum} is needed",
                remedy,
                name=name,
                count=count,
                minimum=corpus.min_count,
            )
    error.suggestions = suggestions
    return error
