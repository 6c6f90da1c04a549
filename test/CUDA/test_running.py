"""Steps on one GPU: graphs, ranks that share it, checkpoints, and what can go wrong."""

from pathlib import Path

import numpy as np
import pytest
from harness import networks
from harness.driver import split
from harness.graph import Graph
from harness.oracle import assert_same_training
from harness.refusals import refused

SAMPLES = Path(__file__).resolve().parents[1] / "Formats" / "Inputs" / "v1"


@pytest.fixture
def graph():
    return networks.language_model(networks.token_labels([1, 7, 4, 2] * 6)).graph


@pytest.fixture
def program(gpu, graph):
    return gpu.load(graph, rows=2, loss="cross-entropy", optimizer="momentum")


@pytest.mark.parametrize(
    "passes",
    [
        [split(1, 2)],
        [split(2, 3, "zb-v")],
        ["--zero-sharding=degree=3 stage=3", "--clip-gradients=norm=0.1"],
        ["--tensor-parallel=degree=2", "--data-parallel=degree=2", "--recompute", split(2, 2)],
    ],
)
def test_replayed_steps_are_those_of_the_cpu(cpu, gpu, graph, program, passes, take_counts):
    plan = gpu.transform(program, *passes)
    expected, actual = (side.run(plan, graph.data, steps=6, shuffle=True) for side in (cpu, gpu))
    assert_same_training(actual, expected)
    (counts,) = take_counts()
    assert (counts["graph_instantiations"], counts["graph_launches"]) == (1, 5)
    assert counts["leaked_allocations"] == 0


def test_a_step_that_depends_on_values_is_not_replayed(cpu, gpu, graph, program):
    plan = gpu.transform(program, "--data-parallel=degree=2", "--local-sgd=steps=3")
    assert_same_training(*(side.run(plan, graph.data, steps=7) for side in (gpu, cpu)))


def test_each_replay_draws_the_random_numbers_of_its_step(cpu, gpu):
    random, g = np.random.default_rng(0), Graph()
    x = g.Mul(g.input("x", random.normal(size=(4, 50))), g.weight("w", np.ones(50)))
    g.output(g.Dropout(x, 0.5, True), ["batch", 50])
    g.labels(random.normal(size=(4, 50)))
    assert_same_training(*(side.train(g, steps=5) for side in (gpu, cpu)))


def test_times_of_launches_are_taken_on_request(gpu, graph, program, take_counts):
    gpu.run(program, graph.data, steps=3)
    assert "matmuls" not in gpu.messages
    take_counts()
    gpu.run(program, graph.data, "--breakdown=3", steps=3)
    assert "matmuls" in gpu.messages
    assert take_counts()[0]["graph_launches"] == 0


def test_a_run_moves_between_back_ends_and_evaluates(cpu, gpu, graph, program):
    data = gpu.write_tensors(graph.data)
    flags = [f"--checkpoint={gpu.folder / 'run'}", "--resume", f"--eval-data={data}"]
    expected = cpu.run(program, data, flags[-1], steps=9)
    for steps, side in ((3, gpu), (6, cpu), (9, gpu)):
        actual = side.run(program, data, *flags, steps=steps)
    assert actual.losses[-3:] == pytest.approx(expected.losses[-3:], rel=1e-5)
    assert actual.report["evaluations"][-1] == pytest.approx(
        expected.report["evaluations"][-1], rel=1e-5
    )


@pytest.mark.parametrize("name", ["tokens", "labels"])
def test_a_bad_value_in_a_replayed_step_is_named_as_on_the_cpu(cpu, gpu, graph, program, name):
    graph.data[name][7, 0] = 99
    errors = []
    for side in (cpu, gpu):
        data = side.write_tensors(graph.data)
        with refused("step 4", 99):
            side.run(program, data, steps=6)
        errors.append(side.messages.splitlines()[-1])
    assert errors[0] == errors[1]


@pytest.mark.parametrize(
    ("variable", "value", "causes"),
    [("GPUS", "0", ["no GPU"]), ("CAPABILITY", "75", ["sm_75", "sm_80"])],
)
def test_a_missing_or_old_gpu_is_named(gpu, graph, program, monkeypatch, variable, value, causes):
    monkeypatch.setenv(f"TUNER_EMULATOR_{variable}", value)
    data = gpu.write_tensors(graph.data)
    with refused(*causes):
        gpu.run(program, data)


def test_a_missing_driver_is_named(gpu, graph, program, monkeypatch):
    # It hides any real one too.
    (gpu.folder / "libcuda.so.1").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(gpu.folder))
    data = gpu.write_tensors(graph.data)
    with refused("NVIDIA's driver", "libcuda.so.1"):
        gpu.run(program, data)


def test_too_little_memory_names_the_bytes_of_all_ranks(gpu, graph, program, monkeypatch):
    plan = gpu.transform(program, split(2, 2))
    data = gpu.write_tensors(graph.data)
    monkeypatch.setenv("TUNER_EMULATOR_MEMORY", "4096")
    with refused("out of memory", "2 ranks", 4096):
        gpu.run(plan, data)
    needed = int(gpu.messages.split("cannot allocate ")[1].split()[0])
    assert 4096 < needed <= sum(rank["peak_bytes"] for rank in gpu.describe(plan)["ranks"])


def test_a_missing_toolkit_is_named(gpu, program, monkeypatch):
    monkeypatch.setenv("CUDA_ROOT", str(gpu.folder))
    with refused("libdevice", "CUDA_HOME"):
        gpu.bundle(program, "--backend=cuda")


def test_a_bundle_knows_its_back_end(cpu, gpu, graph, program):
    data = gpu.write_tensors(graph.data)
    for_gpu, for_cpu = gpu.bundle(program, "--backend=cuda"), gpu.bundle(program)
    assert cpu.run(for_gpu, data, binary="tuner-runner").losses == gpu.run(program, data).losses
    with refused("compiled for --backend=cpu"):
        gpu.run(for_cpu, data)
    with refused("compiled for --backend=cuda"):
        cpu.run(for_gpu, data, "--backend=cpu")
    with refused("--isa"):
        gpu.bundle(program, "--backend=cuda", "--isa=avx2")


def test_the_bundle_of_version_1_trains(cpu):
    """It also holds its rows, under their names."""
    bundle = SAMPLES / "mesh_plan_cuda.bundle"
    tensors = cpu.write(".safetensors", bundle.read_bytes())
    expected = cpu.run(SAMPLES / "mesh_plan.mlir", tensors, f"--weights={tensors}", steps=3)
    assert_same_training(cpu.run(bundle, tensors, steps=3, binary="tuner-runner"), expected, 1e-4)


def test_what_cudnn_refuses_still_runs_with_a_warning(cpu, gpu, monkeypatch):
    random, g = np.random.default_rng(0), Graph()
    x = g.input("x", random.normal(size=(2, 3, 6, 6)))
    g.output(g.Conv(x, g.weight("w", random.normal(0, 0.2, (4, 3, 3, 3)))), ["batch", 4, 4, 4])
    g.labels(random.normal(size=(2, 4, 4, 4)))
    monkeypatch.setenv("TUNER_EMULATOR_NO_ENGINES", "1")
    assert_same_training(gpu.train(g, steps=3), cpu.train(g, steps=3))
    assert "warning: a convolution runs without cuDNN" in gpu.messages
