"""Read any input as blocks of whole records."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from jinlin import pubmed
from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.messages import Parameter
from jinlin.corpus.preparation import PHRASE_SEPARATOR
from jinlin.corpus.records import TextBlock, encode_article
from jinlin.io.chunking import batch_by_size, chunk_text
from jinlin.io.documents import TextSource, read_texts, split_source
from jinlin.io.paths import PathLike, is_path
from jinlin.io.text import BLOCK_BYTES

Source = TextSource | Iterable[Sequence[str]] | Iterable[pubmed.Article]
WordList = PathLike | Iterable[PathLike]


class ReadOptions(NamedTuple):
    field: str | None = None
    encoding: str | None = None
    years: tuple[int, int] | None = None
    threads: int | None = None
    scheduler: str | None = None


class OpenSource(NamedTuple):
    files: list[Path]
    blocks: Iterator[TextBlock]
    is_tokenized: bool = False
    """Whether the source consists of lists of tokens."""


def open_source(source: Source, options: ReadOptions) -> OpenSource:
    """Identify the kind of `source`, and start reading it.

    Raises:
        InputError: A file is missing, or one of `options` does not apply to this kind of source.
    """
    first = None
    if not is_path(source) and not hasattr(source, "columns"):
        items: Iterator[Any] = iter(source)  # type: ignore[arg-type]
        first = next(items, "")
        source = source if isinstance(source, list | tuple) else chain([first], items)
    rows: Any = source
    if isinstance(first, pubmed.Article):
        _refuse_options(options, "field", "encoding")
        return OpenSource([], _batch_articles(_select_years(rows, options.years)))
    if isinstance(first, list | tuple):
        _refuse_options(options, "field", "encoding", "years")
        return OpenSource([], _batch_text(read_texts(map(_join_tokens, rows))), is_tokenized=True)
    files, strings = split_source(rows)
    if files:
        return OpenSource(files, _read_files(files, options))
    _refuse_options(options, "field", "encoding", "years")
    return OpenSource([], _batch_text(read_texts(iter(strings))))


def read_word_list(source: WordList | None) -> list[str]:
    """Return the distinct entries of a list of strings, or of files with one entry a line."""
    if source is None:
        return []
    files, strings = split_source(source if isinstance(source, str | os.PathLike) else list(source))
    lines = chain(strings, (line for path in files for line in _read_entries(path)))
    return list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in lines))))


def _read_entries(path: Path) -> Iterator[str]:
    try:
        lines = "".join(read_texts([path])).split("\n")
    except InputError as error:
        if error.parameter != "field":
            raise
        raise InputError(
            "{path} has several columns, so it is not a list of words",
            "Keep one column, with one entry a line.",
            path=path,
        ) from error
    return (line for line in lines if not line.lstrip().startswith("#"))


def _refuse_options(options: ReadOptions, *names: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            raise InputError(
                "{name} does not apply to this kind of input", "Omit {name}.", name=Parameter(name)
            )


def _join_tokens(tokens: Sequence[object]) -> str:
    if isinstance(tokens, str):
        raise InputError("The input mixes lists of tokens with strings", "Give only one of the two.")
    return " ".join(PHRASE_SEPARATOR.join(str(token).split()) for token in tokens)


def _select_years(
    articles: Iterable[pubmed.Article], years: tuple[int, int] | None
) -> Iterable[pubmed.Article]:
    return (
        articles if years is None else (each for each in articles if years[0] <= (each.year or 0) <= years[1])
    )


def _read_files(files: list[Path], options: ReadOptions) -> Iterator[TextBlock]:
    with pubmed.open_inputs(files) as inputs:
        text_paths = [file.path for file in inputs if file.format is pubmed.FileFormat.TEXT]
        record_files = [file for file in inputs if file.format is not pubmed.FileFormat.TEXT]
        if text_paths and options.years:
            raise InputError(
                "{path} is plain text, so {@years} cannot select from it",
                "Omit {@years}, or that file.",
                path=text_paths[0],
            )
        if record_files:
            articles = pubmed.read_inputs(record_files, **options._asdict())
            progress.report_note(articles.account.to_message())
            if not articles and options.years:
                raise InputError(
                    "No record of {paths} is from the selected years", "Widen {@years}.", paths=files[:3]
                )
            if not articles and len(inputs) == 1:
                raise InputError("There are no records in {path}", "Export the search again.", path=files[0])
            yield from _batch_articles(articles)
        if text_paths:
            field = None if record_files else options.field
            yield from _batch_text(read_texts(text_paths, field=field, encoding=options.encoding))


def _batch_text(texts: Iterable[str]) -> Iterator[TextBlock]:
    for chunk in chunk_text(texts, BLOCK_BYTES // 2, _find_block_end):
        yield TextBlock(chunk if chunk.endswith("\n") else chunk + "\n")


def _find_block_end(text: str) -> int:
    """A line that is longer than a block is broken between words."""
    return text.rfind("\n") + 1 or max(map(text.rfind, " \t。")) + 1 or len(text)


def _batch_articles(articles: Iterable[pubmed.Article]) -> Iterator[TextBlock]:
    for batch in batch_by_size(
        map(encode_article, articles), lambda block: len(block.lines), BLOCK_BYTES // 4
    ):
        yield TextBlock(*map("".join, zip(*batch, strict=True)))
