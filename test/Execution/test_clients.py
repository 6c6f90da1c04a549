"""Other people's software takes what tuner writes.

Each test needs its client's packages. $TUNER_CLIENT_PYTHON may name a Python that has them.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PYTHON = os.environ.get("TUNER_CLIENT_PYTHON", sys.executable)


def run_example(path, modules, *flags):
    if subprocess.run([PYTHON, "-c", f"import {modules}"], capture_output=True).returncode:
        pytest.skip(f"needs {modules}")
    command = [PYTHON, EXAMPLES / path, *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("schedule", ["auto", "zb-v"])
def test_pytorch_pipelining_gives_the_gradients_of_one_process(binaries, schedule):
    flags = f"--bin={binaries}", f"--schedule={schedule}"
    output = run_example("pytorch/run_schedule.py", "torch, onnxscript", *flags)
    assert output.count("gradients within") == 3


def test_jax_runs_its_step_in_mixed_precision(binaries):
    output = run_example("jax/mixed_precision.py", "jax", f"--bin={binaries}")
    assert "39 of 39 contractions take bf16" in output


def test_iree_trains_as_tuner_run_does(binaries):
    modules = "iree.compiler, iree.runtime, onnx, safetensors"
    assert run_example("iree/run_plan.py", modules, f"--bin={binaries}").count("in IREE") == 5


def test_paddle_models_train_with_its_losses(binaries):
    assert run_example("paddle/train_saved.py", "paddle", f"--bin={binaries}").count("within") == 3


@pytest.mark.parametrize(
    "arguments",
    [
        "language distilbert/distilgpt2",
        "sentences distilbert/distilbert-base-uncased --weightless",
        "images microsoft/resnet-50",
    ],
)
def test_pretrained_models_train_with_pytorchs_losses(binaries, arguments):
    modules = "torch, transformers, onnxscript, onnxruntime"
    flags = *arguments.split(), f"--bin={binaries}"
    assert "within" in run_example("huggingface/fine_tune.py", modules, *flags)
