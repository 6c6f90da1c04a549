"""A short way to write ONNX graphs."""

from functools import partial

import numpy as np
from onnx import TensorProto, helper, numpy_helper

BOOL, FLOAT = TensorProto.BOOL, TensorProto.FLOAT
INT32, INT64 = TensorProto.INT32, TensorProto.INT64


def as_tensor(values):
    """An array in which floats are f32; Python integers become int64."""
    array = np.asarray(values)
    return array.astype(np.float32) if array.dtype.kind == "f" else array


class Graph:
    """Values are names, and each ONNX op is a method: `g.Softmax(g.Mul(x, 0.5), axis=1)`.

    An operand that is a number, a list or an array becomes a Constant node; None omits one.
    `data` holds the rows for each input, and `weights` the initializers.
    """

    def __init__(self, opset=20):
        self.opsets = {"": opset}
        self.data = {}
        self.weights = {}
        self._nodes = []
        self._inputs = []
        self._outputs = []

    def __getattr__(self, op):
        if not op[0].isupper():
            raise AttributeError(op)
        return partial(self.node, op)

    def input(self, name, rows, dims=None):
        """Declares an input, by default with a symbolic leading axis, and keeps its rows."""
        rows = self.data[name] = as_tensor(rows)
        element = numpy_helper.from_array(rows).data_type
        dims = dims or ["batch", *rows.shape[1:]]
        self._inputs.append(helper.make_tensor_value_info(name, element, dims))
        return name

    def labels(self, rows):
        """Keeps the rows of the input that a loss added by the importer reads."""
        self.data["labels"] = as_tensor(rows)

    def weight(self, name, values):
        self.weights[name] = as_tensor(values)
        return name

    def constant(self, values):
        return self.Constant(value=numpy_helper.from_array(as_tensor(values)))

    def node(self, op, *operands, outputs=1, name=None, domain="", **attributes):
        """Appends a node. Gives its result, or a list of them if there are several."""
        inputs = [self._name_of(operand) for operand in operands]
        name = name or f"{op}_{len(self._nodes)}"
        results = [f"{name}_out{index}" for index in range(outputs)]
        self.opsets.setdefault(domain, 1)
        self._nodes.append(helper.make_node(op, inputs, results, name, None, domain, **attributes))
        return results[0] if outputs == 1 else results

    def output(self, value, dims):
        self._outputs.append(helper.make_tensor_value_info(value, FLOAT, dims))

    def to_model(self):
        weights = [numpy_helper.from_array(values, name) for name, values in self.weights.items()]
        graph = helper.make_graph(self._nodes, "main", self._inputs, self._outputs, weights)
        opsets = [helper.make_opsetid(*entry) for entry in self.opsets.items()]
        ir_version = {19: 9, 20: 9, 21: 10, 22: 10, 23: 11}.get(self.opsets[""], 8)
        return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)

    def save(self, path):
        path.write_bytes(self.to_model().SerializeToString())
        return path

    def save_with_external_weights(self, path, location):
        """Writes a model whose weights are at `location`. Gives the bytes that belong there."""
        model, content = self.to_model(), b""
        for tensor in model.graph.initializer:
            content += b"\xff" * 12  # A gap, which only a reader that heeds the offsets skips.
            place = {"location": location, "offset": len(content), "length": len(tensor.raw_data)}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            content += tensor.raw_data
            tensor.ClearField("raw_data")
            tensor.data_location = TensorProto.EXTERNAL
        path.write_bytes(model.SerializeToString())
        return content

    def _name_of(self, operand):
        if operand is None:
            return ""
        return operand if isinstance(operand, str) else self.constant(operand)
