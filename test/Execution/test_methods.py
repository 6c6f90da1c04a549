"""The methods that change the mathematics, each against its definition in NumPy."""

import numpy as np
import pytest
from harness import methods, networks, oracle
from harness.driver import split
from harness.methods import Compression, LocalSGD, Training
from harness.precision import amp
from harness.programs import Program

ROWS, STEPS, LR = 12, 9, 0.05
GRAPH = networks.perceptron(2 * ROWS, layers=4, width=7).graph
MOMENTUM = methods.sgd(momentum=0.9)
REPLICAS = "--data-parallel=degree=3"

# Rows in a micro-batch, and passes. In the second, ranks hold padded parts of padded parts.
each_layout = pytest.mark.parametrize(
    ("rows", "layout"),
    [
        (12, []),
        (2, ["--tensor-parallel=degree=2", "--zero-sharding=degree=3 stage=2", split(2, 2)]),
        (3, ["--data-parallel=degree=2", "--zero-sharding=degree=2 stage=1"]),
    ],
    ids=["one_rank", "tensor_sharding_pipeline", "data_sharding"],
)


def check(tuner, passes, optimizer, update, *flags, rows=ROWS, lr=LR, steps=STEPS, **method):
    options = {"rows": rows, "optimizer": optimizer, "lr": lr, "steps": steps}
    result = tuner.train(GRAPH, *flags, passes=passes, **options)
    methods.assert_trains_as(result, Training(update, lr, ROWS, **method), GRAPH)
    return result


@each_layout
@pytest.mark.parametrize("norm", [0.05, 100])
def test_clipping(tuner, rows, layout, norm):
    passes = [f"--clip-gradients=norm={norm}", *layout]
    check(tuner, passes, "momentum", MOMENTUM, rows=rows, clip_norm=norm)


def test_stages_clip_by_the_norm_of_the_whole_model(tuner):
    p = Program("sgd, lr = 1.0")
    first = p.matmul(p.input("x", [[3.0]]), p.weight("a", [[0.0]]), stage=0)
    second = p.matmul(p.input("y", [[4.0]]), p.weight("b", [[0.0]]), stage=1)
    result = p.minimize(p.add(first, second)).train(tuner, "--clip-gradients=norm=1", split(2, 1))
    assert [result.state[name].item() for name in "ab"] == pytest.approx([-0.6, -0.8])


@pytest.mark.parametrize("scale", [1, 1024])
def test_gradients_are_unscaled_before_they_are_clipped(tuner, scale):
    passes = [amp("fp16", "O1", f"init-loss-scaling={scale}"), "--clip-gradients=norm=0.05"]
    result = tuner.train(GRAPH, rows=6, passes=[*passes, split(2, 2)], steps=3)
    training = Training(methods.sgd(), 0.1, ROWS, clip_norm=0.05)
    methods.assert_trains_as(result, training, GRAPH, tolerance=5e-3)


@pytest.mark.parametrize(
    ("options", "factor"),
    [
        ("warmup-steps=4", methods.schedule(4)),
        ("decay=linear total-steps=7", methods.schedule(0, "linear", 7)),
        (
            "warmup-steps=2 decay=cosine total-steps=7 final-ratio=0.2",
            methods.schedule(2, "cosine", 7, 0.2),
        ),
        (
            "warmup-steps=2 decay=inverse-sqrt final-ratio=0.55",
            methods.schedule(2, "inverse-sqrt", final=0.55),
        ),
    ],
)
def test_learning_rate_schedule(tuner, options, factor):
    update, passes = methods.adam(decoupled_decay=0.3), [f"--lr-schedule={options}", split(2, 2)]
    check(tuner, passes, "adamw", update, "--weight-decay=0.3", rows=6, factor=factor)


@each_layout
def test_lars(tuner, rows, layout):
    passes = ["--lars=coefficient=0.5 weight-decay=0.1 epsilon=0.01 exclude=bias", *layout]
    check(tuner, passes, "momentum", methods.lars(0.5, 0.1, 0.01, ("bias",)), rows=rows)


