"""Models and options that cannot be compiled, and weights that must not be read."""

import numpy as np
import pytest
from harness import networks
from harness.driver import split
from harness.graph import Graph
from harness.refusals import refused

GRAPH = networks.perceptron(4).graph
MODEL = GRAPH.to_model().SerializeToString()
NOT_MODELS = {
    "truncated": MODEL[: len(MODEL) // 2],
    "empty": b"",
    "text": b"These bytes are no model.\n",
    "noise": np.random.default_rng(0).bytes(4096),
}


def one_input(dims=None):
    g = Graph()
    x = g.input("features", np.ones((4, 7, 5)), dims)
    return g, g.Mul(x, g.weight("scale", np.ones(5)))


@pytest.mark.parametrize("content", NOT_MODELS.values(), ids=NOT_MODELS.keys())
def test_file_that_is_no_model(tuner, content):
    model = tuner.write(".bin", content)
    with refused(model.name, "onnx"):
        tuner.load(model, rows=4)


def test_missing_model(tuner):
    with refused("nowhere.onnx"):
        tuner.load(tuner.folder / "nowhere.onnx", rows=4)


def test_unbound_dimension(tuner):
    g, y = one_input(["batch", "frames", 5])
    g.output(y, ["batch", "frames", 5])
    with refused("frames", "--dim"):
        tuner.load(g, rows=4)


def test_unbound_batch_size(tuner):
    with refused("--micro-batch-size"):
        tuner.load(GRAPH, rows=None)


def test_all_unsupported_ops_are_reported_at_once(tuner):
    g, y = one_input()
    y = g.Tanh(g.LRN(y, name="first_stranger"))
    y = g.Frobnicate(y, name="second_stranger", domain="org.example")
    g.output(g.Det(y, name="third_stranger"), ["batch", 7, 5])
    names = ["first_stranger", "second_stranger", "third_stranger"]
    with refused("LRN", "Frobnicate", "Det", *names):
        tuner.load(g, rows=4)


def test_operands_that_do_not_fit(tuner):
    g, y = one_input()
    g.output(g.MatMul(y, g.weight("w", np.ones((37, 3))), name="projection"), ["batch", 7, 3])
    with refused("projection", 37):
        tuner.load(g, rows=4)


def test_graph_loss_that_is_no_scalar(tuner):
    with refused("scalar"):
        tuner.load(GRAPH, rows=4, loss="graph")


def test_freeze_pattern_that_matches_nothing(tuner):
    with refused("decoder.*"):
        tuner.load(GRAPH, "--freeze=layer0.*", "--freeze=decoder.*", rows=4)


def test_more_stages_than_can_be_cut(tuner):
    program = tuner.load(GRAPH, rows=1)
    with refused("stages", 61):
        tuner.transform(program, split(61, 4))


def test_unknown_schedule(tuner):
    program = tuner.load(GRAPH, rows=1)
    with refused("zigzag"):
        tuner.transform(program, split(2, 4, "zigzag"))


def external_model(tuner, location):
    """A model in a folder of its own, and the bytes of its weights."""
    model = tuner.folder / "model" / "model.onnx"
    model.parent.mkdir()
    return model, GRAPH.save_with_external_weights(model, location)


def test_absent_weights_import_but_do_not_run(tuner):
    model, _ = external_model(tuner, "absent.bin")
    plan = tuner.transform(tuner.load(model, rows=2), "--amp-bf16", split(2, 2))
    with refused("absent.bin"):
        tuner.run(plan, GRAPH.data)


def test_truncated_external_weights(tuner):
    model, content = external_model(tuner, "short.bin")
    (model.parent / "short.bin").write_bytes(content[:-1])
    with refused(("short.bin", "layer1.bias")):
        tuner.run(tuner.load(model, rows=4), GRAPH.data)


@pytest.mark.parametrize("route", ["../outside.bin", "inner/../../outside.bin", "{}/outside.bin"])
def test_external_path_that_leaves_the_folder(tuner, route):
    model, content = external_model(tuner, route.format(tuner.folder))
    (model.parent / "inner").mkdir()
    (tuner.folder / "outside.bin").write_bytes(content)
    with refused("outside.bin"):
        tuner.load(model, rows=4)


@pytest.mark.parametrize(
    ("location", "target"), [("link", "model-other/w.bin"), ("link/w.bin", "model-other")]
)
def test_symbolic_link_that_leaves_the_folder(tuner, location, target):
    model, content = external_model(tuner, location)
    (tuner.folder / "model-other").mkdir()
    (tuner.folder / "model-other" / "w.bin").write_bytes(content)
    (model.parent / "link").symlink_to(tuner.folder / target)
    with refused("link"):
        tuner.run(tuner.load(model, rows=4), GRAPH.data)


def test_symbolic_link_made_after_the_import(tuner):
    model, content = external_model(tuner, "late.bin")
    program = tuner.load(model, rows=4)
    (model.parent / "late.bin").symlink_to(tuner.write(".bin", content))
    with refused("late.bin"):
        tuner.run(program, GRAPH.data)
