"""Checks a few ONNX nodes against a NumPy function: values, shapes and gradients.

A case has operands of any shape. It is wrapped in a model of one row, whose output is all of the
case's results and their shapes, flattened, plus a parameter of zeros. Under mean squared error the
gradient of that parameter reveals every element of the forward result.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

from . import oracle
from .graph import FLOAT, Graph, as_tensor


@dataclass
class Operand:
    """`draw` makes the values from a random generator; `kind` says how the graph gets them."""

    kind: str
    draw: Callable


def _floats(kind, shape, scale=1.0, within=None):
    if within:
        return Operand(kind, lambda rng: rng.uniform(*within, shape))
    return Operand(kind, lambda rng: rng.normal(0, scale, shape))


def weight(*shape, **spread):
    """A trainable initializer: normal with `scale`, or uniform `within` a range."""
    return _floats("weight", shape, **spread)


def activation(*shape, **spread):
    """A weight times an input of one: it has a gradient, and depends on the data."""
    return _floats("activation", shape, **spread)


def statistic(*shape, **spread):
    """An initializer that must not train."""
    return _floats("statistic", shape, **spread)


def fed(values):
    """Run-time data with the given values."""
    return Operand("fed", lambda _: values)


def fed_floats(*shape, **spread):
    return _floats("fed", shape, **spread)


def fed_integers(low, high, *shape, dtype=np.int64):
    return Operand("fed", lambda rng: rng.integers(low, high, shape).astype(dtype))


def fed_booleans(*shape):
    return Operand("fed", lambda rng: rng.random(shape) < 0.6)


@dataclass
class Case:
    """`build(graph, *names)` and `reference(*arrays)` each give one result or a list of them.

    An operand that is no Operand is a constant, which both receive as it is.
    """

    operands: list
    build: Callable
    reference: Callable
    opset: int = 20


def node(op, operands, reference, opset=20, outputs=1, **attributes):
    """A case of one node."""

    def build(graph, *names):
        return graph.node(op, *names, outputs=outputs, **attributes)

    return Case(operands, build, reference, opset)


def specified(op, operands, definition, opset=20, outputs=1, **attributes):
    """A case of one node, whose reference takes the node's attributes as keywords."""

    def reference(*arrays):
        return definition(*arrays, **attributes)

    return node(op, operands, reference, opset, outputs, **attributes)


def each_case(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases.keys())


def _as_list(results):
    return results if isinstance(results, list) else [results]


def _declare(graph, name, operand, rng):
    if not isinstance(operand, Operand):
        return operand
    values = as_tensor(operand.draw(rng))
    if operand.kind == "fed":
        return graph.Squeeze(graph.input(name, values[None]), [0])
    graph.weight(name, values)
    if operand.kind != "activation":
        return name
    if "one" not in graph.data:
        graph.input("one", [1.0])
    return graph.Mul(name, "one")


def _flatten_nodes(graph, results, expected):
    pieces = []
    for result, like in zip(results, expected, strict=True):
        value = result if like.ndim else graph.Unsqueeze(result, [0])
        floats = value if like.dtype.kind == "f" else graph.Cast(value, to=FLOAT)
        pieces += [graph.Reshape(floats, [-1]), graph.Cast(graph.Shape(value), to=FLOAT)]
    return graph.Unsqueeze(graph.Concat(*pieces, axis=0), [0])


def _flatten_arrays(results):
    pieces = [piece for result in results for piece in (result.ravel(), result.shape or (1,))]
    return np.concatenate(pieces).astype(np.float64)


def check(tuner, case):
    rng = np.random.default_rng(0)
    graph = Graph(case.opset)
    operands = {f"operand{index}": operand for index, operand in enumerate(case.operands)}
    names = [_declare(graph, name, operand, rng) for name, operand in operands.items()]
    rows = oracle.widen({name: values[0] for name, values in graph.data.items()})

    def reference(weights):
        known = {**operands, **rows, **weights}
        results = case.reference(*(known[name] for name in operands))
        return [np.asarray(result) for result in _as_list(results)]

    results = reference(oracle.widen(graph.weights))
    expected = _flatten_arrays(results)
    output = _flatten_nodes(graph, _as_list(case.build(graph, *names)), results)
    probe = graph.weight("probe", np.zeros(expected.size))
    graph.output(graph.Add(output, probe), ["batch", expected.size])
    graph.labels([expected + rng.normal(size=expected.size)])
    labels = graph.data["labels"][0].astype(np.float64)

    result = tuner.train(graph)

    forward = labels + result.gradients.pop(probe) * (expected.size / 2)
    np.testing.assert_allclose(
        forward, expected, rtol=1e-4, atol=5e-5, equal_nan=False, err_msg="forward result"
    )

    def loss(weights):
        return np.mean((_flatten_arrays(reference(weights)) - labels) ** 2)

    weights = {name: values for name, values in graph.weights.items() if name != probe}
    frozen = [name for name in weights if operands[name].kind == "statistic"]
    oracle.assert_first_step(result, loss, weights, frozen)
