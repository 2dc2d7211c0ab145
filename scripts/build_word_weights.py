"""Rebuild the weights of word discovery: `python scripts/build_word_weights.py DATA_DIRECTORY`.

They are fitted on the `tune.gold.txt.gz` of `pku`, `msr` and `zhuxian` in DATA_DIRECTORY, at several sizes.
Each round's network is a conditional random field over the candidates that discovery finds in the raw text.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from jinlin.core.executors import WorkerPool, open_pool
from jinlin.io.text import read_lines
from jinlin.words.alphabet import get_character_types
from jinlin.words.dictionary import read_dictionary
from jinlin.words.discovery.candidates import WordCandidates, count_sample, find_candidates
from jinlin.words.discovery.features import ExpectedCounts, FeatureExtractor, FeatureMatrix
from jinlin.words.discovery.lattice import build_lattice
from jinlin.words.discovery.learning import compute_expected_counts
from jinlin.words.discovery.network import ROUND_COUNT, WEIGHTS_FILE, ScoringNetwork, get_weight_names
from jinlin.words.segmentation.kernels import parse_atoms
from jinlin.words.segmentation.segmenter import POSITION_COUNT
from jinlin.words.segmentation.unigram import split_dictionary
from jinlin.words.strings import StringArray, encode_text, expand_ranges
from jinlin.words.trie import find_nodes

DATA_SETS = ("pku", "msr", "zhuxian")
CORPUS_SIZES = (5_000_000, 200_000, 20_000, 3_000)
LABELLED_SYMBOL_COUNT = 120_000
LABELLED_SPAN_SIZE = 2000
HIDDEN_SIZE = 32
STEP_COUNT = 220
LEARNING_RATE = 0.02
WEIGHT_DECAY = 2e-5

# Maps the word scores and position scores to the gradients of the loss with respect to them.
LossGradient = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass
class TrainingCorpus:
    candidates: WordCandidates
    extractor: FeatureExtractor
    symbols: np.ndarray
    gold: StringArray
    weight: float
    expected: ExpectedCounts | None = None


def prepare_corpus(lines: list[str], dictionary: dict[str, float], pool: WorkerPool) -> TrainingCorpus:
    words = [word for line in lines for word in [*line.split(), "\n"]]
    symbols, starts = parse_atoms(encode_text("".join(words)), get_character_types())
    boundaries = np.unique(np.searchsorted(starts, np.cumsum([0, *map(len, words)])))
    han_words, han_counts, _ = split_dictionary(dictionary)
    with tempfile.TemporaryDirectory() as directory:
        counts = count_sample(symbols, Path(directory, "text"), pool)
        candidates = find_candidates(symbols, counts, han_words, pool)
    extractor = FeatureExtractor(candidates, han_counts if dictionary else None)
    gold = StringArray(symbols, boundaries[:-1], boundaries[1:])
    weight = min(1, len(symbols) / LABELLED_SYMBOL_COUNT) ** 0.4
    return TrainingCorpus(candidates, extractor, symbols, gold, weight)


def load_corpora(data_directory: Path, with_dictionary: bool, pool: WorkerPool) -> Iterator[TrainingCorpus]:
    jieba_counts = read_dictionary(str(files("jieba") / "dict.txt")) if with_dictionary else {}
    for set_index, name in enumerate(DATA_SETS):
        lines = list(read_lines(data_directory / name / "tune.gold.txt.gz"))
        line_ends = np.cumsum([len(line.replace(" ", "")) for line in lines])
        for size_index, size in enumerate(CORPUS_SIZES):
            if size_index == 0 or 2 * size < line_ends[-1]:
                # Some corpora get the dictionary without its counts, like a plain word list.
                omits_counts = size_index > 0 and (set_index + size_index) % 3 == 2
                dictionary = dict.fromkeys(jieba_counts, 1.0) if omits_counts else jieba_counts
                yield prepare_corpus(lines[: np.searchsorted(line_ends, size)], dictionary, pool)


def build_segmentation_loss(corpus: TrainingCorpus, pool: WorkerPool) -> tuple[np.ndarray, LossGradient]:
    """Return the words in a labelled part of `corpus`, and the gradient of the gold path's log loss."""
    candidates = corpus.candidates
    span_indices = corpus.gold.starts // LABELLED_SPAN_SIZE
    gold = corpus.gold.take_rows(span_indices % (len(corpus.symbols) // LABELLED_SYMBOL_COUNT + 1) == 0)
    nodes = find_nodes(candidates.trie, gold)
    is_candidate = np.isin(nodes, candidates.words)
    is_unknown = (nodes == 0) & (gold.lengths <= 3) & (gold.lengths > 1)
    is_unknown &= np.minimum.reduceat(gold.flatten_symbols(), np.cumsum(gold.lengths) - gold.lengths) > 0
    # A gold word that is on no path of the lattice becomes a boundary, and adds no loss.
    is_reachable = is_candidate | is_unknown | (gold.lengths == 1)
    symbols = gold.flatten_symbols() * np.repeat(is_reachable, gold.lengths)
    lattice = build_lattice(np.append(symbols, np.uint32(0)), candidates.trie, candidates.symbols)
    gold_token_counts = np.bincount(nodes[is_candidate], minlength=len(candidates.lengths))
    gold_position_counts = np.zeros((len(candidates.symbols), POSITION_COUNT))
    unknown = gold.take_rows(is_unknown)
    positions = expand_ranges(2 * (unknown.lengths == 3), unknown.lengths)
    np.add.at(
        gold_position_counts, (np.searchsorted(candidates.symbols, unknown.flatten_symbols()), positions), 1
    )
    columns = np.flatnonzero(np.isin(candidates.words, lattice.matches.nodes))
    scale = corpus.weight / len(symbols)

    def compute_gradient(
        word_scores: np.ndarray, position_scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        all_scores = np.zeros(len(candidates.words), np.float32)
        all_scores[columns] = word_scores
        expected = compute_expected_counts(candidates, [lattice], all_scores, position_scores, pool)
        word_gradient = (expected.token_counts - gold_token_counts)[candidates.words[columns]]
        return scale * word_gradient, scale * (expected.position_counts - gold_position_counts)

    return columns, compute_gradient


def build_ranking_loss(corpus: TrainingCorpus, _: WorkerPool) -> tuple[np.ndarray, LossGradient]:
    """Return the words that the segmentation uses, and the gradient of the log loss of their gold labels."""
    words, token_counts = corpus.candidates.words, corpus.expected.token_counts
    columns = np.flatnonzero(token_counts[words] > 0.5)
    is_gold = np.isin(words[columns], find_nodes(corpus.candidates.trie, corpus.gold))
    weights = np.log1p(token_counts[words[columns]])
    weights *= corpus.weight / weights.sum()
    return columns, lambda word_scores, positions: (weights * (expit(word_scores) - is_gold), 0 * positions)


def compute_gradients(network: ScoringNetwork, features: FeatureMatrix, loss: LossGradient) -> ScoringNetwork:
    word_layer, symbol_layer = network.compute_word_layer(features), network.compute_symbol_layer(features)
    output_gradients = loss(word_layer @ network.word_output, symbol_layer @ network.position_output)
    word_gradient, position_gradient = (gradient.astype(np.float32) for gradient in output_gradients)
    word_layer_gradient = np.outer(word_gradient, network.word_output) * (word_layer > 0)
    symbol_layer_gradient = position_gradient @ network.position_output.T * (symbol_layer > 0)

    def compute_end_gradient(end_symbols: np.ndarray) -> np.ndarray:
        shape = features.symbols.shape[1], len(end_symbols)
        one_hot = csr_array((np.ones_like(word_gradient), (end_symbols, np.arange(len(end_symbols)))), shape)
        return features.symbols @ (one_hot @ word_layer_gradient)

    return ScoringNetwork(
        word_input=features.words @ word_layer_gradient,
        first_symbol_input=compute_end_gradient(features.first_symbols),
        last_symbol_input=compute_end_gradient(features.last_symbols),
        word_output=word_gradient @ word_layer,
        symbol_input=features.symbols @ symbol_layer_gradient,
        position_output=symbol_layer.T @ position_gradient,
    )


def fit_network(batches: list[tuple[FeatureMatrix, LossGradient]], weight_decay: float) -> ScoringNetwork:
    """Run full-batch Adam over all the corpora."""
    features = batches[0][0]
    word_shape, symbol_shape = (len(features.words), HIDDEN_SIZE), (len(features.symbols), HIDDEN_SIZE)
    shapes = [
        word_shape,
        symbol_shape,
        symbol_shape,
        (HIDDEN_SIZE,),
        symbol_shape,
        (HIDDEN_SIZE, POSITION_COUNT),
    ]
    rng = np.random.default_rng(0)
    network = ScoringNetwork(*(rng.normal(0, 0.08, shape).astype(np.float32) for shape in shapes))
    first_moments, second_moments = ([np.zeros_like(array) for array in network] for _ in range(2))
    for step in range(1, STEP_COUNT + 1):
        batch_gradients = [compute_gradients(network, *batch) for batch in batches]
        learning_rate = LEARNING_RATE * min(1, step / 10, 2 * (1 - step / STEP_COUNT))
        for array, first_moment, second_moment, *gradients in zip(
            network, first_moments, second_moments, *batch_gradients, strict=True
        ):
            gradient = sum(gradients) / len(gradients) + weight_decay * array
            first_moment += 0.15 * (gradient - first_moment)
            second_moment += max(0.03, 1 / step) * (gradient**2 - second_moment)
            array -= learning_rate * first_moment / (np.sqrt(second_moment) + 1e-9)
    return network


def fit_networks(data_directory: Path, with_dictionary: bool, pool: WorkerPool) -> Iterator[ScoringNetwork]:
    corpora = list(load_corpora(data_directory, with_dictionary, pool))
    for index in range(ROUND_COUNT + 1):
        is_ranking = index == ROUND_COUNT
        build_loss = build_ranking_loss if is_ranking else build_segmentation_loss
        matrices = [corpus.extractor.extract_features(corpus.expected) for corpus in corpora]
        losses = [build_loss(corpus, pool) for corpus in corpora]
        batches = [
            (features.take_words(columns), loss)
            for features, (columns, loss) in zip(matrices, losses, strict=True)
        ]
        network = fit_network(batches, 20 * WEIGHT_DECAY if is_ranking else WEIGHT_DECAY)
        yield network
        for corpus, features in zip(corpora, matrices, strict=True):
            scores = network.score_words(features, pool), network.score_positions(features)
            corpus.expected = compute_expected_counts(
                corpus.candidates, corpus.candidates.lattices, *scores, pool
            )


def main(data_directory: Path) -> None:
    arrays = {}
    with open_pool(1) as pool:
        for with_dictionary in (False, True):
            for index, network in enumerate(fit_networks(data_directory, with_dictionary, pool)):
                arrays.update(zip(get_weight_names(with_dictionary, index), network, strict=True))
                print(f"Fitted network {index} ({with_dictionary=})", flush=True)
    np.savez_compressed(WEIGHTS_FILE, **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
