"""Judges gradients by central finite differences of a float64 loss."""

import numpy as np

TOLERANCE = 1e-4
STEP = 1e-6
MOST_ELEMENTS_TRIED_SINGLY = 400
RANDOM_DIRECTIONS = 12


def widen(tensors):
    return {
        name: values.astype(np.float64) if values.dtype.kind == "f" else values
        for name, values in tensors.items()
    }


def relative_error(actual, expected):
    """The L2 distance over the L2 norm of `expected`."""
    distance = np.linalg.norm(np.asarray(actual, np.float64) - expected)
    return distance / max(np.linalg.norm(expected), 1e-30)


def slope(loss, weights, name, direction):
    offset = STEP * direction.reshape(weights[name].shape)
    above = loss({**weights, name: weights[name] + offset})
    below = loss({**weights, name: weights[name] - offset})
    return (above - below) / (2 * STEP)


def numeric_gradient(loss, weights, name):
    slopes = [slope(loss, weights, name, unit) for unit in np.eye(weights[name].size)]
    return np.reshape(slopes, weights[name].shape)


def gradient_error(gradient, loss, weights, name):
    """The relative L2 error of `gradient`: exact if it is small, else a random estimate."""
    if gradient.size <= MOST_ELEMENTS_TRIED_SINGLY:
        return relative_error(gradient, numeric_gradient(loss, weights, name))
    directions = np.random.default_rng(0).normal(size=(RANDOM_DIRECTIONS, gradient.size))
    slopes = np.array([slope(loss, weights, name, direction) for direction in directions])
    return relative_error(directions @ gradient.ravel(), slopes)


def assert_first_step(result, loss, weights, frozen=()):
    """Checks a run's first loss and gradients against `loss`, a function of a dict of weights."""
    weights = widen(weights)
    np.testing.assert_allclose(result.losses[0], loss(weights), rtol=TOLERANCE, err_msg="loss")
    shapes = {name: values.shape for name, values in result.gradients.items()}
    expected = {name: values.shape for name, values in weights.items() if name not in frozen}
    assert shapes == expected, f"gradients were saved for {shapes}, not for {expected}"
    errors = {
        name: gradient_error(gradient, loss, weights, name)
        for name, gradient in result.gradients.items()
    }
    assert all(error < TOLERANCE for error in errors.values()), f"gradient errors: {errors}"


def assert_same_training(result, other, tolerance=1e-5):
    np.testing.assert_allclose(result.losses, other.losses, rtol=tolerance, equal_nan=False)
    assert result.gradients.keys() == other.gradients.keys(), "different parameters train"
    for name, gradient in result.gradients.items():
        error = relative_error(gradient, other.gradients[name])
        assert error <= tolerance, f"the gradients of {name} differ by {error:.1e}"
