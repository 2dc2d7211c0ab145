"""The stages of one training run: the model itself, and then each bootstrap resample."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from jinlin import __version__
from jinlin.artifacts.schemas.vectors import Provenance, TrainingSettings
from jinlin.core.arrays import Float32Array
from jinlin.core.messages import Message
from jinlin.corpus import Corpus
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.io.paths import PathLike
from jinlin.vectors.neighbors import normalize_rows
from jinlin.vectors.training.checkpoints import Checkpointer
from jinlin.vectors.training.continuation import Continuation
from jinlin.vectors.training.data import TrainingData, resample_records
from jinlin.vectors.training.postprocessing import build_vectors
from jinlin.vectors.vector_space import LazyParts, VectorSpace
from jinlin.vectors.weights import Word2VecWeights
from jinlin.vectors.word_vectors import WordVectors


class _StageResult(NamedTuple):
    vectors: Float32Array
    weights: Word2VecWeights
    losses: list[float]


class TrainingPipeline:
    """Trains on `corpus`, continuing the model `base` if there is one. The arguments are those of `train`."""

    def __init__(
        self,
        corpus: Corpus,
        settings: TrainingSettings,
        base: VectorSpace | None,
        threads: int | None,
        checkpoint: PathLike | None,
    ) -> None:
        self._corpus, self._settings, self._base, self._threads = corpus, settings, base, threads
        self._tokenizer = corpus.create_tokenizer()
        words = self._tokenizer.vocabulary
        self._data = TrainingData(corpus.tokens, words.counts)
        self._continuation = None if base is None else Continuation(base, words, settings)
        self._warm_start = self._continuation.build_warm_start() if self._continuation else None
        self._checkpointer = Checkpointer(checkpoint, self._iter_run_inputs())

    def train_model(self, resample_count: int) -> WordVectors:
        """Return the model, with the vectors of `resample_count` bootstrap resamples."""
        vectors, weights, losses = self._train_stage(self._data, self._settings, Message("Training"))
        tokenizer = self._tokenizer
        if self._continuation and self._base is not None:
            weights = self._continuation.merge_weights(weights)
            aliases = tokenizer.aliases | self._base.tokenizer.aliases
            tokenizer = Tokenizer(tokenizer.preparation, self._continuation.words, aliases)
        resamples = np.empty((resample_count, *vectors.shape), np.float32)
        for index in range(resample_count):
            title = Message("Resample {number} of {count}", number=index + 1, count=resample_count)
            resamples[index] = self._train_resample(index, title)
        corpus = self._corpus
        provenance = Provenance(
            self._settings,
            corpus.token_count,
            [round(loss, 4) for loss in losses],
            resample_count=resample_count,
            inherited_word_count=len(self._base or ()),
        )
        parts = LazyParts(lambda: weights, lambda: resamples if resample_count else None, lambda: corpus)
        return WordVectors(tokenizer, vectors, provenance, parts)

    def _train_resample(self, index: int, title: Message) -> Float32Array:
        rng = np.random.default_rng([self._settings.seed, index])
        data = resample_records(self._data, self._corpus.record_token_offsets, rng)
        settings = msgspec.structs.replace(self._settings, seed=int(rng.integers(1 << 62)))
        return normalize_rows(self._train_stage(data, settings, title).vectors)

    def _train_stage(self, data: TrainingData, settings: TrainingSettings, title: Message) -> _StageResult:
        arguments = data, settings, self._threads, self._warm_start
        if settings.objective == "softmax":
            from jinlin.vectors.training.softmax import SoftmaxTrainer

            weights, losses = SoftmaxTrainer(*arguments).fit_weights(self._checkpointer, title)
        else:
            from jinlin.vectors.training.negative_sampling import NegativeSamplingTrainer  # Imports numba.

            weights, losses = NegativeSamplingTrainer(*arguments).fit_weights(self._checkpointer, title)
        vectors = build_vectors(weights, Vocabulary(self._tokenizer.vocabulary.words, data.counts), settings)
        vectors[data.counts == 0] = 0  # A resample lacks some words.
        if self._continuation:
            vectors = self._continuation.merge_vectors(vectors, data.counts)
        return _StageResult(vectors, weights, losses)

    def _iter_run_inputs(self) -> Iterator[bytes | memoryview]:
        yield msgspec.json.encode([__version__, self._settings, len(self._data.counts)])
        for block in range(self._data.block_count):
            yield self._data.read_block(block).data
        for array in self._warm_start or ():
            yield array.tobytes()
