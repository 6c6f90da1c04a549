#!/usr/bin/env python3
"""Sets the plan of `schedule=auto` beside the ones that people write by hand.

Those give each chunk the same number of layers, and run 1F1B or ZB-V. All three train in bf16 with
AdamW on 32 micro-batches, and keep to the memory of the same device, with the least recompute that
it takes. Step times are predictions of one cost model; only the planning time is measured.

Needs onnx.
"""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import graphs
import harness
import onnx

MICRO_BATCHES = 32


@dataclass(frozen=True)
class Case:
    build: Callable[[], onnx.ModelProto]
    rows: int
    stages: int
    tensor_degree: int = 1


CASES = {
    "gpt2_124m": Case(lambda: graphs.gpt2(graphs.GPT2_124M), rows=8, stages=4),
    "llama2_7b": Case(lambda: graphs.llama(graphs.LLAMA2_7B), rows=1, stages=8),
    "llama3_70b": Case(lambda: graphs.llama(graphs.Dimensions()), 1, stages=8, tensor_degree=8),
}


@dataclass(frozen=True)
class Outcome:
    step_seconds: float
    gibibytes: float
    planning_seconds: float

    def cell(self) -> str:
        return f"{self.step_seconds:.3f} s in {self.gibibytes:.0f} GiB"


def prepare(name: str, folder: Path, options: argparse.Namespace) -> Path:
    """The case's program, with all passes before the pipeline's."""
    case, step, program = CASES[name], folder / "step.mlir", folder / "program.mlir"
    model = (options.models or folder) / f"{name}.onnx"
    if not options.models:
        model.write_bytes(case.build().SerializeToString())
    training = [f"--micro-batch-size={case.rows}", "--loss=cross-entropy", "--optimizer=adamw"]
    harness.run([options.bin / "tuner-translate", "--import-onnx", model, *training, "-o", step])
    passes = [f"--attach-device=name={options.device}", "--amp-bf16"]
    if case.tensor_degree > 1:
        passes.append(f"--tensor-parallel=degree={case.tensor_degree} sequence-parallel")
    harness.run([options.bin / "tuner-opt", step, *passes, "-o", program])
    return program


def plan(program: Path, stages: int, choice: str, options: argparse.Namespace) -> Outcome:
    result = program.with_name("plan.mlir")
    passes = [
        f"--recompute=memory-limit={options.memory_limit}",
        f"--pipeline-split=stages={stages} micro-batches={MICRO_BATCHES} {choice}",
    ]
    start = time.perf_counter()
    harness.run([options.bin / "tuner-opt", program, *passes, "-o", result])
    seconds = time.perf_counter() - start
    report = json.loads(harness.run([options.bin / "tuner-translate", "--export-report", result]))
    peak = max(rank["peak_bytes"] for rank in report["ranks"])
    return Outcome(report["step_seconds"], peak / 2**30, seconds)


def parse_options() -> argparse.Namespace:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--device", default="h100", help="(default: %(default)s)")
    parser.add_argument("--memory-limit", default="80GB", help="(default: %(default)s)")
    parser.add_argument(
        "--auto", default="", metavar="OPTIONS", help="more options for auto, such as cuts=blocks"
    )
    parser.add_argument(
        "--models",
        type=Path,
        metavar="DIR",
        help=f"take {', '.join(f'{name}.onnx' for name in CASES)} from here",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    harness.require_binaries(options.bin, "tuner-translate", "tuner-opt")
    choices = [
        "schedule=1f1b cuts=even",
        "schedule=zb-v cuts=even",
        f"schedule=auto {options.auto}",
    ]
    rows, ratios = [], []
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory(prefix="tuner-bench-") as folder:
            program = prepare(name, Path(folder), options)
            *others, auto = (plan(program, case.stages, each, options) for each in choices)
        ratios.append([auto.step_seconds / other.step_seconds for other in others])
        cells = [outcome.cell() for outcome in (*others, auto)]
        savings = [f"{1 - ratio:.1%}" for ratio in ratios[-1]]
        rows.append([name, *cells, *savings, f"{auto.planning_seconds:.1f} s"])
    means = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    rows.append(["geometric mean", "", "", "", *(f"{1 - mean:.1%}" for mean in means), ""])
    header = ["model", "even, 1F1B", "even, ZB-V", "auto", "below 1F1B", "below ZB-V", "planning"]
    print(harness.markdown_table(header, rows))
    print(f"\nPredicted for {options.device}. CPU: {harness.cpu_name()}.")


if __name__ == "__main__":
    main()
