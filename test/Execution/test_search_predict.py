"""`tuner-search predict` and `fit`. Measurements here are predictions under other constants."""

import csv
import io
import itertools

import numpy as np
import pytest
from harness.layouts import JOB, OTHER_CLUSTER, predict, sweep, write_table
from harness.refusals import refused


def seconds(rows):
    return np.array([float(row["predicted_step_time_s"]) for row in rows])


def measure(tuner, rows, constants=OTHER_CLUSTER):
    truth = predict(tuner, rows, f"--constants={tuner.write('.yaml', constants)}")
    return [row | {"step_time_s": each} for row, each in zip(rows, seconds(truth), strict=True)]


def error(predicted, measured):
    return np.mean(np.abs(seconds(predicted) / [row["step_time_s"] for row in measured] - 1))


def test_rows_keep_their_order_and_their_cells(tuner):
    rows = [row | {"notes": f"=run {index}"} for index, row in enumerate(sweep())]
    text = tuner.call("tuner-search", "predict", write_table(tuner, rows))
    result = list(csv.DictReader(io.StringIO(text)))
    assert [row["notes"] for row in result] == [f"'{row['notes']}" for row in rows]
    np.testing.assert_array_equal(seconds(predict(tuner, rows[::-1]))[::-1], seconds(result))


def test_blank_cells_take_the_stated_defaults(tuner):
    stated = {"ffn_hidden": 8192, "kv_heads": 16, "vocab": 50304, "family": "gpt", "gated_mlp": 0}
    stated |= {"flash_attention": 1, "tied_head": 1, "gpus_per_node": 8, "inter_node_gbps": 1600}
    stated |= {"dtype": "bf16", "micro_batch": 1, "dp": 8, "tp": 1, "vpp": 1, "sharding_stage": 0}
    stated |= {"recompute": "none", "sequence_parallel": 0, "schedule": "1f1b", "split": "even"}
    job = JOB | {"pp": 2}
    full, blank = predict(tuner, [job | stated, job | dict.fromkeys(stated, "")])
    assert [full[key] for key in full if key.startswith("predicted")] == [
        blank[key] for key in blank if key.startswith("predicted")
    ]


@pytest.mark.parametrize(
    ("change", "is_slower", "is_larger"),
    [
        ({"recompute": "full"}, True, False),
        ({"flash_attention": 0}, True, True),
        ({"sharding_stage": 3}, True, False),
        ({"inter_node_gbps": 25}, True, None),
        ({"gpus_per_node": 1}, True, None),
        ({"gpu": "NVIDIA H100 80GB HBM3"}, False, None),
        ({"micro_batch": 4}, False, True),
        ({"dtype": "f32"}, True, True),
    ],
)
def test_each_choice_has_the_effect_that_it_should(tuner, change, is_slower, is_larger):
    base = JOB | {"tp": 2} | dict.fromkeys(change, "") | {"gpu": "a100"}
    before, after = predict(tuner, [base, base | change])
    assert (seconds([after]) > seconds([before])) == is_slower
    growth = float(after["predicted_peak_memory_gib"]) - float(before["predicted_peak_memory_gib"])
    assert growth == 0 if is_larger is None else (growth > 0) == is_larger


def test_awkward_shapes_on_every_device(tuner):
    devices = [line.split()[0] for line in tuner.call("tuner-device").splitlines()[2:] if line]
    shape = {"layers": 7, "vocab": 50257, "gpus": 12, "tp": 3, "pp": 4, "global_batch": 2}
    rows = [JOB | shape | {"gpu": name, "gpus_per_node": 6} for name in devices if name.isalnum()]
    assert len(rows) > 8
    assert all(0 < each < np.inf for each in seconds(predict(tuner, rows)))


def test_a_size_in_the_name_is_the_memory(tuner):
    rows = [JOB | {"gpu": name} for name in ("H100-SXM-96GB", "h100-8gb", "A100 (8 GB)")]
    assert [row["predicted_status"] for row in predict(tuner, rows)] == ["ok", "oom", "oom"]


