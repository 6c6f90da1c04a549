"""Starts tuner-run under mpirun. All of it stays on this machine's loopback."""

import json
import os
import shutil
import subprocess

import pytest

from . import networks
from .driver import TIME_LIMIT_SECONDS, split
from .refusals import mentions

MPIRUN = shutil.which("mpirun.openmpi") or shutil.which("orterun")
LOOPBACK = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_ess_singleton_isolated": "1",
    # Open MPI leaks, from modules that it unloads before a sanitizer can name them.
    "LSAN_OPTIONS": "detect_leaks=0",
}
OUTPUTS = {
    "report": "out.json",
    "save-gradients": "out.gradients",
    "save-state": "out.state",
    "record-ranges": "out.ranges",
}


class Job:
    """A plan of three stages, and the ways to start it."""

    def __init__(self, tuner):
        if not MPIRUN or b"ompi_mpi_comm_world" not in (tuner.binaries / "tuner-run").read_bytes():
            pytest.skip("needs Open MPI, and a build with it")
        self.tuner = tuner
        self.outputs = OUTPUTS
        self.graph = networks.language_model(networks.token_labels([1, 7, 4, 2] * 3)).graph
        self.program = tuner.load(self.graph, rows=2, loss="cross-entropy", optimizer="adamw")
        self.plan = tuner.transform(self.program, split(3, 3))
        self.data = tuner.write_tensors(self.graph.data)

    def command(self, *flags, plan=None, data=None, steps=3):
        inputs = [plan or self.plan, f"--data={data or self.data}", f"--steps={steps}"]
        return [self.tuner.binaries / "tuner-run", *inputs, "--threads=1", *flags]

    def saving(self, *flags, **options):
        outputs = [f"--{flag}={name}" for flag, name in self.outputs.items()]
        return self.command(*outputs, *flags, **options)

    def start(self, words, **variables):
        return subprocess.Popen(
            [str(word) for word in words],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            cwd=self.tuner.folder,
            env=os.environ | LOOPBACK | variables,
        )

    def finish(self, process):
        try:
            stderr = process.communicate(timeout=TIME_LIMIT_SECONDS)[1]
        finally:
            process.terminate()
        return process.returncode, stderr.replace(str(self.tuner.folder), "")

    def take_outputs(self, words):
        status, stderr = self.finish(self.start(words))
        assert status == 0, stderr
        paths = {flag: self.tuner.folder / name for flag, name in self.outputs.items()}
        outputs = {flag: path.read_bytes() for flag, path in paths.items()}
        for path in paths.values():
            path.unlink()
        return json.loads(outputs.pop("report")), outputs, stderr

    def assert_fails(self, process):
        status, stderr = self.finish(process)
        assert status != 0, stderr
        assert not list(self.tuner.folder.glob("*out.*"))
        return stderr

    def assert_refused(self, words, *causes, **variables):
        """There must be one error, which names each cause. Gives it."""
        stderr = self.assert_fails(self.start(words, **variables))
        errors = [line for line in stderr.splitlines() if line.startswith("tuner-run: error")]
        assert len(errors) == 1, stderr
        assert all(mentions(errors[0], cause) for cause in causes), stderr
        return errors[0]


def mpirun(*groups):
    """Each group is a count of processes and their command."""
    words = [MPIRUN, "--allow-run-as-root", "--oversubscribe"]
    for count, command in groups:
        words += ["-n", count, *command, ":"]
    return words[:-1]
