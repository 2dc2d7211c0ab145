"""`jinlin vectors expand` and `jinlin vectors query`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jinlin import InputError, vectors
from jinlin.cli import console
from jinlin.cli.options import Encoding, TableOutput
from jinlin.cli.search import ModelDirectory
from jinlin.core.messages import Message

if TYPE_CHECKING:
    from jinlin.vectors.expansion import SearchQuery


class SourceName(StrEnum):
    VECTORS = "vectors"
    ABBREVIATION = "abbreviation"
    APPOSITION = "apposition"
    SPELLING = "spelling"
    MESH = "mesh"
    KEYWORD = "keyword"


def expand_terms(
    directory: ModelDirectory,
    terms: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TERM...", help="Names of one concept. New records are those that none of them finds."
        ),
    ] = None,
    batch: Annotated[
        Path | None, typer.Option(help="A file of unrelated terms, one a line, in place of TERM.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="The most candidates for each term.")] = 15,
    sources: Annotated[
        list[SourceName] | None,
        typer.Option("--source", help="Use only this source. Repeatable. Default: all."),
    ] = None,
    output: TableOutput = None,
    encoding: Encoding = None,
) -> None:
    """List other names for a term, with their sources and the records that each would add."""
    from jinlin.io.text import read_lines

    if (batch is None) == (not terms):
        raise InputError("This needs terms or {@batch}", "Give one of them, but not both.")
    if encoding and batch is None:
        raise InputError("{@encoding} applies only to {@batch}", "Omit {@encoding}.")
    console.check_result_path(output, [directory, batch])
    values = list(filter(None, map(str.strip, read_lines(batch, encoding)))) if batch else terms or []
    table = vectors.load(directory).expand(
        values, top, sources=sources and [source.value for source in sources], independent=batch is not None
    )
    console.write_result(table, output)


def build_query(
    directory: ModelDirectory,
    terms: Annotated[
        list[str],
        typer.Argument(
            metavar="TERM...", help="Words, phrases, prefix* or Heading[mh]. AND starts another concept."
        ),
    ],
    syntax: Annotated[Literal["pubmed", "ovid", "embase"], typer.Option(help="The database.")] = "pubmed",
    known: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Papers that it should find: PMIDs, DOIs or an export."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .txt or .md file for the query and its report.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Write a search query, test it on known papers, and describe the method."""
    from jinlin.io.atomic import check_output

    if encoding and known is None:
        raise InputError("{@encoding} applies only to {@known}", "Omit {@encoding}.")
    if output and output.suffix.lower() not in ("", ".txt", ".md"):
        raise InputError(
            "The report is text, and {path} is not", "End {@output} in .txt or .md.", path=output
        )
    check_output(output, [directory, known])
    query = vectors.load(directory).build_query(terms, syntax=syntax, known=known, encoding=encoding)
    console.print_table(query.terms)
    console.print_status(Message("The query matches {count:,} records.", count=query.record_count))
    if query.known:
        console.print_status(query.known.to_message())
        if query.known.missed.height:
            console.print_table(query.known.missed.cast({"year": str}), "Missed papers")
    console.print_status(Message("Methods: {text}", text=query.methods_message), "dim")
    console.write_result_bytes([_format_report(query).encode() if output else f"{query}\n".encode()], output)


def _format_report(query: "SearchQuery") -> str:
    lines = [query.text, "", "## Methods", "", query.methods, "", "## Terms", ""]
    lines += [
        f"- {term} (concept {concept}): {count:,} records, {unique_count:,} by this term alone. "
        f"Spellings: {spellings}"
        for concept, term, spellings, count, unique_count in query.terms.iter_rows()
    ]
    if query.known and query.known.missed.height:
        lines += ["", "## Missed papers", ""]
        lines += [
            f"- {', '.join(str(cell) for cell in row if cell)}" for row in query.known.missed.iter_rows()
        ]
    return "\n".join([*lines, ""])
