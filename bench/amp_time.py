#!/usr/bin/env python3
"""Times tuner's mixed-precision pass beside Paddle's static AMP, on the same transformer.

Both sides get the forward program and cross-entropy loss of one Llama decoder with tiny tensors
and no weights, at level O1. Its depth gives Paddle's legacy program about 5,000 ops. tuner's
norms and attention are single ops, so tuner is measured twice: at the same depth, and at the depth
where it has at least as many ops. Reads of parameters are not counted, since the legacy program
needs none. Ratios use the slower of the two. Times are the least of several runs.

Timed for tuner:

  pass      The line of `--amp-bf16` or `--amp-fp16` in `--mlir-timing`, with threading off. It
            includes verifying the result. MLIR reports elapsed time, which on one thread is no
            less than CPU time, so a busy machine counts against tuner.
  command   CPU seconds of all of tuner-opt: starting, parsing, the pass and printing.

Timed for Paddle, in CPU seconds of this process with Python's garbage collector off, and without
imports or autodiff:

  cast_model_to_fp16  The one call with which `paddle.static.amp.decorate` rewrites a legacy
                      program, with the arguments that it passes at O1. A CPU wheel looks for GPU
                      kernels, finds none and would narrow nothing, so the list of unsupported ops
                      is emptied. The white, gray and black lists are the defaults. The call scans
                      all variables for each op, so its ratio grows with `--ops`.
  auto_cast           Paddle 3's default IR, PIR, is not rewritten: casts are added while it is
                      built. The time is that of building under `paddle.amp.auto_cast` less that of
                      building without, both without creating parameters. The difference is noisy,
                      so the whole build is printed as a bound. A CPU wheel refuses to build an
                      fp16 matmul or a bf16 silu, so this is bf16 only, with silu made black. PIR
                      has more ops for the same model, as parameters and shapes are ops there.

Left out are `rewrite_program_bf16`, the legacy engine for CPUs, which is slower still at this size,
and PIR's `auto_mixed_precision_pass`, which serves inference on GPUs.

The benchmark fails unless every matmul, and tuner's attention, has f32 operands before and narrow
ones after. It does not fail for missing the target.

Needs onnx and paddlepaddle (written for 3.3).
"""

from __future__ import annotations

import argparse
import contextlib
import gc
import logging
import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import compile_time
import graphs
import harness
import paddle
from paddle.static.amp import fp16_lists, fp16_utils

TARGET = 50
TINY = graphs.Dimensions(width=16, heads=4, kv_heads=2, mlp_width=32, vocabulary=32, tokens=8)
PADDLE_TYPES = {"bf16": "bfloat16", "fp16": "float16"}
MLIR_TYPES = {"bf16": "bf16", "fp16": "f16"}

# What takes milliseconds is noisier and cheaper than a legacy rewrite, so it runs more often.
QUICK_RUNS_PER_REPEAT = 5


@dataclass(frozen=True)
class Timing:
    """One way to narrow one program. `whole` includes parsing and printing, or building."""

    route: str
    dtype: str
    layers: int
    ops: int
    seconds: float
    whole: float | None = None

    def cells(self) -> list[str]:
        whole = "" if self.whole is None else f"{self.whole:.3f}"
        size = [str(self.layers), str(self.ops)]
        return [self.route, self.dtype, *size, f"{self.seconds:.4f}", whole]


