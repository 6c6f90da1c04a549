"""Loss curves under each optimizer, against PyTorch's update rules written in NumPy."""

import numpy as np
import pytest
from harness import networks, oracle
from harness.driver import split
from harness.methods import adam, sgd

ROWS, STEPS, LR = 4, 8, 0.05


def loss_curve(network, update, frozen=()):
    """The data holds two steps, which alternate."""
    weights, losses = oracle.widen(network.graph.weights), []
    states = {name: {} for name in weights if name not in frozen}
    for step in range(STEPS):
        loss = network.loss_on(step % 2 * ROWS, ROWS)
        losses.append(loss(weights))
        gradients = {name: oracle.numeric_gradient(loss, weights, name) for name in states}
        for name, state in states.items():
            weights[name] = update(name, weights[name], gradients[name], state, step + 1, LR)
    return losses


RULES = {
    "sgd": ("sgd", [], sgd()),
    "sgd_with_decay": ("sgd", ["--weight-decay=0.2"], sgd(decay=0.2)),
    "momentum": ("momentum", [], sgd(momentum=0.9)),
    "momentum_with_decay": ("momentum", ["--momentum=0.5", "--weight-decay=0.2"], sgd(0.5, 0.2)),
    "adam": ("adam", [], adam()),
    "adam_with_decay": ("adam", ["--weight-decay=0.2"], adam(decay=0.2)),
    "adamw_decays_by_default": ("adamw", [], adam(decoupled_decay=0.01)),
    "adamw_with_decay": ("adamw", ["--weight-decay=0.2"], adam(decoupled_decay=0.2)),
}


@pytest.mark.parametrize(("optimizer", "flags", "update"), RULES.values(), ids=RULES.keys())
def test_update_rule(tuner, optimizer, flags, update):
    network = networks.perceptron(2 * ROWS)
    result = tuner.train(network.graph, *flags, rows=ROWS, optimizer=optimizer, lr=LR, steps=STEPS)
    np.testing.assert_allclose(result.losses, loss_curve(network, update), rtol=oracle.TOLERANCE)
    oracle.assert_first_step(result, network.loss_on(0, ROWS), network.graph.weights)


def test_pipeline_updates_once_a_step_and_does_not_decay_frozen_weights(tuner):
    network = networks.perceptron(2 * ROWS)
    flags = ["--weight-decay=0.2", "--freeze=layer1.weight"]
    result = tuner.train(
        network.graph, *flags, rows=1, optimizer="adamw", lr=LR, passes=[split(2, 4)], steps=STEPS
    )
    expected = loss_curve(network, adam(decoupled_decay=0.2), frozen=["layer1.weight"])
    np.testing.assert_allclose(result.losses, expected, rtol=oracle.TOLERANCE)
