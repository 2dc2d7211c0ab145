"""Fit the weights that rank the candidates of `vectors expand`, and print them for expansion/ranking.py.

Usage: fit_expansion_weights.py BIOMEDICAL_MODEL LONG_COVID_MODEL

The models are trained with the defaults on `biomedical-16m` and `long-covid`. The fit is a softmax over each
term's shortlist. expansion_synonyms.tsv shares no pair with the benchmark.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from jinlin import vectors
from jinlin.vectors.expansion.expander import get_expander
from jinlin.vectors.expansion.ranking import SHORTLIST_SIZE, Features
from jinlin.vectors.expansion.terms import SearchTerm

PAIRS_PATH = Path(__file__).with_name("expansion_synonyms.tsv")
MIN_OCCURRENCES = 5
L2_PENALTY = 2.0


def iter_examples(corpus_name: str, model_path: str) -> Iterator[tuple[Features, int]]:
    """Yield the features of each term's shortlist, and the index of its synonym, if that is in it."""
    expander = get_expander(vectors.load(model_path))
    ranker = expander.ranker
    for line in PAIRS_PATH.read_text(encoding="utf-8").splitlines()[1:]:
        name, term, synonym = line.split("\t")
        if name != corpus_name or len(expander.index.find_term(term).starts) < MIN_OCCURRENCES:
            continue
        seed = expander.find_seed(SearchTerm(term))
        seed_vectors = ranker.embed_terms([seed.key], [seed.occurrences])
        ngrams = ranker.shortlist_ngrams(seed_vectors, SHORTLIST_SIZE)
        keys = ranker.ngrams.get_keys(ngrams)
        if (key := expander.lemmas.find_key(synonym)) in keys:
            yield ranker.compute_features(seed_vectors, ranker.embed_ngrams(ngrams)), keys.index(key)


def fit_weights(examples: list[tuple[Features, int]]) -> dict[str, float]:
    features = np.stack([np.column_stack(list(each.values())) for each, _ in examples])
    scales = features.std(axis=(0, 1))
    features /= scales
    targets = np.arange(len(examples)), [index for _, index in examples]

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax(features @ weights, axis=1)
        loss = L2_PENALTY * weights @ weights - np.log(probabilities[targets]).sum()
        probabilities[targets] -= 1
        return loss, 2 * L2_PENALTY * weights + np.tensordot(probabilities, features, 2)

    weights = minimize(compute_loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B").x
    return dict(zip(examples[0][0], (weights / scales).round(1).tolist(), strict=True))


if __name__ == "__main__":
    models = zip(("biomedical", "long-covid"), sys.argv[1:], strict=True)
    print(
        json.dumps(fit_weights([example for model in models for example in iter_examples(*model)]), indent=4)
    )
