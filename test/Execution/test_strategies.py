"""Every pair of strategies trains as its reference does, or is refused with both names."""

import itertools
import json

import numpy as np
import pytest
from harness import methods, networks
from harness.driver import Tuner
from harness.refusals import refused

STEPS, LR = 4, 0.02
# Wide enough for dgc to compress it.
GRAPH = networks.perceptron(64, layers=4, width=128).graph

# What a strategy has beside the switch, and what that changes in the reference.
STRATEGIES = {
    "data_parallel": ({}, {}),
    "sharding": ({"sharding_degree": 2, "stage": 2}, {}),
    "tensor_parallel": ({"tensor_parallel_degree": 2}, {}),
    "pipeline": ({"accumulate_steps": 2}, {}),
    "amp": ({"init_loss_scaling": 1024}, {}),
    "recompute": ({"checkpoints": ["Tanh_5", "Tanh_11"]}, {}),
    "gradient_merge": ({"k_steps": 2}, {}),
    "gradient_clip": ({"clip_norm": 0.1}, {"clip_norm": 0.1}),
    "lr_schedule": ({"warmup_steps": 3}, {"factor": methods.schedule(3)}),
    "lamb": ({"lamb_weight_decay": 0.1}, {"update": methods.lamb(0.1)}),
    "lars": ({"lars_coeff": 0.5}, {"update": methods.lars(0.5)}),
    "localsgd": ({"k_steps": 2}, {"local": methods.LocalSGD(2)}),
    "adaptive_localsgd": ({"init_k_steps": 2}, {"local": methods.LocalSGD(2, adaptive=True)}),
    "dgc": ({"sparsity": [0.9]}, {"compression": methods.Compression((0.9,))}),
    "fp16_allreduce": ({}, {"as_half": True}),
}
NEED_REPLICAS = {"data_parallel", "localsgd", "adaptive_localsgd", "dgc", "fp16_allreduce"}
CONFLICTS = [
    {"lars", "lamb"},
    {"localsgd", "adaptive_localsgd"},
    *({"dgc", other} for other in ("lars", "lamb", "sharding", "tensor_parallel")),
    *({"dgc", other} for other in ("gradient_clip", "fp16_allreduce")),
    *map(
        set,
        itertools.product(("localsgd", "adaptive_localsgd"), ("dgc", "sharding", "fp16_allreduce")),
    ),
]


def write_strategy(tuner, names):
    degrees = {
        "dp_degree": 1 + bool(NEED_REPLICAS & set(names)),
        "pp_degree": 1 + ("pipeline" in names),
    }
    strategy = {"hybrid_configs": degrees}
    for name in names:
        settings = STRATEGIES[name][0]
        strategy |= {name: True, f"{name}_configs": settings} if settings else {name: True}
    return f"--strategy=file={tuner.write('.json', json.dumps(strategy).encode())}"


def build_reference(names):
    replicas = (1 + bool(NEED_REPLICAS & set(names))) * (1 + ("sharding" in names))
    rows = 2 * replicas * (1 + ("pipeline" in names)) * (1 + ("gradient_merge" in names))
    settings = {"update": methods.sgd(momentum=0.9), "lr": LR, "rows": rows, "replicas": replicas}
    for name in names:
        settings |= STRATEGIES[name][1]
    return methods.Training(**settings)


@pytest.fixture(scope="module")
def programs(binaries, tmp_path_factory):
    tuner = Tuner(binaries, tmp_path_factory.mktemp("programs"))
    return {each: tuner.load(GRAPH, rows=2, optimizer=each, lr=LR) for each in ("momentum", "adam")}


@pytest.mark.parametrize("pair", itertools.combinations(STRATEGIES, 2), ids="+".join)
def test_pair(tuner, programs, pair):
    program, strategy = (
        programs["adam" if "lamb" in pair else "momentum"],
        write_strategy(tuner, pair),
    )
    if set(pair) in CONFLICTS:
        with refused(*(f"'{name}'" for name in pair)):
            tuner.transform(program, strategy)
        return

    result = tuner.run(tuner.transform(program, strategy), GRAPH.data, steps=STEPS)
    reference = build_reference(pair)
    assert result.ranks == reference.replicas * 2 ** len(
        {"pipeline", "tensor_parallel"} & set(pair)
    )
    tolerance = 2e-4
    if {"amp", "fp16_allreduce"} & set(pair):
        # Rounding can change the sign of a tiny gradient, and which entries are the largest.
        tolerance = 0.05 if {"lamb", "dgc"} & set(pair) else 5e-3
    methods.assert_trains_as(result, reference, GRAPH, tolerance)


def test_the_order_of_a_file_does_not_matter(tuner, programs):
    names = [
        "amp",
        "recompute",
        "gradient_merge",
        "sharding",
        "pipeline",
        "tensor_parallel",
        "lars",
    ]
    rng = np.random.default_rng(0)
    strategies = [write_strategy(tuner, rng.permutation(names).tolist()) for _ in range(6)]
    assert len({tuner.call("tuner-opt", programs["momentum"], each) for each in strategies}) == 1


def test_the_order_of_passes_that_declare_does_not_matter(tuner, programs):
    passes = ["--data-parallel=degree=2", "--clip-gradients=norm=1", "--amp-fp16", "--lars"]
    plans = {
        tuner.call("tuner-opt", programs["momentum"], *order, "--pipeline-split=stages=2")
        for order in itertools.permutations(passes)
    }
    assert len(plans) == 1
