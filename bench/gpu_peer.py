"""Trains the GPT-2 of graphs.py in PyTorch under bf16 autocast, for gpu_run.py.

It uses PyTorch's fused attention and fused AdamW, and compiles the loss with the model. Like tuner,
each step takes its rows from the host and waits for its loss. Prints the losses and times as JSON.
"""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from harness import LEARNING_RATE
from torch import Tensor
from torch.nn import functional


def compute_loss(weights: dict[str, Tensor], tokens: Tensor, labels: Tensor, heads: int) -> Tensor:
    def linear(name: str, x: Tensor) -> Tensor:
        return functional.linear(x, weights[f"{name}.weight"].T, weights[f"{name}.bias"])

    def normalize(name: str, x: Tensor) -> Tensor:
        scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return functional.layer_norm(x, x.shape[-1:], scale, shift)

    with torch.autocast(tokens.device.type, dtype=torch.bfloat16):
        x = functional.embedding(tokens, weights["wte.weight"]) + weights["wpe.weight"]
        for layer in range(sum(name.endswith("ln_1.weight") for name in weights)):
            block = f"h.{layer}"
            fused = linear(f"{block}.attn.c_attn", normalize(f"{block}.ln_1", x))
            query, key, value = fused.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
            x = x + linear(f"{block}.attn.c_proj", mixed.transpose(1, 2).flatten(2))
            up = linear(f"{block}.mlp.c_fc", normalize(f"{block}.ln_2", x))
            x = x + linear(f"{block}.mlp.c_proj", functional.gelu(up, approximate="tanh"))
        logits = functional.linear(normalize("ln_f", x), weights["wte.weight"])
        return functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["eager", "compile", "compile-graphs"])
    parser.add_argument("weights", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", type=int)
    parser.add_argument("heads", type=int)
    parser.add_argument("device", type=torch.device)
    options = parser.parse_args()
    weights: dict[str, Tensor] = {
        name: torch.nn.Parameter(torch.from_numpy(values).to(options.device))
        for name, values in np.load(options.weights).items()
    }
    data = np.load(options.data)
    batches = (torch.from_numpy(data[name]).split(options.rows) for name in ("input_ids", "labels"))
    optimizer = torch.optim.AdamW(weights.values(), lr=LEARNING_RATE, fused=True)
    mode = "reduce-overhead" if options.peer == "compile-graphs" else None
    forward = compute_loss if options.peer == "eager" else torch.compile(compute_loss, mode=mode)

    losses, seconds = [], []
    for tokens, labels in zip(*batches, strict=True):
        began = time.perf_counter()
        torch.compiler.cudagraph_mark_step_begin()
        loss = forward(weights, tokens.to(options.device), labels.to(options.device), options.heads)
        torch.autograd.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        seconds.append(time.perf_counter() - began)
    print(json.dumps([losses, seconds]))


if __name__ == "__main__":
    main()
