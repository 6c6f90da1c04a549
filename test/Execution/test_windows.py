"""Convolution and pooling: values and gradients."""

from harness import definitions
from harness.cases import activation, check, each_case, node, specified, weight


def conv(image, filters, bias=True, **attributes):
    operands = [activation(*image), weight(*filters, scale=0.3)]
    operands += [weight(filters[0])] if bias else []
    return specified("Conv", operands, definitions.conv, **attributes)


def max_pool(image, kernel, **attributes):
    # All values are negative, so that padding with zeros would show.
    operands = [activation(*image, within=(-5, -1))]
    return specified("MaxPool", operands, definitions.max_pool, kernel_shape=kernel, **attributes)


CONV = {
    "padded": conv((2, 5, 7, 9), (19, 5, 3, 3), kernel_shape=[3, 3], pads=[1, 1, 1, 1]),
    "pointwise_strided": conv((2, 19, 6, 5), (7, 19, 1, 1), bias=False, strides=[2, 2]),
    "asymmetric": conv((2, 3, 10, 11), (5, 3, 3, 2), strides=[2, 3], pads=[0, 2, 1, 0], opset=13),
    "dilated": conv((2, 3, 11, 9), (5, 3, 3, 2), dilations=[2, 3], pads=[2, 0, 1, 1]),
    "grouped": conv((2, 6, 7, 5), (9, 2, 3, 3), group=3, strides=[2, 1], pads=[1, 1, 1, 1]),
    "depthwise": conv((2, 19, 5, 7), (19, 1, 3, 3), group=19, pads=[1, 1, 1, 1]),
    "one_axis": conv((3, 5, 37), (10, 1, 4), group=5, strides=[3], dilations=[2], pads=[3, 1]),
    "three_axes": conv(
        (2, 3, 5, 4, 7), (5, 3, 2, 3, 3), strides=[1, 1, 2], pads=[1, 0, 1, 0, 1, 2]
    ),
    "padding_wider_than_kernel": conv((1, 3, 4, 5), (5, 3, 2, 2), pads=[3, 2, 2, 3]),
    "same_upper": conv((2, 3, 8, 7), (5, 3, 3, 4), auto_pad="SAME_UPPER", strides=[2, 1]),
    "same_lower": conv((2, 3, 8, 7), (5, 3, 3, 4), auto_pad="SAME_LOWER", strides=[2, 1]),
    "valid": conv((2, 3, 8, 7), (5, 3, 3, 4), auto_pad="VALID", strides=[2, 2], opset=22),
}

POOL = {
    "overlapping": max_pool((2, 5, 9, 7), [3, 3], strides=[2, 2], pads=[1, 1, 1, 1]),
    "dilated_asymmetric": max_pool((2, 3, 9, 7), [3, 2], dilations=[2, 3], pads=[2, 0, 1, 1]),
    "ceil_mode": max_pool((2, 3, 8, 7), [3, 2], strides=[2, 2], ceil_mode=1),
    "ceil_mode_drops_a_window_in_the_padding": max_pool(
        (2, 3, 5, 5), [2, 2], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1, opset=22
    ),
    "same_upper": max_pool((2, 3, 8, 7), [3, 2], strides=[2, 1], auto_pad="SAME_UPPER"),
    "same_lower": max_pool((2, 3, 8, 7), [3, 2], strides=[2, 1], auto_pad="SAME_LOWER"),
    "one_axis_with_gaps": max_pool((2, 5, 37), [2], strides=[3], pads=[1, 0], opset=13),
    "three_axes": max_pool((1, 3, 5, 4, 6), [2, 2, 3], strides=[2, 1, 2]),
    "global_average": node(
        "GlobalAveragePool", [activation(2, 19, 3, 5)], lambda x: x.mean((2, 3), keepdims=True)
    ),
}


@each_case(CONV)
def test_convolution(tuner, case):
    check(tuner, case)


@each_case(POOL)
def test_pooling(tuner, case):
    check(tuner, case)
