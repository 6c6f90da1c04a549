#!/usr/bin/env python3
"""Times a training step in tuner and in PyTorch eager, on the same CPU in the same run.

The models are GPT-2 and Llama from transformers, 384 wide and 6 deep, trained by AdamW on 4 rows
of 256 tokens. In bf16, PyTorch's autocast meets `tuner-opt --amp-bf16`. The two sides take turns,
so that a change in the machine's load falls on both. Every round starts from the same weights,
and the benchmark fails if the two sides' losses disagree. A time is the median of all steps but
the first of each round, which warms caches and allocators.

Needs torch, transformers, onnx, onnxscript and safetensors.
"""

from __future__ import annotations

import argparse
import copy
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import harness
import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 384
LAYERS = 6
HEADS = 6
VOCABULARY = 8192
ROWS = 4
TOKENS = 256
LEARNING_RATE = 1e-3

# How far apart two losses of the same step may be. They start near ln(8192) = 9, and an update
# moves them by some tenths.
LOSS_TOLERANCE = {"f32": 5e-3, "bf16": 5e-2}


def gpt2() -> transformers.PreTrainedConfig:
    return transformers.AutoConfig.for_model(
        "gpt2",
        n_embd=WIDTH,
        n_layer=LAYERS,
        n_head=HEADS,
        n_positions=TOKENS,
        vocab_size=VOCABULARY,
        bos_token_id=None,
        eos_token_id=None,
    )


def llama() -> transformers.PreTrainedConfig:
    return transformers.AutoConfig.for_model(
        "llama",
        hidden_size=WIDTH,
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        num_key_value_heads=2,
        intermediate_size=1024,
        max_position_embeddings=TOKENS,
        vocab_size=VOCABULARY,
    )


CONFIGS: dict[str, Callable[[], transformers.PreTrainedConfig]] = {"gpt2": gpt2, "llama": llama}


class LanguageModel(nn.Module):
    """A transformers decoder as a function from tokens to logits, with dropout off."""

    def __init__(self, config: transformers.PreTrainedConfig) -> None:
        super().__init__()
        create: Callable[..., nn.Module] = transformers.AutoModelForCausalLM.from_config
        self.decoder = create(config)
        self.eval()

    def forward(self, input_ids: Tensor) -> Tensor:
        logits: Tensor = self.decoder(input_ids=input_ids, use_cache=False).logits
        return logits


@dataclass(frozen=True)
class Workload:
    """A model and a batch, in memory for PyTorch and in files for tuner."""

    model: LanguageModel
    input_ids: Tensor
    labels: Tensor
    graph: Path
    data: Path


@dataclass(frozen=True)
class Round:
    """Some steps from the initial weights, by one side."""

    losses: list[float]
    step_seconds: list[float]
    compile_seconds: float = 0.0


def make_workload(name: str, folder: Path) -> Workload:
    torch.manual_seed(0)
    model = LanguageModel(CONFIGS[name]())
    text = torch.randint(VOCABULARY, (ROWS, TOKENS + 1))
    input_ids, labels = text[:, :-1].contiguous(), text[:, 1:].contiguous()
    graph, data = folder / f"{name}.onnx", folder / f"{name}.safetensors"
    save_file({"input_ids": input_ids, "labels": labels}, data)
    # The exporter's optimiser would fold and merge parameters, and so train another model.
    torch.onnx.export(
        copy.deepcopy(model),
        (input_ids,),
        graph,
        input_names=["input_ids"],
        output_names=["logits"],
        dynamic_shapes=({0: "batch"},),
        dynamo=True,
        optimize=False,
        external_data=False,
        verbose=False,
    )
    return Workload(model, input_ids, labels, graph, data)


def make_program(workload: Workload, passes: list[str], rows: int, binaries: Path) -> Path:
    program = workload.graph.with_suffix(".mlir")
    training = ["--loss=cross-entropy", "--optimizer=adamw", f"--lr={LEARNING_RATE}"]
    source: list[harness.Word] = ["--import-onnx", workload.graph, f"--micro-batch-size={rows}"]
    harness.run([binaries / "tuner-translate", *source, *training, "-o", program])
    harness.run([binaries / "tuner-opt", program, *passes, "-o", program])
    return program


