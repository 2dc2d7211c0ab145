"""Score a segmentation against gold text."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from jinlin.io.documents import TextSource
from jinlin.words.gold import read_gold_sentences
from jinlin.words.lexicon import Lexicon


@dataclass(frozen=True)
class Evaluation:
    """Scores from 0 to 1 over exact word spans, punctuation included."""

    precision: float
    recall: float
    f1: float
    gold_words: int


def evaluate(lexicon: Lexicon, gold: TextSource, *, encoding: str | None = None) -> Evaluation:
    """Score the segmentation of `lexicon`.

    Args:
        lexicon: The lexicon to score.
        gold: Files or strings with a sentence a line, and spaces between the words.
        encoding: The files' encoding. Detected by default.

    Returns:
        The precision, recall and F1.

    Raises:
        InputError: `gold` cannot be read, or is not segmented.
    """
    sentences = read_gold_sentences(gold, encoding)
    expected = _compute_spans([word for sentence in sentences for word in sentence])
    predicted = _compute_spans(b"".join(lexicon.cut_lines(map("".join, sentences))).decode().split())
    correct_count = len(expected & predicted)
    return Evaluation(
        precision=correct_count / len(predicted),
        recall=correct_count / len(expected),
        f1=2 * correct_count / (len(predicted) + len(expected)),
        gold_words=len(expected),
    )


def _compute_spans(words: list[str]) -> set[tuple[int, int]]:
    return set(pairwise(accumulate(map(len, words), initial=0)))