@each_layout
def test_lamb(tuner, rows, layout):
    passes = ["--lamb=weight-decay=0.3 exclude=1.bias,*3.weight", *layout]
    check(tuner, passes, "adam", methods.lamb(0.3, ("1.bias", "3.weight")), rows=rows)


@pytest.mark.parametrize(
    ("method", "optimizer", "update"),
    [("--lars", "momentum", methods.lars()), ("--lamb", "adamw", methods.lamb())],
)
def test_a_weight_of_zeros_takes_the_plain_rate(tuner, method, optimizer, update):
    graph = networks.perceptron(ROWS).graph
    graph.weights["layer0.bias"][:] = 0
    result = tuner.train(graph, passes=[method], optimizer=optimizer, lr=LR, steps=3)
    methods.assert_trains_as(result, Training(update, LR, ROWS), graph)


@pytest.mark.parametrize("layout", [REPLICAS, "--zero-sharding=degree=3 stage=2"])
def test_fp16_all_reduce_rounds_the_terms_and_the_sum(tuner, layout):
    result = tuner.train(GRAPH, rows=4, passes=[layout, "--fp16-allreduce"])
    errors = [
        methods.distance(result.state, training.run(GRAPH, 1)[1], GRAPH.weights)
        for training in (Training(methods.sgd(), 0.1, ROWS, 3, as_half=x) for x in (True, False))
    ]
    assert errors[0] < errors[1] / 5 < 1e-3
    assert all(np.array_equal(each, methods.to_half(each)) for each in result.gradients.values())


@pytest.mark.parametrize(("steps", "begin"), [(1, 1), (3, 0), (3, 1), (2, 4)])
def test_local_sgd(tuner, steps, begin):
    passes = [REPLICAS, f"--local-sgd=steps={steps} begin-step={begin}", split(2, 2)]
    check(tuner, passes, "momentum", MOMENTUM, rows=2, replicas=3, local=LocalSGD(steps, begin))


def test_local_sgd_clips_each_replica_on_its_own(tuner):
    passes = [REPLICAS, "--local-sgd=steps=3", "--clip-gradients=norm=0.3"]
    method = {"replicas": 3, "local": LocalSGD(3), "clip_norm": 0.3}
    check(tuner, [*passes, "--tensor-parallel=degree=2"], "adam", methods.adam(), rows=4, **method)


@pytest.mark.parametrize("begin", [0, 2])
def test_adaptive_local_sgd_follows_the_loss_and_the_rate(tuner, begin):
    passes = [
        REPLICAS,
        f"--local-sgd=steps=5 begin-step={begin} adaptive",
        "--lr-schedule=decay=linear total-steps=40",
        split(2, 2),
    ]
    method = {
        "local": LocalSGD(5, begin, adaptive=True),
        "factor": methods.schedule(0, "linear", 40),
    }
    result = check(tuner, passes, "momentum", MOMENTUM, rows=2, steps=24, replicas=3, **method)
    assert result.state["state.average_interval"] != 5


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ("sparsity=0.9", {"sparsities": (0.9,)}),
        (
            "sparsity=0.6,0.75,0.999 rampup-begin-step=2 rampup-steps=5",
            {"sparsities": (0.6, 0.75, 0.999), "begin": 2, "rampup": 5},
        ),
    ],
)
def test_deep_gradient_compression(tuner, options, method):
    passes = [REPLICAS, f"--dgc=min-elements=49 {options}", split(2, 2)]
    method = {"replicas": 3, "compression": Compression(min_elements=49, decay=0.1, **method)}
    update = methods.sgd(momentum=0.9, decay=0.1)
    result = check(tuner, passes, "momentum", update, "--weight-decay=0.1", rows=2, **method)
    oracle.assert_first_step(
        result, networks.perceptron(2 * ROWS, layers=4, width=7).loss_on(0, ROWS), GRAPH.weights
    )
