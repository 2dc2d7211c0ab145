"""Fit a tagger to gold sentences. The settings were chosen on held-out parts of the `tune` files."""

from collections.abc import Callable

import numpy as np

from jinlin.core import progress
from jinlin.core.arrays import Float32Array, Int64Array, UInt8Array, UInt32Array
from jinlin.words.alphabet import SPACE
from jinlin.words.segmentation import tagger_kernels as kernels
from jinlin.words.segmentation.tagger import WEIGHT_UNIT, Atoms, Tagger, build_word_table
from jinlin.words.strings import encode_text

EPOCH_COUNT = 8
LEARNING_RATE = 0.2
MARGIN = 2.0
DROPOUT = 0.25
BASE_TAG_WEIGHT = 2.0
"""The initial preference for the base segmenter's tag, which keeps a little gold text from doing harm."""
_DROPOUT_MASK_ROWS = 4093
_BATCH_SENTENCES = 2000


def fit_tagger(
    sentences: list[list[str]],
    find_base_boundaries: Callable[[UInt32Array], Int64Array],
    initial: Tagger | None = None,
) -> Tagger:
    """Return a tagger that turns the base segmenter's boundaries into those of `sentences`.

    Args:
        sentences: The words of each gold sentence.
        find_base_boundaries: The unsupervised segmenter.
        initial: A tagger whose weights and gold words are kept as the starting point.
    """
    text = encode_text("".join("".join(words) + "\n" for words in sentences))
    atoms = Atoms.from_text(text)
    gold = atoms.find_indices(np.cumsum([0, *(len(word) for words in sentences for word in (*words, "\n"))]))
    atom_count = int(gold[-1])
    fold_bits = 1 << np.arange(atom_count) * kernels.FOLD_COUNT // atom_count
    earlier_entries = _put_in_all_folds(initial.gold_entries) if initial else np.zeros(0, np.int64)
    table = build_word_table(earlier_entries, atoms, gold[:-1], gold[1:], fold_bits[gold[:-1]])
    base = atoms.find_indices(find_base_boundaries(text))
    description = kernels.describe_atoms(atoms.symbols, base, table, kernels.ALL_FOLDS ^ fold_bits)
    features = kernels.extract_features(atoms.symbols, atoms.types, description)

    weights = _create_weights(initial)
    _run_epochs(weights, features, _compute_tags(gold), _find_sentence_spans(atoms))
    weights[kernels.RESERVED_ROWS :] *= 1 - DROPOUT
    limits = np.iinfo(np.int16)
    quantized = np.clip(np.round(weights / WEIGHT_UNIT), limits.min, limits.max).astype(np.int16)
    # Sorted, and without their folds, the entries say nothing about the order of the gold text.
    return Tagger(quantized, np.sort(_put_in_all_folds(table[table != 0])))


def _put_in_all_folds(entries: Int64Array) -> Int64Array:
    return np.where(entries & kernels.ALL_FOLDS, entries | kernels.ALL_FOLDS, entries)


def _create_weights(initial: Tagger | None) -> Float32Array:
    if initial:
        weights = initial.weights.astype(np.float32) * np.float32(WEIGHT_UNIT)
        weights[kernels.RESERVED_ROWS :] /= 1 - DROPOUT
        return weights
    weights = np.zeros((kernels.ROW_COUNT, kernels.TAG_COUNT), np.float32)
    weights[: kernels.RESERVED_ROWS] = BASE_TAG_WEIGHT * np.eye(kernels.TAG_COUNT)
    return weights


def _compute_tags(boundaries: Int64Array) -> UInt8Array:
    starts, stops = boundaries[:-1], boundaries[1:]
    tags = np.full(boundaries[-1], kernels.MIDDLE, np.uint8)
    tags[starts], tags[stops - 1] = kernels.BEGIN, kernels.END
    tags[starts[stops - starts == 1]] = kernels.SINGLE
    return tags


def _find_sentence_spans(atoms: Atoms) -> Int64Array:
    line_ends = np.flatnonzero(atoms.types[kernels.PADDING : -kernels.PADDING] == SPACE)
    return np.column_stack([np.append(0, line_ends[:-1] + 1), line_ends])


def _run_epochs(weights: Float32Array, features: UInt32Array, tags: UInt8Array, spans: Int64Array) -> None:
    squared_gradients = np.ones(kernels.ROW_COUNT, np.float32)
    generator = np.random.default_rng(0)
    with progress.track_task("Training", EPOCH_COUNT * len(spans)) as task:
        for _ in range(EPOCH_COUNT):
            is_kept = (generator.random((_DROPOUT_MASK_ROWS, kernels.FEATURE_COUNT)) > DROPOUT).astype(
                np.uint8
            )
            is_kept[:, 0] = True  # The base tag.
            for batch in np.array_split(generator.permutation(spans), len(spans) // _BATCH_SENTENCES + 1):
                kernels.train_sentences(
                    weights, squared_gradients, features, tags, batch, is_kept, (LEARNING_RATE, MARGIN)
                )
                task.advance(len(batch))
