"""Store articles and lines of plain text as records, and read any one of them back."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.artifacts.schemas.vectors_corpus import METADATA_COLUMN, TEXT_COLUMN, TOKEN_COLUMN, RecordMetadata
from jinlin.core.arrays import Int64Array
from jinlin.corpus.sentinels import LINE_END
from jinlin.corpus.storage import ArrayStore
from jinlin.io.arrays import read_slice
from jinlin.pubmed import Article, Section

_COLUMN_SCHEMAS = {
    TOKEN_COLUMN: schema.TOKENS,
    TEXT_COLUMN: schema.TEXT,
    METADATA_COLUMN: schema.RECORD_METADATA,
}
_METADATA_DECODER = msgspec.json.Decoder(RecordMetadata)


class TextBlock(NamedTuple):
    """Whole records: their lines, and a JSON line for each unless they are plain text."""

    lines: str
    metadata: str = ""


def encode_article(article: Article) -> TextBlock:
    metadata = RecordMetadata(
        pmid=article.pmid,
        labels=[section.label for section in article.sections],
        year=article.year,
        journal=article.journal,
        retracted=article.retracted,
        id=article.id,
        doi=article.doi,
        authors=article.authors,
        mesh_headings=article.mesh_headings,
        keywords=article.keywords,
        volume=article.volume,
        issue=article.issue,
        pages=article.pages,
    )
    lines = (
        line.replace("\n", " ") for line in (article.title, *(section.text for section in article.sections))
    )
    return TextBlock("\n".join([*lines, ""]), _encode_json(msgspec.structs.astuple(metadata)) + "\n")


# Unlike msgspec, this accepts lone surrogates, which become "?" when the block is written.
_encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class RecordStore:
    """A sequence of `Article`s. A line of plain text has one section and no title."""

    def __init__(self, arrays: ArrayStore) -> None:
        self._arrays = arrays

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Article:
        index = range(len(self))[index]
        title, *lines = self.read_text(index).split("\n")[:-1]
        if not (encoded := self._read_record_bytes(index, METADATA_COLUMN)):
            return Article(None, "", [Section(None, title)])
        metadata = _METADATA_DECODER.decode(encoded)
        return Article(
            pmid=metadata.pmid,
            title=title,
            sections=list(map(Section, metadata.labels, lines)),
            year=metadata.year,
            journal=metadata.journal,
            retracted=metadata.retracted,
            id=metadata.id,
            doi=metadata.doi,
            authors=metadata.authors,
            mesh_headings=metadata.mesh_headings,
            keywords=metadata.keywords,
            volume=metadata.volume,
            issue=metadata.issue,
            pages=metadata.pages,
        )

    def __iter__(self) -> Iterator[Article]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def block_offsets(self) -> Int64Array:
        offsets = self._arrays.read_offsets(schema.BLOCK_OFFSETS)
        self._arrays.require_consistency(offsets.shape[1] == len(_COLUMN_SCHEMAS), schema.BLOCK_OFFSETS)
        return offsets

    @property
    def block_count(self) -> int:
        return len(self.block_offsets) - 1

    @cached_property
    def offsets(self) -> Int64Array:
        """The start of each record in the tokens, the text and the metadata, and a row for their ends."""
        self._arrays.compute_missing(
            schema.RECORD_OFFSETS, lambda: {schema.RECORD_OFFSETS: self._compute_offsets()}
        )
        offsets = self._arrays.read_offsets(schema.RECORD_OFFSETS)
        self._arrays.require_consistency(
            np.array_equal(offsets[-1], self.block_offsets[-1]), schema.RECORD_OFFSETS
        )
        return offsets

    @cached_property
    def block_starts(self) -> Int64Array:
        """The first record of each block, and the number of records."""
        return np.searchsorted(self.offsets[:, TEXT_COLUMN], self.block_offsets[:, TEXT_COLUMN])

    def read_text(self, index: int) -> str:
        """Return the lines of record `index`, each with its line feed."""
        return self._read_record_bytes(index, TEXT_COLUMN).decode(errors="replace")

    def read_block_text(self, block: int) -> bytes:
        """Return the lines of the records in `block`, in UTF-8."""
        return self._read_block(block, TEXT_COLUMN).tobytes()

    def find_first_lines(self, block: int) -> Int64Array:
        """Return the line of `block` on which each of its records starts, and its number of lines."""
        first, stop = self.block_starts[block : block + 2]
        if self.offsets[first, METADATA_COLUMN] == self.offsets[stop, METADATA_COLUMN]:
            return np.arange(int(stop - first) + 1)
        line_ends = np.flatnonzero(self._read_block(block, TEXT_COLUMN) == ord("\n"))
        starts: Int64Array = self.offsets[first : stop + 1, TEXT_COLUMN] - self.offsets[first, TEXT_COLUMN]
        return np.searchsorted(line_ends, starts)

    def iterate_metadata(self) -> Iterator[tuple[int, RecordMetadata]]:
        """Yield the index and the metadata of each record that is not plain text."""
        for block, first in enumerate(self.block_starts[:-1].tolist()):
            yield from enumerate(
                _METADATA_DECODER.decode_lines(self._read_block(block, METADATA_COLUMN).data), first
            )

    def _read_block(self, block: int, column: int) -> NDArray[Any]:
        start, stop = self.block_offsets[block : block + 2, column].tolist()
        return read_slice(self._arrays.read_array(_COLUMN_SCHEMAS[column]), start, stop)

    def _read_record_bytes(self, index: int, column: int) -> bytes:
        start, stop = self.offsets[index : index + 2, column].tolist()
        return self._arrays.read_array(_COLUMN_SCHEMAS[column])[start:stop].tobytes()

    def _compute_offsets(self) -> Int64Array:
        parts = [self.block_offsets[:1]]
        for block, starts in enumerate(self.block_offsets[:-1]):
            tokens, text, metadata = (self._read_block(block, column) for column in _COLUMN_SCHEMAS)
            token_ends, text_ends = np.flatnonzero(tokens == LINE_END), np.flatnonzero(text == ord("\n"))
            self._arrays.require_consistency(len(token_ends) == len(text_ends), schema.TOKENS)
            metadata_ends = np.flatnonzero(metadata == ord("\n"))
            if len(metadata_ends):
                last_lines = (
                    np.cumsum(
                        [1 + len(record.labels) for record in _METADATA_DECODER.decode_lines(metadata.data)]
                    )
                    - 1
                )
                token_ends, text_ends = token_ends[last_lines], text_ends[last_lines]
            else:
                metadata_ends = np.full(len(text_ends), -1)
            parts.append(starts + 1 + np.column_stack([token_ends, text_ends, metadata_ends]))
        return np.concatenate(parts)
