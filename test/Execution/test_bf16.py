"""Mixed precision in bf16, with the host's own instructions and with AVX2 alone."""

import numpy as np
import pytest
from harness import networks, oracle
from harness.driver import split
from harness.graph import Graph

each_isa = pytest.mark.parametrize("isa", [[], ["--isa=avx2"]], ids=["native", "avx2"])


def convolution_and_attention():
    rng, g = np.random.default_rng(0), Graph(opset=23)

    def weight(name, *shape):
        return g.weight(name, rng.normal(0, 0.2, shape))

    image = g.input("image", rng.normal(size=(4, 3, 7, 5)))
    x = g.Conv(image, weight("filters", 18, 3, 3, 3), weight("bias", 18), pads=[1, 1, 1, 1])
    x = g.Transpose(g.Reshape(g.Gelu(x), [0, 18, 35]), perm=[0, 2, 1])
    normalized = g.LayerNormalization(x, g.weight("gain", rng.uniform(0.5, 1.5, 18)))
    q, k, v = (g.MatMul(normalized, weight(name, 18, 18)) for name in ("query", "key", "value"))
    x = g.Add(x, g.Attention(q, k, v, q_num_heads=3, kv_num_heads=3, is_causal=1))
    g.output(g.MatMul(x, weight("head", 18, 37)), ["batch", 35, 37])
    g.labels(rng.integers(0, 37, (4, 35)))
    return g


def tied_language_model():
    return networks.language_model(networks.token_labels([1, 7, 4, 6])).graph


@pytest.mark.parametrize("build", [convolution_and_attention, tied_language_model])
@each_isa
def test_is_close_to_f32_but_rounds(tuner, build, isa):
    graph = build()
    options = {"loss": "cross-entropy", "steps": 4}
    wide = tuner.train(graph, **options)
    for rows, cut in [(4, []), (1, [split(2, 4)])]:
        passes = ["--amp-bf16", *cut]
        narrow = tuner.train(graph, rows=rows, passes=passes, run_flags=isa, **options)
        np.testing.assert_allclose(narrow.losses, wide.losses, rtol=5e-3, equal_nan=False)
        assert narrow.gradients.keys() == wide.gradients.keys()
        errors = {
            name: oracle.relative_error(narrow.gradients[name], gradient)
            for name, gradient in wide.gradients.items()
        }
        assert all(error < 4e-2 for error in errors.values()), errors
        assert max(errors.values()) > 2e-4, errors


@each_isa
def test_contractions_accumulate_in_f32(tuner, isa):
    g = Graph()
    product = g.MatMul(g.input("ones", np.ones((2, 4096))), g.weight("w", np.ones((4096, 2))))
    g.output(product, ["batch", 2])
    g.labels(np.zeros((2, 2)))
    plan = tuner.transform(tuner.load(g, rows=2), "--amp-bf16")
    report = tuner.describe(plan)
    assert report["narrow_matmul_flops"] == report["matmul_flops"] > 0
    result = tuner.run(plan, g.data, *isa)
    assert result.losses == [pytest.approx(4096**2, rel=1e-5)]
    np.testing.assert_array_equal(result.gradients["w"], 4096)


def test_updates_below_the_spacing_of_bf16_add_up(tuner):
    g = Graph()
    product = g.MatMul(g.input("identity", np.eye(2)), g.weight("w", np.ones((2, 2))))
    g.output(product, ["batch", 2])
    g.labels(np.zeros((2, 2)))
    # Each step takes about 1e-4 from each weight, and the loss is the square of a weight.
    result = tuner.train(g, lr=2e-4, passes=["--amp-bf16"], steps=201)
    assert result.losses[-1] ** 0.5 == pytest.approx(0.98, abs=4e-3)
