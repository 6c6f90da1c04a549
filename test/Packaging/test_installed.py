"""What `cmake --install` and CPack make."""

import shutil

import numpy as np
import pytest
from harness import oracle
from harness.driver import Refusal, Tuner, split
from harness.networks import perceptron

RANDOM = np.random.default_rng(0)
WEIGHTS = {"w1": RANDOM.normal(0, 0.25, (16, 32)), "w2": RANDOM.normal(0, 0.2, (32, 4))}
WEIGHTS = {name: values.astype("f4") for name, values in WEIGHTS.items()}
DATA = {
    "x": RANDOM.normal(size=(32, 16)).astype("f4"),
    "y": RANDOM.normal(size=(32, 4)).astype("f4"),
}


def mini_loss(weights, penalty=0):
    hidden = DATA["x"] @ weights["w1"]
    errors = hidden / (1 + np.abs(hidden)) @ weights["w2"] - DATA["y"]
    return np.mean(errors**2) + penalty * sum(np.abs(each).sum() for each in weights.values())


@pytest.fixture(scope="module")
def example(builder, prefix, tmp_path_factory):
    """A copy of the installed example, with mini-opt built in it."""
    folder = tmp_path_factory.mktemp("example") / "mini"
    shutil.copytree(prefix / "share" / "doc" / "tuner" / "examples" / "standalone", folder)
    builder.build(folder, folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    return folder


@pytest.fixture
def tuner(prefix, tmp_path):
    return Tuner(prefix / "bin", tmp_path)


def compile_mini(tuner, example, *passes):
    return tuner.call(example / "build" / "mini-opt", example / "model.mlir", *passes)


def test_the_example_has_derivatives_and_its_schedule(tuner, example):
    plan = compile_mini(tuner, example, split(2, 4, "one-by-one"), "--mini-lower")
    oracle.assert_first_step(tuner.train_mlir(plan, WEIGHTS, DATA), mini_loss, WEIGHTS)
    order = tuner.call(
        "tuner-translate", "--export-schedule-csv", tuner.write(".mlir", plan.encode())
    )
    assert order.startswith("0F0,0B0,0F1,0B1")


def test_the_example_has_its_device_and_meta_optimizer(tuner, example):
    passes = "--attach-device=name=mini-npu", f"--strategy=file={example / 'strategy.yaml'}"
    lines = compile_mini(tuner, example, *passes).splitlines()
    assert ["xbf16>, " in line for line in lines if "= mini.dense" in line] == [True] * 5
    assert ["xf32>" in line for line in lines if "mini.softsign" in line] == [True]

    result = tuner.train_mlir(compile_mini(tuner, example, *passes, "--mini-lower"), WEIGHTS, DATA)
    assert result.ranks == 2
    np.testing.assert_allclose(result.losses[0], mini_loss(WEIGHTS, 0.001), rtol=5e-3)
    for name, gradient in result.gradients.items():
        exact = oracle.numeric_gradient(lambda w: mini_loss(w, 0.001), oracle.widen(WEIGHTS), name)
        assert 1e-4 < oracle.relative_error(gradient, exact) < 1e-2


def test_the_example_is_costed_through_its_decompositions(tuner, example):
    plan = compile_mini(tuner, example, "--attach-device=name=mini-npu", split(2, 4, "auto"))
    assert "mini.dense" in plan
    with pytest.raises(Refusal, match="more than the limit"):
        compile_mini(tuner, example, split(2, 4, "auto", "memory-limit=1KiB"))


def test_a_c_program_builds_against_it(builder, prefix, tmp_path):
    shutil.copy(builder.root / "test" / "CAPI" / "CAPITest.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.25)
        project(Client C)
        find_package(Tuner 0.1 REQUIRED)
        add_executable(client CAPITest.c)
        target_link_libraries(client Tuner::C m)""")
    builder.build(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    builder.run(tmp_path / "build" / "client")


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_the_debian_package_trains(builder, tmp_path):
    builder.run("cpack", "--config", builder.tree / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("tuner_*.deb")
    needs = builder.run("dpkg-deb", "--field", package, "Depends")
    for library in "libmlir-22", "libllvm22", "libdnnl2", "libonnx1":
        assert library in needs
    assert "python" not in needs

    builder.run("dpkg-deb", "--extract", package, tmp_path / "root")
    binaries = tmp_path / "root" / "usr" / "bin"
    assert str(builder.tree) not in builder.run("ldd", *binaries.iterdir())
    network = perceptron(rows=4)
    result = Tuner(binaries, tmp_path).train(network.graph, rows=2, passes=[split(2, 2)], steps=2)
    network.assert_two_steps(result)
