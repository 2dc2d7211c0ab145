"""Save and load a model. Its source text goes to the sibling directory `NAME.corpus`."""

from functools import partial
from typing import TYPE_CHECKING

from jinlin.artifacts import store
from jinlin.artifacts.artifact import Artifact, make_missing_corpus_error
from jinlin.artifacts.schemas import Header
from jinlin.artifacts.schemas import vectors as schema
from jinlin.core.arrays import Float32Array
from jinlin.corpus.preparation import Preparation
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.io.paths import PathLike
from jinlin.vectors.vector_space import LazyParts, VectorSpace
from jinlin.vectors.weights import Word2VecWeights

if TYPE_CHECKING:
    from jinlin.corpus import Corpus

_WEIGHT_SCHEMAS = (schema.INPUT_WEIGHTS, schema.OUTPUT_WEIGHTS, schema.OUTPUT_BIAS)


def write_model(space: VectorSpace, path: PathLike, keep_text: bool) -> None:
    """Save `space` in the directory `path`, and its corpus beside it if `keep_text`."""
    # Sorted, so that their order says nothing about the order of the text.
    aliases = dict(sorted(space.tokenizer.aliases.items()))
    metadata = schema.ModelMetadata(
        len(space), space.dim, space.provenance, space.preparation.to_stored(), aliases
    )
    arrays = {schema.VECTORS: space.vectors}
    arrays |= space.words.to_arrays(schema.WORDS, schema.COUNTS)
    if space.weights is not None:
        arrays |= dict(zip(_WEIGHT_SCHEMAS, space.weights, strict=True))
    if space.resamples is not None:
        arrays[schema.RESAMPLES] = space.resamples
    corpus = space.corpus.to_contents() if keep_text and space.has_corpus else None
    store.save_artifact(path, schema.KIND, store.Contents(metadata, arrays), corpus)


def read_model(path: PathLike) -> tuple[Tokenizer, Float32Array, schema.Provenance, LazyParts]:
    """Return the constructor arguments of the model in the directory `path`, or raise `InputError`."""
    artifact = store.load_artifact(path, schema.KIND)
    metadata = artifact.read_metadata(schema.ModelMetadata)
    words = Vocabulary.from_artifact(artifact, schema.WORDS, schema.COUNTS)
    vectors = artifact.read_array(schema.VECTORS)
    artifact.require(
        len(words) == len(vectors),
        "it has {words:,} words but {rows:,} vectors",
        words=len(words),
        rows=len(vectors),
    )
    provenance = metadata.provenance
    parts = LazyParts()
    if provenance.settings is not None:
        parts = parts._replace(load_weights=partial(_read_weights, artifact, vectors.shape))
    if provenance.resample_count:
        shape = (provenance.resample_count, *vectors.shape)
        parts = parts._replace(load_resamples=partial(_read_resamples, artifact, shape))
    if artifact.corpus is not None:
        parts = parts._replace(load_corpus=partial(_read_corpus, artifact.corpus))
    elif artifact.format_version > 1 and artifact.read_metadata(Header).corpus_revision:
        parts = parts._replace(missing_corpus_error=make_missing_corpus_error(artifact.path))
    tokenizer = Tokenizer(Preparation.from_stored(metadata.preparation), words, metadata.aliases)
    return tokenizer, vectors, provenance, parts


def _read_weights(artifact: Artifact, shape: tuple[int, ...]) -> Word2VecWeights:
    inputs, outputs, bias = map(artifact.read_array, _WEIGHT_SCHEMAS)
    artifact.require(inputs.shape == outputs.shape == shape and len(bias) == shape[0], "its layers differ")
    return Word2VecWeights(inputs, outputs, bias)


def _read_resamples(artifact: Artifact, shape: tuple[int, ...]) -> Float32Array:
    resamples = artifact.read_array(schema.RESAMPLES)
    artifact.require(
        resamples.shape == shape, "{file} has the wrong type or shape", file=schema.RESAMPLES.file_name
    )
    return resamples


def _read_corpus(artifact: Artifact) -> "Corpus":
    from jinlin.corpus import Corpus

    return Corpus.from_artifact(artifact)
