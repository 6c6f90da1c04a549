"""Which initializers train, and where their values come from."""

import numpy as np
import pytest
from harness import networks, oracle
from harness.graph import Graph


@pytest.mark.parametrize(
    ("patterns", "frozen"),
    [
        (["layer1.weight"], ["layer1.weight"]),
        (["*.bias", "layer0.*"], ["layer0.weight", "layer0.bias", "layer1.bias", "layer2.bias"]),
    ],
    ids=["by_name", "by_globs"],
)
def test_frozen_parameters_have_no_gradient_and_do_not_move(tuner, patterns, frozen):
    network = networks.perceptron(4, layers=3)
    program = tuner.load(network.graph, *(f"--freeze={each}" for each in patterns), rows=4)
    result = tuner.run(program, network.graph.data, steps=2)
    network.assert_two_steps(result, frozen=frozen)
    trained = sum(gradient.size for gradient in result.gradients.values())
    assert tuner.describe(program)["parameters"] == trained


def test_use_decides_what_trains(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("features", rng.normal(size=(4, 5)))
    trained = {"onnx::MatMul_7": (5, 5), "phase": (5,)}
    fixed = {"onnx::Add_8": (5,), "rotary.inv_freq": (5,), "threshold": (5,), "temperature": (1,)}
    for name, shape in {**trained, **fixed, "unused": (5,)}.items():
        g.weight(name, rng.normal(size=shape))
    y = g.Add(g.MatMul(x, "onnx::MatMul_7"), "onnx::Add_8")
    waves = g.Add(g.Sin(g.Mul(x, "rotary.inv_freq")), g.Cos(g.Add(x, "phase")))
    g.output(g.Where(g.Less(x, "threshold"), g.Mul(y, "temperature"), waves), ["batch", 5])
    g.labels(rng.normal(size=(4, 5)))

    def loss(w, data):
        x = data["features"]
        y = (x @ w["onnx::MatMul_7"] + w["onnx::Add_8"]) * w["temperature"]
        waves = np.sin(x * w["rotary.inv_freq"]) + np.cos(x + w["phase"])
        return networks.mean_squared_error(np.where(x < w["threshold"], y, waves), data)

    result = tuner.train(g, steps=2)
    networks.Network(g, loss).assert_two_steps(result, frozen=[*fixed, "unused"])


def test_a_weight_used_by_three_layers_gets_the_sum_of_their_gradients(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("features", rng.normal(size=(4, 19)))
    shared = g.weight("shared", networks.matrix(rng, 19, 19))
    hidden = g.Tanh(g.Gemm(g.Tanh(g.MatMul(x, shared)), shared, transB=1))
    g.output(g.MatMul(hidden, g.Identity(shared)), ["batch", 19])
    g.labels(rng.normal(size=(4, 19)))

    def loss(weights, data):
        w = weights["shared"]
        return networks.mean_squared_error(np.tanh(np.tanh(data["features"] @ w) @ w.T) @ w, data)

    networks.Network(g, loss).assert_two_steps(tuner.train(g, steps=2))


def test_external_weights_train_as_inline_ones_do(tuner):
    graph = networks.perceptron(4).graph
    model = tuner.folder / "model" / "model.onnx"
    (model.parent / "shards").mkdir(parents=True)
    content = graph.save_with_external_weights(model, "shards/weights.bin")
    (model.parent / "shards" / "weights.bin").write_bytes(content)
    external = tuner.run(tuner.load(model, rows=4), graph.data, steps=3)
    oracle.assert_same_training(external, tuner.train(graph, steps=3), tolerance=1e-6)
    assert (model.parent / "shards" / "weights.bin").read_bytes() == content


@pytest.mark.parametrize("suffix", [".safetensors", ".onnx"])
def test_weights_flag_replaces_the_imported_values(tuner, suffix):
    program = tuner.load(networks.perceptron(4).graph, rows=4)
    other = networks.perceptron(4, seed=1)
    if suffix == ".onnx":
        weights = other.graph.save(tuner.path(suffix))
    else:
        weights = tuner.write_tensors(other.graph.weights)
    other.assert_two_steps(tuner.run(program, other.graph.data, f"--weights={weights}", steps=2))


def test_weights_flag_supplies_absent_weights(tuner):
    network = networks.perceptron(4)
    model = tuner.path(".onnx")
    network.graph.save_with_external_weights(model, "absent.bin")
    flag = f"--weights={tuner.write_tensors(network.graph.weights)}"
    network.assert_two_steps(
        tuner.run(tuner.load(model, rows=4), network.graph.data, flag, steps=2)
    )
