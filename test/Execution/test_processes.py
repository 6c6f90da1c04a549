"""tuner-run under mpirun, with one rank a process. All of it stays on this machine's loopback."""

import signal
import time

import numpy as np
import psutil
import pytest
from harness.driver import split
from harness.processes import OUTPUTS, Job, mpirun


@pytest.fixture
def job(tuner):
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
