"""What the importer makes of exporters' metadata, of flags and of malformed graphs."""

import re
import subprocess

import numpy as np
import pytest
from harness import networks
from harness.graph import FLOAT, Graph
from harness.refusals import refused
from onnx import StringStringEntryProto, TensorProto, helper

KIND = "pkg.torch.export.graph_signature.InputSpec.kind"
FOLDED_FROM = "pkg.onnxscript.optimizer.folded_from"
SIGNATURE = "pkg.torch.export.ExportedProgram.graph_signature"
METADATA_FIELDS = {"NodeProto": 9, "ValueInfoProto": 4, "GraphProto": 16}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def annotate(message, key, value):
    """Adds to `metadata_props`, which an older onnx package does not have."""
    entry = StringStringEntryProto(key=key, value=value).SerializeToString()
    tag = METADATA_FIELDS[type(message).__name__] << 3 | 2
    message.MergeFromString(varint(tag) + varint(len(entry)) + entry)


def exported(graph, sources, kinds=(), folded=()):
    """A model as the dynamo exporter describes it."""
    model = graph.to_model()
    lines = [f"p_{index}: PARAMETER target='{name}'" for index, name in enumerate(sources)]
    annotate(model.graph, SIGNATURE, "\n".join(lines))
    for key, notes in [(KIND, kinds), (FOLDED_FROM, folded)]:
        for name, note in dict(notes).items():
            annotate(model.graph.value_info.add(name=name), key, str(note))
    return model


def translate(tuner, model, *flags):
    """The program's text and the warnings."""
    path = tuner.write(".onnx", model.SerializeToString())
    words = [tuner.binaries / "tuner-translate", "--import-onnx", path, "--micro-batch-size=4"]
    done = subprocess.run(
        [*words, "--loss=mse", *flags], capture_output=True, text=True, check=True
    )
    return done.stdout, done.stderr


def trainable(program):
    return set(re.findall(r'tuner\.parameter @"?([^ "]+)"? :', program))


def shifted_by(*names):
    g = Graph()
    x = g.input("features", np.ones((4, 5)))
    for name in names:
        x = g.Add(x, g.weight(name, np.arange(5.0)))
    g.output(x, ["batch", 5])
    return g


def test_metadata_decides_what_trains(tuner):
    kinds = {"rotary.inv_freq": "PARAMETER", "table": "BUFFER", "lifted": "CONSTANT_TENSOR"}
    model = exported(shifted_by(*kinds), ["rotary.inv_freq", "tied"], kinds)
    program, warnings = translate(tuner, model)
    assert trainable(program) == {"rotary.inv_freq"}
    assert not warnings


def test_folded_parameter_trains_and_freezes_under_its_source_name(tuner):
    folded = {"val_1": ["positions.weight", "val_0"], "val_2": ["val_0"]}
    model = exported(shifted_by(*folded), ["positions.weight"], folded=folded)
    program, warnings = translate(tuner, model)
    assert trainable(program) == {"val_1"}
    assert re.search("warning: .*folded.*'val_1' for 'positions.weight'", warnings)
    assert "optimize=False" in warnings
    assert not trainable(translate(tuner, model, "--freeze=positions.*")[0])


def test_freezing_the_lost_name_of_a_tied_parameter_draws_a_warning(tuner):
    kinds = {"body.scale": "PARAMETER", "head.weight": "PARAMETER"}
    model = exported(shifted_by(*kinds), [*kinds, "body.table"], kinds)
    assert "'body.table', which the export lacks" in translate(tuner, model, "--freeze=body.*")[1]


def test_merged_and_untied_parameters_of_a_dynamo_export(tuner):
    graph = shifted_by("a.weight", "val_1")
    model = exported(
        graph, ["a.weight", "b.weight"], {"a.weight": "PARAMETER"}, {"val_1": ["a.weight"]}
    )
    _, warnings = translate(tuner, model)
    assert re.search("merged or dropped.*'b.weight'", warnings)
    assert re.search("untied.*'a.weight' and 'val_1'", warnings)


@pytest.mark.parametrize("tied", [True, False])
def test_untied_embedding_of_a_torchscript_export(tuner, tied):
    g, table = Graph(17), np.arange(35.0).reshape(7, 5)
    x = g.Gather(g.weight("embedding.weight", table), g.input("tokens", [0, 1, 2, 3]))
    g.output(g.MatMul(x, g.weight("onnx::MatMul_9", table.T + (not tied))), ["batch", 7])
    _, warnings = translate(tuner, g.to_model())
    assert ("untied a parameter" in warnings) == tied


def test_locations_hold_the_node_and_its_module(tuner):
    g = Graph()
    x = g.Tanh(g.input("features", np.ones((4, 5))), name="node_tanh")
    g.output(g.Relu(g.Neg(x, name="/blocks/blocks.3/mlp/Neg"), name="plain"), ["batch", 5])
    model = g.to_model()
    annotate(model.graph.node[0], "pkg.torch.onnx.name_scopes", "['', 'body', 'body.2', 'tanh']")
    program, _ = translate(tuner, model)
    aliases = dict(re.findall(r"^(#loc\d*) = loc\((.*)\)$", program, re.MULTILINE))
    locations = {re.sub(r"#loc\d*", lambda m: aliases[m[0]], each) for each in aliases.values()}
    assert {'"node_tanh"("body.2")', '"/blocks/blocks.3/mlp/Neg"("blocks.3.mlp")'} <= locations
    assert '"plain"' in locations


def test_a_parameter_may_have_the_name_of_the_program(tuner):
    assert trainable(translate(tuner, shifted_by("step").to_model())[0]) == {"step"}


