#!/usr/bin/env python3
"""On a GPU host, in the folder that gpu_kit.py made: builds the runner, checks it, and times it.

A check trains for a few steps, the later ones as a graph, and compares with the CPU. Its gradients
may be off by twice what the precision costs the CPU itself. The benchmark trains GPT-2 in bf16
beside PyTorch, from the same weights, and fails if the losses disagree or torch.compile is faster.

Needs CMake, a C++ compiler, the CUDA toolkit and numpy, and for the benchmark torch. cuDNN and NCCL
are taken from PyTorch's packages if it has them.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import harness
import numpy as np
from harness import Round, Word

KIT = Path(__file__).resolve().parent
CHECK_STEPS = 5
F32_GRADIENT_TOLERANCE = 1e-4
# As a share of the first loss.
LOSS_TOLERANCE = {"f32": 1e-3, "bf16": 1e-2, "fp16": 1e-2}
WARM_UP_STEPS = 5
PEERS = ["eager", "compile", "compile-graphs"]


@dataclasses.dataclass(frozen=True)
class Case:
    model: str
    precision: str
    layout: str
    data: str
    ranks: int

    def locate(self, kit: Path, suffix: str) -> Path:
        return kit / "cases" / f"{self.model}-{self.precision}-{self.layout}{suffix}"


def train(command: Sequence[Word], data: Path, stem: Path, launcher: Sequence[str] = ()) -> None:
    outputs = [f"--report={stem}.json", f"--save-gradients={stem}.gradients"]
    harness.run([*command, f"--data={data}", f"--steps={CHECK_STEPS}", *outputs], launcher)


def read_results(stem: Path) -> tuple[Any, Any]:
    """The losses, and all gradients in a row."""
    content = Path(f"{stem}.gradients").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    spans = (header[name]["data_offsets"] for name in sorted(header) if name.startswith("grad."))
    gradients = b"".join(content[start + begin : start + end] for begin, end in spans)
    losses = json.loads(Path(f"{stem}.json").read_text())["loss"]
    return np.array(losses, float), np.frombuffer(gradients, np.float32).astype(float)


def measure_distance(values: Any, reference: Any) -> float:
    return float(np.linalg.norm(values - reference) / np.linalg.norm(reference))


def check(case: Case, runner: Path, launcher: list[str], scratch: Path) -> list[str]:
    """Gives a row of the table."""
    row = [case.model, case.precision, case.layout]
    try:
        command = [runner, case.locate(KIT, ".bundle")]
        train(command, KIT / case.data, scratch / "gpu", launcher if case.ranks > 1 else ())
    except SystemExit as failure:
        print(failure, file=sys.stderr)
        return [*row, "", "", "", "FAILS"]
    losses, gradients = read_results(scratch / "gpu")
    cpu_losses, cpu_gradients = read_results(case.locate(KIT, ""))
    _, wide = read_results(dataclasses.replace(case, precision="f32").locate(KIT, ""))
    allowed = max(F32_GRADIENT_TOLERANCE, 2 * measure_distance(cpu_gradients, wide))
    error = measure_distance(gradients, cpu_gradients)
    drift = np.abs(losses - cpu_losses).max() / cpu_losses[0]
    # A NaN fails these comparisons too.
    holds = error <= allowed and drift <= LOSS_TOLERANCE[case.precision]
    return [*row, f"{error:.1e}", f"{allowed:.1e}", f"{drift:.1e}", "holds" if holds else "FAILS"]


def write_inputs(gpt2: dict[str, Any], steps: int, scratch: Path) -> tuple[Path, Path]:
    """Random weights, and rows with a pattern that a step learns from."""
    random = np.random.default_rng(0)
    weights = {
        name: 0.02 * random.standard_normal(shape, np.float32)
        + np.float32("ln_" in name and name.endswith("weight"))
        for name, shape in gpt2["shapes"].items()
    }
    shape = (gpt2["rows"] * steps, len(weights["wpe.weight"]))
    tokens = random.integers(len(weights["wte.weight"]), size=shape)
    paths = scratch / "weights.npz", scratch / "rows.npz"
    np.savez(paths[0], **weights)
    np.savez(paths[1], input_ids=tokens, labels=tokens % 16)
    return paths


def benchmark(
    gpt2: dict[str, Any], runner: Path, options: argparse.Namespace, scratch: Path
) -> bool:
    weights, data = write_inputs(gpt2, options.steps, scratch)
    report = scratch / "gpt2.json"
    command: list[Word] = [runner, KIT / "gpt2.bundle", f"--weights={weights}", f"--data={data}"]
    harness.run([*command, "--no-shuffle", f"--report={report}"])
    result = json.loads(report.read_text())
    rounds = {"tuner": Round(result["loss"], result["step_seconds"])}
    # Where the time goes, and any warning.
    subprocess.run([*command, "--steps=3", "--breakdown=25"], check=True)
    for peer in options.peers:
        sizes = [str(gpt2["rows"]), str(gpt2["heads"]), options.torch_device]
        answer = harness.run([sys.executable, KIT / "gpu_peer.py", peer, weights, data, *sizes])
        rounds[peer] = Round(*json.loads(answer.splitlines()[-1]))

    seconds = {
        side: statistics.median(each.step_seconds[WARM_UP_STEPS:]) for side, each in rounds.items()
    }
    rows = [
        [side, f"{1e3 * seconds[side]:.2f}", *(f"{loss:.3f}" for loss in each.losses[:3])]
        for side, each in rounds.items()
    ]
    print(harness.markdown_table(["GPT-2", "ms a step", "loss 1", "loss 2", "loss 3"], rows))
    ours = np.array(rounds["tuner"].losses[:3])
    agrees = all(
        np.abs(each.losses[:3] - ours).max() <= LOSS_TOLERANCE["bf16"] * ours[0]
        for each in rounds.values()
    )
    speed = min(seconds[peer] for peer in options.peers) / seconds["tuner"]
    print(f"tuner has {speed:.2f} times the speed of the fastest peer.")
    if not agrees:
        print("The losses disagree.")
    return agrees and speed >= 1


def use_packaged_libraries() -> None:
    """PyTorch's packages of cuDNN and NCCL have the headers too."""
    folders = [Path(root, "nvidia", name) for root in sys.path for name in ("cudnn", "nccl")]
    for variable, suffix in (("CMAKE_PREFIX_PATH", ""), ("LD_LIBRARY_PATH", "lib")):
        found = [str(folder / suffix) for folder in folders if folder.is_dir()]
        os.environ[variable] = os.pathsep.join(filter(None, [os.environ.get(variable), *found]))


