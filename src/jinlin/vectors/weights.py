"""The layers that either objective learns."""

from typing import NamedTuple

from jinlin.core.arrays import Float32Array


class Word2VecWeights(NamedTuple):
    """P(context c | word w) is proportional to `exp(inputs[w] @ outputs[c] + bias[c])`."""

    inputs: Float32Array
    outputs: Float32Array
    bias: Float32Array
