"""tuner-run under mpirun, with one rank a process. All of it stays on this machine's loopback."""

import json
import os
import shutil
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
from harness import networks
from harness.driver import TIME_LIMIT_SECONDS, split
from harness.refusals import mentions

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


@pytest.fixture
def job(tuner):
    if not MPIRUN or b"ompi_mpi_comm_world" not in (tuner.binaries / "tuner-run").read_bytes():
        pytest.skip("needs Open MPI, and a build with it")
    return Job(tuner)


@pytest.mark.parametrize(
    ("ranks", "passes"),
    [
        (1, []),
        (3, [split(3, 3)]),
        (4, ["--amp-fp16", split(4, 2, "fthenb")]),
        (2, [split(2, 3, "zb-v")]),
    ],
)
def test_results_are_those_of_one_process(job, ranks, passes):
    assert_same_as_one_process(job, ranks, passes, OUTPUTS)


@pytest.mark.parametrize(
    ("ranks", "passes"),
    [
        (3, ["--zero-sharding=degree=3 stage=3", "--amp-fp16", "--fp16-allreduce", split(1, 2)]),
        (4, ["--zero-sharding=degree=2 stage=3", split(2, 3, "vpp")]),
        (4, ["--data-parallel=degree=2", "--local-sgd=steps=3 adaptive", split(2, 2)]),
        (4, ["--data-parallel=degree=2 bucket-size=1KiB", "--zero-sharding=degree=2", "--lamb"]),
        (
            8,
            [
                "--tensor-parallel=degree=2",
                "--zero-sharding=degree=2 stage=2",
                "--clip-gradients=norm=0.1",
                split(2, 2),
            ],
        ),
    ],
)
def test_collectives_are_those_of_one_process(job, ranks, passes):
    assert_same_as_one_process(job, ranks, passes, OUTPUTS.keys() - {"record-ranges"})


def assert_same_as_one_process(job, ranks, passes, saved):
    job.outputs = {flag: OUTPUTS[flag] for flag in saved}
    command = job.saving("--seed=5", plan=job.tuner.transform(job.program, *passes), steps=8)
    expected_report, expected, _ = job.take_outputs(command)
    report, outputs, stderr = job.take_outputs(mpirun((ranks, command)))
    assert outputs == expected
    assert report["loss"] == expected_report["loss"]
    assert report["skipped_steps"] == expected_report["skipped_steps"]
    assert len(report["peak_bytes"]) == ranks
    assert min(report["peak_bytes"]) > 0
    assert stderr.count("1/8") == 1


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_wrong_count_is_refused_before_the_weights_load(job, count):
    command = job.saving("--weights=missing.safetensors")
    job.assert_refused(mpirun((count, command)), "3 ranks", "3 stages", f"{count} process")


def test_copies_that_cannot_reach_each_other_are_refused(tuner):
    job, slurm = Job(tuner), {"SLURM_STEP_NUM_TASKS": "3", "SLURM_PROCID": "0"}
    job.assert_refused(job.saving(), "3 ranks", "3 processes", "MPI", **slurm)


def test_a_single_slurm_task_runs_all_ranks(tuner):
    job = Job(tuner)
    status, stderr = job.finish(job.start(job.command(), SLURM_STEP_NUM_TASKS="1"))
    assert status == 0, stderr


def test_ranks_must_agree(job):
    fewer_rows = job.tuner.write_tensors({name: rows[:6] for name, rows in job.graph.data.items()})
    for cause, other in {
        "plan": job.saving(plan=job.tuner.transform(job.program, split(3, 2))),
        "data": job.saving(data=fewer_rows),
        "--steps": job.saving(steps=4),
        "--seed": job.saving("--seed=1"),
        "--save-gradients": job.command(),
    }.items():
        job.assert_refused(mpirun((2, job.saving()), (1, other)), f"same {cause}", "rank 2")


def test_an_error_of_all_ranks_is_shown_once(job):
    error = job.assert_refused(mpirun((3, job.saving(data="missing"))), "missing")
    assert "rank" not in error
    job.assert_refused(mpirun((3, job.command(f"--compare={job.program}", steps=1))), "--compare")
    job.assert_refused(mpirun((3, job.saving(plan="-"))), "standard input")


def test_a_rank_reads_only_its_own_weights(job):
    weights = {name: values for name, values in job.graph.weights.items() if name != "layer2"}
    command = job.saving(f"--weights={job.tuner.write_tensors(weights)}")
    job.assert_refused(mpirun((3, command)), ("rank 1:", "rank 2:"), "'layer2'")


def test_an_error_on_one_rank_ends_all(job):
    tokens = np.array(job.graph.data["tokens"])
    tokens[7, 0] = 99
    data = job.tuner.write_tensors(job.graph.data | {"tokens": tokens})
    command = job.saving("--no-shuffle", data=data)
    job.assert_refused(mpirun((3, command)), "rank 0: step 2", 99)


def test_a_rank_that_is_held_up_changes_nothing(job):
    plan = job.tuner.transform(job.program, split(2, 3, "vpp"))
    command = job.saving(plan=plan, steps=300)
    _, expected, _ = job.take_outputs(command)
    launcher = job.start(mpirun((2, command)))
    try:
        assert any("loss" in line for line in launcher.stderr)
        held = psutil.Process(launcher.pid).children()[0]
        held.suspend()
        time.sleep(0.5)
        held.resume()
    finally:
        status, stderr = job.finish(launcher)
    assert status == 0, stderr
    assert (job.tuner.folder / OUTPUTS["save-state"]).read_bytes() == expected["save-state"]


@pytest.mark.parametrize("victim", [0, 2])
def test_a_killed_rank_ends_all(job, victim):
    launcher = job.start(mpirun((3, job.saving(steps=10**9))))
    try:
        assert any("loss" in line for line in launcher.stderr)
        children = psutil.Process(launcher.pid).children()
        ranks = {int(each.environ()["OMPI_COMM_WORLD_RANK"]): each for each in children}
        ranks[victim].send_signal(signal.SIGKILL)
        job.assert_fails(launcher)
    finally:
        launcher.terminate()
    _, alive = psutil.wait_procs(children, timeout=5)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_processes_save_evaluate_and_resume(job):
    plan = job.tuner.transform(job.program, "--zero-sharding=degree=2", split(2, 1))
    job.outputs = {flag: OUTPUTS[flag] for flag in ("report", "save-state")}
    flags = f"--eval-data={job.data}", "--eval-every=4"
    whole, expected, _ = job.take_outputs(job.saving(*flags, plan=plan, steps=4))
    for steps in 1, 4:
        command = job.saving(*flags, "--checkpoint=run", "--resume", plan=plan, steps=steps)
        report, outputs, _ = job.take_outputs(mpirun((4, command)))
    assert report["loss"] == whole["loss"][1:]
    assert report["evaluations"] == whole["evaluations"][1:]
    assert outputs["save-state"] == expected["save-state"]


def test_processes_run_a_bundle(job):
    job.outputs = {flag: OUTPUTS[flag] for flag in ("report", "save-state")}
    _, expected, _ = job.take_outputs(job.saving())
    command = job.saving(plan=job.tuner.bundle(job.plan))
    command[0] = job.tuner.binaries / "tuner-runner"
    _, outputs, messages = job.take_outputs(mpirun((3, command)))
    assert outputs == expected
    assert messages.count("in the mean of the ranks") == 1
