"""A short way to write programs in the dialect, which no importer raises or simplifies."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from . import tensor_files
from .graph import as_tensor


def spell(shape, element="f32"):
    return "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"


@dataclass
class Value:
    name: str
    shape: tuple
    element: str = "f32"

    def __str__(self):
        return self.name

    @property
    def type(self):
        return spell(self.shape, self.element)


class Program:
    """Each pointwise op is a method, and a number is a constant: `p.tanh(p.mul(x, 0.5))`."""

    def __init__(self, optimizer="sgd, lr = 0.0", seed=0):
        self.optimizer = optimizer
        self.random = np.random.default_rng(seed)
        self.weights, self.data = {}, {}
        self._parameters, self._inputs, self._lines = [], [], []

    def __getattr__(self, op):
        return partial(self.pointwise, op)

    def emit(self, text, shape, element="f32", results=1):
        """Appends an op, in whose text `$` is the first result's type. Gives that result."""
        name = f"%v{len(self._lines)}"
        defined = name if results == 1 else f"{name}:{results}"
        self._lines.append(f"{defined} = tuner.{text.replace('$', spell(shape, element))}")
        return Value(name if results == 1 else f"{name}#0", tuple(shape), element)

    def input(self, name, values, rows=None):
        """Declares an input with `rows` in a micro-batch, by default all of them."""
        values = self.data[name] = as_tensor(values)
        element = {"f": "f32", "i": "i64", "b": "i1"}[values.dtype.kind]
        value = Value(f"%{name}", (rows or len(values), *values.shape[1:]), element)
        self._inputs.append(f"{value}: {value.type}")
        return value

    def weight(self, name, values, frozen=False):
        shape = np.shape(values)
        self.weights[name] = as_tensor(values)
        self._parameters.append(f"tuner.parameter @{name}{' frozen' * frozen} : {spell(shape)}")
        return self.emit(f"read @{name} : $", shape)

    def assign(self, name, value):
        self._lines.append(f"tuner.assign @{name}, {value} : {value.type}")

    def constant(self, values, shape):
        content = np.asarray(values, "<f4").tobytes().hex()
        return self.emit(f'constant dense<"0x{content}"> : $', shape)

    def pointwise(self, op, *operands):
        like = [each for each in operands if isinstance(each, Value)][-1]
        names = [x if isinstance(x, Value) else self.constant(x, like.shape) for x in operands]
        return self.emit(f"{op} {', '.join(map(str, names))} : $", like.shape, like.element)

    def compare(self, predicate, x, y):
        return self.emit(f"compare {predicate} {x}, {y} : {x.type}", x.shape, "i1")

    def cast(self, x, element):
        return self.emit(f"cast {x} : {x.type} to $", x.shape, element)

    def round(self, x, element):
        return self.cast(self.cast(x, element), "f32")

    def view(self, op, x, attributes, shape):
        return self.emit(f"{op} {x} {attributes} : {x.type} to $", shape, x.element)

    def reduce(self, op, x):
        """Reduces each row of a matrix, and repeats the result along that row."""
        reduced = self.view(f"reduce_{op}", x, "axes = [1]", x.shape[:1])
        return self.view("broadcast", reduced, "dims = [0]", x.shape)

    def softmax(self, x):
        return self.view("softmax", x, "axis = 1", x.shape)

    def matmul(self, x, w, bias=None, stage=None):
        operands = f"{x}, {w}" + (f" bias {bias}" if bias else "")
        operands += "" if stage is None else f" {{tuner.stage = {stage}}}"
        types = ", ".join(each.type for each in (x, w, bias) if each)
        return self.emit(f"matmul {operands} : ({types}) -> $", (*x.shape[:-1], w.shape[1]))

    def linear(self, x, name, width=8, frozen=False, stage=None):
        """Multiplies by a new random matrix, which keeps the magnitude of `x`."""
        values = self.random.normal(0, x.shape[-1] ** -0.5, (x.shape[-1], width))
        return self.matmul(x, self.weight(name, values, frozen), stage=stage)

    def minimize(self, losses):
        self._lines.append(f"tuner.minimize {losses} : {losses.type}")
        return self

    def minimize_squares(self, y):
        return self.minimize(self.mul(y, y))

    def text(self):
        header = f"tuner.program @step({', '.join(self._inputs)}) optimizer <{self.optimizer}> {{"
        return "\n".join([*self._parameters, header, *self._lines, "}"])

    def save(self, tuner):
        return tuner.write(".mlir", self.text().encode())

    def train(self, tuner, *passes, flags=(), steps=1):
        return tuner.train_mlir(self.text(), self.weights, self.data, passes, flags, steps)

    def file_flags(self, tuner):
        """The flags that give tuner-run the weights and the data."""
        weights, data = tuner.write_tensors(self.weights), tuner.write_tensors(self.data)
        return [f"--weights={weights}", f"--data={data}"]

    def final_state(self, tuner, *passes, steps=1):
        """What --save-state writes after `steps`, of which all may be skipped."""
        program, state = tuner.transform(self.save(tuner), *passes), tuner.path(".safetensors")
        flags = [f"--steps={steps}", "--no-shuffle", f"--save-state={state}"]
        tuner.call("tuner-run", program, *self.file_flags(tuner), *flags)
        return tensor_files.decode(state.read_bytes())