def pytorch_round(workload: Workload, precision: str, steps: int) -> Round:
    model = copy.deepcopy(workload.model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE, fused=True)
    losses, seconds = [], []
    for _ in range(steps):
        began = time.perf_counter()
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=precision == "bf16"):
            logits = model(workload.input_ids)
            loss = functional.cross_entropy(logits.flatten(0, 1), workload.labels.flatten())
        torch.autograd.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        seconds.append(time.perf_counter() - began)
        losses.append(loss.item())
    return Round(losses, seconds)


def tuner_round(
    workload: Workload, program: Path, options: argparse.Namespace, launcher: Sequence[str] = ()
) -> Round:
    report = program.with_suffix(".json")
    flags = [f"--steps={options.steps}", f"--threads={options.threads}", "--no-shuffle"]
    files = [f"--data={workload.data}", f"--report={report}"]
    harness.run([options.bin / "tuner-run", program, *flags, *files], launcher)
    result = json.loads(report.read_text())
    return Round(result["loss"], result["step_seconds"], result["compile_seconds"])


def check_losses(ours: Round, theirs: Round, name: str, precision: str) -> None:
    tolerance = LOSS_TOLERANCE[precision]
    # A NaN fails this comparison too.
    agree = len(ours.losses) == len(theirs.losses) and all(
        abs(a - b) <= tolerance for a, b in zip(ours.losses, theirs.losses, strict=True)
    )
    if not agree:
        raise SystemExit(
            f"error: the losses of {name} in {precision} differ by more than {tolerance}\n"
            f"  tuner:   {ours.losses}\n  PyTorch: {theirs.losses}"
        )


def warm_step_seconds(rounds: list[Round]) -> float:
    return statistics.median(seconds for each in rounds for seconds in each.step_seconds[1:])


def compare(name: str, folder: Path, options: argparse.Namespace) -> Iterator[list[str]]:
    """The table's rows for one model."""
    workload = make_workload(name, folder)
    for precision in options.precisions:
        passes = [] if precision == "f32" else ["--amp-bf16"]
        program = make_program(workload, passes, ROWS, options.bin)
        ours, theirs = [], []
        for index in range(options.rounds):
            print(f"{name} {precision}: round {index + 1} of {options.rounds}", file=sys.stderr)
            theirs.append(pytorch_round(workload, precision, options.steps))
            ours.append(tuner_round(workload, program, options))
            check_losses(ours[-1], theirs[-1], name, precision)
        tuner, pytorch = warm_step_seconds(ours), warm_step_seconds(theirs)
        compiling = statistics.median(each.compile_seconds for each in ours)
        figures = [f"{tuner:.3f}", f"{pytorch:.3f}", f"{pytorch / tuner:.2f}", f"{compiling:.1f}"]
        yield [name, precision, *figures]


def add_count(parser: argparse.ArgumentParser, flag: str, default: int, meaning: str) -> None:
    text = f"{meaning} (default: {default})"
    parser.add_argument(flag, type=harness.positive, default=default, metavar="N", help=text)


def parse_with_rounds(parser: argparse.ArgumentParser) -> argparse.Namespace:
    add_count(parser, "--rounds", 3, "turns for each side")
    add_count(parser, "--steps", 5, "steps in a round")
    options = parser.parse_args()
    if options.steps < 2:
        parser.error("--steps must be at least 2, as the first step of a round is not timed")
    return options


def parse_options() -> argparse.Namespace:
    parser = harness.make_parser(__doc__)
    for flag, choices in (("--models", list(CONFIGS)), ("--precisions", list(LOSS_TOLERANCE))):
        parser.add_argument(flag, nargs="+", choices=choices, default=choices, help="default: all")
    add_count(parser, "--threads", 2, "threads for each side")
    return parse_with_rounds(parser)


def main() -> None:
    options = parse_options()
    harness.require_binaries(options.bin, "tuner-translate", "tuner-opt", "tuner-run")
    torch.set_num_threads(options.threads)
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as folder:
        rows = [row for name in options.models for row in compare(name, Path(folder), options)]
    header = ["tuner s/step", "PyTorch s/step", "PyTorch / tuner", "tuner compile s"]
    print(harness.markdown_table(["model", "precision", *header], rows, labels=2))
    print(f"\nCPU: {harness.cpu_name()}. Threads: {options.threads}. PyTorch {torch.__version__}.")


if __name__ == "__main__":
    main()
