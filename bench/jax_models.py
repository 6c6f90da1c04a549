"""The models of workloads.py in JAX, on weights with transformers' names, and their step.

With a narrow `dtype`, contractions take their operands in it and all else stays in f32.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import jax
from harness import LEARNING_RATE
from jax import numpy as jnp

Array: TypeAlias = Any
Weights = dict[str, Array]
HEAD_SIZE = 64


@dataclass(frozen=True)
class Layers:
    weights: Weights
    dtype: str

    def blocks(self, prefix: str) -> list[str]:
        inner = (name.removeprefix(prefix) for name in self.weights if name.startswith(prefix))
        numbers = {int(name.split(".")[0]) for name in inner}
        return [f"{prefix}{number}." for number in sorted(numbers)]

    def product(self, x: Array, matrix: Array) -> Array:
        return (x.astype(self.dtype) @ matrix.astype(self.dtype)).astype("float32")

    def linear(self, x: Array, name: str, transposed: bool = True) -> Array:
        matrix = self.weights[f"{name}.weight"]
        bias = self.weights.get(f"{name}.bias", 0)
        return self.product(x, matrix.T if transposed else matrix) + bias

    def layer_norm(self, x: Array, name: str, epsilon: float) -> Array:
        x = jax.nn.standardize(x, epsilon=epsilon)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def rms_norm(self, x: Array, name: str) -> Array:
        scale = jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6)
        return x * scale * self.weights[f"{name}.weight"]

    def attend(self, parts: list[Array], causal: bool) -> Array:
        query, key, value = (split_heads(part).astype(self.dtype) for part in parts)
        mixed = jax.nn.dot_product_attention(query, key, value, is_causal=causal)
        return mixed.reshape(*mixed.shape[:2], -1)

    def convolve(self, x: Array, name: str, stride: int = 1) -> Array:
        """With the channels last, and a batch norm."""
        kernel = self.weights[f"{name}.convolution.weight"].astype(self.dtype)
        pads = [(kernel.shape[-1] // 2,) * 2] * 2
        x = jax.lax.conv_general_dilated(
            x.astype(self.dtype),
            kernel,
            (stride, stride),
            pads,
            dimension_numbers=("NHWC", "OIHW", "NHWC"),
        )
        x = jax.nn.standardize(x.astype("float32"), axis=(0, 1, 2), epsilon=1e-5)
        norm = f"{name}.normalization"
        return x * self.weights[f"{norm}.weight"] + self.weights[f"{norm}.bias"]


def split_heads(x: Array) -> Array:
    return x.reshape(*x.shape[:2], -1, HEAD_SIZE)


def rotate(x: Array) -> Array:
    first, second = jnp.split(split_heads(x), 2, -1)
    rates = 10000.0 ** (-jnp.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
    angles = jnp.arange(x.shape[1])[:, None, None] * rates
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], -1)


def gpt2(net: Layers, tokens: Array) -> Array:
    table = net.weights["transformer.wte.weight"]
    linear = functools.partial(net.linear, transposed=False)
    x = table[tokens] + net.weights["transformer.wpe.weight"]
    for block in net.blocks("transformer.h."):
        parts = linear(net.layer_norm(x, block + "ln_1", 1e-5), block + "attn.c_attn")
        x += linear(net.attend(jnp.split(parts, 3, -1), causal=True), block + "attn.c_proj")
        hidden = linear(net.layer_norm(x, block + "ln_2", 1e-5), block + "mlp.c_fc")
        x += linear(jax.nn.gelu(hidden), block + "mlp.c_proj")
    return net.product(net.layer_norm(x, "transformer.ln_f", 1e-5), table.T)


def llama(net: Layers, tokens: Array) -> Array:
    x = net.weights["model.embed_tokens.weight"][tokens]
    for block in net.blocks("model.layers."):
        y = net.rms_norm(x, block + "input_layernorm")
        query, key, value = (net.linear(y, f"{block}self_attn.{part}_proj") for part in "qkv")
        mixed = net.attend([rotate(query), rotate(key), value], causal=True)
        x += net.linear(mixed, block + "self_attn.o_proj")
        y = net.rms_norm(x, block + "post_attention_layernorm")
        gate, up = (net.linear(y, f"{block}mlp.{part}_proj") for part in ("gate", "up"))
        x += net.linear(jax.nn.silu(gate) * up, block + "mlp.down_proj")
    return net.linear(net.rms_norm(x, "model.norm"), "lm_head")


def bert(net: Layers, tokens: Array) -> Array:
    table, places, types = (
        net.weights[f"bert.embeddings.{kind}_embeddings.weight"]
        for kind in ("word", "position", "token_type")
    )
    norm = functools.partial(net.layer_norm, epsilon=1e-12)
    gelu = functools.partial(jax.nn.gelu, approximate=False)
    x = norm(table[tokens] + places + types[0], "bert.embeddings.LayerNorm")
    for block in net.blocks("bert.encoder.layer."):
        parts = [net.linear(x, f"{block}attention.self.{p}") for p in ("query", "key", "value")]
        x += net.linear(net.attend(parts, causal=False), block + "attention.output.dense")
        x = norm(x, block + "attention.output.LayerNorm")
        x += net.linear(gelu(net.linear(x, block + "intermediate.dense")), block + "output.dense")
        x = norm(x, block + "output.LayerNorm")
    head = "cls.predictions."
    x = norm(gelu(net.linear(x, head + "transform.dense")), head + "transform.LayerNorm")
    return net.product(x, table.T) + net.weights[head + "bias"]


def resnet(net: Layers, images: Array) -> Array:
    x = jax.nn.relu(net.convolve(images.transpose(0, 2, 3, 1), "resnet.embedder.embedder", 2))
    pads = ((0, 0), (1, 1), (1, 1), (0, 0))
    x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), pads)
    for stage in net.blocks("resnet.encoder.stages."):
        for block in net.blocks(stage + "layers."):
            shrinks = f"{block}shortcut.convolution.weight" in net.weights
            y = jax.nn.relu(net.convolve(x, block + "layer.0", 2 if shrinks else 1))
            shortcut = net.convolve(x, block + "shortcut", 2) if shrinks else x
            x = jax.nn.relu(shortcut + net.convolve(y, block + "layer.1"))
    return net.linear(x.mean((1, 2)), "classifier.1")


MODELS = {"gpt2": gpt2, "llama": llama, "bert": bert, "resnet": resnet}
State = tuple[Weights, Weights, Weights]


def make_step(name: str, dtype: str) -> Callable[[State, int, Array, Array], tuple[State, Array]]:
    """A compiled step of PyTorch's AdamW, on weights and their two moments, which it consumes."""

    def compute_loss(weights: Weights, inputs: Array, labels: Array) -> Array:
        scores = jax.nn.log_softmax(MODELS[name](Layers(weights, dtype), inputs))
        return -jnp.take_along_axis(scores, labels[..., None], -1).mean()

    def step(state: State, number: int, inputs: Array, labels: Array) -> tuple[State, Array]:
        weights, means, squares = state
        loss, gradients = jax.value_and_grad(compute_loss)(weights, inputs, labels)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
        squares = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, squares, gradients)

        def update(weight: Array, mean: Array, square: Array) -> Array:
            direction = mean / (1 - 0.9**number) / (jnp.sqrt(square / (1 - 0.999**number)) + 1e-8)
            return weight - LEARNING_RATE * (direction + 0.01 * weight)

        return (jax.tree.map(update, weights, means, squares), means, squares), loss

    compiled: Callable[[State, int, Array, Array], tuple[State, Array]]
    compiled = jax.jit(step, donate_argnums=0)
    return compiled
