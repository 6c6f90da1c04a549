"""The methods of training, in float64 NumPy, on a perceptron whose gradient is written out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import oracle


def loss_and_gradients(weights, data):
    """Of `networks.perceptron`."""
    layers, inputs = range(len(weights) // 2), [data["features"]]
    for n in layers:
        inputs.append(np.tanh(inputs[n] @ weights[f"layer{n}.weight"] + weights[f"layer{n}.bias"]))
    error = inputs[-1] - data["labels"]
    gradients, slope = {}, 2 * error / error.size
    for n in reversed(layers):
        slope = slope * (1 - inputs[n + 1] ** 2)
        gradients[f"layer{n}.weight"] = inputs[n].T @ slope
        gradients[f"layer{n}.bias"] = slope.sum(0)
        slope = slope @ weights[f"layer{n}.weight"].T
    return np.mean(error**2), gradients


def sgd(momentum=0.0, decay=0.0):
    def update(_name, weight, gradient, state, _step, lr):
        state["velocity"] = momentum * state.get("velocity", 0) + gradient + decay * weight
        return weight - lr * state["velocity"]

    return update


def _adam_direction(gradient, state, step):
    state["mean"] = 0.9 * state.get("mean", 0) + 0.1 * gradient
    state["square"] = 0.999 * state.get("square", 0) + 0.001 * gradient**2
    return state["mean"] / (1 - 0.9**step) / (np.sqrt(state["square"] / (1 - 0.999**step)) + 1e-8)


def adam(decay=0.0, decoupled_decay=0.0):
    def update(_name, weight, gradient, state, step, lr):
        direction = _adam_direction(gradient + decay * weight, state, step)
        return weight * (1 - lr * decoupled_decay) - lr * direction

    return update


def lars(coefficient=0.001, decay=0.0005, epsilon=0.0, exclude=()):
    def update(name, weight, gradient, state, _step, lr):
        own_decay = 0 if name.endswith(exclude) else decay
        size, slope = np.linalg.norm(weight), np.linalg.norm(gradient)
        if min(own_decay, size, slope) > 0:
            lr *= coefficient * size / (slope + own_decay * size + epsilon)
        state["velocity"] = 0.9 * state.get("velocity", 0) + lr * (gradient + own_decay * weight)
        return weight - state["velocity"]

    return update


def lamb(decay=0.01, exclude=()):
    def update(name, weight, gradient, state, step, lr):
        change = _adam_direction(gradient, state, step)
        change += (0 if name.endswith(exclude) else decay) * weight
        size, length = np.linalg.norm(weight), np.linalg.norm(change)
        return weight - lr * (size / length if min(size, length) > 0 else 1) * change

    return update


def schedule(warmup=0, decay="constant", total=0, final=0.0):
    """The factor of the learning rate, as a function of the update's number."""

    def factor(step):
        if step <= warmup:
            return step / warmup
        if decay in ("constant", "inverse-sqrt"):
            return 1 if decay == "constant" else max(math.sqrt(warmup / step), final)
        done = min((step - warmup) / (total - warmup), 1)
        left = 1 - done if decay == "linear" else (1 + math.cos(math.pi * done)) / 2
        return final + (1 - final) * left

    return factor


def clip(gradients, limit):
    norm = math.sqrt(sum(np.sum(each**2) for each in gradients.values()))
    return {name: each * min(1, limit / (norm + 1e-6)) for name, each in gradients.items()}


def to_half(values):
    return values.astype(np.float16).astype(np.float64)


@dataclass
class LocalSGD:
    steps: int
    begin: int = 1
    adaptive: bool = False

    def start(self):
        """Gives a function that says after each update whether the replicas average."""
        interval, last, first = self.steps, 0, None

        def is_due(step, loss, lr):
            nonlocal interval, last, first
            first = first or loss / lr
            if step > self.begin and step - last < interval:
                return False
            if self.adaptive and step > self.begin:
                interval = min(max(math.ceil(math.sqrt(self.steps * loss / lr / first)), 1), 16)
            last = step
            return True

        return is_due


