"""Runs clang-tidy in parallel, on the sources that are named or that include a named header.

A verdict is cached under a hash of all that it depends on: clang-tidy's version and configuration,
the compiler's flags, and the contents of the source and of every file that it includes.
"""

from __future__ import annotations

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tuner" / "clang-tidy"
CLANG_TIDY = "clang-tidy-22"

# The object file, and the precompiled header, which may be stale and hides what a source includes.
UNWANTED_FLAGS = re.compile(r" -o \S+ -c .*| -Xclang -include(-pch)? -Xclang (\"[^\"]*\"|\S+)")


@dataclass(frozen=True)
class Unit:
    """A source, and how the build compiles it."""

    source: Path
    compiler: str
    flags: tuple[str, ...]


def read_units() -> list[Unit]:
    units = []
    for entry in json.loads((ROOT / "build" / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to((ROOT / "build").resolve()):
            compiler, *flags = shlex.split(UNWANTED_FLAGS.sub("", entry["command"]))
            units.append(Unit(source, compiler, tuple(flags)))
    return units + list_cuda_units()


def list_cuda_units() -> list[Unit]:
    """nvcc compiles these, in commands that CMake does not list."""
    cache = (ROOT / "build" / "CMakeCache.txt").read_text()
    settings = dict(re.findall(r"^(\w+):\w+=(.*)$", cache, re.MULTILINE))
    if "CUDAToolkit_BIN_DIR" not in settings:
        return []
    toolkit = Path(settings["CUDAToolkit_BIN_DIR"]).parent
    device = ("-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_80", f"--cuda-path={toolkit}")
    flags = (*device, "-Wno-unknown-cuda-version", "-std=c++17", f"-I{ROOT}/lib")
    sources = sorted((ROOT / "lib").rglob("*.cu"))
    return [Unit(source, settings["CMAKE_CXX_COMPILER"], flags) for source in sources]


@functools.cache
def list_inputs(unit: Unit) -> list[Path]:
    """The source and all that it includes, even if that is missing: clang-tidy will say so."""
    command = [unit.compiler, *unit.flags, "-M", "-MG", "-MT", "target", str(unit.source)]
    rule = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    paths = shlex.split(rule.replace("\\\n", " "))[1:]
    return [resolve(path) for path in paths] or [unit.source]


@functools.cache
def resolve(path: str) -> Path:
    return Path(path).resolve()


@functools.cache
def hash_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else "missing"


def relative(text: str) -> str:
    """Without the repository's place, so that clones share their verdicts."""
    return text.replace(f"{ROOT}/", "")


def hash_unit(unit: Unit, version: str) -> str:
    configurations = [folder / ".clang-tidy" for folder in unit.source.parents]
    files = [*filter(Path.is_file, configurations), Path(__file__).resolve(), *list_inputs(unit)]
    lines = [version, *unit.flags, *(f"{path} {hash_file(path)}" for path in files)]
    return hashlib.sha256(relative("\n".join(lines)).encode()).hexdigest()


def find_faults(unit: Unit, version: str) -> str:
    """What clang-tidy objects to, which is nothing for a clean source."""
    entry = CACHE / hash_unit(unit, version)
    if entry.is_file():
        return entry.read_text()
    command = [CLANG_TIDY, "--quiet", str(unit.source), "--", *unit.flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0 and not (done.returncode == 1 and done.stdout):
        return f"{unit.source}: clang-tidy exited with {done.returncode}\n{done.stderr}"
    faults = relative(done.stdout)
    with tempfile.NamedTemporaryFile("w", dir=CACHE, delete=False) as draft:
        draft.write(faults)
    Path(draft.name).replace(entry)
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=resolve, help="sources and headers")
    parser.add_argument("--jobs", type=int, default=1, help="how many run at a time")
    arguments = parser.parse_args()
    named = set(arguments.files)
    has_headers = any(path.suffix in (".h", ".cuh") for path in named)
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True)
    CACHE.mkdir(parents=True, exist_ok=True)

    def is_wanted(unit: Unit) -> bool:
        return unit.source in named or (has_headers and not named.isdisjoint(list_inputs(unit)))

    units = [unit for unit in read_units() if is_wanted(unit)]
    failures = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for faults in pool.map(functools.partial(find_faults, version=version), units):
            print(faults, end="", flush=True)
            failures += bool(faults)
    unseen = sorted(named.difference(*map(list_inputs, units)))
    for path in unseen:
        print(relative(f"{path}: error: the build does not use this file"))
    print(f"{len(units) - failures} of {len(units)} sources are clean.")
    return 1 if failures or unseen else 0


if __name__ == "__main__":
    sys.exit(main())
