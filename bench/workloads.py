"""The models that the benchmarks train, and rounds of steps on them in tuner.

GPT-2, Llama and BERT are 384 wide and 6 deep, and take 4 rows of 256 tokens. The ResNet-18 takes
8 images of 224 x 224 and trains its batch norms. All are from transformers, with dropout off, and
are trained by AdamW.
"""

from __future__ import annotations

import argparse
import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import harness
import torch
import transformers
from harness import LEARNING_RATE, Round
from safetensors.torch import save_file
from torch import Tensor, nn

WIDTH = 384
LAYERS = 6
HEADS = 6
VOCABULARY = 8192
ROWS = 4
TOKENS = 256
IMAGES = (8, 3, 224, 224)
CLASSES = 1000

# How far apart two losses of the same step may be. They start near 7 or 9, and an update moves
# them by some tenths.
LOSS_TOLERANCE = {"f32": 5e-3, "bf16": 5e-2}


def create(kind: str, head: str, **sizes: object) -> nn.Module:
    config = transformers.AutoConfig.for_model(kind, **sizes)
    model: nn.Module = getattr(transformers, f"AutoModelFor{head}").from_config(config)
    return model


def gpt2(layers: int) -> nn.Module:
    sizes = {"n_embd": WIDTH, "n_layer": layers, "n_head": HEADS, "n_positions": TOKENS}
    tokens = {"vocab_size": VOCABULARY, "bos_token_id": None, "eos_token_id": None}
    return create("gpt2", "CausalLM", use_cache=False, **sizes, **tokens).eval()


def describe_encoder(layers: int) -> dict[str, int]:
    return {
        "hidden_size": WIDTH,
        "num_hidden_layers": layers,
        "num_attention_heads": HEADS,
        "max_position_embeddings": TOKENS,
        "vocab_size": VOCABULARY,
    }


def llama(layers: int) -> nn.Module:
    sizes = describe_encoder(layers) | {"num_key_value_heads": 2, "intermediate_size": 1024}
    return create("llama", "CausalLM", use_cache=False, **sizes).eval()


def bert(layers: int) -> nn.Module:
    sizes = describe_encoder(layers)
    return create("bert", "MaskedLM", intermediate_size=4 * WIDTH, **sizes).eval()


def resnet(layers: int) -> nn.Module:
    """Has a block in each of its four stages for every three `layers`."""
    sizes = {"hidden_sizes": [64, 128, 256, 512], "depths": [layers // 3] * 4}
    return create("resnet", "ImageClassification", layer_type="basic", num_labels=CLASSES, **sizes)


MODELS: dict[str, Callable[[int], nn.Module]] = {
    "gpt2": gpt2,
    "llama": llama,
    "bert": bert,
    "resnet": resnet,
}


class Classifier(nn.Module):
    """One of those as a function from its input to logits, with the same weights each time."""

    def __init__(self, name: str, layers: int = LAYERS) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.net = MODELS[name](layers)
        self.training = self.net.training

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.net(inputs).logits
        return logits


@dataclass(frozen=True)
class Workload:
    """The files of a model and a batch. `weights` are for the peers that cannot read ONNX."""

    name: str
    rows: int
    graph: Path
    weights: Path
    data: Path


def make_workload(name: str, folder: Path, layers: int = LAYERS) -> Workload:
    model = Classifier(name, layers)
    if model.net.main_input_name == "pixel_values":
        inputs, labels = torch.randn(IMAGES), torch.randint(CLASSES, IMAGES[:1])
    else:
        inputs, labels = (torch.randint(VOCABULARY, (ROWS, TOKENS)) for _ in range(2))
    paths = (folder / f"{name}{layers}{end}" for end in (".onnx", ".weights", ".safetensors"))
    workload = Workload(name, len(inputs), *paths)
    save_file({"inputs": inputs, "labels": labels}, workload.data)
    save_file(dict(model.net.named_parameters()), workload.weights)
    # The exporter's optimiser would fold and merge parameters, and so train another model.
    torch.onnx.export(
        model.eval(),
        (inputs,),
        workload.graph,
        input_names=["inputs"],
        output_names=["logits"],
        dynamic_shapes=({0: "batch"},),
        dynamo=True,
        optimize=False,
        external_data=True,
        verbose=False,
    )
    return workload


def make_program(workload: Workload, passes: list[str], rows: int, binaries: Path) -> Path:
    program = workload.graph.with_suffix(".mlir")
    training = ["--optimizer=adamw", f"--lr={LEARNING_RATE}", "--batch-statistics"]
    source: list[harness.Word] = ["--import-onnx", workload.graph, f"--micro-batch-size={rows}"]
    harness.run([binaries / "tuner-translate", *source, *training, "-o", program])
    harness.run([binaries / "tuner-opt", program, *passes, "-o", program])
    return program


def tuner_round(
    workload: Workload, program: Path, options: argparse.Namespace, launcher: Sequence[str] = ()
) -> Round:
    report = program.with_suffix(".json")
    flags = [f"--steps={options.steps}", f"--threads={options.threads}", "--no-shuffle"]
    files = [f"--data={workload.data}", f"--report={report}"]
    harness.run([options.bin / "tuner-run", program, *flags, *files], launcher)
    result = json.loads(report.read_text())
    return Round(result["loss"], result["step_seconds"], result["compile_seconds"])


def calibrate(folder: Path, options: argparse.Namespace) -> Path:
    device = folder / "cpu.yaml"
    flags = ["--calibrate", f"--threads={options.threads}"]
    harness.run([options.bin / "tuner-device", *flags, "-o", device])
    return device


def predict(program: Path, device: Path, binaries: Path) -> float:
    """The seconds of a step."""
    attached = program.with_suffix(".attached")
    harness.run([binaries / "tuner-opt", program, f"--attach-device=file={device}", "-o", attached])
    report = harness.run([binaries / "tuner-translate", "--export-report", attached])
    return float(json.loads(report)["step_seconds"])


def check_losses(ours: Round, theirs: Round, name: str, precision: str) -> None:
    """Looks at the first update alone: on one batch, a ResNet's later losses are chaotic."""
    tolerance = LOSS_TOLERANCE[precision]
    # A NaN fails this comparison too.
    agree = len(ours.losses) == len(theirs.losses) and all(
        abs(a - b) <= tolerance for a, b in zip(ours.losses[:2], theirs.losses[:2], strict=True)
    )
    if not agree:
        raise SystemExit(
            f"error: the losses of {name} in {precision} differ by more than {tolerance}\n"
            f"  tuner:   {ours.losses}\n  peer:    {theirs.losses}"
        )


def warm_step_seconds(rounds: list[Round]) -> float:
    return statistics.median(seconds for each in rounds for seconds in each.step_seconds[1:])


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
