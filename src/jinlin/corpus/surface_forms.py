"""Name each word as the text most often writes it: `computed_tomography`, not `compute_tomography`."""

import numpy as np

from jinlin.core.arrays import Int32Array
from jinlin.corpus.ids import count_ids
from jinlin.corpus.preparation import PHRASE_SEPARATOR
from jinlin.corpus.word_mapping import WordMapper, WordStream

MAX_LEMMA_FRACTION = 0.05
"""A word is renamed if less than this fraction of its occurrences is its lemma, as with `hospitalized`."""
MIN_RENAMED_COUNT = 5

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def find_surface_forms(sample: Int32Array, merged: WordStream, mapper: WordMapper) -> dict[int, str]:
    """Return the new name of each word id that needs one.

    Args:
        sample: A stream of token ids.
        merged: The words of `sample`, with phrases joined and gaps still in place.
        mapper: The mapper that produced them.
    """
    surfaces = mapper.surface_forms
    ids = {surface: index for index, surface in enumerate(surfaces)}
    surface_ids = np.array([ids[surface] for surface in surfaces], np.int32)
    names = _name_phrases(surfaces, surface_ids, sample, merged)
    return _name_single_words(surfaces, surface_ids, sample, mapper) | names


def _name_phrases(
    surfaces: list[str], surface_ids: Int32Array, sample: Int32Array, merged: WordStream
) -> dict[int, str]:
    lengths = np.diff(merged.positions, append=np.int32(len(sample)))
    is_phrase = (lengths > 1) & (merged.words >= 0)
    words, starts, lengths = merged.words[is_phrase], merged.positions[is_phrase], lengths[is_phrase]
    hashes = words.astype(np.uint64)
    for offset in range(lengths.max(initial=0)):
        rows = np.flatnonzero(lengths > offset)
        hashes[rows] = hashes[rows] * _HASH_MULTIPLIER + surface_ids[sample[starts[rows] + offset]].astype(
            np.uint64
        )
    _, examples, counts = np.unique(hashes, return_index=True, return_counts=True)
    examples = examples[np.lexsort((examples, -counts))]
    examples = examples[np.unique(words[examples], return_index=True)[1]]
    return {
        int(words[row]): PHRASE_SEPARATOR.join(
            surfaces[token]
            for token in sample[starts[row] : starts[row] + lengths[row]].tolist()
            if token >= 0
        )
        for row in examples.tolist()
    }


def _name_single_words(
    surfaces: list[str], surface_ids: Int32Array, sample: Int32Array, mapper: WordMapper
) -> dict[int, str]:
    token_counts = count_ids(sample, len(surfaces))
    surface_counts = np.bincount(surface_ids, token_counts, len(surfaces))[surface_ids]
    token_words, lemmas = mapper.plain_words[: len(surfaces)], list(mapper.word_ids)
    candidates = np.flatnonzero((token_words >= 0) & (token_counts > 0))
    totals = np.bincount(token_words[candidates], token_counts[candidates], len(lemmas))
    candidates = candidates[totals[token_words[candidates]] >= MIN_RENAMED_COUNT]
    commonest: dict[int, str] = {}
    lemma_counts: dict[int, float] = {}
    for token in candidates[np.argsort(-surface_counts[candidates], kind="stable")].tolist():
        word = int(token_words[token])
        commonest.setdefault(word, surfaces[token])
        if surfaces[token] == lemmas[word]:
            lemma_counts[word] = surface_counts[token]
    # The singular of a regular plural, and a name without its possessive, are always valid spellings.
    return {
        word: surface
        for word, surface in commonest.items()
        if lemma_counts.get(word, 0) < MAX_LEMMA_FRACTION * totals[word] and not surface.endswith("s")
    }
