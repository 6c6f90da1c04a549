#!/usr/bin/env python3
"""Compares the predicted step of a pipeline of two processes with the measured one.

The models are those of workloads.py, in f32, in four micro-batches under 1F1B. Each process has one
thread, and the device is from `tuner-device --calibrate --threads=1`. A measured time is the median
of all steps but each round's first.

Needs Open MPI, and what workloads.py imports.
"""

from __future__ import annotations

import tempfile
from pathlib import Path

import harness
import workloads
from parallel_time import MPIRUN, RANKS

MICRO_BATCHES = 4


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.set_defaults(threads=1)
    options = workloads.parse_with_rounds(parser)
    harness.require_binaries(options.bin, "tuner-translate", "tuner-opt", "tuner-run")
    rows = []
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as scratch:
        device = workloads.calibrate(Path(scratch), options)
        split = f"--pipeline-split=stages={RANKS} micro-batches={MICRO_BATCHES}"
        passes = [f"--attach-device=file={device}", split]
        for name in workloads.MODELS:
            workload = workloads.make_workload(name, Path(scratch))
            share = workload.rows // MICRO_BATCHES
            plan = workloads.make_program(workload, passes, share, options.bin)
            rounds = [
                workloads.tuner_round(workload, plan, options, MPIRUN.split())
                for _ in range(options.rounds)
            ]
            measured = workloads.warm_step_seconds(rounds)
            predicted = workloads.predict(plan, device, options.bin)
            error = f"{predicted / measured - 1:+.1%}"
            rows.append([name, f"{measured:.3f}", f"{predicted:.3f}", error])
    print(harness.markdown_table(["Model", "Measured s", "Predicted s", "Error"], rows))
    print(f"\nCPU: {harness.cpu_name()}.")


if __name__ == "__main__":
    main()
