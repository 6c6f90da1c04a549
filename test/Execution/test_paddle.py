"""--import-paddle on files written here. test_clients.py has those of Paddle itself."""

import numpy as np
import pytest
from harness import definitions, oracle
from harness.driver import Refusal
from harness.paddle_files import Program

RANDOM = np.random.default_rng(0)
DATA = {"x": RANDOM.normal(size=(4, 2, 4, 4)).astype("f4"), "labels": np.array([0, 2, 1, 2])}
WINDOW = {"data_format": "NCHW", "padding_algorithm": "EXPLICIT", "paddings": [0, 0]}


def build(ratio=0.0):
    p, random = Program(), np.random.default_rng(1)
    shapes = {"w_2": (3, 2, 1, 1), "w_10": (3, 12), "scale": (3,), "bias": (3,)}
    filters, matrix, scale, bias = (
        p.parameter(n, random.normal(size=s)) for n, s in shapes.items()
    )
    mean, variance = (p.parameter(name, np.ones(3), trains=False) for name in ("w_0", "w_1"))
    x = p.op("data", [], [-1, 2, 4, 4], name="x")
    x = p.op(
        "conv2d", [x, filters], [-1, 3, 4, 4], strides=[1, 1], dilations=[1, 1], groups=1, **WINDOW
    )
    settings = {"is_test": True, "use_global_stats": False, "momentum": 0.75, "epsilon": 1e-5}
    x = p.op(
        "batch_norm_",
        [x, mean, variance, scale, bias],
        [-1, 3, 4, 4],
        data_format="NCHW",
        **settings,
    )
    settings = {"adaptive": True, "global_pooling": False, "ceil_mode": False, "exclusive": True}
    x = p.op(
        "pool2d",
        [x, p.integers(2, 2)],
        [-1, 3, 2, 2],
        pooling_type="avg",
        strides=[1, 1],
        **settings,
        **WINDOW,
    )
    x = p.op("flatten", [x], [-1, 12], start_axis=1, stop_axis=3)
    x = p.op("dropout", [x, 0, p.real(ratio)], [-1, 12], is_test=True, mode="upscale_in_train")
    x = p.op(
        "matmul",
        [p.op("tanh", [x], [-1, 12]), matrix],
        [-1, 3],
        transpose_x=False,
        transpose_y=True,
    )
    x = p.op("scale", [x, p.real(0.5)], [-1, 3], bias=0.0, bias_after_scale=True)
    p.op("fetch", [x], [-1, 3], col=0)
    return p


def convolve(weights):
    return np.einsum("nchw,fc->nhwf", DATA["x"], weights["w_2"][:, :, 0, 0])


def loss(weights, is_test=False):
    x = convolve(weights)
    mean, variance = (1, 1) if is_test else (x.mean((0, 1, 2)), x.var((0, 1, 2)))
    x = (x - mean) / np.sqrt(variance + 1e-5) * weights["scale"] + weights["bias"]
    x = x.reshape(4, 2, 2, 2, 2, 3).mean((2, 4)).transpose(0, 3, 1, 2).reshape(4, 12)
    return definitions.cross_entropy(np.tanh(x) @ weights["w_10"].T / 2, DATA["labels"])


def train(tuner, model, *flags):
    program = tuner.path(".mlir")
    tuner.call(
        "tuner-translate", "--import-paddle", model, "--micro-batch-size=4", *flags, "-o", program
    )
    return tuner.run(program, DATA)


def test_it_trains_as_in_training_mode(tuner):
    p = build()
    result = train(tuner, p.save(tuner.path(".json")))
    oracle.assert_first_step(result, loss, p.weights, frozen=["w_0", "w_1"])
    biased = convolve(p.weights).var((0, 1, 2))
    np.testing.assert_allclose(result.state["w_1"], 0.75 + 0.25 * biased, rtol=1e-5)
    assert train(tuner, build(ratio=0.5).save(tuner.path(".json"))).losses != result.losses


def test_the_test_mode_can_be_kept(tuner):
    p = build(ratio=0.5)
    result = train(tuner, p.save(tuner.path(".json")).with_suffix(""), "--keep-test-mode")
    oracle.assert_first_step(result, lambda w: loss(w, is_test=True), p.weights, ["w_0", "w_1"])


@pytest.mark.parametrize(
    ("suffix", "damage", "cause"),
    [
        (".json", lambda text: text[:-9], "truncated"),
        (".json", lambda text: text.replace(b"1.tanh", b"1.while"), "not supported: while"),
        (
            ".json",
            lambda text: text.replace(b'"groups"', b'"group"'),
            "conv2d: the attribute 'groups'",
        ),
        (".json", lambda text: text.replace(b'"w_10"', b'"w_30"'), "'w_2' in .* not of f32"),
        (".json", lambda _: b"[" * 100000, "nests more than"),
        (".pdiparams", lambda content: content[:-1], "'w_2' in .* truncated"),
        (".pdiparams", lambda content: content * 2, "more parameters"),
    ],
)
def test_damage_is_named(tuner, suffix, damage, cause):
    model = build().save(tuner.path(".json"))
    model.with_suffix(suffix).write_bytes(damage(model.with_suffix(suffix).read_bytes()))
    with pytest.raises(Refusal, match=cause):
        train(tuner, model)


def test_a_gradient_that_is_stopped_on_the_way_is_refused(tuner):
    p = build()
    stops = {"#": "0.a_array", "D": [{"#": "0.a_bool", "D": True}]}
    next(op for op in p.ops if op["#"] == "1.tanh")["OA"] = [{"N": "stop_gradient", "AT": stops}]
    with pytest.raises(Refusal, match="tanh: its result stops the gradient"):
        train(tuner, p.save(tuner.path(".json")))


def test_a_result_of_another_shape_than_paddles_is_refused(tuner):
    p = build()
    next(op for op in p.ops if op["#"] == "1.pool2d")["O"][0]["TT"]["D"][1] = [-1, 3, 3, 3]
    with pytest.raises(Refusal, match="where the model has"):
        train(tuner, p.save(tuner.path(".json")))
