"""`tuner-search plan` misses no layout, and what it writes for tuner trains as the model does."""

import csv
import io
import itertools
import json

import numpy as np
import pytest
from harness import networks, oracle
from harness.graph import Graph
from harness.precision import TOLERANCES, distance
from harness.refusals import refused
from harness.transformer import Transformer

ROWS = 4
LAYERS, KEY_HEADS, GPUS, BATCH, LIMIT_GIB = 6, 2, 6, 36, 6
CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": LAYERS,
    "hidden_size": 512,
    "intermediate_size": 1024,
    "num_attention_heads": 4,
    "num_key_value_heads": KEY_HEADS,
    "vocab_size": 4096,
    "max_position_embeddings": 8192,
}
DIMENSIONS = {
    "dp": range(1, GPUS + 1),
    "tp": range(1, GPUS + 1),
    "pp": range(1, GPUS + 1),
    "vpp": range(1, LAYERS + 1),
    "micro_batch": range(1, BATCH + 1),
    "sharding_stage": range(4),
    "sequence_parallel": range(2),
}


def read_table(text):
    return list(csv.DictReader(io.StringIO(text)))


def write_table(tuner, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return tuner.write(".csv", text.getvalue().encode())


def plan(tuner, model, *flags, gpus, batch, device="h100"):
    """The rows of the layouts that fit."""
    job = [f"--device={device}", f"--gpus={gpus}", f"--global-batch-size={batch}"]
    return read_table(tuner.call("tuner-search", "plan", model, *job, *flags, "--csv=-"))


def train_winner(tuner, network, *flags, gpus, loss="cross-entropy"):
    model, strategy = network.graph.save(tuner.path(".onnx")), tuner.path(".yaml")
    best = plan(tuner, model, f"--loss={loss}", *flags, "-o", strategy, gpus=gpus, batch=ROWS)[0]
    program = tuner.load(model, rows=best["micro_batch"], loss=loss)
    program = tuner.transform(program, f"--strategy=file={strategy} ranks={gpus}")
    assert "warning" not in tuner.messages
    result = tuner.run(program, network.graph.data, steps=2)
    assert result.ranks == gpus
    return result


@pytest.mark.parametrize(
    "pins",
    [
        "",
        "--dp=4 --sharding-stage=3 --recompute=full",
        "--tp=2 --pp=2 --sequence-parallel=on --schedule=zb-v --sharding-stage=1",
        "--dp=2 --pp=2 --schedule=vpp --sharding-stage=0 --micro-batch-size=1",
    ],
)
def test_the_winner_trains(tuner, pins):
    network = Transformer(layers=4).build(ROWS)
    result = train_winner(tuner, network, "--precision=f32", *pins.split(), gpus=4)
    reference = tuner.train(network.graph, loss="cross-entropy", steps=2)
    # The terms of one gradient nearly cancel, so another order of sums moves it by 1e-5.
    oracle.assert_same_training(result, reference, tolerance=1e-4)


def test_the_winner_trains_in_bf16(tuner):
    network = Transformer().build(ROWS)
    reference = tuner.train(network.graph, loss="cross-entropy")
    error = distance(train_winner(tuner, network, gpus=2), reference)
    assert 1e-6 < error < TOLERANCES["bf16"]


def test_a_model_without_attention(tuner):
    network = networks.perceptron(ROWS, layers=4)
    network.assert_two_steps(train_winner(tuner, network, "--precision=f32", gpus=2, loss="mse"))
    model = network.graph.save(tuner.path(".onnx"))
    with refused("'decoder'"):
        plan(tuner, model, "--loss=mse", "--target=megatron", gpus=2, batch=ROWS)


def save_projection(tuner, dims):
    g = Graph()
    x = g.input("x", np.ones((2, 3, 4)), dims=[*dims, 4])
    g.output(g.MatMul(x, g.weight("weight", np.ones((4, 4)))), [*dims, 4])
    return g.save(tuner.path(".onnx"))


def test_the_length_binds_the_second_axis(tuner):
    model = save_projection(tuner, ["batch", "length"])

    def peak(flag):
        (row,) = plan(tuner, model, flag, "--recompute=none", gpus=1, batch=1)
        return float(row["predicted_peak_memory_gib"])

    assert peak("--seq-len=4096") == peak("--dim=length=4096") < peak("--seq-len=1000000")
    with refused("--dim=length=N"):
        plan(tuner, model, gpus=1, batch=1)
    with refused("--seq-len=8"):
        plan(tuner, model, "--seq-len=8", "--dim=length=9", gpus=1, batch=1)


def test_a_graph_fixes_its_sizes(tuner):
    model = save_projection(tuner, [2, 3])
    rows = plan(tuner, model, "--seq-len=3", gpus=1, batch=8)
    assert {row["micro_batch"] for row in rows} == {"2"}
    with refused("'fixed-rows'"):
        plan(tuner, model, "--micro-batch-size=4", gpus=1, batch=8)
    with refused("--seq-len=4"):
        plan(tuner, model, "--seq-len=4", gpus=1, batch=8)


def test_a_layout_that_cannot_be_built_is_explained(tuner):
    model = save_projection(tuner, ["batch", 3])
    with refused("'build'", "divide"):
        plan(tuner, model, "--loss=mse", "--tp=2", gpus=2, batch=2)


def can_run(target, dp, tp, pp, vpp, micro_batch, sharding_stage, sequence_parallel):
    """The rules for 1F1B, plain or interleaved. A setting without an effect must be off."""
    count, rest = divmod(BATCH, dp * micro_batch)
    if dp * tp * pp != GPUS or rest or KEY_HEADS % tp or pp * vpp > LAYERS:
        return False
    if (dp == 1 and sharding_stage) or (tp == 1 and sequence_parallel) or (pp == 1 and vpp > 1):
        return False
    if pp > 1 and sharding_stage > 1:
        return target == "tuner"
    return {
        "tuner": True,
        "megatron": vpp == 1 or count % pp == 0,
        "torchtitan": count >= pp if vpp == 1 else count % max(count // pp, 1) == 0,
        "paddle": LAYERS % (pp * vpp) == 0 and (vpp == 1 or (pp > 2 and count >= 2 * pp)),
    }[target]


def predict(tuner, rows, *flags):
    table = write_table(tuner, rows)
    return read_table(tuner.call("tuner-search", "predict", table, *flags, "-o", "-"))


def get_times(rows):
    return {
        tuple(int(row[name]) for name in DIMENSIONS): float(row["predicted_step_time_s"])
        for row in rows
        if float(row["predicted_peak_memory_gib"]) <= LIMIT_GIB
    }


@pytest.mark.parametrize("target", ["tuner", "megatron", "torchtitan", "paddle"])
def test_the_ranking_is_that_of_brute_force(tuner, target):
    software, split = ("tuner", "anywhere") if target == "tuner" else ("framework", "even")
    config = tuner.write(".json", json.dumps(CONFIG).encode())
    device = tuner.write(".yaml", f"{{name: small, base: h100, memory: {LIMIT_GIB} GiB}}".encode())
    pins = [f"--target={target}", f"--split={split}", "--schedule=1f1b,vpp", "--recompute=none"]
    ranked = plan(tuner, config, *pins, gpus=GPUS, batch=BATCH, device=device)
    assert "larger-micro-batch" in tuner.messages

    rows = [
        ranked[0] | dict(zip(DIMENSIONS, values, strict=True)) | {"schedule": ""}
        for values in itertools.product(*DIMENSIONS.values())
        if can_run(target, *values)
    ]
    expected = get_times(predict(tuner, rows, "--device=h100", f"--software={software}"))
    times = get_times(ranked)
    assert len(times) == len(ranked)
    assert times == pytest.approx(expected, rel=1e-4)
    assert list(times.values()) == sorted(times.values())


def test_calibration_moves_the_predictions(tuner):
    config = tuner.write(".json", json.dumps(CONFIG).encode())
    rows = plan(tuner, config, "--recompute=none", gpus=1, batch=4)
    before = float(rows[0]["predicted_step_time_s"])
    slower = [row | {"step_time_s": 2 * float(row["predicted_step_time_s"])} for row in rows]
    runs = write_table(tuner, slower)
    best = plan(tuner, config, "--recompute=none", f"--calibrate={runs}", gpus=1, batch=4)[0]
    assert 1.2 * before < float(best["predicted_step_time_s"]) < 2.2 * before
