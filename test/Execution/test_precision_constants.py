"""Constants that a narrow type would turn into infinity or zero."""

import numpy as np
import pytest
from harness.precision import assert_protected, each_type

LOWEST = np.finfo(np.float32).min
# The last row is padding alone.
IS_KEPT = np.arange(8) < np.array([[8], [5], [2], [0]])


def selected(p, scores):
    return p.select(p.input("kept", IS_KEPT), scores, LOWEST)


def added(p, scores):
    kept = p.cast(p.input("kept", IS_KEPT), "f32")
    return p.add(scores, p.mul(p.sub(1, kept), LOWEST))


def over_a_temperature(p, scores):
    temperature = p.weight("temperature", np.full(scores.shape, 1.5), frozen=True)
    return p.div(selected(p, scores), temperature)


def capped(p, scores):
    return p.min(selected(p, scores), 1)


def decomposed_softmax(p, x):
    powers = p.exp(p.sub(x, p.reduce("max", x)))
    return p.div(powers, p.reduce("sum", powers))


def padded_attention(mask, softmax):
    def build(p, fragile):
        scores = p.linear(p.input("x", p.random.normal(size=(4, 8))), "keys")
        return p.linear(softmax(p, fragile(mask(p, scores))), "values")

    return build


@each_type
def test_a_fully_masked_row_stays_finite_through_softmax(tuner, narrow):
    assert_protected(tuner, narrow, padded_attention(added, lambda p, x: p.softmax(x)))


def test_a_fully_masked_row_stays_finite_through_a_decomposed_softmax(tuner):
    assert_protected(tuner, "fp16", padded_attention(selected, decomposed_softmax))


@pytest.mark.parametrize("mask", [over_a_temperature, capped])
def test_a_masked_score_stays_finite_through_later_arithmetic(tuner, mask):
    def build(p, fragile):
        scores = p.linear(p.input("x", p.random.normal(size=(4, 8))), "keys")
        # The gate's gradient needs the masked scores, so narrowing them would save bytes.
        gated = p.mul(fragile(mask(p, scores)), p.sigmoid(p.linear(scores, "gate")))
        return p.linear(p.softmax(gated), "values")

    assert_protected(tuner, "fp16", build)


DIVISORS = {
    "after_a_norm": lambda p, x: p.add(p.sqrt(p.reduce("sum", p.mul(x, x))), 1e-12),
    "between_two_terms": lambda p, x: p.add(
        p.add(p.abs(x), 1e-12), p.abs(p.linear(x, "other", frozen=True))
    ),
}


@pytest.mark.parametrize("epsilon", DIVISORS)
def test_a_tiny_epsilon_still_guards_a_row_of_zeros(tuner, epsilon):
    def build(p, fragile):
        rows = p.random.normal(size=(4, 8)) * [[1], [0], [1], [1]]
        # Frozen, since the norm has no slope at zero.
        x = p.linear(p.input("x", rows), "first", frozen=True)
        return p.linear(p.div(x, fragile(DIVISORS[epsilon](p, x))), "last")

    assert_protected(tuner, "fp16", build)


def test_a_product_with_a_large_constant_matrix_stays_finite(tuner):
    def build(p, fragile):
        x = p.linear(p.input("x", p.random.normal(size=(4, 8))), "first")
        large = fragile(p.matmul(x, p.constant(1e5, (8, 8))))
        return p.linear(p.tanh(p.mul(large, 1e-5)), "last")

    assert_protected(tuner, "fp16", build)
