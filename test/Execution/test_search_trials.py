"""`tuner-search run` over a table of candidates: results, failures and the history."""

import json
import os
import shutil

import pytest
from harness.searches import HISTORY, Searches

GRID = ("--algorithm=grid", "--candidates=c.csv")
TIMED = "echo $TUNER_TP >> ran; echo step_time_s: $((10 - TUNER_TP))"


@pytest.fixture
def search(binaries, tmp_path):
    searches = Searches(binaries, tmp_path)
    searches.write("c.csv", "tp\n1\n2\n3\n4\n")
    return searches


def test_cells_and_words_reach_the_trial_verbatim(search):
    search.write("c.csv", 'tp,Learning Rate,note,blank\n02,1.50e-3,"$(touch x); ""a"" *",\n')
    script = 'env > env; printf "%s\\n" "$@" > words; cat; echo step_time_s: 1'
    words = ["$HOME", "a b", "--", "{tp}", "@c.csv"]
    search.run(*GRID, script=script, words=words)
    assert search.lines("words") == words
    assert {
        "TUNER_TP=02",
        "TUNER_LEARNING_RATE=1.50e-3",
        'TUNER_NOTE=$(touch x); "a" *',
        "TUNER_BLANK=",
        "TUNER_TRIAL_ID=trial-1",
    } <= set(search.lines("env"))


def test_each_candidate_has_its_fate(search):
    search.write("c.csv", "tp\n1\n2\n3\n4\n5\n6\n7\n8\n1\n9\n")
    script = """case $TUNER_TP in
        1) echo step_time_s: 1.2e4;;
        2) echo step_time_s: 1; echo 'KeyError: lr' >&2; exit 3;;
        3) echo 'torch.OutOfMemoryError: CUDA out of memory.' >&2; exit 1;;
        4) echo done;;
        5) echo step_time_s: nan;;
        6) echo step_time_s: 1; kill -KILL $$;;
        7) printf 'peak_memory_gib: 7.5\\rpeak_memory_gib: 3\\rstep_time_s: 0.000001234';;
        8) printf '=cmd() \\377\\000 out of memory';;
    esac"""
    search.run(*GRID, "--max-trials=8", script=script)
    columns = ("tp", "status", "step_time_s", "peak_memory_gib", "reason")
    assert [tuple(row[column] for column in columns) for row in search.rows()] == [
        ("7", "ok", "1.234e-06", "7.5", ""),
        ("1", "ok", "12000", "", ""),
        ("2", "failed", "", "", "exit status 3: KeyError: lr"),
        ("3", "oom", "", "", "torch.OutOfMemoryError: CUDA out of memory."),
        ("4", "failed", "", "", "printed no 'step_time_s': done"),
        ("5", "failed", "", "", "'step_time_s' is not a finite number"),
        ("6", "failed", "", "", "signal 9 (Killed): step_time_s: 1"),
        ("8", "oom", "", "", "'=cmd() \ufffd  out of memory"),
        ("1", "pruned", "", "", "duplicate: the same as candidate 1"),
        ("9", "skipped", "", "", "the limit of 8 trials was reached"),
    ]
    assert "Best: trial-7" in search.output
    assert search.lines(f"{HISTORY}.trials/summary.txt") == search.output.splitlines()
    assert "trial-3 of at most 8: tp=3" in search.messages


def test_if_all_fail_the_first_real_error_is_shown(search):
    script = """[ $TUNER_TP = 1 ] && echo out of memory && exit 1
        echo "Traceback (most recent call last):"; echo "ImportError: no module $TUNER_TP"
        echo ChildFailedError: see above; exit 1"""
    for _ in range(2):
        message = search.refusal(*GRID, script=script)
        assert "1 oom, 3 failed" in message
        assert "ImportError: no module 2" in message
        assert "trial-2/output.log" in message


def test_a_search_that_only_crashed_starts_again_once_mended(search):
    search.refusal(*GRID, script="exit 1")
    search.run(*GRID, script=TIMED)
    assert search.trials("status") == ["ok"] * 4


def test_a_command_that_cannot_start_is_no_trial(search):
    message = search.refusal(*GRID, script=None, words=["./absent"])
    assert "cannot start './absent': No such file" in message
    assert {row["status"] for row in search.rows()} == {"pending"}


def test_dimensions_and_a_metric_of_ones_own(search):
    flags = ("--tune=fused=bool", "--tune=stage=1..3:2", "--metric=tokens/s", "--maximize")
    script = "for n in 9 1; do echo $n,00$TUNER_STAGE tokens/s; done"
    search.run("--algorithm=grid", *flags, script=script)
    assert search.trials("fused", "stage", "tokens/s") == [
        "false 1 1001",
        "false 3 1003",
        "true 1 1001",
        "true 3 1003",
    ]
    assert search.rows()[0]["stage"] == "3"
    state = json.loads("".join(search.lines(f"{HISTORY}.trials/trial-2/trial.json")))
    assert (state["status"], state["score"], state["best_step"]) == ("completed", 1003, 0)
    assert state["space"]["values"] == {"fused": False, "stage": 3}


