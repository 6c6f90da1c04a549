"""--eval-data gives the loss and the accuracy of a model that is not training."""

import numpy as np
import pytest
from harness import oracle
from harness.driver import Refusal, split
from harness.graph import Graph
from harness.networks import perceptron
from harness.transformer import Transformer, _NumpyOps

LAYOUTS = {
    "whole": [split(1, 2)],
    "pipeline": ["--recompute", split(2, 2, "zb-v")],
    "tensor": ["--tensor-parallel=degree=2 sequence-parallel", split(2, 2)],
    "sharded": ["--zero-sharding=degree=2 stage=3", "--data-parallel=degree=2"],
}


def evaluate(tuner, program, data, held_out, *flags, steps=1):
    return tuner.run(
        program, data, f"--eval-data={tuner.write_tensors(held_out)}", *flags, steps=steps
    )


@pytest.mark.parametrize("passes", LAYOUTS.values(), ids=LAYOUTS.keys())
@pytest.mark.parametrize("rows", [3, 11])
def test_each_row_counts_once_with_dropout_off(tuner, passes, rows):
    model = Transformer(dropout=0.3, vocabulary=5)
    network = model.build(rows=19)
    data = {name: values[:8] for name, values in network.graph.data.items()}
    held_out = {name: values[8 : 8 + rows] for name, values in network.graph.data.items()}
    plan = tuner.transform(tuner.load(network.graph, rows=2, loss="cross-entropy"), *passes)
    result = evaluate(tuner, plan, data, held_out, "--eval-every=2", steps=3)
    assert result.losses == tuner.run(plan, data, steps=3).losses

    weights = oracle.widen(result.state)
    guesses = model._forward(_NumpyOps(weights), held_out["tokens"]).argmax(-1)
    counted = held_out["labels"] >= 0
    first, second, last = result.report["evaluations"]
    assert (first["step"], second["step"], last["step"]) == (0, 2, 3)
    assert last["loss"] == pytest.approx(network.loss(weights, held_out), rel=1e-5)
    assert last["accuracy"] == (guesses == held_out["labels"])[counted].mean()


STATISTICS = "scale", "bias", "running_mean", "running_var"


def normalize(channels, times=1):
    rng, g = np.random.default_rng(0), Graph()
    x = g.input("x", rng.normal(3, 2, (6, channels)))
    operands = [g.weight(name, rng.uniform(0.5, 1, channels)) for name in STATISTICS]
    for _ in range(times):
        x = g.BatchNormalization(x, *operands)
    g.output(x, ["batch", channels])
    g.labels(rng.normal(size=(6, channels)))
    return g


def test_statistics_that_cannot_be_updated_draw_a_warning(tuner):
    tuner.load(normalize(4, times=2), "--batch-statistics", rows=3)
    assert "'running_mean' is, are not updated" in tuner.messages


@pytest.mark.parametrize("channels", [1, 4])
def test_a_batch_norm_uses_its_running_statistics(tuner, channels):
    g = normalize(channels)
    result = evaluate(tuner, tuner.load(g, "--batch-statistics", rows=3), g.data, g.data, steps=4)

    scale, bias, mean, variance = (result.state[name] for name in STATISTICS)
    expected = g.weights["running_mean"]
    for rows in 2 * np.split(g.data["x"], 2):
        expected = 0.9 * expected + 0.1 * rows.mean(0)
    np.testing.assert_allclose(mean, expected, rtol=1e-5)
    output = (g.data["x"] - mean) / np.sqrt(variance + 1e-5) * scale + bias
    loss = pytest.approx(np.mean((output - g.data["labels"]) ** 2), rel=1e-5)
    assert [each["step"] for each in result.report["evaluations"]] == [0, 2, 4]
    assert result.report["evaluations"][-1] == {"step": 4, "loss": loss, "accuracy": None}


def test_bad_rows_are_refused_before_training(tuner):
    graph = perceptron(rows=4).graph
    with pytest.raises(Refusal, match="has no tensor 'labels'") as refusal:
        evaluate(tuner, tuner.load(graph, rows=4), graph.data, {"features": graph.data["features"]})
    assert "step" not in refusal.value.stderr


def test_a_bad_label_is_found_before_training(tuner):
    graph = Transformer(vocabulary=5).build(rows=4).graph
    program = tuner.load(graph, rows=4, loss="cross-entropy")
    with pytest.raises(Refusal, match="--eval-data") as refusal:
        evaluate(tuner, program, graph.data, graph.data | {"labels": graph.data["labels"] * 0 + 5})
    assert "rows/s" not in refusal.value.stderr
