"""Reductions, scans, softmax and cross entropy: values and gradients."""

import numpy as np
from harness import definitions
from harness.cases import Case, activation, check, each_case, fed, fed_integers, specified

X = activation(3, 5, 19)
AXES = (0, 1, -1)
SCANS = [(-1, 0, 0), (1, 1, 0), (0, 0, 1), (2, 1, 1)]
CLASS_WEIGHTS = np.linspace(0.5, 2, 19)
SCORES = activation(7, 19, scale=2)
LABELS = fed([3, 18, 0, 3, 7, 11, 3])
PADDED_LABELS = fed([3, -100, 0, -100, 18, 11, 5])


def along_each_axis(op, definition):
    return Case(
        [activation(3, 5, 19, scale=2)],
        lambda g, x: [g.node(op, x), *(g.node(op, x, axis=axis) for axis in AXES)],
        lambda x: [definition(x), *(definition(x, axis) for axis in AXES)],
        opset=13,
    )


def three_reductions(op, reduce, opset, axes_are_input):
    """Over the last axis, over two separate axes without keeping them, and over everything."""

    def over(g, x, axes, **attributes):
        if axes_are_input:
            return g.node(op, x, axes, **attributes)
        return g.node(op, x, axes=axes, **attributes)

    return Case(
        [X],
        lambda g, x: [over(g, x, [-1]), over(g, x, [2, 0], keepdims=0), g.node(op, x)],
        lambda x: [reduce(x, -1, keepdims=True), reduce(x, (0, 2)), reduce(x, keepdims=True)],
        opset,
    )


def cross_entropy(*operands, **attributes):
    return specified(
        "SoftmaxCrossEntropyLoss", list(operands), definitions.cross_entropy, **attributes
    )


REDUCE = {
    "mean_axes_as_attribute": three_reductions("ReduceMean", np.mean, 17, axes_are_input=False),
    "mean_axes_as_input": three_reductions("ReduceMean", np.mean, 18, axes_are_input=True),
    "sum": three_reductions("ReduceSum", np.sum, 13, axes_are_input=True),
    "max_axes_as_attribute": three_reductions("ReduceMax", np.max, 13, axes_are_input=False),
    "max_axes_as_input": three_reductions("ReduceMax", np.max, 20, axes_are_input=True),
    "empty_axes": Case(
        [X, np.zeros(0, np.int64)],
        lambda g, x, axes: [
            g.ReduceSum(x, axes, noop_with_empty_axes=1),
            g.ReduceMean(x, axes, keepdims=0),
        ],
        lambda x, _: [x, x.mean()],
    ),
    "cumulative_sums": Case(
        [X],
        lambda g, x: [g.CumSum(x, axis, exclusive=e, reverse=r) for axis, e, r in SCANS],
        lambda x: [definitions.cumsum(x, *scan) for scan in SCANS],
    ),
}

SOFTMAX = {
    "softmax": along_each_axis("Softmax", definitions.softmax),
    "log_softmax": along_each_axis("LogSoftmax", definitions.log_softmax),
    "logits_that_overflow_exp": Case(
        [activation(2, 70, within=(95, 100)), fed([[1.0], [-1.0]])],
        lambda g, x, sign: [g.Softmax(g.Mul(x, sign)), g.LogSoftmax(g.Mul(x, sign))],
        lambda x, sign: [definitions.softmax(x * sign), definitions.log_softmax(x * sign)],
    ),
}

CROSS_ENTROPY = {
    "mean": cross_entropy(SCORES, LABELS, opset=13),
    "weighted_sum": cross_entropy(SCORES, LABELS, CLASS_WEIGHTS, reduction="sum"),
    "weighted_mean_ignoring": cross_entropy(
        SCORES, PADDED_LABELS, CLASS_WEIGHTS, ignore_index=-100
    ),
    "unreduced_ignoring_a_class": cross_entropy(SCORES, LABELS, reduction="none", ignore_index=3),
    "extra_axes_and_int32_labels": cross_entropy(
        activation(2, 5, 3, 7), fed_integers(0, 5, 2, 3, 7, dtype=np.int32), ignore_index=1
    ),
    "log_probabilities_as_second_result": Case(
        [SCORES, LABELS],
        lambda g, x, labels: g.SoftmaxCrossEntropyLoss(x, labels, outputs=2),
        lambda x, labels: [definitions.cross_entropy(x, labels), definitions.log_softmax(x)],
    ),
}


@each_case(REDUCE)
def test_reduce(tuner, case):
    check(tuner, case)


@each_case(SOFTMAX)
def test_softmax(tuner, case):
    check(tuner, case)


@each_case(CROSS_ENTROPY)
def test_cross_entropy(tuner, case):
    check(tuner, case)
