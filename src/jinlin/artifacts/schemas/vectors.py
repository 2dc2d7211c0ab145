"""The stored names of a `vectors` model. Its source text is in `vectors_corpus`."""

import numpy as np
from msgspec import Struct, field

from jinlin.artifacts.schemas import ArraySchema
from jinlin.artifacts.schemas.vectors_corpus import StoredPreparation

KIND = "vectors"

WORDS = ArraySchema("trained_words", np.uint8)
COUNTS = ArraySchema("trained_counts", np.int64)
VECTORS = ArraySchema("vectors", np.float32, 2)
INPUT_WEIGHTS = ArraySchema("inputs", np.float32, 2)
OUTPUT_WEIGHTS = ArraySchema("outputs", np.float32, 2)
OUTPUT_BIAS = ArraySchema("bias", np.float32)
RESAMPLES = ArraySchema("resamples", np.float32, 3)
"""The unit vectors of each bootstrap resample. A word that a resample lacks has zeros."""


class TrainingSettings(Struct, frozen=True):
    """The hyperparameters of a run, with every default resolved."""

    model: str
    objective: str
    dim: int
    window: int
    negative: int
    sample: float
    epochs: int
    learning_rate: float = field(name="rate")
    max_norm: float
    subword_weight: float = field(name="spelling")
    seed: int


class Provenance(Struct, frozen=True, omit_defaults=True):
    """How the vectors were made: trained with `settings`, or imported."""

    settings: TrainingSettings | None = None
    token_count: int = field(name="tokens", default=0)
    losses: list[float] = []
    imported_from: str | None = field(name="imported", default=None)
    """A file name, with no directory."""
    resample_count: int = field(name="bootstrap", default=0)
    inherited_word_count: int = field(name="inherited_words", default=0)
    """The vocabulary size of the model that this one continues."""


class ModelMetadata(Struct):
    word_count: int = field(name="words")
    dim: int
    provenance: Provenance = field(name="facts")
    preparation: StoredPreparation
    aliases: dict[str, str] = {}
    """Maps a lemmatised word to its spelling in `WORDS`."""
