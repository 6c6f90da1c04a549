"""Each way to map loops onto threads, as PTX, against the CPU back end."""

import re

import numpy as np
import pytest
from harness.graph import INT64, Graph
from harness.oracle import relative_error

FLOAT, DOUBLE = 1, 11

# A shape, and the axes that are reduced.
MAPPINGS = {
    "rows_within_a_warp": ((37, 5), [1]),
    "rows_of_a_warp": ((19, 256), [1]),
    "rows_of_several_warps": ((5, 2048), [1]),
    "odd_rows": ((3, 1001), [1]),
    "rows_in_slices": ((2, 40000), [1]),
    "odd_rows_in_slices": ((1, 70001), [1]),
    "short_columns": ((7, 300), [0]),
    "few_columns": ((100, 3), [0]),
    "many_columns": ((40, 264), [0]),
    "columns_in_slices": ((1500, 24), [0]),
    "channels": ((6, 5, 36), [0, 2]),
    "channels_in_slices": ((16, 2, 2304), [0, 2]),
    "a_middle_axis": ((3, 50, 10), [1]),
    "everything": ((30, 1100), [0, 1]),
}


def normalize_and_weigh(shape, axes, seed):
    """Has a maximum and two sums that depend on each other, and then their gradients."""
    random, g = np.random.default_rng(seed), Graph()
    x = g.Mul(
        g.input("x", random.normal(size=shape), dims=shape),
        g.weight("w", random.normal(size=shape)),
    )
    centred = g.Sub(x, g.ReduceMean(x, axes))
    powers = g.Exp(g.Sub(centred, g.ReduceMax(centred, axes)))
    g.output(g.Add(x, g.Div(powers, g.ReduceMean(powers, axes))), shape)
    g.labels(random.normal(size=shape))
    return g


def assert_as_on_the_cpu(cpu, gpu, graph, tolerance=2e-5, **options):
    expected, actual = (side.train(graph, rows=None, steps=3, **options) for side in (cpu, gpu))
    assert actual.losses == pytest.approx(expected.losses, rel=tolerance)
    for kind in ("gradients", "state"):
        for name, values in getattr(expected, kind).items():
            assert relative_error(getattr(actual, kind)[name], values) < tolerance, name


@pytest.mark.parametrize("name", MAPPINGS)
def test_mapping(cpu, gpu, name):
    assert_as_on_the_cpu(cpu, gpu, normalize_and_weigh(*MAPPINGS[name], seed=0))


@pytest.mark.parametrize("seed", range(24))
def test_random_loops(cpu, gpu, seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 3, 4, 7, 8, 12], random.integers(1, 5))
    shape[random.integers(len(shape))] = random.integers(1, 20000 // shape.prod() + 2)
    axes = random.choice(len(shape), random.integers(len(shape)) + 1, replace=False)
    assert_as_on_the_cpu(cpu, gpu, normalize_and_weigh(shape.tolist(), axes, seed))


@pytest.mark.parametrize("element", [INT64, DOUBLE])
@pytest.mark.parametrize("name", ["rows_of_several_warps", "columns_in_slices"])
def test_totals_of_64_bits(cpu, gpu, name, element):
    shape, axes = MAPPINGS[name]
    random, g = np.random.default_rng(0), Graph()
    # In fewer bits, the large part of each term would swamp the rest.
    large = g.Cast(g.input("x", 2**36 + random.integers(-9, 9, shape), dims=shape), to=element)
    top = g.Mul(g.ReduceMax(large, axes), g.Cast([shape[axes[0]]], to=element))
    rest = g.Cast(g.Sub(g.ReduceSum(large, axes), top), to=FLOAT)
    g.output(g.Mul(g.Mul(rest, 1e-4), g.weight("w", random.normal(size=shape))), shape)
    g.labels(random.normal(size=shape))
    assert_as_on_the_cpu(cpu, gpu, g)


@pytest.mark.parametrize("narrowing", ["--amp-bf16", "--amp-fp16=init-loss-scaling=8"])
@pytest.mark.parametrize("classes", [8, 259, 512])
def test_narrow_vectors(cpu, gpu, classes, narrowing):
    random, g = np.random.default_rng(0), Graph()
    x = g.input("x", random.normal(size=(40, 16)), dims=(40, 16))
    hidden = g.Gelu(g.MatMul(x, g.weight("first", random.normal(0, 0.3, (16, 24)))))
    g.output(
        g.MatMul(hidden, g.weight("head", random.normal(0, 0.3, (24, classes)))), (40, classes)
    )
    g.labels(random.integers(classes, size=40))
    assert_as_on_the_cpu(cpu, gpu, g, 2e-3, loss="cross-entropy", passes=[narrowing])


def test_rows_move_in_vectors_and_meet_in_shuffles(gpu):
    program = gpu.load(normalize_and_weigh((64, 256), [1], seed=0), rows=None)
    ptx = gpu.bundle(program, "--backend=cuda").read_bytes().decode(errors="replace")
    kernels = [body for body in ptx.split(".entry")[1:] if "ex2.approx" in body]
    assert kernels
    for body in kernels:
        assert "ld.global.v4" in body
        assert "shfl.sync.bfly" in body
        assert not re.search(r"\b(atom|red)\.|\.local", body)
