"""Recompute changes what is saved, and nothing else."""

import re

import numpy as np
import pytest
from harness import oracle
from harness.driver import split
from harness.precision import amp
from harness.programs import Program
from harness.refusals import refused
from harness.transformer import Transformer

ROWS = 4
DEEP = Transformer(layers=6, length=32, hidden=48)


def load(tuner, model, rows=ROWS):
    graph = model.build(ROWS).graph
    return tuner.load(graph, rows=rows, loss="cross-entropy"), graph.data


def saved_bytes(tuner, program, *passes):
    return tuner.describe(tuner.transform(program, *passes))["saved_bytes"]


@pytest.mark.parametrize("stages", [1, 2, 5])
@pytest.mark.parametrize("choice", ["--recompute", "--recompute=checkpoints=Attention_*"])
def test_gradients_are_right_wherever_the_cuts_fall(tuner, choice, stages):
    network = Transformer(layers=3, gated=True).build(ROWS)
    passes = [choice, split(stages, 2)]
    network.assert_two_steps(
        tuner.train(network.graph, rows=2, passes=passes, loss="cross-entropy", steps=2)
    )


def test_dropout_draws_the_same_mask_again(tuner):
    program, data = load(tuner, Transformer(dropout=0.5))
    recomputing = tuner.transform(program, "--recompute")
    assert re.search(r"tuner\.dropout .*role<recompute>", recomputing.read_text())
    results = (tuner.run(each, data, steps=3) for each in (recomputing, program))
    oracle.assert_same_training(*results, tolerance=1e-6)


def test_buffers_are_updated_once(tuner):
    p = Program("sgd, lr = 0.1")
    x = p.input("x", p.random.normal(size=(ROWS, 8)))
    for layer in range(4):
        x = p.tanh(p.linear(p.tanh(p.linear(x, f"up{layer}", width=16)), f"down{layer}"))
        total = p.weight(f"total{layer}", np.ones(x.shape), frozen=True)
        p.assign(f"total{layer}", p.add(total, p.mul(x, 0.1)))
        x = p.mul(x, total)
    p.minimize_squares(x)
    assert saved_bytes(tuner, p.save(tuner), "--recompute") < saved_bytes(tuner, p.save(tuner))
    plain, recomputed = p.train(tuner, steps=3), p.train(tuner, "--recompute", steps=3)
    for name, values in plain.state.items():
        np.testing.assert_allclose(recomputed.state[name], values, atol=1e-6, err_msg=name)


# At O2, a kernel skips the rounding of a value that it no longer has to save.
@pytest.mark.parametrize(("level", "share"), [("O1", 0.1), ("O2", 1.5)])
def test_copies_have_the_precision_of_their_originals(tuner, level, share):
    program, data = load(tuner, Transformer(layers=3))
    narrow = tuner.transform(program, amp("bf16", level))
    wide, once, twice = (
        tuner.run(each, data) for each in (program, narrow, tuner.transform(narrow, "--recompute"))
    )
    for name in ("embedding", "layers.0.mlp.out", "layers.1.attention.in0"):
        rounding = oracle.relative_error(once.gradients[name], wide.gradients[name])
        assert oracle.relative_error(twice.gradients[name], once.gradients[name]) < share * rounding


def test_copies_survive_clean_up(tuner):
    program, data = load(tuner, DEEP)
    plain, cleaned = (
        tuner.run(tuner.transform(program, first, "--cse", "--canonicalize", "--cse"), data)
        for first in ("--autodiff", "--recompute")
    )
    assert cleaned.report["peak_bytes"][0] < 0.6 * plain.report["peak_bytes"][0]
    oracle.assert_same_training(cleaned, plain)


def fit(tuner, program, limit, schedule):
    return tuner.transform(program, f"--recompute=memory-limit={limit}B", schedule)


@pytest.mark.parametrize("schedule", [split(1, 1), split(3, 4), split(2, 4, "fthenb")])
def test_a_lower_limit_is_met_with_more_work(tuner, schedule):
    program, data = load(tuner, DEEP, rows=2)
    data = {name: np.tile(rows, (2, 1)) for name, rows in data.items()}
    with refused("even with recompute") as caught:
        fit(tuner, program, 1024, schedule)
    least = int(re.search(r"\((\d+) bytes\)", caught.value.stderr)[1])
    whole = tuner.transform(program, schedule)
    plain = tuner.run(whole, data, "--threads=1")
    most = max(plain.report["peak_bytes"])
    assert least < 0.6 * most

    flops = []
    for limit in np.linspace(most, least, 4, dtype=int):
        fitted = fit(tuner, program, limit, schedule)
        result = tuner.run(fitted, data, "--threads=1")
        oracle.assert_same_training(result, plain)
        # Messages and the libraries' scratch memory come on top.
        assert max(result.report["peak_bytes"]) < limit + most / 10
        flops.append(tuner.describe(fitted)["matmul_flops"])
    assert flops == sorted(flops)
    assert tuner.describe(whole)["matmul_flops"] == flops[0] < flops[-1]
