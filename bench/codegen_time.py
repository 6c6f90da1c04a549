#!/usr/bin/env python3
"""Shows how the time from a plan's file to machine code grows with a model's depth.

The model is a Llama of the sizes in workloads.py. A time is tuner-run's `compile_seconds`, the
least of three runs. It includes reading the plan, fusing it and laying out its memory.

Needs numpy and onnx.
"""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

import graphs
import harness
import numpy as np

TOKENS = 256


def measure(layers: int, folder: Path, binaries: Path) -> float:
    model = graphs.llama(graphs.Dimensions(layers, 384, 6, 2, 1024, 8192, TOKENS))
    graph, plan, tensors, report = (folder / f"llama.{x}" for x in ("onnx", "mlir", "npz", "json"))
    graph.write_bytes(model.SerializeToString())
    weights = {each.name: np.zeros(each.dims, "float32") for each in model.graph.initializer}
    rows = dict.fromkeys([model.graph.input[0].name, "labels"], np.arange(TOKENS)[None])
    np.savez(tensors, **weights, **rows)
    source: list[harness.Word] = ["--import-onnx", graph, "--micro-batch-size=1"]
    harness.run([binaries / "tuner-translate", *source, "-o", plan])
    harness.run([binaries / "tuner-opt", plan, "--pipeline-split", "-o", plan])
    flags = [f"--data={tensors}", f"--weights={tensors}", f"--report={report}"]
    times = []
    for _ in range(3):
        harness.run([binaries / "tuner-run", plan, *flags])
        times.append(float(json.loads(report.read_text())["compile_seconds"]))
    return min(times)


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--layers", nargs="+", type=harness.positive, default=[6, 60])
    options = parser.parse_args()
    harness.require_binaries(options.bin, "tuner-translate", "tuner-opt", "tuner-run")
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as folder:
        times = [measure(layers, Path(folder), options.bin) for layers in options.layers]
    rows = [
        [str(layers), f"{seconds:.3f}", f"{seconds / times[0]:.2f}"]
        for layers, seconds in zip(options.layers, times, strict=True)
    ]
    print(harness.markdown_table(["Layers", "Seconds", "Ratio"], rows))


if __name__ == "__main__":
    main()