def build_runner() -> Path:
    print("Building the runner.", flush=True)
    flags = ["-DTUNER_RUNNER_ONLY=ON", "-DTUNER_ENABLE_CUDA=ON", "-DTUNER_ENABLE_CPU=OFF"]
    harness.run(["cmake", "-S", KIT / "source", "-B", KIT / "build", *flags])
    harness.run(["cmake", "--build", KIT / "build", f"-j{len(os.sched_getaffinity(0))}"])
    return KIT / "build" / "bin" / "tuner-runner"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=["checks", "benchmark"])
    parser.add_argument("--runner", type=Path, help="one that is built already")
    parser.add_argument(
        "--launcher",
        type=shlex.split,
        default=[],
        help="runs the checks of two ranks on two GPUs, such as 'mpirun -n 2' (default: on one)",
    )
    parser.add_argument("--steps", type=int, default=30, help="of the benchmark (default: 30)")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--torch-device", default="cuda", help="cpu, to try the scripts")
    options = parser.parse_args()
    if options.steps <= WARM_UP_STEPS:
        parser.error(f"--steps must be more than the {WARM_UP_STEPS} that are not timed")
    if not (KIT / "kit.json").is_file():
        parser.error("run the copy in the folder that gpu_kit.py makes")
    manifest = json.loads((KIT / "kit.json").read_text())
    use_packaged_libraries()
    runner = options.runner or build_runner()

    holds = True
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "benchmark":
            cases = (Case(**each) for each in manifest["cases"])
            rows = [check(case, runner, options.launcher, Path(folder)) for case in cases]
            header = ["model", "precision", "layout", "gradients", "allowed", "losses", "verdict"]
            held = sum(row[-1] == "holds" for row in rows)
            print(harness.markdown_table(header, rows, labels=3))
            print(f"{held} of {len(rows)} hold", flush=True)
            holds = held == len(rows)
        if options.only != "checks":
            holds &= benchmark(manifest["gpt2"], runner, options, Path(folder))
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
