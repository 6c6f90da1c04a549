"""Stands in for a trainer of a 7B model on eight 80 GiB GPUs. Its figures are made up."""

import argparse
import json
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("settings", type=Path)
for degree in ("--tensor", "--pipeline", "--shards"):
    parser.add_argument(degree, type=int, default=1)
parser.add_argument("--sharding", choices=["stage1", "stage2"], default="stage1")
args = parser.parse_args()
settings = json.loads(args.settings.read_text())
micro, accumulate = settings["batch"]["micro"], settings["batch"]["accumulate"]
shards_gradients = args.sharding == "stage2"

weights = 13 / (args.tensor * args.pipeline)
state = weights * (1 + 2 / (args.shards if shards_gradients else 1) + 6 / args.shards)
memory = state + micro * (3 if settings["recompute"] else 56) / args.tensor
if memory > 80:
    sys.exit(f"MemoryError: out of memory: {memory:.0f} GiB wanted, and the device has 80")

seconds = 4.0 * (1 + 0.1 / micro) * (1 + (args.pipeline - 1) / accumulate)
seconds *= (1.3 if settings["recompute"] else 1) * (1 + 0.08 * (args.tensor - 1))
seconds *= 1.03 if shards_gradients else 1
for step in range(settings["steps"]):
    taken = seconds * (3 if step == 0 else 1)
    print(
        f"step {step} | {32 * 4096 / taken:,.0f} tokens/s | step_time_s: {taken:.3f} | "
        f"peak_memory_gib: {memory:.1f}"
    )
