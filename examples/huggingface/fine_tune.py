"""Exports a pretrained model, fine-tunes it with tuner, and checks that against PyTorch.

Then onnxruntime runs the result. Needs `pip install torch transformers onnxscript onnxruntime`.
"""

from __future__ import annotations

import argparse
import copy
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import transformers

ROWS, STEPS, LENGTH, RATE, TOLERANCE = 4, 4, 32, 2e-5, 2e-3

Rows = dict[str, Any]


class Logits(torch.nn.Module):
    """An export needs a model that returns a tensor."""

    def __init__(self, model: Any, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: Any) -> Any:
        return self.model(**dict(zip(self.names, inputs, strict=True))).logits


def load(task: str, name: str) -> tuple[Any, Rows]:
    """A model, with dropout off since the two would draw different masks, and random rows."""
    random, rows = np.random.default_rng(0), ROWS * STEPS
    tokens = random.integers(1000, 5000, (rows, LENGTH))
    if task == "images":
        model = transformers.AutoModelForImageClassification.from_pretrained(name).train()
        pixels = random.standard_normal((rows, 3, 224, 224), np.float32)
        return model, {"pixel_values": pixels, "labels": random.integers(0, 1000, rows)}
    if task == "language":
        model = transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False)
        return model.eval(), {"input_ids": tokens, "labels": tokens}
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()
    mask = (np.arange(LENGTH) < random.integers(8, LENGTH, (rows, 1))).astype(np.int64)
    return model, {
        "input_ids": tokens,
        "attention_mask": mask,
        "labels": random.integers(0, 2, rows),
    }


def export(model: Any, inputs: Rows, folder: Path, has_weights: bool) -> None:
    # PyTorch 2.10 cannot export a batch norm that trains, so --batch-statistics makes it one.
    wrapper = Logits(copy.deepcopy(model), list(inputs)).eval()
    batch = {0: torch.export.Dim("batch")}
    program = torch.onnx.export(
        wrapper,
        tuple(torch.from_numpy(each) for each in inputs.values()),
        input_names=list(inputs),
        dynamic_shapes=((batch,) * len(inputs),),
        dynamo=True,
        optimize=False,
        verbose=False,
    )
    if has_weights:
        program.save(folder / "model.onnx")
        return
    values = program.model.graph.initializers.items()
    np.savez(folder / "weights.npz", **{name: each.const_value.numpy() for name, each in values})
    program.save(
        folder / "model.onnx", include_initializers=False, keep_initializers_as_inputs=True
    )


def train_with_pytorch(model: Any, data: Rows) -> list[float]:
    optimizer, losses = torch.optim.AdamW(model.parameters(), RATE), []
    for first in range(0, ROWS * STEPS, ROWS):
        loss = model(**{k: torch.from_numpy(v[first : first + ROWS]) for k, v in data.items()}).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["language", "sentences", "images"])
    parser.add_argument("model", help="such as distilbert/distilgpt2")
    parser.add_argument("--weightless", action="store_true", help="keep the weights apart")
    default = Path(__file__).resolve().parents[2] / "build" / "bin"
    parser.add_argument("--bin", type=Path, default=default, help="the folder of tuner's tools")
    options = parser.parse_args()
    torch.manual_seed(0)
    model, data = load(options.task, options.model)
    inputs = {name: values[:ROWS] for name, values in data.items() if name != "labels"}

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export(model, inputs, folder, not options.weightless)
        np.savez(folder / "data.npz", **data)
        loss = "causal-lm" if options.task == "language" else "cross-entropy"
        settings = f"--micro-batch-size={ROWS} --loss={loss} --lr={RATE} --batch-statistics"
        outputs = "--report=run.json --save=tuned.onnx"
        weights = "--weights=weights.npz" if options.weightless else ""
        for tool, flags in (
            ("tuner-translate", f"--import-onnx model.onnx {settings} -o step.mlir"),
            ("tuner-run", f"step.mlir --data=data.npz --no-shuffle {outputs} {weights}"),
        ):
            subprocess.run([options.bin.resolve() / tool, *flags.split()], cwd=folder, check=True)
        ours = json.loads((folder / "run.json").read_text())["loss"]
        logits = onnxruntime.InferenceSession(folder / "tuned.onnx").run(None, inputs)[0]

    error = float(np.abs(np.divide(ours, train_with_pytorch(model, data)) - 1).max())
    with torch.no_grad():
        expected = model.eval()(
            **{k: torch.from_numpy(v) for k, v in inputs.items()}
        ).logits.numpy()
    distance = float(np.linalg.norm(logits - expected) / np.linalg.norm(expected))
    print(f"losses within {error:.1e} of PyTorch's; onnxruntime's logits within {distance:.1e}")
    return 0 if max(error, distance) < TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
