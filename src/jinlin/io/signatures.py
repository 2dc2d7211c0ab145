"""Recognise, by their first bytes, the binary files that users give where text is expected."""

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.io.paths import PathLike

ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

_EXTRACT = Message("Extract it, and name the files or their directory.")
_SAVE_AS_TEXT = Message("Save its text as a .txt file.")
_CORRECT_SUFFIX = Message("Give it the suffix of its format, where a table is expected.")

# A signature, a marker that follows it, the format and the remedy. The first match wins.
_FORMATS = (
    (ZIP_SIGNATURE, b"word/", Message("a Word document"), _SAVE_AS_TEXT),
    (ZIP_SIGNATURE, b"ppt/", Message("a PowerPoint presentation"), _SAVE_AS_TEXT),
    (ZIP_SIGNATURE, b"xl/", Message("an Excel workbook"), _CORRECT_SUFFIX),
    (ZIP_SIGNATURE, b"", Message("a zip archive"), _EXTRACT),
    (b"Rar!\x1a\x07", b"", Message("a RAR archive"), _EXTRACT),
    (b"7z\xbc\xaf\x27\x1c", b"", Message("a 7z archive"), _EXTRACT),
    (OLE_SIGNATURE, b"", Message("a Word or Excel 97-2003 file"), _SAVE_AS_TEXT),
    (b"%PDF-", b"", Message("a PDF document"), _SAVE_AS_TEXT),
    (b"PAR1\x15", b"", Message("a Parquet file"), _CORRECT_SUFFIX),
    (b"SQLite format 3\0", b"", Message("an SQLite database"), _CORRECT_SUFFIX),
    (b"\xba\x16\x4f\x2f", b"", Message("a fastText .bin model"), Message("Import its .vec file instead.")),
)


def refuse_binary_format(head: bytes, path: PathLike) -> None:
    """Check `head`, the first bytes of the file `path`, against the signatures of unsupported formats.

    Raises:
        InputError: One matches. The error names the format.
    """
    for signature, marker, format_name, remedy in _FORMATS:
        if head.startswith(signature) and marker in head:
            raise InputError(
                "{path} is {format}, which cannot be read here", remedy, path=path, format=format_name
            )
