"""A lexicon as the tokenizer of a spaCy pipeline."""

from typing import Any

from jinlin.words.lexicon import Lexicon


class SpacyTokenizer:
    """Assign one to `nlp.tokenizer`. A `Doc` then reproduces its text exactly.

    Args:
        lexicon: The lexicon that cuts the text.
        vocab: The pipeline's `nlp.vocab`.
    """

    def __init__(self, lexicon: Lexicon, vocab: Any) -> None:
        self.lexicon, self.vocab = lexicon, vocab

    def __call__(self, text: str) -> Any:
        from spacy.tokens import Doc
        from spacy.util import get_words_and_spaces

        words, spaces = get_words_and_spaces(self.lexicon.cut(text), text)
        return Doc(self.vocab, words=words, spaces=spaces)
