"""Integer, boolean and shape ops, which have a forward result only."""

import numpy as np
from harness import definitions
from harness.cases import Case, check, each_case, fed, fed_booleans, fed_floats, fed_integers
from harness.graph import BOOL, INT32, INT64
from onnx import numpy_helper

COMPARISONS = {
    "Equal": np.equal,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
}
ARITHMETIC = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": lambda a, b: np.trunc(np.divide(a, b)).astype(np.int64),
    "Max": np.maximum,
    "Min": np.minimum,
}
INTEGERS = fed_integers(-9, 10, 5, 19)
DIVIDENDS, DIVISORS = np.arange(-9, 10), np.array([[-4], [-1], [2], [3], [7]])
SPECIAL = np.array([-np.inf, -1.5, -0.0, 0.0, 1.5, np.inf, np.nan])


def binary(references, left, right):
    return Case(
        [left, right],
        lambda g, a, b: [g.node(op, a, b) for op in references],
        lambda a, b: [reference(a, b) for reference in references.values()],
    )


def shape_arithmetic(g, x):
    length = g.Gather(g.Shape(x), -1)
    sevens = numpy_helper.from_array(np.array([7], np.int64))
    return [
        g.Shape(x, start=1),
        g.Shape(x, start=-3, end=-1),
        g.Reshape(x, g.Concat(g.Unsqueeze(length, [0]), [-1], axis=0)),
        g.Range(length, 0, -4),
        g.Range(0.5, 3.0, 0.75),
        g.ConstantOfShape(g.Shape(x, end=2)),
        g.ConstantOfShape(g.Shape(x, end=1), value=sevens),
    ]


def constant_attributes(g, x):
    floats = g.Mul(g.Constant(value_floats=[1.0, 2.0]), g.Constant(value_float=0.5))
    return [g.Add(x, floats), g.Add(g.Constant(value_ints=[3, 4]), g.Constant(value_int=5))]


CASES = {
    "integer_comparisons": binary(COMPARISONS, INTEGERS, fed_integers(-9, 10, 19)),
    "float_comparisons_with_nan": binary(COMPARISONS, fed(SPECIAL[:, None]), fed(SPECIAL)),
    "arithmetic_truncates": binary(ARITHMETIC, fed(DIVIDENDS), fed(DIVISORS)),
    "folded_arithmetic_truncates": Case(
        [fed_integers(-9, 10, 19)],
        lambda g, x: [g.Add(x, g.node(op, DIVIDENDS, DIVISORS)) for op in ARITHMETIC],
        lambda x: [x + reference(DIVIDENDS, DIVISORS) for reference in ARITHMETIC.values()],
    ),
    "all_64_bits_are_kept": Case(
        [fed(2**55 + np.arange(19))],
        lambda g, x: [g.Sub(x, 2**55), g.Equal(x, 2**55 + 1), g.Greater(x, 2**31)],
        lambda x: [x - 2**55, x == 2**55 + 1, x > 2**31],
    ),
    "signs_sums_and_selects": Case(
        [INTEGERS, fed_booleans(19)],
        lambda g, x, pick: [
            g.Where(pick, g.Abs(x), g.Neg(x)),
            g.CumSum(x, 1),
            g.CumSum(x, 0, exclusive=1, reverse=1),
            g.ReduceSum(x, [1]),
            g.ReduceMax(g.Sub(x, 20), [0]),
            g.Clip(x, -3, 4),
        ],
        lambda x, pick: [
            np.where(pick, abs(x), -x),
            x.cumsum(1),
            definitions.cumsum(x, 0, exclusive=1, reverse=1),
            x.sum(1, keepdims=True),
            (x - 20).max(0, keepdims=True),
            x.clip(-3, 4),
        ],
    ),
    "logic": Case(
        [fed_booleans(5, 1), fed_booleans(37), fed(SPECIAL)],
        lambda g, a, b, x: [g.And(a, g.Not(b)), g.Equal(a, b), g.IsNaN(x)],
        lambda a, b, x: [a & ~b, a == b, np.isnan(x)],
    ),
    "casts": Case(
        [fed([-2.75, -0.5, 0.0, 0.25, 1.5, 256.0]), fed([-256, -1, 0, 2, 256]), fed_booleans(19)],
        lambda g, x, n, flag: [
            g.Cast(x, to=INT64),
            g.Cast(x, to=BOOL),
            g.Cast(n, to=BOOL),
            g.CastLike(g.Cast(n, to=INT32), n),
            g.CastLike(flag, n),
        ],
        lambda x, n, flag: [x.astype(np.int64), x != 0, n != 0, n, flag.astype(np.int64)],
    ),
    "moving_booleans_and_integers": Case(
        [fed_booleans(5, 19), INTEGERS, fed_integers(0, 5, 7, 2)],
        lambda g, flags, n, at: [
            g.GatherND(flags, at),
            g.Concat(g.Transpose(flags), g.Transpose(flags), axis=1),
            g.Expand(g.Slice(flags, [2], [3]), [3, 1]),
            g.Gather(n, at, axis=1),
        ],
        lambda flags, n, at: [
            definitions.gather_nd(flags, at),
            np.tile(flags.T, 2),
            flags[[2, 2, 2]],
            n[:, at],
        ],
    ),
    "shape_arithmetic": Case(
        [fed_floats(3, 5, 19)],
        shape_arithmetic,
        lambda x: [
            [5, 19],
            [3, 5],
            x.reshape(19, -1),
            np.arange(19, 0, -4),
            np.arange(0.5, 3, 0.75),
            np.zeros((3, 5)),
            [7, 7, 7],
        ],
    ),
    "constant_attributes": Case(
        [fed_floats(5, 2)], constant_attributes, lambda x: [x + np.array([0.5, 1.0]), [8, 9]]
    ),
}


@each_case(CASES)
def test_forward(tuner, case):
    check(tuner, case)
