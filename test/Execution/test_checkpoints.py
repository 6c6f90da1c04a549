"""A run goes on from its checkpoint as if it had never stopped."""

import json
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import tensor_files
from harness.driver import Refusal, split
from harness.networks import perceptron
from harness.transformer import Transformer

SAMPLES = Path(__file__).parents[1] / "Formats" / "Inputs" / "v1"


class Job:
    def __init__(self, tuner, *passes, rows=2, optimizer="adamw"):
        self.tuner, graph = tuner, Transformer(dropout=0.1).build(rows=27).graph
        program = tuner.load(graph, rows=rows, loss="cross-entropy", optimizer=optimizer, lr=0.01)
        self.plan, self.data = tuner.transform(program, *passes), tuner.write_tensors(graph.data)
        self.folder = tuner.folder / "run"
        self.file = self.folder / "checkpoint.safetensors"

    def command(self, *flags):
        return [self.tuner.binaries / "tuner-run", self.plan, f"--data={self.data}", *flags]

    def run(self, *flags):
        report = self.tuner.path(".json")
        self.tuner.call(*self.command(f"--report={report}", *flags))
        return json.loads(report.read_text())["loss"]

    def resume(self, *flags):
        return self.run(f"--checkpoint={self.folder}", "--resume", *flags)

    def start(self, *flags, **options):
        command = self.command(f"--checkpoint={self.folder}", "--resume", *flags)
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)

    def count_steps(self):
        return tensor_files.decode(self.file.read_bytes())["checkpoint.steps"].item()


METHODS = {
    "scaler": (["--amp-fp16=incr-every-n-steps=2 init-loss-scaling=1e6", split(2, 2)], "adamw"),
    "schedule": (["--lr-schedule=warmup-steps=9", "--zero-sharding=degree=3 stage=3"], "adamw"),
    "localsgd": (["--data-parallel=degree=2", "--local-sgd=steps=3"], "momentum"),
    "dgc": (["--data-parallel=degree=2", "--dgc"], "momentum"),
}


@pytest.mark.parametrize(("passes", "optimizer"), METHODS.values(), ids=METHODS.keys())
def test_the_losses_are_the_same_bits(tuner, passes, optimizer):
    job = Job(tuner, *passes, optimizer=optimizer)
    parts = (
        job.resume("--steps=5", "--seed=7") + job.resume("--epochs=2") + job.resume("--steps=15")
    )
    assert parts == job.run("--steps=15", "--seed=7")
    assert job.resume("--steps=15") == []


@pytest.mark.parametrize(
    ("passes", "rows"),
    [
        (["--tensor-parallel=degree=3", split(2, 4, "zb-v")], 1),
        (["--zero-sharding=degree=2 stage=3"], 2),
    ],
)
def test_another_layout_takes_over_and_hands_back(tuner, passes, rows):
    first, second = Job(tuner, split(2, 2)), Job(tuner, *passes, rows=rows)
    parts = first.resume("--steps=4") + second.resume("--steps=8") + first.resume("--steps=10")
    np.testing.assert_allclose(parts, first.run("--steps=10"), rtol=1e-4)


def test_kills_at_any_moment_lose_nothing(tuner):
    job, moments = Job(tuner, split(2, 2)), random.Random(0)
    for _ in range(8):
        with job.start("--steps=100000", "--checkpoint-every=1") as process:
            next(line for line in process.stderr if "loss" in line)
            time.sleep(moments.uniform(0.01, 0.05))
            process.kill()
    job.resume("--steps=1")
    done = job.count_steps()
    assert job.resume(f"--steps={done + 5}") == job.run(f"--steps={done + 5}")[done:]
    assert list(job.folder.iterdir()) == [job.file]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_one(tuner, number):
    job, weights = Job(tuner), tuner.path(".safetensors")
    with job.start("--steps=10000000", f"--save={weights}") as process:
        next(line for line in process.stderr if "loss" in line)
        with pytest.raises(Refusal, match="another run is using it"):
            job.resume()
        process.send_signal(number)
        assert (
            f"stopped after step {(process.wait(), job.count_steps())[1]};" in process.stderr.read()
        )
    assert process.returncode == 128 + number
    assert not weights.exists()


def test_a_write_that_fails_leaves_the_last_one_whole(tuner):
    job = Job(tuner)
    job.resume("--steps=2")
    before = job.file.read_bytes()

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2,) * 2)

    with job.start("--steps=4", preexec_fn=limit_files) as process:
        assert "cannot write" in process.stderr.read()
    assert process.returncode == 1
    assert [path.read_bytes() for path in job.folder.iterdir()] == [before]


def test_what_would_be_another_run_is_refused(tuner):
    job = Job(tuner, optimizer="momentum")
    job.resume("--steps=2")
    before = job.file.read_bytes()
    with pytest.raises(Refusal, match="give --resume"):
        job.run(f"--checkpoint={job.folder}")
    with pytest.raises(Refusal, match="--seed=0"):
        job.resume("--seed=1")
    with pytest.raises(Refusal, match="on 27 rows, but the data has 54"):
        job.resume(f"--data={job.data}")
    for optimizer in "adam", "sgd":
        with pytest.raises(Refusal, match="to change the optimizer"):
            Job(tuner, optimizer=optimizer).resume()
    assert job.file.read_bytes() == before

    tensors = tensor_files.decode(before)
    job.file.write_bytes(tensor_files.encode({**tensors, "checkpoint.version": np.array(2)}))
    with pytest.raises(Refusal, match="format version 2"):
        job.resume()


def test_the_frozen_sample_of_version_1_resumes(tuner):
    graph = perceptron(rows=6).graph
    program, folder = tuner.load(graph, rows=2, optimizer="adam"), tuner.folder / "run"
    folder.mkdir()
    shutil.copy(SAMPLES / "checkpoint.safetensors", folder)
    resumed = tuner.run(
        program, graph.data, f"--checkpoint={folder}", "--resume", steps=8, shuffle=True
    )
    whole = tuner.run(program, graph.data, "--seed=5", steps=8, shuffle=True)
    np.testing.assert_allclose(resumed.losses, whole.losses[4:], rtol=1e-4)
