"""Chunks and split backward passes go with every layout, in the memory that is predicted."""

import numpy as np
import pytest
from harness import methods, networks, oracle
from harness.driver import split
from harness.precision import TOLERANCES, distance
from harness.refusals import refused
from harness.transformer import Transformer

LAYOUTS = {
    "data": ["--data-parallel=degree=2 bucket-size=1KiB"],
    "sharding_1": ["--zero-sharding=degree=2 stage=1"],
    "sharding_2": ["--zero-sharding=degree=2 stage=2"],
    "sharding_3": ["--zero-sharding=degree=2 stage=3"],
    "tensor": ["--tensor-parallel=degree=2 sequence-parallel", "--data-parallel=degree=2"],
    "recompute": ["--recompute", "--gradient-merge=steps=2"],
}
CLIP = "--clip-gradients=norm=0.1"


def from_file(tuner, rows):
    return f"--pipeline-split=schedule-file={tuner.write('.csv', rows.encode())}"


@pytest.mark.parametrize("schedule", ["vpp", "zb-v", "auto"])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_train_as_one_rank(tuner, layout, schedule):
    graph = Transformer(layers=3, dropout=0.2).build(6).graph
    options = {"loss": "cross-entropy", "optimizer": "momentum", "steps": 2}
    passes = [CLIP, *layout, split(2, 3, schedule, "effort=0.1")]
    result = tuner.train(graph, rows=1, passes=passes, **options)
    whole = tuner.train(graph, passes=[CLIP], **options)
    oracle.assert_same_training(result, whole)
    assert methods.distance(result.state, whole.state, graph.weights) < 1e-4


@pytest.mark.parametrize("narrow", TOLERANCES)
def test_split_backward_passes_in_16_bits(tuner, narrow):
    graph = Transformer(gated=True).build(4).graph
    amp = "--amp-bf16" if narrow == "bf16" else "--amp-fp16=init-loss-scaling=64"
    result = tuner.train(graph, rows=1, passes=[amp, split(2, 4, "zb-v")], loss="cross-entropy")
    assert distance(result, tuner.train(graph, loss="cross-entropy")) < 2 * TOLERANCES[narrow]


@pytest.mark.parametrize(("schedule", "chunks"), [("vpp", 3), ("zb-v", 4)])
def test_a_short_last_group_of_micro_batches(tuner, schedule, chunks):
    network = networks.perceptron(10, layers=4 * chunks, width=3)
    passes = [split(4, 5, schedule, f"chunks={chunks}")]
    network.assert_two_steps(tuner.train(network.graph, rows=2, passes=passes, steps=2))


@pytest.mark.parametrize(
    "rows",
    [
        # The first chunk is on the last stage, which has one fewer than the other.
        "1F0,2F0,1F1,2F1,2B0,1I0,2I1,1B1,2W1,1W0\n0F0,0F1,0B0,0I1,0W1",
        # Each stage has its own order of the micro-batches.
        "0F1,0F0,0I1,0I0,0W0,0W1\n1F0,1F1,1B1,1B0\n2F1,2F0,2B0,2B1",
    ],
)
def test_any_schedule_from_a_file(tuner, rows):
    network = networks.language_model(networks.token_labels([1, 7, 4, 2]))
    passes = [from_file(tuner, rows)]
    network.assert_two_steps(
        tuner.train(network.graph, rows=2, passes=passes, loss="cross-entropy", steps=2)
    )


@pytest.mark.parametrize("schedule", ["eager-1f1b", "vpp", "zb-h1", "zb-v"])
def test_an_exported_schedule_gives_the_same_plan(tuner, schedule):
    program = tuner.load(Transformer().build(2).graph, rows=2, loss="cross-entropy")
    plan = tuner.transform(program, split(3, 5, schedule))
    rows = tuner.call("tuner-translate", "--export-schedule-csv", plan)
    assert tuner.transform(program, from_file(tuner, rows)).read_text() == plan.read_text()


def test_crossed_receives_are_refused_with_their_cycle(tuner):
    network = networks.perceptron(4, layers=4)
    plan = tuner.transform(tuner.load(network.graph, rows=2), split(2, 2, "vpp"))
    lines = plan.read_text().splitlines()
    receives = [index for index, line in enumerate(lines) if "tuner.receive" in line]
    first_job = next(index for index, line in enumerate(lines) if "tuner.job" in line)
    lines.insert(first_job, lines.pop(receives[0]))
    with refused("deadlock", "stage 0", "stage 1"):
        tuner.run(tuner.write(".mlir", "\n".join(lines).encode()), network.graph.data)


def test_memory_is_as_predicted(tuner):
    graph = Transformer(layers=4, width=32, length=64, hidden=128).build(8).graph
    program = tuner.load(graph, rows=1, loss="cross-entropy", optimizer="adamw")
    peaks = {}
    for schedule in ("fthenb", "1f1b", "eager-1f1b", "zb-h1", "vpp", "zb-v"):
        plan = tuner.transform(program, split(3, 8, schedule))
        predicted = [rank["peak_bytes"] for rank in tuner.describe(plan)["ranks"]]
        peaks[schedule] = tuner.run(plan, graph.data, "--threads=1").report["peak_bytes"]
        # The libraries' scratch memory comes on top.
        np.testing.assert_allclose(
            predicted, peaks[schedule], rtol=0.01, atol=64 << 10, err_msg=schedule
        )
    assert peaks["1f1b"][0] < peaks["eager-1f1b"][0] < peaks["fthenb"][0]
