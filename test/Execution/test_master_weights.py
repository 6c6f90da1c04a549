"""Weights stay f32, and their narrow copies follow them."""

import numpy as np
import pytest
from harness.driver import split
from harness.precision import TOLERANCES, amp, each_type
from harness.programs import Program

UNSCALED = {"bf16": "", "fp16": "init-loss-scaling=1"}


@each_type
@pytest.mark.parametrize("before", [[], ["--autodiff"]], ids=["O1", "differentiated_O2"])
def test_updates_below_the_narrow_spacing_add_up(tuner, narrow, before):
    """In either type, 1 - 1e-4 is 1."""
    p = Program("sgd, lr = 1.0e-4")
    p.minimize(p.matmul(p.input("x", [[1.0]]), p.weight("w", [[1.0]])))
    passes = [*before, amp(narrow, "O2" if before else "O1", UNSCALED[narrow])]
    weight = p.final_state(tuner, *passes, steps=100)["w"]
    assert weight.dtype == np.float32
    assert weight.item() == pytest.approx(0.99, abs=1e-5)


@each_type
@pytest.mark.parametrize(("level", "stages"), [("O1", 1), ("O2", 2)])
def test_the_narrow_copy_of_a_weight_is_made_anew_after_each_update(tuner, narrow, level, stages):
    p = Program("sgd, lr = 0.5")
    x = p.input("x", p.random.normal(size=(8, 8)), rows=2)
    p.minimize_squares(p.linear(p.linear(x, "first"), "last"))
    result = p.train(tuner, amp(narrow, level, UNSCALED[narrow]), split(stages, 4), steps=3)

    x, first, last, losses = p.data["x"], p.weights["first"], p.weights["last"], []
    for _ in range(3):
        y = x @ first @ last
        losses.append(np.mean(y**2))
        step = 0.5 * 2 * y / y.size
        first, last = first - x.T @ step @ last.T, last - (x @ first).T @ step
    assert losses[1] < 0.7 * losses[0], "a stale copy would go unnoticed"
    np.testing.assert_allclose(result.losses, losses, rtol=TOLERANCES[narrow])
