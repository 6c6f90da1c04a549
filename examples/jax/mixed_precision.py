"""Gives a JAX transformer's training step mixed precision with tuner, and runs it again in JAX.

Needs `pip install jax`. It fails unless every contraction became bf16, and the gradients are as
close to those in f32 as a hand-written bf16 policy's.
"""

from __future__ import annotations

import argparse
import functools
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np

LAYERS, WIDTH, HEADS, VOCABULARY, ROWS, LENGTH = 2, 64, 4, 256, 4, 32

Array = Any
Weights = dict[str, Array]


def draw_weights(random: Any) -> Weights:
    shapes = {"embedding": (VOCABULARY, WIDTH), "positions": (LENGTH, WIDTH)}
    for layer in range(LAYERS):
        shapes |= {
            f"{layer}.qkv": (WIDTH, 3 * WIDTH),
            f"{layer}.out": (WIDTH, WIDTH),
            f"{layer}.up": (WIDTH, 4 * WIDTH),
            f"{layer}.down": (4 * WIDTH, WIDTH),
        }
    return {
        name: random.normal(0, WIDTH**-0.5, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def compute_loss(dtype: Any, weights: Weights, tokens: Array) -> Array:
    """With bf16 this is the usual policy: f32 weights, residuals, norms, softmax and loss."""

    def multiply(spelling: str, lhs: Array, rhs: Array) -> Array:
        return jnp.einsum(spelling, lhs.astype(dtype), rhs.astype(dtype))

    def project(x: Array, name: str) -> Array:
        return multiply("bsi,io->bso", x, weights[name])

    x = weights["embedding"][tokens[:, :-1]] + weights["positions"]
    for layer in range(LAYERS):
        heads = project(jax.nn.standardize(x), f"{layer}.qkv").reshape(ROWS, LENGTH, 3 * HEADS, -1)
        query, key, value = jnp.split(heads, 3, axis=2)
        scores = multiply("bshd,bthd->bhst", query, key).astype(jnp.float32)
        scores = jnp.where(jnp.tri(LENGTH, dtype=bool), scores * query.shape[-1] ** -0.5, -1e30)
        mixed = multiply("bhst,bthd->bshd", jax.nn.softmax(scores), value)
        x = x + project(mixed.reshape(x.shape), f"{layer}.out")
        x = x + project(jax.nn.gelu(project(jax.nn.standardize(x), f"{layer}.up")), f"{layer}.down")
    logits = multiply("bsi,vi->bsv", jax.nn.standardize(x), weights["embedding"])
    chances = jax.nn.log_softmax(logits.astype(jnp.float32))
    return -jnp.take_along_axis(chances, tokens[:, 1:, None], axis=-1).mean()


def train_step(dtype: Any, weights: Weights, tokens: Array) -> tuple[Array, Weights, Weights]:
    loss, gradients = jax.value_and_grad(compute_loss, argnums=1)(dtype, weights, tokens)
    return loss, gradients, jax.tree.map(lambda w, g: w - 0.1 * g, weights, gradients)


def rewrite(tuner_opt: Path, step: Callable[..., Any], *arguments: Any) -> tuple[str, Any]:
    """Returns the step in mixed precision as text, and what it gives for the arguments."""
    lowered = jax.jit(step, keep_unused=True).lower(*arguments)
    generic = lowered.compiler_ir("stablehlo").operation.get_asm(print_generic_op_form=True)
    command = [str(tuner_opt), "--allow-unregistered-dialect", "--amp-bf16=policy=stablehlo"]
    mixed = subprocess.run(command, input=generic, stdout=subprocess.PIPE, text=True, check=True)

    backend = jax.extend.backend.get_backend()
    executable = backend.compile_and_load(mixed.stdout, backend.devices()[:1])
    results = executable.execute([jax.device_put(each) for each in jax.tree.leaves(arguments)])
    return mixed.stdout, jax.tree.unflatten(jax.tree.structure(lowered.out_info), results)


def measure_error(gradients: Weights, exact: Weights) -> float:
    ours, theirs = (
        np.concatenate([np.ravel(each[name]) for name in exact]) for each in (gradients, exact)
    )
    return float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "build" / "bin"
    parser.add_argument("--bin", type=Path, default=default, help="the folder of tuner-opt")
    tuner_opt = parser.parse_args().bin / "tuner-opt"

    random = np.random.default_rng(0)
    arguments = draw_weights(random), random.integers(0, VOCABULARY, (ROWS, LENGTH + 1), np.int32)
    wide, narrow = (functools.partial(train_step, each) for each in (jnp.float32, jnp.bfloat16))
    exact = jax.jit(wide)(*arguments)
    by_hand = jax.jit(narrow)(*arguments)
    text, mixed = rewrite(tuner_opt, wide, *arguments)

    operands = re.findall(r'"stablehlo.dot_general".* : \(tensor<\S*x(\w+)>, ', text)
    ours, theirs = measure_error(mixed[1], exact[1]), measure_error(by_hand[1], exact[1])
    print(f"{operands.count('bf16')} of {len(operands)} contractions take bf16")
    print(f"loss: {exact[0]:.4f} in f32, {mixed[0]:.4f} with tuner, {by_hand[0]:.4f} by hand")
    print(f"gradient error: {ours:.2e} with tuner, {theirs:.2e} by hand")
    return 0 if set(operands) == {"bf16"} and ours <= theirs else 1


if __name__ == "__main__":
    sys.exit(main())
