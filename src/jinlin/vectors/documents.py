"""Vectors and distances of whole texts, including their unseen words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from string import punctuation

import numpy as np
from scipy.sparse import csr_array, eye_array, kron, vstack

from jinlin.core.arrays import Float32Array
from jinlin.core.errors import InputError, JinlinError
from jinlin.vectors.errors import UnknownTermError
from jinlin.vectors.neighbors import normalize_rows
from jinlin.vectors.vector_space import Text, VectorSpace

MAX_TRANSPORT_SIZE = 1_000_000
_TEXT_BATCH_SIZE = 4096


def embed_texts(space: VectorSpace, texts: Iterable[Text]) -> Float32Array:
    """Return the weighted mean of each text's word vectors at unit length, or zeros if it has none."""
    remaining = iter([texts] if isinstance(texts, str) else texts)
    blocks = [np.zeros((0, space.dim), np.float32)]
    while batch := [_split_words(space, text) for text in islice(remaining, _TEXT_BATCH_SIZE)]:
        columns = {word: column for column, word in enumerate(dict.fromkeys(chain.from_iterable(batch)))}
        vectors = embed_words(space, list(columns))
        known = [word for word in columns if word in space.words]
        vectors[[columns[word] for word in known]] *= space.word_weights[space.words.get_indices(known), None]
        indices = np.array([columns[word] for words in batch for word in words], np.int64)
        offsets = np.cumsum([0, *map(len, batch)])
        bags = csr_array((np.ones(len(indices), np.float32), indices, offsets), (len(batch), len(columns)))
        blocks.append(normalize_rows(bags @ vectors))
    return np.concatenate(blocks)


def embed_words(space: VectorSpace, words: Sequence[str]) -> Float32Array:
    """Return a unit vector for each prepared word, inferred from its spelling if the model lacks it."""
    terms = {index: term for index, word in enumerate(words) if (term := space.resolve_word(word))}
    vectors = np.zeros((len(words), space.dim), np.float32)
    vectors[list(terms)] = space.compute_term_vectors(list(terms.values()))
    if unseen := [index for index in range(len(words)) if index not in terms]:
        vectors[unseen] = space.subword_index.infer_vectors([words[index] for index in unseen])
    return vectors


def make_empty_text_error(text: Text) -> UnknownTermError:
    """Return the error for `text`, none of whose words has a vector."""
    return UnknownTermError(
        "No word of {text!r} has a vector, or shares a part of its spelling with one that has",
        "Give text in the model's language, with more than stop words and numbers.",
        text=text[:50] if isinstance(text, str) else text,
    )


def compute_mover_distance(space: VectorSpace, first: Text, second: Text) -> float:
    """Implement `WordVectors.compute_mover_distance` as a transportation problem."""
    from scipy.optimize import linprog
    from scipy.spatial.distance import cdist

    (sources, supply), (targets, demand) = (_build_distribution(space, text) for text in (first, second))
    if len(sources) * len(targets) > MAX_TRANSPORT_SIZE:
        raise InputError(
            "The texts have {first:,} and {second:,} distinct words, whose product exceeds {limit:,}",
            "Compare long texts by the cosine of embed_text.",
            first=len(sources),
            second=len(targets),
            limit=MAX_TRANSPORT_SIZE,
        )
    outflows = kron(eye_array(len(sources)), np.ones((1, len(targets))))
    inflows = kron(np.ones((1, len(sources))), eye_array(len(targets)))
    costs = cdist(sources, targets).ravel()
    result = linprog(costs, A_eq=vstack([outflows, inflows]), b_eq=np.append(supply, demand))
    if not result.success:
        raise JinlinError("The transport problem has no solution: {reason}", reason=result.message)
    return float(result.fun)


def _build_distribution(space: VectorSpace, text: Text) -> tuple[Float32Array, Float32Array]:
    """Return the vectors of the distinct words of `text`, and their relative frequencies."""
    counts = Counter(_split_words(space, text))
    vectors = embed_words(space, list(counts))
    has_vector = vectors.any(axis=1)
    if not has_vector.any():
        raise make_empty_text_error(text)
    masses = np.array(list(counts.values()))[has_vector]
    return vectors[has_vector], masses / masses.sum()


def _split_words(space: VectorSpace, text: Text | None) -> list[str]:
    if not isinstance(text, Iterable):  # A missing value of a data frame: None, NaN or NA.
        return []
    if not isinstance(text, str):
        return [space.tokenizer.find_word(token) or token for token in text]
    words = space.tokenizer.tokenize(text)
    if space.preparation.tokenize:
        return words
    # The vocabulary came from tokenised text, but `text` may have capitals and punctuation.
    stripped = (word if word in space.words else word.strip(punctuation) for word in words)
    return [space.tokenizer.find_word(word) or word for word in stripped if word]
