#!/usr/bin/env python3
"""Measures the time and memory that tuner needs to turn a very large graph into a plan.

The graphs are weightless Llama decoders with the dimensions of the 70B model at several depths,
or a model of yours. Each is imported, and then given to

    tuner-opt --amp-bf16 --pipeline-split="stages=8 micro-batches=32"

With `--replicas`, tensor parallelism of degree 8, recompute and sharding come before the split.

The yardstick is stock `mlir-opt --cse --canonicalize` on a chain of as many arith ops as the graph
has nodes: about the least that reading, visiting and printing so many ops can cost. Times are CPU
seconds, user plus system, and the least of several runs. Memory is the peak resident set.

Needs onnx.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import graphs
import harness
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]

TRAINING = ("--micro-batch-size=1", "--loss=cross-entropy", "--optimizer=adamw")

# Linux starts a child's peak resident set at its parent's, and this process holds whole graphs.
# So a bare interpreter of a few MiB starts each command and prints what it used.
METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status if status >= 0 else 128 - status)
"""


@dataclass(frozen=True)
class Cost:
    """What one command used."""

    seconds: float
    mebibytes: float

    def cells(self) -> list[str]:
        return [f"{self.seconds:.2f}", f"{self.mebibytes:.0f}"]


def measure(command: Sequence[harness.Word], repeats: int) -> Cost:
    """The least time and the most memory of several runs."""
    launcher = [sys.executable, "-I", "-S", "-c", METER]
    runs = [harness.run(command, launcher).split() for _ in range(repeats)]
    return Cost(
        seconds=min(float(seconds) for seconds, _ in runs),
        mebibytes=max(int(kibibytes) for _, kibibytes in runs) / 1024,
    )


def arith_chain(length: int) -> str:
    """A function of that many ops, none of which can be folded or merged."""
    tensor = "tensor<8192x8192xf32>"
    lines = [f"func.func @chain(%other: {tensor}, %x0: {tensor}) -> {tensor} {{"]
    for index in range(length):
        name = "arith.mulf" if index % 2 else "arith.addf"
        lines.append(f"  %x{index + 1} = {name} %x{index}, %other : {tensor}")
    lines += [f"  return %x{length} : {tensor}", "}", ""]
    return "\n".join(lines)


def list_graphs(folder: Path, options: argparse.Namespace) -> Iterator[tuple[str, Path, int]]:
    """The label, file and node count of each graph to measure."""
    if options.model:
        try:
            model = onnx.load(options.model, load_external_data=False)
        except (OSError, DecodeError) as error:
            raise SystemExit(f"error: cannot read {options.model}: {error}") from error
        yield options.model.name, options.model, len(model.graph.node)
        return
    for layers in options.layers:
        model = graphs.llama(graphs.Dimensions(layers=layers))
        path = folder / f"llama-{layers}.onnx"
        path.write_bytes(model.SerializeToString())
        yield f"{layers} layers", path, len(model.graph.node)


def list_passes(replicas: int | None) -> list[str]:
    layout = [
        "--tensor-parallel=degree=8 sequence-parallel",
        "--recompute",
        f"--zero-sharding=degree={replicas}",
    ]
    return [
        "--amp-bf16",
        *(layout if replicas else []),
        "--pipeline-split=stages=8 micro-batches=32",
    ]


def compare(folder: Path, options: argparse.Namespace) -> Iterator[list[str]]:
    """The table's rows, one for each graph and layout."""
    step, chain, output = folder / "step.mlir", folder / "chain.mlir", folder / "output.mlir"
    for label, graph, nodes in list_graphs(folder, options):
        print(f"{label}: {nodes} nodes", file=sys.stderr)
        chain.write_text(arith_chain(nodes))
        commands = (
            [options.bin / "tuner-translate", "--import-onnx", graph, *TRAINING, "-o", step],
            [options.mlir_opt, chain, "--cse", "--canonicalize", "-o", output],
        )
        importing, stock = (measure(command, options.repeats) for command in commands)
        for replicas in options.replicas:
            command = [options.bin / "tuner-opt", step, *list_passes(replicas), "-o", output]
            passes = measure(command, options.repeats)
            ratio = (importing.seconds + passes.seconds) / stock.seconds
            sizes = [nodes, 8 * (8 * replicas if replicas else 1), output.read_bytes().count(b"\n")]
            costs = [*importing.cells(), *passes.cells(), *stock.cells()]
            yield [label, *map(str, sizes), *costs, f"{ratio:.1f}"]


def parse_options() -> argparse.Namespace:
    parser = harness.make_parser(__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--layers",
        nargs="+",
        type=harness.positive,
        default=[20, 40, 80, 160],
        metavar="N",
        help="depths of the generated graphs (default: 20 40 80 160; the 70B model has 80)",
    )
    source.add_argument("--model", type=Path, metavar="FILE.onnx", help="measure this instead")
    parser.add_argument(
        "--replicas",
        nargs="+",
        type=harness.positive,
        default=[None],
        metavar="N",
        help="sharding degrees (default: a pipeline alone)",
    )
    parser.add_argument(
        "--repeats",
        type=harness.positive,
        default=3,
        metavar="N",
        help="runs of each command (default: %(default)s)",
    )
    parser.add_argument(
        "--mlir-opt",
        default="mlir-opt-22",
        metavar="PROGRAM",
        help="the stock optimiser (default: %(default)s)",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    harness.require_binaries(options.bin, "tuner-translate", "tuner-opt")
    if shutil.which(options.mlir_opt) is None:
        raise SystemExit(f"error: cannot find {options.mlir_opt}; install it or pass --mlir-opt")
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as folder:
        rows = list(compare(Path(folder), options))
    costs = [f"{part} {unit}" for part in ("import", "passes", "mlir-opt") for unit in ("s", "MiB")]
    header = ["graph", "nodes", "ranks", "lines of the plan", *costs, "tuner s / mlir-opt s"]
    print(harness.markdown_table(header, rows))
    print(f"\nCPU: {harness.cpu_name()}.")


if __name__ == "__main__":
    main()
