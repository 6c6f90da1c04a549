"""The CUDA back end from outside. ctest puts the emulator on LD_LIBRARY_PATH."""

import json
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "test" / "Execution"))

from harness.driver import Tuner  # noqa: E402


@pytest.fixture(scope="session")
def binaries():
    return Path(os.environ.get("TUNER_BIN", ROOT / "build" / "bin")).resolve()


@pytest.fixture
def cpu(binaries, tmp_path_factory):
    return Tuner(binaries, tmp_path_factory.mktemp("cpu"))


@pytest.fixture
def gpu(binaries, tmp_path):
    return Tuner(binaries, tmp_path, "cuda")


@pytest.fixture
def take_counts(monkeypatch, tmp_path_factory):
    """Gives what the emulator has counted in each process since the last call."""
    log = tmp_path_factory.mktemp("emulator") / "log"
    monkeypatch.setenv("TUNER_EMULATOR_LOG", str(log))

    def take():
        lines = log.read_text().splitlines()
        log.unlink()
        return [json.loads(line) for line in lines]

    return take
