"""Operators and attributes that the common architectures do without: values and gradients."""

import numpy as np
from harness import definitions
from harness.cases import Case, activation, check, each_case, fed, fed_booleans, node, weight
from harness.graph import INT64, Graph
from onnx import TensorProto

X = activation(3, 5, 7)
TIES = fed([[1, 3, 3, 0], [2, 0, 0, 2]])
DIVIDENDS, DIVISORS = fed(np.arange(-9, 10)), fed([[-4], [3]])
LABELS = fed([3, -100, 0, 6, 3])
CLASS_WEIGHTS = np.linspace(0.5, 2, 7)


def average_pool(x, include_pad):
    """Windows of 3 at a stride of 2, with a pad of 1 and a last, partial window."""
    means = []
    for start in range(-1, x.shape[2], 2):
        window = x[..., max(start, 0) : start + 3]
        count = min(start + 3, x.shape[2] + 1) - start if include_pad else window.shape[2]
        means.append(window.sum(2) / count)
    return np.stack(means, 2)


def attention_stages(q, k, v, mask):
    scores = q @ k.swapaxes(2, 3) / 2
    return [scores, scores + mask, definitions.softmax(scores + mask)]


def resize_nearest(g, x, *lengths):
    return g.Resize(
        x, "", *lengths, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
    )


CASES = {
    "nearest_at_whole_places": Case(
        [activation(28)],
        lambda g, x: [resize_nearest(g, x, "", [36]), resize_nearest(g, x, [1.2])],
        lambda x: [
            x[np.arange(36) * 28 // 36],
            x[(np.arange(33, dtype="f4") / np.float32(1.2)).astype(int)],
        ],
    ),
    "transposed_convolution_beyond_its_result": node(
        "ConvTranspose",
        [activation(1, 1, 3), weight(1, 1, 1)],
        lambda x, w: np.kron(x * w, [1, 0, 0]),
        strides=[3],
        output_shape=[9],
    ),
    "window_far_beyond_the_input": node(
        "AveragePool",
        [activation(1, 2, 3, 4)],
        lambda x: x.mean((2, 3), keepdims=True),
        kernel_shape=[10**5] * 2,
        strides=[10**5] * 2,
        ceil_mode=1,
    ),
    "norm_of_zeros": Case(
        [activation(2, 3), fed([[0.0], [1.0]])],
        lambda g, x, mask: g.ReduceL2(g.Mul(x, mask), [1], keepdims=0),
        lambda x, mask: np.linalg.norm(x * mask, axis=1),
    ),
    "small_remainders_and_softplus": Case(
        [fed([1.0, -1.0]), fed([-30.0, -16.5, -7.0, -6.8, 2.0])],
        lambda g, a, x: [g.Mod(a, 0.1, fmod=1), g.Log(g.Softplus(x))],
        lambda a, x: [np.fmod(a, np.float32(0.1)), np.log(np.logaddexp(0, x))],
    ),
    "activations": Case(
        [X, weight(5, 1)],
        lambda g, x, slope: [g.Elu(x, alpha=0.5), g.Mish(x), g.PRelu(x, slope)],
        lambda x, slope: [
            np.where(x > 0, x, np.expm1(x) / 2),
            x * np.tanh(np.logaddexp(0, x)),
            np.where(x > 0, x, slope * x),
        ],
    ),
    "rounding_and_signs": Case(
        [fed([-2.5, -1.0, 0.0, 0.25, 3.0])],
        lambda g, x: [g.Floor(x), g.Ceil(x), g.Sign(x)],
        lambda x: [np.floor(x), np.ceil(x), np.sign(x)],
    ),
    "logic": Case(
        [fed_booleans(5, 1), fed_booleans(7), fed([-np.inf, 0.0, np.inf])],
        lambda g, a, b, x: [g.Or(a, b), g.Xor(a, b), g.IsInf(x), g.IsInf(x, detect_negative=0)],
        lambda a, b, x: [a | b, a ^ b, np.isinf(x), x == np.inf],
    ),
    "integers": Case(
        [DIVIDENDS, DIVISORS],
        lambda g, a, b: [g.Mod(a, b), g.Mod(a, b, fmod=1), g.Pow(a, 4), g.Size(a)],
        lambda a, b: [a % b, np.fmod(a, b), a**4, a.size],
    ),
    "narrow_integers_wrap_around": Case(
        [fed([-300, -129, -1, 127, 128, 256])],
        lambda g, x: [
            g.Cast(g.Cast(x, to=to), to=INT64) for to in (TensorProto.UINT8, TensorProto.INT8)
        ],
        lambda x: [x.astype(np.uint8), x.astype(np.int8)],
    ),
    "reductions": Case(
        [X, weight(7)],
        lambda g, x, y: [
            g.ReduceMin(x, [1]),
            g.ReduceL2(x, [-1], keepdims=0),
            g.GlobalMaxPool(x),
            g.Sum(x, y, x),
            g.Mean(x, y),
        ],
        lambda x, y: [
            x.min(1, keepdims=True),
            np.linalg.norm(x, axis=-1),
            x.max(2, keepdims=True),
            2 * x + y,
            (x + y) / 2,
        ],
    ),
    "positions_of_extremes": Case(
        [TIES],
        lambda g, x: [
            g.ArgMax(x, axis=1, keepdims=0),
            g.ArgMin(x, axis=-1, select_last_index=1),
        ],
        lambda _: [[1, 0], [[3], [2]]],
    ),
    "average_pool": Case(
        [activation(2, 3, 8)],
        lambda g, x: [
            g.AveragePool(
                x, kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=flag
            )
            for flag in (0, 1)
        ],
        lambda x: [average_pool(x, flag) for flag in (0, 1)],
    ),
    "instance_norm": node(
        "InstanceNormalization",
        [activation(2, 3, 4, 5), weight(3), weight(3)],
        lambda x, scale, bias: definitions.layer_norm(
            x, scale[:, None, None], bias[:, None, None], axis=2
        ),
    ),
    "layer_norm_statistics": node(
        "LayerNormalization",
        [X, weight(7)],
        lambda x, scale: [
            definitions.layer_norm(x, scale),
            x.mean(-1, keepdims=True),
            (x.var(-1, keepdims=True) + 1e-5) ** -0.5,
        ],
        outputs=3,
    ),
    "negative_log_likelihood": Case(
        [activation(5, 7), LABELS, CLASS_WEIGHTS],
        lambda g, x, *rest: g.NegativeLogLikelihoodLoss(g.LogSoftmax(x), *rest, ignore_index=-100),
        lambda *arrays: definitions.cross_entropy(*arrays, ignore_index=-100),
    ),
    "attention_scores": Case(
        [*[activation(2, 3, 5, 4)] * 2, fed(np.ones((2, 3, 5, 4))), weight(5, 5)],
        lambda g, *names: [
            g.Attention(*names, outputs=4, qk_matmul_output_mode=mode)[3] for mode in (0, 1, 3)
        ],
        attention_stages,
        opset=23,
    ),
}


@each_case(CASES)
def test_operator(tuner, case):
    check(tuner, case)


def test_clip_has_no_slope_at_its_bounds(tuner):
    g = Graph()
    x = g.Add(g.input("features", [[0.0, 3.0, 6.0]]), g.weight("shift", np.zeros(3)))
    g.output(g.Clip(x, 0.0, 6.0), ["batch", 3])
    g.labels(np.ones((1, 3)))
    assert list(tuner.train(g).gradients["shift"] != 0) == [False, True, False]
