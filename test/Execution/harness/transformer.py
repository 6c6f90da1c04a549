"""A small language model in the variants that matter to tensor parallelism."""

from dataclasses import dataclass

import numpy as np

from . import definitions
from .graph import Graph
from .networks import IGNORED, Network, matrix

HEAD_SIZE = 4


@dataclass(frozen=True)
class Transformer:
    """`fused` makes one projection of queries, keys and values, and one of gate and up.

    With `gated` it has Llama's norms and MLP and no biases, and otherwise GPT-2's.
    """

    layers: int = 2
    width: int = 12
    heads: int = 4
    key_heads: int = 4
    hidden: int = 20
    vocabulary: int = 22
    length: int = 6
    fused: bool = False
    gated: bool = False
    tied: bool = True
    dropout: float = 0.0

    def build(self, rows):
        """With dropout, the loss is that of the model without it."""
        rng, g = np.random.default_rng(0), Graph(opset=23)
        tokens, labels = rng.integers(0, self.vocabulary, (2, rows, self.length))
        logits = self._forward(_OnnxOps(g, rng), g.input("tokens", tokens))
        g.output(logits, ["batch", self.length, self.vocabulary])
        g.labels(np.where(rng.random(labels.shape) < 0.2, IGNORED, labels))

        def loss(weights, data):
            scores = self._forward(_NumpyOps(weights), data["tokens"]).swapaxes(1, 2)
            return definitions.cross_entropy(scores, data["labels"], ignore_index=IGNORED)

        return Network(g, loss)

    def _forward(self, ops, tokens):
        table = ops.weight("embedding", self.vocabulary, self.width)
        x = ops.add(ops.look_up(table, tokens), ops.weight("positions", self.length, self.width))
        for layer in range(self.layers):
            for name, block in (("attention", self._attend), ("mlp", self._mix)):
                scope = f"layers.{layer}.{name}"
                change = block(ops, scope, self._norm(ops, scope, x))
                x = ops.add(x, ops.dropout(change, self.dropout))
        if not self.tied:
            table = ops.weight("head", self.vocabulary, self.width)
        return ops.matmul(self._norm(ops, "last", x), ops.transpose(table))

    def _norm(self, ops, scope, x):
        scale = ops.weight(f"{scope}.scale", self.width)
        if self.gated:
            return ops.rms_norm(x, scale)
        return ops.layer_norm(x, scale, ops.weight(f"{scope}.shift", self.width))

    def _linear(self, ops, name, x, inputs, outputs):
        y = ops.matmul(x, ops.weight(name, inputs, outputs))
        # A bias of the keys alone would have no gradient but noise.
        if self.gated or name.endswith("attention.in1"):
            return y
        return ops.add(y, ops.weight(f"{name}.bias", outputs))

    def _project(self, ops, name, x, sizes):
        if self.fused and len(sizes) > 1:
            return ops.split(self._linear(ops, name, x, self.width, sum(sizes)), sizes)
        return [self._linear(ops, f"{name}{i}", x, self.width, n) for i, n in enumerate(sizes)]

    def _attend(self, ops, scope, x):
        sizes = [heads * HEAD_SIZE for heads in (self.heads, self.key_heads, self.key_heads)]
        heads = {"q_num_heads": self.heads, "kv_num_heads": self.key_heads}
        mixed = ops.attention(*self._project(ops, f"{scope}.in", x, sizes), is_causal=1, **heads)
        return self._linear(ops, f"{scope}.out", mixed, sizes[0], self.width)

    def _mix(self, ops, scope, x):
        up, *gates = self._project(ops, f"{scope}.in", x, [self.hidden] * (1 + self.gated))
        up = ops.mul(up, ops.sigmoid(*gates)) if gates else ops.gelu(up)
        return self._linear(
            ops, f"{scope}.out", ops.dropout(up, self.dropout), self.hidden, self.width
        )


class _OnnxOps:
    def __init__(self, g, rng):
        self.g, self.rng = g, rng
        self.add, self.mul, self.matmul, self.transpose = g.Add, g.Mul, g.MatMul, g.Transpose
        self.look_up, self.gelu, self.sigmoid = g.Gather, g.Gelu, g.Sigmoid
        self.layer_norm, self.rms_norm = g.LayerNormalization, g.RMSNormalization
        self.attention = g.Attention

    def weight(self, name, *shape):
        values = matrix(self.rng, *shape) if len(shape) == 2 else self.rng.normal(0.5, 0.3, shape)
        return self.g.weight(name, values)

    def split(self, x, sizes):
        return self.g.Split(x, sizes, axis=-1, outputs=len(sizes))

    def dropout(self, x, ratio):
        return self.g.Dropout(x, ratio, True) if ratio else x


class _NumpyOps:
    def __init__(self, weights):
        self.weights = weights
        self.add, self.mul, self.matmul = np.add, np.multiply, np.matmul
        self.transpose, self.gelu, self.sigmoid = (
            np.transpose,
            definitions.gelu,
            definitions.sigmoid,
        )
        self.layer_norm, self.rms_norm = definitions.layer_norm, definitions.rms_norm
        self.attention = definitions.attention

    def weight(self, name, *_shape):
        return self.weights[name]

    def look_up(self, table, tokens):
        return table[tokens]

    def split(self, x, sizes):
        return np.split(x, np.cumsum(sizes)[:-1], -1)

    def dropout(self, x, _ratio):
        return x
