"""Pipeline plans train as the whole program does."""

import itertools

import numpy as np
import pytest
from harness import networks
from harness.driver import split
from harness.graph import INT64, Graph

SCHEDULES = ["fthenb", "1f1b"]
STAGES, MICRO_BATCHES = range(1, 9), range(1, 10)
WIDTH = 19


def sampled_counts():
    """The corners of the grid under each schedule, and a seeded choice among the rest."""
    corners = list(itertools.product(SCHEDULES, (1, 8), (1, 9)))
    grid = itertools.product(SCHEDULES, STAGES, MICRO_BATCHES)
    rest = [point for point in grid if point not in corners]
    chosen = np.random.default_rng(0).choice(len(rest), 16, replace=False)
    return corners + [rest[index] for index in sorted(chosen)]


def four_layers():
    """A graph, its input, and a function that adds the next of its equal matmuls."""
    rng, g = np.random.default_rng(0), Graph()
    layers = iter([g.weight(f"w{index}", networks.matrix(rng, WIDTH, WIDTH)) for index in range(4)])
    x = g.input("features", rng.normal(size=(12, WIDTH)))
    g.labels(rng.normal(size=(12, WIDTH)))
    return g, x, lambda value: g.Tanh(g.MatMul(value, next(layers))), rng


def assert_trains_on_four_stages(tuner, network, schedule, *flags, frozen=(), **options):
    passes = [split(4, 3, schedule)]
    result = tuner.train(network.graph, *flags, rows=2, passes=passes, steps=2, **options)
    assert result.ranks == 4
    network.assert_two_steps(result, rows=6, frozen=frozen)


@pytest.mark.parametrize("stages", STAGES)
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_every_count_of_micro_batches_gives_a_valid_plan(tuner, schedule, stages):
    program = tuner.load(networks.perceptron(1, layers=8).graph, rows=1)
    plans = [tuner.transform(program, split(stages, count, schedule)) for count in MICRO_BATCHES]
    joined = b"\n// -----\n".join(plan.read_bytes() for plan in plans)
    tuner.transform(tuner.write(".mlir", joined), "--split-input-file")


@pytest.mark.parametrize(("schedule", "stages", "micro_batches"), sampled_counts())
def test_any_counts_train_as_one_batch(tuner, schedule, stages, micro_batches):
    rows = 2 * micro_batches
    network = networks.perceptron(2 * rows, layers=8)
    passes = [split(stages, micro_batches, schedule)]
    result = tuner.train(network.graph, rows=2, passes=passes, steps=2)
    assert result.ranks == stages
    network.assert_two_steps(result, rows)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_value_and_its_gradient_skip_stages(tuner, schedule):
    g, x, layer, _ = four_layers()
    first = layer(x)
    last = layer(layer(layer(first)))
    g.output(g.Add(g.Mul(last, first), x), ["batch", WIDTH])

    def loss(w, data):
        first = np.tanh(data["features"] @ w["w0"])
        last = np.tanh(np.tanh(np.tanh(first @ w["w1"]) @ w["w2"]) @ w["w3"])
        return networks.mean_squared_error(last * first + data["features"], data)

    assert_trains_on_four_stages(tuner, networks.Network(g, loss), schedule)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_masks_integers_and_floats_without_a_gradient_cross_cuts(tuner, schedule):
    g, x, layer, rng = four_layers()
    padding = g.input("padding", rng.random((12, WIDTH)) < 0.8)
    g.input("unused", rng.normal(size=(12, 3)))
    first = layer(g.Where(padding, x, 0.0))
    mask = g.Greater(first, 0.0)
    ids = g.ReduceSum(g.Cast(mask, to=INT64), [1], keepdims=0)
    threshold = g.Mul(first, 0.5)
    g.Exp(first)
    last = layer(layer(layer(first)))
    embedded = g.Gather(g.weight("table", rng.normal(size=(WIDTH + 1, WIDTH))), ids)
    gate = g.And(g.And(mask, padding), g.Less(last, threshold))
    g.output(g.Where(gate, last, g.Mul(last, embedded)), ["batch", WIDTH])

    def loss(w, data):
        first = np.tanh((data["features"] * data["padding"]) @ w["w0"])
        last = np.tanh(np.tanh(np.tanh(first @ w["w1"]) @ w["w2"]) @ w["w3"])
        gate = (first > 0) & data["padding"] & (last < first / 2)
        embedded = w["table"][(first > 0).sum(1)]
        return networks.mean_squared_error(np.where(gate, last, last * embedded), data)

    assert_trains_on_four_stages(tuner, networks.Network(g, loss), schedule)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_weight_on_the_first_and_last_stage_is_one_parameter(tuner, schedule):
    network = networks.language_model(networks.token_labels([1, 7, 4, 2, 5] * 2 + [3, 3]))
    assert_trains_on_four_stages(tuner, network, schedule, loss="cross-entropy")


def test_stages_that_are_wholly_frozen(tuner):
    network = networks.perceptron(12, layers=4)
    frozen = ["layer0.weight", "layer0.bias", "layer2.weight", "layer2.bias"]
    flags = [f"--freeze={name}" for name in frozen]
    assert_trains_on_four_stages(tuner, network, "1f1b", *flags, frozen=frozen)
