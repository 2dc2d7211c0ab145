"""Train word vectors on a corpus."""

from collections.abc import Mapping
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from jinlin.artifacts.schemas.vectors import TrainingSettings
from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.executors import resolve_thread_count
from jinlin.core.messages import Parameter
from jinlin.core.validation import PositiveInt, Probability, validate_arguments
from jinlin.corpus import Corpus, Preparation, prepare
from jinlin.corpus.sources import Source, WordList
from jinlin.io.paths import PathLike
from jinlin.vectors import config
from jinlin.vectors.training.pipeline import TrainingPipeline
from jinlin.vectors.vector_space import VectorSpace
from jinlin.vectors.word_vectors import WordVectors, load

if TYPE_CHECKING:
    from jinlin.words import Lexicon

MIN_TOKEN_COUNT = 100
MIN_RESAMPLED_RECORD_COUNT = 10
RECOMMENDED_TOKEN_COUNT = 100_000


@validate_arguments
def train(
    source: Source | Corpus,
    *,
    model: config.Architecture | None = None,
    objective: config.Objective | None = None,
    dim: config.Dimensions | None = None,
    window: config.WindowSize | None = None,
    negative: config.NegativeCount | None = None,
    sample: Probability | None = None,
    epochs: config.EpochCount | None = None,
    rate: config.LearningRate | None = None,
    max_norm: config.MaxNorm | None = None,
    spelling: config.SubwordWeight | None = None,
    min_count: PositiveInt | None = None,
    seed: config.Seed = 0,
    init: VectorSpace | PathLike | None = None,
    bootstrap: config.ResampleCount | None = None,
    checkpoint: PathLike | None = None,
    build_index: bool = False,
    preparation: Preparation | None = None,
    tokenized: bool = False,
    lexicon: "Lexicon | PathLike | None" = None,
    terms: WordList | None = None,
    stop_words: WordList | None = None,
    years: str | int | tuple[int | None, int | None] | None = None,
    field: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> WordVectors:
    """Train word2vec. Hyperparameters that are None are chosen to suit the corpus.

    Args:
        source: A `Corpus`, or anything that `prepare` takes.
        model: Predict the context from a word (`skipgram`, the default), or the reverse (`cbow`).
        objective: `negative` sampling (the default), or a full `softmax`.
        dim: The number of dimensions.
        window: The maximum distance of a context word.
        negative: The number of negative samples for each word.
        sample: The frequency above which words are subsampled; 0 keeps all.
        epochs: The number of passes over the corpus.
        rate: The initial learning rate.
        max_norm: For softmax, the maximum length of a vector; 0 for no limit.
        spelling: The weight of subword information; 0 for none.
        min_count: The minimum count of a word that gets a vector.
        seed: The random seed. With one thread, it repeats a run exactly.
        init: A model to continue, or its directory. It sets `dim` and the preparation, and the defaults
            of `model`, `objective` and `window`.
        bootstrap: Also train on this many resamples of the records, for the stability of neighbors.
        checkpoint: A directory where a long run saves its state, and from which the same call resumes.
            Delete it once the model is saved.
        build_index: Build the search index alongside training, and not at the first search or `save`.
        preparation: As in `prepare`, like `tokenized`, `lexicon`, `terms`, `stop_words`, `years`, `field`,
            `encoding` and `scheduler`. None of them, nor `min_count`, applies to a `Corpus`.
        threads: The number of threads. Defaults to every core.

    Returns:
        The trained model.

    Raises:
        InputError: An argument is invalid or inapplicable, or the corpus is too small.
        JinlinError: Training diverged.
    """
    base = init if init is None or isinstance(init, VectorSpace) else load(init)
    arguments: dict[str, Any] = {"model": model, "objective": objective, "dim": dim, "window": window}
    arguments |= {"negative": negative, "sample": sample, "epochs": epochs, "rate": rate}
    arguments |= {"max_norm": max_norm, "spelling": spelling, "seed": seed}
    overrides = {name: np.asarray(value).item() for name, value in arguments.items() if value is not None}
    overrides = {"model": "skipgram", "objective": "negative"} | _inherit_settings(base, overrides)
    config.reject_unused_parameters(overrides["objective"], overrides)

    options: dict[str, Any] = {"min_count": min_count, "preparation": preparation, "tokenized": tokenized}
    options |= {"lexicon": lexicon, "terms": terms, "stop_words": stop_words, "years": years}
    options |= {"field": field, "encoding": encoding, "scheduler": scheduler}
    corpus = _prepare_source(source, options, base, threads)
    _check_corpus_size(corpus, is_continued=base is not None)
    if bootstrap and len(corpus.records) < MIN_RESAMPLED_RECORD_COUNT:
        raise InputError(
            "{@bootstrap} resamples records, and the corpus has only {count}",
            "Give at least {minimum} records, or lines of text.",
            count=len(corpus.records),
            minimum=MIN_RESAMPLED_RECORD_COUNT,
        )
    defaults = config.choose_defaults(
        overrides["model"], overrides["objective"], corpus.token_count, overrides.get("window")
    )
    settings = msgspec.convert(defaults | overrides, TrainingSettings)
    if build_index and resolve_thread_count(threads) > 1:
        Thread(target=_prefetch_index, args=(corpus,), daemon=True).start()  # Ctrl-C need not wait for it.
    space = TrainingPipeline(corpus, settings, base, threads, checkpoint).train_model(bootstrap or 0)
    if build_index:
        _ = corpus.index
    return space


def _prefetch_index(corpus: Corpus) -> None:
    with suppress(OSError, MemoryError):  # The calling thread then tries again, and raises.
        _ = corpus.index


def _inherit_settings(base: VectorSpace | None, overrides: dict[str, Any]) -> dict[str, Any]:
    """Return `overrides`, completed by the settings of the model `base` that training continues."""
    if base is None:
        return overrides
    if overrides.get("dim", base.dim) != base.dim:
        raise InputError(
            "The {@init} model has {count} dimensions", "Leave out {@dim}.", parameter="dim", count=base.dim
        )
    inherited: dict[str, Any] = {"dim": base.dim}
    if settings := base.provenance.settings:
        inherited |= {"model": settings.model, "objective": settings.objective}
        if overrides.get("objective", settings.objective) == settings.objective:
            inherited["window"] = settings.window
    return inherited | overrides


def _prepare_source(
    source: Source | Corpus, options: Mapping[str, Any], base: VectorSpace | None, threads: int | None
) -> Corpus:
    # Imported vectors say nothing about how text should be prepared.
    tokenizer = base.tokenizer if base is not None and base.provenance.settings else None
    if not isinstance(source, Corpus):
        return prepare(source, tokenizer=tokenizer, threads=threads, **options)
    if given := [
        Parameter(name) for name, value in options.items() if value is not None and value is not False
    ]:
        raise InputError("{names} cannot change a prepared corpus", "Pass it to prepare.", names=given)
    if tokenizer is not None and source.preparation != tokenizer.preparation:
        raise InputError(
            "The corpus and the {@init} model were prepared differently", "Pass the text itself to train."
        )
    return source


def _check_corpus_size(corpus: Corpus, is_continued: bool) -> None:
    if corpus.vocabulary_size < 2 or corpus.token_count < MIN_TOKEN_COUNT:
        raise InputError(
            "The corpus is too small: {size:,} words occur {minimum} times, in {tokens:,} tokens",
            "Give more text, or lower {@min_count}.",
            size=corpus.vocabulary_size,
            minimum=corpus.min_count,
            tokens=corpus.token_count,
        )
    if not any(len(pairs) for pairs in corpus.pairs(1)):
        raise InputError(
            "No sentence of the corpus holds two words, so there is nothing to learn from",
            "Give running text. Leave out {@tokenized} if it is Chinese with no spaces.",
        )
    if corpus.token_count < RECOMMENDED_TOKEN_COUNT and not is_continued:
        progress.report_note(
            "{tokens:,} tokens is too small a corpus for trustworthy vectors; {recommended:,} is a start.",
            tokens=corpus.token_count,
            recommended=RECOMMENDED_TOKEN_COUNT,
        )
