"""PyTorch runs what tuner exports. $TUNER_TORCH_PYTHON may name another Python that has torch."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "pytorch" / "run_schedule.py"
PYTHON = os.environ.get("TUNER_TORCH_PYTHON", sys.executable)


@pytest.mark.parametrize("schedule", ["auto", "zb-v"])
def test_pipelining_gives_the_gradients_of_one_process(binaries, schedule):
    if subprocess.run([PYTHON, "-c", "import torch, onnxscript"], capture_output=True).returncode:
        pytest.skip("needs torch and onnxscript")
    command = [PYTHON, EXAMPLE, f"--bin={binaries}", f"--schedule={schedule}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("gradients within") == 3
