"""tuner-run overwrites none of its own files, and saves no gradients that are not numbers."""

import numpy as np
import pytest
from harness import networks
from harness.programs import Program
from harness.refusals import refused

OUTPUTS = ["report", "save-gradients", "save-state", "record-ranges"]


@pytest.mark.parametrize(
    ("output", "victim"),
    list(zip(OUTPUTS, ["program", "model", "data", "weights"], strict=True)),
)
@pytest.mark.parametrize("through_a_link", [False, True])
def test_an_output_may_not_replace_an_input(tuner, output, victim, through_a_link):
    graph = networks.perceptron(2).graph
    files = {"model": graph.save(tuner.path(".onnx")), "data": tuner.write_tensors(graph.data)}
    files["weights"] = tuner.write_tensors(graph.weights)
    files["program"] = tuner.load(files["model"], rows=2)
    flags = [f"--{name}={files[name]}" for name in {"data", victim} & {"data", "weights"}]
    path, content = files[victim], files[victim].read_bytes()
    if through_a_link:
        path = tuner.path(".link")
        path.symlink_to(files[victim])
    with refused(path.name):
        tuner.call("tuner-run", files["program"], *flags, f"--{output}={path}")
    assert files[victim].read_bytes() == content


def test_the_importer_may_not_replace_its_model(tuner):
    model = networks.perceptron(2).graph.save(tuner.path(".onnx"))
    content, flags = model.read_bytes(), ["--loss=mse", "--micro-batch-size=2"]
    with refused(model.name):
        tuner.call("tuner-translate", "--import-onnx", model, *flags, "-o", model)
    assert model.read_bytes() == content


@pytest.mark.parametrize("other", OUTPUTS[1:])
@pytest.mark.parametrize("exists", [False, True])
def test_two_outputs_may_not_share_a_file(tuner, other, exists):
    p = Program()
    p.minimize(p.linear(p.input("x", np.ones((2, 8))), "w"))
    program, flags = p.save(tuner), p.file_flags(tuner)
    path = tuner.write(".out", b"earlier") if exists else tuner.path(".out")
    with refused(path.name):
        tuner.call("tuner-run", program, *flags, f"--report={path}", f"--{other}=./{path.name}")
    assert not exists or path.read_bytes() == b"earlier"


def test_gradients_that_are_nan_beside_a_finite_loss_are_refused(tuner):
    p = Program()
    h = p.linear(p.input("x", np.ones((2, 8))), "w")
    p.minimize(p.sqrt(p.sub(h, h)))
    program, flags = p.save(tuner), p.file_flags(tuner)
    with refused("'w'", "NaN"):
        tuner.call("tuner-run", program, *flags, "--save-gradients=saved.safetensors")
    with refused("'w'", "no longer finite"):
        tuner.call("tuner-run", program, *flags, "--save=saved.safetensors")
