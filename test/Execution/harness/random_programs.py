"""Seeded random programs of views, reductions, contractions and shared values."""

import numpy as np

from .graph import as_tensor
from .programs import spell

SIZES = (1, 2, 3, 8, 17, 40)
MOST_ELEMENTS = 20_000


class RandomProgram:
    """Builds the text of a program and, beside it, a NumPy function for each value."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.input_shape = (2, *self.random.choice(SIZES[1:], 2).tolist())
        self.shapes = {"%x": self.input_shape}
        self.steps, self.lines, self.weights, self.unused = [], [], {}, {"%x"}
        self.product(self.product("%x"))
        rules = [self.unary, self.binary, self.binary, self.transpose, self.reshape, self.slice]
        rules += [self.concat, self.reduce, self.normalize, self.repeat, self.product]
        for _ in range(25):
            self.pick(rules)(self.pick(list(self.shapes)[-6:]))
        self.losses = self.collect()

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def emit(self, text, shape, function, *operands):
        name = f"%v{len(self.steps)}"
        self.lines.append(f"{name} = tuner.{text}")
        self.steps.append((name, function, operands))
        self.shapes[name] = tuple(shape)
        self.unused = self.unused - set(operands) | {name}
        return name

    def convert(self, text, x, shape, function):
        types = f"{spell(self.shapes[x])} to {spell(shape)}"
        return self.emit(f"{text} : {types}", shape, function, x)

    def weight(self, shape):
        """A new parameter or, now and then, a tied one."""
        tied = [name for name, values in self.weights.items() if values.shape == tuple(shape)]
        name = self.pick([*tied, f"w{len(self.weights)}"])
        self.weights.setdefault(name, as_tensor(self.random.normal(size=shape) / 2))
        return self.emit(f"read @{name} : {spell(shape)}", shape, lambda values: values, name)

    def unary(self, x):
        op, function = self.pick([("tanh", np.tanh), ("sin", np.sin), ("neg", np.negative)])
        return self.emit(f"{op} {x} : {spell(self.shapes[x])}", self.shapes[x], function, x)

    def binary(self, x, y=None, op=None):
        shape = self.shapes[x]
        alike = [name for name, other in self.shapes.items() if other == shape and name != x]
        y = y or self.pick([*alike, None]) or self.weight(shape)
        op = op or self.pick(["add", "sub", "mul"])
        function = {"add": np.add, "sub": np.subtract, "mul": np.multiply}[op]
        return self.emit(f"{op} {x}, {y} : {spell(shape)}", shape, function, x, y)

    def transpose(self, x):
        order = self.random.permutation(len(self.shapes[x])).tolist()
        shape = [self.shapes[x][axis] for axis in order]
        return self.convert(f"transpose {x} {order}", x, shape, lambda v: v.transpose(order))

    def reshape(self, x, shape=None):
        if shape is None:
            count = int(np.prod(self.shapes[x]))
            first = self.pick([size for size in SIZES if count % size == 0])
            shape = self.pick([(first, count // first), (count // first, 1, first)])
        return self.convert(f"reshape {x}", x, shape, lambda v: v.reshape(shape))

    def slice(self, x):
        shape = list(self.shapes[x])
        axis = self.pick(range(len(shape)))
        start = self.pick(range(shape[axis]))
        shape[axis] = self.pick(range(1, shape[axis] - start + 1))
        taken = range(start, start + shape[axis])
        text = f"slice {x} axis = {axis} start = {start}"
        return self.convert(text, x, shape, lambda v: v.take(taken, axis))

    def concat(self, x):
        shape, y = list(self.shapes[x]), self.unary(x)
        axis = self.pick(range(len(shape)))
        if np.prod(shape) < MOST_ELEMENTS:
            part = spell(shape)
            shape[axis] *= 2
            text = f"concat {x}, {y} axis = {axis} : ({part}, {part}) -> {spell(shape)}"
            self.emit(text, shape, lambda *parts: np.concatenate(parts, axis), x, y)

    def reduce(self, x):
        """Returns the reduction over some axes, and the axes that are left."""
        rank = len(self.shapes[x])
        kept = sorted(self.random.permutation(rank)[: self.pick(range(1, max(rank, 2)))].tolist())
        axes = [axis for axis in range(rank) if axis not in kept]
        op, function = self.pick([("reduce_sum", np.sum), ("reduce_max", np.max)])
        shape = [self.shapes[x][axis] for axis in kept]
        reduced = self.convert(f"{op} {x} axes = {axes}", x, shape, lambda v: function(v, (*axes,)))
        return self.scale(reduced, 1 / np.prod([self.shapes[x][axis] for axis in axes])), kept

    def scale(self, x, factor):
        shape, factor = self.shapes[x], float(np.float32(factor))
        text = f"constant dense<{factor:.9e}> : {spell(shape)}"
        return self.binary(x, self.emit(text, shape, lambda: np.full(shape, factor)), "mul")

    def broadcast(self, x, shape, dims):
        new = [axis for axis in range(len(shape)) if axis not in dims]

        def function(values):
            return np.broadcast_to(np.expand_dims(values, new), shape)

        return self.convert(f"broadcast {x} dims = {dims}", x, shape, function)

    def normalize(self, x):
        reduced, kept = self.reduce(x)
        return self.binary(x, self.broadcast(self.unary(reduced), self.shapes[x], kept))

    def repeat(self, x):
        axis = self.pick(range(len(self.shapes[x])))
        bias = self.weight([self.shapes[x][axis]])
        return self.binary(x, self.broadcast(bias, self.shapes[x], [axis]))

    def product(self, x):
        if len(self.shapes[x]) < 2 or self.shapes[x][-1] > max(SIZES):
            return x
        *rows, depth = self.shapes[x]
        w = self.weight([depth, self.pick([depth, 3])])
        shape = [*rows, self.shapes[w][1]]
        types = f"({spell(self.shapes[x])}, {spell(self.shapes[w])}) -> {spell(shape)}"
        return self.scale(self.emit(f"matmul {x}, {w} : {types}", shape, np.matmul, x, w), 0.5)

    def collect(self):
        """Joins the squares of all values that nothing uses."""
        parts = [
            self.reshape(self.binary(x, x, "mul"), [int(np.prod(self.shapes[x]))])
            for x in sorted(self.unused)
        ]
        shape = [sum(self.shapes[part][0] for part in parts)]
        types = ", ".join(spell(self.shapes[part]) for part in parts)
        text = f"concat {', '.join(parts)} axis = 0 : ({types}) -> {spell(shape)}"
        return self.emit(text, shape, lambda *values: np.concatenate(values), *parts)

    def text(self):
        lines = [f"tuner.parameter @{name} : {spell(w.shape)}" for name, w in self.weights.items()]
        lines += [f"tuner.program @step(%x: {spell(self.input_shape)}) {{", *self.lines]
        lines += [f"tuner.minimize {self.losses} : {spell(self.shapes[self.losses])}", "}"]
        return "\n".join(lines)

    def loss(self, weights, x):
        values = {**weights, "%x": x}
        for name, function, operands in self.steps:
            values[name] = function(*(values[operand] for operand in operands))
        return values[self.losses].mean()
