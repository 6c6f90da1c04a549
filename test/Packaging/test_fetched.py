"""Builds the last commit through FetchContent."""

import os
import shutil
from pathlib import Path

import pytest
from harness.driver import Tuner, split
from harness.networks import perceptron

CLIENT = Path(__file__).parent / "Client"

pytestmark = pytest.mark.skipif(not (CLIENT.parents[2] / ".git").exists(), reason="needs a clone")


def build_client(builder, folder, *flags, target):
    commit = builder.run("git", "-C", builder.root, "rev-parse", "HEAD").strip()
    source = shutil.copytree(CLIENT, folder / "client")
    where = f"-DTUNER_URL={builder.root.as_uri()}", f"-DTUNER_COMMIT={commit}"
    return builder.build(source, folder / "build", *where, *flags, target=target)


def test_precision_builds_alone_and_statically(builder, tmp_path):
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("ONNX", "Protobuf", "MPI")]
    build = build_client(builder, tmp_path, "-DTUNER_PRECISION_ONLY=ON", *absent, target="narrow")
    libraries = builder.run("ldd", build / "narrow")
    assert not any(name in libraries for name in ("MLIR", "dnnl", "onnx"))
    assert "TunerDialect" not in builder.run("nm", "--demangle", build / "narrow")
    assert "(tensor<2x2xbf16>, tensor<2x2xbf16>)" in builder.run(build / "narrow")


@pytest.mark.skipif("TUNER_SLOW_TESTS" not in os.environ, reason="set TUNER_SLOW_TESTS to rebuild")
def test_the_whole_trains(builder, tmp_path):
    build = build_client(builder, tmp_path, target="narrow tuner-translate tuner-opt tuner-run")
    assert "bf16" in builder.run(build / "narrow")
    network = perceptron(rows=4)
    tuner = Tuner(build / "_deps" / "tuner-build" / "bin", tmp_path / "client")
    network.assert_two_steps(tuner.train(network.graph, rows=2, passes=[split(2, 2)], steps=2))
