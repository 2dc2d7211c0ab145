"""The parts of a lexicon, and their stored form. The source text goes to the sibling NAME.corpus."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from jinlin.artifacts import store
from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import words as schema
from jinlin.core.arrays import UInt32Array
from jinlin.io.paths import PathLike
from jinlin.words.alphabet import CODE_POINT_COUNT
from jinlin.words.table import COLUMNS, INTERNAL_COLUMNS

if TYPE_CHECKING:
    import polars as pl

    from jinlin.words.segmentation.segmenter import Segmenter


class SourceText(NamedTuple):
    """The code points that a lexicon was learnt from, and the paths of its first inputs."""

    text: UInt32Array
    input_paths: list[str]


@dataclass(frozen=True)
class LexiconParts:
    """Each part is read when it is first needed: cutting needs no polars, and listing no numba."""

    metadata: schema.Metadata
    get_segmenter: "Callable[[], Segmenter]"
    get_entries: "Callable[[], pl.DataFrame]"
    get_source: Callable[[], SourceText | None]

    @staticmethod
    def from_values(
        metadata: schema.Metadata,
        segmenter: "Segmenter",
        entries: "pl.DataFrame",
        source: SourceText | None = None,
    ) -> "LexiconParts":
        return LexiconParts(metadata, lambda: segmenter, lambda: entries, lambda: source)


def load_parts(path: PathLike) -> LexiconParts:
    """Open the lexicon at `path`.

    Raises:
        InputError: `path` is not a lexicon, or is damaged. Each part reports its own damage when it is read.
    """
    artifact = store.load_artifact(path, schema.KIND)
    readers = (
        cache(partial(read_part, artifact)) for read_part in (_read_segmenter, _read_entries, _read_source)
    )
    return LexiconParts(artifact.read_metadata(schema.Metadata), *readers)  # type: ignore[arg-type]


def save_parts(parts: LexiconParts, path: PathLike) -> None:
    """Write `parts` to `path`, and their source text, if they have it, to the sibling corpus."""
    entries, source = parts.get_entries(), parts.get_source()
    metadata = msgspec.structs.replace(parts.metadata, words=entries.height)
    model = store.Contents(
        metadata, parts.get_segmenter().to_arrays(), {schema.WORDS: entries.drop("example")}
    )
    corpus = None
    if source is not None:
        examples = entries.select("word", "example").drop_nulls()
        corpus_metadata = schema.CorpusMetadata(source.input_paths)
        corpus = store.Contents(corpus_metadata, {schema.TEXT: source.text}, {schema.EXAMPLES: examples})
    store.save_artifact(path, schema.KIND, model, corpus)


def serialize_entries(entries: "pl.DataFrame") -> bytes:
    """Return `entries` as bytes, without their examples."""
    return entries.with_columns(example=None).write_ipc(None, compression="lz4").getvalue()


def deserialize_entries(data: bytes) -> "pl.DataFrame":
    """Return the entries that `serialize_entries` wrote to `data`."""
    import polars as pl

    return pl.read_ipc(data).cast({"example": pl.String})


def _read_segmenter(artifact: Artifact) -> "Segmenter":
    from jinlin.words.segmentation.segmenter import Segmenter

    return Segmenter.from_artifact(artifact)


def _read_entries(artifact: Artifact) -> "pl.DataFrame":
    import polars as pl

    entries = artifact.read_table(schema.WORDS).with_columns(example=pl.lit(None, pl.String))
    if "novelty" not in entries.columns:
        entries = entries.with_columns(novelty="score", deduplicated_count=pl.lit(None, pl.Int64))
    if artifact.corpus is not None:
        examples = artifact.corpus.read_table(schema.EXAMPLES).select("word", "example")
        entries = entries.drop("example").join(examples, on="word", how="left", maintain_order="left")
    return entries.select(*COLUMNS, *INTERNAL_COLUMNS)


def _read_source(artifact: Artifact) -> SourceText | None:
    if artifact.corpus is None:
        return None
    text = artifact.corpus.read_array(schema.TEXT)
    is_valid = text.max(initial=0) < CODE_POINT_COUNT
    artifact.corpus.require(is_valid, "{file} holds no text", file=schema.TEXT.file_name)
    return SourceText(text, artifact.corpus.read_metadata(schema.CorpusMetadata).inputs)
