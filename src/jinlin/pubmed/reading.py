"""Read any mix of literature exports into one collection."""

from collections.abc import Iterable
from pathlib import Path

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.io.paths import PathLike, is_path
from jinlin.pubmed.collection import ArticleCollection
from jinlin.pubmed.fields import YearRange, parse_years
from jinlin.pubmed.inputs import FileFormat, InputFile, open_inputs
from jinlin.pubmed.parsing import parse_files

_FORMATS_WITH_COLUMNS = (FileFormat.TABLE, FileFormat.JSON_LINES)


def read(
    source: PathLike | Iterable[PathLike],
    *,
    field: str | None = None,
    encoding: str | None = None,
    years: YearRange | None = None,
    keep_duplicates: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
) -> ArticleCollection:
    """Read PubMed XML, MEDLINE, JATS, RIS, BibTeX, EndNote, Web of Science, tables and JSON.

    Args:
        source: Files or directories. They apply in the order given, and a directory's files in name order.
        field: The column of a table that holds the text.
        encoding: The encoding of the files, if detection fails.
        years: The period of publication to keep, such as `"2020:2023"`.
        keep_duplicates: Whether to leave records from different databases unmerged.
        threads: The number of parsing processes. Defaults to one for each core.
        scheduler: The address of a Dask scheduler that parses the files.

    Returns:
        The articles, with revisions and deletions applied and duplicates merged.

    Raises:
        InputError: A file is missing, damaged or in another format, or there are no records.
    """
    paths = [Path(source)] if is_path(source) else list(map(Path, source))  # type: ignore[arg-type]
    if not paths:
        raise InputError("No input was given", "Name a file or a directory.", parameter="source")
    with open_inputs(paths) as files:
        articles = read_inputs(
            _select_record_files(files, paths, field),
            field=field,
            encoding=encoding,
            years=years,
            keep_duplicates=keep_duplicates,
            threads=threads,
            scheduler=scheduler,
        )
    if not articles.account.records:
        raise InputError("There are no records in {paths}", "Export the search again.", paths=paths)
    return articles


def read_inputs(
    files: list[InputFile],
    *,
    field: str | None = None,
    encoding: str | None = None,
    years: YearRange | None = None,
    keep_duplicates: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
) -> ArticleCollection:
    """Read `files` from `open_inputs`, none of which is plain text. The other arguments are as for `read`."""
    period = None if years is None else parse_years(years)
    if field and files and not any(file.format in _FORMATS_WITH_COLUMNS for file in files):
        raise InputError(
            "{@field} names a column, but {path} is not a table",
            "Omit {@field}: the title and the abstract are read.",
            path=files[0].path,
        )
    return ArticleCollection(parse_files(files, field, encoding, threads, scheduler), period, keep_duplicates)


def _select_record_files(
    files: list[InputFile], named_paths: list[Path], field: str | None
) -> list[InputFile]:
    """A directory may hold a README beside its records, but a file that was named must be read."""
    if field:
        files = [
            file._replace(format=FileFormat.TABLE)
            if file.format is FileFormat.TEXT and file.path in named_paths
            else file
            for file in files
        ]
    record_files = [file for file in files if file.format is not FileFormat.TEXT]
    text_paths = [file.path for file in files if file.format is FileFormat.TEXT]
    if refused := [path for path in text_paths if path in named_paths or not record_files]:
        raise InputError(
            "{path} is not PubMed XML, MEDLINE text, JATS, RIS, BibTeX, Web of Science, JSON or a table",
            "Export the search as RIS; in PubMed, choose Save and the format PubMed. "
            "Plain text can be trained on directly.",
            path=refused[0],
        )
    if text_paths:
        progress.report_note(
            "Skipped {count:,} files with no records, such as {path}.",
            count=len(text_paths),
            path=text_paths[0],
        )
    return record_files
