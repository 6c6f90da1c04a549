"""Ops that reshape, select and copy: values, shapes and gradients."""

import numpy as np
from harness import definitions
from harness.cases import (
    Case,
    activation,
    check,
    each_case,
    fed,
    fed_integers,
    node,
    specified,
    weight,
)

X = activation(3, 5, 19)
LOWEST, HIGHEST = -(2**63), 2**63 - 1
REPEATED = np.array([[2, -1, 0], [-3, 2, 2]])
DIAGONALS = (-2, 0, 3, 30)

SHAPES = {
    "reshape_and_flatten": Case(
        [X],
        lambda g, x: [
            g.Reshape(x, [0, -1]),
            g.Reshape(x, [-1, 0, 3]),
            g.Reshape(x, [19, 15], allowzero=1),
            *(g.Flatten(x, axis=axis) for axis in (0, -1)),
            g.Flatten(x),
        ],
        lambda x: [
            x.reshape(shape)
            for shape in [(3, 95), (19, 5, 3), (19, 15), (1, 285), (15, 19), (3, 95)]
        ],
    ),
    "squeeze_and_unsqueeze": Case(
        [activation(1, 5, 1, 19)],
        lambda g, x: [g.Squeeze(x), g.Squeeze(x, [-2]), g.Unsqueeze(x, [-1, 1])],
        lambda x: [x.squeeze(), x.squeeze(-2), np.expand_dims(x, (1, -1))],
        opset=13,
    ),
    "transposes_around_a_reshape": Case(
        [activation(2, 3, 5, 7)],
        lambda g, x: g.Transpose(g.Reshape(g.Transpose(x, perm=[2, 0, 3, 1]), [7, 10, 3])),
        lambda x: x.transpose(2, 0, 3, 1).reshape(7, 10, 3).T,
    ),
    "expand_in_both_directions": node(
        "Expand", [activation(5, 1, 19), [2, 1, 3, 1]], lambda x, shape: x * np.ones(shape)
    ),
    "tile": node("Tile", [activation(3, 1, 7), [2, 5, 3]], np.tile),
    "concat_with_a_repeated_and_an_empty_operand": Case(
        [X, weight(3, 2, 19), np.zeros((3, 0, 19))],
        lambda g, x, y, empty: [g.Concat(x, empty, y, x, axis=-2), g.Concat(y, y, axis=2)],
        lambda x, y, _: [np.concatenate([x, y, x], 1), np.concatenate([y, y], 2)],
    ),
    "pad_and_crop": Case(
        [activation(5, 19)],
        lambda g, x: [
            g.Pad(x, [1, 0, 2, 3]),
            g.Pad(x, [2, 1], 1.5, [-1], mode="constant"),
            g.Pad(x, [-1, 2, 1, -3]),
        ],
        lambda x: [
            np.pad(x, [(1, 2), (0, 3)]),
            np.pad(x, [(0, 0), (2, 1)], constant_values=1.5),
            np.pad(x[1:, :-3], [(0, 1), (2, 0)]),
        ],
    ),
    "triangles": Case(
        [X],
        lambda g, x: [g.Trilu(x), *(g.Trilu(x, k, upper=u) for u in (0, 1) for k in DIAGONALS)],
        lambda x: [np.triu(x), *(keep(x, k) for keep in (np.tril, np.triu) for k in DIAGONALS)],
        opset=14,
    ),
}

SLICES = {
    "default_axes_and_clamped_bounds": Case(
        [X],
        lambda g, x: [g.Slice(x, [1, -4], [HIGHEST, -1]), g.Slice(x, [-100], [7], [-1])],
        lambda x: [x[1:, -4:-1], x[..., :7]],
    ),
    "steps": node(
        "Slice", [X, [1, 0], [18, HIGHEST], [2, 1], [3, 2]], lambda x, *_: x[:, ::2, 1:18:3]
    ),
    "negative_steps": Case(
        [X],
        lambda g, x: [
            g.Slice(x, [-1], [LOWEST], [2], [-1]),
            g.Slice(x, [100, 16], [0, 2], [1, 2], [-2, -3]),
        ],
        lambda x: [x[..., ::-1], x[:, 100:0:-2, 16:2:-3]],
    ),
    "split_evenly_and_by_sizes": Case(
        [X],
        lambda g, x: [*g.Split(x, outputs=3), *g.Split(x, [5, 1, 13], axis=-1, outputs=3)],
        lambda x: [*np.split(x, 3), *np.split(x, [5, 6], -1)],
        opset=13,
    ),
    "split_by_count_with_an_unused_part": Case(
        [X],
        lambda g, x: g.Split(x, axis=2, num_outputs=3, outputs=3)[::2],
        lambda x: [x[..., :7], x[..., 14:]],
        opset=18,
    ),
    "sequences": Case(
        [X],
        lambda g, x: [
            g.SequenceAt(g.SplitToSequence(x, 7, axis=2), -1),
            g.SequenceAt(g.SplitToSequence(x, [2, 3], axis=-2), 1),
            g.SequenceAt(g.SplitToSequence(x, axis=1, keepdims=0), 3),
            g.SequenceAt(g.SplitToSequence(x), 0),
        ],
        lambda x: [x[..., 14:], x[:, 2:], x[:, 3], x[:1]],
    ),
}

GATHERS = {
    "embedding": node(
        "Gather", [weight(7, 37), fed_integers(-7, 7, 3, 11)], lambda table, ids: table[ids]
    ),
    "inner_axes_with_int32_indices": Case(
        [X, fed(REPEATED.astype(np.int32))],
        lambda g, x, ids: [g.Gather(x, ids, axis=axis) for axis in (1, -1)],
        lambda x, ids: [np.take(x, ids, axis) for axis in (1, -1)],
    ),
    "constant_indices": Case(
        [X],
        lambda g, x: [g.Gather(x, ids, axis=axis) for ids in (REPEATED, -2) for axis in range(3)],
        lambda x: [np.take(x, ids, axis) for ids in (REPEATED, -2) for axis in range(3)],
    ),
    "nd_elements_and_slices": Case(
        [X, fed_integers(-3, 3, 37, 3), fed_integers(-3, 3, 2, 7, 2)],
        lambda g, x, *indices: [g.GatherND(x, each) for each in indices],
        lambda x, *indices: [definitions.gather_nd(x, each) for each in indices],
    ),
    "nd_with_batch_axes": Case(
        [X, fed_integers(-5, 5, 3, 7, 1), fed_integers(-19, 19, 3, 5, 4, 1)],
        lambda g, x, a, b: [g.GatherND(x, a, batch_dims=1), g.GatherND(x, b, batch_dims=2)],
        lambda x, a, b: [definitions.gather_nd(x, a, 1), definitions.gather_nd(x, b, 2)],
    ),
    "elements_with_smaller_indices": specified(
        "GatherElements", [X, fed_integers(-5, 5, 2, 7, 11)], definitions.gather_elements, axis=-2
    ),
}


@each_case(SHAPES)
def test_shape(tuner, case):
    check(tuner, case)


@each_case(SLICES)
def test_slice(tuner, case):
    check(tuner, case)


@each_case(GATHERS)
def test_gather(tuner, case):
    check(tuner, case)
