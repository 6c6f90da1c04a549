#!/usr/bin/env python3
"""Has `tuner-search run` find a layout on this machine, and compares it with the best of all.

The model is a Llama with random weights. The guided search runs first, and then every candidate.
The best of many noisy times is too good, so the fastest few and the search's choice then run again
in turns, and their medians count.

Needs onnx and mpirun.
"""

from __future__ import annotations

import argparse
import csv
import json
import statistics
import struct
import tempfile
from pathlib import Path

import graphs
import harness
import numpy as np

Row = dict[str, str]

SIZE = graphs.Dimensions(6, 384, 6, 6, 1024, 4096, 256)
ROWS, STEPS, FINALISTS = 8, 5, 4
LAYOUT = (
    "micro_batch",
    "dp",
    "tp",
    "pp",
    "vpp",
    "sharding_stage",
    "recompute",
    "sequence_parallel",
)


def write_inputs(folder: Path) -> None:
    model = graphs.llama(SIZE)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    random = np.random.default_rng(0)
    count = sum(int(np.prod(each.dims)) for each in model.graph.initializer)
    random.normal(0, 0.02, count).astype("<f4").tofile(folder / graphs.WEIGHTS_FILE)
    tokens = random.integers(SIZE.vocabulary, size=(2, ROWS, SIZE.tokens)).astype("<i8")
    size = tokens[0].nbytes
    entries = {
        name: {
            "dtype": "I64",
            "shape": tokens.shape[1:],
            "data_offsets": [i * size, (i + 1) * size],
        }
        for i, name in enumerate(("input_ids", "labels"))
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    (folder / "data.safetensors").write_bytes(
        struct.pack("<Q", len(header)) + header + tokens.tobytes()
    )


def search(folder: Path, name: str, options: argparse.Namespace, *flags: str) -> list[Row]:
    """The history, with the best trial first."""
    history = folder / f"{name}.csv"
    job = [f"--model={folder}/model.onnx", f"--data={folder}/data.safetensors", f"--steps={STEPS}"]
    job += [f"--gpus={options.ranks}", f"--global-batch-size={ROWS}", "--schedule=1f1b"]
    job += [f"--memory-limit={options.memory_limit}", f"--history={history}"]
    harness.run([options.bin / "tuner-search", "run", *job, *flags])
    with history.open(newline="") as file:
        return list(csv.DictReader(file))


def run_again(folder: Path, row: Row, options: argparse.Namespace) -> float:
    """The fastest step of the plan that the exhaustive search left in the trial's folder."""
    plan, report = (
        folder / "all.csv.trials" / f"trial-{row['job_id']}" / "plan.mlirbc",
        folder / "report.json",
    )
    flags = [f"--data={folder}/data.safetensors", f"--steps={STEPS}", f"--report={report}"]
    harness.run([options.bin / "tuner-run", plan, *flags], ["mpirun", "-n", str(options.ranks)])
    return float(min(json.loads(report.read_text())["step_seconds"][1:]))


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--ranks", type=harness.positive, default=2)
    parser.add_argument("--memory-limit", default="220MiB", help="(default: %(default)s)")
    parser.add_argument("--trials", type=harness.positive, default=5)
    parser.add_argument("--rounds", type=harness.positive, default=5)
    options = parser.parse_args()
    harness.require_binaries(
        options.bin, "tuner-search", "tuner-translate", "tuner-opt", "tuner-run"
    )

    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as name:
        folder = Path(name)
        write_inputs(folder)
        choice = search(folder, "guided", options, f"--max-trials={options.trials}")[0]["candidate"]
        everything = search(folder, "all", options, "--algorithm=grid", "--max-trials=1000")
        finalists = {
            row["candidate"]: row
            for place, row in enumerate(everything)
            if place < FINALISTS or row["candidate"] == choice
        }
        rounds = [
            {key: run_again(folder, row, options) for key, row in finalists.items()}
            for _ in range(options.rounds)
        ]

    times = {key: statistics.median(each[key] for each in rounds) for key in finalists}
    rows = [
        [*(row[column] for column in LAYOUT), f"{times[key]:.3f}", "yes" if key == choice else ""]
        for key, row in finalists.items()
    ]
    print(harness.markdown_table([*LAYOUT, "seconds", "chosen"], rows, labels=0))
    ratio = times[choice] / min(times.values())
    print(f"\nThe choice takes {ratio:.3f} of the best of {len(everything)}.")
    print(f"CPU: {harness.cpu_name()}.")


if __name__ == "__main__":
    main()
