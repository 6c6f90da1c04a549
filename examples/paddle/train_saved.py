"""Saves three Paddle models, trains them with tuner, and compares the losses with Paddle's own.

Needs `pip install paddlepaddle`.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn

ROWS, STEPS, CLASSES, RATE, TOLERANCE = 8, 4, 10, 1e-3, 1e-3


def list_models(random: Any) -> dict[str, tuple[Any, Any]]:
    """Each with its rows. Dropout is off, since the two would draw different masks."""
    layer = nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0, activation="gelu")
    encoder = nn.Embedding(50, 32), nn.TransformerEncoder(layer, 2), nn.Flatten()
    perceptron = nn.Linear(20, 32), nn.ReLU(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, CLASSES)
    rows = ROWS * STEPS
    return {
        "mlp": (nn.Sequential(*perceptron), random.standard_normal((rows, 20), np.float32)),
        "encoder": (
            nn.Sequential(*encoder, nn.Linear(6 * 32, CLASSES)),
            random.integers(0, 50, (rows, 6)),
        ),
        "resnet": (
            paddle.vision.models.resnet18(num_classes=CLASSES),
            random.standard_normal((rows, 3, 64, 64), np.float32),
        ),
    }


def train_with_tuner(tools: Path, folder: Path, model: Any, x: Any, labels: Any) -> Any:
    spec = paddle.static.InputSpec([None, *x.shape[1:]], str(x.dtype), "x")
    paddle.jit.save(model, str(folder / "model"), input_spec=[spec])
    np.savez(folder / "data.npz", x=x, labels=labels)
    settings = f"--micro-batch-size={ROWS} --optimizer=momentum --lr={RATE}"
    for tool, flags in (
        ("tuner-translate", f"--import-paddle model.json {settings} -o step.mlir"),
        ("tuner-run", "step.mlir --data=data.npz --no-shuffle --report=run.json"),
    ):
        subprocess.run([tools / tool, *flags.split()], cwd=folder, check=True)
    return json.loads((folder / "run.json").read_text())["loss"]


def train_with_paddle(model: Any, x: Any, labels: Any) -> list[float]:
    model.train()
    optimizer, losses = paddle.optimizer.Momentum(RATE, 0.9, model.parameters()), []
    for rows, targets in zip(np.split(x, STEPS), np.split(labels, STEPS), strict=True):
        loss = nn.functional.cross_entropy(model(paddle.to_tensor(rows)), paddle.to_tensor(targets))
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
    return losses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "build" / "bin"
    parser.add_argument("--bin", type=Path, default=default, help="the folder of tuner's tools")
    tools = parser.parse_args().bin.resolve()
    paddle.seed(0)
    random, worst = np.random.default_rng(0), 0.0
    for name, (model, x) in list_models(random).items():
        labels = random.integers(0, CLASSES, len(x))
        with tempfile.TemporaryDirectory() as folder:
            ours = train_with_tuner(tools, Path(folder), model, x, labels)
        error = float(np.abs(np.divide(ours, train_with_paddle(model, x, labels)) - 1).max())
        print(f"{name}: losses within {error:.1e} of Paddle's")
        worst = max(worst, error)
    return 0 if worst < TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
