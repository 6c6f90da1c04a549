#!/usr/bin/env python3
"""Times a training step in tuner, PyTorch eager, torch.compile and JAX, on this CPU in one run.

The models are those of workloads.py. In bf16, `tuner-opt --amp-bf16` meets PyTorch's autocast and,
in JAX, contractions on bf16 operands. Each side has a process of its own, and they take turns, so
that a change in the machine's load falls on all. Every round starts from the same weights, and the
benchmark fails if the losses disagree. A time is the median of all steps but each round's first.

"Of peak" is the rate of the step's contractions, over its whole time, as a share of the best rate
that a square matmul reaches here in NumPy, PyTorch or tuner. Scores that a causal mask hides do not
count. "Predicted" is from `tuner-device --calibrate`. The time to the first step starts, for tuner,
at the ONNX file, and for a peer at the built model with an empty cache. Memory is the peak resident
size of the whole process.

Needs torch, transformers, onnx, onnxscript, safetensors and jax.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import harness
import numpy as np
import torch
import workloads
from harness import Round
from safetensors.numpy import save_file
from workloads import Workload

PEERS = ["eager", "compile", "jax"]


@dataclass
class Side:
    rounds: list[Round]
    first_seconds: float
    peak_mib: float

    @property
    def seconds(self) -> float:
        return workloads.warm_step_seconds(self.rounds)


def read_peak_mib(process: int) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


class Peer:
    """A process of peer.py, which ends when `stack` does."""

    def __init__(self, arguments: list[harness.Word], stack: ExitStack) -> None:
        cache = stack.enter_context(tempfile.TemporaryDirectory())
        self.process = stack.enter_context(
            subprocess.Popen(
                [sys.executable, Path(__file__).with_name("peer.py"), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | {"TORCHINDUCTOR_CACHE_DIR": cache},
            )
        )
        self.rounds: list[Round] = []

    def run(self, steps: int) -> Round:
        assert self.process.stdin and self.process.stdout
        print(steps, file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise SystemExit(f"error: {self.process.args!r} failed")
        self.rounds.append(Round(*json.loads(answer)))
        return self.rounds[-1]

    def summarize(self) -> Side:
        return Side(self.rounds, self.rounds[0].step_seconds[0], read_peak_mib(self.process.pid))


def start_tuner(
    workload: Workload, passes: list[str], options: argparse.Namespace
) -> tuple[Path, Side]:
    """Gives the program, and what its first run takes."""
    began = time.perf_counter()
    program = workloads.make_program(workload, passes, workload.rows, options.bin)
    memory = program.with_suffix(".memory")
    flags = [f"--data={workload.data}", "--steps=1", f"--threads={options.threads}"]
    timer = ["/usr/bin/time", "--format=%M", f"--output={memory}"]
    harness.run([options.bin / "tuner-run", program, *flags], timer)
    return program, Side([], time.perf_counter() - began, int(memory.read_text()) / 1024)


def count_flops(workload: Workload, program: Path, options: argparse.Namespace) -> float:
    """The profile has each kind of launch once, so this takes the rates that a run prints."""
    command = [options.bin / "tuner-run", program, f"--data={workload.data}", "--steps=1"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    lines = re.findall(r"([\d.]+) ms .* ([\d.]+) GFLOP/s", text)
    return sum(1e6 * float(milliseconds) * float(rate) for milliseconds, rate in lines)


def time_best(work: Callable[[], object]) -> float:
    times = []
    for _ in range(8):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def measure_peak(precision: str, folder: Path, options: argparse.Namespace) -> float:
    """In FLOP/s."""
    size = 2048
    matrix = np.random.default_rng(0).standard_normal((size, size), "float32") / size
    tensor, other = torch.from_numpy(matrix), matrix.copy()
    seconds = [time_best(lambda: matrix @ other), time_best(lambda: tensor @ tensor)]

    program, tensors, profile = (folder / f"peak.{end}" for end in ("mlir", "safetensors", "json"))
    save_file({"x": matrix, "w": other}, tensors)
    program.write_text(
        f"""!M = tensor<{size}x{size}xf32>
        tuner.parameter @w : !M
        tuner.program @step(%x: !M) optimizer <sgd, lr = 0.1> {{
          %w = tuner.read @w : !M
          %y = tuner.matmul %x, %w : (!M, !M) -> !M
          tuner.minimize %y : !M
        }}"""
    )
    harness.run([options.bin / "tuner-opt", program, *get_passes(precision), "-o", program])
    flags = [f"--data={tensors}", f"--weights={tensors}", f"--threads={options.threads}"]
    for _ in range(3):
        command = [options.bin / "tuner-run", program, *flags, "--steps=3", f"--profile={profile}"]
        harness.run(command)
        launches = json.loads(profile.read_text())
        seconds += [launches[key][0] for key in launches if key.startswith("matmul")]
    return 2 * size**3 / min(seconds)


def get_passes(precision: str) -> list[str]:
    return [] if precision == "f32" else ["--amp-bf16"]


def race(
    workload: Workload, precision: str, options: argparse.Namespace
) -> tuple[Path, dict[str, Side]]:
    program, ours = start_tuner(workload, get_passes(precision), options)
    files: list[harness.Word] = [workload.weights, workload.data, str(options.threads)]
    with ExitStack() as stack:
        peers: dict[str, Peer] = {}
        for index in range(options.rounds):
            print(f"{workload.name} {precision}: round {index + 1}", file=sys.stderr)
            ours.rounds.append(workloads.tuner_round(workload, program, options))
            for name in options.peers:
                if name not in peers:
                    peers[name] = Peer([name, workload.name, precision, *files], stack)
                theirs = peers[name].run(options.steps)
                workloads.check_losses(ours.rounds[-1], theirs, workload.name, precision)
        return program, {"tuner": ours} | {name: peer.summarize() for name, peer in peers.items()}


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"{title}\n\n{harness.markdown_table(['Model', 'Type', *header], rows, labels=2)}\n")


def parse_options() -> argparse.Namespace:
    parser = harness.make_parser(__doc__)
    models, precisions = list(workloads.MODELS), list(workloads.LOSS_TOLERANCE)
    for name, choices in ("models", models), ("precisions", precisions), ("peers", PEERS):
        parser.add_argument(f"--{name}", nargs="*", choices=choices, default=choices)
    workloads.add_count(parser, "--threads", len(os.sched_getaffinity(0)), "threads for each side")
    return workloads.parse_with_rounds(parser)


def main() -> None:
    options = parse_options()
    harness.require_binaries(options.bin, "tuner-translate", "tuner-opt", "tuner-run")
    # NumPy and JAX take a thread for each core that they may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    torch.set_num_threads(options.threads)
    times, starts, sizes = [], [], []
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as scratch:
        folder = Path(scratch)
        device = workloads.calibrate(folder, options)
        peaks = {each: measure_peak(each, folder, options) for each in options.precisions}
        for name in options.models:
            workload = workloads.make_workload(name, folder)
            for precision, peak in peaks.items():
                program, sides = race(workload, precision, options)
                seconds = [side.seconds for side in sides.values()]
                share = count_flops(workload, program, options) / seconds[0] / peak
                predicted = workloads.predict(program, device, options.bin)
                figures = [
                    *(f"{each:.3f}" for each in seconds),
                    f"{min(seconds[1:]) / seconds[0]:.2f}" if options.peers else "",
                    f"{share:.0%}",
                    f"{predicted / seconds[0] - 1:+.1%}",
                ]
                times.append([name, precision, *figures])
                starts.append(
                    [name, precision, *(f"{s.first_seconds:.1f}" for s in sides.values())]
                )
                sizes.append([name, precision, *(f"{s.peak_mib:.0f}" for s in sides.values())])
    names = ["tuner", *options.peers]
    print_table("Seconds a step", [*names, "Speed-up", "Of peak", "Predicted"], times)
    print_table("Seconds to the end of the first step", names, starts)
    print_table("Peak resident MiB", names, sizes)
    rates = ", ".join(f"{peak / 1e9:.0f} GFLOP/s in {each}" for each, peak in peaks.items())
    print(f"CPU: {harness.cpu_name()}, at most {rates}. Threads: {options.threads}.")
    print(f"PyTorch {torch.__version__}.")


if __name__ == "__main__":
    main()
