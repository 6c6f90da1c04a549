"""Divided layers give the gradients of whole ones."""

from dataclasses import replace

import numpy as np
import pytest
from harness import definitions, methods, networks, oracle
from harness.driver import split
from harness.graph import Graph
from harness.precision import TOLERANCES, amp, distance
from harness.transformer import Transformer

ROWS = 4
OPTIONS = {"loss": "cross-entropy", "steps": 2}
MODELS = {
    "plain": Transformer(),
    "fused": Transformer(fused=True, tied=False),
    "grouped_queries": Transformer(heads=8, gated=True),
    "fused_grouped_queries": Transformer(heads=8, gated=True, fused=True),
    "one_key_head": Transformer(key_heads=1, gated=True),
}


def divide(degree, sequences=False):
    return f"--tensor-parallel=degree={degree} sequence-parallel={str(sequences).lower()}"


def list_split(program):
    lines = program.read_text().splitlines()
    return {line.split()[1][1:] for line in lines if "tuner.parameter" in line and "split" in line}


# No size but the width and the length is a multiple of 3, and 4 divides neither vocabulary nor length.
@pytest.mark.parametrize(("degree", "sequences"), [(2, False), (3, False), (2, True), (4, True)])
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_transformer(tuner, model, degree, sequences):
    network = model.build(ROWS - 1)
    program = tuner.load(network.graph, rows=ROWS - 1, loss="cross-entropy")
    program = tuner.transform(program, divide(degree, sequences))
    result = tuner.run(program, network.graph.data, steps=2)
    assert result.ranks == degree
    network.assert_two_steps(result)

    matrices = {name for name, each in network.graph.weights.items() if each.ndim == 2}
    whole = matrices - list_split(program) - {"positions"}
    shared = {f"layers.{n}.attention.in{i}" for n in (0, 1) for i in (1, 2)}
    assert whole == (shared if model.key_heads == 1 else set())


@pytest.mark.parametrize(("degree", "sequences"), [(2, False), (3, True), (4, True)])
def test_ranks_draw_their_part_of_the_same_dropout_masks(tuner, degree, sequences):
    graph = Transformer(dropout=0.3).build(ROWS).graph
    passes = [divide(degree, sequences), "--recompute", split(2, 2)]
    result = tuner.train(graph, rows=ROWS // 2, passes=passes, **OPTIONS)
    oracle.assert_same_training(result, tuner.train(graph, **OPTIONS))


@pytest.mark.parametrize("stage", [1, 2, 3])
def test_all_axes_together(tuner, stage):
    graph = replace(MODELS["fused_grouped_queries"], gated=False).build(8).graph
    layout = ["--data-parallel=degree=2", f"--zero-sharding=degree=2 stage={stage}"]
    passes = [divide(3, sequences=True), *layout, "--recompute", split(2, 2)]
    options = {"loss": "cross-entropy", "optimizer": "momentum", "steps": 3}
    result = tuner.train(graph, rows=1, passes=["--clip-gradients=norm=0.1", *passes], **options)
    whole = tuner.train(graph, passes=["--clip-gradients=norm=0.1"], **options)
    assert result.ranks == 24
    oracle.assert_same_training(result, whole)
    assert methods.distance(result.state, whole.state, graph.weights) < 1e-4


@pytest.mark.parametrize("level", ["O1", "O2"])
@pytest.mark.parametrize("narrows_first", [True, False])
def test_with_mixed_precision_in_either_order(tuner, narrows_first, level):
    graph = Transformer().build(ROWS).graph
    passes = [amp("fp16", level, "init-loss-scaling=256"), divide(3, sequences=True)]
    result = tuner.train(graph, passes=passes if narrows_first else passes[::-1], **OPTIONS)
    assert 1e-5 < distance(result, tuner.train(graph, **OPTIONS)) < 2 * TOLERANCES["fp16"]


def test_sequence_parallelism_saves_fewer_bytes(tuner):
    program = tuner.load(Transformer(length=32).build(1).graph, rows=1, loss="cross-entropy")
    whole, divided, sequences = (
        tuner.describe(tuner.transform(program, *passes))["saved_bytes"]
        for passes in ([], [divide(4)], [divide(4, sequences=True)])
    )
    assert sequences < 0.35 * whole < divided < 0.7 * whole


def test_padding_stays_out_of_the_result_though_it_is_not_finite(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("features", rng.uniform(1, 2, (ROWS, 3)))
    hidden = g.Log(g.MatMul(x, g.weight("up", rng.uniform(1, 2, (3, 5)))))
    g.output(g.MatMul(hidden, g.weight("down", networks.matrix(rng, 5, 3))), ["batch", 3])
    g.labels(rng.normal(size=(ROWS, 3)))

    def loss(w, data):
        return networks.mean_squared_error(np.log(data["features"] @ w["up"]) @ w["down"], data)

    networks.Network(g, loss).assert_two_steps(tuner.train(g, passes=[divide(4)], steps=2))


def test_channels_between_two_convolutions(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("features", rng.normal(size=(ROWS, 2, 6, 6)))
    first = g.weight("first", rng.normal(0, 0.3, (5, 2, 3, 3)))
    hidden = g.Tanh(g.Conv(x, first, g.weight("bias", rng.normal(size=5))))
    g.output(g.Conv(hidden, g.weight("second", rng.normal(0, 0.2, (2, 5, 3, 3)))), ["batch", 2, 2, 2])
    g.labels(rng.normal(size=(ROWS, 2, 2, 2)))

    def loss(w, data):
        hidden = np.tanh(definitions.conv(data["features"], w["first"], w["bias"]))
        return networks.mean_squared_error(definitions.conv(hidden, w["second"]), data)

    networks.Network(g, loss).assert_two_steps(tuner.train(g, passes=[divide(2)], steps=2))
