"""Trains a workload in PyTorch or JAX, in a process of its own, for step_time.py.

For each line on standard input it makes that many steps from the initial weights, and answers with
a line of JSON.
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import LEARNING_RATE

# Starts from the initial weights. Each item is a step, and gives its loss.
Run = Callable[[], Iterator[float]]


def prepare_pytorch(options: argparse.Namespace) -> Run:
    import torch
    from safetensors.torch import load_file
    from workloads import Classifier

    torch.set_num_threads(options.threads)
    model, batch = Classifier(options.model), load_file(options.data)

    def compute_loss() -> torch.Tensor:
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=options.precision == "bf16"):
            logits = model(batch["inputs"]).flatten(0, -2)
            return torch.nn.functional.cross_entropy(logits, batch["labels"].flatten())

    forward = torch.compile(compute_loss) if options.peer == "compile" else compute_loss

    def run() -> Iterator[float]:
        model.net.load_state_dict(load_file(options.weights), strict=False)
        optimizer = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE, fused=True)

        def step() -> float:
            loss = forward()
            torch.autograd.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
            return float(loss.item())

        return iter(step, None)

    return run


def prepare_jax(options: argparse.Namespace) -> Run:
    import jax
    from jax_models import make_step
    from safetensors.numpy import load_file

    step = make_step(options.model, "bfloat16" if options.precision == "bf16" else "float32")
    batch = jax.device_put(load_file(options.data))

    def run() -> Iterator[float]:
        weights = jax.device_put(load_file(options.weights))
        means, squares = (jax.tree.map(jax.numpy.zeros_like, weights) for _ in range(2))
        state = weights, means, squares
        for number in range(1, sys.maxsize):
            state, loss = jax.block_until_ready(
                step(state, number, batch["inputs"], batch["labels"])
            )
            yield float(loss)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["eager", "compile", "jax"])
    parser.add_argument("model")
    parser.add_argument("precision", choices=["f32", "bf16"])
    parser.add_argument("weights", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("threads", type=int)
    options = parser.parse_args()
    run = (prepare_jax if options.peer == "jax" else prepare_pytorch)(options)
    for line in sys.stdin:
        steps, losses, seconds = run(), [], []
        for _ in range(int(line)):
            began = time.perf_counter()
            losses.append(next(steps))
            seconds.append(time.perf_counter() - began)
        del steps
        print(json.dumps([losses, seconds]), flush=True)


if __name__ == "__main__":
    main()
