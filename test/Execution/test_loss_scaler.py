"""The loss scale's rules, against a model of them in NumPy."""

from dataclasses import asdict, dataclass

import numpy as np
import pytest
from harness.driver import split
from harness.precision import amp
from harness.programs import Program


@dataclass
class Scaler:
    """The fields are the options of --amp-fp16, with their defaults."""

    init_loss_scaling: float = 65536
    use_dynamic_loss_scaling: bool = True
    incr_every_n_steps: int = 2000
    decr_every_n_nan_or_inf: int = 1
    incr_ratio: float = 2
    decr_ratio: float = 0.5

    def options(self):
        changed = asdict(self).items() - asdict(Scaler()).items()
        return " ".join(f"{name.replace('_', '-')}={value}".lower() for name, value in changed)

    def follow(self, slopes):
        """The final state, and the steps that update, if the loss has these slopes in fp16."""
        scale, good, bad, updates = np.float32(self.init_loss_scaling), 0, 0, []
        for step, slope in enumerate(slopes):
            with np.errstate(over="ignore"):
                is_finite = np.isfinite(np.float16(scale * slope))
                larger = scale * np.float32(self.incr_ratio)
            good, bad = (good + 1, 0) if is_finite else (0, bad + 1)
            updates += [step] if is_finite else []
            if not self.use_dynamic_loss_scaling:
                continue
            if good == self.incr_every_n_steps:
                scale, good = larger if np.isfinite(larger) else scale, 0
            if bad == self.decr_every_n_nan_or_inf:
                scale, bad = max(np.float32(1), scale * np.float32(self.decr_ratio)), 0
        return {"loss_scale": scale, "good_steps": good, "bad_steps": bad}, updates


def with_slopes(slopes):
    """A step's loss is its slope times the weight, so the scaled slope is rounded to fp16."""
    p = Program("sgd, lr = 1.0")
    x = p.input("x", np.ones((len(slopes), 1)), rows=1)
    y = p.matmul(x, p.weight("w", [[0.0]]))
    return p.minimize(p.mul(y, p.input("slope", np.reshape(slopes, (-1, 1)), rows=1)))


SMALL, HUGE = 2.0**-12, 2.0**20
MIXED = np.random.default_rng(0).choice([SMALL, 2.0**-3, 2.0, HUGE], 60, p=[0.5, 0.2, 0.1, 0.2])

CASES = {
    "defaults": (Scaler(), [4.0] * 5 + [SMALL] * 2003),
    "every_setting": (Scaler(1000, True, 3, 2, 3, 0.8), MIXED),
    "only_overflows_in_a_row_count": (
        Scaler(decr_every_n_nan_or_inf=2),
        [HUGE, SMALL] * 4 + [HUGE],
    ),
    "an_overflow_ends_a_good_streak": (Scaler(8, True, 3), [SMALL, SMALL, HUGE] * 2 + [SMALL]),
    "never_below_one": (Scaler(12), [HUGE] * 6 + [1.0]),
    "never_infinite": (Scaler(2.0**124, True, 1), [2.0**-120] * 7),
    "constant": (Scaler(1024, False, 2), MIXED),
}


@pytest.mark.parametrize(("scaler", "slopes"), CASES.values(), ids=CASES.keys())
def test_the_scale_follows_the_rules(tuner, scaler, slopes):
    slopes = np.float32(slopes)
    passes = [amp("fp16", "OD", scaler.options()), split(1, 1)]
    result = with_slopes(slopes).train(tuner, *passes, steps=len(slopes))
    state = result.state
    expected, updates = scaler.follow(slopes)
    names = expected if scaler.use_dynamic_loss_scaling else ["loss_scale"]
    assert {n: state[f"state.{n}"].item() for n in names} == {n: expected[n] for n in names}
    assert result.report["skipped_steps"] == len(slopes) - len(updates)
    assert state["state.step"] == len(updates)
    assert state["w"].item() == pytest.approx(-slopes[updates].sum(), rel=1e-3, abs=0)
    assert result.gradients["w"].item() == pytest.approx(slopes[updates[0]], rel=1e-3, abs=0)


def test_scaling_saves_a_gradient_that_would_underflow(tuner):
    program = with_slopes([2.0**-30])
    unscaled = amp("fp16", "OD", "init-loss-scaling=1 use-dynamic-loss-scaling=false")
    assert program.train(tuner, unscaled).gradients["w"] == 0
    assert program.train(tuner, amp("fp16", "OD")).gradients["w"] == 2.0**-30
