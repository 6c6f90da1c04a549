"""Builds the ONNX graph of a Llama or a GPT-2 of any size, without its weights.

Llama's norms, rotary embedding, attention and SwiGLU are spelled out in elementary operators, as
an exporter leaves them, and the causal mask and rotary tables are computed in the graph.
Parameters point into an external data file that nothing writes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET = 20
IR_VERSION = 10
WEIGHTS_FILE = "absent.onnx.data"


@dataclass(frozen=True)
class Dimensions:
    """The defaults are those of Llama 3 70B."""

    layers: int = 80
    width: int = 8192
    heads: int = 64
    kv_heads: int = 8
    mlp_width: int = 28672
    vocabulary: int = 128256
    tokens: int = 8192
    rotary_base: float = 500000.0
    norm_epsilon: float = 1e-5

    @property
    def head_width(self) -> int:
        return self.width // self.heads


LLAMA2_7B = Dimensions(32, 4096, 32, 32, 11008, 32000, 4096, rotary_base=10000.0)
GPT2_124M = Dimensions(12, 768, 12, 12, 3072, 50257, 1024)


class _Llama:
    """Appends nodes to a graph. Values are passed around by name."""

    def __init__(self, size: Dimensions) -> None:
        self.size = size
        self.nodes: list[onnx.NodeProto] = []
        self.parameters: list[TensorProto] = []
        self.weight_bytes = 0

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        result = f"{kind.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [result], f"node_{result}", **attributes))
        return result

    def ints(self, value: int | list[int]) -> str:
        return self.op("Constant", value=numpy_helper.from_array(np.array(value, np.int64)))

    def floats(self, value: float | list[float]) -> str:
        return self.op("Constant", value=numpy_helper.from_array(np.array(value, np.float32)))

    def parameter(self, module: str, *shape: int, kind: str = "weight") -> str:
        name = f"{module}.{kind}"
        tensor = TensorProto(
            name=name,
            dims=shape,
            data_type=TensorProto.FLOAT,
            data_location=TensorProto.EXTERNAL,
        )
        length = 4 * math.prod(shape)
        place = {"location": WEIGHTS_FILE, "offset": self.weight_bytes, "length": length}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.weight_bytes += length
        self.parameters.append(tensor)
        return name

    def reshape(self, x: str, *row_shape: int) -> str:
        """Reshapes all but the batch axis, whose size is read from the value."""
        batch = self.op("Shape", x, start=0, end=1)
        return self.op("Reshape", x, self.op("Concat", batch, self.ints([*row_shape]), axis=0))

    def linear(self, module: str, x: str, inputs: int, outputs: int) -> str:
        weight = self.parameter(module, outputs, inputs)
        return self.op("MatMul", x, self.op("Transpose", weight, perm=[1, 0]))

    def rms_norm(self, module: str, x: str) -> str:
        mean = self.op("ReduceMean", self.op("Pow", x, self.floats(2)), self.ints([-1]), keepdims=1)
        root = self.op("Sqrt", self.op("Add", mean, self.floats(self.size.norm_epsilon)))
        normalised = self.op("Mul", x, self.op("Reciprocal", root))
        return self.op("Mul", self.parameter(module, self.size.width), normalised)

    def position_tables(self) -> tuple[str, str, str]:
        """The rotary cosines and sines, and the additive causal mask."""
        size = self.size
        positions = self.op("Range", self.ints(0), self.ints(size.tokens), self.ints(1))
        column = self.op("Unsqueeze", positions, self.ints([1]))
        rates = [size.rotary_base ** (-i / size.head_width) for i in range(0, size.head_width, 2)]
        half = self.op("Mul", self.op("Cast", column, to=TensorProto.FLOAT), self.floats(rates))
        angles = self.op("Concat", half, half, axis=-1)
        visible = self.op("LessOrEqual", positions, column)
        mask = self.op("Where", visible, self.floats(0), self.floats(-math.inf))
        return self.op("Cos", angles), self.op("Sin", angles), mask

    def rotate(self, x: str, cos: str, sin: str) -> str:
        half = self.size.head_width // 2
        low, high = (
            self.op("Slice", x, self.ints([start]), self.ints([start + half]), self.ints([3]))
            for start in (0, half)
        )
        turned = self.op("Concat", self.op("Neg", high), low, axis=-1)
        return self.op("Add", self.op("Mul", x, cos), self.op("Mul", turned, sin))

    def project_heads(self, module: str, x: str, heads: int) -> str:
        size = self.size
        return self.split_heads(self.linear(module, x, size.width, heads * size.head_width), heads)

    def split_heads(self, x: str, heads: int) -> str:
        split = self.reshape(x, self.size.tokens, heads, self.size.head_width)
        return self.op("Transpose", split, perm=[0, 2, 1, 3])

    def repeat_heads(self, x: str) -> str:
        """Gives each query head a copy of its group's keys or values."""
        size = self.size
        copies = self.ints([1, 1, size.heads // size.kv_heads, 1, 1])
        grouped = self.op("Expand", self.op("Unsqueeze", x, self.ints([2])), copies)
        return self.reshape(grouped, size.heads, size.tokens, size.head_width)

    def attention(self, module: str, x: str, tables: tuple[str, str, str]) -> str:
        size = self.size
        cos, sin, mask = tables
        query = self.rotate(self.project_heads(f"{module}.q_proj", x, size.heads), cos, sin)
        key = self.rotate(self.project_heads(f"{module}.k_proj", x, size.kv_heads), cos, sin)
        value = self.project_heads(f"{module}.v_proj", x, size.kv_heads)
        flat = self.attend(query, self.repeat_heads(key), self.repeat_heads(value), mask)
        return self.linear(f"{module}.o_proj", flat, size.width, size.width)

    def attend(self, query: str, key: str, value: str, mask: str) -> str:
        size = self.size
        key = self.op("Transpose", key, perm=[0, 1, 3, 2])
        scores = self.op("Mul", self.op("MatMul", query, key), self.floats(size.head_width**-0.5))
        weights = self.op("Softmax", self.op("Add", scores, mask), axis=-1)
        mixed = self.op("MatMul", weights, value)
        return self.reshape(self.op("Transpose", mixed, perm=[0, 2, 1, 3]), size.tokens, size.width)

    def swiglu(self, module: str, x: str) -> str:
        size = self.size
        gate = self.linear(f"{module}.gate_proj", x, size.width, size.mlp_width)
        up = self.linear(f"{module}.up_proj", x, size.width, size.mlp_width)
        hidden = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), up)
        return self.linear(f"{module}.down_proj", hidden, size.mlp_width, size.width)

    def decoder(self, input_ids: str) -> str:
        size = self.size
        tables = self.position_tables()
        embedding = self.parameter("model.embed_tokens", size.vocabulary, size.width)
        x = self.op("Gather", embedding, input_ids, axis=0)
        for index in range(size.layers):
            layer = f"model.layers.{index}"
            normalised = self.rms_norm(f"{layer}.input_layernorm", x)
            x = self.op("Add", x, self.attention(f"{layer}.self_attn", normalised, tables))
            normalised = self.rms_norm(f"{layer}.post_attention_layernorm", x)
            x = self.op("Add", x, self.swiglu(f"{layer}.mlp", normalised))
        return self.linear("lm_head", self.rms_norm("model.norm", x), size.width, size.vocabulary)


