"""`tuner-search run` from a configuration of Paddle's auto-tuner."""

import json
import sys
from pathlib import Path

import pytest
from harness.searches import HISTORY, Searches

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "search"
BASE = {
    "dp_degree": "auto",
    "model_cfg": {"num_layers": 8, "num_attention_heads": 4, "global_batch_size": 16},
    "metric_cfg": {"name": "ips", "OptimizationDirection": "Maximize"},
    "run_best": False,
}
OK = "echo ips: 1"
OOM = "{ echo Out of memory error on GPU 0; exit 1; }"
# A failure prunes nothing, so the trials show the whole order.
FAILS = "exit 1"


class PaddleSearches(Searches):
    def tune(self, *flags, script=OK, words=(), **keys):
        self.write("c.json", BASE | keys)
        self.run("c.json", "--gpus=4", *flags, script=script, words=words)

    def refuse(self, *flags, script=OK, **keys):
        self.write("c.json", BASE | keys)
        return self.refusal("c.json", "--gpus=4", *flags, script=script)

    def reasons(self):
        return [row["reason"] for row in self.rows() if row["status"] == "pruned"]


@pytest.fixture
def search(binaries, tmp_path):
    return PaddleSearches(binaries, tmp_path)


@pytest.mark.parametrize(
    ("keys", "order"),
    [
        ({}, "211 212 121 122 111 112"),
        ({"schedule_mode": "performance"}, "122 121 112 111 212 211"),
        ({"schedule_prior": ["pp*", "mbs2_mp1"]}, "122 112 121 211 212 111"),
        ({"invalid_strategy": ["mp2", "pp*_mbs1", "mp16"]}, "122 111 112"),
    ],
)
def test_the_order_of_the_grid(search, keys, order):
    dimensions = {"mp_degree": [1, 2], "pp_degree": {"min": 1, "max": 2}, "dp_degree": [4, 2]}
    search.refuse(script=FAILS, micro_batch_size=[2, 1], **dimensions, **keys)
    trials = search.trials("mp_degree", "pp_degree", "micro_batch_size")
    assert [trial.replace(" ", "") for trial in trials] == order.split()


def test_after_the_baseline_large_micro_batches_come_first(search):
    script = "[ $TUNER_TP$TUNER_MICRO_BATCH = 21 ] && echo ips: 1"
    search.tune(script=script, need_baseline=True, mp_degree=[1, 2], micro_batch_size=[1, 2, 4])
    assert search.trials("tp", "micro_batch") == ["2 1", "2 4", "1 4", "2 2", "1 2", "1 1"]


@pytest.mark.parametrize(
    ("keys", "column", "script", "tried"),
    [
        (
            {"micro_batch_size": "auto"},
            "micro_batch",
            f"[ $TUNER_MICRO_BATCH = 1 ] || {OOM}",
            "1 2",
        ),
        ({"micro_batch_size": "auto", "schedule_mode": "performance"}, "micro_batch", ":", "4"),
        (
            {"micro_batch_size": "auto", "schedule_mode": "performance", "pp_degree": 2},
            "micro_batch",
            ":",
            "4 2 1",
        ),
        (
            {"sharding_degree": 4, "sharding_stage": "auto"},
            "sharding_stage",
            f"[ $TUNER_SHARDING_STAGE = 3 ] || {OOM}",
            "3 2",
        ),
        (
            {"use_recompute": "auto", "recompute_granularity": "auto"},
            "recompute",
            f"[ $TUNER_RECOMPUTE = full ] || {OOM}",
            "full selective",
        ),
        ({"use_recompute": [False, True]}, "recompute", ":", "none"),
        ({"custom_search_dim": {"k": {"value": ["b", "a"], "prune": True}}}, "k", ":", "b"),
        ({"custom_search_dim": {"k": {"value": [True, None]}}}, "k", ":", "True None"),
        (
            {"mp_degree": "auto", "pp_degree": "auto", "dp_degree": [1, 4]},
            "tp",
            f"[ $TUNER_DP = 4 ] || {OOM}",
            "4 1",
        ),
        (
            {"pp_degree": 4, "vpp_degree": "auto", "schedule_mode": "performance"},
            "vpp",
            f"[ $TUNER_VPP = 1 ] || {OOM}",
            "2 1",
        ),
        (
            {"pp_degree": 4, "use_recompute": True, "refined_recompute": ["attn", "mlp"]},
            "mlp",
            f"[ $TUNER_MLP = 0 ] || {OOM}",
            "0 0 0 1",
        ),
    ],
)
def test_history_rules(search, keys, column, script, tried):
    search.tune(script=f"{script}; {OK}", **keys)
    assert search.trials(column) == tried.split()
    assert "skipped" not in {row["status"] for row in search.rows()}


