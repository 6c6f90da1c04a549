"""Drives `tuner-search run`, with shell scripts for trials."""

import csv
import json
import subprocess
import time

from .driver import TIME_LIMIT_SECONDS

HISTORY = "history.csv"


def wait_until(condition):
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


class Searches:
    """Searches that run in `folder`. `output` and `messages` are those of the last."""

    def __init__(self, binaries, folder):
        self.binary = binaries / "tuner-search"
        self.folder = folder
        self.output = self.messages = ""

    def write(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        (self.folder / name).write_text(text)

    def lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def rows(self, name=HISTORY):
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def trials(self, *columns, name=HISTORY):
        """The cells of each trial, with spaces between them, in the order in which they ran."""
        rows = sorted(
            (row for row in self.rows(name) if row["job_id"]), key=lambda row: int(row["job_id"])
        )
        return [" ".join(row[column] for column in columns) for row in rows]

    def start(self, *flags, script, words=()):
        command = ["sh", "-c", script, "trial", *words] if script else words
        return subprocess.Popen(
            [self.binary, "run", f"--history={HISTORY}", *flags, "--", *command],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process):
        self.output, self.messages = process.communicate(timeout=TIME_LIMIT_SECONDS)
        return process.returncode

    def run(self, *flags, **command):
        assert self.finish(self.start(*flags, **command)) == 0, self.messages

    def refusal(self, *flags, **command):
        assert self.finish(self.start(*flags, **command)) == 1, self.messages
        return self.messages.partition("tuner-search: error: ")[2]
