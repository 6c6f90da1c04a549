"""What the benchmarks share: finding and running the binaries, and printing the results."""

from __future__ import annotations

import argparse
import platform
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Word = str | Path

DEFAULT_BIN = Path(__file__).resolve().parents[1] / "build" / "bin"
LEARNING_RATE = 1e-3


@dataclass(frozen=True)
class Round:
    """Some steps from the initial weights, by one side."""

    losses: list[float]
    step_seconds: list[float]
    compile_seconds: float = 0.0


def make_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser that already has the `--bin` option."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--bin",
        type=Path,
        default=DEFAULT_BIN,
        metavar="DIR",
        help="folder of tuner's binaries (default: build/bin in the repository)",
    )
    return parser


def positive(text: str) -> int:
    """An argparse type for counts."""
    value = int(text)
    if value < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return value


def require_binaries(folder: Path, *names: str) -> None:
    """Exits unless the folder holds them all, so that no slow set-up is wasted."""
    missing = [name for name in names if not (folder / name).is_file()]
    if missing:
        raise SystemExit(f"error: {folder} lacks {', '.join(missing)}; build tuner or pass --bin")


def run(command: Sequence[Word], launcher: Sequence[Word] = ()) -> str:
    """Returns what a command prints. If it fails, exits with the command and its messages."""
    shown = shlex.join(map(str, command))
    try:
        done = subprocess.run([*launcher, *command], capture_output=True, text=True, check=False)
    except OSError as error:
        raise SystemExit(f"error: cannot start {shown}: {error}") from error
    if done.returncode != 0:
        raise SystemExit(f"error: exit status {done.returncode} from {shown}\n{done.stderr}")
    return done.stdout


def cpu_name() -> str:
    """The processor's model name, or failing that its architecture."""
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else []:
        key, _, value = line.partition(":")
        if key.strip() == "model name":
            return value.strip()
    return platform.processor() or platform.machine()


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """A table whose first `labels` columns are aligned left, and the others right."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = [
        "-" * width if i < labels else "-" * (width - 1) + ":" for i, width in enumerate(widths)
    ]

    def line(cells: Sequence[str]) -> str:
        padded = (
            cell.ljust(widths[i]) if i < labels else cell.rjust(widths[i])
            for i, cell in enumerate(cells)
        )
        return f"| {' | '.join(padded)} |"

    return "\n".join(line(cells) for cells in (header, rule, *rows))
