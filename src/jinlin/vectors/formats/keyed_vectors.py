"""Import gensim's `KeyedVectors` from memory."""

from typing import Any

import numpy as np

from jinlin.core.errors import InputError
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.vectors.word_vectors import WordVectors, build_imported_model


def from_gensim(keyed: Any) -> WordVectors:
    """Copy gensim's vectors into a model.

    Args:
        keyed: A `KeyedVectors`, or a `Word2Vec` or `FastText` model, whose `wv` is used.

    Returns:
        The model, with the words' counts if gensim has them.

    Raises:
        InputError: `keyed` is of another type, is empty, or has a key or value that cannot be stored.
    """
    keyed = getattr(keyed, "wv", keyed)
    if not getattr(keyed, "index_to_key", None):
        raise InputError(
            "This {type} holds no gensim vectors",
            "Give a KeyedVectors. For a file, call import_vectors.",
            type=type(keyed).__name__,
        )
    # `add_vector` leaves preallocated rows empty.
    rows = [row for row, key in enumerate(keyed.index_to_key) if key is not None]
    words = [str(keyed.index_to_key[row]) for row in rows]
    vectors = np.asarray(keyed.vectors[rows], np.float32)
    if len(set(words)) < len(words) or "\n" in "".join(words) or not np.isfinite(vectors).all():
        raise InputError(
            "These vectors have a repeated key, a key with a line break, or a value that is not finite",
            "Remove those entries.",
        )
    counts = np.asarray(keyed.expandos.get("count", ()), np.int64)
    # For a file with no counts, gensim invents n, n - 1, ..., 1.
    if len(counts) != len(words) or np.array_equal(counts, np.arange(len(words), 0, -1)):
        counts = np.zeros(len(words), np.int64)
    return build_imported_model(Vocabulary(words, counts.copy()), vectors, "gensim")
