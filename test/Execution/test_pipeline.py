"""Pipeline plans train as the whole program does."""

import itertools
import re

import numpy as np
import pytest
from harness import networks, oracle
from harness.driver import split
from harness.graph import INT64, Graph
from harness.refusals import refused

# With the chunks that each puts on a stage.
SCHEDULES = {"fthenb": 1, "1f1b": 1, "eager-1f1b": 1, "zb-h1": 1, "vpp": 2, "zb-v": 2, "auto": 2}
STAGES, MICRO_BATCHES = range(1, 9), range(1, 10)
WIDTH = 19


def sampled_counts():
    """The corners of the grid under each schedule, and a seeded choice among the rest."""
    corners = [(name, *counts) for name in SCHEDULES for counts in ((1, 9), (8, 1), (8, 9))]
    grid = itertools.product(SCHEDULES, STAGES, MICRO_BATCHES)
    rest = [point for point in grid if point not in corners]
    chosen = np.random.default_rng(0).choice(len(rest), 14, replace=False)
    return corners + [rest[index] for index in sorted(chosen)]


def four_layers():
    """A graph, its input, and a function that adds the next of its equal matmuls."""
    rng, g = np.random.default_rng(0), Graph()
    layers = iter([g.weight(f"w{index}", networks.matrix(rng, WIDTH, WIDTH)) for index in range(4)])
    x = g.input("features", rng.normal(size=(12, WIDTH)))
    g.labels(rng.normal(size=(12, WIDTH)))
    return g, x, lambda value: g.Tanh(g.MatMul(value, next(layers))), rng


def assert_trains_in_four_chunks(tuner, network, schedule, *flags, frozen=(), **options):
    stages = 4 // SCHEDULES[schedule]
    passes = [split(stages, 3, schedule)]
    result = tuner.train(network.graph, *flags, rows=2, passes=passes, steps=2, **options)
    assert result.ranks == stages
    network.assert_two_steps(result, rows=6, frozen=frozen)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_all_counts_give_a_valid_plan(tuner, schedule):
    program = tuner.load(networks.perceptron(1, layers=16).graph, rows=1)
    plans = [
        tuner.transform(program, split(stages, count, schedule, "effort=0.01"))
        for stages, count in itertools.product(STAGES, MICRO_BATCHES)
    ]
    joined = b"\n// -----\n".join(plan.read_bytes() for plan in plans)
    tuner.transform(tuner.write(".mlir", joined), "--split-input-file")


@pytest.mark.parametrize(("schedule", "stages", "micro_batches"), sampled_counts())
def test_any_counts_train_as_one_batch(tuner, schedule, stages, micro_batches):
    rows = 2 * micro_batches
    network = networks.perceptron(2 * rows, layers=stages * SCHEDULES[schedule], width=3)
    passes = [split(stages, micro_batches, schedule, "effort=0.1")]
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

    assert_trains_in_four_chunks(tuner, networks.Network(g, loss), schedule)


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

    assert_trains_in_four_chunks(tuner, networks.Network(g, loss), schedule)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_weight_on_the_first_and_last_stage_is_one_parameter(tuner, schedule):
    network = networks.language_model(networks.token_labels([1, 7, 4, 2, 5] * 2 + [3, 3]))
    assert_trains_in_four_chunks(tuner, network, schedule, loss="cross-entropy")


@pytest.mark.parametrize("schedule", ["1f1b", "zb-h1", "zb-v", "auto"])
def test_chunks_that_are_wholly_frozen(tuner, schedule):
    network = networks.perceptron(12, layers=4)
    frozen = ["layer0.weight", "layer0.bias", "layer2.weight", "layer2.bias"]
    flags = [f"--freeze={name}" for name in frozen]
    assert_trains_in_four_chunks(tuner, network, schedule, *flags, frozen=frozen)


@pytest.mark.parametrize("cuts", ["any", "blocks", "even"])
@pytest.mark.parametrize(("layers", "stages", "most"), [(5, 4, 2), (38, 8, 5)])
def test_layers_that_do_not_divide_are_shared_out(tuner, layers, stages, most, cuts):
    network = networks.perceptron(4, layers=layers, width=12)
    program = tuner.load(network.graph, rows=2)
    plan = tuner.transform(program, split(stages, 2, options=f"cuts={cuts}"))
    counts = [
        len(re.findall(r"tuner\.slot parameter @layer\d+\.weight", stage))
        for stage in re.split(r"tuner\.stage \d+", plan.read_text())[1:]
    ]
    assert (sum(counts), max(counts)) == (layers, most)
    assert min(counts) > 0
    whole = tuner.train(network.graph, steps=2)
    oracle.assert_same_training(tuner.run(plan, network.graph.data, steps=2), whole)


def test_rows_that_do_not_fit_the_micro_batches_are_refused_before_running(tuner):
    network = networks.language_model(networks.token_labels([3] * 8))
    program = tuner.load(network.graph, rows=3, loss="cross-entropy")
    plan = tuner.transform(program, split(2, 3, "zb-v"))
    with refused(8, 9):
        tuner.run(plan, network.graph.data)
    longer = {name: np.tile(rows, (2, 2)) for name, rows in network.graph.data.items()}
    with refused(14, 7):
        tuner.run(plan, longer)


def test_cutting_a_batch_norm_s_rows_draws_a_warning(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("images", rng.normal(size=(8, 2, 5, 5)))
    x = g.Conv(x, g.weight("filters", rng.normal(size=(3, 2, 3, 3))))
    weights = [g.weight(name, np.ones(3)) for name in ("scale", "shift", "mean", "variance")]
    g.output(g.BatchNormalization(x, *weights, training_mode=1, outputs=3)[0], ["batch", 3, 3, 3])
    g.labels(rng.normal(size=(8, 3, 3, 3)))
    program = tuner.load(g, rows=2)
    tuner.transform(program, split(1, 1))
    assert "warning" not in tuner.messages
    tuner.transform(program, split(1, 4))
    assert re.search("BatchNormalization.*warning|warning.*BatchNormalization", tuner.messages)
