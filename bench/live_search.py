#!/usr/bin/env python3
"""Has `tuner-search run` find a layout on this machine, and compares it with the best of all.

The model is a Llama with random weights. The guided search runs first. Then every candidate runs
several times, and the least of its times counts. The search's choice is judged by those times, so
that a lucky trial gains it nothing.

Needs onnx and, for more than one rank, mpirun.
"""

from __future__ import annotations

import argparse
import csv
import json
import struct
import tempfile
from pathlib import Path

import graphs
import harness
import numpy as np

Row = dict[str, str]

SIZE = graphs.Dimensions(6, 384, 6, 6, 1024, 4096, 256)
ROWS = 8
LAYOUT = ("micro_batch", "dp", "tp", "pp", "vpp", "sharding_stage", "recompute", "sequence_parallel")


def write_inputs(folder: Path) -> None:
    model = graphs.llama(SIZE)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    random = np.random.default_rng(0)
    count = sum(int(np.prod(each.dims)) for each in model.graph.initializer)
    random.normal(0, 0.02, count).astype("<f4").tofile(folder / graphs.WEIGHTS_FILE)
    tokens = random.integers(SIZE.vocabulary, size=(2, ROWS, SIZE.tokens)).astype("<i8")
    size = tokens[0].nbytes
    entries = {
        name: {"dtype": "I64", "shape": tokens.shape[1:], "data_offsets": [i * size, (i + 1) * size]}
        for i, name in enumerate(("input_ids", "labels"))
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    (folder / "data.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + tokens.tobytes())


def search(folder: Path, name: str, options: argparse.Namespace, *flags: str) -> list[Row]:
    """The history, with the best trial first."""
    history = folder / f"{name}.csv"
    job = [f"--model={folder}/model.onnx", f"--data={folder}/data.safetensors", "--steps=5"]
    job += [f"--gpus={options.ranks}", f"--global-batch-size={ROWS}", "--schedule=1f1b"]
    job += [f"--memory-limit={options.memory_limit}", f"--history={history}"]
    harness.run([options.bin / "tuner-search", "run", *job, *flags])
    with history.open(newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--ranks", type=harness.positive, default=2)
    parser.add_argument("--memory-limit", default="220MiB", help="(default: %(default)s)")
    parser.add_argument("--trials", type=harness.positive, default=5)
    parser.add_argument("--rounds", type=harness.positive, default=2)
    options = parser.parse_args()
    harness.require_binaries(options.bin, "tuner-search", "tuner-translate", "tuner-opt", "tuner-run")

    times: dict[str, float] = {}
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as name:
        folder = Path(name)
        write_inputs(folder)
        guided = search(folder, "guided", options, f"--max-trials={options.trials}")
        for number in range(options.rounds):
            for row in search(folder, f"all{number}", options, "--algorithm=grid", "--max-trials=1000"):
                seconds = float(row["step_time_s"]) if row["status"] == "ok" else np.inf
                times[row["candidate"]] = min(times.get(row["candidate"], np.inf), seconds)

    best = min(times.values())
    rows = [
        [*(row[key] for key in LAYOUT), row["job_id"], row["predicted_step_time_s"], f"{times[row['candidate']]:.3f}"]
        for row in guided
        if row["job_id"]
    ]
    print(harness.markdown_table([*LAYOUT, "trial", "predicted s", "measured s"], rows, labels=0))
    print(f"\nThe choice takes {times[guided[0]['candidate']] / best:.3f} of the best of {len(times)}.")
    print(f"CPU: {harness.cpu_name()}.")


if __name__ == "__main__":
    main()