@dataclass
class Compression:
    """Deep gradient compression, with a momentum of 0.9."""

    sparsities: tuple = (0.999,)
    begin: int = 0
    rampup: int = 1
    min_elements: int = 16384
    decay: float = 0.0

    def send(self, gradient, state, step):
        state["velocity"] = 0.9 * state.get("velocity", 0) + gradient
        if step <= self.begin:
            return state["velocity"]
        state["residual"] = state.get("residual", 0) + state["velocity"]
        level = (step - 1 - self.begin) * len(self.sparsities) // self.rampup
        count = round((1 - self.sparsities[min(level, len(self.sparsities) - 1)]) * gradient.size)
        magnitudes = np.abs(state["residual"])
        largest = magnitudes >= np.sort(magnitudes, None)[-max(count, 1)]
        sent = state["residual"] * largest
        state.update(velocity=state["velocity"] * ~largest, residual=state["residual"] - sent)
        return sent


@dataclass
class Training:
    """Each step takes the next `rows`, which the replicas share evenly."""

    update: Callable
    lr: float
    rows: int
    replicas: int = 1
    factor: Callable | None = None
    gradient_factor: float = 1
    clip_norm: float | None = None
    as_half: bool = False
    local: LocalSGD | None = None
    compression: Compression | None = None

    def run(self, graph, steps):
        """Gives the losses, and the mean of the replicas' final weights."""
        data, losses = oracle.widen(graph.data), []
        weights = [oracle.widen(graph.weights) for _ in range(self.replicas)]
        states = [{name: {} for name in own} for own in weights]
        is_due = self.local and self.local.start()
        for step in range(1, steps + 1):
            rows = np.arange((step - 1) * self.rows, step * self.rows) % len(data["labels"])
            parts = [{k: v[own] for k, v in data.items()} for own in np.split(rows, self.replicas)]
            own_losses, gradients = zip(*map(loss_and_gradients, weights, parts), strict=True)
            losses.append(np.mean(own_losses))
            lr = self.lr * (self.factor(step) if self.factor else 1)
            weights = self._update(weights, gradients, states, step, lr)
            if is_due and is_due(step, losses[-1], lr):
                weights = [_mean(weights)] * self.replicas
        return losses, _mean(weights)

    def _update(self, weights, gradients, states, step, lr):
        compressed = self._compress(weights[0], gradients, states, step, lr)
        if not self.local:
            travel = to_half if self.as_half else np.asarray
            share = self.gradient_factor / self.replicas
            total = {k: travel(sum(travel(g[k] * share) for g in gradients)) for k in weights[0]}
            gradients = [total] * self.replicas
        if self.clip_norm:
            gradients = [clip(own, self.clip_norm) for own in gradients]
        return [
            {k: self.update(k, w[k], g[k], s[k], step, lr) for k in w.keys() - compressed.keys()}
            | compressed
            for w, g, s in zip(weights, gradients, states, strict=True)
        ]

    def _compress(self, weights, gradients, states, step, lr):
        """The new values of the weights that are large enough."""
        method, updated = self.compression, {}
        for name, weight in weights.items():
            if method and weight.size >= method.min_elements:
                shares = [(g[name] + method.decay * weight) / self.replicas for g in gradients]
                sent = map(method.send, shares, (s[name] for s in states), [step] * self.replicas)
                updated[name] = weight - lr * sum(sent)
        return updated


def _mean(weights):
    return {name: np.mean([own[name] for own in weights], 0) for name in weights[0]}


def distance(weights, expected, initial):
    """How far apart two sets of weights are, over how far the second has moved."""

    def moves(final):
        return np.concatenate([np.ravel(final[name] - initial[name]) for name in initial])

    return oracle.relative_error(moves(weights), moves(expected))


def assert_trains_as(result, training, graph, tolerance=oracle.TOLERANCE):
    losses, weights = training.run(graph, len(result.losses))
    np.testing.assert_allclose(result.losses, losses, rtol=tolerance)
    assert distance(result.state, weights, graph.weights) < tolerance
