"""Models with functions, in 16 bits or without weights, and what --save makes of them."""

import numpy as np
import onnx
import pytest
from harness import oracle, tensor_files
from harness.driver import Refusal
from harness.graph import Graph
from harness.networks import perceptron
from onnx import TensorProto, helper, numpy_helper


def write(tuner, model):
    return tuner.write(".onnx", model.SerializeToString())


def define(name, nodes, inputs=("x",), attributes=()):
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("local", 1)]
    return helper.make_function("local", name, inputs, ["y"], nodes, opsets, attributes)


def refer(node, name, reference):
    node.attribute.add(name=name, ref_attr_name=reference, type=onnx.AttributeProto.FLOAT)
    return node


def test_functions_nest_and_pass_on_their_attributes(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x, w = g.input("x", rng.normal(size=(4, 3))), g.weight("w", rng.normal(size=(3, 3)))
    g.output(g.Layer(g.Layer(x, w, slope=0.5, domain="local"), w, domain="local"), ["batch", 3])
    g.labels(np.zeros((4, 3)))
    model = g.to_model()
    leak = refer(helper.make_node("LeakyRelu", ["x"], ["y"]), "alpha", "a")
    call = refer(helper.make_node("Leak", ["h"], ["y"], domain="local"), "a", "slope")
    layer = [helper.make_node("MatMul", ["x", "w"], ["h"]), call]
    model.functions.extend(
        [define("Layer", layer, ["x", "w"], ["slope"]), define("Leak", [leak], attributes=["a"])]
    )

    def loss(weights):
        h = g.data["x"]
        for slope in 0.5, 0.01:
            h = np.maximum(h @ weights["w"], slope * (h @ weights["w"]))
        return np.mean(h**2)

    result = tuner.run(tuner.load(write(tuner, model), rows=4), g.data)
    oracle.assert_first_step(result, loss, g.weights)


@pytest.mark.parametrize(
    ("last", "cause"), [("F0", "calls itself"), ("Relu", "expand to more than")]
)
def test_functions_without_end_are_refused(tuner, last, cause):
    g = Graph()
    g.output(g.F0(g.input("x", np.ones((1, 1))), domain="local"), ["batch", 1])
    model = g.to_model()
    for level in range(40):
        callee = f"F{level + 1}" if level < 39 else last
        twice = [helper.make_node(callee, [a], [b], domain="local") for a, b in ("xh", "hy")]
        model.functions.append(define(f"F{level}", twice))
    with pytest.raises(Refusal, match=cause):
        tuner.load(write(tuner, model), rows=1)


def strip_weights(model):
    """As PyTorch does. The schema of this version of ONNX has no field for the mark."""
    entry = onnx.StringStringEntryProto(
        key="pkg.torch.export.graph_signature.InputSpec.kind", value="PARAMETER"
    ).SerializeToString()
    for tensor in model.graph.initializer:
        value = helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        value.MergeFromString(bytes([4 << 3 | 2, len(entry)]) + entry)
        model.graph.input.append(value)
    del model.graph.initializer[:]
    return model


def read_weights(path):
    return {each.name: numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer}


def test_an_export_without_weights_trains_and_is_saved_with_them(tuner):
    network, saved = perceptron(rows=4), tuner.path(".onnx")
    program = tuner.load(write(tuner, strip_weights(network.graph.to_model())), rows=4)
    assert tuner.describe(program)["parameters"] == 60
    with pytest.raises(Refusal, match="saved without it; give --weights"):
        tuner.run(program, network.graph.data)
    flags = f"--weights={tuner.write_tensors(network.graph.weights)}", f"--save={saved}"
    result = tuner.run(program, network.graph.data, *flags, steps=2)
    network.assert_two_steps(result)
    assert [each.name for each in onnx.load(saved).graph.input] == ["features"]
    np.testing.assert_equal(
        read_weights(saved), {n: result.state[n] for n in network.graph.weights}
    )


def test_half_weights_are_saved_as_halves(tuner):
    rng, g = np.random.default_rng(0), Graph()
    x = g.Cast(g.input("x", rng.normal(size=(4, 3))), to=TensorProto.FLOAT16)
    g.weights["w"] = rng.normal(size=(3, 2)).astype("f2")
    g.output(g.Cast(g.MatMul(x, "w"), to=TensorProto.FLOAT), ["batch", 2])
    g.labels(np.zeros((4, 2)))
    saved = tuner.path(".onnx")
    trained = tuner.train(g, run_flags=[f"--save={saved}"]).state["w"]
    assert (trained != g.weights["w"]).all()
    assert read_weights(saved)["w"].tobytes() == trained.astype("f2").tobytes()


def test_the_saved_model_is_for_inference(tuner):
    rng, g = np.random.default_rng(0), Graph()
    names = "scale", "bias", "running_mean", "running_var"
    operands = [g.weight(name, rng.uniform(0.5, 1, 4)) for name in names]
    x = g.input("x", rng.normal(3, 2, (6, 4)))
    normal = g.BatchNormalization(x, *operands, training_mode=1, outputs=3)[0]
    g.output(g.Dropout(normal, 0.5, True), ["batch", 4])
    g.labels(rng.normal(size=(6, 4)))
    model, saved = tuner.path(".onnx"), tuner.path(".onnx")
    (tuner.folder / "values").write_bytes(g.save_with_external_weights(model, "values"))
    flags = f"--save={saved}", f"--eval-data={tuner.write_tensors(g.data)}"
    _, score = tuner.run(tuner.load(model, rows=6), g.data, *flags).report["evaluations"]
    (tuner.folder / "values").unlink()
    again = tuner.run(tuner.load(saved, rows=6), g.data)
    assert again.losses == pytest.approx([score["loss"]], rel=1e-6)


def test_safetensors_have_the_source_names_alone(tuner):
    graph, saved = perceptron(rows=4).graph, tuner.path(".safetensors")
    result = tuner.train(graph, run_flags=[f"--save={saved}"], optimizer="adam")
    expected = {name: result.state[name] for name in graph.weights}
    np.testing.assert_equal(tensor_files.decode(saved.read_bytes()), expected)
    with pytest.raises(Refusal, match=r"needs a \.safetensors or \.onnx"):
        tuner.train(graph, run_flags=["--save=model.pt"])


def save_apart(tuner, graph, **options):
    """Every tensor, also that of a Constant node, goes into the file `values`."""
    model, path = graph.to_model(), tuner.path(".onnx")
    onnx.save(
        model, str(path), save_as_external_data=True, location="values", size_threshold=0, **options
    )
    return path


def test_no_output_replaces_the_weights_of_the_source(tuner):
    graph = perceptron(rows=4).graph
    model = save_apart(tuner, graph)
    before = (tuner.folder / "values").read_bytes()
    with pytest.raises(Refusal, match="will not write"):
        tuner.call("tuner-translate", "--import-onnx", model, "--micro-batch-size=4", "-o=values")
    data = f"--data={tuner.write_tensors(graph.data)}"
    with pytest.raises(Refusal, match="will not write"):
        tuner.call("tuner-run", tuner.load(model, rows=4), data, "--report=values")
    assert (tuner.folder / "values").read_bytes() == before


def test_the_saved_model_needs_no_file_of_the_source(tuner):
    g, saved = Graph(), tuner.path(".onnx")
    x = g.Mul(g.input("x", np.ones((4, 3))), g.weight("w", np.ones(3)))
    shift = g.Constant(value=numpy_helper.from_array(np.array([1, 2, 3], "f4")))
    g.output(g.Add(x, shift), ["batch", 3])
    g.labels(np.zeros((4, 3)))
    program = tuner.load(save_apart(tuner, g, convert_attribute=True), rows=4)
    expected = tuner.run(program, g.data, steps=2).losses[1:]
    tuner.run(program, g.data, f"--save={saved}")
    (tuner.folder / "values").unlink()
    assert tuner.run(tuner.load(saved, rows=4), g.data).losses == expected


def test_a_weight_that_saving_would_miss_is_named_before_training(tuner):
    graph = perceptron(rows=4).graph
    graph.weight("unused", np.ones(3))
    program = tuner.load(save_apart(tuner, graph), rows=4)
    (tuner.folder / "values").unlink()
    flags = f"--weights={tuner.write_tensors(graph.weights)}", "--save=tuned.onnx"
    with pytest.raises(Refusal, match="values") as refusal:
        tuner.run(program, graph.data, *flags)
    assert "rows/s" not in refusal.value.stderr
