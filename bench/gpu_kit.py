#!/usr/bin/env python3
"""Packs all that a GPU host needs to check and to time the CUDA back end. It needs no GPU.

The folder gets the runner's source, bundles of the example models in each precision and layout with
what this CPU makes of the same plans, and GPT-2 124M without weights. On the host, run

    python3 FOLDER/gpu_run.py

Needs numpy, onnx and the CUDA toolkit.
"""

from __future__ import annotations

import dataclasses
import json
import shutil
import sys
import tempfile
from pathlib import Path

import gpu_run
import graphs
import harness
import numpy as np
import onnx
import onnx.parser
from gpu_run import Case
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[1]
MAX_BYTES = 64 << 20
ROWS = 4
BENCHMARK_ROWS = 8
# With this scale no step overflows, so all sides update on the same rows.
PRECISIONS = {"f32": [], "bf16": ["--amp-bf16"], "fp16": ["--amp-fp16=init-loss-scaling=256"]}
LAYOUTS = {
    "unsplit": ["--pipeline-split=stages=1 micro-batches=2"],
    "pipelined": ["--pipeline-split=stages=2 micro-batches=2"],
    "sharded": ["--zero-sharding=degree=2 stage=3"],
}


@dataclasses.dataclass(frozen=True)
class Source:
    folder: Path
    precisions: tuple[str, ...] = tuple(PRECISIONS)


def measure(kit: Path) -> int:
    total = sum(path.stat().st_size for path in kit.rglob("*"))
    if total >= MAX_BYTES:
        raise SystemExit(f"error: the kit would pass {MAX_BYTES >> 20} MiB; give fewer models")
    return total


def write_long_rows(folder: Path) -> Path:
    """A model with messages of 16 MiB, which NCCL cannot buffer, and a layer of one output."""
    tokens, width, classes = 4096, 256, 16
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        long_rows (int64[batch, {tokens}] tokens) => (float[batch, {tokens}, {classes}] logits) {{
          a = Gather(table, tokens)
          b = MatMul(a, first)
          c = Tanh(b)
          d = MatMul(c, second)
          e = MatMul(d, gate)
          f = Add(e, bias)
          g = Mul(d, f)
          logits = MatMul(g, head)
        }}"""
    )
    random = np.random.default_rng(0)
    shapes = {"table": (classes, width), "first": (width, width), "second": (width, width)}
    shapes |= {"gate": (width, 1), "head": (width, classes)}
    weights = {name: random.normal(0, shape[0] ** -0.5, shape) for name, shape in shapes.items()}
    for name, values in (weights | {"bias": np.ones(1)}).items():
        model.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    folder.mkdir()
    onnx.save(model, str(folder / "model.onnx"))
    rows = random.integers(classes, size=(4 * ROWS, tokens), dtype=np.int8)
    np.savez(folder / "data.npz", tokens=rows, labels=rows // 2)
    return folder


def import_model(model: Path, rows: int, rate: float, scratch: Path, binaries: Path) -> Path:
    program = scratch / "program.mlir"
    flags = [f"--micro-batch-size={rows}", "--optimizer=adamw", f"--lr={rate}"]
    harness.run([binaries / "tuner-translate", "--import-onnx", model, *flags, "-o", program])
    return program


def export(program: Path, passes: list[str], bundle: Path, binaries: Path, *flags: str) -> Path:
    """Gives the plan."""
    plan = program.with_name("plan.mlir")
    harness.run([binaries / "tuner-opt", program, *passes, "-o", plan])
    action = ["--export-bundle", "--backend=cuda", *flags]
    harness.run([binaries / "tuner-translate", *action, plan, "-o", bundle])
    return plan


def pack_cases(name: str, source: Source, kit: Path, scratch: Path, binaries: Path) -> list[Case]:
    (found,) = (*source.folder.glob("data.*"), *source.folder.glob("batch.*"))
    data = f"cases/{name}{found.suffix}"
    shutil.copyfile(found, kit / data)
    program = import_model(source.folder / "model.onnx", ROWS, 3e-3, scratch, binaries)
    cases = []
    for layout, cuts in LAYOUTS.items():
        for precision in source.precisions:
            case = Case(name, precision, layout, data, ranks=1 if layout == "unsplit" else 2)
            plan = export(
                program, PRECISIONS[precision] + cuts, case.locate(kit, ".bundle"), binaries
            )
            results = gpu_run.train([binaries / "tuner-run", plan], kit / data, scratch)
            np.savez(case.locate(kit, ".npz"), **dataclasses.asdict(results))
            cases.append(case)
            measure(kit)
    return cases


def pack_benchmark(size: graphs.Dimensions, kit: Path, scratch: Path, binaries: Path) -> object:
    model = graphs.gpt2(size)
    onnx.save(model, str(scratch / "gpt2.onnx"))
    rate = harness.LEARNING_RATE
    program = import_model(scratch / "gpt2.onnx", BENCHMARK_ROWS, rate, scratch, binaries)
    export(program, ["--amp-bf16"], kit / "gpt2.bundle", binaries, "--no-weights")
    shapes = {tensor.name: list(tensor.dims) for tensor in model.graph.initializer}
    return {"rows": BENCHMARK_ROWS, "heads": size.heads, "shapes": shapes}


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("kit", type=Path, help="the folder to make")
    parser.add_argument(
        "--model",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a further classifier to check: model.onnx, and data.* or batch.* with 8 rows or more",
    )
    parser.add_argument("--tiny", action="store_true", help="shrink GPT-2, to try the scripts")
    options = parser.parse_args()
    kit, binaries = options.kit.resolve(), options.bin.resolve()
    harness.require_binaries(binaries, "tuner-translate", "tuner-opt", "tuner-run")
    if kit.exists():
        parser.error(f"{options.kit} exists")

    with tempfile.TemporaryDirectory() as folder:
        scratch, draft = Path(folder), Path(folder) / "kit"
        (draft / "cases").mkdir(parents=True)
        component = ["--component", "runner-source"]
        harness.run(
            ["cmake", "--install", binaries.parent, *component, "--prefix", draft / "source"]
        )
        for script in ("gpu_run.py", "gpu_peer.py", "harness.py"):
            shutil.copy(ROOT / "bench" / script, draft)

        harness.run([sys.executable, ROOT / "examples/resnet/make_resnet.py", scratch / "resnet"])
        sources = {
            "transformer": Source(ROOT / "examples/sort"),
            "resnet": Source(scratch / "resnet"),
            "long-rows": Source(write_long_rows(scratch / "long-rows"), ("f32",)),
        }
        for number, each in enumerate(options.model, 1):
            sources[f"{each.name}-{number}"] = Source(each)
        cases = [
            dataclasses.asdict(case)
            for name, source in sources.items()
            for case in pack_cases(name, source, draft, scratch, binaries)
        ]
        size = graphs.Dimensions(1, 32, 2, 2, 64, 101, 16) if options.tiny else graphs.GPT2_124M
        manifest = {"cases": cases, "gpt2": pack_benchmark(size, draft, scratch, binaries)}
        (draft / "kit.json").write_text(json.dumps(manifest))
        total = measure(draft)
        shutil.move(draft, kit)
    print(f"{options.kit} has {len(cases)} checks in {total / 2**20:.1f} MiB.")


if __name__ == "__main__":
    main()
