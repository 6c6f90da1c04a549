"""tuner-run: the order of rows, threads, and what it reports."""

import re

import numpy as np
import pytest
from harness import networks, oracle
from harness.driver import split
from harness.graph import Graph
from harness.refusals import refused
from harness.transformer import Transformer

ROWS = 14


def rows_of_each_step(tuner, *flags, rows=1, micro_batches=1, steps=None, shuffle=False):
    """Row i has a squared error of 2**i, so the bits of a step's loss tell which rows it took."""
    g = Graph()
    offsets = np.arange(ROWS)[:, None] * np.ones(2)
    x = g.input("features", offsets + 2 ** (offsets / 2))
    g.output(g.Mul(x, g.weight("ones", np.ones(2))), ["batch", 2])
    g.labels(offsets)
    plan = tuner.transform(tuner.load(g, rows=rows, lr=1e-20), split(1, micro_batches))
    result = tuner.run(plan, g.data, *flags, steps=steps, shuffle=shuffle)
    sums = np.array(result.losses) * rows * micro_batches
    np.testing.assert_allclose(sums, sums.round(), atol=0.1, err_msg="labels left their rows")
    return [[row for row in range(ROWS) if round(total) >> row & 1] for total in sums]


def test_each_epoch_is_a_new_permutation_that_the_seed_decides(tuner):
    first, again, other = (
        rows_of_each_step(tuner, "--epochs=3", f"--seed={seed}", shuffle=True) for seed in (1, 1, 2)
    )
    assert first == again
    assert first != other
    epochs = [tuple(epoch) for epoch in np.reshape(first, (3, ROWS))]
    assert all(sorted(epoch) == list(range(ROWS)) for epoch in epochs)
    assert len({*epochs, tuple(range(ROWS))}) == 4


def test_shuffled_steps_do_not_depend_on_how_they_are_cut(tuner):
    whole = rows_of_each_step(tuner, "--epochs=2", rows=4, shuffle=True)
    assert whole == rows_of_each_step(tuner, "--epochs=2", micro_batches=4, shuffle=True)
    assert len(whole) == 6
    assert len(set(np.ravel(whole[:3]))) == len(set(np.ravel(whole[3:]))) == 12


@pytest.mark.parametrize(("flag", "steps"), [("--epochs=2", 4), ("--steps=5", 5)])
def test_rows_after_the_last_whole_step_are_skipped(tuner, flag, steps):
    epoch = [list(range(6)), list(range(6, 12))]
    assert rows_of_each_step(tuner, flag, rows=3, micro_batches=2) == (epoch * 3)[:steps]


def test_thread_count_does_not_change_the_result(tuner):
    network = networks.perceptron(301, layers=3, width=257)
    program = tuner.load(network.graph, rows=301)
    one, two = (
        tuner.run(program, network.graph.data, f"--threads={count}", steps=2) for count in (1, 2)
    )
    oracle.assert_same_training(two, one)
    network.assert_two_steps(two)


def test_report_has_an_entry_for_each_step_and_rank(tuner):
    graph = networks.perceptron(4).graph
    result = tuner.train(graph, rows=2, passes=[split(2, 2)], steps=3)
    report = result.report
    assert len(report["loss"]) == len(report["step_seconds"]) == 3
    assert all(isinstance(each, (int, float)) for each in report["step_seconds"])
    assert isinstance(report["compile_seconds"], (int, float))
    assert not report["skipped_steps"]
    assert len(report["peak_bytes"]) == 2
    assert sum(report["peak_bytes"]) >= sum(each.nbytes for each in graph.weights.values())
    assert all(gradient.dtype == np.float32 for gradient in result.gradients.values())


def test_dim_flag_binds_an_axis_and_a_fixed_batch_size_needs_no_flag(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("features", rng.normal(size=(6, 7, 5)), dims=[3, "length", 5])
    g.output(g.MatMul(x, g.weight("weight", networks.matrix(rng, 5, 2))), [3, "length", 2])
    g.labels(rng.normal(size=(6, 7, 2)))

    def loss(weights, data):
        return networks.mean_squared_error(data["features"] @ weights["weight"], data)

    result = tuner.train(g, "--dim=length=7", rows=None, steps=2)
    networks.Network(g, loss).assert_two_steps(result, rows=3)


def test_compare_prints_the_relative_difference_of_each_gradient(tuner):
    graph = networks.perceptron(4, width=19).graph
    wide = tuner.load(graph, rows=4)
    narrow = tuner.transform(wide, "--amp-bf16")
    expected, actual = (tuner.run(each, graph.data).gradients for each in (wide, narrow))
    flags = [f"--data={tuner.write_tensors(graph.data)}", "--steps=1", "--no-shuffle"]
    lines = tuner.call("tuner-run", narrow, f"--compare={wide}", *flags).splitlines()
    for name in graph.weights:
        (line,) = (line for line in lines if name in line)
        numbers = re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?", line.replace(name, ""))
        difference = oracle.relative_error(actual[name], expected[name])
        assert pytest.approx(difference, rel=0.1) in [float(each) for each in numbers], line


def test_the_breakdown_accounts_for_the_last_step(tuner):
    graph = Transformer().build(rows=4).graph
    result = tuner.train(graph, loss="cross-entropy", run_flags=["--breakdown=3"], steps=2)
    kinds, launches = (
        [line.split() for line in table.splitlines()]
        for table in tuner.messages.split("the last step:\n")[1].split("its costliest launches:\n")
    )
    assert {"matmuls", "attention", "kernels", "optimizer"} <= {row[-1] for row in kinds}
    total = sum(float(row[0]) for row in kinds)
    assert total == pytest.approx(1e3 * result.report["step_seconds"][-1], abs=0.05)
    times = [float(row[0]) for row in launches]
    assert len(times) == 3
    assert times == sorted(times, reverse=True)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--step=3", "no flag --step"),
        ("--steps=3x", "whole number"),
        ("--seed=-1", "whole number"),
        ("--steps=99999999999999999999", "whole number"),
        ("--report=", "needs a value"),
        ("--threads", "needs a value"),
        ("--resume=no", "takes no value"),
        ("--isa=neon", "avx2 or native"),
        ("--backend=gpu", "cpu or cuda"),
        ("second.mlir", "one file"),
    ],
)
def test_a_bad_flag_is_named(tuner, flag, cause):
    with refused(cause):
        tuner.call("tuner-run", "step.mlir", "--data", "rows.npz", flag, "--no-shuffle")
