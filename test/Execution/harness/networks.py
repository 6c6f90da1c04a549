"""Small trainable models with independent rows, each with its loss in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import definitions, oracle
from .driver import LEARNING_RATE
from .graph import Graph

IGNORED = -100


@dataclass
class Network:
    """`loss(weights, data)` is what training `graph` minimizes."""

    graph: Graph
    loss: Callable

    def loss_on(self, first, count):
        """The loss of `count` rows, as a function of the weights."""
        rows = {name: values[first : first + count] for name, values in self.graph.data.items()}
        return lambda weights: self.loss(weights, oracle.widen(rows))

    def assert_two_steps(self, result, rows=None, frozen=()):
        """Checks two steps of SGD on `rows` each, by default on all of the data."""
        total = len(self.graph.data["labels"])
        rows = rows or total
        oracle.assert_first_step(result, self.loss_on(0, rows), self.graph.weights, frozen)
        updated = {
            name: values - LEARNING_RATE * result.gradients.get(name, 0)
            for name, values in oracle.widen(self.graph.weights).items()
        }
        expected = self.loss_on(rows % total, rows)(updated)
        np.testing.assert_allclose(
            result.losses[1:], [expected], rtol=oracle.TOLERANCE, err_msg="loss after an update"
        )


def mean_squared_error(output, data):
    return np.mean((output - data["labels"]) ** 2)


def matrix(rng, rows, columns):
    return rng.normal(0, rows**-0.5, (rows, columns))


def perceptron(rows, layers=2, width=5, seed=0):
    """Equal layers `tanh(x @ layerN.weight + layerN.bias)` on `features`, for `--loss=mse`."""
    rng, g = np.random.default_rng(seed), Graph()
    x = g.input("features", rng.normal(size=(rows, width)))
    for layer in range(layers):
        weight = g.weight(f"layer{layer}.weight", matrix(rng, width, width))
        bias = g.weight(f"layer{layer}.bias", rng.normal(0, 0.2, width))
        x = g.Tanh(g.Add(g.MatMul(x, weight), bias))
    g.output(x, ["batch", width])
    g.labels(rng.normal(0, 0.5, (rows, width)))

    def loss(weights, data):
        x = data["features"]
        for layer in range(layers):
            x = np.tanh(x @ weights[f"layer{layer}.weight"] + weights[f"layer{layer}.bias"])
        return mean_squared_error(x, data)

    return Network(g, loss)


VOCABULARY = 19


def token_labels(counted, length=7):
    """Labels of which `counted[row]`, at random places, are not ignored."""
    rng = np.random.default_rng(1)
    kept = np.array([rng.permutation(length) < count for count in counted])
    return np.where(kept, rng.integers(0, VOCABULARY, kept.shape), IGNORED)


def language_model(labels, loss="cross-entropy", class_weights=None):
    """Embeds `tokens`, applies three layers, and predicts through the same `embedding`.

    All four contractions are equal. With `loss="graph"` the graph holds its mean cross entropy.
    """
    rng, g = np.random.default_rng(0), Graph()
    embedding = g.weight("embedding", rng.normal(0, 0.5, (VOCABULARY, VOCABULARY)))
    x = g.Gather(embedding, g.input("tokens", rng.integers(0, VOCABULARY, labels.shape)))
    for layer in range(3):
        x = g.Tanh(g.MatMul(x, g.weight(f"layer{layer}", matrix(rng, VOCABULARY, VOCABULARY))))
    logits = g.MatMul(x, g.Transpose(embedding))
    if loss == "graph":
        operands = [g.Reshape(logits, [-1, VOCABULARY]), g.Reshape(g.input("labels", labels), [-1])]
        operands += [] if class_weights is None else [class_weights]
        g.output(g.SoftmaxCrossEntropyLoss(*operands, ignore_index=IGNORED), [])
    else:
        g.output(logits, ["batch", labels.shape[1], VOCABULARY])
        g.labels(labels)

    def reference(weights, data):
        x = weights["embedding"][data["tokens"]]
        for layer in range(3):
            x = np.tanh(x @ weights[f"layer{layer}"])
        logits, targets = x @ weights["embedding"].T, data["labels"]
        if loss == "causal-lm":
            logits, targets = logits[:, :-1], targets[:, 1:]
        scores = logits.swapaxes(1, 2)
        return definitions.cross_entropy(scores, targets, class_weights, ignore_index=IGNORED)

    return Network(g, reference)
