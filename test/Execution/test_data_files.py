"""Shards, .npz files, and what tuner-run says about the data."""

import io
import re
import zipfile

import numpy as np
import pytest
from harness import tensor_files
from harness.driver import Refusal
from harness.networks import language_model, perceptron, token_labels


def rows(data, first, last):
    return {name: values[first:last] for name, values in data.items()}


def test_shards_of_both_kinds_are_one_data_set(tuner):
    graph = perceptron(rows=23).graph
    program, folder = tuner.load(graph, rows=4), tuner.folder / "shards"
    folder.mkdir()
    np.savez(folder / "a.npz", **rows(graph.data, 0, 7), notes=np.array(["other", "dtype"]))
    (folder / "b.safetensors").write_bytes(tensor_files.encode(rows(graph.data, 7, 7)))
    (folder / "c.safetensors").write_bytes(tensor_files.encode(rows(graph.data, 7, 20)))
    (folder / "README").write_text("no shard")
    last = tuner.write_tensors(rows(graph.data, 20, 23))
    whole = tuner.run(program, graph.data, steps=12, shuffle=True)
    assert (
        tuner.run(program, folder, f"--data={last}", steps=12, shuffle=True).losses == whole.losses
    )


def test_zip64_is_read(tuner, monkeypatch):
    graph = perceptron(rows=4).graph
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 8)
    np.savez(tuner.folder / "long.npz", **graph.data)
    assert b"PK\x06\x06" in (tuner.folder / "long.npz").read_bytes()
    program = tuner.load(graph, rows=4)
    assert (
        tuner.run(program, tuner.folder / "long.npz").losses
        == tuner.run(program, graph.data).losses
    )


def encode(save, **arrays):
    stream = io.BytesIO()
    save(stream, **arrays)
    return stream.getvalue()


ONES = np.ones((4, 5), "f4")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encode(np.savez_compressed, features=ONES), "not savez_compressed"),
        (encode(np.savez, features=np.asfortranarray(ONES)), "Fortran order"),
        (encode(np.savez, features=ONES.astype(">f4")), "dtype '>f4' is not supported"),
        (encode(np.savez, features=ONES.astype("f8")), "wrong dtype"),
        (encode(np.savez, features=ONES)[:-30], "truncated"),
        (b"", "not a valid .npz file"),
    ],
    ids=range(6),
)
def test_an_npz_that_cannot_be_mapped_is_refused(tuner, content, cause):
    with pytest.raises(Refusal, match=cause):
        tuner.run(tuner.load(perceptron(rows=4).graph, rows=4), tuner.write(".npz", content))


@pytest.mark.parametrize(("loss", "warns"), [("cross-entropy", True), ("causal-lm", False)])
def test_labels_that_copy_the_input_draw_a_warning(tuner, loss, warns):
    graph = language_model(token_labels([5, 7])).graph
    program = tuner.load(graph, rows=2, loss=loss)
    tuner.run(program, graph.data)
    assert "warning" not in tuner.messages
    labels = np.where(graph.data["labels"] < 0, -100, graph.data["tokens"])
    tuner.run(program, {**graph.data, "labels": labels})
    assert ("--loss=causal-lm" in tuner.messages) == warns


def test_progress_has_the_rate_and_the_time_left(tuner):
    tuner.train(perceptron(rows=4).graph, steps=3)
    assert re.search(r"step +3/3 +loss +[\d.]+ .* [\d.]+ rows/s +0:00:00 left", tuner.messages)


def test_weight_decay_leaves_out_what_is_named(tuner):
    graph = perceptron(rows=4).graph
    plain = tuner.train(graph).state
    flags = "--weight-decay=0.5", "--no-decay=vectors", "--no-decay=layer0.w*"
    decayed = tuner.train(graph, *flags).state
    assert [name for name in plain if (plain[name] != decayed[name]).any()] == ["layer1.weight"]
