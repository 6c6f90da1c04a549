"""What mixed precision must do for any program, tried on random ones."""

import itertools
import re

import numpy as np
import pytest
from harness.driver import split
from harness.graph import as_tensor
from harness.oracle import relative_error
from harness.precision import ELEMENTS, STEPS_TO_SETTLE, TOLERANCES, amp
from harness.random_programs import RandomProgram

SETTINGS = list(itertools.product(ELEMENTS, ["OD", "O1", "O2"], [[], ["--autodiff"]]))
# Each type at each level, half of them after differentiation.
TRAINED = [0, 3, 4, 7, 8, 11]


def each_setting(seeds):
    """Each seed has one of the settings, in turn."""
    cases = [(seed, *SETTINGS[seed % len(SETTINGS)]) for seed in seeds]
    return pytest.mark.parametrize(("seed", "narrow", "level", "before"), cases)


def assert_trains_like_f32(tuner, seed, narrow, passes):
    program = RandomProgram(seed)
    text = program.text().replace(") {", ") optimizer <sgd, lr = 0.0> {", 1)
    data = {"x": as_tensor(program.random.normal(size=program.input_shape))}
    wide = tuner.train_mlir(text, program.weights, data)
    mixed = tuner.train_mlir(text, program.weights, data, passes, steps=STEPS_TO_SETTLE)
    assert mixed.losses[0] == pytest.approx(wide.losses[0], rel=TOLERANCES[narrow])
    actual, expected = (
        np.concatenate([result.gradients[name].ravel() for name in wide.gradients])
        for result in (mixed, wide)
    )
    assert 1e-6 < relative_error(actual, expected) < 2 * TOLERANCES[narrow]


def rewrite(tuner, text, *passes):
    return tuner.call("tuner-opt", tuner.write(".mlir", text.encode()), *passes)


def list_types(text):
    """Each op's name and types, but for casts and constants, whose order is of no account."""
    ops = re.findall(r"= tuner\.(\w+) .* : (.*)", text)
    return [op for op in ops if op[0] not in ("cast", "constant")]


@each_setting(TRAINED)
def test_training_is_close_to_f32(tuner, seed, narrow, level, before):
    assert_trains_like_f32(tuner, seed, narrow, [*before, amp(narrow, level)])


@pytest.mark.parametrize(
    ("seed", "narrow", "passes"),
    [
        (13, "fp16", [amp("fp16", "OD"), "--autodiff", amp("fp16", "O1")]),
        (14, "bf16", [amp("bf16", "O2", "deny=mul,add"), amp("bf16", "O2"), split(2, 1)]),
    ],
)
def test_a_partly_narrow_program_is_taken_further(tuner, seed, narrow, passes):
    assert_trains_like_f32(tuner, seed, narrow, passes)


@each_setting(range(24))
def test_a_second_run_changes_nothing(tuner, seed, narrow, level, before):
    once = rewrite(tuner, RandomProgram(seed).text(), *before, amp(narrow, level))
    assert f"x{ELEMENTS[narrow]}>" in once
    assert rewrite(tuner, once, amp(narrow, level)) == once


@each_setting(range(24))
def test_the_order_of_commutative_operands_changes_no_type(tuner, seed, narrow, level, before):
    text = rewrite(tuner, RandomProgram(seed).text(), *before)
    swapped = re.sub(r"(tuner\.(?:add|mul|max|min)) (%\w+), (%\w+)", r"\1 \3, \2", text)
    assert swapped != text
    types, others = (
        list_types(rewrite(tuner, each, amp(narrow, level))) for each in (text, swapped)
    )
    assert types == others
