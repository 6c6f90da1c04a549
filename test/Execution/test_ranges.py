"""Recording each value's magnitudes, and keeping in f32 what fp16 does not hold."""

import json

import numpy as np
import pytest
from harness.driver import Refusal, split
from harness.graph import Graph
from harness.precision import STEPS_TO_SETTLE, TOLERANCES, amp, distance, measure
from harness.programs import Program
from harness.refusals import refused


def magnitudes(values):
    """The largest magnitude, and the mean of those that are not zero."""
    return [np.abs(values).max(), np.abs(values[values != 0]).mean()]


@pytest.mark.parametrize(
    ("passes", "rows", "tolerance"),
    [([], 4, 1e-3), ([split(2, 2)], 2, 1e-3), ([amp("bf16", "O2"), split(2, 4)], 1, 2e-2)],
    ids=["one_stage", "two_stages", "bf16"],
)
def test_the_figures_cover_all_steps_and_micro_batches(tuner, passes, rows, tolerance):
    rng, g, path = np.random.default_rng(0), Graph(), tuner.path(".json")
    x = g.input("x", rng.normal(size=(12, 8)) * rng.uniform(1, 9, (12, 1)))
    hidden = g.Relu(g.MatMul(x, g.weight("w", rng.normal(size=(8, 8))), name="up"), name="gate")
    g.output(g.MatMul(hidden, g.weight("v", rng.normal(size=(8, 8))), name="down"), ["batch", 8])
    g.labels(np.zeros((12, 8)))
    tuner.train(g, rows=rows, lr=0, passes=passes, run_flags=[f"--record-ranges={path}"], steps=3)

    x, w, v = g.data["x"], g.weights["w"], g.weights["v"]
    hidden = np.maximum(x @ w, 0)
    expected = {"tensor x": x, "tensor w": w, "tensor v": v}
    expected |= {"matmul up": x @ w, "relu gate": hidden, "matmul down": hidden @ v}
    recorded = json.loads(path.read_text())
    for key, values in expected.items():
        assert recorded[key] == pytest.approx(magnitudes(values), rel=tolerance), key


def scaled_layers(inputs, first, second):
    """The arguments are the magnitudes of the data and of two layers. Their product is 1."""
    p = Program()
    x = p.input("x", p.random.normal(0, inputs, (4, 8)))
    for name, scale in {"first": first, "second": second}.items():
        x = p.relu(p.matmul(x, p.weight(name, p.random.normal(0, scale / 2, (8, 8)))))
    return p.minimize_squares(p.linear(p.tanh(p.linear(x, "third")), "last"))


MODELS = {
    "large_activations": (1e3, 1e3, 1e-6),
    "small_activations": (1e-4, 1e-4, 1e8),
    "large_input": (1e6, 1e-3, 1e-3),
}


@pytest.mark.parametrize(
    ("model", "passes", "level"),
    [
        ("large_activations", [], "O1"),
        ("small_activations", [], "O2"),
        ("large_input", ["--autodiff"], "O2"),
    ],
)
def test_ranges_rescue_a_model_that_leaves_fp16(tuner, model, passes, level):
    program, path = scaled_layers(*MODELS[model]), tuner.path(".json")
    reference = program.train(tuner, flags=[f"--record-ranges={path}"])
    assert measure(tuner, program, reference, *passes, amp("fp16", level)) > 0.1
    error = measure(tuner, program, reference, *passes, amp("fp16", level, f"ranges={path}"))
    assert 1e-6 < error < TOLERANCES["fp16"]


def test_ranges_from_a_bf16_plan_rescue_an_imported_model(tuner):
    """Every input and weight fits fp16, so only the ranges of ops can help."""
    rng, g, path = np.random.default_rng(0), Graph(), tuner.path(".json")
    x = g.input("x", rng.normal(0, 1e3, (4, 8)))
    x = g.Relu(g.MatMul(x, g.weight("up", rng.normal(0, 50, (8, 8)))))
    x = g.Tanh(g.Mul(g.MatMul(x, g.weight("down", rng.normal(0, 1e-3, (8, 8)))), 1e-3))
    g.output(g.MatMul(x, g.weight("last", rng.normal(size=(8, 8)))), ["batch", 8])
    g.labels(np.zeros((4, 8)))
    with refused(("NaN", "infinite", "every step")):
        tuner.train(g, lr=0, passes=[amp("fp16")], steps=STEPS_TO_SETTLE)
    tuner.train(g, passes=[amp("bf16"), split(2, 1)], run_flags=[f"--record-ranges={path}"])
    passes = [amp("fp16", "O1", f"ranges={path}")]
    rescued = tuner.train(g, lr=0, passes=passes, steps=STEPS_TO_SETTLE)
    assert 1e-6 < distance(rescued, tuner.train(g)) < TOLERANCES["fp16"]


def test_ranges_recorded_under_other_names_are_not_ignored(tuner):
    """An op without a name goes by its line, which a pass's output does not keep."""
    p, path = Program(), tuner.path(".json")
    x = p.input("x", p.random.normal(0, 1e3, (4, 8)))
    x = p.relu(p.matmul(x, p.weight("up", p.random.normal(0, 50, (8, 8)))))
    p.minimize_squares(p.linear(p.tanh(p.mul(p.linear(x, "down"), 1e-5)), "last"))
    reference = p.train(tuner, "--autodiff", flags=[f"--record-ranges={path}"])
    try:
        error = measure(tuner, p, reference, amp("fp16", "O1", f"ranges={path}"))
    except Refusal as refusal:
        assert "another program" in refusal.stderr
    else:
        assert error < TOLERANCES["fp16"]


def test_recording_changes_neither_the_training_nor_the_saved_state(tuner):
    program = scaled_layers(1, 1, 1)
    program.optimizer = "adam, lr = 0.01"
    flags = [f"--record-ranges={tuner.path('.json')}"]
    recorded = program.train(tuner, split(2, 1), flags=flags, steps=3).state
    plain = program.final_state(tuner, split(2, 1), steps=3)
    assert recorded.keys() == plain.keys()
    for name, values in plain.items():
        np.testing.assert_allclose(recorded[name], values, rtol=1e-4, atol=1e-7, err_msg=name)
