"""The search that the cost model guides, on a mock cluster and on tuner-run."""

import csv
import itertools

import pytest
from harness.driver import Refusal
from harness.layouts import JOB, OTHER_CLUSTER, predict, sweep, write_table
from harness.refusals import refused
from harness.transformer import Transformer

KEYS = ("tp", "pp", "micro_batch")
# Prints the line of a file that starts with the trial's layout.
LOOK_UP = 'grep "^$TUNER_TP $TUNER_PP $TUNER_MICRO_BATCH " "$0" || { echo out of memory; exit 1; }'


def read_history(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def in_order(history):
    return sorted((row for row in history if row["job_id"]), key=lambda row: int(row["job_id"]))


class Cluster:
    """Runs as the cost model would with other constants, in `gibibytes` of memory."""

    def __init__(self, tuner, rows, constants=OTHER_CLUSTER, gibibytes=80):
        truth = predict(tuner, rows, f"--constants={tuner.write('.yaml', constants)}")
        truth = [row for row in truth if float(row["predicted_peak_memory_gib"]) <= gibibytes]
        lines = [
            f"{' '.join(row[key] for key in KEYS)} step_time_s: {row['predicted_step_time_s']}\n"
            for row in truth
        ]
        self.tuner, self.candidates = tuner, write_table(tuner, rows)
        self.answers = tuner.write(".txt", "".join(lines).encode())
        self.best = min(float(row["predicted_step_time_s"]) for row in truth)

    def search(self, *flags, history=None):
        history = history or self.tuner.path(".csv")
        flags = [f"--candidates={self.candidates}", f"--history={history}", *flags]
        self.tuner.call("tuner-search", "run", *flags, "--", "sh", "-c", LOOK_UP, self.answers)
        return read_history(history)


def test_it_starts_with_the_predicted_best_and_stops_by_itself(tuner):
    cluster = Cluster(tuner, sweep(), b"version: 1\nslowness: 3\n")
    history = cluster.search()
    assert float(in_order(history)[0]["step_time_s"]) == pytest.approx(cluster.best, rel=0.01)
    assert len(in_order(history)) <= 10
    assert all("chance" in row["reason"] for row in history if row["status"] == "skipped")
    assert all(row["predicted_step_time_s"] for row in history)


def test_it_learns_that_the_network_is_slow(tuner):
    cluster = Cluster(tuner, sweep(), b"version: 1\nnetwork_share: 0.03\n")
    history = cluster.search()
    assert float(in_order(history)[0]["step_time_s"]) > 1.3 * cluster.best
    assert float(history[0]["step_time_s"]) < 1.02 * cluster.best
    assert int(history[0]["job_id"]) < len(history) / 2


def test_it_learns_from_running_out_of_memory(tuner):
    job = JOB | {"gpu": "a100-40gb", "global_batch": 256}
    choices = itertools.product((1, 2, 4), (1, 2, 4), (1, 2, 4, 8, 16))
    rows = [job | dict(zip(KEYS, each, strict=True)) for each in choices]
    cluster = Cluster(tuner, rows, b"version: 1\nslowness: 1\n", gibibytes=22)
    trials = in_order(cluster.search())
    assert trials[0]["status"] == "oom"
    assert "ok" in [row["status"] for row in trials[:6]]
    assert min(float(row["step_time_s"] or "inf") for row in trials) < 1.05 * cluster.best


def test_a_search_in_pieces_is_the_same(tuner):
    cluster, history = Cluster(tuner, sweep()), tuner.path(".csv")
    for most in (1, 2, 4):
        cluster.search(f"--max-trials={most}", history=history)
    pieces, whole = cluster.search(history=history), cluster.search()
    assert [row | {"exec_time": ""} for row in pieces] == [row | {"exec_time": ""} for row in whole]


def test_without_a_model_it_follows_the_trend(tuner):
    history = tuner.path(".csv")
    script = "echo speed: $((TUNER_A * 100 / TUNER_B))"
    flags = ["--tune=a=1..10", "--tune=b=1..10", "--metric=speed", "--maximize", "--max-trials=12"]
    tuner.call("tuner-search", "run", *flags, f"--history={history}", "--", "sh", "-c", script)
    assert "cannot predict 100 of 100" in tuner.messages
    assert float(read_history(history)[0]["speed"]) == 1000


def search_with(tuner, script, *flags):
    history = tuner.path(".csv")
    tuner.call("tuner-search", "run", *flags, f"--history={history}", "--", "sh", "-c", script)
    return read_history(history)


def test_it_finds_a_best_value_inside_a_range(tuner):
    script = "echo step_time_s: $((400 + (TUNER_A - 37) * (TUNER_A - 37)))"
    assert float(search_with(tuner, script, "--tune=a=0..64")[0]["step_time_s"]) < 410


def test_it_gives_up_on_a_setting_that_crashes(tuner):
    script = '[ "$TUNER_TP" != 1 ] && echo step_time_s: $((TUNER_TP + TUNER_PP))'
    history = search_with(tuner, script, f"--candidates={write_table(tuner, sweep())}")
    assert 0 < [row["status"] for row in history].count("failed") <= 4


def test_it_gives_up_on_a_command_that_is_broken(tuner):
    with pytest.raises(Refusal, match="no module") as caught:
        search_with(tuner, "echo error: no module; exit 1", "--tune=a=1..50")
    assert sum(path.name == "output.log" for path in caught.value.new_files) == 6


def test_predictions_in_the_table_guide_it_where_it_knows_no_model(tuner):
    rows = [{"a": name, "predicted_step_time_s": 9 - index} for index, name in enumerate("uvwxyz")]
    history = search_with(tuner, "echo step_time_s: 1", f"--candidates={write_table(tuner, rows)}")
    assert in_order(history)[0]["a"] == "z"


@pytest.fixture
def own(tuner):
    graph = Transformer(layers=3, length=32).build(4).graph
    model, data = graph.save(tuner.path(".onnx")), tuner.write_tensors(graph.data)

    def search(*flags):
        history = tuner.path(".csv")
        job = [f"--model={model}", f"--data={data}", "--global-batch-size=4", "--steps=2"]
        tuner.call("tuner-search", "run", *job, f"--history={history}", *flags)
        return in_order(read_history(history)), history.with_suffix(".csv.trials")

    return search


def test_with_no_command_tuner_runs_each_trial(own):
    flags = ["--tune=amp_level=O1,O2", "--tune=recompute_configs.memory_limit=1GiB"]
    trials, folder = own(
        *flags, "--micro-batch-size=2", "--recompute=none", "--algorithm=grid", "--schedule=1f1b"
    )
    assert [(row["amp_level"], row["status"]) for row in trials] == [("O1", "ok"), ("O2", "ok")]
    assert all(float(row["step_time_s"]) > 0 < float(row["peak_memory_gib"]) for row in trials)
    first, second = (each.read_text() for each in sorted(folder.glob("*/strategy.yaml")))
    assert "level: O1" in first
    assert "level" not in second
    assert "memory_limit: 1GiB" in second


def test_a_trial_above_the_memory_limit_has_failed(tuner, own):
    # Under these constants it is predicted to fit.
    constants = tuner.write(".yaml", b"version: 1\nsaved_factor: 0.01\n")
    flags = ["--micro-batch-size=4", "--recompute=none", "--schedule=1f1b"]
    (plain,), _ = own(*flags)
    limit = int(float(plain["peak_memory_gib"]) * 2**30 * 0.9)
    with pytest.raises(Refusal, match="the limit is"):
        own(f"--memory-limit={limit}B", f"--constants={constants}", *flags)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--tune=colour=red", "colour"),
        ("--steps=1", "--steps"),
        ("--tune=amp_level=O1,O3", "O3"),
        ("--metric=loss", "--metric"),
        ("--target=paddle", "command"),
    ],
)
def test_what_tuner_run_cannot_try_is_refused(own, flag, cause):
    with refused(cause):
        own(flag)
