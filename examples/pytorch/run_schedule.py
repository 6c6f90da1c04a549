#!/usr/bin/env python3
"""Has tuner plan a pipeline for a PyTorch model, and PyTorch run it.

The model is exported to ONNX. tuner chooses the cuts and the schedule, and one process a rank runs
them in `torch.distributed.pipelining`, over Gloo on the loopback. Each rank then compares its
gradients with those of the whole model on the whole batch.

Needs torch 2.10, onnx and onnxscript.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, distributed, multiprocessing, nn
from torch.distributed import pipelining
from torch.distributed.pipelining import schedules, stage
from torch.nn import functional

VOCABULARY, WIDTH, LAYERS, TOKENS = 2048, 64, 10, 32
ROWS_IN_MICRO_BATCH = 2
TOLERANCE = 1e-5


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = x + self.down(functional.gelu(self.up(self.norm(x))))
        return result


class Model(nn.Module):
    """Its head is as much work as four blocks, so equal counts of blocks would be a poor split."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.layers = nn.Sequential(*(Block() for _ in range(LAYERS)))
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.head(self.layers(self.embedding(tokens)))
        return logits


def make_problem(micro_batches: int) -> tuple[Model, Tensor, Tensor]:
    """The same model, tokens and labels in every process."""
    torch.manual_seed(0)
    tokens, labels = torch.randint(VOCABULARY, (2, ROWS_IN_MICRO_BATCH * micro_batches, TOKENS))
    return Model(), tokens, labels


def compute_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


def plan(folder: Path, options: argparse.Namespace) -> None:
    """Writes `schedule.csv` and `split.json`."""
    model, tokens, _ = make_problem(micro_batches=1)
    torch.onnx.export(
        model.eval(), (tokens,), folder / "model.onnx", dynamo=True, optimize=False, verbose=False
    )
    split = f"stages={options.ranks} micro-batches={options.micro_batches}"
    split += f" schedule={options.schedule} cuts=blocks"
    for tool, *arguments in (
        ["tuner-translate", "--import-onnx", "model.onnx", "--loss=cross-entropy", "-o=step.mlir"],
        [
            "tuner-opt",
            "step.mlir",
            "--attach-device=name=cpu",
            f"--pipeline-split={split}",
            "-o=plan.mlir",
        ],
        ["tuner-translate", "plan.mlir", "--export-schedule-csv", "-o=schedule.csv"],
        ["tuner-translate", "plan.mlir", "--export-split-points", "-o=split.json"],
    ):
        subprocess.run([options.bin.resolve() / tool, *arguments], cwd=folder, check=True)


def keep_gloo_from_sending_to_itself() -> None:
    """At start-up a stage greets its neighbours, which Gloo refuses if they share its rank."""
    list_greetings = stage._PipelineStageBase._get_init_p2p_neighbors_ops

    def list_others(self: Any) -> list[distributed.P2POp]:
        return [op for op in list_greetings(self) if op.group_peer != self.group_rank]

    stage._PipelineStageBase._get_init_p2p_neighbors_ops = list_others


def run_rank(rank: int, ranks: int, folder: Path) -> None:
    torch.set_num_threads(1)
    distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=ranks)
    keep_gloo_from_sending_to_itself()
    split = json.loads((folder / "split.json").read_text())
    model, tokens, labels = make_problem(split["micro_batches"])

    points = dict.fromkeys(split["split_points"], pipelining.SplitPoint.BEGINNING)
    pipe = pipelining.pipeline(model, (tokens[:ROWS_IN_MICRO_BATCH],), split_spec=points)
    own = [index for index, owner in enumerate(split["stage_to_rank"]) if owner == rank]
    stages = [pipe.build_stage(index, torch.device("cpu")) for index in own]
    schedule = schedules._PipelineScheduleRuntime(stages, split["micro_batches"], compute_loss)
    schedule._load_csv(str(folder / "schedule.csv"))
    schedule.step(*([tokens] if 0 in own else []), target=labels)

    whole, *_ = make_problem(split["micro_batches"])
    torch.autograd.backward(compute_loss(whole(tokens), labels))
    errors = []
    for each in stages:
        for name, parameter in each.submod.named_parameters():
            expected = whole.get_parameter(name).grad
            errors.append(float((parameter.grad - expected).norm() / expected.norm()))
    print(f"rank {rank}: stages {own}, {len(errors)} gradients within {max(errors):.1e}")
    distributed.destroy_process_group()
    if not all(error < TOLERANCE for error in errors):
        raise SystemExit(f"error: rank {rank}'s gradients are not those of one process")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[2] / "build" / "bin")
    parser.add_argument("--ranks", type=int, default=3)
    parser.add_argument("--micro-batches", type=int, default=8)
    parser.add_argument("--schedule", default="auto")
    options = parser.parse_args()
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with tempfile.TemporaryDirectory(prefix="tuner-example-") as name:
        folder = Path(name)
        plan(folder, options)
        print("split points:", *json.loads((folder / "split.json").read_text())["split_points"])
        print((folder / "schedule.csv").read_text(), end="", flush=True)
        multiprocessing.spawn(run_rank, (options.ranks, folder), nprocs=options.ranks)


if __name__ == "__main__":
    main()
