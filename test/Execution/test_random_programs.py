"""Random programs, whose views, reductions and shared values try fusion and the memory plan."""

import numpy as np
import pytest
from harness.driver import Refusal, split
from harness.graph import as_tensor
from harness.oracle import TOLERANCE, relative_error, slope, widen
from harness.random_programs import RandomProgram


@pytest.mark.parametrize("seed", range(30))
def test_loss_and_gradients_match_numpy(tuner, seed):
    program = RandomProgram(seed)
    stages, micro_batches = [(1, 1), (1, 2), (2, 3)][seed % 3]
    batches = as_tensor(program.random.normal(size=(micro_batches, *program.input_shape)))
    data, passes = {"x": np.concatenate(batches)}, [split(stages, micro_batches)]
    result = tuner.train_mlir(program.text(), program.weights, data, passes)

    def loss(weights):
        return np.mean([program.loss(weights, x.astype(np.float64)) for x in batches])

    weights = widen(program.weights)
    np.testing.assert_allclose(result.losses[0], loss(weights), rtol=TOLERANCE)
    # All together, since one parameter's slopes can be as small as the noise of a difference.
    directions = [
        (name, program.random.normal(size=values.shape))
        for name, values in weights.items()
        for _ in range(4)
    ]
    actual = [np.vdot(result.gradients[name], direction) for name, direction in directions]
    expected = [slope(loss, weights, name, direction) for name, direction in directions]
    assert relative_error(actual, np.array(expected)) < TOLERANCE


@pytest.mark.parametrize("seed", range(100, 130))
def test_divided_and_recomputing_programs_train_as_plain_ones(tuner, seed):
    program = RandomProgram(seed)
    data = {"x": program.random.normal(size=(4, *program.input_shape[1:]))}
    plain = tuner.train_mlir(program.text(), program.weights, data, [split(1, 2)])
    passes = [f"--zero-sharding=degree=2 stage={1 + seed % 3}", "--recompute", split(2, 1)]
    divide = f"--tensor-parallel=degree={2 + seed % 2} sequence-parallel"
    try:
        result = tuner.train_mlir(program.text(), program.weights, data, [divide, *passes])
    except Refusal as refusal:
        if "nothing to divide" not in refusal.stderr:
            raise
        result = tuner.train_mlir(program.text(), program.weights, data, passes)
    assert result.losses == pytest.approx(plain.losses, rel=1e-5)
    assert relative_error(flatten(result.gradients), flatten(plain.gradients)) < 1e-5


def flatten(tensors):
    return np.concatenate([tensors[name].ravel() for name in sorted(tensors)])