def test_run_cmd_in_all_its_forms_leaves_the_files_alone(search):
    files = {"args.json": '{"a": {"keep": 1}}', "run-opts.yaml": "save: 'no' # comment\n"}
    for name, text in files.items():
        search.write(name, text)
    entries = {
        "fused": ["args.json", "a.fused"],
        "level": ["args.json", "level"],
        "sequence_parallel": ["--sp", ""],
        "use_recompute": ["-o", "Model.recompute"],
        "sharding_stage": ["--sharding", "stage"],
        "local_batch_size": ["./args.json", "a.batch", "b"],
        "gradient_accumulation_steps": ["run-opts.yaml", "train.steps"],
        "refined_recompute": ["args.json", "refined"],
        "mp_degree": ["--tp", ""],
        "generate_launch_cfg": False,
        "search_stage": {"steps": ["--steps", 3], "save": ["args.json", "save", False]},
        "run_best_stage": {"steps": ["-o", "steps=900"], "save": ["args.json", "save", [1]]},
    }
    search.tune(
        "--tune=level=2",
        script='{ cat $1; echo; } > $TUNER_TRIAL_ID.json; cat ${2#*=} > yaml; shift 2; echo "$@" '
        f">> words; {OK}",
        words=["args.json", "--config=./run-opts.yaml"],
        mp_degree=2,
        sharding_degree=2,
        use_recompute=False,
        refined_recompute=["attn"],
        custom_search_dim={"fused": {"value": [True]}},
        search_algo={"sharding_overlap": {"sharding_mp": ["--overlap", "on"]}},
        run_cmd=entries,
        run_best=True,
    )
    bound = "--tp 2 --sharding stage1 -o Model.recompute=False --sp 1"
    assert search.lines("words") == [
        f"{bound} --steps 3 --overlap on",
        f"{bound} -o steps=900 --overlap on",
    ]
    edited = {"a": {"keep": 1, "batch": "b8", "fused": True}, "refined": {"attn": 0}, "level": 2}
    assert json.loads("".join(search.lines("trial-1.json"))) == edited | {"save": False}
    assert json.loads("".join(search.lines("best.json"))) == edited | {"save": [1]}
    assert search.lines("yaml") == ['save: "no"', "train:", "  steps: 8"]
    assert search.lines("best_cfg/output.log") == ["ips: 1"]
    assert {name: (search.folder / name).read_text() for name in files} == files
    assert "warning" not in search.messages


def test_a_file_that_the_command_does_not_name(search):
    search.write("args.json", "{}")
    keys = {"run_cmd": {"dp_degree": ["args.json", "ips"]}}
    search.tune(script="cat $TUNER_EDITED_ARGS_JSON", **keys)
    assert "no word of the command names args.json" in search.messages
    assert search.trials("ips") == ["4"]
    search.write("args.json", '{"lr": 1}')
    assert "its files have changed" in search.refuse(script="cat $TUNER_EDITED_ARGS_JSON", **keys)


def test_the_winner_leaves_the_buffer_free_and_its_failure_counts(search):
    script = """[ $TUNER_TRIAL_ID = best ] && echo "OSError: disk $TUNER_MICRO_BATCH" && exit 1
        echo ips: $TUNER_MICRO_BATCH > $PADDLE_LOG_DIR/workerlog.0
        echo 0,99,81920,$((TUNER_MICRO_BATCH * 20000)),0,noon > $PADDLE_LOG_DIR/job.gpu.log"""
    keys = {"micro_batch_size": "auto", "schedule_mode": "performance", "run_best": True}
    for limit, buffer in ((81920, 4096), (80, 4), (80, 4096)):
        message = search.refuse(script=script, max_mem_usage=limit, buffer=buffer, **keys)
        assert "the winner's run failed with exit status 1: OSError: disk 2" in message
        assert search.trials("ips", "max_mem_usage") == ["4 80000", "2 40000"]


