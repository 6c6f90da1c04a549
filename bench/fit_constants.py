#!/usr/bin/env python3
"""Fits the constants of the cost model to published measurements, and says how well they predict.

The folder holds one CSV file for each publication, in the columns that `tuner-search predict`
reads, with `status`, `step_time_s` and `peak_memory_gib`. docs/prediction.md names the
publications. Their rows are not part of this repository.

Errors are also measured on rows that a fit has not seen: with each half of
the sweeps left out in turn, and with each publication left out whole.
"""

from __future__ import annotations

import argparse
import csv
import re
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

Row = dict[str, str]

FIRST = Path(__file__).with_name("first_constants.yaml")
DEFINITIONS = Path(__file__).resolve().parents[1] / "lib" / "Analysis" / "Constants.def"
SWEEP = ("source", "model", "seq_len", "gpu", "gpus", "dtype", "global_batch")


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write(path: Path, rows: list[Row]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def load(path: Path, options: argparse.Namespace) -> list[Row]:
    """The rows, without what they cannot be trusted for."""
    rows = [row | {"source": path.stem} for row in read(path)]
    if path.stem in options.memory_only:
        return [row | {"step_time_s": ""} for row in rows if row["status"] == "ok"]
    # Where failures were not published, that a run fitted says little.
    if all(row["status"] == "ok" for row in rows):
        return [row | {"status": ""} for row in rows]
    return rows


def fit_and_predict(seen: list[Row], unseen: list[Row], tool: Path) -> tuple[str, list[Row]]:
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as name:
        constants, output = Path(name, "constants.yaml"), Path(name, "predicted.csv")
        start = [f"--constants={FIRST}", "--hold=slowness,lean_gradient_bytes"]
        tables = [
            write(Path(name, f"{source}.csv"), [row for row in seen if row["source"] == source])
            for source in sorted({row["source"] for row in seen})
        ]
        harness.run([tool, "fit", *tables, *start, "-o", constants])
        table = write(Path(name, "unseen.csv"), unseen)
        harness.run([tool, "predict", table, f"--constants={constants}", "-o", output])
        return constants.read_text(), read(output)


def score(rows: list[Row]) -> dict[tuple[str, str], str]:
    """By source and kind of figure."""
    scores = {}
    for source in dict.fromkeys(row["source"] for row in rows):
        own = [row for row in rows if row["source"] == source]
        for column, label, average in (
            ("step_time_s", "mean error of time", statistics.fmean),
            ("peak_memory_gib", "median error of memory", statistics.median),
        ):
            ratios = [float(r[f"predicted_{column}"]) / float(r[column]) for r in own if r[column]]
            if ratios:
                scores[source, label] = f"{average([abs(ratio - 1) for ratio in ratios]):.1%}"
        if any(row["status"] == "oom" for row in own):
            right = statistics.fmean(row["status"] == row["predicted_status"] for row in own)
            scores[source, "right verdicts on memory"] = f"{right:.1%}"
    return scores


def adopt(constants: str) -> None:
    """Replaces the third number from the end in each constant's line."""
    text = DEFINITIONS.read_text()
    for key, value in re.findall(r"^(\w+): (\S+)$", constants, re.MULTILINE):
        pattern = rf'("{key}",(?:[^,()]+,)?\s)[^,()\s]+((?:,[^,()]+){{2}}\))'
        text = re.sub(pattern, rf"\g<1>{value}\g<2>", text)
    DEFINITIONS.write_text(text)


def parse_options() -> argparse.Namespace:
    parser = harness.make_parser(__doc__)
    parser.add_argument("folder", type=Path)
    for flag, meaning in (
        ("--memory-only", "files whose times are too noisy, and whose failures have other causes"),
        ("--never-fit", "files that are only predicted"),
    ):
        parser.add_argument(flag, nargs="+", default=[], metavar="STEM", help=meaning)
    parser.add_argument("--adopt", action="store_true", help="fit once, and edit Constants.def")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    harness.require_binaries(options.bin, "tuner-search")
    tool = options.bin / "tuner-search"
    rows = [row for path in sorted(options.folder.glob("*.csv")) for row in load(path, options)]
    rows = [row for row in rows if int(row["pp"]) <= int(row["layers"])]
    usable = [row for row in rows if row["source"] not in options.never_fit]
    constants, predicted = fit_and_predict(usable, rows, tool)
    columns = {"in the fit": score(predicted)}
    if options.adopt:
        adopt(constants)
    else:
        sweeps = sorted({tuple(row[key] for key in SWEEP) for row in usable})
        halves = {sweep: str(index % 2) for index, sweep in enumerate(sweeps)}
        for title, folds in (
            ("sweep left out", [halves[tuple(row[key] for key in SWEEP)] for row in usable]),
            ("publication left out", [row["source"] for row in usable]),
        ):
            pairs = list(zip(usable, folds, strict=True))
            with ThreadPoolExecutor(2) as pool:
                jobs = [
                    pool.submit(
                        fit_and_predict,
                        [row for row, fold in pairs if fold != out],
                        [row for row, fold in pairs if fold == out],
                        tool,
                    )
                    for out in sorted(set(folds))
                ]
            columns[title] = score([row for job in jobs for row in job.result()[1]])
    table = [
        [*key, *(each.get(key, "") for each in columns.values())] for key in columns["in the fit"]
    ]
    print(constants)
    print(harness.markdown_table(["source", "figure", *columns], table, labels=2))


if __name__ == "__main__":
    main()
