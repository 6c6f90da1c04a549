#!/usr/bin/env python3
"""Times a step on two processes of one thread each, in tuner over MPI and in PyTorch over Gloo.

The model is the Llama of workloads.py, in f32, and the method is that of step_time.py. Both sides
stay on this machine: tuner in shared memory, and PyTorch on the loopback interface.

| Layout | PyTorch |
|---|---|
| data | DistributedDataParallel |
| sharding-1 | the same, with ZeroRedundancyOptimizer |
| sharding-3 | fully_shard, block by block |
| tensor | parallelize_module on attention and MLP |

Needs Open MPI, and what step_time.py needs.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import harness
import torch
import workloads
from harness import LEARNING_RATE, Round
from safetensors.torch import load_file
from torch import distributed, nn
from torch.distributed.fsdp import fully_shard
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn import functional
from workloads import ROWS

RANKS = 2
PASSES = {
    "data": f"--data-parallel=degree={RANKS}",
    "sharding-1": f"--zero-sharding=degree={RANKS} stage=1",
    "sharding-3": f"--zero-sharding=degree={RANKS} stage=3",
    "tensor": f"--tensor-parallel=degree={RANKS}",
}
MPIRUN = (
    f"mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -n {RANKS} "
    "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
)


def count_rows(layout: str) -> int:
    """The rows that one rank takes."""
    return ROWS if layout == "tensor" else ROWS // RANKS


def distribute(model: nn.Module, layout: str) -> nn.Module:
    if layout in ("data", "sharding-1"):
        return nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True)
    mesh = distributed.init_device_mesh("cpu", (RANKS,))
    blocks = list(model.get_submodule("net.model.layers").children())
    if layout == "sharding-3":
        for module in (*blocks, model):
            fully_shard(module, mesh=mesh)
        return model
    columns = ["self_attn.[qkv]_proj", "mlp.gate_proj", "mlp.up_proj"]
    rows = ["self_attn.o_proj", "mlp.down_proj"]
    for block in blocks:
        parallelize_module(block, mesh, {name: ColwiseParallel() for name in columns})
        parallelize_module(block, mesh, {name: RowwiseParallel() for name in rows})
    return model


def run_pytorch_rank(rank: int, layout: str, data: Path, steps: int, report: Path) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    store = report.with_suffix(".store").as_uri()
    distributed.init_process_group("gloo", store, rank=rank, world_size=RANKS)
    torch.manual_seed(0)
    model = distribute(workloads.Classifier("llama"), layout)
    optimizer: torch.optim.Optimizer
    if layout == "sharding-1":
        parameters = model.parameters()
        optimizer = ZeroRedundancyOptimizer(
            parameters, torch.optim.AdamW, lr=LEARNING_RATE, fused=True
        )
    else:
        # The fused update takes whole or divided tensors, but no mixture of them.
        kinds = {type(each) for each in model.parameters()}
        groups = [{"params": [p for p in model.parameters() if type(p) is kind]} for kind in kinds]
        optimizer = torch.optim.AdamW(groups, lr=LEARNING_RATE, fused=True)
    first = rank * count_rows(layout) % ROWS
    batch = {
        name: rows[first : first + count_rows(layout)] for name, rows in load_file(data).items()
    }

    result = Round([], [])
    for _ in range(steps):
        began = time.perf_counter()
        logits = model(batch["inputs"])
        loss = functional.cross_entropy(logits.flatten(0, 1), batch["labels"].flatten())
        torch.autograd.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        total = loss.detach()
        distributed.all_reduce(total)
        result.step_seconds.append(time.perf_counter() - began)
        result.losses.append(total.item() / RANKS)
    if rank == 0:
        report.write_text(json.dumps(asdict(result)))
    distributed.destroy_process_group()


def compare(workload: workloads.Workload, layout: str, options: argparse.Namespace) -> list[str]:
    program = workloads.make_program(workload, [PASSES[layout]], count_rows(layout), options.bin)
    ours, theirs = [], []
    for index in range(options.rounds):
        print(f"{layout}: round {index + 1} of {options.rounds}", file=sys.stderr)
        report = workload.data.with_name(f"{layout}-{index}.json")
        arguments = (layout, workload.data, options.steps, report)
        torch.multiprocessing.spawn(run_pytorch_rank, arguments, RANKS)
        theirs.append(Round(**json.loads(report.read_text())))
        ours.append(workloads.tuner_round(workload, program, options, MPIRUN.split()))
        workloads.check_losses(ours[-1], theirs[-1], layout, "f32")
    tuner, pytorch = map(workloads.warm_step_seconds, (ours, theirs))
    return [layout, f"{tuner:.3f}", f"{pytorch:.3f}", f"{pytorch / tuner:.2f}"]


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--layouts", nargs="+", choices=PASSES, default=PASSES, help="default: all")
    parser.set_defaults(threads=1)
    options = workloads.parse_with_rounds(parser)
    harness.require_binaries(options.bin, "tuner-translate", "tuner-opt", "tuner-run")
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as folder:
        workload = workloads.make_workload("llama", Path(folder))
        rows = [compare(workload, layout, options) for layout in options.layouts]
    header = ["layout", "tuner s/step", "PyTorch s/step", "PyTorch / tuner"]
    print(harness.markdown_table(header, rows))
    print(f"\nCPU: {harness.cpu_name()}. PyTorch {torch.__version__}.")


if __name__ == "__main__":
    main()
