"""Fuzzes tuner's readers, from the tests' own files. It needs the build of the preset `asan`.

Inputs that fail are kept in build-asan/fuzz/READER, and the run ends with their count.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parents[1]
BUILD, SAMPLES = TESTS.parent / "build-asan", TESTS / "Formats" / "Inputs" / "v1"
sys.path.append(str(TESTS / "Execution"))


def make_onnx():
    from harness.transformer import Transformer
    from test_onnx_nodes import list_tests, wrap_folder

    yield (
        Transformer(layers=1, width=2, heads=1, key_heads=1, hidden=2)
        .build(1)
        .graph.to_model()
        .SerializeToString()
    )
    for test in list_tests():
        content = wrap_folder(test.values[0])[0].SerializeToString()
        if len(content) < 4096:
            yield content


def make_paddle():
    from test_paddle import build

    with tempfile.TemporaryDirectory() as folder:
        path = build().save(Path(folder) / "model.json")
        yield path.read_bytes() + b"\0" + path.with_suffix(".pdiparams").read_bytes()


def make_npz():
    stream = io.BytesIO()
    np.savez(stream, x=np.ones((2, 3), "f4"), labels=np.arange(2))
    yield stream.getvalue()


def make_checkpoint():
    from harness.tensor_files import encode

    names = "version", "steps", "epoch", "rows", "seed", "shuffle", "data_rows"
    tensors = {f"checkpoint.{name}": np.array(int(name == "version")) for name in names}
    tensors |= {name: np.ones((2, 3), "f4") for name in ("replicas.w", "state.w.velocity")}
    yield encode({**tensors, "w": np.ones(3, "f4"), "state.step": np.array(1)})


def files(*paths):
    return lambda: [path.read_bytes() for path in paths]


SEEDS = {
    "onnx": make_onnx,
    "paddle": make_paddle,
    "safetensors": make_checkpoint,
    "npz": make_npz,
    "checkpoint": make_checkpoint,
    "strategy": lambda: [
        (SAMPLES / "strategy.yaml").read_bytes(),
        b'amp: true\namp_configs {\n  incr_ratio: 2.0\n  custom_white_list: "add"\n}\n',
    ],
    "device": files(SAMPLES / "device.yaml"),
    "policy": files(SAMPLES / "policy.yaml"),
    "ranges": files(SAMPLES / "ranges.json"),
    "case": files(SAMPLES / "case.json"),
    "schedule": files(SAMPLES / "schedule.csv"),
    "layouts": lambda: [
        b"layers,hidden,heads,vocab,seq_len,family,gpu,gpus,global_batch,micro_batch,dp,tp,pp,"
        b"recompute,status,step_time_s\n4,64,4,100,16,llama,h100,8,16,1,2,2,2,full,ok,1.5\n"
    ],
    "config": files(TESTS / "Search" / "Inputs" / "small-llama.json"),
    "tuner-config": files(TESTS.parent / "examples" / "search" / "config.json"),
    "trial": files(SAMPLES / "trial.json"),
}


def fuzz(reader, seconds):
    folder = BUILD / "fuzz" / reader
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(SEEDS[reader]()):
        (folder / "corpus" / f"seed{number}").write_bytes(content)
    flags = f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=4096", "-max_len=8192"
    command = [
        BUILD / "bin" / "tuner-fuzz",
        *flags,
        f"-artifact_prefix={folder}/",
        folder / "corpus",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        # MLIR's library is not instrumented, so its allocators must not be poisoned.
        environment = os.environ | {"TUNER_FUZZ": reader, "ASAN_OPTIONS": "allow_user_poisoning=0"}
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True)
    (folder / "log").write_bytes(done.stderr)
    print(f"{reader}: {done.stderr.decode(errors='replace').splitlines()[-1]}", flush=True)
    return done.returncode != 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=list(SEEDS), help=", ".join(SEEDS))
    parser.add_argument("--seconds", type=int, default=60, help="for each reader")
    arguments = parser.parse_args()
    sys.exit(sum(fuzz(reader, arguments.seconds) for reader in arguments.readers))