@pytest.mark.parametrize(
    ("cells", "causes"),
    [
        ({"layers": ""}, ["layers", "missing"]),
        ({"tp": "two"}, ["tp", "two"]),
        ({"dp": 3}, ["gpus", "dp x tp x pp"]),
        ({"gpu": "h10"}, ["h10", "h100"]),
        ({"gpu": "v100", "dtype": "bf16"}, ["v100", "bf16"]),
        ({"layers": 3, "pp": 4}, [4, 3, "layers"]),
        ({"kv_heads": 5}, ["kv_heads", "divisor"]),
        ({"schedule": "zb-v", "vpp": 1}, ["zb-v", "chunks"]),
    ],
)
def test_a_bad_cell_is_named_with_its_line(tuner, cells, causes):
    table = write_table(tuner, [dict.fromkeys(cells, "") | JOB, JOB | cells])
    with refused(":3:", *causes):
        tuner.call("tuner-search", "predict", table, "-o", tuner.path(".csv"))


def test_a_few_runs_adapt_it_to_another_cluster(tuner):
    rows = measure(tuner, sweep())
    seen, unseen = rows[::7], [row for index, row in enumerate(rows) if index % 7]
    calibrated = predict(tuner, unseen, f"--calibrate={write_table(tuner, seen)}")
    assert error(calibrated, unseen) < 0.3 * error(predict(tuner, unseen), unseen)


@pytest.mark.parametrize("stray", [1, 3, 1000])
def test_calibration_spares_a_good_prediction(tuner, stray):
    rows = measure(tuner, sweep(), b"version: 1\nslowness: 1\n")
    noise = np.random.default_rng(0).normal(1, 0.02, 5) * [stray, 1, 1, 1, 1]
    seen = [
        row | {"step_time_s": row["step_time_s"] * by}
        for row, by in zip(rows[::7], noise, strict=False)
    ]
    calibrated = predict(tuner, rows, f"--calibrate={write_table(tuner, seen)}")
    assert error(calibrated, rows) < 0.02
    assert ("left out" in tuner.messages) == (stray > 1)


def test_a_run_that_ran_out_of_memory_moves_the_verdict(tuner):
    rows = [
        JOB | {"gpu": "a100-40gb", "micro_batch": 2, "seq_len": n} for n in range(2048, 8192, 256)
    ]
    *_, last = itertools.takewhile(
        lambda row: row["predicted_status"] == "ok", predict(tuner, rows)
    )
    runs = write_table(tuner, [last | {"status": "oom"}])
    assert predict(tuner, [last], f"--calibrate={runs}")[0]["predicted_status"] == "oom"


def test_a_fit_finds_the_constants_that_made_the_times(tuner):
    rows = measure(tuner, sweep(), b"version: 1\nnetwork_share: 0.3\n")
    fitted = tuner.call("tuner-search", "fit", write_table(tuner, rows), "--hold=slowness")
    constants = dict(line.split(": ") for line in fitted.splitlines())
    assert float(constants["network_share"]) == pytest.approx(0.3, rel=0.2)
    assert constants["slowness"] == "1"
    flag = f"--constants={tuner.write('.yaml', fitted.encode())}"
    assert error(predict(tuner, rows, flag), rows) < 0.02


def test_bad_calibrations_are_refused(tuner):
    table = write_table(tuner, [JOB])
    with refused("no row with a step_time_s"):
        tuner.call("tuner-search", "predict", table, f"--calibrate={table}")
    for text, cause in ((b"link_shar: 1", "link_share"), (b"link_share: 0", "above 0")):
        constants = tuner.write(".yaml", b"version: 1\n" + text)
        with refused(":2:", cause):
            tuner.call("tuner-search", "predict", table, f"--constants={constants}")


def test_a_run_on_another_device_is_read_as_that(tuner):
    runs = write_table(tuner, measure(tuner, [JOB], b"version: 1\nslowness: 1\n"))
    plain = predict(tuner, [JOB], "--device=h100")
    calibrated = predict(tuner, [JOB], "--device=h100", f"--calibrate={runs}")
    np.testing.assert_allclose(seconds(calibrated), seconds(plain), rtol=0.01)


def test_the_target_of_a_table_is_its_software(tuner):
    named, flagged = (
        predict(tuner, [JOB | {"target": "tuner"}]),
        predict(tuner, [JOB], "--software=tuner"),
    )
    assert seconds(named) == seconds(flagged) < seconds(predict(tuner, [JOB]))
