"""Casts and shared values inside fused kernels."""

import numpy as np
import pytest
from harness.oracle import assert_first_step
from harness.precision import amp
from harness.programs import Program


@pytest.mark.parametrize("by_hand", [True, False], ids=["by_hand", "by_the_pass"])
def test_a_top_1_gate_in_bf16_finds_its_maximum(tuner, by_hand):
    """The maximum is stored, and so rounded. The scores that it is compared to must be as well."""
    p = Program()
    # Exact in bf16, with one clear maximum in each row, and inexact once squared.
    rows = p.random.permuted(np.tile(1 + np.arange(8) * 15 / 128, (4, 1)), axis=1)
    h = p.matmul(p.input("x", rows), p.weight("w", np.eye(8)))
    h = p.cast(h, "bf16") if by_hand else h
    scores = p.mul(h, h)
    gate = p.compare("eq", scores, p.reduce("max", scores))
    chosen = p.select(gate, h, p.sub(h, h))
    y = p.matmul(p.cast(chosen, "f32") if by_hand else chosen, p.weight("v", np.eye(8)))
    result = p.minimize(y).train(tuner, *([] if by_hand else [amp("bf16", "O2")]))
    assert result.losses == [pytest.approx(rows.max() / 8)]


def test_a_round_trip_through_f64_can_feed_a_matmul(tuner):
    p = Program()
    h = p.linear(p.input("x", p.random.normal(size=(4, 8))), "w")
    p.minimize(p.linear(p.cast(p.tanh(p.cast(h, "f64")), "f32"), "v"))

    def loss(weights):
        return (np.tanh(p.data["x"] @ weights["w"]) @ weights["v"]).mean()

    assert_first_step(p.train(tuner), loss, p.weights)


def test_a_chain_of_selects_that_use_each_value_twice_compiles(tuner):
    p = Program()
    x = p.input("x", p.random.normal(size=(4, 8)))
    y = p.linear(x, "w")
    condition = p.compare("lt", x, y)
    for _ in range(30):
        y = p.select(condition, y, y)
    result = p.minimize(y).train(tuner)
    assert_first_step(result, lambda weights: (p.data["x"] @ weights["w"]).mean(), p.weights)
