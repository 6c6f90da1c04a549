"""Drives tuner-translate, tuner-opt and tuner-run through their command lines."""

import itertools
import json
import shlex
import subprocess
from dataclasses import dataclass

from . import tensor_files
from .graph import Graph, as_tensor

TIME_LIMIT_SECONDS = 120
LEARNING_RATE = 0.1


class Refusal(Exception):
    """A binary exited with an error of its own, as opposed to crashing or hanging."""

    def __init__(self, command, stderr, new_files):
        super().__init__(f"{command}\n{stderr}")
        self.stderr = stderr
        self.new_files = new_files


@dataclass
class Result:
    """What a run gave. `gradients` are those of the first step, and `state` that after the last."""

    report: dict
    gradients: dict
    state: dict

    @property
    def losses(self):
        return self.report["loss"]

    @property
    def ranks(self):
        return len(self.report["peak_bytes"])


def split(stages, micro_batches, schedule="1f1b", options=""):
    shape = f"stages={stages} micro-batches={micro_batches}"
    return f"--pipeline-split={shape} schedule={schedule} {options}".rstrip()


class Tuner:
    """The binaries in `binaries`, with all of their files in `folder`.

    `messages` is the standard error of the last call. `backend`, if given, is that of each `run`.
    """

    def __init__(self, binaries, folder, backend=None):
        self.backend = backend
        self.binaries = binaries
        self.folder = folder
        self.messages = ""
        self._serial = itertools.count()

    def path(self, suffix):
        return self.folder / f"file{next(self._serial)}{suffix}"

    def write(self, suffix, content):
        path = self.path(suffix)
        path.write_bytes(content)
        return path

    def write_tensors(self, tensors):
        return self.write(".safetensors", tensor_files.encode(tensors))

    def call(self, binary, *arguments):
        """Runs a binary and gives its standard output. Raises Refusal if it reports an error."""
        words = [str(word) for word in (self.binaries / binary, *arguments)]
        before = set(self.folder.rglob("*"))
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            cwd=self.folder,
            timeout=TIME_LIMIT_SECONDS,
            check=False,
        )
        command, self.messages = shlex.join(words), done.stderr
        if not 0 <= done.returncode < 126 or "Stack dump" in done.stderr:
            raise AssertionError(f"crashed with status {done.returncode}: {command}\n{done.stderr}")
        if done.returncode:
            # The folder is named for the test, so it would match what the test looks for.
            stderr = done.stderr.replace(str(self.folder), "")
            raise Refusal(command, stderr, set(self.folder.rglob("*")) - before)
        return done.stdout

    def load(self, model, *flags, rows, loss="mse", optimizer="sgd", lr=LEARNING_RATE):
        """Imports a Graph or an ONNX file, with `rows` in a micro-batch. Gives the program."""
        if isinstance(model, Graph):
            model = model.save(self.path(".onnx"))
        program = self.path(".mlir")
        options = [f"--loss={loss}", f"--optimizer={optimizer}", f"--lr={lr}", *flags]
        if rows is not None:
            options.append(f"--micro-batch-size={rows}")
        self.call("tuner-translate", "--import-onnx", model, *options, "-o", program)
        return program

    def transform(self, program, *passes):
        result = self.path(".mlir")
        self.call("tuner-opt", program, *passes, "-o", result)
        return result

    def bundle(self, program, *flags):
        result = self.path(".bundle")
        self.call("tuner-translate", "--export-bundle", program, *flags, "-o", result)
        return result

    def describe(self, program):
        return json.loads(self.call("tuner-translate", "--export-report", program))

    def run(self, program, data, *flags, steps=1, shuffle=False, binary="tuner-run"):
        """Trains on a dict of arrays or on a file. With `steps=None` the flags say how long."""
        if isinstance(data, dict):
            data = self.write_tensors(data)
        report, saved, state = map(self.path, (".json", ".safetensors", ".safetensors"))
        outputs = [f"--report={report}", f"--save-gradients={saved}", f"--save-state={state}"]
        options = [f"--data={data}", *outputs, *flags]
        if steps is not None:
            options.append(f"--steps={steps}")
        if self.backend:
            options.append(f"--backend={self.backend}")
        if not shuffle:
            options.append("--no-shuffle")
        self.call(binary, program, *options)
        gradients = tensor_files.decode(saved.read_bytes())
        assert all(name.startswith("grad.") for name in gradients), list(gradients)
        gradients = {name.removeprefix("grad."): values for name, values in gradients.items()}
        report = json.loads(report.read_text())
        return Result(report, gradients, tensor_files.decode(state.read_bytes()))

    def train(self, graph, *import_flags, passes=(), run_flags=(), steps=1, **load_options):
        """Imports, transforms and runs a Graph on its data, by default as one micro-batch."""
        load_options.setdefault("rows", len(next(iter(graph.data.values()))))
        program = self.load(graph, *import_flags, **load_options)
        if passes:
            program = self.transform(program, *passes)
        return self.run(program, graph.data, *run_flags, steps=steps)

    def train_mlir(self, text, weights, data, passes=(), run_flags=(), steps=1):
        """Transforms and runs a program given as text. Floats in both dicts are written as f32."""
        program = self.write(".mlir", text.encode())
        if passes:
            program = self.transform(program, *passes)
        weights = self.write_tensors({name: as_tensor(each) for name, each in weights.items()})
        data = {name: as_tensor(each) for name, each in data.items()}
        return self.run(program, data, f"--weights={weights}", *run_flags, steps=steps)