def test_another_workers_lack_of_memory_overrides_the_metric(search):
    search.refuse(script=f"{OK}; echo Out of memory error on GPU 3 > $PADDLE_LOG_DIR/workerlog.3")
    assert search.trials("ips", "max_mem_usage", "error_info") == [" OOM Out of memory"]


def test_at_the_time_limit_only_a_trial_at_work_is_scored(search):
    script = f"{OK}; [ $TUNER_K = hangs ] && exec sleep 100; while {OK}; do sleep 0.02; done"
    dimension = {"k": {"value": ["works", "hangs"]}}
    search.tune(script=script, custom_search_dim=dimension, warmup_time=1, max_time_per_task=0.1)
    assert search.trials("status", "ips") == ["ok 1", "timeout "]


def test_the_memory_tool(search):
    search.write("tool", '#!/bin/sh\necho "$@" >> asked; echo note; echo $((${16} * 30000))')
    (search.folder / "tool").chmod(0o755)
    keys = {"memory_estimation_tool": "tool", "max_mem_usage": 80, "use_recompute": False}
    search.tune(micro_batch_size="auto", **keys)
    assert search.trials("estimated_memory_usage") == ["30000", "60000"]
    assert search.reasons() == ["memory_estimation_tool: 120000 MB is more than the device's 81920"]
    assert search.lines("asked")[0].endswith("--num_attention_heads 4 --num_layers 8")
    search.write("tool.py", "1 / 0")
    assert "ZeroDivisionError" in search.refuse(**keys | {"memory_estimation_tool": "tool.py"})


def test_the_batch_is_searched_first(search):
    script = f"[ $TUNER_MICRO_BATCH -le 4 ] || {OOM}; echo ips: $((9 - TUNER_MICRO_BATCH))"
    search.write("c.json", BASE | {"model_cfg": {"num_layers": 8}})
    search.run("c.json", script=script)
    columns = ("sharding_degree", "tp", "pp", "global_batch", "status")
    assert search.trials(*columns, name="history_gbs.csv") == [
        "2 2 2 4 ok",
        "2 2 2 8 ok",
        "2 2 2 16 ok",
        "2 2 2 32 oom",
    ]
    assert search.trials("dp", "global_batch") == ["8 16"]


def test_the_batch_search_keeps_to_what_the_model_allows(search):
    search.tune(search_algo={"name": "gbs"}, model_cfg={"num_layers": 3}, task_limit=1)
    assert search.trials("sharding_degree", "tp", "pp") == ["4 1 1"]


def test_dp_estimation(search):
    algorithm = {
        "name": "dp_estimation",
        "estimated_num_gpus": 16,
        "sharding_overlap": {"sharding_mp": ["--overlap", "1"]},
        "conversion": {"step_time": "cost", "model_size_b": 25, "need_unify": True},
    }
    script = """
        echo $PADDLE_DEVICES $FLAGS_shard_bypass_dygraph_optimizer $TUNER_GLOBAL_BATCH $* >> ran
        [ $TUNER_TP = 1 ] && exit 1; echo cost: 1; echo ips: $((TUNER_TP * 100 + 50 * $#))"""
    keys = {"mp_degree": "auto", "pp_degree": [1, 4], "sharding_degree": "auto", "run_best": True}
    search.tune(script=script, search_algo=algorithm, invalid_strategy=["mp1_pp4"], **keys)
    assert search.lines("ran") == [
        "0,1,2,3 1 4",
        "0,1 1 2",
        "0,1,2,3 1 4",
        "0,1,2,3 1 4 --overlap 1",
        "0 1 1",
    ]
    columns = ("tp", "estimated_dp_degree", "bw_100_ips", "unified_overlap_bw_100_ips")
    ranked = [[row[key] for key in columns] for row in search.rows("history_enhanced.csv")]
    assert ranked == [["2", "8", "100", "75"], ["4", "4", "200", ""]]
    assert "Best: trial-2" in search.output
    assert "dp_estimation: a replica needs 2 nodes, and there are 1" in search.reasons()


