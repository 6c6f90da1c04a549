"""Programs written in the dialect, with no importer involved."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import definitions
from harness.graph import as_tensor
from harness.oracle import assert_first_step, assert_same_training, relative_error

ROOT = Path(__file__).resolve().parents[2]

TWO_LAYERS = """
tuner.parameter @w1 : tensor<6x8xf32>
tuner.parameter @w2 : tensor<8x3xf32>
tuner.program @step(%x: tensor<4x6xf32>, %labels: tensor<4xi64>) {
  %w1 = tuner.read @w1 : tensor<6x8xf32>
  %w2 = tuner.read @w2 : tensor<8x3xf32>
  %h = tuner.matmul %x, %w1 : (tensor<4x6xf32>, tensor<6x8xf32>) -> tensor<4x8xf32>
  %a = tuner.tanh %h : tensor<4x8xf32>
  %y = tuner.matmul %a, %w2 : (tensor<4x8xf32>, tensor<8x3xf32>) -> tensor<4x3xf32>
  %losses:2 = tuner.cross_entropy %y, %labels
      : (tensor<4x3xf32>, tensor<4xi64>) -> (tensor<4xf32>, tensor<4xf32>)
  tuner.minimize %losses#0 : tensor<4xf32>
}
"""


def draw(**shapes):
    random = np.random.default_rng(0)
    return {name: as_tensor(random.normal(size=shape)) for name, shape in shapes.items()}


def two_layers(rows):
    """The weights and the data for TWO_LAYERS, and its loss."""
    weights = draw(w1=(6, 8), w2=(8, 3), x=(rows, 6))
    data = {"x": weights.pop("x") / 4, "labels": np.arange(rows) % 3}

    def loss(w):
        return definitions.cross_entropy(np.tanh(data["x"] @ w["w1"]) @ w["w2"], data["labels"])

    return weights, data, loss


def test_a_short_program_trains_without_any_pass(tuner):
    weights, data, loss = two_layers(rows=4)
    assert_first_step(tuner.train_mlir(TWO_LAYERS, weights, data), loss, weights)


def test_a_short_program_takes_both_passes_without_options(tuner):
    weights, data, _ = two_layers(rows=4)
    exact = tuner.train_mlir(TWO_LAYERS, weights, data)
    mixed = tuner.train_mlir(TWO_LAYERS, weights, data, ["--amp-bf16", "--pipeline-split"], steps=9)
    assert mixed.ranks == 1
    assert mixed.losses[-1] < mixed.losses[0]
    for name in weights:
        # An error below the lower bound would mean that nothing ran in bf16.
        assert 1e-4 < relative_error(mixed.gradients[name], exact.gradients[name]) < 3e-2


@pytest.mark.parametrize("first_op_of_stage_one", ["tuner.tanh %h", "tuner.matmul %a, %w2"])
def test_annotations_set_the_stages(tuner, first_op_of_stage_one):
    text = TWO_LAYERS.replace(first_op_of_stage_one, first_op_of_stage_one + " {tuner.stage = 1}")
    weights, data, loss = two_layers(rows=8)
    result = tuner.train_mlir(text, weights, data, ["--pipeline-split"])
    assert result.ranks == 2
    assert_first_step(result, loss, weights)


def train_version_1(tuner, sample, weights, data):
    program = ROOT / "test/Formats/Inputs/v1" / sample
    return tuner.run(program, data, f"--weights={tuner.write_tensors(weights)}", steps=3)


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
def test_the_backward_pass_of_version_1_is_that_of_today(tuner, suffix):
    weights = draw(table=(5, 4), filter=(4, 2, 3), scale=4, bias=4, **{"norm/mean": 4})
    data = {"input ids": np.array([[0, 3, 1, 4], [2, 2, 0, 1]]), "labels": np.array([6, 1])}
    frozen = train_version_1(tuner, "differentiated" + suffix, weights, data)
    assert_same_training(frozen, train_version_1(tuner, "forward" + suffix, weights, data), 1e-4)


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
def test_the_plan_of_version_1_trains(tuner, suffix):
    weights, x = {"w": as_tensor([0.5, -1.25])}, as_tensor([0.25, -1.0, 0.75, 0.5])
    result = train_version_1(tuner, "plan" + suffix, weights, {"x": x})

    def loss(w):
        return np.exp(x.reshape(2, 2) * w["w"] ** 2).mean()

    assert_first_step(result, loss, weights)
    updated = {"w": weights["w"] - 0.125 * result.gradients["w"]}
    np.testing.assert_allclose(result.losses[1], loss(updated), rtol=1e-5)


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
def test_the_divided_program_of_version_1_trains(tuner, suffix):
    weights = draw(up=(3, 4), down=(4, 3), x=(16, 3))
    data = {"x": weights.pop("x") / 16, "labels": np.arange(16) % 4}
    result = train_version_1(tuner, "divided" + suffix, weights, data)

    def loss(w):
        layer = w["up"] @ w["down"]
        return definitions.cross_entropy(data["x"] @ layer @ layer @ w["up"], data["labels"])

    assert result.ranks == 8
    assert_first_step(result, loss, weights)


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
def test_the_plan_for_a_mesh_of_version_1_trains(tuner, suffix):
    # The gradients are exact in f16, in which they travel.
    weights, x = draw(w=4), as_tensor(np.arange(-4.0, 12).reshape(4, 4))
    result = train_version_1(tuner, "mesh_plan" + suffix, weights, {"x": x})

    def loss(w):
        return (x * w["w"]).mean()

    assert_first_step(result, loss, weights)
    gradient = result.gradients["w"]
    updated = {"w": weights["w"] - 0.125 * gradient / gradient.max()}
    np.testing.assert_allclose(result.losses[1], loss(updated), rtol=1e-5)


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
def test_the_plan_with_chunks_of_version_1_trains(tuner, suffix):
    weights = draw(a=(2, 2), b=(2, 2), x=(4, 2))
    x = weights.pop("x")
    result = train_version_1(tuner, "chunked_plan" + suffix, weights, {"x": x})
    assert_first_step(result, lambda w: (x @ w["a"] @ w["b"]).mean(), weights)


def test_the_samples_of_version_1_use_every_op_and_declaration(tuner):
    reference = (tuner.binaries.parent / "docs" / "dialect.md").read_text()
    ops = re.findall(r"^### `(tuner\.\w+)`", reference, re.MULTILINE)
    declarations = re.findall(
        r'Tuner_Declaration<"\w+", "(\w+)">', (ROOT / "td/tuner/IR/Declarations.td").read_text()
    )
    samples = "".join(each.read_text() for each in ROOT.glob("test/Formats/Inputs/v1/*.mlir"))
    assert ops
    assert declarations
    wanted = {*ops, *(f"#tuner.{name}" for name in declarations)}
    assert wanted <= set(re.findall(r"#?tuner\.\w+", samples))


# The derivative of each op, against finite differences.

INDICES = np.array([2, 0, 2])
MASK = np.array([[True, False, True, True], [False, True, True, False]])
CONSTANTS = {
    "ids": f"dense<{INDICES.tolist()}> : tensor<3xi64>",
    "labels": "dense<[2, -100, 0]> : tensor<3xi64>",
    "mask": f"dense<{str(MASK.tolist()).lower()}> : tensor<2x4xi1>",
    "key": "dense<[7, 0]> : tensor<2xi64>",
}


def spell(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"


class Case:
    """Ops whose operands %a, %b... are parameters of `shapes`, and whose result is %y.

    In `text`, A, B... stand for the operands' types, and Y for that of the result.
    """

    def __init__(self, text, definition, *shapes, positive=""):
        self.text = text
        self.definition = definition
        self.weights = draw(**dict(zip("abcde", shapes, strict=False)))
        for name in positive:
            self.weights[name] = np.abs(self.weights[name]) + 0.5
        # Each element of the result counts with a factor of its own.
        shape = definition(*self.weights.values()).shape
        self.factors = as_tensor(np.random.default_rng(1).uniform(0.5, 2, (1, *shape)))

    def loss(self, weights):
        return (self.definition(*weights.values()) * self.factors).mean()

    def train(self, tuner):
        types = {name.upper(): spell(each.shape) for name, each in self.weights.items()}
        types |= {"Y": spell(self.factors.shape[1:]), "R": spell(self.factors.shape)}
        lines = [
            *(f"tuner.parameter @{name} : {name.upper()}" for name in self.weights),
            "tuner.program @step(%factors: R) {",
            *(f"%{name} = tuner.read @{name} : {name.upper()}" for name in self.weights),
            *(f"%{name} = tuner.constant {value}" for name, value in CONSTANTS.items()),
            self.text,
            "%row = tuner.reshape %y : Y to R",
            "%losses = tuner.mul %row, %factors : R",
            "tuner.minimize %losses : R",
            "}",
        ]
        text = re.sub(r"\b[A-Z]\b", lambda letter: types[letter[0]], "\n".join(lines))
        return tuner.train_mlir(text, self.weights, {"factors": self.factors})


def unary(op, definition, **options):
    return Case(f"%y = tuner.{op} %a : Y", definition, (3, 5), **options)


def binary(op, definition, **options):
    return Case(f"%y = tuner.{op} %a, %b : Y", definition, (3, 5), (3, 5), **options)


def view(op, attributes, definition, shape=(2, 3, 4)):
    return Case(f"%y = tuner.{op} %a {attributes} : A to Y", definition, shape)


def matmul(flags, definition, *shapes):
    return Case(f"%y = tuner.matmul %a, %b {flags} : (A, B) -> Y", definition, *shapes)


def attention(*operands):
    query, key, value = (each.swapaxes(1, 2) for each in operands[:3])
    y = definitions.attention(query, key, value, operands[3], scale=0.5, is_causal=True)
    return y.swapaxes(1, 2)


# A name is the op's, and after a comma says what sets the case apart.
CASES = {
    "neg": unary("neg", np.negative),
    "abs": unary("abs", np.abs),
    "relu": unary("relu", lambda a: np.maximum(a, 0)),
    "tanh": unary("tanh", np.tanh),
    "sigmoid": unary("sigmoid", definitions.sigmoid),
    "exp": unary("exp", np.exp),
    "log": unary("log", np.log, positive="a"),
    "sqrt": unary("sqrt", np.sqrt, positive="a"),
    "erf": unary("erf", definitions.erf),
    "sin": unary("sin", np.sin),
    "cos": unary("cos", np.cos),
    "gelu": unary("gelu", definitions.gelu),
    "silu": unary("silu", lambda a: a * definitions.sigmoid(a)),
    "gelu, approximate": Case(
        "%y = tuner.gelu %a approximate : Y", lambda a: definitions.gelu(a, "tanh"), (3, 5)
    ),
    "floor": Case(
        "%0 = tuner.floor %a : Y  %y = tuner.mul %0, %a : Y", lambda a: np.floor(a) * a, (3, 5)
    ),
    "cast": Case(
        "%0 = tuner.cast %a : A to tensor<5xf64>  %y = tuner.cast %0 : tensor<5xf64> to Y",
        lambda a: a,
        (5,),
    ),
    "add": binary("add", np.add),
    "sub": binary("sub", np.subtract),
    "mul": binary("mul", np.multiply),
    "div": binary("div", np.divide, positive="b"),
    "pow": binary("pow", np.power, positive="a"),
    "max": binary("max", np.maximum),
    "min": binary("min", np.minimum),
    "select": Case(
        "%y = tuner.select %mask, %a, %b : Y", lambda a, b: np.where(MASK, a, b), (2, 4), (2, 4)
    ),
    "reshape": view("reshape", "", lambda a: a.reshape(4, 6)),
    "transpose": view("transpose", "[2, 0, 1]", lambda a: a.transpose(2, 0, 1)),
    "broadcast": view(
        "broadcast", "dims = [0, 2]", lambda a: np.broadcast_to(a[:, None], (3, 2, 4)), (3, 1)
    ),
    "slice": view("slice", "axis = 2 start = 1", lambda a: a[..., 1:3]),
    "reduce_sum": view("reduce_sum", "axes = [0, 2]", lambda a: a.sum((0, 2))),
    "reduce_max": view("reduce_max", "axes = [0, 2]", lambda a: a.max((0, 2))),
    # In a group of one rank. test_tensor_parallel.py has larger ones.
    "all_reduce": Case("%y = tuner.all_reduce %a over tensor : Y", lambda a: a, (3, 5)),
    "fan_out": Case("%y = tuner.fan_out %a over tensor : Y", lambda a: a, (3, 5)),
    "all_gather": view("all_gather", "over tensor axis = 1", lambda a: a),
    "reduce_scatter": view("reduce_scatter", "over tensor axis = 1", lambda a: a),
    "own_part": view("own_part", "over tensor axis = 1", lambda a: a),
    "softmax": view("softmax", "axis = 1", lambda a: definitions.softmax(a, 1)),
    "cumsum": Case("%y = tuner.cumsum %a axis = 0 : Y", lambda a: a.cumsum(0), (3, 5)),
    "cumsum, reverse": Case(
        "%y = tuner.cumsum %a axis = 1 reverse : Y",
        lambda a: definitions.cumsum(a, 1, reverse=1),
        (3, 5),
    ),
    "concat": Case(
        "%y = tuner.concat %a, %b, %a axis = 1 : (A, B, A) -> Y",
        lambda a, b: np.hstack([a, b, a]),
        *[(2, 3), (2, 1)],
    ),
    "gather": Case(
        "%y = tuner.gather %a, %ids axis = 1 : (A, tensor<3xi64>) -> Y",
        lambda a: a[:, INDICES],
        (2, 3, 4),
    ),
    "scatter_add": Case(
        "%y = tuner.scatter_add %a, %ids axis = 0 : (A, tensor<3xi64>) -> Y",
        lambda a: np.eye(4)[INDICES].T @ a,
        (3, 2),
    ),
    "matmul": matmul("", np.matmul, (2, 3, 4), (2, 4, 5)),
    "matmul, lhs transposed": matmul("transpose_lhs", lambda a, b: a.T @ b, (4, 3), (4, 5)),
    "matmul, rhs transposed": matmul("transpose_rhs", lambda a, b: a @ b.T, (2, 3, 4), (5, 4)),
    "matmul, both transposed": matmul(
        "transpose_lhs transpose_rhs", lambda a, b: a.T @ b.T, (4, 3), (5, 4)
    ),
    "matmul, rows with a bias": Case(
        "%y = tuner.matmul %a, %b bias %c : (A, B, C) -> Y",
        lambda a, b, c: a @ b + c,
        *[(2, 3, 4), (4, 5), (5,)],
    ),
    "convolution": Case(
        """%y = tuner.convolution %a, %b bias %c strides = [2, 1] dilations = [1, 2]
             pads = [1, 0], [0, 2] groups = 2 : (A, B, C) -> Y""",
        lambda *x: definitions.conv(*x, 2, strides=[2, 1], dilations=[1, 2], pads=[1, 0, 0, 2]),
        *[(2, 4, 5, 4), (6, 2, 3, 2), (6,)],
    ),
    "convolution_input_grad": Case(
        """%y = tuner.convolution_input_grad %a, %b strides = [2] dilations = [1]
             pads = [0], [0] groups = 1 : (A, B) -> Y""",
        lambda a, b: np.einsum("noi,ock->ncik", a, b).reshape(2, 3, 10),
        *[(2, 4, 5), (4, 3, 2)],
    ),
    "max_pool": Case(
        """%y = tuner.max_pool %a size = [3] strides = [2] dilations = [1] pads = [1], [0]
             : (A) -> Y""",
        lambda a: definitions.max_pool(a, [3], strides=[2], pads=[1, 0]),
        (2, 3, 7),
    ),
    "attention": Case(
        """%y, %lse = tuner.attention %a, %b, %c bias %d scale = 0.5 causal
             : (A, B, C, D) -> (Y, tensor<2x4x3xf32>)""",
        attention,
        *[(2, 3, 4, 2), (2, 5, 2, 2), (2, 5, 2, 3), (1, 4, 3, 5)],
    ),
    "layer_norm": Case(
        """%y, %mean, %var = tuner.layer_norm %a, %b bias %c epsilon = 0.1
             : (A, B, C) -> (Y, tensor<2x3xf32>, tensor<2x3xf32>)""",
        lambda *x: definitions.layer_norm(*x, epsilon=0.1),
        *[(2, 3, 4), (4,), (4,)],
    ),
    "rms_norm": Case(
        "%y, %ms = tuner.rms_norm %a, %b epsilon = 0.1 : (A, B) -> (Y, tensor<2x3xf32>)",
        lambda *x: definitions.rms_norm(*x, epsilon=0.1),
        *[(2, 3, 4), (4,)],
    ),
    "batch_norm": Case(
        "%y, %mean, %var = tuner.batch_norm %a, %b bias %c epsilon = 0.1 : (A, B, C) -> (Y, B, B)",
        lambda a, b, c: definitions.batch_norm(a, b, c, *definitions.batch_statistics(a), 0.1),
        *[(2, 3, 4), (3,), (3,)],
    ),
    "frozen_norm": Case(
        """%y = tuner.frozen_norm %a, %b bias %c mean %d variance %e epsilon = 0.1
             : (A, B, C, D, E) -> Y""",
        lambda *x: definitions.batch_norm(*x, 0.1),
        *[(2, 3, 4), (3,), (3,), (3,), (3,)],
        positive="e",
    ),
    "cross_entropy": Case(
        "%y, %lse = tuner.cross_entropy %a, %labels : (A, tensor<3xi64>) -> (Y, Y)",
        lambda a: definitions.cross_entropy(a, np.array([2, -100, 0]), None, "none", -100),
        (3, 5),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_derivative(tuner, name):
    case = CASES[name]
    assert_first_step(case.train(tuner), case.loss, case.weights)


def test_derivative_of_dropout(tuner):
    """The mask is read off the gradient. The loss then shows that forward drew the same one."""
    kept = np.ones((8, 8), bool)
    case = Case("%y = tuner.dropout %a, %key ratio = 0.25 : Y", lambda a: a * kept / 0.75, (8, 8))
    result = case.train(tuner)
    kept &= result.gradients["a"] != 0
    assert 0.5 < kept.mean() < 1
    assert_first_step(result, case.loss, case.weights)


def test_every_differentiable_op_has_a_case(tuner):
    reference = (tuner.binaries.parent / "docs" / "dialect.md").read_text()
    sections = re.split(r"^### `tuner\.(\w+)`", reference, flags=re.MULTILINE)[1:]
    differentiable = {
        op
        for op, section in zip(sections[::2], sections[1::2], strict=True)
        if re.search(r"^Interfaces: .*`DifferentiableOpInterface`", section, re.MULTILINE)
    }
    assert differentiable == {name.partition(",")[0] for name in CASES} | {"dropout"}
