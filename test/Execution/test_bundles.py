"""Steps that are compiled ahead of time, and the runner that needs no compiler."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import networks, tensor_files
from harness.driver import split
from harness.oracle import assert_same_training
from harness.refusals import refused
from harness.transformer import Transformer

SAMPLES = Path(__file__).parents[1] / "Formats" / "Inputs" / "v1"
RUNNER = "tuner-runner"


@pytest.fixture
def graph():
    return Transformer(dropout=0.1).build(rows=8).graph


@pytest.fixture
def program(tuner, graph):
    return tuner.load(graph, rows=2, loss="cross-entropy", optimizer="adamw", lr=0.01)


def run(tuner, bundle, data, *flags, **options):
    return tuner.run(bundle, data, *flags, binary=RUNNER, **options)


def edit(bundle, change):
    tensors = {k: v.copy() for k, v in tensor_files.decode(bundle.read_bytes()).items()}
    change(tensors)
    bundle.write_bytes(tensor_files.encode(tensors))


def test_a_bundle_has_the_gradients_of_finite_differences(tuner):
    network = networks.perceptron(4, layers=3)
    bundle = tuner.bundle(tuner.load(network.graph, rows=4))
    for model in tuner.folder.glob("*.onnx"):
        model.unlink()
    network.assert_two_steps(run(tuner, bundle, network.graph.data, steps=2))


@pytest.mark.parametrize(
    "passes",
    [
        [],
        ["--amp-bf16", split(2, 4, "zb-v")],
        ["--amp-fp16", "--tensor-parallel=degree=2", "--zero-sharding=degree=2 stage=3"],
        ["--data-parallel=degree=2", "--fp16-allreduce"],
        ["--data-parallel=degree=2", "--local-sgd"],
    ],
)
@pytest.mark.parametrize("binary", [RUNNER, "tuner-run"])
def test_a_bundle_gives_the_bits_of_its_plan(tuner, graph, program, passes, binary):
    plan, data = tuner.transform(program, *passes), tuner.write_tensors(graph.data)
    flags = f"--eval-data={data}", "--seed=3"
    expected = tuner.run(plan, data, *flags, steps=8, shuffle=True)
    result = tuner.run(tuner.bundle(plan), data, *flags, steps=8, shuffle=True, binary=binary)
    for key in "loss", "evaluations", "peak_bytes", "skipped_steps":
        assert result.report[key] == expected.report[key]
    np.testing.assert_equal(result.state, expected.state)
    np.testing.assert_equal(result.gradients, expected.gradients)


def test_the_runner_links_no_compiler(tuner):
    def list_libraries(binary):
        return subprocess.check_output(["ldd", tuner.binaries / binary], text=True)

    assert "libLLVM" in list_libraries("tuner-run")
    assert not any(name in list_libraries(RUNNER) for name in ("libLLVM", "libMLIR", "protobuf"))
    assert b"_ZN4mlir" not in (tuner.binaries / RUNNER).read_bytes()


def test_each_tool_resumes_the_other_s_checkpoint(tuner, graph, program):
    data, bundle = tuner.write_tensors(graph.data), tuner.bundle(program)
    flags, losses = ["--checkpoint=run", "--resume"], []
    losses += run(tuner, bundle, data, *flags, steps=2).losses
    losses += tuner.run(program, data, *flags, steps=4).losses
    losses += run(tuner, bundle, data, *flags, steps=6).losses
    assert losses == tuner.run(program, data, steps=6).losses
    tuner.call("tuner-run", bundle, f"--data={data}", *flags, "--steps=6", "--save=tuned.onnx")
    assert (tuner.folder / "tuned.onnx").exists()


def test_the_runner_s_profile_suits_the_plan(tuner, graph, program):
    plan = tuner.transform(program, split(2, 2))
    profiles = []
    for binary, source in ("tuner-run", plan), (RUNNER, tuner.bundle(plan)):
        tuner.run(source, graph.data, "--profile=profile.json", binary=binary)
        profiles.append(json.loads((tuner.folder / "profile.json").read_text()))
    assert profiles[0].keys() == profiles[1].keys()


def test_weights_can_be_left_out_or_replaced(tuner, graph, program):
    trained = tuner.run(program, graph.data, "--save=trained.safetensors")
    flag = "--weights=trained.safetensors"
    expected = tuner.run(program, graph.data, flag).losses
    assert expected != trained.losses
    bare, full = tuner.bundle(program, "--no-weights"), tuner.bundle(program)
    assert run(tuner, bare, graph.data, flag).losses == expected
    assert run(tuner, full, graph.data, flag).losses == expected
    assert run(tuner, tuner.bundle(program, flag), graph.data).losses == expected
    assert tuner.run(bare, graph.data).losses == trained.losses
    data = tuner.write_tensors(graph.data)
    with refused("weights", ".safetensors"):
        run(tuner, bare, data)


def test_a_bundle_does_not_depend_on_when_it_was_made(tuner, program):
    first, second = (tuner.bundle(program, "--isa=avx512").read_bytes() for _ in range(2))
    assert first == second != tuner.bundle(program, "--isa=avx2").read_bytes()


def test_instructions_that_cannot_run_are_refused(tuner, graph, program):
    bundle, data = tuner.bundle(program, "--isa=avx512"), tuner.write_tensors(graph.data)
    has_them = "avx512vl" in Path("/proc/cpuinfo").read_text()
    with refused("compiled for avx512", "--isa rules out" if has_them else "does not have"):
        run(tuner, bundle, data, *["--isa=avx2"] * has_them)
    oldest = run(tuner, tuner.bundle(program, "--isa=sse2"), data, steps=2)
    assert_same_training(oldest, tuner.run(program, data, steps=2), 1e-4)


def flip_a_bit(tensors):
    tensors["bundle.step"][len(tensors["bundle.step"]) // 2] ^= 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (flip_a_bit, "checksum"),
        (lambda tensors: tensors.pop("bundle.step"), "damaged"),
        (lambda tensors: tensors.pop("bundle.version"), "not a bundle"),
        (lambda tensors: tensors.update({"bundle.version": np.array(63)}), "version 63"),
    ],
)
def test_a_damaged_bundle_is_refused(tuner, graph, program, change, cause):
    bundle, data = tuner.bundle(program), tuner.write_tensors(graph.data)
    edit(bundle, change)
    with refused(bundle.name, cause):
        run(tuner, bundle, data)


def test_what_needs_the_compiler_is_refused_before_training(tuner, graph, program):
    bundle, data = tuner.bundle(program), tuner.write_tensors(graph.data)
    cut = tuner.write(".bundle", bundle.read_bytes()[:-1])
    for source, flag, cause in [
        (program, "--seed=1", "--export-bundle"),
        (cut, "--seed=1", "truncated"),
        (bundle, "--save=tuned.onnx", "tuner-run"),
        (bundle, "--weights=model.onnx", "tuner-run"),
        (bundle, "--record-ranges=ranges.json", "program or plan"),
        (bundle, f"--trace={bundle}", "will not write"),
    ]:
        with refused(cause):
            run(tuner, source, data, flag)
        assert "loss" not in tuner.messages


def test_an_export_is_refused_if_it_would_be_wrong(tuner, program):
    (model,) = tuner.folder.glob("*.onnx")
    other = tuner.write_tensors({"other": np.ones(2, "f4")})
    with refused("has no tensor"):
        tuner.bundle(program, f"--weights={other}")
    with refused("will not write"):
        tuner.call("tuner-translate", "--export-bundle", program, "-o", model)
    with refused("--isa needs --export-bundle"):
        tuner.call("tuner-translate", "--export-report", program, "--isa=avx2")


@pytest.mark.parametrize("name", ["forward", "mesh_plan"])
def test_the_bundles_of_version_1_train(tuner, name):
    """Each also holds its rows, under their names."""
    bundle, program = SAMPLES / f"{name}.bundle", SAMPLES / f"{name}.mlir"
    tensors = tuner.write(".safetensors", bundle.read_bytes())
    expected = tuner.run(program, tensors, f"--weights={tensors}", steps=3)
    assert_same_training(run(tuner, bundle, tensors, steps=3), expected, 1e-4)


def test_cuda_is_refused_where_it_cannot_run(tuner, graph, program, monkeypatch):
    """In any build, with or without a toolkit."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    data = tuner.write_tensors(graph.data)
    with refused(("needs the toolkit", "without CUDA", "NVIDIA's driver")):
        tuner.run(program, data, "--backend=cuda")


