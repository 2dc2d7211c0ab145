"""Split line-oriented formats, in which each field starts with a tag, into records."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from jinlin.core.messages import Message
from jinlin.io.text import read_lines
from jinlin.pubmed.article import Article, Entry, FileWarning, InvalidRecord
from jinlin.pubmed.cleaning import is_placeholder
from jinlin.pubmed.fields import collapse_whitespace


class TagSyntax(NamedTuple):
    """`tag_pattern` matches the start of a field. With no `end_tag`, an empty line ends a record."""

    tag_pattern: re.Pattern[str]
    start_tag: str
    end_tag: str | None = None


class TaggedRecord(dict[str, list[list[str]]]):
    """For each tag, the lines of each of its values."""

    def get_values(self, *tags: str) -> list[str]:
        """Return the non-empty values of `tags`, each with its continuation lines joined."""
        values = (collapse_whitespace(" ".join(lines)) for tag in tags for lines in self.get(tag, ()))
        return list(filter(None, values))

    def get_first(self, *tags: str) -> str:
        """Return the first value of `tags` that is not a placeholder, or an empty string."""
        return next((value for value in self.get_values(*tags) if not is_placeholder(value)), "")

    def get_lines(self, *tags: str) -> list[str]:
        """Return the non-empty lines of `tags`, for a list that has an item on each line."""
        lines = (line for tag in tags for lines in self.get(tag, ()) for line in lines)
        return list(filter(None, map(collapse_whitespace, lines)))


ArticleBuilder = Callable[[TaggedRecord], Article | None]


def read_tagged(
    path: Path, encoding: str | None, syntax: TagSyntax, build_article: ArticleBuilder
) -> Iterator[Entry]:
    """Yield an entry for each record of `path`. Text between records is skipped."""
    record, start_line = TaggedRecord(), 0
    value_lines: list[str] = []
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        # Concatenated exports have a byte-order mark in the middle, and pasted ones have no-break spaces.
        line = line.removeprefix("\ufeff").replace("\u00a0", " ")
        match = syntax.tag_pattern.match(line)
        tag = match[1] if match else None
        is_end = tag == syntax.end_tag if syntax.end_tag else not line
        if record and (is_end or (tag == syntax.start_tag and tag in record)):
            yield make_entry(build_article(record), path, start_line)
            record = TaggedRecord()
        if match and (record or tag == syntax.start_tag or not syntax.end_tag):
            start_line = start_line if record else line_number
            value_lines = [line[match.end() :]]
            record.setdefault(match[1], []).append(value_lines)
        elif record:
            value_lines.append(line)
    if record:
        yield make_entry(build_article(record), path, start_line)
    if record and syntax.end_tag:
        yield FileWarning(
            Message(
                "{path} ends inside the record at line {line:,}, so it may be truncated.",
                path=path,
                line=start_line,
            )
        )


def make_entry(article: Article | None, path: Path, line_number: int) -> Entry:
    """Return `article`, or an `InvalidRecord` if it is None or has no identifier and no text."""
    if article and (article.pmid or article.doi or article.title or article.sections):
        return article
    return InvalidRecord(
        Message("{path}, line {line:,}: the record has no PMID or no content", path=path, line=line_number)
    )
