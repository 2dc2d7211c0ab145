"""`jinlin pubmed fetch`."""

from typing import Annotated, Literal

import typer

from jinlin.cli import console
from jinlin.cli.options import BaseUrl, DirectoryOutput


def fetch_records(
    query: Annotated[str, typer.Argument(help="The query, as you would type it into PubMed.")],
    output: DirectoryOutput,
    limit: Annotated[int | None, typer.Option(min=1, help="Take at most this many records.")] = None,
    sort: Annotated[
        Literal["newest", "relevance"] | None,
        typer.Option(help="Which records --limit takes; relevance is Best Match. Default: newest."),
    ] = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Save the rest if PubMed withholds some records.")
    ] = False,
    email: Annotated[str | None, typer.Option(help="An address at which NCBI can reach you.")] = None,
    base_url: BaseUrl = None,
) -> None:
    """Download the records of a PubMed query.

    A key in NCBI_API_KEY allows faster calls. After any stop, the same command resumes.
    """
    from jinlin import pubmed

    result = pubmed.fetch(
        query, output, limit=limit, sort=sort, allow_missing=allow_missing, email=email, base_url=base_url
    )
    console.print_status(f"Wrote {result.records:,} of {result.hits:,} records to {output}")
    if result.unlisted:
        console.print_status(result.warnings[-1], "yellow")
    if result.missing:
        console.print_status(
            f"Incomplete: {len(result.missing):,} were not sent; meta.json lists them.", "yellow"
        )
