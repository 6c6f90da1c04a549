"""Uses tuner from outside its checkout: installed, packaged, and fetched as source."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "test" / "Execution"))


class Builder:
    """Runs CMake with the compilers and the MLIR of tuner's own build."""

    root = ROOT
    tree = Path(os.environ.get("TUNER_BIN", ROOT / "build" / "bin")).resolve().parent

    def run(self, *command, **options):
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def build(self, source, folder, *flags, target="all"):
        cache = (self.tree / "CMakeCache.txt").read_text()
        names = "CMAKE_C_COMPILER|CMAKE_CXX_COMPILER|CMAKE_EXE_LINKER_FLAGS|MLIR_DIR"
        shared = [f"-D{entry}" for entry in re.findall(rf"^(?:{names}):.*", cache, re.MULTILINE)]
        self.run("cmake", "-GNinja", "-S", source, "-B", folder, *shared, *flags)
        self.run("cmake", "--build", folder, "--target", *target.split(), f"-j{os.cpu_count()}")
        return folder


@pytest.fixture(scope="session")
def builder():
    return Builder()


@pytest.fixture(scope="session")
def prefix(builder, tmp_path_factory):
    """An installation, which has been moved."""
    folder = tmp_path_factory.mktemp("installed")
    builder.run("cmake", "--install", builder.tree, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")
