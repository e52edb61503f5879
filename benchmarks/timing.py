"""Timing whole processes. Nothing large is imported here, because a child's peak memory starts at its parent's."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
BAYESCLI = str(Path(sys.executable).with_name("bayescli"))
FOLDER = Path(os.environ.get("BENCHMARK_DATA") or Path(tempfile.gettempdir(), "bayescli-benchmarks"))
OUTPUT = FOLDER / "output"

# An installed package has its bytecode, and a checkout may not.
compileall.compile_dir(HERE.parent / "bayescli", quiet=1)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def dataset(rows, features, classes, *traits, suffix=".csv"):
    """A generated file, kept for the next run."""
    path = FOLDER / ("-".join(map(str, (rows, features, classes, *traits))) + suffix)
    OUTPUT.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        draft = OUTPUT / path.name
        subprocess.run(
            list(map(str, (sys.executable, HERE / "generate.py", draft, rows, features, classes, *traits))), check=True
        )
        draft.rename(path)
    return path


def run(command, piped=None):
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for old in OUTPUT.iterdir():
        old.unlink()
    with ExitStack() as stack:
        start = time.perf_counter()
        source = piped and stack.enter_context(subprocess.Popen(["cat", piped], stdout=subprocess.PIPE)).stdout
        errors = stack.enter_context(tempfile.TemporaryFile())
        child = subprocess.Popen(list(map(str, command)), stdin=source, stdout=subprocess.DEVNULL, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if child.returncode:
            errors.seek(0)
            raise SystemExit(f"{command} failed: {errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def race(*commands, rounds=3, piped=None):
    """Run the commands turn about; each one's median time and greatest memory."""
    costs = zip(*([run(command, piped) for command in commands] for _ in range(rounds)), strict=True)
    return [Cost(statistics.median(c.seconds for c in runs), max(c.megabytes for c in runs)) for runs in costs]


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
