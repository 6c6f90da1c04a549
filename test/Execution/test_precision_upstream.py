"""Random programs in upstream dialects stay valid, and close to NumPy, in mixed precision."""

import numpy as np
import pytest
from harness import oracle, upstream

MAP = "affine_map<(i, j) -> (i, j)>"
NAMED = "linalg.{} ins({{a}}, {{b}} : !M, !M) outs({{into}} : !M) -> !M"
OPS = [
    ("linalg.matmul ins({a}, {b} : !M, !M) outs(%zeros : !M) -> !M", np.matmul),
    (NAMED.format("add"), np.add),
    (NAMED.format("max"), np.maximum),
    (NAMED.format("elementwise kind = #linalg.elementwise_kind<mul>"), np.multiply),
    ("linalg.tanh ins({a} : !M) outs({into} : !M) -> !M", lambda a, _: np.tanh(a)),
    ("linalg.transpose ins({a} : !M) outs({into} : !M) permutation = [1, 0]", lambda a, _: a.T),
    ("linalg.map {{ arith.subf }} ins({a}, {b} : !M, !M) outs({into} : !M)", np.subtract),
    (
        f'linalg.generic {{{{indexing_maps = [{MAP}, {MAP}], iterator_types = ["parallel", '
        '"parallel"]}} ins({a} : !M) outs({b} : !M) {{ ^bb0(%p: f32, %q: f32): '
        "%r = math.tanh %p : f32 %s = arith.addf %r, %q : f32 linalg.yield %s : f32 }} -> !M",
        lambda a, b: np.tanh(a) + b,
    ),
    ("arith.minimumf {a}, {b} : !M", np.minimum),
    ("math.absf {a} : !M", lambda a, _: np.abs(a)),
    (
        "scf.if %true -> !M {{ scf.yield {a} : !M }} else {{ scf.yield {b} : !M }}",
        lambda a, _: a,
    ),
    ("tensor.insert_slice {a} into {b}[0, 0] [8, 8] [1, 1] : !M into !M", lambda a, _: a),
]


def draw_program(random, inputs):
    values, lines = {"%x": inputs[0], "%w": inputs[1]}, []
    for number in range(14):
        spelling, compute = OPS[0] if number % 4 == 1 else OPS[random.integers(len(OPS))]
        a, b = list(values)[-1], random.choice(list(values))
        into = random.choice(["%empty", a])
        lines.append(f"%{number} = " + spelling.format(a=a, b=b, into=into))
        values[f"%{number}"] = compute(values[a], values[b])
    return values["%13"], "\n".join(
        [
            "!M = tensor<8x8xf32>",
            "func.func @f(%x: !M, %w: !M) -> !M {",
            "%true = arith.constant true %zero = arith.constant 0.0 : f32",
            "%empty = tensor.empty() : !M",
            "%zeros = linalg.fill ins(%zero : f32) outs(%empty : !M) -> !M",
            *lines,
            "return %13 : !M }",
        ]
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("amp", "bound"), [("bf16", 5e-2), ("fp16=level=O2", 1e-2)])
def test_random_program(tuner, seed, amp, bound):
    random = np.random.default_rng(seed)
    inputs = random.normal(0, 0.3, (2, 8, 8)).astype("f4")
    expected, text = draw_program(random, inputs.astype("f8"))
    mixed = tuner.transform(tuner.write(".mlir", text.encode()), f"--amp-{amp}")
    assert "linalg.matmul" in mixed.read_text()
    assert all("16>" in line for line in mixed.read_text().split("\n") if "linalg.matmul" in line)
    (actual,) = upstream.compile_functions(tuner, mixed.read_text())("f", list(inputs))
    assert oracle.relative_error(actual, expected) < bound
