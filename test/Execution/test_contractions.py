"""MatMul and Gemm: values and gradients."""

import numpy as np
from harness import definitions
from harness.cases import Case, activation, check, each_case, node, specified, weight


def matmul(left, right):
    return node("MatMul", [activation(*left), weight(*right, scale=0.3)], np.matmul)


def gemm(a, b, *c, **attributes):
    operands = [activation(*a), weight(*b, scale=0.3), *(weight(*shape) for shape in c)]
    return specified("Gemm", operands, definitions.gemm, **attributes)


MATMUL = {
    "matrices": matmul((19, 70), (70, 37)),
    "batch_by_matrix": matmul((2, 3, 5, 19), (19, 7)),
    "matrix_by_batch": matmul((5, 19), (3, 19, 7)),
    "both_batches_broadcast": matmul((2, 1, 5, 19), (3, 19, 7)),
    "vector_operands": Case(
        [activation(19), weight(3, 19, 5), weight(2, 7, 19), weight(19)],
        lambda g, v, right, left, u: [g.MatMul(v, right), g.MatMul(left, v), g.MatMul(v, u)],
        lambda v, right, left, u: [v @ right, left @ v, v @ u],
    ),
    "outer_product": matmul((3, 19, 1), (3, 1, 5)),
    "transposed_operands_and_result": Case(
        [activation(5, 3, 19), weight(7, 19, 3, scale=0.3)],
        lambda g, a, b: g.Transpose(
            g.MatMul(g.Transpose(a, perm=[1, 0, 2]), g.Transpose(b)), perm=[2, 0, 1]
        ),
        lambda a, b: np.einsum("mbk,nkb->nbm", a, b),
    ),
    "by_its_own_transpose": Case(
        [activation(5, 19, scale=0.5)], lambda g, x: g.MatMul(x, g.Transpose(x)), lambda x: x @ x.T
    ),
}

GEMM = {
    "linear_layer": gemm((5, 37), (19, 37), (19,), transB=1),
    "scaled_with_column_bias": gemm((5, 37), (37, 19), (5, 1), alpha=0.5, beta=-2.0),
    "both_transposed_with_full_bias": gemm((37, 5), (19, 37), (5, 19), transA=1, transB=1),
    "without_bias": gemm((37, 5), (37, 19), transA=1, alpha=1.5, opset=13),
    "scalar_bias": specified(
        "Gemm", [activation(5, 7), weight(7, 19), 0.75], definitions.gemm, beta=2.0
    ),
}


@each_case(MATMUL)
def test_matmul(tuner, case):
    check(tuner, case)


@each_case(GEMM)
def test_gemm(tuner, case):
    check(tuner, case)
