"""Judges mixed precision by the f32 program, and by a version that is narrowed by hand."""

import math

import numpy as np
import pytest

from .driver import Refusal
from .oracle import relative_error
from .programs import Program

ELEMENTS = {"bf16": "bf16", "fp16": "f16"}
TOLERANCES = {"bf16": 4e-2, "fp16": 5e-3}
# Enough for the default loss scale to fall to 1.
STEPS_TO_SETTLE = 18

each_type = pytest.mark.parametrize("narrow", ELEMENTS)


def amp(narrow, level="O1", options=""):
    return f"--amp-{narrow}=level={level} {options}".rstrip()


def pipelines(narrow):
    """Both levels that narrow more than contractions, and the bolder one after differentiation."""
    return [[amp(narrow, "O1")], [amp(narrow, "O2")], ["--autodiff", amp(narrow, "O2")]]


def distinct_pipelines(tuner, program, narrow):
    """Those of `pipelines` that give different programs, since each run costs a compilation."""
    source = program.save(tuner)
    return {tuner.call("tuner-opt", source, *each): each for each in pipelines(narrow)}.values()


def distance(result, reference):
    """The largest relative error among the first loss and the gradients."""
    assert result.gradients.keys() == reference.gradients.keys(), "different parameters train"
    errors = [relative_error(result.gradients[n], g) for n, g in reference.gradients.items()]
    return max(*errors, relative_error(result.losses[0], np.float64(reference.losses[0])))


def measure(tuner, program, reference, *passes):
    """The distance from `reference`, which is infinite if the loss or the gradients are."""
    try:
        return distance(program.train(tuner, *passes, steps=STEPS_TO_SETTLE), reference)
    except Refusal as refusal:
        if not any(cause in refusal.stderr for cause in ("NaN", "infinite", "every step")):
            raise
        return math.inf


def assert_close_to(tuner, narrow, program, reference):
    errors = {
        " ".join(passes): measure(tuner, program, reference, *passes)
        for passes in distinct_pipelines(tuner, program, narrow)
    }
    assert all(error < TOLERANCES[narrow] for error in errors.values()), errors
    assert all(error > 1e-6 for error in errors.values()), f"nothing was narrowed: {errors}"


def assert_protected(tuner, narrow, build):
    """`build(p, fragile)` gives a model's output, and passes to `fragile` what must not be rounded.

    Rounding those values must ruin the model, and mixed precision must not.
    """
    program, spoiled = Program(), Program()
    program.minimize_squares(build(program, lambda x: x))
    spoiled.minimize_squares(build(spoiled, lambda x: spoiled.round(x, ELEMENTS[narrow])))
    reference = program.train(tuner)
    assert measure(tuner, spoiled, reference) > 3 * TOLERANCES[narrow], "rounding does no harm"
    assert_close_to(tuner, narrow, program, reference)
