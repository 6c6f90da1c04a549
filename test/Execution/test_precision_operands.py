"""Values that need all of their digits: angles, and some operands of ops that run narrow."""

import numpy as np
import pytest
from harness.precision import assert_protected

POSITIONS = np.concatenate([np.arange(4096), np.arange(65536, 65600)])[:, None]
FREQUENCIES = 1e4 ** -(np.arange(4)[None] / 4)


@pytest.mark.parametrize(("narrow", "kind"), [("bf16", int), ("bf16", float), ("fp16", float)])
def test_rotary_angles_stay_f32_from_a_matmul_to_sin_and_cos(tuner, narrow, kind):
    def build(p, fragile):
        x = p.input("positions", POSITIONS.astype(kind))
        x = x if x.element == "f32" else p.cast(x, "f32")
        angles = p.matmul(fragile(x), p.weight("frequencies", FREQUENCIES, frozen=True))
        waves = f"{p.sin(angles)}, {p.cos(angles)}"
        types = f"({angles.type}, {angles.type})"
        table = p.emit(f"concat {waves} axis = 1 : {types} -> $", [len(POSITIONS), 8])
        # The gradient of `rows` shows every row of the table on its own.
        rows = p.weight("rows", np.ones(table.shape))
        return p.linear(p.mul(table, rows), "last")

    assert_protected(tuner, narrow, build)


def features(p, scale=1):
    return p.linear(p.input("x", p.random.normal(0, scale, (4, 8))), "first")


def norm_statistics(p, fragile):
    """Running statistics of a layer whose variance is beyond fp16."""
    x = features(p, 800)
    scale, bias = p.weight("scale", np.ones(8)), p.weight("bias", np.zeros(8))
    mean = p.weight("mean", np.full(8, 100.0), frozen=True)
    variance = fragile(p.weight("variance", np.full(8, 800.0**2), frozen=True))
    operands = f"{x}, {scale} bias {bias} mean {mean} variance {variance}"
    types = ", ".join(each.type for each in (x, scale, bias, mean, variance))
    y = p.emit(f"frozen_norm {operands} epsilon = 1.0e-5 : ({types}) -> $", x.shape)
    return p.linear(y, "last")


def norm_scale(p, fragile):
    """The scale and the bias nearly cancel, since every row normalizes to [-1, 1]."""
    x = p.matmul(p.input("x", p.random.uniform(1, 2, (4, 1))), p.weight("w", [[-8.0, 8]], True))
    scale = fragile(p.weight("scale", [1000.0, 1000.5]))
    bias = p.weight("bias", [1000.7, -1000.0])
    types = f"({x.type}, {scale.type}, {bias.type}) -> ($, tensor<4xf32>, tensor<4xf32>)"
    text = f"layer_norm {x}, {scale} bias {bias} epsilon = 1.0e-5 : {types}"
    return p.linear(p.emit(text, x.shape, results=3), "last")


def contraction_bias(p, fragile):
    """The bias nearly cancels a product that both types hold exactly."""
    x, w = p.input("x", np.full((4, 8), 32.0)), p.weight("w", np.full((8, 8), 16.0), frozen=True)
    bias = fragile(p.weight("bias", p.random.normal(-4096, 1, 8)))
    return p.linear(p.matmul(x, w, bias), "last")


def attention_mask(p, fragile):
    """Softmax ignores the offset of the mask, so that only its last digits count."""
    x = p.view("reshape", features(p), "", [4, 4, 1, 2])
    mask = fragile(p.input("mask", p.random.normal(-8192, 1, (4, 1, 4, 4))))
    types = f"({x.type}, {x.type}, {x.type}, {mask.type}) -> ($, tensor<4x1x4xf32>)"
    y = p.emit(f"attention {x}, {x}, {x} bias {mask} scale = 0.5 : {types}", x.shape, results=2)
    return p.linear(p.view("reshape", y, "", [4, 8]), "last")


@pytest.mark.parametrize(
    ("narrow", "build"),
    [
        ("fp16", norm_statistics),
        ("bf16", norm_scale),
        ("fp16", contraction_bias),
        ("bf16", attention_mask),
    ],
)
def test_an_operand_stays_f32_beside_narrow_data(tuner, narrow, build):
    assert_protected(tuner, narrow, build)
