"""ONNX's own tests of single nodes, from Debian's libonnx-testdata, for each operator in the docs.

A test's inputs become initializers. Its outputs are multiplied by a parameter of zeros and added
up to a loss, so that they are that parameter's gradient.
"""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

NODES = Path("/usr/share/libonnx-testdata/data/node")
DOCS = (Path(__file__).resolve().parents[2] / "docs" / "import.md").read_text()
OPERATORS = set(re.findall(r"\b[A-Z]\w+", DOCS.split("## Operators")[1].split("\n## ")[0]))
FIRST_OPSET = 11
TYPES = (
    "FLOAT",
    "DOUBLE",
    "FLOAT16",
    "BFLOAT16",
    "BOOL",
    "UINT8",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
)
NAN, LARGE = 12345.0, 1e30

EXCEPTIONS = {
    r"training_dropout(_default)?(_mask)?$": "the mask is that of NumPy's generator",
    r"cast(like)?_FLOAT_to_BFLOAT16|cast(like)?_BFLOAT16": "the files hold bfloat16 as uint16",
}


def is_within_reach(model):
    values = [*model.graph.input, *model.graph.output]
    nodes = model.graph.node
    opset = model.opset_import[0].version
    return (
        all(node.op_type in OPERATORS for node in nodes)
        and all(TensorProto.DataType.Name(v.type.tensor_type.elem_type) in TYPES for v in values)
        and all(
            onnx.defs.get_schema(node.op_type, max(opset, FIRST_OPSET)).since_version <= opset
            for node in nodes
        )
    )


def list_tests():
    for folder in sorted(NODES.glob("test_*")):
        if is_within_reach(onnx.load(folder / "model.onnx")):
            reasons = [why for name, why in EXCEPTIONS.items() if re.search(name, folder.name)]
            yield pytest.param(folder, id=folder.name, marks=[pytest.mark.skip(r) for r in reasons])


def wrap(model, inputs, expected):
    graph = model.graph

    def constant(name, values):
        graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def node(op, *operands, **attributes):
        name = f"wrapper{len(graph.node)}"
        graph.node.append(helper.make_node(op, operands, [name], **attributes))
        return name

    for declared, values in zip(graph.input, inputs, strict=True):
        constant(declared.name, values)
    flat = constant("flat", np.array([-1]))
    pieces = []
    for output, like in zip(graph.output, expected, strict=True):
        pieces += [output.name, node("Shape", output.name)][: 2 if like.ndim else 1]
    pieces = [node("Reshape", node("Cast", each, to=TensorProto.FLOAT), flat) for each in pieces]
    values = node("Concat", *pieces, axis=0)
    bounds = constant("low", np.float32(-LARGE)), constant("high", np.float32(LARGE))
    nan = constant("nan", np.float32(NAN))
    values = node("Where", node("IsNaN", values), nan, node("Clip", values, *bounds))
    answer = np.concatenate([part for e in expected for part in (e.ravel(), e.shape)], dtype="f8")
    probe = constant("probe.weight", np.zeros(answer.size, np.float32))
    loss = node("ReduceSum", node("Mul", node("Mul", values, probe), "one"), keepdims=0)

    del graph.input[:], graph.output[:]
    graph.input.append(helper.make_tensor_value_info("one", TensorProto.FLOAT, [1]))
    graph.output.append(helper.make_tensor_value_info(loss, TensorProto.FLOAT, []))
    model.opset_import[0].version = max(model.opset_import[0].version, FIRST_OPSET)
    return np.clip(np.nan_to_num(answer, nan=NAN), -LARGE, LARGE)


def wrap_folder(folder):
    def read(pattern):
        paths = (folder / "test_data_set_0").glob(pattern)
        paths = sorted(paths, key=lambda path: int(path.stem.split("_")[1]))
        return [numpy_helper.to_array(onnx.load_tensor(path)) for path in map(str, paths)]

    model = onnx.load(folder / "model.onnx")
    frozen = [f"--freeze={each.name}" for each in model.graph.input]
    return model, frozen, wrap(model, read("input_*.pb"), read("output_*.pb"))


@pytest.mark.parametrize("folder", list_tests())
def test_node(tuner, folder):
    model, frozen, expected = wrap_folder(folder)
    path = tuner.write(".onnx", model.SerializeToString())
    result = tuner.run(tuner.load(path, *frozen, rows=1, loss="graph"), {"one": np.ones(1, "f4")})
    # ONNX's own runner has this relative tolerance, and an absolute one of 1e-7.
    np.testing.assert_allclose(result.gradients["probe.weight"], expected, rtol=1e-3, atol=1e-6)
