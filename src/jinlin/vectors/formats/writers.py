"""Export vectors to files."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from jinlin.core.arrays import Float32Array
from jinlin.core.errors import InputError
from jinlin.core.validation import validate_arguments
from jinlin.corpus.preparation import PHRASE_SEPARATOR
from jinlin.io.atomic import check_output, write_atomically, write_bytes
from jinlin.io.paths import PathLike, get_format_suffix
from jinlin.vectors.config import ExportFormat
from jinlin.vectors.vector_space import VectorSpace

ROW_BATCH_SIZE = 10_000
_LABELS_HEADER = "word\tcount"
_EXPORTED_LABELS = re.compile(rb"%b\n(?:[^\t\n]+\t\d+\n)++" % _LABELS_HEADER.encode())
_FORMATS_BY_SUFFIX: dict[str, ExportFormat] = {
    ".txt": "text",
    ".vec": "text",
    ".bin": "binary",
    ".glove": "glove",
    ".tsv": "projector",
}


def resolve_export_format(path: PathLike, format: ExportFormat | None = None) -> ExportFormat:
    """Return `format`, or else the format that the suffix of `path` implies, or raise `InputError`."""
    if resolved := format or _FORMATS_BY_SUFFIX.get(get_format_suffix(path)):
        return resolved
    raise InputError(
        "Cannot tell which format to give {path}",
        "End its name in {suffixes}, or set {@format}.",
        path=path,
        suffixes=list(_FORMATS_BY_SUFFIX),
    )


def get_labels_path(path: PathLike) -> Path:
    """Return the Embedding Projector's metadata file for the vectors file `path`."""
    stem = re.sub(r"(?i)\.tsv(\.\w+)?$", "", Path(path).name)
    return Path(path).with_name(f"{stem}.metadata.tsv")


@validate_arguments
def export(space: VectorSpace, path: PathLike, format: ExportFormat | None = None) -> None:
    """Write a model's vectors for another tool.

    Args:
        space: The model.
        path: The file, which is compressed if its suffix says so.
        format: Defaults to the one that the suffix implies: .txt, .vec, .bin, .glove or .tsv.

    Raises:
        InputError: The format is unknown, two words are equal once their spaces are replaced, or the
            Embedding Projector's `NAME.metadata.tsv` would replace a file of the user's.
    """
    format = resolve_export_format(path, format)
    check_output(path)
    words = [re.sub(r"[ \t\r\n]", PHRASE_SEPARATOR, word) or PHRASE_SEPARATOR for word in space]
    if duplicates := [word for word, count in Counter(words).items() if count > 1]:
        raise InputError(
            "These formats hold no space in a word, and without theirs two words become {word!r}",
            "Keep the model as a jinlin directory.",
            word=duplicates[0],
        )
    header = [f"{len(space)} {space.dim}\n".encode()] if format in ("text", "binary") else []
    if format == "binary":
        rows = _format_binary_rows(words, space.vectors)
    else:
        rows = _format_text_rows(None if format == "projector" else words, space.vectors)
    if format != "projector":
        write_bytes(chain(header, rows), path)
        return
    # The labels have a header only if they have two columns or more.
    counted = [f"{word}\t{count}" for word, count in zip(words, space.words.counts, strict=True)]
    labels = "".join(
        f"{line}\n" for line in ([_LABELS_HEADER, *counted] if space.words.counts.any() else words)
    )
    _check_labels_path(Path(path), labels.encode())
    # The labels are renamed only once the vectors are, so a full disk changes neither file.
    with write_atomically(get_labels_path(path)) as temporary:
        temporary.write_bytes(labels.encode())
        write_bytes(rows, path)


def _check_labels_path(path: Path, labels: bytes) -> None:
    """Refuse to replace the labels file of `path`, unless an earlier export to `path` wrote it."""
    labels_path = get_labels_path(path)
    check_output(labels_path)
    if not labels_path.is_file() or (existing := labels_path.read_bytes()) == labels:
        return
    if not (path.is_file() and _EXPORTED_LABELS.fullmatch(existing)):
        raise InputError(
            "Exporting to {path} would overwrite {labels_path}, which is not from an earlier export",
            "Choose another output name, or move that file.",
            parameter="output",
            path=path,
            labels_path=labels_path,
        )


def _format_binary_rows(words: list[str], vectors: Float32Array) -> Iterator[bytes]:
    for word, vector in zip(words, vectors, strict=True):
        yield word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n"


def _format_text_rows(words: list[str] | None, vectors: Float32Array) -> Iterator[bytes]:
    """Yield space-separated rows that start with their word, or tab-separated rows if `words` is None."""
    for start in range(0, len(vectors), ROW_BATCH_SIZE):
        rows = slice(start, start + ROW_BATCH_SIZE)
        table, buffer = pl.DataFrame(vectors[rows], orient="row"), io.BytesIO()
        if words is not None:
            table.insert_column(0, pl.Series("word", words[rows]))
        table.write_csv(buffer, separator=" " if words else "\t", include_header=False, quote_style="never")
        yield buffer.getvalue()
