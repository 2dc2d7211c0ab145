"""Import vectors from files."""

import codecs
import re
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.arrays import Float32Array
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.io.paths import PathLike, require_file
from jinlin.io.text import BLOCK_BYTES, open_binary, read_lines
from jinlin.vectors.config import MAX_DIM
from jinlin.vectors.formats.writers import ROW_BATCH_SIZE, get_labels_path
from jinlin.vectors.word_vectors import WordVectors, build_imported_model

Entries = tuple[list[str], Float32Array]

_MAX_WORD_BYTES = 10_000
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(\d+) (\d+) *\r?\n")
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?")
_UNSUPPORTED_SIGNATURES = {
    b"\xba\x16\x4f\x2f": Message("fastText's own format"),
    b"\x80": Message("a pickle, as gensim's save() writes"),
}


@validate_arguments
def import_vectors(
    path: PathLike,
    *,
    labels: PathLike | None = None,
    limit: PositiveInt | None = None,
    encoding: str | None = None,
) -> WordVectors:
    """Read a word2vec, GloVe or Embedding Projector file. The format is detected from the content.

    Args:
        path: The file, which may be compressed.
        labels: The Embedding Projector's metadata file. Defaults to `NAME.metadata.tsv`.
        limit: Read only the first `limit` vectors, which in most files are the most frequent words.
        encoding: The encoding of the words. By default it is detected, or UTF-8 for a binary file.

    Returns:
        A model with the first vector of each word.

    Raises:
        InputError: The file is in another format, is damaged, or does not take `labels`.
    """
    path = require_file(path)
    if header := _match_binary_header(path):
        _reject_labels(path, labels)
        with open_binary(path) as file:
            file.read(header.end())
            words, vectors = _read_binary(
                file, int(header[1]), int(header[2]), path, limit, encoding or "utf-8"
            )
    else:
        words, vectors = _read_text(path, labels, limit, encoding)
    if not np.isfinite(vectors).all():
        raise InputError("{path} holds values that are not finite numbers", "Export it again.", path=path)
    first_rows = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
    if len(first_rows) < len(words):
        progress.report_note(
            "{count:,} repeated words of {path} keep only their first vector.",
            count=len(words) - len(first_rows),
            path=path,
        )
        rows = sorted(first_rows.values())
        words, vectors = [words[row] for row in rows], vectors[rows]
    vocabulary = Vocabulary(words, np.zeros(len(words), np.int64))
    return build_imported_model(vocabulary, vectors, path.name)


def _reject_labels(path: Path, labels: PathLike | None) -> None:
    if labels is not None:
        raise InputError("{path} holds its own words", "Leave out {@labels}.", path=path)


def _match_binary_header(path: Path) -> re.Match[bytes] | None:
    """Return the header of a word2vec binary file, or None for a text format."""
    with open_binary(path) as file:
        head = file.read(1 << 16)
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if head.startswith(signature):
            raise InputError(
                "{path} is {description}",
                "Save it in the word2vec format, or use the .vec file beside it.",
                path=path,
                description=description,
            )
    header = _HEADER.match(head)
    if not header:
        return None
    dim = int(header[2])
    if not 0 < dim <= MAX_DIM:
        raise InputError(
            "{path} claims {dim:,} dimensions",
            "Vectors can have 1 to {limit:,}.",
            path=path,
            dim=dim,
            limit=MAX_DIM,
        )
    text_row = rb"[^\n]*?(?: [-+.\w]+){%d} *\r?(?:\n|$)" % min(dim, 1000)
    return None if re.match(text_row, head[header.end() :]) else header


