"""Exported sub-programs, compiled by stock MLIR, give what NumPy and tuner-run do."""

import numpy as np
import pytest
import test_attention
import test_contractions
import test_data_movement
import test_integer_ops
import test_rarer_ops
import test_reductions
import test_windows
from harness import cases, oracle, upstream
from harness.driver import Tuner, split
from harness.transformer import Transformer


class Exporting(Tuner):
    def train(self, graph):
        program = self.load(graph, rows=1)
        return upstream.train(self, program, graph.weights, graph.data)


# Every case of the ops that have a lowering of their own, and a sample of the rest.
CASES = {
    **test_attention.ATTENTION,
    **test_data_movement.GATHERS,
    **test_windows.CONV,
    **test_windows.POOL,
    **{
        name: cases_by_name[name]
        for cases_by_name in (
            test_contractions.GEMM,
            test_contractions.MATMUL,
            test_data_movement.SHAPES,
            test_data_movement.SLICES,
            test_integer_ops.CASES,
            test_rarer_ops.CASES,
            test_reductions.REDUCE,
        )
        for name in list(cases_by_name)[::3]
    },
}


@cases.each_case(CASES)
def test_operator(binaries, tmp_path, case):
    cases.check(Exporting(binaries, tmp_path), case)


@pytest.mark.parametrize(
    ("model", "passes", "tolerance"),
    [
        (Transformer(), [split(2, 2)], 1e-5),
        (Transformer(gated=True, key_heads=2), ["--recompute", split(2, 2, "zb-v")], 1e-5),
        (Transformer(), ["--amp-bf16", "--clip-gradients=norm=0.1", split(2, 2)], 1e-2),
        (Transformer(gated=True), ["--amp-fp16=init-loss-scaling=64", split(2, 2)], 1e-3),
    ],
)
def test_training(tuner, model, passes, tolerance):
    graph = model.build(rows=8).graph
    program = tuner.load(graph, rows=2, loss="cross-entropy", optimizer="momentum")
    plan = tuner.transform(program, *passes)
    expected = tuner.run(plan, graph.data, steps=3)
    actual = upstream.train(tuner, plan, graph.weights, graph.data, steps=3)
    np.testing.assert_allclose(actual.losses, expected.losses, rtol=tolerance)
    for name, initial in graph.weights.items():
        moved = expected.state[name] - initial
        assert oracle.relative_error(actual.state[name] - initial, moved) < 10 * tolerance, name


def test_top_k_orders_ties_and_nans(tuner):
    text = """
    tuner.parameter @w : tensor<1x4xf32>
    tuner.program @step(%x: tensor<1x6xf32>) {
      %w = tuner.read @w : tensor<1x4xf32>
      %where = tuner.top_k %x : tensor<1x6xf32> to tensor<1x4xi64>
      %places = tuner.cast %where : tensor<1x4xi64> to tensor<1x4xf32>
      %losses = tuner.mul %w, %places : tensor<1x4xf32>
      tuner.minimize %losses : tensor<1x4xf32>
    }"""
    data = {"x": np.array([[1, 5, np.nan, 5, 0, np.nan]], "f4")}
    program = tuner.write(".mlir", text.encode())
    result = upstream.train(tuner, program, {"w": np.ones((1, 4))}, data)
    assert (4 * result.gradients["w"]).tolist() == [[2, 5, 1, 3]]
