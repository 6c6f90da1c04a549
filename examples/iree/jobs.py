"""Runs the jobs of `tuner-translate --export-jobs` on any back end, with all stages in turn."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

Array = Any
Record = dict[str, Any]
# Calls the function of that name.
Backend = Callable[[str, list[Array]], Sequence[Array]]

TYPES = {"f32": np.float32, "f64": np.float64, "i1": np.bool_, "i32": np.int32, "i64": np.int64}


class Stage:
    def __init__(self, index: int, plan: Record, weights: Mapping[str, Array]) -> None:
        self.index, self.slots = index, plan["slots"]
        self.bindings, self.jobs = plan["bindings"], plan["jobs"]
        # By the number of the slot and, if it has one for each, of the micro-batch.
        self.values: dict[tuple[int, int | None], Array] = {}
        for number, slot in enumerate(self.slots):
            if slot["kind"] == "parameter":
                self.values[number, None] = np.array(weights[slot["name"]], TYPES[slot["type"]])
            elif slot["kind"] == "state":
                initial = slot.get("initial", 0)
                self.values[number, None] = np.full(slot["shape"], initial, TYPES[slot["type"]])

    def start_step(self, rows: Mapping[str, Array], micro_batches: int, step: int) -> None:
        self.values = {
            key: value
            for key, value in self.values.items()
            if self.slots[key[0]]["lifetime"] == "persistent"
        }
        for number, slot in enumerate(self.slots):
            for part in range(micro_batches):
                if slot["kind"] == "input":
                    values = np.split(rows[slot["name"]], micro_batches)[part]
                    self.values[number, part] = np.array(values, TYPES[slot["type"]])
                elif slot["kind"] == "random_key":
                    key = np.random.default_rng([step, slot["stream"]]).integers(2**63)
                    self.values[number, part] = np.array([key, part], np.int64)

    def locate(self, job: Record, slots: list[int]) -> list[tuple[int, int | None]]:
        return [
            (slot, job["micro_batch"] if self.slots[slot]["lifetime"] == "micro_batch" else None)
            for slot in slots
        ]

    def advance(self, job: Record, mail: dict[Any, list[Array]], call: Backend) -> bool:
        """Does the job, unless it has to wait."""
        if "run" in job:
            binding = self.bindings[job["run"]]
            arguments = [self.values[key] for key in self.locate(job, binding["reads"])]
            results = call(binding["function"], arguments)
            writes = self.locate(job, binding["writes"])
            self.values.update(zip(writes, results, strict=False))
            sums = self.locate(job, binding["accumulates"])
            for key, term in zip(sums, results[len(writes) :], strict=True):
                self.values[key] = np.asarray(self.values.get(key, np.float32(0)) + np.array(term))
            return True
        label = job["channel"], job.get("micro_batch")
        if "send" in job:
            sent = [self.values[key] for key in self.locate(job, job["send"])]
            mail[self.index, job["peer"], label] = sent
            return True
        if (job["peer"], self.index, label) not in mail:
            return False
        received = mail.pop((job["peer"], self.index, label))
        self.values.update(zip(self.locate(job, job["receive"]), received, strict=True))
        return True


class Trainer:
    def __init__(self, plan: Record, call: Backend, weights: Mapping[str, Array]) -> None:
        if plan["version"] != 1 or set(plan["mesh"].values()) != {1}:
            raise ValueError("this runs version 1 of the format, with one rank a stage")
        self.call, self.micro_batches, self.steps = call, plan["micro_batches"], 0
        self.stages = [Stage(index, each, weights) for index, each in enumerate(plan["stages"])]
        slots = (slot for stage in self.stages for slot in stage.slots)
        rows = next(slot["shape"][0] for slot in slots if slot["kind"] == "input")
        self.rows_per_step: int = rows * self.micro_batches

    def step(self, data: Mapping[str, Array]) -> float:
        """Trains on the next rows, and returns the loss from before the update."""
        epoch = len(next(iter(data.values()))) // self.rows_per_step
        first = self.steps % epoch * self.rows_per_step
        rows = {name: values[first : first + self.rows_per_step] for name, values in data.items()}
        for stage in self.stages:
            stage.start_step(rows, self.micro_batches, self.steps)
        mail: dict[Any, list[Array]] = {}
        queues = [deque(stage.jobs) for stage in self.stages]
        # The plan's verifier has ruled out a deadlock.
        while any(queues):
            for stage, queue in zip(self.stages, queues, strict=True):
                while queue and stage.advance(queue[0], mail, self.call):
                    queue.popleft()
        self.steps += 1
        return float(self.collect("loss")[""] / self.collect("count")[""])

    def collect(self, kind: str) -> dict[str, Array]:
        """The slots of one kind, such as `parameter`, by name."""
        return {
            slot.get("name", ""): np.array(stage.values[number, None])
            for stage in reversed(self.stages)
            for number, slot in enumerate(stage.slots)
            if slot["kind"] == kind
        }
