"""Previews of a job's inputs: their first rows, and what the readers infer about them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from jinlin import pubmed
from jinlin.core.errors import InputError, JinlinError
from jinlin.geo.systems import Crs
from jinlin.io.documents import read_texts
from jinlin.io.excel import detect_sheet, is_workbook, list_sheets
from jinlin.io.paths import TABLE_SUFFIXES, find_files, get_format_suffix
from jinlin.io.tables import read_table
from jinlin.io.text import FIRST_BLOCK_BYTES, detect_encoding, open_binary
from jinlin.places.normalization.tables import preview_brands
from jinlin.places.readers.columns import is_known_header
from jinlin.places.readers.crs_inference import infer_crs
from jinlin.places.readers.sources import load_source
from jinlin.places.table import PlaceTable
from jinlin.services.errors import attribute_errors
from jinlin.services.inputs import FileInput, TableInput
from jinlin.services.workspace import Workspace

PREVIEW_ROW_COUNT = 6
MAX_LINE_LENGTH = 300
MAX_PARSED_BYTES = 30_000_000
_BINARY_SUFFIXES = (".parquet", ".sqlite", ".sqlite3", ".db", ".gpkg", ".shp", ".zip", ".kmz")


@dataclass(eq=False)
class Preview:
    """What was found in one input. After an `error`, the attributes hold what was read before it."""

    error: JinlinError | None = None
    encoding: str | None = None
    sheets: list[str] = field(default_factory=list)
    detected_sheet: str | None = None
    rows: pl.DataFrame | None = None
    row_count: int | None = None
    places: PlaceTable | None = None
    lines: list[str] = field(default_factory=list)

    @property
    def headers(self) -> list[str]:
        return [] if self.rows is None else self.rows.columns


@dataclass(frozen=True)
class PairPreview:
    """What two tables show about each other: each one's system and brand, with the evidence."""

    systems: tuple[Crs | None, Crs | None]
    brands: Sequence[str | None]
    notes: Sequence[str]


def preview_input(workspace: Workspace, source: TableInput | FileInput, field_path: str) -> Preview:
    """Preview `source`, the input at `field_path` in a request. It is cached until the file changes."""
    try:
        with attribute_errors(f"{field_path}.path"):
            status = workspace.resolve_input(source.path).stat()
    except JinlinError as error:
        return Preview(error=error)
    file_version = status.st_size, status.st_mtime_ns
    return _build_preview(workspace, type(source), source.model_dump_json(), field_path, file_version)


@lru_cache(2)
def preview_pair(left: PlaceTable, right: PlaceTable) -> PairPreview:
    """Infer the coordinate systems and the brands of two tables, as matching them will."""
    aligned = infer_crs(left, right)
    brands, brand_evidence = preview_brands(aligned.left, aligned.right)
    return PairPreview((aligned.left_crs, aligned.right_crs), brands, (*aligned.evidence, *brand_evidence))


@lru_cache(6)
def _build_preview(
    workspace: Workspace, source_class: Any, source_json: str, field_path: str, _: object
) -> Preview:
    source, preview = source_class.model_validate_json(source_json), Preview()
    path = workspace.resolve_input(source.path)
    try:
        with attribute_errors(f"{field_path}.path", source_class.model_fields):
            preview.encoding = _detect_file_encoding(path)
            if isinstance(source, TableInput):
                _load_cells(preview, path, source)
            else:
                _load_text(preview, path, source)
        if isinstance(source, TableInput):
            preview.places = source.read_places(workspace, field_path)
    except JinlinError as error:
        preview.error = error
    return preview


def _detect_file_encoding(path: Path) -> str | None:
    """Return the encoding of `path`, or None if it is not a text file."""
    if path.is_file() and not is_workbook(path) and get_format_suffix(path) not in _BINARY_SUFFIXES:
        with suppress(InputError), open_binary(path) as file:
            return detect_encoding(file.read(FIRST_BLOCK_BYTES), path)
    return None


def _load_cells(preview: Preview, path: Path, source: TableInput) -> None:
    preview.sheets = list_sheets(path)
    if len(preview.sheets) > 1 and source.table is None:
        preview.detected_sheet = detect_sheet(path, is_known_header)
    cells = load_source(path, table=source.table, encoding=source.encoding).table
    preview.rows, preview.row_count = cells.head(PREVIEW_ROW_COUNT), cells.height


def _load_text(preview: Preview, path: Path, source: FileInput) -> None:
    files, text_field = find_files(path), getattr(source, "field", None)
    is_small = sum(file.stat().st_size for file in files) <= MAX_PARSED_BYTES
    if is_small and get_format_suffix(files[0]) in TABLE_SUFFIXES:
        preview.rows = read_table(files[0], encoding=source.encoding).head(PREVIEW_ROW_COUNT)
    if is_small and not text_field:
        with suppress(InputError):  # Not every table holds articles.
            articles = pubmed.read(files, encoding=source.encoding)
            preview.lines = [
                article.title for article in islice(articles, PREVIEW_ROW_COUNT) if article.title
            ]
            preview.row_count = len(articles) if preview.lines else None
    if not preview.lines:
        block = next(read_texts(files[0], field=text_field, encoding=source.encoding), "")
        lines = filter(str.strip, block.split("\n"))
        preview.lines = [line[:MAX_LINE_LENGTH] for line in islice(lines, PREVIEW_ROW_COUNT)]
