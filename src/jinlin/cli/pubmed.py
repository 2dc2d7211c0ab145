"""`jinlin pubmed`."""

from pathlib import Path
from typing import Annotated

import typer

from jinlin import pubmed
from jinlin.cli import console
from jinlin.cli.options import Encoding, Field, Scheduler, TableOutput, Threads
from jinlin.cli.pubmed_fetch import fetch_records

MAX_LISTED_FILES = 30

app = typer.Typer(help="Read, merge and download literature records.")

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="PubMed XML, MEDLINE, RIS, BibTeX, Web of Science, JATS, tables or directories.",
    ),
]
Years = Annotated[
    str | None,
    typer.Option(metavar="A:B", help="Keep these years of publication: 2020:2023, 2020: or :2019."),
]


@app.command("read")
def read_records(
    files: Files,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .jsonl or .ris file, or a table. Default: stdout."),
    ] = None,
    years: Years = None,
    duplicates: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Also list each merged record and how it matched.")
    ] = None,
    keep_duplicates: Annotated[
        bool, typer.Option("--keep-duplicates", help="Do not merge records from different databases.")
    ] = False,
    field: Field = None,
    encoding: Encoding = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Merge exports into one list of records, and count them for a PRISMA diagram."""
    from jinlin.core.errors import InputError
    from jinlin.pubmed.export import check_article_output, encode_json_lines

    if duplicates and keep_duplicates:
        raise InputError("{@keep_duplicates} leaves nothing for {@duplicates} to list", "Omit one of them.")
    if duplicates and output and duplicates.resolve() == output.resolve():
        raise InputError("{@duplicates} and {@output} name the same file", "Change one of them.")
    if output:
        check_article_output(output, files)
    console.check_result_path(duplicates, files)
    articles = pubmed.read(
        files,
        field=field,
        encoding=encoding,
        years=years,
        keep_duplicates=keep_duplicates,
        threads=threads,
        scheduler=scheduler,
    )
    _print_counts(articles)
    if output is None:
        console.write_result_bytes(encode_json_lines(articles), None)
    else:
        articles.save(output)
        console.print_status(f"Wrote {len(articles):,} records to {output}")
    if duplicates:
        console.write_result(articles.list_duplicates(), duplicates)


@app.command("abbreviations")
def list_abbreviations(
    files: Files,
    output: TableOutput = None,
    years: Years = None,
    field: Field = None,
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """List the abbreviations that each record defines, with their long forms."""
    console.check_result_path(output, files)
    articles = pubmed.read(files, field=field, encoding=encoding, years=years, threads=threads)
    _print_counts(articles)
    console.write_result(articles.find_abbreviations(), output)


app.command("fetch")(fetch_records)


def _print_counts(articles: "pubmed.ArticleCollection") -> None:
    account = articles.account
    console.print_status(account.to_message())
    if account.duplicates or 1 < len(articles.record_counts) <= MAX_LISTED_FILES:
        counts = {"Records identified": account.records}
        if len(articles.record_counts) <= MAX_LISTED_FILES:
            counts |= {f"  {path}": count for path, count in articles.record_counts.items()}
        counts |= {
            "Duplicate records removed": account.duplicates + account.replaced,
            "Removed for other reasons": account.deleted + account.unreadable + account.outside_years,
            "Records to screen": account.kept,
        }
        console.print_summary("For a PRISMA flow diagram", counts)
