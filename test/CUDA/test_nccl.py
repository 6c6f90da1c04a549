"""One rank a process and a GPU, under mpirun on this machine's loopback."""

import pytest
from harness import tensor_files
from harness.driver import split
from harness.oracle import relative_error
from harness.processes import OUTPUTS, Job, mpirun


@pytest.fixture
def job(gpu, monkeypatch):
    monkeypatch.setenv("TUNER_EMULATOR_GPUS", "8")
    job = Job(gpu)
    job.program = gpu.load(job.graph, rows=1, loss="cross-entropy", optimizer="momentum")
    job.outputs = {flag: OUTPUTS[flag] for flag in ("report", "save-gradients", "save-state")}
    return job


def assert_as_on_one_gpu(job, ranks, passes, tolerance=1e-5):
    """Gives the report of the processes."""
    command = job.saving("--backend=cuda", plan=job.tuner.transform(job.program, *passes), steps=7)
    expected_report, expected, _ = job.take_outputs(command)
    report, outputs, _ = job.take_outputs(mpirun((ranks, command)))
    assert report["loss"] == pytest.approx(expected_report["loss"], rel=tolerance)
    for flag, content in expected.items():
        actual = tensor_files.decode(outputs[flag])
        for name, values in tensor_files.decode(content).items():
            assert relative_error(actual[name], values) <= tolerance, name
    return report


@pytest.mark.parametrize(
    ("ranks", "schedule"),
    [(1, "1f1b"), (3, "1f1b"), (3, "fthenb"), (3, "eager-1f1b"), (2, "vpp"), (2, "zb-v")],
)
@pytest.mark.parametrize("serial", "01")
def test_messages_arrive_in_any_schedule(job, ranks, schedule, serial, monkeypatch, take_counts):
    """Also where a stream that waits for another GPU holds up all the others."""
    monkeypatch.setenv("TUNER_EMULATOR_SERIAL", serial)
    assert_as_on_one_gpu(job, ranks, [split(ranks, 6, schedule)], tolerance=0)
    assert [counts["graph_launches"] for counts in take_counts()] == [6] * (1 + ranks)


@pytest.mark.parametrize(
    ("ranks", "passes", "tolerance"),
    [
        (3, ["--zero-sharding=degree=3 stage=3", split(1, 2)], 1e-5),
        (3, ["--zero-sharding=degree=3 stage=2", "--fp16-allreduce"], 1e-2),
        (2, ["--data-parallel=degree=2 bucket-size=1KiB", "--fp16-allreduce"], 1e-5),
        (4, ["--data-parallel=degree=2", "--local-sgd=steps=3", split(2, 2)], 1e-5),
        (4, ["--tensor-parallel=degree=2", "--amp-fp16", split(2, 2)], 1e-2),
    ],
)
def test_collectives_are_those_of_one_gpu(job, ranks, passes, tolerance):
    assert_as_on_one_gpu(job, ranks, passes, tolerance)


def test_messages_and_collectives_need_no_stream_to_overtake_another(job, monkeypatch):
    monkeypatch.setenv("TUNER_EMULATOR_SERIAL", "1")
    passes = ["--tensor-parallel=degree=2", "--zero-sharding=degree=2 stage=3", split(2, 4, "zb-v")]
    assert_as_on_one_gpu(job, 8, passes)


def test_buffers_of_messages_do_not_grow_with_micro_batches(job):
    few, many = (assert_as_on_one_gpu(job, 2, [split(2, count)]) for count in (6, 12))
    # Only the labels, which are counted first, take more.
    growth = [
        large["peak_bytes"] - small["peak_bytes"]
        for small, large in zip(
            *(
                job.tuner.describe(job.tuner.transform(job.program, split(2, n)))["ranks"]
                for n in (6, 12)
            ),
            strict=True,
        )
    ]
    for small, large, allowed in zip(few["peak_bytes"], many["peak_bytes"], growth, strict=True):
        assert large - small <= allowed


def test_processes_cannot_share_a_gpu(job, monkeypatch):
    monkeypatch.setenv("TUNER_EMULATOR_GPUS", "2")
    job.assert_refused(mpirun((3, job.saving("--backend=cuda"))), "ranks 0 and 2", "one process")


def test_a_process_without_a_gpu_ends_all(job):
    command = job.saving("--backend=cuda")
    blind = ["env", "TUNER_EMULATOR_GPUS=0", *command]
    job.assert_refused(mpirun((2, command), (1, blind)), "rank 2", "no GPU")


def test_a_bad_value_on_one_rank_ends_all(job):
    job.graph.data["tokens"][7, 0] = 99
    data = job.tuner.write_tensors(job.graph.data)
    command = job.saving("--backend=cuda", "--no-shuffle", data=data)
    job.assert_refused(mpirun((3, command)), "rank 0: step 2", 99)
