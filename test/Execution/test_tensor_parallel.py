"""Divided layers give the gradients of whole ones."""

from dataclasses import replace

import numpy as np
import pytest
from harness import definitions, methods, networks, oracle
from harness.driver import split
from harness.graph import Graph
from harness.precision import TOLERANCES, amp, distance
from harness.programs import Program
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


# 3 divides none of the layers, and 4 neither the vocabulary nor the tokens.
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


def snake(p, x):
    hidden = p.linear(x, "up", width=5)
    alpha = p.weight("alpha", p.random.uniform(1, 2, 5))
    alpha = p.view("broadcast", alpha, "dims = [1]", hidden.shape)
    return p.linear(p.add(hidden, p.div(p.sin(p.mul(alpha, hidden)), alpha)), "down")


def logarithms(p, x):
    hidden = p.linear(x, "up", width=5)
    down = p.log(p.weight("down", p.random.uniform(1, 2, (5, 8))))
    return p.matmul(p.log(p.mul(hidden, hidden)), down)


def unit_rows(p, x):
    x = p.softmax(p.linear(p.tanh(p.linear(x, "up", width=5)), "down"))
    x = p.sub(x, 0.125)
    scale = p.view("broadcast", p.weight("scale", np.ones(8)), "dims = [1]", x.shape)
    return p.mul(p.mul(scale, p.log(p.abs(x))), p.div(x, p.sqrt(p.reduce("sum", p.mul(x, x)))))


@pytest.mark.parametrize("build", [snake, logarithms, unit_rows])
def test_padding_stays_out_of_the_result_though_it_is_not_finite(tuner, build):
    p = Program("momentum, lr = 0.01")
    p.minimize_squares(build(p, p.input("x", p.random.normal(size=(ROWS, 8)))))
    passes = ["--lars", "--clip-gradients=norm=1"]
    result = p.train(tuner, divide(3, sequences=True), *passes, steps=3)
    whole = p.train(tuner, *passes, steps=3)
    oracle.assert_same_training(result, whole)
    assert methods.distance(result.state, whole.state, p.weights) < 1e-2


def test_a_slice_across_two_segments_of_the_tokens(tuner):
    p = Program()
    x = p.input("x", p.random.normal(size=(1, 8, 6)))
    x = p.view("softmax", p.linear(p.tanh(p.linear(x, "up")), "down"), "axis = 2", (1, 8, 8))
    first, second, middle = (
        p.view("slice", x, f"axis = 1 start = {n}", (1, 4, 8)) for n in (0, 4, 1)
    )
    y = p.view("softmax", p.add(p.mul(first, second), middle), "axis = 2", (1, 4, 8))
    p.minimize_squares(p.linear(y, "last"))
    oracle.assert_same_training(p.train(tuner, divide(2, sequences=True)), p.train(tuner), 1e-4)


def test_channels_between_two_convolutions(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("features", rng.normal(size=(ROWS, 2, 6, 6)))
    first = g.weight("first", rng.normal(0, 0.3, (5, 2, 3, 3)))
    hidden = g.Tanh(g.Conv(x, first, g.weight("bias", rng.normal(size=5))))
    g.output(
        g.Conv(hidden, g.weight("second", rng.normal(0, 0.2, (2, 5, 3, 3)))), ["batch", 2, 2, 2]
    )
    g.labels(rng.normal(size=(ROWS, 2, 2, 2)))

    def loss(w, data):
        hidden = np.tanh(definitions.conv(data["features"], w["first"], w["bias"]))
        return networks.mean_squared_error(definitions.conv(hidden, w["second"]), data)

    networks.Network(g, loss).assert_two_steps(tuner.train(g, passes=[divide(2)], steps=2))
