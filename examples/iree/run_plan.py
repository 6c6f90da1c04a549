"""Trains the sorting model on two stages with IREE, and compares the result with tuner-run's.

Needs `pip install iree-base-compiler iree-base-runtime onnx safetensors`.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import iree.compiler
import iree.runtime
import numpy as np
import onnx
from jobs import Array, Backend, Trainer
from safetensors.numpy import load_file

EXAMPLES = Path(__file__).resolve().parents[1]
MODEL, DATA = EXAMPLES / "sort" / "model.onnx", EXAMPLES / "sort" / "data.safetensors"
STEPS, TOLERANCE = 5, 1e-4


def compile_with_iree(text: str) -> Backend:
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-input-demote-i64-to-i32=false"]
    binary = iree.compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=flags)
    module = iree.runtime.load_vm_flatbuffer(binary, driver="local-sync")

    def call(name: str, arguments: list[Array]) -> list[Array]:
        results = module[name](*arguments)
        return list(results) if isinstance(results, tuple) else [results]

    return call


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = EXAMPLES.parent / "build" / "bin"
    parser.add_argument("--bin", type=Path, default=default, help="the folder of tuner's tools")
    folder = parser.parse_args().bin

    def run(tool: str, *arguments: object, given: str = "") -> str:
        command = [str(word) for word in (folder / tool, *arguments)]
        return subprocess.check_output(command, input=given, text=True)

    program = run("tuner-translate", "--import-onnx", MODEL, "--micro-batch-size=4")
    plan = run("tuner-opt", "--pipeline-split=stages=2 micro-batches=4", given=program)
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        flags = f"--data={DATA}", f"--steps={STEPS}", "--no-shuffle", f"--report={report}"
        run("tuner-run", "-", *flags, given=plan)
        expected = json.loads(report.read_text())["loss"]

    backend = compile_with_iree(run("tuner-translate", "--export-linalg", given=plan))
    jobs = json.loads(run("tuner-translate", "--export-jobs", given=plan))
    initializers = onnx.load(MODEL).graph.initializer
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in initializers}
    trainer, data = Trainer(jobs, backend, weights), load_file(DATA)
    losses = [trainer.step(data) for _ in range(STEPS)]
    for step, (ours, theirs) in enumerate(zip(expected, losses, strict=True)):
        print(f"step {step}: loss {ours:.6f} in tuner-run, {theirs:.6f} in IREE")
    return 0 if np.allclose(losses, expected, rtol=TOLERANCE, atol=0) else 1


if __name__ == "__main__":
    sys.exit(main())
