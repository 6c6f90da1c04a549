#!/usr/bin/env python3
"""Writes the image example into a folder: an untrained small ResNet, and its data.

The model learns in which of four directions the stripes of a noisy 16 x 16 image run. It has a stem
with a max pool, a plain block, and one that halves the image. Its batch norms are in training mode.

    python3 examples/resnet/make_resnet.py images
    tuner-translate --import-onnx images/model.onnx --micro-batch-size=16 --optimizer=adamw \\
        --lr=3e-3 -o images/step.mlir
    tuner-run images/step.mlir --data=images/data.npz --epochs=5

Needs numpy and onnx.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SIDE = 16
CHANNELS = 3
WIDTH = 8
CLASSES = 4
ROWS = 256


class ResNet:
    """Appends nodes to a graph. Values are passed around by name."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, results: int = 1, **attributes: Any) -> str:
        names = [f"{kind.lower()}_{len(self.nodes)}_{index}" for index in range(results)]
        self.nodes.append(helper.make_node(kind, inputs, names, names[0], **attributes))
        return names[0]

    def tensor(self, name: str, values: Any) -> str:
        self.tensors.append(numpy_helper.from_array(np.asarray(values, np.float32), name))
        return name

    def weight(self, name: str, *shape: int) -> str:
        return self.tensor(name, self.random.normal(0, np.prod(shape[1:]) ** -0.5, shape))

    def convolve(self, name: str, x: str, inputs: int, outputs: int, size: int, stride: int) -> str:
        """With a batch norm after it."""
        weight = self.weight(f"{name}.weight", outputs, inputs, size, size)
        x = self.op("Conv", x, weight, strides=[stride] * 2, pads=[size // 2] * 4)
        start = {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}
        norm = [self.tensor(f"{name}.norm.{k}", [value] * outputs) for k, value in start.items()]
        return self.op("BatchNormalization", x, *norm, results=3, training_mode=1)

    def block(self, name: str, x: str, inputs: int, stride: int) -> str:
        outputs = inputs * stride
        y = self.op("Relu", self.convolve(f"{name}.first", x, inputs, outputs, 3, stride))
        y = self.convolve(f"{name}.second", y, outputs, outputs, 3, 1)
        if stride > 1:
            x = self.convolve(f"{name}.shortcut", x, inputs, outputs, 1, stride)
        return self.op("Relu", self.op("Add", x, y))

    def build(self) -> onnx.ModelProto:
        x = self.op("Relu", self.convolve("stem", "images", CHANNELS, WIDTH, 3, 1))
        x = self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        x = self.block("narrow", self.block("wide", x, WIDTH, 1), WIDTH, 2)
        x = self.op("Flatten", self.op("GlobalAveragePool", x))
        head = self.weight("head.weight", CLASSES, 2 * WIDTH)
        logits = self.op("Gemm", x, head, self.tensor("head.bias", [0] * CLASSES), transB=1)
        shape: list[str | int] = ["batch", CHANNELS, SIDE, SIDE]
        graph = helper.make_graph(
            self.nodes,
            "resnet",
            [helper.make_tensor_value_info("images", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(logits, TensorProto.FLOAT, ["batch", CLASSES])],
            self.tensors,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def make_data(random: np.random.Generator) -> dict[str, Any]:
    labels = random.integers(CLASSES, size=ROWS)
    angles = (labels * np.pi / CLASSES).reshape(-1, 1, 1, 1)
    down, across = np.mgrid[:SIDE, :SIDE]
    phases = random.uniform(0, 2 * np.pi, (ROWS, CHANNELS, 1, 1))
    stripes = np.sin(down * np.cos(angles) + across * np.sin(angles) + phases)
    images = stripes + random.normal(0, 0.5, stripes.shape)
    return {"images": images.astype(np.float32), "labels": labels}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    onnx.save(ResNet(random).build(), str(folder / "model.onnx"))
    np.savez(folder / "data.npz", **make_data(random))


if __name__ == "__main__":
    main()
