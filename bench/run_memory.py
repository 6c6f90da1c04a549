"""Follows tuner-run's resident memory over a long run, and on ten times the data.

It trains the example's sorting model on copies of its rows, with evaluations and checkpoints.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples" / "sort"


def follow(command: list[str]) -> dict[int, float]:
    """The resident MiB at each line of progress, by its step."""
    sizes = {}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or []:
            step = re.match(r"step +(\d+)/", line)
            size = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            if step and size:
                sizes[int(step[1])] = int(size[1]) / 1024
    if process.returncode:
        raise SystemExit(f"{command[0]} failed")
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin")
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    data, steps = load_file(EXAMPLE / "data.safetensors"), options.steps
    print(f"| Rows | Data | Step {steps // 10} | Step {steps // 2} | Step {steps * 19 // 20} |")
    print("|--:|--:|--:|--:|--:|")
    for rows in 100_000, 1_000_000:
        with tempfile.TemporaryDirectory() as scratch:
            program, shard = Path(scratch) / "step.mlir", Path(scratch) / "data.npz"
            np.savez(shard, **{k: np.resize(v, (rows, *v.shape[1:])) for k, v in data.items()})
            model = ["--import-onnx", str(EXAMPLE / "model.onnx"), "--micro-batch-size=8"]
            subprocess.run([options.bin / "tuner-translate", *model, "-o", program], check=True)
            flags = [
                f"--data={shard}",
                f"--steps={steps}",
                f"--threads={options.threads}",
                f"--eval-data={EXAMPLE / 'data.safetensors'}",
                "--eval-every=400",
                f"--checkpoint={scratch}/run",
                "--checkpoint-every=400",
            ]
            sizes = follow([str(options.bin / "tuner-run"), str(program), *flags])
            cells = [
                f"{sizes[step]:.1f} MiB" for step in (steps // 10, steps // 2, steps * 19 // 20)
            ]
            print(f"| {rows:,} | {shard.stat().st_size >> 20} MiB | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