class PaddleDecoder:
    """Builds the Llama of graphs.py in the IR that is current, with the position tables as inputs.

    Some of Paddle 3's functions, `paddle.matmul` among them, no longer accept legacy variables.
    Those ops are appended by name.
    """

    def __init__(self, layers: int) -> None:
        self.is_pir = paddle.framework.in_pir_mode()
        self.parameter_seconds = 0.0
        self.program = paddle.static.Program()
        with paddle.static.program_guard(self.program, paddle.static.Program()):
            self.decoder(layers)

    def append(self, kind: str, *operands: Any, **attributes: Any) -> Any:
        block = self.program.global_block()
        result = block.create_var(dtype="float32")
        inputs = dict(zip("XY", operands, strict=False))
        block.append_op(type=kind, inputs=inputs, outputs={"Out": result}, attrs=attributes)
        return result

    def matmul(self, x: Any, y: Any, transpose: bool = False) -> Any:
        if self.is_pir:
            return paddle.matmul(x, y, transpose_y=transpose)
        return self.append("matmul_v2", x, y, trans_x=False, trans_y=transpose)

    def unary(self, kind: str, x: Any) -> Any:
        if self.is_pir:
            return getattr(paddle if kind == "rsqrt" else paddle.nn.functional, kind)(x)
        return self.append(kind, x)

    def parameter(self, *shape: int) -> Any:
        start = time.process_time()
        zeros = paddle.nn.initializer.Constant()
        result = paddle.create_parameter(shape, "float32", default_initializer=zeros)
        self.parameter_seconds += time.process_time() - start
        return result

    def linear(self, x: Any, outputs: int) -> Any:
        return self.matmul(x, self.parameter(x.shape[-1], outputs))

    def rms_norm(self, x: Any) -> Any:
        mean = paddle.mean(paddle.pow(x, 2.0), axis=-1, keepdim=True)
        scale = self.unary("rsqrt", paddle.scale(mean, bias=TINY.norm_epsilon))
        return x * scale * self.parameter(TINY.width)

    def project_heads(self, x: Any, heads: int) -> Any:
        flat = self.linear(x, heads * TINY.head_width)
        split = paddle.reshape(flat, [1, TINY.tokens, heads, TINY.head_width])
        return paddle.transpose(split, [0, 2, 1, 3])

    def rotate(self, x: Any, cos: Any, sin: Any) -> Any:
        half = TINY.head_width // 2
        low, high = (paddle.slice(x, [3], [start], [start + half]) for start in (0, half))
        return x * cos + paddle.concat([paddle.scale(high, -1.0), low], axis=-1) * sin

    def repeat_heads(self, x: Any) -> Any:
        rows = [TINY.tokens, TINY.head_width]
        groups = [1, TINY.kv_heads, TINY.heads // TINY.kv_heads, *rows]
        return paddle.reshape(paddle.expand(paddle.unsqueeze(x, 2), groups), [1, TINY.heads, *rows])

    def attention(self, x: Any, cos: Any, sin: Any, mask: Any) -> Any:
        query = self.rotate(self.project_heads(x, TINY.heads), cos, sin)
        key = self.repeat_heads(self.rotate(self.project_heads(x, TINY.kv_heads), cos, sin))
        value = self.repeat_heads(self.project_heads(x, TINY.kv_heads))
        scores = paddle.scale(self.matmul(query, key, transpose=True), TINY.head_width**-0.5)
        mixed = self.matmul(self.unary("softmax", scores + mask), value)
        flat = paddle.reshape(paddle.transpose(mixed, [0, 2, 1, 3]), [1, TINY.tokens, TINY.width])
        return self.linear(flat, TINY.width)

    def swiglu(self, x: Any) -> Any:
        gate = self.unary("silu", self.linear(x, TINY.mlp_width))
        return self.linear(gate * self.linear(x, TINY.mlp_width), TINY.width)

    def decoder(self, layers: int) -> None:
        data = paddle.static.data
        input_ids = data("input_ids", [1, TINY.tokens], "int64")
        labels = data("labels", [1, TINY.tokens, 1], "int64")
        cos, sin = (data(name, [TINY.tokens, TINY.head_width]) for name in ("cos", "sin"))
        mask = data("mask", [TINY.tokens, TINY.tokens])
        x = paddle.nn.functional.embedding(input_ids, self.parameter(TINY.vocabulary, TINY.width))
        for _ in range(layers):
            x = x + self.attention(self.rms_norm(x), cos, sin, mask)
            x = x + self.swiglu(self.rms_norm(x))
        logits = self.linear(self.rms_norm(x), TINY.vocabulary)
        paddle.nn.functional.cross_entropy(logits, labels)

    def count_ops(self) -> int:
        return len(self.program.global_block().ops)

    def matmul_types(self) -> list[set[str]]:
        """The element types of each matmul's operands."""
        block = self.program.global_block()
        if self.is_pir:
            operands = [op.operands_source() for op in block.ops if op.name() == "pd_op.matmul"]
        else:
            matmuls = (op for op in block.ops if op.type == "matmul_v2")
            operands = [[block.var(name) for name in op.input_arg_names] for op in matmuls]
        return [{str(value.dtype).removeprefix("paddle.") for value in pair} for pair in operands]


def require_types(what: str, found: Sequence[set[str]], wanted: str, count: int) -> None:
    """Exits unless there are so many contractions, and all their operands have that type."""
    right = found.count({wanted})
    if not right == len(found) == count:
        raise SystemExit(
            f"error: {what}: {right} of {len(found)} contractions read {wanted}; expected {count}"
        )


def require_paddle_types(what: str, model: PaddleDecoder, layers: int, wanted: str) -> None:
    # A layer has seven projections and attention's two products.
    require_types(what, model.matmul_types(), wanted, 9 * layers + 1)


def require_tuner_types(what: str, program: Path, layers: int, wanted: str) -> None:
    signatures = re.findall(r"= tuner\.(?:matmul|attention) .* : \((.*)\) ->", program.read_text())
    found = [set(re.findall(r"x(\w?f\d+)>", operands)) for operands in signatures]
    require_types(what, found, wanted, 8 * layers + 1)


def cpu_seconds(action: Callable[[], Any]) -> tuple[float, Any]:
    """What the action costs, and what it returns."""
    gc.collect()
    gc.disable()
    try:
        start = time.process_time()
        result = action()
        return time.process_time() - start, result
    finally:
        gc.enable()


def depth_for(ops: int, count_ops: Callable[[int], int]) -> int:
    """The least depth with at least so many ops."""
    two, three = count_ops(2), count_ops(3)
    return max(1, 2 + math.ceil((ops - two) / (three - two)))


def time_legacy(dtype: str, layers: int, repeats: int) -> Timing:
    route, name = "cast_model_to_fp16", PADDLE_TYPES[dtype]
    print(f"{route}, {dtype}", file=sys.stderr)
    # The lists warn of the missing kernels as they are made.
    logging.getLogger(fp16_lists.__name__).setLevel(logging.ERROR)
    lists = fp16_lists.AutoMixedPrecisionLists(dtype=name)
    lists.unsupported_list.clear()
    rewrite = partial(
        fp16_utils.cast_model_to_fp16,
        amp_lists=lists,
        use_fp16_guard=False,
        dest_type=fp16_lists.get_low_precision_vartype(name),
        level="O1",
        use_promote=False,
    )
    runs = []
    for _ in range(repeats):
        model = PaddleDecoder(layers)
        ops = model.count_ops()
        require_paddle_types(f"before {route}", model, layers, "float32")
        runs.append(cpu_seconds(partial(rewrite, model.program))[0])
        require_paddle_types(route, model, layers, name)
    return Timing(route, dtype, layers, ops, min(runs))


def time_auto_cast(layers: int, repeats: int) -> Timing:
    print("auto_cast, bf16", file=sys.stderr)
    runs: dict[str, list[float]] = {"float32": [], "bfloat16": []}
    ops = {}
    for _ in range(repeats):
        for name, times in runs.items():
            casting = paddle.amp.auto_cast(level="O1", dtype="bfloat16", custom_black_list={"silu"})
            with contextlib.nullcontext() if name == "float32" else casting:
                seconds, model = cpu_seconds(partial(PaddleDecoder, layers))
            require_paddle_types("auto_cast", model, layers, name)
            times.append(seconds - model.parameter_seconds)
            ops[name] = model.count_ops()
    plain, mixed = map(min, runs.values())
    return Timing("auto_cast", "bf16", layers, ops["float32"], mixed - plain, mixed)


def import_decoder(binaries: Path, folder: Path, layers: int) -> Path:
    graph, step = folder / "llama.onnx", folder / "step.mlir"
    graph.write_bytes(graphs.llama(replace(TINY, layers=layers)).SerializeToString())
    translate = binaries / "tuner-translate"
    harness.run([translate, "--import-onnx", graph, *compile_time.TRAINING, "-o", step])
    return step


def count_tuner_ops(program: Path) -> int:
    """The ops that have results, other than the reads of parameters."""
    return len(re.findall(r"^ *%[^=\n]*= (?!tuner\.read )", program.read_text(), re.MULTILINE))


def pass_seconds(command: Sequence[harness.Word]) -> float:
    # The report goes to standard error, which harness.run drops.
    done = subprocess.run([*command, "--mlir-timing"], capture_output=True, text=True, check=False)
    line = re.search(r"([\d.]+) \( *[\d.]+%\) +Amp\w+Pass$", done.stderr, re.MULTILINE)
    if done.returncode != 0 or line is None:
        raise SystemExit(f"error: {command[0]} gave no time for its pass\n{done.stderr}")
    return float(line[1])


def time_tuner(binaries: Path, folder: Path, layers: int, repeats: int) -> Iterator[Timing]:
    print(f"tuner, {layers} layers", file=sys.stderr)
    step, output = import_decoder(binaries, folder, layers), folder / "output.mlir"
    require_tuner_types("the imported program", step, layers, "f32")
    for dtype, element in MLIR_TYPES.items():
        flag = f"--amp-{dtype}"
        command: list[harness.Word] = [binaries / "tuner-opt", step, f"{flag}=level=O1"]
        command += ["--mlir-disable-threading", "-o", output]
        whole = compile_time.measure(command, repeats).seconds
        seconds = min(pass_seconds(command) for _ in range(repeats))
        require_tuner_types(flag, output, layers, element)
        yield Timing(f"tuner {flag}", dtype, layers, count_tuner_ops(step), seconds, whole)


def compare(theirs: Timing, same_depth: Timing, same_ops: Timing) -> list[str]:
    """A row of ratios: Paddle's time over tuner's."""
    label = [theirs.route, theirs.dtype]
    if theirs.seconds <= 0:
        return [*label, "lost in noise", "", "", ""]
    slower = max(same_ops, same_depth, key=lambda ours: ours.seconds)
    verdict = "met" if theirs.seconds >= TARGET * slower.seconds else "missed"
    times = (slower.seconds, same_depth.seconds, slower.whole or math.nan)
    return [*label, verdict, *(f"{theirs.seconds / seconds:.1f}" for seconds in times)]


def parse_options() -> argparse.Namespace:
    parser = harness.make_parser(__doc__)
    parser.add_argument(
        "--ops",
        type=harness.positive,
        default=5000,
        metavar="N",
        help="least size of Paddle's legacy program (default: %(default)s)",
    )
    parser.add_argument(
        "--repeats",
        type=harness.positive,
        default=3,
        metavar="N",
        help=f"runs of each legacy rewrite; tuner and auto_cast get {QUICK_RUNS_PER_REPEAT} times"
        " as many (default: %(default)s)",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    harness.require_binaries(options.bin, "tuner-translate", "tuner-opt")
    quick_runs = QUICK_RUNS_PER_REPEAT * options.repeats
    paddle.enable_static()
    with paddle.pir_utils.OldIrGuard():
        layers = depth_for(options.ops, lambda depth: PaddleDecoder(depth).count_ops())
        theirs = [time_legacy(dtype, layers, options.repeats) for dtype in PADDLE_TYPES]
    with paddle.pir_utils.IrGuard():
        built = time_auto_cast(layers, quick_runs)
    theirs.append(built)
    with tempfile.TemporaryDirectory(prefix="tuner-bench-") as name:
        folder = Path(name)
        deeper = depth_for(
            theirs[0].ops, lambda depth: count_tuner_ops(import_decoder(options.bin, folder, depth))
        )
        same_depth, same_ops = (
            {ours.dtype: ours for ours in time_tuner(options.bin, folder, depth, quick_runs)}
            for depth in (layers, deeper)
        )

    # The least flattering comparison comes first.
    theirs.sort(key=lambda timing: timing.seconds / same_ops[timing.dtype].seconds)
    ratios = [compare(each, same_depth[each.dtype], same_ops[each.dtype]) for each in theirs]
    columns = ["/ pass", "/ pass, same depth", "/ command"]
    print(harness.markdown_table(["Paddle's time", "type", f"{TARGET}x", *columns], ratios, 3))
    rows = [timing.cells() for timing in (*theirs, *same_ops.values(), *same_depth.values())]
    header = ["route", "type", "layers", "ops", "AMP s", "whole build or command s"]
    print(f"\n{harness.markdown_table(header, rows, 2)}")
    bound = (built.whole or math.nan) / same_ops[built.dtype].seconds
    print(f"\nThe whole build under auto_cast takes {bound:.1f} times as long as tuner's pass.")
    print(f"Paddle {paddle.__version__}. CPU: {harness.cpu_name()}.")


if __name__ == "__main__":
    main()
