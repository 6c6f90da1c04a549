"""The four losses, and their independence of how a step is cut into micro-batches."""

import numpy as np
import pytest
from harness import definitions, networks
from harness.driver import split
from harness.graph import Graph
from harness.refusals import refused
from harness.transformer import Transformer

# Two steps, whose counts of labels differ in each row and in total.
UNEVEN_LABELS = networks.token_labels(counted=[1, 7, 0, 3, 6, 2, 7, 5])
CLASS_WEIGHTS = np.linspace(0.5, 2, networks.VOCABULARY)


def linear_layer():
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("features", rng.normal(size=(6, 5)))
    return g, g.MatMul(x, g.weight("weight", networks.matrix(rng, 5, 37))), rng


@pytest.mark.parametrize("micro_batches", [1, 4])
@pytest.mark.parametrize("loss", ["cross-entropy", "causal-lm", "graph"])
def test_each_counted_label_of_a_step_weighs_the_same(tuner, loss, micro_batches):
    network = networks.language_model(UNEVEN_LABELS, loss)
    passes = [split(2, micro_batches)] if micro_batches > 1 else []
    result = tuner.train(network.graph, rows=4 // micro_batches, loss=loss, passes=passes, steps=2)
    network.assert_two_steps(result, rows=4)


def test_class_weights_are_summed_over_the_whole_step(tuner):
    network = networks.language_model(UNEVEN_LABELS, "graph", CLASS_WEIGHTS)
    result = tuner.train(network.graph, rows=2, loss="graph", passes=[split(1, 2)], steps=2)
    network.assert_two_steps(result, rows=4)


def test_cross_entropy_of_a_classifier(tuner):
    g, logits, _ = linear_layer()
    g.output(logits, ["batch", 37])
    g.labels([36, 0, networks.IGNORED, 5, 5, 17])

    def loss(weights, data):
        logits = data["features"] @ weights["weight"]
        return definitions.cross_entropy(logits, data["labels"], ignore_index=networks.IGNORED)

    networks.Network(g, loss).assert_two_steps(tuner.train(g, loss="cross-entropy", steps=2))


def test_mean_squared_error_is_over_all_axes_of_the_first_output(tuner):
    g, y, rng = linear_layer()
    g.output(g.Unsqueeze(y, [1]), ["batch", 1, 37])
    g.output(g.Tanh(y), ["batch", 37])
    g.labels(rng.normal(size=(6, 1, 37)))

    def loss(weights, data):
        return networks.mean_squared_error((data["features"] @ weights["weight"])[:, None], data)

    result = tuner.train(g, rows=2, passes=[split(1, 3)], steps=2)
    networks.Network(g, loss).assert_two_steps(result)


def test_any_other_scalar_loss_is_averaged_over_micro_batches(tuner):
    g, y, rng = linear_layer()
    distance = g.Abs(g.Sub(y, g.input("labels", rng.normal(size=(6, 37)))))
    g.output(g.ReduceMean(distance, keepdims=0), [])

    def loss(weights, data):
        return np.abs(data["features"] @ weights["weight"] - data["labels"]).mean()

    result = tuner.train(g, rows=2, loss="graph", passes=[split(1, 3)], steps=2)
    networks.Network(g, loss).assert_two_steps(result)


def test_a_step_without_a_label_that_counts_is_explained(tuner):
    graph = Transformer().build(rows=2).graph
    graph.data["labels"][:] = -100
    with refused("step 1", "labels are ignored"):
        tuner.train(graph, loss="cross-entropy")
