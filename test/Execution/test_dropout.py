"""Dropout's masks: their density, their replay in backward, and what they depend on."""

import numpy as np
import pytest
from harness import oracle
from harness.cases import Case, activation, check
from harness.driver import split
from harness.graph import FLOAT, Graph

ROWS, WIDTH = 8, 257
RATIO = 0.3
LABELS = -np.random.default_rng(0).uniform(1, 2, (ROWS, WIDTH)).astype(np.float32)


def drop(g, x):
    return g.Dropout(x, RATIO, True)


def dropped_ones(layer=drop):
    """Each row selects its own row of `ones`, whose gradient therefore shows that row's mask."""
    g = Graph()
    ones = g.MatMul(g.input("selector", np.eye(ROWS)), g.weight("ones", np.ones((ROWS, WIDTH))))
    g.output(g.MatMul(layer(g, ones), g.weight("identity", np.eye(WIDTH))), ["batch", WIDTH])
    g.labels(LABELS)
    return g


def kept(result):
    return result.gradients["ones"] != 0


def assert_scaled_by(result, factors):
    """Forward and backward both multiplied by `factors`."""
    assert result.losses[0] == pytest.approx(np.mean((factors - LABELS) ** 2), rel=1e-5)
    expected = 2 * (factors - LABELS) * factors / LABELS.size
    np.testing.assert_allclose(result.gradients["ones"], expected, rtol=1e-5)


def test_scales_what_it_keeps_and_backward_uses_the_same_mask(tuner):
    result = tuner.train(dropped_ones())
    mask = kept(result)
    assert mask.mean() == pytest.approx(1 - RATIO, abs=0.05)
    assert len(np.unique(mask, axis=0)) == ROWS
    assert_scaled_by(result, mask / (1 - RATIO))


def test_default_ratio_is_a_half_and_the_second_result_is_the_mask(tuner):
    def layer(g, x):
        y, mask = g.Dropout(x, None, True, outputs=2)
        return g.Add(y, g.Mul(x, g.Cast(mask, to=FLOAT)))

    result = tuner.train(dropped_ones(layer))
    assert kept(result).mean() == pytest.approx(0.5, abs=0.05)
    assert_scaled_by(result, kept(result) * 3.0)


def test_two_nodes_on_one_value_draw_independent_masks(tuner):
    result = tuner.train(dropped_ones(lambda g, x: g.Add(drop(g, x), drop(g, x))))
    assert kept(result).mean() == pytest.approx(1 - RATIO**2, abs=0.04)


def test_masks_depend_on_the_seed_and_the_step_alone(tuner):
    graph = dropped_ones()
    program = tuner.load(graph, rows=ROWS, lr=1e-12)
    first, again, other = (
        tuner.run(program, graph.data, f"--seed={seed}", steps=4) for seed in (5, 5, 6)
    )
    oracle.assert_same_training(again, first, tolerance=1e-6)
    assert len({round(loss, 4) for loss in first.losses}) == 4
    agreement = np.mean(kept(first) == kept(other))
    assert agreement == pytest.approx(RATIO**2 + (1 - RATIO) ** 2, abs=0.06)


def test_masks_do_not_depend_on_how_the_step_is_cut(tuner):
    graph = dropped_ones()
    options = {"run_flags": ["--seed=5"], "steps": 3}
    whole = tuner.train(graph, **options)
    for stages, micro_batches, schedule in [(1, 8, "1f1b"), (2, 2, "fthenb"), (2, 4, "1f1b")]:
        passes = [split(stages, micro_batches, schedule)]
        cut = tuner.train(graph, rows=ROWS // micro_batches, passes=passes, **options)
        oracle.assert_same_training(cut, whole)


def test_is_the_identity_when_not_training_or_at_ratio_zero(tuner):
    def build(g, x):
        y, mask = g.Dropout(x, 0.5, False, outputs=2)
        return [y, mask, g.Dropout(x), g.Dropout(x, 0.5), g.Dropout(x, 0.0, True)]

    check(tuner, Case([activation(5, 37)], build, lambda x: [x, np.ones(x.shape, bool), x, x, x]))
