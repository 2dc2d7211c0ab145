"""`jinlin vectors search` and `jinlin vectors evidence`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from jinlin import InputError, vectors
from jinlin.cli import console
from jinlin.cli.options import Encoding, TableOutput
from jinlin.core.messages import Message

PREVIEW_COUNT = 20

ModelDirectory = Annotated[Path, typer.Argument(metavar="DIR", help="A directory from `vectors train`.")]


def search_records(
    directory: ModelDirectory,
    query: Annotated[str | None, typer.Argument(help="""Such as '"muscle pain" OR myalgi*'.""")] = None,
    mode: Annotated[
        Literal["boolean", "ranked"],
        typer.Option(help="boolean is exact, in PubMed's syntax. ranked takes plain text."),
    ] = "boolean",
    batch: Annotated[
        Path | None, typer.Option(help="A file of queries, one a line, in place of QUERY.")
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, help="The most records for each query. Default: all matches, or 20 if ranked."),
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Rank by similarity to this PMID, DOI or id. Repeatable."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A table, or a .ris file.")] = None,
    encoding: Encoding = None,
) -> None:
    """Find the records that match a query, best first."""
    from jinlin.io.atomic import check_output
    from jinlin.io.paths import get_format_suffix

    is_ris = output is not None and get_format_suffix(output) == ".ris"
    (check_output if is_ris else console.check_result_path)(output, [directory, batch])
    queries = _read_queries(query, batch, encoding, has_examples=bool(like))
    searcher = vectors.load(directory).searcher
    # A screenful needs only the total, and not every record.
    is_preview = output is None and top is None and console.stdout.is_terminal
    results = []
    for text in queries:
        result = searcher.report_search(
            text, mode=mode, like=like or (), top=PREVIEW_COUNT if is_preview else top
        )
        if text and mode == "boolean":
            console.print_status(Message("{count:,} records match {query}", count=result.total, query=text))
        results.append((text, result))
    if output is not None and is_ris:
        from jinlin import pubmed

        articles = {hit.record_index: hit.article for _, result in results for hit in result.hits}
        pubmed.write_articles(list(articles.values()), output)
        console.print_status(Message("Wrote {count:,} records to {path}", count=len(articles), path=output))
    else:
        table = searcher.to_frame(results)
        console.write_result(
            table.select("id", "score", "year", "title") if is_preview and not batch else table, output
        )


def _read_queries(
    query: str | None, batch: Path | None, encoding: str | None, has_examples: bool
) -> list[str]:
    from jinlin.io.text import read_lines

    if batch is not None and query is None:
        return list(dict.fromkeys(filter(None, map(str.strip, read_lines(batch, encoding)))))
    if batch is not None or not (has_examples or (query or "").strip()):
        raise InputError("This needs a query, {@batch} or {@like}", "Give a query or {@batch}, but not both.")
    if encoding:
        raise InputError("{@encoding} applies only to {@batch}", "Omit {@encoding}.")
    return [query or ""]


def show_evidence(
    directory: ModelDirectory,
    words: Annotated[
        list[str], typer.Argument(metavar="WORD...", help="A term, or terms that must share a sentence.")
    ],
    top: Annotated[int, typer.Option(min=1, help="How many to list.")] = 10,
    output: TableOutput = None,
) -> None:
    """Count the sentences that hold a term, and show the most informative ones with their PMIDs."""
    console.check_result_path(output, [directory])
    evidence = vectors.load(directory).searcher.find_evidence(words, top)
    console.print_status(
        Message(
            "{sentence_count:,} sentences in {record_count:,} records hold {terms!r}.",
            sentence_count=evidence.sentence_count,
            record_count=evidence.record_count,
            terms=words,
        )
    )
    if not evidence.sentence_count and len(words) > 1:
        console.print_status(Message("Words can be neighbours without sharing a sentence."), "yellow")
    table = evidence.to_frame()
    is_terminal = output is None and console.stdout.is_terminal
    console.write_result(
        table.select("id", "year", "retracted", "sentence") if is_terminal else table, output
    )
