"""Tables of layouts for `tuner-search`."""

import csv
import io
import itertools

JOB = {"layers": 24, "hidden": 2048, "heads": 16, "seq_len": 2048, "gpu": "a100", "gpus": 16}
JOB |= {"global_batch": 64}
OTHER_CLUSTER = b"version: 1\nslowness: 1.4\nnetwork_share: 0.2\n"


def sweep():
    return [
        JOB | {"tp": tp, "pp": pp, "micro_batch": rows}
        for tp, pp, rows in itertools.product((1, 2, 4), (1, 2, 4), (1, 2, 4))
    ]


def write_table(tuner, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return tuner.write(".csv", text.getvalue().encode())


def predict(tuner, rows, *flags):
    text = tuner.call("tuner-search", "predict", write_table(tuner, rows), *flags)
    return list(csv.DictReader(io.StringIO(text)))
