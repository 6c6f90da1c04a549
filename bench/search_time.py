#!/usr/bin/env python3
"""Measures the time and memory that `tuner-search plan` needs for Llama 3 70B on 1,024 H100s.

The model is given as a Hugging Face config and as a weightless graph, or is one of yours. Each run
ranks the whole space, and writes the winner, the table and the page. Times are CPU seconds, user
plus system, and the least of several runs. Memory is the peak resident set.

Needs onnx.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import graphs
import harness
from compile_time import measure

TARGETS = ("tuner", "megatron", "torchtitan", "paddle")


def write_models(folder: Path) -> list[Path]:
    size = graphs.Dimensions()
    fields = {
        "model_type": "llama",
        "num_hidden_layers": size.layers,
        "hidden_size": size.width,
        "intermediate_size": size.mlp_width,
        "num_attention_heads": size.heads,
        "num_key_value_heads": size.kv_heads,
        "vocab_size": size.vocabulary,
        "max_position_embeddings": size.tokens,
    }
    config, graph = folder / "config.json", folder / "model.onnx"
    config.write_text(json.dumps(fields))
    graph.write_bytes(graphs.llama(size).SerializeToString())
    return [config, graph]


def compare(folder: Path, options: argparse.Namespace) -> Iterator[list[str]]:
    """The table's rows, one for each model and target."""
    table = folder / "layouts.csv"
    job = ["--device=h100", f"--gpus={options.gpus}", f"--global-batch-size={options.batch}"]
    outputs = [f"-o={folder / 'winner'}", f"--csv={table}", f"--html={folder / 'page.html'}"]
    for model in [options.model] if options.model else write_models(folder):
        for target in TARGETS:
            command = [options.bin / "tuner-search", "plan", model, f"--target={target}"]
            cost = measure([*command, *job, *outputs], options.repeats)
            fitting = len(table.read_text().splitlines()) - 1
            yield [model.name, target, str(fitting), *cost.cells()]


def main() -> None:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--model", type=Path, metavar="FILE", help="measure this instead")
    for flag, default, meaning in (
        ("--gpus", 1024, "devices"),
        ("--batch", 2048, "rows in a step"),
        ("--repeats", 3, "runs of each command"),
    ):
        text = f"{meaning} (default: {default})"
        parser.add_argument(flag, type=harness.positive, default=default, metavar="N", help=text)
    options = parser.parse_args()
    harness.require_binaries(options.bin, "tuner-search")
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as folder:
        rows = list(compare(Path(folder), options))
    print(harness.markdown_table(["model", "target", "layouts that fit", "s", "MiB"], rows, 2))
    print(f"\nCPU: {harness.cpu_name()}.")


if __name__ == "__main__":
    main()
