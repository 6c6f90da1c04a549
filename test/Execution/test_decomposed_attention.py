"""Attention written as matmul, softmax, matmul, and graphs that only resemble it."""

import numpy as np
from harness import definitions
from harness.cases import Case, activation, check, each_case, fed, fed_floats, weight

LENGTH, SIZE = 7, 5
SHAPE = (2, 3, LENGTH, SIZE)
QKV = [activation(*SHAPE)] * 3
LOWEST = float(np.finfo(np.float32).min)

CAUSAL = np.tri(LENGTH, dtype=bool)
ALMOST_CAUSAL = CAUSAL.copy()
ALMOST_CAUSAL[5, 2] = False
PADDING = (np.arange(LENGTH) < np.array([[LENGTH], [3]])).reshape(2, 1, 1, LENGTH)
# Padding on the left leaves the first queries of the second row without any key.
EMPTY_ROWS = CAUSAL & PADDING[..., ::-1]


def score_nodes(g, q, k):
    return g.Div(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2])), SIZE**0.5)


def scores(q, k):
    return q @ k.swapaxes(2, 3) / SIZE**0.5


def biased(bias, axis=-1, operands=QKV):
    return Case(
        [*operands, bias],
        lambda g, q, k, v, b: g.MatMul(g.Softmax(g.Add(score_nodes(g, q, k), b), axis=axis), v),
        lambda q, k, v, b: definitions.softmax(scores(q, k) + b, axis) @ v,
    )


def selected(mask):
    return Case(
        [*QKV, mask],
        lambda g, q, k, v, m: g.MatMul(g.Softmax(g.Where(m, score_nodes(g, q, k), LOWEST)), v),
        lambda q, k, v, m: definitions.softmax(np.where(m, scores(q, k), LOWEST)) @ v,
    )


def exported_nodes(g, q, k, v, mask):
    """PyTorch's export of scaled_dot_product_attention, in which a row without keys gives zeros."""
    root = SIZE**-0.25
    product = g.MatMul(g.Mul(q, root), g.Mul(g.Transpose(k, perm=[0, 1, 3, 2]), root))
    probabilities = g.Softmax(g.Add(product, g.Where(mask, 0.0, -np.inf)), axis=-1)
    return g.MatMul(g.Where(g.IsNaN(probabilities), 0.0, probabilities), v)


def exported(q, k, v, mask):
    return (definitions.softmax(np.where(mask, scores(q, k), LOWEST)) * mask) @ v


def from_positions(compare, mask):
    """The mask is computed in the graph, by comparing the positions of keys and queries."""

    def build(g, q, k, v):
        positions = g.Range(0, g.Gather(g.Shape(q), 2), 1)
        return exported_nodes(g, q, k, v, compare(g, positions, g.Unsqueeze(positions, [1])))

    return Case(QKV, build, lambda q, k, v: exported(q, k, v, mask))


def with_shared_heads(axis, share):
    """Two key and value heads serve six query heads, through a broadcast on `axis`."""
    expanded = [2, 2, LENGTH, SIZE]
    expanded.insert(axis, 3)

    def build(g, q, *shared):
        copies = (g.Expand(g.Unsqueeze(each, [axis]), expanded) for each in shared)
        k, v = (g.Reshape(each, [2, 6, LENGTH, SIZE]) for each in copies)
        return exported_nodes(g, q, k, v, CAUSAL)

    operands = [activation(2, heads, LENGTH, SIZE) for heads in (6, 2, 2)]
    return Case(operands, build, lambda q, k, v: exported(q, share(k), share(v), CAUSAL))


def with_other_users(g, q, k, v):
    logits = score_nodes(g, q, k)
    probabilities = g.Softmax(logits)
    return [g.MatMul(probabilities, v), probabilities, logits]


EXACT = {
    "causal_constant": biased(np.where(CAUSAL, 0, -np.inf)),
    "causal_from_positions": from_positions(lambda g, k, q: g.LessOrEqual(k, q), CAUSAL),
    "causal_and_padding": Case(
        [*QKV, fed(PADDING)],
        lambda g, q, k, v, mask: exported_nodes(g, q, k, v, g.And(CAUSAL, mask)),
        lambda q, k, v, mask: exported(q, k, v, CAUSAL & mask),
    ),
    "additive_padding": biased(fed(np.where(PADDING, 0, LOWEST))),
    "trained_bias": biased(weight(1, 3, LENGTH, LENGTH)),
    "grouped_query": with_shared_heads(2, lambda x: np.repeat(x, 3, 1)),
    "guarded_empty_rows_are_zero": Case([*QKV, fed(EMPTY_ROWS)], exported_nodes, exported),
    "selected_empty_rows_are_uniform": selected(fed(EMPTY_ROWS)),
    # The bias absorbs the scores of such a row, so that only the values have a true derivative.
    "additive_empty_rows_are_uniform": biased(
        fed(np.where(EMPTY_ROWS, 0, LOWEST)), operands=[*[fed_floats(*SHAPE)] * 2, QKV[2]]
    ),
}

NEAR_MISSES = {
    "softmax_over_the_queries": biased(np.where(CAUSAL, 0, -np.inf), axis=2),
    "causal_but_for_one_element": biased(np.where(ALMOST_CAUSAL, 0, -np.inf)),
    "causal_with_a_mild_penalty": biased(np.where(CAUSAL, 0, -4.0)),
    "causal_with_a_slope": biased(np.where(CAUSAL, np.arange(LENGTH) / 4, LOWEST)),
    "causal_shifted_by_one": from_positions(
        lambda g, k, q: g.LessOrEqual(k, g.Add(q, 1)), np.tri(LENGTH, k=1, dtype=bool)
    ),
    "causal_reversed": from_positions(lambda g, k, q: g.GreaterOrEqual(k, q), CAUSAL.T),
    "heads_tiled_rather_than_grouped": with_shared_heads(1, lambda x: np.tile(x, (1, 3, 1, 1))),
    "scale_that_varies_by_key": Case(
        [*QKV, np.linspace(0.5, 2, LENGTH)],
        lambda g, q, k, v, by: g.MatMul(g.Softmax(g.Mul(score_nodes(g, q, k), by)), v),
        lambda q, k, v, by: definitions.softmax(scores(q, k) * by) @ v,
    ),
    "scores_and_probabilities_have_other_users": Case(
        QKV,
        with_other_users,
        lambda q, k, v: [
            definitions.softmax(scores(q, k)) @ v,
            definitions.softmax(scores(q, k)),
            scores(q, k),
        ],
    ),
}


@each_case(EXACT)
def test_decomposed_attention(tuner, case):
    check(tuner, case)


@each_case(NEAR_MISSES)
def test_lookalike_keeps_its_meaning(tuner, case):
    check(tuner, case)
