"""The kit for a GPU host: it builds there, its PTX assembles, and its checks hold and can fail."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).resolve().parents[2] / "bench"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def kit(binaries, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu") / "kit"
    done = run(sys.executable, BENCH / "gpu_kit.py", folder, f"--bin={binaries}")
    assert done.returncode == 0, done.stderr
    return folder


def list_modules(bundle):
    """In CBOR, each is a text of the key `ptx`, after a length of 2 or 4 bytes."""
    content = bundle.read_bytes()
    for found in re.finditer(rb"cptx(?:\x79(..)|\x7a(....))", content, re.DOTALL):
        length = int.from_bytes(found[1] or found[2], "big")
        yield content[found.end() : found.end() + length]


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_every_kernel_assembles_without_spills(binaries, kit, tmp_path, architecture):
    bundles = [kit / "gpt2.bundle", *kit.glob("cases/*-unsplit.bundle")]
    modules = [module for bundle in bundles for module in list_modules(bundle)]
    assert len(modules) == 2 * 8
    builtins = [path.read_bytes() for path in (binaries.parent / "lib").rglob("*.ptx")]
    assert builtins
    for module in modules + builtins:
        source = tmp_path / "module.ptx"
        source.write_bytes(module)
        flags = [f"-arch={architecture}", "--warn-on-spills", "--warning-as-error"]
        done = run(
            Path(os.environ["CUDA_ROOT"], "bin", "ptxas"),
            *flags,
            source,
            "-o",
            tmp_path / "module.cubin",
        )
        assert done.returncode == 0, done.stderr


def test_the_runner_builds_from_the_kit_alone_and_holds(kit):
    done = run(
        sys.executable, kit / "gpu_run.py", "--only=checks", "--models", "transformer", "resnet"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "18 of 18 hold" in done.stdout
    assert "convolution runs without cuDNN" not in done.stderr
    linked = run("ldd", kit / "build" / "bin" / "tuner-runner").stdout
    assert not re.search("dnnl|LLVM|MLIR|cuda", linked), linked


def test_a_wrong_result_fails(binaries, kit, tmp_path):
    wrong = shutil.copytree(kit, tmp_path / "kit", ignore=shutil.ignore_patterns("build", "source"))
    manifest = json.loads((wrong / "kit.json").read_text())
    manifest["cases"] = manifest["cases"][:1]
    (wrong / "kit.json").write_text(json.dumps(manifest))
    cases = wrong / "cases"
    shutil.copy(cases / "transformer-bf16-unsplit.bundle", cases / "transformer-f32-unsplit.bundle")
    runner = f"--runner={binaries / 'tuner-runner'}"
    done = run(sys.executable, wrong / "gpu_run.py", "--only=checks", runner)
    assert done.returncode == 1
    assert "0 of 1 hold" in done.stdout
