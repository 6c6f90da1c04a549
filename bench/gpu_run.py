#!/usr/bin/env python3
"""On a GPU host, in the folder that gpu_kit.py made: builds the runner, checks it, and times it.

A check trains for a few steps, the later ones as a graph, and compares with the CPU. Its gradients,
and the optimizer's moments at the end, may be off by twice what the precision costs the CPU itself.
The benchmark trains GPT-2 in bf16 beside PyTorch, from the same weights, and fails if the losses
disagree or PyTorch is faster.

Needs CMake, a C++ compiler, the CUDA toolkit and numpy, and for the benchmark torch. cuDNN and NCCL
are taken from PyTorch's packages if it has them.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import harness
import numpy as np
from harness import Round, Word

KIT = Path(__file__).resolve().parent
CHECK_STEPS = 5
TIME_LIMIT_SECONDS = 240
F32_TOLERANCE = {"gradients": 1e-4, "moments": 1e-3}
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


@dataclasses.dataclass(frozen=True)
class Results:
    """`gradients` are the first step's, in a row. The optimizer's `moments` show all steps'."""

    losses: Any
    gradients: Any
    moments: Any


def call(command: Sequence[Word], seconds: float) -> str:
    """Gives the output, and shows warnings. Exits if the command fails or hangs."""
    shown = shlex.join(map(str, command))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            output, messages = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            # On this signal a launcher ends its processes, and on a second a runner ends at once.
            for _ in range(2):
                process.terminate()
                time.sleep(2)
            process.kill()
            raise SystemExit(f"error: {shown} did not end in {seconds} s") from None
    if process.returncode != 0:
        raise SystemExit(f"error: exit status {process.returncode} from {shown}\n{messages}")
    for line in messages.splitlines():
        if "warning:" in line:
            print(line, file=sys.stderr)
    return output


def read_floats(path: Path, prefix: str) -> Any:
    """Joins those tensors of a safetensors file that are f32 and no scalars."""
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    spans = (
        entry["data_offsets"]
        for name, entry in sorted(json.loads(content[8:start]).items())
        if name.startswith(prefix) and entry["dtype"] == "F32" and entry["shape"]
    )
    joined = b"".join(content[start + begin : start + end] for begin, end in spans)
    return np.frombuffer(joined, np.float32)


def train(command: Sequence[Word], data: Path, scratch: Path) -> Results:
    paths = {flag: scratch / flag for flag in ("report", "save-gradients", "save-state")}
    outputs = [f"--{flag}={path}" for flag, path in paths.items()]
    call([*command, f"--data={data}", f"--steps={CHECK_STEPS}", *outputs], TIME_LIMIT_SECONDS)
    return Results(
        np.array(json.loads(paths["report"].read_text())["loss"]),
        read_floats(paths["save-gradients"], "grad."),
        read_floats(paths["save-state"], "state."),
    )


def measure_distance(values: Any, reference: Any) -> float:
    return float(np.linalg.norm(values - reference) / np.linalg.norm(reference))


def check(case: Case, runner: Path, launcher: list[str], scratch: Path) -> list[str]:
    """Gives a row of the table."""
    row = [case.model, case.precision, case.layout]
    command: list[Word] = [
        *(launcher if case.ranks > 1 else ()),
        runner,
        case.locate(KIT, ".bundle"),
    ]
    try:
        gpu = train(command, KIT / case.data, scratch)
    except SystemExit as failure:
        print(failure, file=sys.stderr)
        return [*row, "", "", "", "FAILS"]
    cpu, wide = (
        Results(**np.load(each.locate(KIT, ".npz")))
        for each in (case, dataclasses.replace(case, precision="f32"))
    )
    # Each is an error, and what is allowed.
    errors = [
        (
            measure_distance(getattr(gpu, kind), getattr(cpu, kind)),
            max(least, 2 * measure_distance(getattr(cpu, kind), getattr(wide, kind))),
        )
        for kind, least in F32_TOLERANCE.items()
    ]
    drift = np.abs(gpu.losses - cpu.losses).max() / cpu.losses[0]
    errors.append((drift, LOSS_TOLERANCE[case.precision]))
    # A NaN fails this comparison too.
    holds = all(error <= allowed for error, allowed in errors)
    cells = (f"{error:.1e} of {allowed:.1e}" for error, allowed in errors)
    return [*row, *cells, "holds" if holds else "FAILS"]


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
    call([*command, "--no-shuffle", f"--report={report}"], TIME_LIMIT_SECONDS)
    result = json.loads(report.read_text())
    rounds = {"tuner": Round(result["loss"], result["step_seconds"])}
    subprocess.run(
        [*command, "--steps=3", "--breakdown=25"], check=True, timeout=TIME_LIMIT_SECONDS
    )
    for peer in options.peers:
        sizes = [str(gpt2["rows"]), str(gpt2["heads"]), options.torch_device]
        script: list[Word] = [sys.executable, KIT / "gpu_peer.py", peer, weights, data, *sizes]
        try:
            rounds[peer] = Round(*json.loads(call(script, TIME_LIMIT_SECONDS).splitlines()[-1]))
        except SystemExit as failure:
            print(failure, file=sys.stderr)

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
    if rounds.keys() < {"tuner", *options.peers}:
        print("A peer has failed.")
        return False
    speed = min(seconds[peer] for peer in options.peers) / seconds["tuner"]
    print(f"tuner has {speed:.2f} times the speed of the fastest peer.")
    if not agrees:
        print("The losses disagree.")
    return agrees and speed >= 1


def use_packaged_libraries() -> None:
    """PyTorch's packages of cuDNN and NCCL have the headers too."""
    packages = [Path(root, "nvidia") for root in sys.path]
    headers = [each / name for each in packages for name in ("cudnn", "nccl")]
    libraries = [folder for each in packages for folder in sorted(each.glob("*/lib"))]
    if nvcc := shutil.which("nvcc"):
        libraries.append(Path(nvcc).resolve().parents[1] / "lib64")
    for variable, folders in (("CMAKE_PREFIX_PATH", headers), ("LD_LIBRARY_PATH", libraries)):
        found = [str(folder) for folder in folders if folder.is_dir()]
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
    parser.add_argument("--models", nargs="+", help="those to check (default: all)")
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
    cases = [Case(**each) for each in manifest["cases"]]
    known = {case.model for case in cases}
    if not known.issuperset(options.models or ()):
        parser.error(f"the models are {', '.join(sorted(known))}")
    cases = [case for case in cases if case.model in (options.models or known)]
    use_packaged_libraries()
    runner = options.runner or build_runner()

    holds = True
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "benchmark":
            rows = [check(case, runner, options.launcher, Path(folder)) for case in cases]
            header = ["model", "precision", "layout", *F32_TOLERANCE, "losses", "verdict"]
            held = sum(row[-1] == "holds" for row in rows)
            print(harness.markdown_table(header, rows, labels=3))
            print(f"{held} of {len(rows)} hold", flush=True)
            holds = held == len(rows)
        if options.only != "checks":
            holds &= benchmark(manifest["gpt2"], runner, options, Path(folder))
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
