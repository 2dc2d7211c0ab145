"""Work on a stored lexicon: filter its list, check an export, and keep corrected sentences."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from jinlin import words
from jinlin.io.atomic import write_atomically
from jinlin.io.documents import read_texts
from jinlin.io.locks import lock_directory
from jinlin.io.text import read_lines
from jinlin.places.normalization.text import normalize_text
from jinlin.services.errors import attribute_errors
from jinlin.services.workspace import Workspace
from jinlin.words import Lexicon

CORRECTIONS_FILE = "corrections.txt"
HISTOGRAM_BIN_COUNT = 30
MAX_CHECKED_LINES = 3000
MAX_CHECKED_CHARACTERS = 100_000


class Histogram(NamedTuple):
    """The distribution of one measure. Bin i starts at `edges[i]`, and `heights` are from 0 to 1."""

    edges: list[float]
    heights: list[float]

    def find_bin(self, value: float) -> int:
        return max(int(np.searchsorted(self.edges, value, "right")) - 1, 0)


class WordFilter(NamedTuple):
    """Which words to list.

    Attributes:
        known: The workspace name of a dictionary whose words are left out.
        decision: `accept`, `reject` or `undecided`; empty for any.
        thresholds: The `min_*` arguments of `Lexicon.select`.
    """

    containing: str
    known: str
    kind: str
    decision: str
    thresholds: Mapping[str, float]


def select_words(
    workspace: Workspace, lexicon: Lexicon, word_filter: WordFilter, for_export: bool = False
) -> pl.DataFrame:
    """Return the rows of `lexicon` that pass `word_filter`. `for_export` is as in `Lexicon.select`.

    Raises:
        InputError: The known dictionary cannot be read, or the filter is invalid.
    """
    with attribute_errors("known"):
        known = _read_known_words(*_stat_input(workspace, word_filter.known)) if word_filter.known else None
    options: Any = {
        **word_filter.thresholds,
        "decision": word_filter.decision or (None if for_export else "any"),
    }
    rows = lexicon.select(known=known, kinds=word_filter.kind or (), for_export=for_export, **options)
    listed_words, keys = _build_search_keys(lexicon)  # The first view builds them, before anyone types.
    if word_filter.containing:
        query = normalize_text(pl.Series([word_filter.containing])).item() or word_filter.containing
        return rows.filter(
            pl.col("word").is_in(listed_words.filter(keys.str.contains(query, literal=True)).implode())
        )
    return rows


@lru_cache(4)
def _build_search_keys(lexicon: Lexicon) -> tuple[pl.Series, pl.Series]:
    """Return the words, and the same in one width, case and script, so that 高老庄 finds 高老莊."""
    listed_words = lexicon.table["word"]
    return listed_words, normalize_text(listed_words)


@lru_cache(4)
def compute_histograms(lexicon: Lexicon) -> dict[str, Histogram]:
    """Return the histogram of the measure behind each threshold of `Lexicon.select`."""
    measures = lexicon.table.select(
        min_uses="uses",
        min_count="frequent",
        min_entropy=pl.min_horizontal("entropy_left", "entropy_right"),
        min_solidity="solid_degree",
    )
    return {
        column.name: _compute_histogram(column, is_logarithmic=column.name != "min_entropy")
        for column in measures
    }


def check_entries(workspace: Workspace, entries: list[str], text_name: str, field: str | None) -> Any:
    """Cut the first lines of the workspace's file `text_name` with jieba, without and with `entries`.

    Raises:
        InputError: The text cannot be read, or jieba is not installed.
    """
    block = next(read_texts(workspace.resolve_input(text_name), field=field), "")
    lines = block[:MAX_CHECKED_CHARACTERS].splitlines()[:MAX_CHECKED_LINES]
    return _check_lines(tuple(entries), tuple(lines))


@lru_cache(16)
def explain_word(lexicon: Lexicon, word: str) -> Any:
    """Return `lexicon.why(word)`, cached, since most changes of a filter keep the selected word."""
    return lexicon.why(word)


@lru_cache(2)
def compare_lexicons(old: Lexicon, new: Lexicon) -> pl.DataFrame:
    """Return `words.compare(old, new)`, cached."""
    return words.compare(old, new)


def read_corrections(directory: Path) -> list[str]:
    """Return the corrected sentences of the lexicon in `directory`, with spaces between their words."""
    path = directory / CORRECTIONS_FILE
    return [line for line in read_lines(path) if line.strip()] if path.is_file() else []


def update_correction(directory: Path, sentence: str, is_kept: bool) -> None:
    """Remove any correction with the characters of `sentence`, and if `is_kept`, append `sentence`."""
    tokens = sentence.split()
    with lock_directory(directory):
        lines = [line for line in read_corrections(directory) if "".join(line.split()) != "".join(tokens)]
        lines += [" ".join(tokens)] if is_kept and tokens else []
        with write_atomically(directory / CORRECTIONS_FILE) as temporary_path:
            temporary_path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _stat_input(workspace: Workspace, name: str) -> tuple[Path, int]:
    path = workspace.resolve_input(name)
    return path, path.stat().st_mtime_ns


@lru_cache(2)
def _read_known_words(path: Path, modification_time: int) -> Any:
    return words.read_known_words(path)


@lru_cache(2)
def _check_lines(entries: tuple[str, ...], lines: tuple[str, ...]) -> Any:
    return words.check_export(list(entries), iter(lines), threads=1)


def _compute_histogram(column: pl.Series, is_logarithmic: bool) -> Histogram:
    values = column.fill_null(0).to_numpy()
    maximum = max(float(np.quantile(values, 0.999)) if len(values) else 0, 2)
    if is_logarithmic:
        steps = np.maximum(
            np.geomspace(1, maximum, HISTOGRAM_BIN_COUNT - 1).round(), np.arange(1, HISTOGRAM_BIN_COUNT)
        )
    else:
        steps = np.linspace(0, maximum, HISTOGRAM_BIN_COUNT)[1:].round(2)
    edges = np.append(0, steps)
    bins = np.maximum(np.searchsorted(edges, values, "right") - 1, 0)
    heights = np.sqrt(np.bincount(bins, minlength=HISTOGRAM_BIN_COUNT))
    return Histogram(
        [int(edge) if edge.is_integer() else edge for edge in edges.tolist()],
        (heights / max(heights.max(), 1)).round(3).tolist(),
    )
