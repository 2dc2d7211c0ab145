"""A paragraph on how a query was developed, for the methods section of a paper."""

from pathlib import PureWindowsPath

from jinlin import __version__
from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.core.messages import Message
from jinlin.corpus.corpus import Corpus
from jinlin.vectors.expansion.known_papers import KnownPapers
from jinlin.vectors.expansion.syntax import Syntax
from jinlin.vectors.vector_space import VectorSpace

MAX_NAMED_INPUTS = 5
_DATABASE_NAMES = {"pubmed": "PubMed", "ovid": "Ovid", "embase": "Embase"}
_MODEL_NAMES = {"skipgram": "skip-gram", "cbow": "CBOW"}


def describe_methods(
    space: VectorSpace, term_count: int, syntax: Syntax, record_count: int, known: KnownPapers | None
) -> Message:
    """Return the corpus, the settings, the version and the results of a query with `term_count` terms."""
    return Message(
        "The search was developed with jinlin {version} on a corpus of {corpus}. {training} "
        "The chosen terms (n = {term_count:,}) were written in {database} syntax, text words with the "
        "inflections that occur in the corpus. The query matched {record_count:,} of its records.{known}",
        version=__version__,
        corpus=_describe_corpus(space.corpus),
        training=_describe_training(space),
        term_count=term_count,
        database=_DATABASE_NAMES[syntax],
        record_count=record_count,
        known=Message(" {result}", result=known.to_message()) if known else "",
    )


def _describe_corpus(corpus: Corpus) -> Message:
    details: list[Message] = []
    years = corpus.index.arrays.read_array(schema.YEARS)
    if years.any():
        details.append(Message("published {first} to {last}", first=years[years > 0].min(), last=years.max()))
    # A Windows path accepts both separators, and the model may come from either system.
    if names := [PureWindowsPath(path).name for path in corpus.metadata.inputs]:
        is_truncated = len(names) > MAX_NAMED_INPUTS
        details.append(Message("from {files}", files=names[:MAX_NAMED_INPUTS] + ["…"] * is_truncated))
    details.append(Message("{count:,} tokens", count=corpus.token_count))
    return Message("{count:,} records ({details})", count=len(corpus.records), details=details)


def _describe_training(space: VectorSpace) -> Message:
    if (settings := space.provenance.settings) is None:
        return Message("Candidate terms were suggested by word vectors.")
    return Message(
        "Candidate terms were suggested by word2vec vectors trained on that corpus ({model}, "
        "{dim} dimensions, window {window}, {epochs} epochs, minimum count {min_count}, seed {seed}).",
        model=_MODEL_NAMES.get(settings.model, settings.model),
        dim=settings.dim,
        window=settings.window,
        epochs=settings.epochs,
        min_count=space.corpus.min_count,
        seed=settings.seed,
    )
