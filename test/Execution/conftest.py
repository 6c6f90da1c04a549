"""Black-box tests: graphs go through the three binaries, and float64 NumPy gives the answer.

Run with `python3 -m pytest test/Execution`. The binaries come from $TUNER_BIN, or build/bin.
With TUNER_BACKEND=cuda the runs go to a GPU, or to test/CUDA/Emulator.
"""

import os
from pathlib import Path

import pytest
from harness.driver import Tuner

DEFAULT_BINARIES = Path(__file__).resolve().parents[2] / "build" / "bin"


@pytest.fixture(scope="session")
def binaries():
    return Path(os.environ.get("TUNER_BIN", DEFAULT_BINARIES)).resolve()


@pytest.fixture
def tuner(binaries, tmp_path):
    return Tuner(binaries, tmp_path, os.environ.get("TUNER_BACKEND"))
