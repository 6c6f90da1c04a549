"""What an overflow in fp16 does to a step, on one stage and on several."""

import re
from itertools import pairwise

import numpy as np
import pytest
from harness import networks, oracle
from harness.driver import split
from harness.precision import STEPS_TO_SETTLE, amp
from harness.programs import Program
from harness.refusals import refused

STAGES, MICRO_BATCHES = 3, 2
SCALER = ("loss_scale", "good_steps", "bad_steps")


def three_stages(overflowing):
    """Only the weight `sideN` of one stage gets an infinite gradient, in the second step.

    Each stage also keeps a running sum in a buffer.
    """
    p = Program("adamw, lr = 0.01")
    rows = 3 * MICRO_BATCHES
    x, losses = p.input("x", p.random.normal(size=(rows, 8)), rows=1), None
    for stage in range(STAGES):
        x = p.tanh(p.linear(x, f"layer{stage}", stage=stage))
        total = p.weight(f"total{stage}", np.ones(x.shape), frozen=True)
        p.assign(f"total{stage}", p.add(total, x))
        slopes = np.ones((rows, 8))
        slopes[MICRO_BATCHES] = 1e9 if stage == overflowing else 1
        side = p.linear(p.input(f"x{stage}", p.data["x"], rows=1), f"side{stage}")
        side = p.mul(side, p.input(f"slopes{stage}", slopes, rows=1))
        losses = p.add(losses, side) if losses else side
    return p.minimize(p.add(losses, x))


@pytest.mark.parametrize(
    ("overflowing", "before", "level", "schedule"),
    [(0, [], "O1", "1f1b"), (1, ["--autodiff"], "O2", "1f1b"), (2, [], "O2", "fthenb")],
)
def test_an_overflow_on_one_stage_changes_only_the_scaler_of_all(
    tuner, overflowing, before, level, schedule
):
    program = three_stages(overflowing)
    narrow = amp("fp16", level, "init-loss-scaling=64")
    passes = [*before, narrow, split(STAGES, MICRO_BATCHES, schedule)]
    first, second = (program.final_state(tuner, *passes, steps=steps) for steps in (1, 2))

    assert [first.pop(f"state.{name}") for name in SCALER] == [64, 1, 0]
    assert [second.pop(f"state.{name}") for name in SCALER] == [32, 0, 0]
    assert first["state.step"] == 1
    for stage in range(STAGES):
        assert any(name.startswith(f"state.side{stage}.") for name in first), list(first)
    assert all(np.any(first[name] != initial) for name, initial in program.weights.items())
    assert [name for name in first if first[name].tobytes() != second[name].tobytes()] == []


def test_training_goes_on_as_if_the_skipped_rows_were_not_there(tuner):
    passes = [amp("fp16", "O1", "init-loss-scaling=64"), split(STAGES, MICRO_BATCHES)]
    program = three_stages(overflowing=1)
    skipping = program.final_state(tuner, *passes, steps=3)
    second_step = range(MICRO_BATCHES, 2 * MICRO_BATCHES)
    program.data = {name: np.delete(rows, second_step, 0) for name, rows in program.data.items()}
    direct = program.final_state(tuner, *passes, steps=2)
    for name, values in direct.items():
        if not name.endswith(SCALER):
            np.testing.assert_allclose(skipping[name], values, rtol=1e-3, atol=1e-6, err_msg=name)


def test_tied_weights_train_through_overflows_on_several_stages(tuner):
    graph = networks.language_model(networks.token_labels([1, 7, 4, 6])).graph
    options = {"loss": "cross-entropy", "optimizer": "momentum", "steps": 12}
    wide = tuner.train(graph, **options)
    passes = [amp("fp16", "O2", "init-loss-scaling=1e8"), split(3, 4)]
    narrow = tuner.train(graph, rows=1, passes=passes, **options | {"steps": 20})
    skipped = narrow.report["skipped_steps"]
    assert 0 < skipped < 12
    updated = [loss for loss, later in pairwise(narrow.losses) if loss != later]
    np.testing.assert_allclose(updated[:8], wide.losses[:8], rtol=2e-3)
    for name, gradient in wide.gradients.items():
        assert oracle.relative_error(narrow.gradients[name], gradient) < 5e-3, name


def overflowing_at_first():
    """Each step has rows of its own."""
    p = Program("sgd, lr = 0.1")
    x = p.input("x", p.random.normal(0, 100, (4 * STEPS_TO_SETTLE, 8)), rows=4)
    return p.minimize_squares(p.linear(x, "w"))


def test_compare_lowers_the_scale_and_keeps_to_the_first_rows(tuner):
    program = overflowing_at_first()
    wide = program.save(tuner)
    narrow = tuner.transform(wide, amp("fp16"))
    table = tuner.call("tuner-run", narrow, f"--compare={wide}", *program.file_flags(tuner))
    assert 1e-5 < float(re.search(r"(\S+) +\(all together\)", table)[1]) < 2e-3


def test_no_gradients_are_saved_if_every_step_overflows(tuner):
    program = overflowing_at_first()
    narrow, flags = tuner.transform(program.save(tuner), amp("fp16")), program.file_flags(tuner)
    with refused("every step overflowed"):
        tuner.call("tuner-run", narrow, *flags, "--steps=2", "--save-gradients=saved.safetensors")