def _read_binary(
    file: IO[bytes], count: int, dim: int, path: Path, limit: int | None, encoding: str
) -> Entries:
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(
            "There is no encoding {name!r}", "Set {@encoding} to one such as gb18030.", name=encoding
        ) from None
    read_count = min(count, limit or count)
    words, values, buffer, offset = [], bytearray(), b"", 0
    for number in range(1, read_count + 1):
        if len(buffer) - offset < _MAX_WORD_BYTES + 4 * dim:
            buffer, offset = buffer[offset:] + file.read(BLOCK_BYTES), 0
        word_end = buffer.find(b" ", offset, offset + _MAX_WORD_BYTES)
        if word_end < 0 or word_end + 1 + 4 * dim > len(buffer):
            raise InputError(
                "{path} is damaged or cut short at word {number:,} of {count:,}",
                "Copy it again.",
                path=path,
                number=number,
                count=count,
            )
        encoded = buffer[offset:word_end].replace(b"\n", b"")
        words.append(encoded.decode(encoding, "replace"))
        if words[-1].encode(encoding, "replace") != encoded:
            progress.report_note(
                "Word {number:,} of {path} is not valid {encoding}, and was read as {word}.",
                encoding=encoding,
                number=number,
                path=path,
                word=words[-1],
            )
        offset = word_end + 1 + 4 * dim
        values += buffer[word_end + 1 : offset]
    if not count or (read_count == count and (buffer[offset:] + file.read(16)).strip()):
        raise InputError(
            "{path} does not hold the {count:,} words that it claims",
            "Export it again.",
            path=path,
            count=count,
        )
    return words, np.frombuffer(values, "<f4").reshape(read_count, dim)


def _read_text(path: Path, labels: PathLike | None, limit: int | None, encoding: str | None) -> Entries:
    numbered = enumerate(read_lines(path, encoding), 1)
    lines = ((number, line.rstrip(" \t")) for number, line in numbered if line.strip())
    first_number, first = next(lines, (1, ""))
    header = re.fullmatch(r"(\d+) (\d+)", first)
    is_projector = "\t" in first and " " not in first and bool(_NUMBER.fullmatch(first.partition("\t")[0]))
    dim = int(header[2]) if header else len(re.split("[ \t]", first)) - (not is_projector)
    if not 0 < dim <= MAX_DIM:
        raise InputError(
            "{path} holds no word vectors", "Give a word2vec, GloVe or Embedding Projector file.", path=path
        )
    if not is_projector:
        _reject_labels(path, labels)
    rows = islice(lines if header else chain([(first_number, first)], lines), limit)
    words, blocks = [], []
    while batch := list(islice(rows, ROW_BATCH_SIZE)):
        batch_words, block = _parse_lines(batch, dim, path)
        words += batch_words
        blocks.append(block)
    row_count = len(words)
    if is_projector:
        words = _read_labels(labels or get_labels_path(path), encoding)[:limit]
    expected = min(int(header[1]), limit or int(header[1])) if header else len(words)
    if row_count != expected or not row_count:
        raise InputError(
            "{path} has {count:,} vectors for {expected:,} words",
            "It may be cut short: copy it again.",
            path=path,
            count=row_count,
            expected=expected,
        )
    return words, np.concatenate(blocks)


def _parse_lines(lines: list[tuple[int, str]], dim: int, path: Path) -> Entries:
    """The last `dim` fields are the numbers, since some GloVe words hold spaces."""
    fields = pl.Series([line for _, line in lines]).str.replace_all("\t", " ", literal=True).str.split(" ")
    numbers = fields.list.tail(dim).cast(pl.List(pl.Float32), strict=False)
    if (is_invalid := numbers.list.drop_nulls().list.len() != dim).any():
        raise InputError(
            "{path}, line {line:,}, is not a word and {dim} numbers",
            "Give a whole word2vec, GloVe or Embedding Projector file.",
            path=path,
            line=lines[is_invalid.arg_true()[0]][0],
            dim=dim,
        )
    words = fields.list.head(pl.lit(fields.list.len() - dim)).list.join(" ")
    return words.to_list(), numbers.explode().to_numpy().reshape(-1, dim)


def _read_labels(path: PathLike, encoding: str | None) -> list[str]:
    rows = [line.split("\t") for line in read_lines(path, encoding) if line.strip()]
    has_header = bool(rows) and len(rows[0]) > 1
    return [row[0] for row in rows[has_header:]]
