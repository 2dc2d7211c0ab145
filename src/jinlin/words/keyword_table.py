"""The keywords of many documents, as a table."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Literal

import polars as pl

from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.io.documents import TextSource, split_source
from jinlin.words.lexicon import Lexicon

_SCHEMA = {"file": pl.String, "line": pl.Int64, "word": pl.String, "weight": pl.Float64}


@validate_arguments
def tabulate_keywords(
    lexicon: Lexicon,
    source: TextSource,
    *,
    per: Literal["file", "line"] = "file",
    top: PositiveInt = 20,
    field: str | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Extract the keywords of each document, as `Lexicon.extract_keywords` does.

    Args:
        lexicon: Cuts the text, and gives the frequencies.
        source: A path, paths, or an iterable of strings.
        per: What a document is: a whole file, or each line or record.
        top: The maximum number of keywords of a document.
        field: The column or JSON field that holds the text.
        encoding: The files' encoding. Detected by default.

    Returns:
        `word` and `weight`, best first, after the `file` and, for `per="line"`, the `line` from 1.

    Raises:
        InputError: `source` cannot be read, or an argument is invalid.
    """
    files, strings = split_source(source)
    frames = []
    inputs: list[Path | None] = [*files] or [None]
    for file in inputs:
        lines = _decode_lines(lexicon.cut_lines(file or iter(strings), field=field, encoding=encoding))
        token_lists = map(str.split, lines)
        documents: Iterable[Iterable[str]] = (
            token_lists if per == "line" else [chain.from_iterable(token_lists)]
        )
        rows = [
            (file and str(file), number, word, round(weight, 4))
            for number, tokens in enumerate(documents, 1)
            for word, weight in lexicon.keyword_extractor.rank_tokens(tokens)[:top]
        ]
        frames.append(pl.DataFrame(rows, _SCHEMA, orient="row"))
    return pl.concat(frames).drop([] if per == "line" else ["line"])


def _decode_lines(blocks: Iterable[bytes]) -> Iterator[str]:
    unfinished = ""
    for block in blocks:
        *lines, unfinished = (unfinished + block.decode()).split("\n")
        yield from lines
