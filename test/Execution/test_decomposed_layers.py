"""Norms and activations written in primitive ops, and graphs that only resemble them."""

import math

import numpy as np
from harness import definitions
from harness.cases import Case, activation, check, each_case, weight

# The input is square and off centre, so that a wrong axis or a missing mean keeps its shape.
X = activation(2, 19, 19, within=(-1, 3))
EPSILON = 1e-2


def layer_norm(mean_axis=-1, variance_axis=-1, epsilon_under_root=True, also_centered=False):
    def build(g, x, scale, bias):
        centered = g.Sub(x, g.ReduceMean(x, axes=[mean_axis]))
        variance = g.ReduceMean(g.Pow(centered, 2.0), axes=[variance_axis])
        if epsilon_under_root:
            deviation = g.Sqrt(g.Add(variance, EPSILON))
        else:
            deviation = g.Add(g.Sqrt(variance), EPSILON)
        y = g.Add(g.Mul(g.Div(centered, deviation), scale), bias)
        return [y, centered, deviation] if also_centered else y

    def reference(x, scale, bias):
        centered = x - x.mean(mean_axis, keepdims=True)
        variance = (centered**2).mean(variance_axis, keepdims=True)
        deviation = np.sqrt(variance + EPSILON) if epsilon_under_root else variance**0.5 + EPSILON
        y = centered / deviation * scale + bias
        return [y, centered, deviation] if also_centered else y

    return Case([X, weight(19), weight(19)], build, reference, opset=13)


def rms_norm(axis=-1, power=2.0, scale_shape=(19,), of_other=False):
    def build(g, x, scale):
        mean = g.ReduceMean(g.Pow(g.Tanh(x) if of_other else x, power), [axis])
        return g.Mul(scale, g.Mul(x, g.Reciprocal(g.Sqrt(g.Add(mean, EPSILON)))))

    def reference(x, scale):
        mean = ((np.tanh(x) if of_other else x) ** power).mean(axis, keepdims=True)
        return scale * x / np.sqrt(mean + EPSILON)

    return Case([X, weight(*scale_shape)], build, reference)


def gelu_erf(divisor=2**0.5, half=0.5, also_erf=False):
    def build(g, x):
        erf = g.Erf(g.Div(x, divisor))
        y = g.Mul(g.Mul(x, g.Add(erf, 1.0)), half)
        return [y, erf] if also_erf else y

    def reference(x):
        erf = definitions.erf(x / divisor)
        y = x * (erf + 1) * half
        return [y, erf] if also_erf else y

    return Case([activation(5, 37, scale=2)], build, reference, opset=17)


def gelu_tanh(cubic=0.044715):
    factor = math.sqrt(2 / math.pi)

    def build(g, x):
        inner = g.Mul(g.Add(x, g.Mul(g.Pow(x, 3.0), cubic)), factor)
        return g.Mul(g.Mul(x, 0.5), g.Add(g.Tanh(inner), 1.0))

    def reference(x):
        return x / 2 * (1 + np.tanh(factor * (x + cubic * x**3)))

    return Case([activation(5, 37, scale=2)], build, reference)


def together(*cases):
    """Cases with the same operands in one graph."""

    def flat(results):
        return [one for each in results for one in (each if isinstance(each, list) else [each])]

    return Case(
        cases[0].operands,
        lambda *arguments: flat(case.build(*arguments) for case in cases),
        lambda *arrays: flat(case.reference(*arrays) for case in cases),
        cases[0].opset,
    )


EXACT = {
    "layer_norm": layer_norm(),
    "rms_norm": rms_norm(),
    "gelu_erf": gelu_erf(),
    "gelu_tanh": gelu_tanh(),
    "silu": Case(
        [activation(5, 37, scale=2)],
        lambda g, x: g.Mul(x, g.Sigmoid(x)),
        lambda x: x * definitions.sigmoid(x),
    ),
}

NEAR_MISSES = {
    "layer_norm_on_other_axes": together(layer_norm(1, 1), layer_norm(mean_axis=1)),
    "layer_norm_with_epsilon_outside_the_root": layer_norm(epsilon_under_root=False),
    "layer_norm_whose_intermediates_have_other_users": layer_norm(also_centered=True),
    "rms_norm_of_another_axis_power_or_value": together(
        rms_norm(axis=1), rms_norm(power=4.0), rms_norm(of_other=True)
    ),
    "rms_norm_scaled_along_another_axis": rms_norm(scale_shape=(19, 1)),
    "gelu_with_other_constants": together(
        gelu_erf(divisor=1.42), gelu_erf(half=0.505), gelu_tanh(cubic=0.05)
    ),
    "gelu_whose_erf_has_another_user": gelu_erf(also_erf=True),
    "sigmoid_gates_that_are_not_silu": Case(
        [activation(5, 37), activation(5, 37)],
        lambda g, x, y: [g.Mul(x, g.Sigmoid(y)), g.Mul(x, g.Sigmoid(g.Mul(x, 1.702)))],
        lambda x, y: [x * definitions.sigmoid(y), x * definitions.sigmoid(1.702 * x)],
    ),
}


@each_case(EXACT)
def test_decomposed_layer(tuner, case):
    check(tuner, case)


@each_case(NEAR_MISSES)
def test_lookalike_keeps_its_meaning(tuner, case):
    check(tuner, case)
