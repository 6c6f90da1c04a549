#!/usr/bin/env python3
"""Writes the sorting example: an untrained transformer, its data and PyTorch's losses on it.

The model reads eight digits and a separator, and learns to write the digits in ascending order:

    input_ids   3 1 4 1 5 9 2 6 | 1 1 2 3 4 5 6
    labels      . . . . . . . . 1 1 2 3 4 5 6 9      (. is -100: not counted)

Needs torch, onnx, onnxscript and safetensors. The outputs are in the repository, so running the
example needs none of them.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import onnx
import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

DIGITS = 8
SEPARATOR = 10
VOCABULARY = 11
LENGTH = 2 * DIGITS
IGNORED = -100

WIDTH = 32
HEADS = 4
BLOCKS = 4

ROWS = 256
ROWS_PER_STEP = 16
STEPS = 20
LEARNING_RATE = 3e-3

# The one node annotation to keep: it says which module a node came from. The exporter's others
# are large, and its stack traces name files of the machine that ran it.
MODULE_PATH_KEY = "pkg.torch.onnx.name_scopes"


class Attention(nn.Module):
    """Causal self-attention."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            part.reshape(-1, LENGTH, HEADS, WIDTH // HEADS).transpose(1, 2)
            for part in self.qkv(x).chunk(3, dim=-1)
        )
        mixed = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        result: Tensor = self.out(mixed.transpose(1, 2).reshape(-1, LENGTH, WIDTH))
        return result


class Block(nn.Module):
    """Attention and an MLP, each normalised first and added to the residual stream."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.attention = Attention()
        self.mlp_norm = nn.LayerNorm(WIDTH)
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x))
        result: Tensor = x + self.down(functional.gelu(self.up(self.mlp_norm(x))))
        return result


class Sorter(nn.Module):
    """A GPT-style decoder with learned positions, whose head is its token embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.empty(LENGTH, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.norm = nn.LayerNorm(WIDTH)
        # Small embeddings keep the tied head's first guesses close to uniform.
        nn.init.normal_(self.tokens.weight, std=0.1)
        nn.init.normal_(self.positions, std=0.1)

    def forward(self, input_ids: Tensor) -> Tensor:
        x = self.blocks(self.tokens(input_ids) + self.positions)
        return functional.linear(self.norm(x), self.tokens.weight)


def make_rows() -> tuple[Tensor, Tensor]:
    """Random problems as input tokens and labels; a label is the token that should come next."""
    digits = torch.randint(10, (ROWS, DIGITS))
    answer = digits.sort().values
    input_ids = torch.cat([digits, torch.full((ROWS, 1), SEPARATOR), answer[:, :-1]], dim=1)
    labels = torch.cat([torch.full_like(digits, IGNORED), answer], dim=1)
    return input_ids, labels


def export(model: Sorter, input_ids: Tensor) -> onnx.ModelProto:
    """The model as ONNX. The exporter's optimiser is off: it folds and merges parameters."""
    program = torch.onnx.export(
        model,
        (input_ids,),
        input_names=["input_ids"],
        output_names=["logits"],
        dynamic_shapes=({0: "batch"},),
        dynamo=True,
        optimize=False,
        verbose=False,
    )
    if program is None:
        raise RuntimeError("the exporter returned no program")
    proto: onnx.ModelProto = program.model_proto
    for node in proto.graph.node:
        kept = [entry.value for entry in node.metadata_props if entry.key == MODULE_PATH_KEY]
        node.ClearField("doc_string")
        node.ClearField("metadata_props")
        for value in kept:
            node.metadata_props.add(key=MODULE_PATH_KEY, value=value)
    onnx.checker.check_model(proto)
    return proto


def train(model: Sorter, input_ids: Tensor, labels: Tensor, steps: int) -> list[float]:
    """Trains on the rows in order, wrapping round. Entry i is the loss before update i."""
    optimizer = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE)
    losses = []
    for step in range(steps):
        rows = (step * ROWS_PER_STEP + torch.arange(ROWS_PER_STEP)) % len(input_ids)
        logits = model(input_ids[rows])
        loss = functional.cross_entropy(
            logits.flatten(0, 1), labels[rows].flatten(), ignore_index=IGNORED
        )
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    ).parse_args()
    folder = Path(__file__).resolve().parent
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = Sorter().eval()
    input_ids, labels = make_rows()

    onnx.save(export(model, input_ids[:ROWS_PER_STEP]), folder / "model.onnx")
    (folder / "data.safetensors").write_bytes(save({"input_ids": input_ids, "labels": labels}))

    losses = train(model, input_ids, labels, STEPS)
    record = {
        "torch_version": torch.__version__,
        "precision": "f32",
        "optimizer": "AdamW, with PyTorch's defaults but for the learning rate",
        "learning_rate": LEARNING_RATE,
        "rows_per_step": ROWS_PER_STEP,
        "row_order": "as in data.safetensors, wrapping round",
        "loss_definition": "mean cross entropy of the counted labels; entry i is before update i",
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "loss": losses,
    }
    (folder / "pytorch_losses.json").write_text(json.dumps(record, indent=2) + "\n")
    print(f"loss {losses[0]:.3f} at first, {losses[-1]:.3f} at step {STEPS}")


if __name__ == "__main__":
    main()
