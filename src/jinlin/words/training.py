"""Teach a lexicon the user's own segmentation standard."""

from dataclasses import replace

from jinlin.core.errors import InputError
from jinlin.io.documents import TextSource
from jinlin.words.gold import read_gold_sentences
from jinlin.words.lexicon import Lexicon
from jinlin.words.segmentation.tagger_training import fit_tagger

MAX_GOLD_CHARACTERS = 30_000_000


def train(lexicon: Lexicon, gold: TextSource, *, encoding: str | None = None) -> Lexicon:
    """Learn to cut text as `gold` is cut, on top of the lexicon's own segmentation.

    Args:
        lexicon: The starting point, which is not modified. If it is trained already, training continues.
        gold: Files or strings with a sentence a line, and spaces between the words.
        encoding: The files' encoding. Detected by default.

    Returns:
        A lexicon with the same list and the new cut. Words that the user added or removed still win.

    Raises:
        InputError: `gold` cannot be read, is not segmented, or is over `MAX_GOLD_CHARACTERS`.
    """
    sentences = read_gold_sentences(gold, encoding)
    character_count = sum(len(word) for words in sentences for word in words)
    if character_count > MAX_GOLD_CHARACTERS:
        raise InputError(
            "{@gold} has {count:,} characters, over the limit of {limit:,}",
            "Train on one part, and then train the result on the next.",
            count=character_count,
            limit=MAX_GOLD_CHARACTERS,
        )
    base = replace(lexicon.segmenter, tagger=None)
    segmenter = replace(base, tagger=fit_tagger(sentences, base.find_boundaries, lexicon.segmenter.tagger))
    trained = Lexicon(replace(lexicon.parts, get_segmenter=lambda: segmenter))
    trained.record_decisions(lexicon.read_decisions())
    return trained