def test_the_runner_keeps_a_model_s_external_weights(tuner, graph):
    model = tuner.path(".onnx")
    options = {"save_as_external_data": True, "location": "values", "size_threshold": 200}
    onnx.save(graph.to_model(), str(model), **options)
    bundle = tuner.bundle(tuner.load(model, rows=2, loss="cross-entropy"))
    data = tuner.write_tensors(graph.data)
    with refused("will not write values"):
        run(tuner, bundle, data, "--trace=values")


def test_a_lost_weight_is_not_taken_from_the_model(tuner, graph, program):
    data = tuner.write_tensors(graph.data)
    for name in list(tuner.run(program, data).gradients)[::5]:
        bundle = tuner.bundle(program)
        edit(bundle, lambda tensors, name=name: tensors.pop(name))
        with refused(f"no tensor '{name}'"):
            tuner.run(bundle, data)


def test_a_finished_run_keeps_its_times_and_saves_into_a_moved_model(tuner, graph, program):
    bundle, data = tuner.bundle(program), tuner.write_tensors(graph.data)
    command = [bundle, f"--data={data}", "--checkpoint=run", "--resume", "--profile=times.json"]
    tuner.call(RUNNER, *command)
    times = (tuner.folder / "times.json").read_text()
    next(tuner.folder.glob("*.onnx")).rename(tuner.folder / "moved.onnx")
    tuner.call("tuner-run", *command, "--weights=moved.onnx", "--save=tuned.onnx")
    assert (tuner.folder / "times.json").read_text() == times
    assert (tuner.folder / "tuned.onnx").read_bytes() != (tuner.folder / "moved.onnx").read_bytes()
