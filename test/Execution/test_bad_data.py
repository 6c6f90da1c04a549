"""Data and weight files that tuner-run must refuse."""

import struct

import numpy as np
import pytest
from harness import networks, tensor_files
from harness.driver import split
from harness.graph import Graph
from harness.refusals import mentions, refused

GRAPH = networks.perceptron(24, width=19).graph
FEATURES, LABELS = GRAPH.data["features"], GRAPH.data["labels"]
FILE = tensor_files.encode(GRAPH.data)


def with_entry(**changes):
    header, payload = tensor_files.describe(GRAPH.data)
    header["features"].update(changes)
    return tensor_files.pack(header, payload)


WRONG_DATA = {
    "name": ({"inputs": FEATURES, "labels": LABELS}, ["features"]),
    "shape": ({"features": FEATURES[:, :17], "labels": LABELS}, ["features", 17, 19]),
    "dtype": (
        {"features": FEATURES.astype(np.int64), "labels": LABELS},
        ["features", ("i64", "int64"), ("f32", "float32")],
    ),
    "unequal_rows": ({"features": FEATURES, "labels": LABELS[:23]}, ["labels", 23, 24]),
}

MALFORMED = {
    "shorter_than_a_length": FILE[:5],
    "header_longer_than_the_file": struct.pack("<Q", 2**63) + FILE[8:],
    "header_is_no_json": FILE[:8] + b"?" + FILE[9:],
    "truncated_payload": FILE[:-4],
    "reversed_offsets": with_entry(data_offsets=[FEATURES.nbytes, 0]),
    "fewer_bytes_than_the_shape_needs": with_entry(data_offsets=[0, 16]),
    "size_that_wraps_around": with_entry(shape=[2**62 + 24, 19]),
}


@pytest.mark.parametrize(("data", "causes"), WRONG_DATA.values(), ids=WRONG_DATA.keys())
def test_data_that_does_not_fit_the_inputs(tuner, data, causes):
    program = tuner.load(GRAPH, rows=4)
    with refused(*causes):
        tuner.run(program, data)


def test_too_few_rows_for_a_step(tuner):
    plan = tuner.transform(tuner.load(GRAPH, rows=7), split(2, 5))
    with refused("rows", 24, 35):
        tuner.run(plan, GRAPH.data)


@pytest.mark.parametrize("content", MALFORMED.values(), ids=MALFORMED.keys())
def test_malformed_safetensors(tuner, content):
    program, data = tuner.load(GRAPH, rows=4), tuner.write(".safetensors", content)
    with refused(data.name):
        tuner.run(program, data)


@pytest.mark.parametrize(
    ("name", "value"), [("labels", 19), ("labels", -37), ("tokens", 19), ("tokens", -20)]
)
def test_label_or_index_out_of_range(tuner, name, value):
    graph = networks.language_model(networks.token_labels([7] * 4)).graph
    graph.data[name][3, 5] = value
    program = tuner.load(graph, rows=2, loss="cross-entropy")
    with refused(("label",) if name == "labels" else ("tokens", "index"), value):
        tuner.run(program, graph.data, steps=2)


def test_computed_index_out_of_range(tuner):
    g = Graph()
    ids = g.Mul(g.input("tokens", [0, 1, 2, 3]), 1001)
    g.output(g.Gather(g.weight("table", np.ones((2500, 2))), ids, name="lookup"), ["batch", 2])
    g.labels(np.zeros((4, 2)))
    program = tuner.load(g, rows=4)
    with refused(("index", "lookup")):
        tuner.run(program, g.data)


def test_weights_file_without_a_parameter(tuner):
    weights = {name: values for name, values in GRAPH.weights.items() if name != "layer1.bias"}
    program = tuner.load(GRAPH, rows=4)
    with refused("layer1.bias"):
        tuner.run(program, GRAPH.data, f"--weights={tuner.write_tensors(weights)}")


def test_weights_file_with_a_wrong_shape(tuner):
    weights = {**GRAPH.weights, "layer1.bias": np.zeros(17, np.float32)}
    program = tuner.load(GRAPH, rows=4)
    with refused("layer1.bias", 17, 19):
        tuner.run(program, GRAPH.data, f"--weights={tuner.write_tensors(weights)}")


def test_nan_loss_is_reported_with_its_step(tuner):
    features = np.ones((20, 2))
    features[13] = -1
    g = Graph()
    g.output(g.Mul(g.Log(g.input("features", features)), g.weight("w", np.ones(2))), ["batch", 2])
    g.labels(np.ones((20, 2)))
    program = tuner.load(g, rows=1)
    with refused("nan") as caught:
        tuner.run(program, g.data, steps=20)
    lines = [line for line in caught.value.stderr.splitlines() if mentions(line, "nan")]
    # Steps may be counted from zero or from one.
    assert any(mentions(line, "step") and mentions(line, (13, 14)) for line in lines), lines
