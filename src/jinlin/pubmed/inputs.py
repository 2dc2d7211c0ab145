"""Find the files to read, and detect each one's format from its content."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from jinlin.io.paths import (
    JSON_LINES_SUFFIXES,
    METADATA_FILE,
    STDIN,
    TABLE_SUFFIXES,
    find_files,
    get_format_suffix,
)
from jinlin.io.text import open_binary

_HEAD_BYTES = 8192
_XML = re.compile(rb"<(?:\?xml|!DOCTYPE|Pubmed|pmc-articleset|article[^>]*>\s*(?:<\?[^>]*>\s*)*<front)")
_JSON_OBJECT = re.compile(rb'\{ ?"[^"]*" ?:')
_JSON_ARRAY = re.compile(rb'\[\s*\{\s*"')
_WEB_OF_SCIENCE_HEADER = re.compile(rb"PT\t(?:\w\w\t)*TI\t")
_TABLE_HEADER = re.compile(
    rb'(?i)(?=(?:[^\r\n]*[\t,;])?"?title"?[\t,;\r\n])(?:[^\r\n]*[\t,;])?"?abstract"?[\t,;\r\n]'
)


class FileFormat(Enum):
    PUBMED_XML = auto()
    JATS = auto()
    MEDLINE = auto()
    RIS = auto()
    ENDNOTE = auto()
    BIBTEX = auto()
    WEB_OF_SCIENCE = auto()
    WEB_OF_SCIENCE_TABLE = auto()
    JSON_LINES = auto()
    TABLE = auto()
    TEXT = auto()


# An export may have a title or comments above its first record.
_RECORD_STARTS = {
    FileFormat.MEDLINE: re.compile(rb"(?:^|[\r\n])PMID- +[0-9]"),
    FileFormat.RIS: re.compile(rb"(?:^|[\r\n])TY {1,2}- +[A-Za-z]"),
    FileFormat.WEB_OF_SCIENCE: re.compile(rb"(?:^|[\r\n])(?:VR 1\.0\s|PT [A-Z] *[\r\n]+[A-Z][A-Z0-9] )"),
    FileFormat.ENDNOTE: re.compile(rb"(?:^|[\r\n])%0 [A-Z][A-Za-z ]+[\r\n]+%"),
    FileFormat.BIBTEX: re.compile(rb"(?:^|[\r\n])[ \t]*@[A-Za-z]+ ?\{[^,=\r\n]*,\s*[\w-]+\s*="),
}
_FORMATS_BY_SUFFIX = {".ris": FileFormat.RIS, ".bib": FileFormat.BIBTEX, ".nbib": FileFormat.MEDLINE}


class InputFile(NamedTuple):
    path: Path
    format: FileFormat


@contextmanager
def open_inputs(paths: Iterable[Path]) -> Iterator[list[InputFile]]:
    """Yield the files under `paths` with their formats.

    A pipe can be read only once, so it is copied to a file that exists until the block ends.

    Raises:
        InputError: A path does not exist, or a directory is empty.
    """
    with TemporaryDirectory(prefix="jinlin-") as directory:
        files = [
            path
            if path != STDIN and path.is_file()
            else _copy_pipe(path, Path(directory, f"piped-input-{number}"))
            for number, path in enumerate(find_files(paths), 1)
            if path.name != METADATA_FILE and get_format_suffix(path) != ".md5"
        ]
        yield [InputFile(path, _detect_format(path)) for path in files]


def _copy_pipe(pipe: Path, target: Path) -> Path:
    with open_binary(pipe) as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return target


def _detect_format(path: Path) -> FileFormat:
    suffix = get_format_suffix(path)
    if suffix in JSON_LINES_SUFFIXES:
        return FileFormat.JSON_LINES
    if suffix in TABLE_SUFFIXES and suffix != ".tsv":
        return FileFormat.TABLE
    with open_binary(path) as file:
        # The patterns are ASCII, so dropping zero bytes and byte-order marks covers UTF-16 too.
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if suffix in (".xml", ".nxml") or _XML.match(head):
        return FileFormat.JATS if b"<article" in head and b"<Pubmed" not in head else FileFormat.PUBMED_XML
    if _WEB_OF_SCIENCE_HEADER.match(head):
        return FileFormat.WEB_OF_SCIENCE_TABLE
    if _JSON_OBJECT.match(head):
        return FileFormat.JSON_LINES
    if suffix == ".tsv" or _JSON_ARRAY.match(head) or _TABLE_HEADER.match(head):
        return FileFormat.TABLE
    detected = (file_format for file_format, pattern in _RECORD_STARTS.items() if pattern.search(head))
    return next(detected, _FORMATS_BY_SUFFIX.get(suffix, FileFormat.TEXT))
