"""Elementwise ops: values and gradients."""

import numpy as np
from harness import definitions
from harness.cases import (
    Case,
    activation,
    check,
    each_case,
    fed,
    fed_booleans,
    node,
    specified,
    weight,
)
from harness.graph import FLOAT

X = activation(5, 37, scale=2)
POSITIVE = activation(5, 37, within=(0.3, 3))
EXTREMES = fed([-1e4, -100.0, -30.0, -1.0, 0.0, 1.0, 30.0, 100.0, 1e4])


def several(operands, **references):
    """One node for each keyword, all on the same operands."""
    return Case(
        operands,
        lambda g, *names: [g.node(op, *names) for op in references],
        lambda *arrays: [reference(*arrays) for reference in references.values()],
    )


def softplus(x):
    return np.logaddexp(0, x)


UNARY = {
    "abs_neg_relu": several([X], Abs=np.abs, Neg=np.negative, Relu=lambda x: np.maximum(x, 0)),
    "sin_cos": several([activation(5, 37, scale=20)], Sin=np.sin, Cos=np.cos),
    "exp_log": several([POSITIVE], Exp=np.exp, Log=np.log),
    "sqrt_reciprocal": several([POSITIVE], Sqrt=np.sqrt, Reciprocal=np.reciprocal),
    "sigmoid_tanh": several([X], Sigmoid=definitions.sigmoid, Tanh=np.tanh),
    "erf": node("Erf", [X], definitions.erf, opset=13),
    "softplus": node("Softplus", [X], softplus),
    "gelu": specified("Gelu", [X], definitions.gelu),
    "gelu_tanh": specified("Gelu", [X], definitions.gelu, approximate="tanh"),
    "saturation_stays_finite": Case(
        [activation(9), EXTREMES],
        lambda g, x, by: [g.node(op, g.Add(x, by)) for op in ("Sigmoid", "Tanh", "Erf")],
        lambda x, by: [f(x + by) for f in (definitions.sigmoid, np.tanh, definitions.erf)],
    ),
    "softplus_of_large_values": node("Softplus", [activation(37, scale=60)], softplus),
    "leaky_relu": Case(
        [X],
        lambda g, x: [g.LeakyRelu(x), g.LeakyRelu(x, alpha=1.5)],
        lambda x: [np.where(x < 0, alpha * x, x) for alpha in (0.01, 1.5)],
    ),
    "hard_sigmoid_hard_swish": Case(
        [X],
        lambda g, x: [g.HardSigmoid(x), g.HardSigmoid(x, alpha=0.4, beta=0.3), g.HardSwish(x)],
        lambda x: [
            np.clip(0.2 * x + 0.5, 0, 1),
            np.clip(0.4 * x + 0.3, 0, 1),
            x * np.clip(x / 6 + 0.5, 0, 1),
        ],
        opset=14,
    ),
    "clip_with_optional_bounds": Case(
        [X],
        lambda g, x: [g.Clip(x, -0.5, 1.5), g.Clip(x, 0.25), g.Clip(x, None, 0.25), g.Clip(x)],
        lambda x: [np.clip(x, -0.5, 1.5), np.maximum(x, 0.25), np.minimum(x, 0.25), x],
    ),
    "identity_and_casts": Case(
        [X], lambda g, x: g.CastLike(g.Cast(g.Identity(x), to=FLOAT), 1.0), lambda x: x
    ),
}

BROADCASTING = {
    "add_sub": several([activation(3, 1, 19), weight(5, 1)], Add=np.add, Sub=np.subtract),
    "mul_div": several(
        [activation(5, 1, 19), weight(2, 1, 3, 19, within=(0.5, 2))], Mul=np.multiply, Div=np.divide
    ),
    "one_value_as_both_operands": Case(
        [activation(70)], lambda g, x: g.Add(g.Mul(x, x), g.Add(x, x)), lambda x: x * x + 2 * x
    ),
    "pow_with_whole_exponents_of_negative_bases": Case(
        [activation(5, 37)],
        lambda g, x: [g.Pow(x, exponent) for exponent in (0.0, 1.0, 2.0, 3.0, 2, 4.0)],
        lambda x: [x**exponent for exponent in (0, 1, 2, 3, 2, 4)],
    ),
    "pow_with_other_exponents": Case(
        [POSITIVE],
        lambda g, x: [g.Pow(x, exponent) for exponent in (0.5, -0.5, -1.0, 1.75)],
        lambda x: [x**exponent for exponent in (0.5, -0.5, -1.0, 1.75)],
    ),
    "pow_with_trained_exponent": node("Pow", [POSITIVE, weight(37)], np.power),
    "max_min_of_three": several(
        [activation(5, 19), weight(19), weight(5, 1)],
        Max=lambda a, b, c: np.maximum(np.maximum(a, b), c),
        Min=lambda a, b, c: np.minimum(np.minimum(a, b), c),
    ),
    "where": node("Where", [fed_booleans(3, 1, 19), activation(5, 19), weight(5, 1)], np.where),
    "where_hides_an_infinity": Case(
        [fed_booleans(5, 19), activation(5, 19)],
        lambda g, keep, x: g.Exp(g.Where(keep, x, -np.inf)),
        lambda keep, x: keep * np.exp(x),
    ),
    "function_of_weights_alone": Case(
        [activation(5, 19), weight(19), weight(19)],
        lambda g, x, a, b: g.Mul(x, g.Tanh(g.Mul(a, g.Exp(b)))),
        lambda x, a, b: x * np.tanh(a * np.exp(b)),
    ),
}


@each_case(UNARY)
def test_unary(tuner, case):
    check(tuner, case)


@each_case(BROADCASTING)
def test_broadcasting(tuner, case):
    check(tuner, case)
