"""The gradients of operators that the importer spells out. ONNX's own tests have their values."""

import numpy as np
from harness import cases
from harness.cases import activation, fed, node, weight

X, IMAGE = activation(3, 4, 5), activation(2, 4, 3, 5)
PLACES = np.array([[[2, 0, -1]], [[1, 3, 0]]]).swapaxes(1, 2)
ROWS = np.array([[2, 1], [0, -1], [2, 1]])


def transposed_convolution(x, filters, bias):
    """Two groups, strides of 2 and 1, a dilation of 2 across, and the crops of the case."""
    full = np.zeros((2, 6, 8, 7))
    for group, row, column in np.ndindex(2, 3, 2):
        own = slice(2 * group, 2 * group + 2)
        part = np.einsum("nchw,cf->nfhw", x[:, own], filters[own, :, row, column])
        full[:, 3 * group : 3 * group + 3, row : row + 5 : 2, 2 * column : 2 * column + 5] += part
    return full[:, :, 1:, :-2] + bias[:, None, None]


def doubled(x):
    places = (np.arange(10) + 0.5) / 2 - 0.5
    return np.apply_along_axis(lambda row: np.interp(places, np.arange(5), row), -1, x)


def group_norm(x, scale, bias):
    groups = x.reshape(2, 2, -1)
    groups = (groups - groups.mean(-1, keepdims=True)) / np.sqrt(
        groups.var(-1, keepdims=True) + 1e-5
    )
    return groups.reshape(x.shape) * scale[:, None, None] + bias[:, None, None]


def scatter(combine):
    def elements(data, places, updates):
        result = data.copy()
        for i, j, k in np.ndindex(places.shape):
            result[i, places[i, j, k], k] = combine(result[i, places[i, j, k], k], updates[i, j, k])
        return result

    def slices(data, rows, updates):
        result = data.copy()
        for row, update in zip(map(tuple, rows), updates, strict=True):
            result[row] = combine(result[row], update)
        return result

    return elements, slices


def einsum(equation, *shapes):
    operands = [activation(*shape) for shape in shapes]
    return node("Einsum", operands, lambda *arrays: np.einsum(equation, *arrays), equation=equation)


COMBINERS = {"none": lambda _, new: new, "add": np.add, "mul": np.multiply, "max": np.maximum}
CASES = {
    "conv_transpose": node(
        "ConvTranspose",
        [IMAGE, weight(4, 3, 3, 2), weight(6)],
        transposed_convolution,
        group=2,
        strides=[2, 1],
        dilations=[1, 2],
        pads=[1, 0, 0, 2],
        output_padding=[1, 0],
    ),
    "resize": node("Resize", [X, None, [1.0, 1.0, 2.0]], lambda x, *_: doubled(x), mode="linear"),
    "resize_by_initializer": node(
        "Resize",
        [X, None, cases.statistic(3, within=(2, 2))],
        lambda x, *_: x.repeat(2, 0).repeat(2, 1).repeat(2, 2),
    ),
    "group_norm": node(
        "GroupNormalization", [IMAGE, weight(4), weight(4)], group_norm, 21, num_groups=2
    ),
    "lp_norm": node(
        "LpNormalization", [X], lambda x: x / np.linalg.norm(x, axis=1, keepdims=True), axis=1
    ),
    "top_k": node(
        "TopK",
        [X, [2]],
        lambda x, _: [np.sort(x, 1)[:, :2], np.argsort(x, 1)[:, :2]],
        outputs=2,
        axis=1,
        largest=0,
    ),
    "product": node("ReduceProd", [X, [0, 2]], lambda x, _: x.prod((0, 2), keepdims=True)),
    "log_sum_exp": node(
        "ReduceLogSumExp", [X, [1]], lambda x, _: np.log(np.exp(x).sum(1, keepdims=True))
    ),
    "swish": node("Swish", [X], lambda x: x / (1 + np.exp(-2 * x)), 24, alpha=2.0),
    "attend": einsum("bshd,bthd->bhst", (2, 3, 2, 4), (2, 5, 2, 4)),
    "three_operands": einsum("...ij,jk,...k->i...", (2, 1, 3, 4), (4, 5), (3, 5)),
    "diagonal": einsum("iji,j", (3, 4, 3), (4,)),
    **{
        f"pad_{mode}": node(
            "Pad",
            [X, [0, 2, 5, 0, 1, 3]],
            lambda x, _, mode=mode: np.pad(x, [(0, 0), (2, 1), (5, 3)], mode),
            mode=mode,
        )
        for mode in ("reflect", "edge", "wrap")
    },
    **{
        f"scatter_elements_{name}": node(
            "ScatterElements",
            [X, fed(PLACES), activation(2, 3, 1)],
            scatter(combine)[0],
            axis=1,
            reduction=name,
        )
        for name, combine in COMBINERS.items()
    },
    **{
        f"scatter_nd_{name}": node(
            "ScatterND", [X, fed(ROWS), activation(3, 5)], scatter(combine)[1], reduction=name
        )
        for name, combine in COMBINERS.items()
    },
}


@cases.each_case(CASES)
def test_operator(tuner, case):
    cases.check(tuner, case)