class _Gpt2(_Llama):
    """Has biases, learned positions, and its embedding as its head."""

    def linear(self, module: str, x: str, inputs: int, outputs: int) -> str:
        product = self.op("MatMul", x, self.parameter(module, inputs, outputs))
        return self.op("Add", product, self.parameter(module, outputs, kind="bias"))

    def layer_norm(self, module: str, x: str) -> str:
        weights = [self.parameter(module, self.size.width, kind=k) for k in ("weight", "bias")]
        return self.op("LayerNormalization", x, *weights, epsilon=self.size.norm_epsilon)

    def block(self, module: str, x: str, mask: str) -> str:
        width, hidden = self.size.width, self.size.mlp_width
        normalised = self.layer_norm(f"{module}.ln_1", x)
        fused = self.linear(f"{module}.attn.c_attn", normalised, width, 3 * width)
        query, key, value = (
            self.split_heads(
                self.op("Slice", fused, *(self.ints([n]) for n in (start, start + width, 2))),
                self.size.heads,
            )
            for start in range(0, 3 * width, width)
        )
        mixed = self.attend(query, key, value, mask)
        x = self.op("Add", x, self.linear(f"{module}.attn.c_proj", mixed, width, width))
        up = self.linear(f"{module}.mlp.c_fc", self.layer_norm(f"{module}.ln_2", x), width, hidden)
        up = self.op("Gelu", up, approximate="tanh")
        return self.op("Add", x, self.linear(f"{module}.mlp.c_proj", up, hidden, width))

    def decoder(self, input_ids: str) -> str:
        size = self.size
        *_, mask = self.position_tables()
        embedding = self.parameter("wte", size.vocabulary, size.width)
        x = self.op("Gather", embedding, input_ids, axis=0)
        x = self.op("Add", x, self.parameter("wpe", size.tokens, size.width))
        for index in range(size.layers):
            x = self.block(f"h.{index}", x, mask)
        head = self.op("Transpose", embedding, perm=[1, 0])
        return self.op("MatMul", self.layer_norm("ln_f", x), head)


def llama(size: Dimensions) -> onnx.ModelProto:
    return _build(_Llama(size))


def gpt2(size: Dimensions) -> onnx.ModelProto:
    return _build(_Gpt2(size))


def _build(builder: _Llama) -> onnx.ModelProto:
    """A model from `input_ids` to `logits`, with the symbolic leading axis `batch`."""
    size = builder.size
    builder.nodes.append(helper.make_node("Identity", [builder.decoder("input_ids")], ["logits"]))
    rows: list[str | int] = ["batch", size.tokens]
    graph = helper.make_graph(
        builder.nodes,
        "decoder",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, rows)],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [*rows, size.vocabulary])],
        builder.parameters,
    )
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