def test_running_statistics_are_assigned(tuner):
    g = Graph()
    operands = [g.weight(name, np.ones(5)) for name in ("scale", "shift", "mean", "variance")]
    x = g.input("features", np.ones((4, 5)))
    g.output(g.BatchNormalization(x, *operands, training_mode=1, outputs=3)[0], ["batch", 5])
    program, _ = translate(tuner, g.to_model())
    assert trainable(program) == {"scale", "shift"}
    assert re.findall(r"tuner\.assign @(\w+)", program) == ["mean", "variance"]


def test_long_causal_attention_has_no_mask_and_no_transposes(tuner):
    length, g = 2**16, Graph()
    x = g.input("features", np.ones((1, 1)), ["batch", length, 2, 8])
    heads = g.Transpose(x, perm=[0, 2, 1, 3])
    q = g.Mul(heads, g.weight("gain", np.ones(8)))
    flipped = g.Transpose(g.Reshape(heads, [-1, length, 8]), perm=[0, 2, 1])
    scores = g.MatMul(g.Mul(q, 0.5), g.Mul(g.Reshape(flipped, [-1, 2, 8, length]), 0.5))
    positions = g.Range(0, length, 1)
    visible = g.LessOrEqual(positions, g.Unsqueeze(positions, [1]))
    weights = g.Softmax(g.Add(scores, g.Where(visible, 0.0, -np.inf)))
    y = g.MatMul(g.Where(g.IsNaN(weights), 0.0, weights), heads)
    g.output(g.Transpose(y, perm=[0, 2, 1, 3]), ["batch", length, 2, 8])
    program, _ = translate(tuner, g.to_model())
    assert re.search(r"attention %\w+, %features, %features scale = 2.50*e-01 causal", program)
    assert "transpose" not in program
    assert f"{length}x{length}" not in program


def test_narrow_weights_and_data_are_widened(tuner):
    g = Graph()
    x = g.Cast(g.input("features", np.arange(20, dtype=np.uint8).reshape(4, 5)), to=FLOAT)
    g.weights["gain"] = np.linspace(1, 2, 5, dtype=np.float16)
    g.output(g.Mul(x, g.Cast("gain", to=FLOAT)), ["batch", 5])
    g.labels(np.zeros((4, 5)))
    expected = np.mean((np.arange(20).reshape(4, 5) * np.linspace(1, 2, 5)) ** 2)
    result = tuner.train(g)
    assert result.losses == pytest.approx([expected])
    assert list(result.gradients) == ["gain"]


def test_unneeded_nodes_may_be_unsupported(tuner):
    g = shifted_by("shift")
    g.output(g.Det("features"), ["batch", 5])
    tuner.load(g, rows=4)


def test_dim_that_names_no_axis(tuner):
    with refused("--dim=frames", "batch"):
        tuner.load(shifted_by("shift"), "--dim=frames=3", rows=4)


def test_micro_batch_size_that_contradicts_the_model(tuner):
    g = Graph()
    g.output(g.Neg(g.input("features", np.ones((6, 5)), [6, 5])), [6, 5])
    with refused("features", 6, "--micro-batch-size=4"):
        tuner.load(g, rows=4)


@pytest.mark.parametrize("opset", [10, 26])
def test_opset_out_of_range(tuner, opset):
    graph = networks.perceptron(4).graph
    graph.opsets[""] = opset
    with refused("opset", opset):
        tuner.load(graph, rows=4)


MALFORMED = {
    "unknown_attribute": ("Relu", [], {"slope": 2.0}, "slope"),
    "attribute_of_another_type": ("Softmax", [], {"axis": "last"}, "axis"),
    "unsupported_mode": ("Pad", [[0, 1, 0, 1]], {"mode": "mirror"}, "mirror"),
    "unsupported_type": ("Cast", [], {"to": TensorProto.STRING}, "type"),
    "axis_out_of_range": ("Softmax", [], {"axis": 2}, "axis 2"),
    "missing_input": ("Add", [], {}, "missing"),
    "extra_input": ("Relu", [1.0], {}, "inputs"),
    "undefined_input": ("Add", ["nowhere"], {}, "nowhere"),
    "mixed_types": ("Add", [1], {}, "i64"),
    "wrong_count": ("Reshape", [[3, -1]], {}, "[3, -1]"),
    "shape_from_data": ("Reshape", ["sizes"], {}, "sizes"),
    "overflowing_shape": ("Expand", [[2**62, 2**62, 1, 1]], {}, "elements"),
    "overflowing_pads": ("Pad", [[0, 2**63 - 1, 0, 2**63 - 1]], {}, "pad"),
    "constant_index_out_of_range": ("Gather", [[7]], {"axis": 1}, "index 7"),
}


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "cause"), MALFORMED.values(), ids=MALFORMED.keys()
)
def test_malformed_node(tuner, op, operands, attributes, cause):
    g = Graph()
    g.input("sizes", np.ones(4, np.int64))
    x = g.input("features", np.ones((4, 5)))
    g.output(g.node(op, x, *operands, name="culprit", **attributes), ["batch", 5])
    with refused(".onnx", op, "culprit", cause):
        tuner.load(g, rows=4)


def test_tensor_with_fewer_bytes_than_its_shape(tuner):
    model = shifted_by("shift").to_model()
    model.graph.initializer[0].dims[0] = 2**40
    with refused("shift", "bytes"):
        tuner.load(tuner.write(".onnx", model.SerializeToString()), rows=4)


def test_nodes_in_a_cycle(tuner):
    model = shifted_by("shift").to_model()
    output = model.graph.output[0].name
    model.graph.node[0].CopyFrom(helper.make_node("Neg", [output], [output], "culprit"))
    with refused("culprit", "earlier"):
        tuner.load(tuner.write(".onnx", model.SerializeToString()), rows=4)