def test_customize_runs_its_rows_unpruned(search):
    header = "dp_degree,mp_degree,pp_degree,vpp_degree,micro_batch_size,sharding_degree,"
    header += "sharding_stage,use_recompute,recompute_granularity\n"
    search.write("rows.csv", header + "1,3,1,1,4,1,1,TRUE,core_attn\n1,3,1,1,2,1,1,false,\n")
    keys = {"search_algo": {"name": "customize"}, "configs_csv": "rows.csv"}
    entries = {"use_recompute": ["--r", ""], "recompute_granularity": ["--g", ""]}
    search.tune(script=f"echo $* >> ran; {OK}", run_cmd=entries, **keys)
    assert search.lines("ran") == ["--r True --g core_attn", "--r False"]
    search.write("rows.csv", header + "1,3,1,1,4,1,1,yes,\n")
    assert "rows.csv:2: 'use_recompute' must be true or false" in search.refuse(**keys)


def test_a_table_of_layouts_goes_through_run_cmd(search):
    search.write("rows.csv", "dp,tp,sharding_stage,recompute,kernel\n2,2,1,selective,flash\n")
    names = ("dp_degree", "mp_degree", "sharding_degree", "recompute_granularity", "kernel")
    entries = {name: ["-o", name[0]] for name in names}
    search.tune("--candidates=rows.csv", script=f"echo $* > ran; {OK}", run_cmd=entries)
    assert search.lines("ran") == ["-o d=1 -o m=2 -o s=2 -o r=core_attn -o k=flash"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"mp_degree": 3}, "mp_degree [3], pp_degree [1] and sharding_degree [1] is the number"),
        ({"micro_batch_size": 3}, "divides global_batch_size 16"),
        ({"vpp_degree": 3}, "divides num_layers 8"),
        ({"vpp_degree": 2}, "1 pruned by vpp_degree: interleaving needs pp above 2"),
        ({"invalid_strategy": "mbs*"}, "1 pruned by invalid_strategy"),
        ({"mp_degree": [2, "4"]}, "c.json: 'mp_degree[1]' must be an integer"),
        ({"pp_degree": {"min": 2}}, "'pp_degree.max' must be"),
        ({"recompute_granularity": "some"}, "full, full_attn or core_attn"),
        ({"model_cfg": {"global_batch_size": 4}}, "num_layers' is missing"),
        ({"metric_cfg": {"name": "ips"}}, "OptimizationDirection"),
        ({"buffer": 1}, "'max_mem_usage' must be given"),
        ({"search_algo": {"name": "luck"}}, "unknown algorithm 'luck'"),
        ({"search_algo": {"name": "dp_estimation"}}, "estimated_num_gpus"),
        ({"custom_search_dim": {"mp_degree": {"value": [1]}}}, "two dimensions"),
        ({"custom_search_dim": {k: {"value": [*range(99)]} for k in "abc"}}, "more than 100000"),
        ({"run_cmd": {"mp_degree": ["tp", ""]}}, "a flag, or a .json or .yaml file"),
        ({"run_cmd": {"mp_degree": ["absent.json", "tp"]}}, "cannot read 'absent.json'"),
    ],
)
def test_refusals_name_their_cause(search, keys, cause):
    assert cause in search.refuse(script="echo > ran", **keys)
    assert search.lines("ran") == []


def test_the_example_finds_its_best_layout(search):
    words = [sys.executable, "-S", EXAMPLE / "train.py", EXAMPLE / "train_args.json"]
    search.run(EXAMPLE / "config.json", "--run-best=false", script=None, words=words)
    assert {"ok", "oom", "pruned"} == {row["status"] for row in search.rows(HISTORY)}
    best = search.rows()[0]
    assert (best["tp"], best["pp"], best["recompute"]) == ("2", "1", "none")
    assert "warning" not in search.messages
