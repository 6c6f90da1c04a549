"""Compiles functions in upstream dialects with stock MLIR and clang, and calls them."""

import ctypes
import importlib.util
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np

from .driver import Result
from .graph import as_tensor

LLVM = Path(os.environ.get("TUNER_LLVM_BIN", "/usr/lib/llvm-22/bin"))
LOWERING = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map",
    "--buffer-results-to-out-params=modify-public-functions",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--arith-expand=include-bf16",
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
# bf16 travels as its bits.
TYPES = {"f32": "f4", "f64": "f8", "f16": "f2", "bf16": "u2", "i1": "?", "i32": "i4", "i64": "i8"}


def _load_jobs():
    path = Path(__file__).resolve().parents[3] / "examples" / "iree" / "jobs.py"
    spec = importlib.util.spec_from_file_location("jobs", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def stock_opt(text, *flags):
    return subprocess.check_output([LLVM / "mlir-opt", *flags], input=text, text=True)


def compile_functions(tuner, text):
    """Gives `call(name, arguments)`, which returns a list of arrays."""
    text = stock_opt(text)
    signatures = dict(re.findall(r"func\.func @([^(]+)\((.*)", text))
    source = subprocess.check_output(
        [LLVM / "mlir-translate", "--mlir-to-llvmir"], input=stock_opt(text, *LOWERING).encode()
    )
    path, libraries = tuner.path(".so"), LLVM.parent / "lib"
    link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lmlir_c_runner_utils", "-lm"]
    command = [LLVM / "clang", "-w", "-shared", "-fPIC", "-xir", "-", *link, "-o", path]
    subprocess.run(command, input=source, check=True)
    library = ctypes.CDLL(str(path))

    def call(name, arguments):
        types = re.findall(r"tensor<((?:\d+x)*)(\w+)>", signatures[name].partition("->")[2])
        results = [
            np.empty([int(size) for size in sizes.split("x")[:-1]], TYPES[element])
            for sizes, element in types
        ]
        # Bufferization may write to an argument.
        copies = [np.array(each, order="C") for each in arguments]
        library[name](*(ctypes.c_void_p(each.ctypes.data) for each in copies + results))
        return results

    return call


def train(tuner, program, weights, data, steps=1):
    """As `Tuner.run`, by way of --export-linalg and --export-jobs."""
    call = compile_functions(tuner, tuner.call("tuner-translate", "--export-linalg", program))
    jobs = json.loads(tuner.call("tuner-translate", "--export-jobs", program))
    trainer = _load_jobs().Trainer(jobs, call, {k: as_tensor(v) for k, v in weights.items()})
    losses = [trainer.step(data)]
    gradients = trainer.collect("gradient")
    losses += [trainer.step(data) for _ in range(steps - 1)]
    return Result({"loss": losses}, gradients, trainer.collect("parameter"))
