"""Replicas, shards and merged rounds train as one batch does."""

import numpy as np
import pytest
from harness import methods, networks, oracle
from harness.driver import split
from harness.precision import amp
from harness.programs import Program
from harness.transformer import Transformer

ROWS = 12
# Some replicas count no label at all, and none as many as another.
COUNTED = [0, 0, 0, 0, 7, 1, 4, 2, 5, 7, 7, 3]


def sharding(degree, stage, options=""):
    return f"--zero-sharding=degree={degree} stage={stage} {options}".rstrip()


# Rows in a micro-batch, ranks, passes.
LAYOUTS = {
    "data": (4, 3, ["--data-parallel=degree=3"]),
    "small_buckets": (2, 2, ["--data-parallel=degree=2 bucket-size=1KiB", split(1, 3)]),
    "merge": (3, 1, ["--gradient-merge=steps=4"]),
    "data_merge_pipeline": (
        1,
        6,
        ["--data-parallel=degree=2", "--gradient-merge=steps=2", split(3, 3)],
    ),
    **{f"sharding_{n}": (4, 3, [sharding(3, n)]) for n in (1, 2, 3)},
    **{f"tied_across_sharded_{n}": (2, 4, [sharding(2, n), split(2, 3)]) for n in (1, 2, 3)},
    **{
        f"data_and_sharding_{n}": (1, 6, ["--data-parallel=degree=2", sharding(3, n), split(1, 2)])
        for n in (1, 2, 3)
    },
    "sharding_recompute": (3, 2, [sharding(2, 3, "bucket-size=1B"), "--recompute", split(1, 2)]),
}
each_layout = pytest.mark.parametrize(("rows", "ranks", "passes"), LAYOUTS.values(), ids=LAYOUTS)


@each_layout
def test_layout_gives_the_gradients_and_state_of_one_batch(tuner, rows, ranks, passes):
    network = networks.language_model(networks.token_labels(COUNTED))
    options = {"loss": "cross-entropy", "optimizer": "momentum", "steps": 3}
    result = tuner.train(network.graph, rows=rows, passes=passes, **options)
    assert result.ranks == ranks
    oracle.assert_first_step(result, network.loss_on(0, ROWS), network.graph.weights)
    whole = tuner.train(network.graph, **options)
    oracle.assert_same_training(result, whole)
    assert methods.distance(result.state, whole.state, network.graph.weights) < 1e-5
    [velocity] = (
        each for name, each in result.state.items() if "embedding.momentum_buffer" in name
    )
    assert oracle.relative_error(velocity, whole.state["state.embedding.momentum_buffer"]) < 1e-5


@pytest.mark.parametrize("name", ["data", "data_merge_pipeline", "sharding_recompute"])
def test_layout_draws_the_same_dropout_masks(tuner, name):
    rows, _, passes = LAYOUTS[name]
    graph, options = (
        Transformer(dropout=0.3).build(ROWS).graph,
        {"loss": "cross-entropy", "steps": 2},
    )
    whole = tuner.train(graph, **options)
    oracle.assert_same_training(tuner.train(graph, rows=rows, passes=passes, **options), whole)


@pytest.mark.parametrize(("rounds", "micro_batches"), [(1, 8), (2, 4), (8, 1)])
def test_the_loss_is_divided_once_however_the_batch_is_cut(tuner, rounds, micro_batches):
    network = networks.perceptron(16)
    passes = [f"--gradient-merge=steps={rounds}", split(2, micro_batches)]
    network.assert_two_steps(tuner.train(network.graph, rows=1, passes=passes, steps=2), rows=8)


def test_merged_rounds_can_be_summed(tuner):
    graph = networks.perceptron(ROWS).graph
    result = tuner.train(graph, rows=2, passes=["--gradient-merge=steps=3 average=false"], steps=4)
    training = methods.Training(methods.sgd(), lr=0.1, rows=6, gradient_factor=3)
    methods.assert_trains_as(result, training, graph)


@pytest.mark.parametrize("stage", [1, 2, 3])
def test_more_shards_than_elements_and_frozen_weights(tuner, stage):
    network, frozen = networks.perceptron(14, layers=3, width=2), ["layer1.weight"]
    passes = [sharding(7, stage)]
    result = tuner.train(network.graph, f"--freeze={frozen[0]}", rows=1, passes=passes, steps=2)
    network.assert_two_steps(result, rows=7, frozen=frozen)


@pytest.mark.parametrize("stage", [1, 2, 3])
@pytest.mark.parametrize("level", ["O1", "O2"])
def test_sharding_rounds_as_replicas_do(tuner, level, stage):
    graph, options = Transformer().build(4).graph, {"rows": 2, "loss": "cross-entropy", "steps": 2}
    whole, sharded = (
        tuner.train(graph, passes=[amp("bf16", level), layout], **options)
        for layout in ("--data-parallel=degree=2", sharding(2, stage))
    )
    oracle.assert_same_training(sharded, whole, tolerance=1e-2)


def test_each_sharding_stage_needs_less_memory(tuner):
    graph = networks.perceptron(8, layers=12, width=128).graph
    layouts = ["--data-parallel=degree=4", *(sharding(4, stage) for stage in (1, 2, 3))]
    options = {"rows": 1, "optimizer": "adam"}
    peaks = [
        max(tuner.train(graph, passes=[each, split(1, 2)], **options).report["peak_bytes"])
        for each in layouts
    ]
    # In copies of the weights: four whole; then one a quarter, and so on, with working copies.
    copies = np.array(peaks) / sum(each.nbytes for each in graph.weights.values())
    assert np.all(np.diff(copies) < -0.5), copies
    assert copies[-1] < 1.6, copies


@pytest.mark.parametrize("layout", ["--data-parallel=degree=2", sharding(2, 1), sharding(2, 3)])
def test_an_overflow_on_one_replica_skips_the_step_on_all(tuner, layout):
    p, slopes = Program("adam, lr = 0.01"), np.ones((4, 8))
    slopes[3, 0] = 1e9
    y = p.linear(p.input("x", p.random.normal(size=(4, 8)), rows=1), "w")
    p.minimize(p.mul(y, p.input("slopes", slopes, rows=1)))
    passes = [amp("fp16", "O1", "init-loss-scaling=64"), layout]
    first, second = (p.train(tuner, *passes, steps=steps) for steps in (1, 2))
    assert [first.report["skipped_steps"], second.report["skipped_steps"]] == [0, 1]
    np.testing.assert_array_equal(second.state["w"], first.state["w"])
    assert second.state["state.loss_scale"] == 32


@pytest.mark.parametrize("layout", ["--data-parallel=degree=3", sharding(3, 3)])
def test_replicas_average_their_buffers(tuner, layout):
    p = Program()
    x = p.input("x", p.random.normal(size=(6, 8)), rows=1)
    p.assign("total", p.add(p.weight("total", np.ones((1, 8)), frozen=True), x))
    result = p.minimize_squares(p.linear(x, "w")).train(tuner, layout, steps=2)
    np.testing.assert_allclose(result.state["total"][0], 1 + p.data["x"].sum(0) / 3, atol=1e-6)
