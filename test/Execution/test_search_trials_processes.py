"""No trial outlives its time limit or its search, and nothing else is ended."""

import random
import signal
import subprocess
import time

import psutil
import pytest
from harness.searches import HISTORY, Searches, wait_until

GRID = ("--algorithm=grid", "--tune=x=1,2")
# The second trial hangs for as long as `hang` exists, with a child that ignores SIGTERM.
HANGS = """echo $TUNER_X >> ran; echo step_time_s: 1
    [ $TUNER_X = 2 ] && [ -e hang ] || exit 0
    trap 'echo > warned' TERM
    sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 100' &
    echo $$ >> pids; wait; wait"""


@pytest.fixture
def search(binaries, tmp_path):
    searches = Searches(binaries, tmp_path)
    searches.write("hang", "")
    return searches


@pytest.fixture
def bystander():
    """Another process in the group of the search."""
    with subprocess.Popen(["sleep", "100"]) as process:
        yield process
        process.kill()


def survivors(search):
    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for pid in map(int, search.lines("pids")) if is_alive(pid)]


def start_hanging(search):
    process = search.start(*GRID, "--grace=0.5", script=HANGS)
    wait_until(lambda: len(search.lines("pids")) == 2)
    return process


def test_the_time_limit_ends_the_group_and_nothing_else(search, bystander):
    search.run(*GRID, "--trial-time-limit=1", "--grace=0.1", script=HANGS)
    assert search.trials("status") == ["ok", "timeout"]
    assert len(search.lines("pids")) == 2
    assert survivors(search) == []
    assert bystander.poll() is None


def test_what_a_trial_leaves_behind_is_ended(search):
    search.run(*GRID, script="sleep 100 & echo $! >> pids; echo step_time_s: 1")
    assert len(search.lines("pids")) == 2
    assert survivors(search) == []


def test_a_trial_that_signals_its_group_spares_the_search(search):
    search.run(*GRID, script="[ $TUNER_X = 1 ] && kill -TERM 0; echo step_time_s: 1")
    assert search.trials("status") == ["failed", "ok"]


@pytest.mark.parametrize(
    ("number", "status"),
    [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "interrupted"), (signal.SIGKILL, "running")],
)
def test_a_signal_ends_the_trial_which_is_then_repeated(search, bystander, number, status):
    process = start_hanging(search)
    process.send_signal(number)
    assert search.finish(process) == -number
    assert survivors(search) == []
    assert search.lines("warned") == [""]
    assert bystander.poll() is None
    assert [row["status"] for row in search.rows()] == ["ok", status]

    (search.folder / "hang").unlink()
    search.run(*GRID, script=HANGS)
    assert search.lines("ran") == ["1", "2", "2"]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, -15), (signal.SIGKILL, 1)])
def test_a_signal_to_the_keeper_stops_the_search_and_fails_no_trial(search, number, status):
    process = start_hanging(search)
    (keeper,) = psutil.Process(process.pid).children()
    keeper.send_signal(number)
    assert search.finish(process) == status
    wait_until(lambda: not survivors(search))
    assert search.trials("status") == ["ok"]


def test_one_search_at_a_time_has_a_history(search):
    first = start_hanging(search)
    try:
        assert "another search is using" in search.refusal(*GRID, script=HANGS)
    finally:
        first.kill()
    first.wait()
    # The next one waits until the trial of the first has gone.
    script = "for pid in $(cat pids); do kill -0 $pid && exit 1; done; echo step_time_s: 1"
    search.run(*GRID, "--resume-anyway", script=script)
    assert search.trials("status") == ["ok", "ok"]
    search.finish(first)


def test_killed_at_random_moments_a_search_ends_the_same(search):
    config = {
        **dict.fromkeys(("dp_degree", "mp_degree", "pp_degree", "micro_batch_size"), "auto"),
        "use_recompute": "auto",
        "need_baseline": True,
        "run_best": False,
        "model_cfg": {"num_layers": 4, "global_batch_size": 16},
    }
    search.write("c.json", config)
    flags = ("c.json", "--gpus=4")
    script = """echo $TUNER_TRIAL_ID >> ran; sleep 0.01
        [ $TUNER_MICRO_BATCH -gt $TUNER_TP ] && echo out of memory && exit 1
        [ $TUNER_PP$TUNER_TP = 22 ] && exit 2
        echo step_time_s: $TUNER_TP.$TUNER_PP$TUNER_ACC_STEPS"""

    def untimed():
        return [{**row, "exec_time": ""} for row in search.rows()]

    search.run(*flags, script=script)
    expected = untimed()
    assert {row["status"] for row in expected} == {"ok", "oom", "failed", "pruned"}
    search.write(HISTORY, "")
    draw = random.Random(1)
    for _ in range(15):
        finished = {f"trial-{number}" for number in search.trials("job_id")}
        search.write("ran", "")
        process = search.start(*flags, script=script)
        wait_until(lambda process=process: search.lines("ran") or process.poll() is not None)
        time.sleep(draw.uniform(0, 0.04))
        process.kill()
        assert search.finish(process) in (0, -signal.SIGKILL), search.messages
        assert not finished & set(search.lines("ran"))
    search.run(*flags, script=script)
    assert untimed() == expected
