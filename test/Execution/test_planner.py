"""`schedule=auto`, and the predictions that it goes by."""

import json
import re

import numpy as np
import pytest
from harness import oracle
from harness.driver import split
from harness.refusals import refused
from harness.transformer import Transformer

STAGES, MICRO_BATCHES = 3, 6
NAMED = ("fthenb", "1f1b", "eager-1f1b", "zb-h1", "vpp", "zb-v")
# So slow that the work of a small model outweighs its launches.
DEVICE = b"name: slow\nf32_rate: 1 GFLOP/s\nmemory_bandwidth: 1 GB/s\nlink_bandwidth: 1 GB/s\n"


class Planner:
    def __init__(self, tuner, model):
        self.tuner, self.graph = tuner, model.build(MICRO_BATCHES).graph
        self.program = tuner.transform(
            tuner.load(self.graph, rows=1, loss="cross-entropy"),
            f"--attach-device=file={tuner.write('.yaml', DEVICE)}",
        )

    def plan(self, schedule="auto", options=""):
        return self.tuner.transform(self.program, split(STAGES, MICRO_BATCHES, schedule, options))

    def predict(self, *choice):
        return self.tuner.describe(self.plan(*choice))


@pytest.fixture
def planner(tuner):
    return Planner(tuner, Transformer(layers=6, length=32, hidden=48))


def peak(report):
    return max(rank["peak_bytes"] for rank in report["ranks"])


def test_it_lies_between_the_bound_and_every_named_schedule(planner):
    auto = planner.predict()
    assert auto["lower_bound_seconds"] <= auto["step_seconds"] < 1.1 * auto["lower_bound_seconds"]
    assert auto["step_seconds"] <= min(planner.predict(name)["step_seconds"] for name in NAMED)


def test_a_heavy_head_does_not_set_the_pace(tuner):
    planner = Planner(tuner, Transformer(layers=12, length=32, vocabulary=400))
    even, blocks, anywhere = (
        planner.predict(*choice)["step_seconds"]
        for choice in (("zb-v", "cuts=even"), ("auto", "cuts=blocks"), ("auto", "cuts=any"))
    )
    assert anywhere <= blocks < 0.9 * even


def test_the_search_is_deterministic(planner):
    assert planner.plan().read_text() == planner.plan().read_text()


def test_less_memory_is_met_with_more_time(tuner, planner):
    with refused("more than the limit of 1.00 KiB") as caught:
        planner.plan("auto", "memory-limit=1KiB")
    least = int(re.search(r"raise memory-limit to (\d+)B", caught.value.stderr)[1])
    free = planner.predict()
    assert least < 0.4 * peak(free)

    whole = tuner.train(planner.graph, loss="cross-entropy")
    reports = []
    for limit in np.geomspace(peak(free), least, 4).round().astype(int):
        plan = planner.plan("auto", f"memory-limit={limit}B")
        reports.append(tuner.describe(plan))
        assert peak(reports[-1]) <= limit
        oracle.assert_same_training(tuner.run(plan, planner.graph.data), whole)
    assert reports[0]["step_seconds"] < 1.02 * free["step_seconds"]
    assert reports[0]["step_seconds"] < reports[2]["step_seconds"] < reports[3]["step_seconds"]
    assert reports[-1]["matmul_flops"] > free["matmul_flops"]


def test_a_profile_replaces_the_estimates(tuner, planner):
    plan, profile = tuner.transform(planner.program, split(1, 1)), tuner.path(".json")
    tuner.run(plan, planner.graph.data, f"--profile={profile}")
    entries = json.loads(profile.read_text())
    assert sum(figures[1] for key, figures in entries.items() if key.startswith("matmul")) > 0

    def predict(seconds):
        times = {key: [seconds, *each[1:]] for key, each in entries.items() if key != "version"}
        edited = tuner.write(".json", json.dumps({"version": 1, **times}).encode())
        attached = tuner.transform(plan, f"--attach-profile=file={edited}")
        return tuner.describe(attached)["step_seconds"]

    # Were any launch missing from the profile, these would not be whole numbers.
    launches = predict(1)
    assert launches == round(launches) > len(entries)
    assert predict(3) == 3 * launches


@pytest.mark.parametrize("measured", [False, True])
def test_a_trace_has_each_job_once(tuner, planner, measured):
    plan, trace = planner.plan("zb-v"), tuner.path(".json")
    if measured:
        tuner.run(plan, planner.graph.data, f"--trace={trace}")
    else:
        tuner.call("tuner-translate", "--export-trace", plan, "-o", trace)
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"]
    ranks = sorted({event["pid"] for event in events})
    rows = tuner.call("tuner-translate", "--export-schedule-csv", plan).split()
    for rank, row in zip(ranks, rows, strict=True):
        own = sorted((event["ts"], event["name"]) for event in events if event["pid"] == rank)
        assert [name for _, name in own if re.fullmatch(r"\d+[FIWB]\d+", name)] == row.split(",")