def test_columns_that_the_history_needs_are_renamed(search):
    search.write("c.csv", "tp,status,note\n1,new,=1+1\n")
    search.run(*GRID, script='[ "$TUNER_STATUS $TUNER_NOTE" = "new =1+1" ] && echo step_time_s: 1')
    assert search.trials("given_status", "status", "note") == ["new ok '=1+1"]


def test_memory_does_not_grow_with_the_output(search):
    script = "head -c 96M /dev/zero; echo; echo step_time_s: 1"
    peaks = []
    for text in (script.replace("96M", "1"), script):
        search.write(HISTORY, "")
        process = search.start(*GRID, "--max-trials=1", script=text)
        _, status, usage = os.wait4(process.pid, 0)
        search.finish(process)
        assert status == 0
        peaks.append(usage.ru_maxrss)
    shutil.rmtree(search.folder / f"{HISTORY}.trials")
    assert peaks[1] - peaks[0] < 32 * 1024


def test_resuming_repeats_no_trial_and_needs_only_the_history(search):
    search.run(*GRID, "--max-trials=0", script=TIMED)
    search.run(*GRID, "--max-trials=2", script=TIMED)
    shutil.rmtree(search.folder / f"{HISTORY}.trials")
    saved = "\r\n".join(line.replace(",", ";") for line in search.lines(HISTORY))
    search.write(HISTORY, "\ufeff" + saved.replace(".", ","))
    for _ in range(2):
        search.run(*GRID, script=TIMED)
        assert search.lines("ran") == search.trials("tp") == ["1", "2", "3", "4"]


def test_the_search_limit_counts_earlier_runs(search):
    for _ in range(2):
        search.run(*GRID, "--search-time-limit=0.01", script="sleep 0.02;" + TIMED)
        assert search.lines("ran") == ["1"]


def test_another_search_is_not_resumed(search):
    search.write("t.sh", TIMED)
    command = {"script": None, "words": ["sh", "t.sh"]}
    search.run(*GRID, "--max-trials=1", **command)
    before = search.lines(HISTORY)
    assert "other candidates" in search.refusal(*GRID, "--tune=a=1", **command)
    assert "algorithm or metric" in search.refusal(*GRID, "--metric=loss", **command)
    assert "--resume-anyway" in search.refusal(*GRID, script=TIMED)
    search.write("t.sh", TIMED + " # edited")
    assert "--resume-anyway" in search.refusal(*GRID, **command)
    assert search.lines(HISTORY) == before
    search.run(*GRID, "--resume-anyway", **command)
    assert search.lines("ran") == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("history_version", "mine", "will not replace"),
        (",1\n", ",2\n", "has version 2"),
        (",ok,8,", ",ok,fast,", "history.csv:2: the history is damaged: 'step_time_s'"),
        (",ok,8,", ",good,8,", "'status' cannot be 'good'"),
        ("\n2,2,", "\n1,2,", "'job_id' cannot be '1'"),
        (",,2,s", ",,99,s", "'candidate' cannot be '99'"),
    ],
)
def test_a_damaged_history_is_left_alone(search, old, new, cause):
    search.run(*GRID, "--max-trials=2", script=TIMED)
    damaged = (search.folder / HISTORY).read_text().replace(old, new)
    search.write(HISTORY, damaged)
    assert cause in search.refusal(*GRID, script=TIMED)
    assert search.lines(HISTORY) == damaged.splitlines()


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        ("tp\n", [], "c.csv: has no candidates"),
        ("tp,pp\n1,2,3\n", [], "c.csv:2"),
        ("a.b,a_b\n1,2\n", [], "both be TUNER_A_B"),
        ("tp\n1\n", ["--tune=TP=1,2"], "already a column"),
        ("tp\n1\n", ["--tune=a=1", "--tune=a=2"], "'a' twice"),
        ("tp\n1\n", ["--trial-time-limit=0"], "must be above 0"),
        ("tp\n1\n", ["--metric=status"], "cannot be named 'status'"),
        ("tp\n1\n", ["--maximize"], "needs --metric"),
        ("tp\n1\n", ["--nodes=2"], "needs a Paddle configuration"),
    ],
)
def test_bad_input_is_refused_before_a_launch(search, table, flags, cause):
    search.write("c.csv", table)
    assert cause in search.refusal(*GRID, *flags, script=TIMED)
    assert search.lines("ran") == []
