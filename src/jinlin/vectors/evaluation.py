"""Score vectors against human-rated word pairs, and against analogies."""

from contextlib import suppress
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from jinlin.core.errors import InputError
from jinlin.io.paths import PathLike
from jinlin.io.text import read_lines
from jinlin.vectors.neighbors import normalize_rows
from jinlin.vectors.vector_space import VectorSpace


@dataclass(frozen=True)
class Evaluation:
    file: str
    measure: str
    """`Spearman` for rated pairs, `accuracy` for analogies."""
    score: float
    covered: int
    """The number of items whose words all have vectors. Only these are scored."""
    items: int


def evaluate(space: VectorSpace, path: PathLike, *, encoding: str | None = None) -> Evaluation:
    """Score a model on one file.

    Args:
        space: The model.
        path: A file whose lines have two words and a rating, or the four words of an analogy.
        encoding: The file's encoding. Detected by default.

    Returns:
        The score, and how many of the file's items it covers.

    Raises:
        InputError: The file has no items, or the model covers too few.
    """
    lines = [text for line in read_lines(path, encoding) if (text := line.strip()) and text[0] not in ":#"]
    pairs = [pair for line in lines if (pair := _parse_pair(line))]
    is_rated = 2 * len(pairs) > len(lines)
    if is_rated:
        items = [[first, second] for first, second, _ in pairs]
    else:
        items = [words for line in lines if len(words := line.split()) == 4]
    if not items:
        raise InputError(
            "{path} holds neither rated pairs nor analogies",
            "Write two words and a number, or four words.",
            path=path,
        )
    word_rows = {word: space.get_row(word) for word in set().union(*items) if word in space}
    covered = [index for index, item in enumerate(items) if all(word in word_rows for word in item)]
    if len(covered) < 1 + is_rated:
        raise InputError(
            "The model has vectors for only {count} items of {path}",
            "Try a file in its language.",
            count=len(covered),
            path=path,
        )
    rows = np.array([[word_rows[word] for word in items[index]] for index in covered])
    if is_rated:
        from scipy.stats import spearmanr

        cosines = (space.get_unit_vectors(rows[:, 0]) * space.get_unit_vectors(rows[:, 1])).sum(axis=1)
        score = spearmanr(cosines, [pairs[index][2] for index in covered]).statistic
    else:
        a, b, c = map(space.get_unit_vectors, rows[:, :3].T)
        answers, _ = space.find_nearest(normalize_rows(b - a + c), rows[:, :3], 1)
        score = (answers == rows[:, 3:]).sum() / len(rows)
    return Evaluation(
        str(path), "Spearman" if is_rated else "accuracy", float(score), len(covered), len(items)
    )


def _parse_pair(line: str) -> tuple[str, str, float] | None:
    for separator in ("\t", ";", ",", None):
        fields = [field.strip(' "') for field in line.split(separator)]
        if len(fields) == 3:
            with suppress(ValueError):
                rating = float(normalize("NFKC", fields[2]).replace(",", "."))
                return (fields[0], fields[1], rating) if np.isfinite(rating) else None
    return None
