"""Squares, norms and long sums, which leave the range or the spacing of a narrow type."""

import re

import numpy as np
import pytest
from harness.precision import amp, assert_close_to, assert_protected, distinct_pipelines, each_type
from harness.programs import Program


def near_800(p):
    return p.linear(p.input("x", p.random.normal(0, 800, (4, 8))), "first")


def mean(p, x):
    return p.mul(p.reduce("sum", x), 1 / x.shape[1])


VARIANCES = {
    "product": lambda p, x, fragile: mean(p, fragile(p.mul(x, x))),
    "power": lambda p, x, fragile: mean(p, fragile(p.pow(p.sub(x, mean(p, x)), 2))),
    "matmul": lambda p, x, fragile: p.matmul(fragile(p.mul(x, x)), p.constant(1 / 8, (8, 8))),
}


@pytest.mark.parametrize("variance", VARIANCES)
def test_a_decomposed_norm_takes_values_whose_squares_overflow(tuner, variance):
    def build(p, fragile):
        x = near_800(p)
        deviation = p.sqrt(p.add(VARIANCES[variance](p, x, fragile), 1e-5))
        return p.linear(p.div(x, deviation), "last")

    assert_protected(tuner, "fp16", build)

    # A fused kernel may keep more digits than the types ask for, and so hide a narrow square.
    p = Program()
    source = p.minimize_squares(build(p, lambda x: x)).save(tuner)
    text = tuner.call("tuner-opt", source, amp("fp16", "O2"))
    assert "_norm" not in text
    assert set(re.findall(r"tuner\.(?:mul|pow) .*x(\w+)>", text)) == {"f32"}


def test_a_fused_norm_takes_values_whose_squares_overflow(tuner):
    p = Program()
    x, scale = near_800(p), p.weight("scale", np.ones(8))
    types = f"({x.type}, {scale.type}) -> ($, tensor<4xf32>)"
    y = p.emit(f"rms_norm {x}, {scale} epsilon = 1.0e-5 : {types}", x.shape, results=2)
    p.minimize_squares(p.linear(y, "last"))
    assert_close_to(tuner, "fp16", p, p.train(tuner))


@each_type
def test_contractions_and_sums_accumulate_in_f32(tuner, narrow):
    p = Program()
    x = p.input("x", np.ones((1, 4096)))
    dot = p.matmul(x, p.weight("column", np.ones((4096, 1))))
    ones = p.matmul(p.input("one", [[1.0]]), p.weight("row", np.ones((1, 70000))))
    total = p.view("reshape", p.view("reduce_sum", ones, "axes = [1]", [1]), "", [1, 1])
    p.minimize(p.add(dot, total))
    for passes in distinct_pipelines(tuner, p, narrow):
        result = p.train(tuner, *passes, steps=3)
        assert result.losses[0] == 4096 + 70000, passes
        np.testing.assert_array_equal(result.gradients["row"], 1)


def long_sum(p, x):
    terms = p.matmul(x, p.weight("row", np.ones((1, 70000))))
    return p.view("reshape", p.view("reduce_sum", terms, "axes = [1]", [2]), "", [2, 1])


def long_dot(p, x):
    terms = p.view("broadcast", x, "dims = [0, 1]", [2, 70000])
    return p.matmul(terms, p.weight("column", np.ones((70000, 1)), frozen=True))


@pytest.mark.parametrize("add_up", [long_sum, long_dot])
def test_a_sum_of_70000_ones_stays_finite_between_layers(tuner, add_up):
    def build(p, fragile):
        total = fragile(add_up(p, p.input("x", np.ones((2, 1)))))
        return p.linear(p.mul(total, 2**-12), "last")

    assert_protected(tuner, "fp16", build)


@pytest.mark.parametrize("level", ["O1", "O2"])
@pytest.mark.parametrize(("narrow", "large"), [("bf16", 256), ("fp16", 2048)])
def test_gradients_add_up_in_f32_over_micro_batches(tuner, narrow, large, level):
    """In the narrow type, `large + 1` is `large`."""
    p = Program()
    x = p.input("x", [[large], *[[1.0]] * 64], rows=1)
    p.minimize(p.matmul(x, p.weight("w", [[1.0]])))
    # In fp16, a scale of 65 makes each row's seed exactly 1.
    passes = [amp(narrow, level, "init-loss-scaling=65" * (narrow == "fp16"))]
    result = p.train(tuner, *passes, "--pipeline-split=stages=1 micro-batches=65")
    assert 65 * result.gradients["w"].item() == pytest.approx(large + 64, rel=3e-3)


def test_gradients_add_up_in_f32_over_the_uses_of_a_weight(tuner):
    p = Program()
    w = p.weight("w", [[1.0]])
    inputs = [p.input(f"x{use}", [[256.0 if use == 8 else 1.0]]) for use in range(17)]
    parts = ", ".join(str(p.matmul(x, w)) for x in inputs)
    types = ", ".join(x.type for x in inputs)
    p.minimize(p.emit(f"concat {parts} axis = 1 : ({types}) -> $", [1, 17]))
    for passes in distinct_pipelines(tuner, p, "bf16"):
        total = 17 * p.train(tuner, *passes).gradients["w"].item()
        assert total == pytest.approx(256 + 16, rel=4e-3), passes
