import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import log_softmax

from jinlin.vectors.training.softmax import Batch, compute_gradients
from jinlin.vectors.weights import Word2VecWeights


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    weights = Word2VecWeights(*(rng.normal(size=shape) for shape in ((5, 3), (5, 3), 5)))
    batch = Batch(csr_array(rng.dirichlet(np.ones(5), 4)), csr_array(rng.integers(3, size=(4, 5)) * 1.0))
    gradients = compute_gradients(weights, batch)
    logits = batch.features @ weights.inputs @ weights.outputs.T + weights.bias
    assert gradients.loss == pytest.approx(-(batch.targets.toarray() * log_softmax(logits, axis=1)).sum())
    for layer, gradient in zip(weights, gradients[2:], strict=True):
        for index in np.ndindex(layer.shape):
            layer[index] += 1e-6
            slope = (compute_gradients(weights, batch).loss - gradients.loss) / 1e-6
            assert slope == pytest.approx(gradient[index], abs=1e-3)
            layer[index] -= 1e-6
