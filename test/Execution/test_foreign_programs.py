"""A marked function in upstream dialects is cut, exported and run by stock MLIR."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import oracle, upstream
from harness.driver import LEARNING_RATE, split

SAMPLE = (Path(__file__).parents[1] / "Formats" / "Inputs" / "v1" / "marked.mlir").read_text()
RANDOM = np.random.default_rng(0)
WEIGHTS = {name: RANDOM.normal(0, 0.5, (4, 4)).astype("f4") for name in ("w1", "w2", "last")}
DATA = {name: RANDOM.normal(size=(12, 4)).astype("f4") for name in ("x", "arg4")}


def loss(weights):
    return np.mean((np.tanh(DATA["x"] @ weights["w1"]) @ weights["w2"] - DATA["arg4"]) ** 2)


def without_stages(text):
    return re.sub(r" \{tuner.stage = \d\}", "", text)


def without_seed(text):
    return text.replace(", %seed: tensor<f32> {tuner.seed}", "").replace(
        "  %seeds", "  %seed = arith.constant dense<1.0> : tensor<f32>\n  %seeds", 1
    )


def train(tuner, text, *passes):
    plan = tuner.transform(tuner.write(".mlir", text.encode()), *passes)
    return upstream.train(tuner, plan, WEIGHTS, DATA, steps=2)


@pytest.mark.parametrize("edit", [str, without_stages, without_seed])
@pytest.mark.parametrize("schedule", ["1f1b", "zb-h1"])
def test_two_stages_train_as_the_whole_batch(tuner, edit, schedule):
    result = train(tuner, edit(SAMPLE), split(2, 3, schedule))
    oracle.assert_first_step(result, loss, WEIGHTS, frozen=["last"])
    updated = {name: WEIGHTS[name] - LEARNING_RATE * g for name, g in result.gradients.items()}
    np.testing.assert_allclose(result.losses[1], loss(updated), rtol=1e-5)
    np.testing.assert_array_equal(result.state["last"], DATA["x"][8:])


@pytest.mark.parametrize("order", [["--amp-bf16"], ["--adopt-function", "--amp-bf16=level=O2"]])
def test_mixed_precision_stays_close(tuner, order):
    result = train(tuner, SAMPLE, *order, split(2, 3))
    for name, gradient in result.gradients.items():
        exact = oracle.numeric_gradient(loss, oracle.widen(WEIGHTS), name)
        assert 1e-4 < oracle.relative_error(gradient, exact) < 2e-2
