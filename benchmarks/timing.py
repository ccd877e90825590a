"""Runs whole commands under an empty home, and measures them."""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import transcript_tools
from transcript_tools.sample import write_history

TT = [str(Path(sys.executable).with_name("tt"))]
REPORTS = ("session", "turns", "tools", "compactions", "chains")
# With `REPORTS`, every report that needs no argument. Each is a command and a Python method.
OTHERS = (
    "sessions", "usage", "agents", "hooks", "context", "show", "audit", "advise", "files", "failures", "permissions",
    "limits", "corrections", "compare", "doctor",
)  # fmt: skip


def isolate(scratch: Path) -> None:
    """Keep this process and all that it starts away from the real home."""
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        del os.environ[name]
    home = scratch / "home"
    home.mkdir()
    os.environ.update(HOME=str(home), USERPROFILE=str(home), CLAUDE_CONFIG_DIR=str(home / ".claude"))
    os.environ["TRANSCRIPT_TOOLS_MANAGED_DIR"] = str(home / "managed")
    compileall.compile_dir(Path(transcript_tools.__file__).parent, quiet=1)  # As an installer does.


def options_for(description: str | None, runs: int) -> argparse.ArgumentParser:
    """The options of every benchmark that runs on a history of any size."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, help="transcripts to use; default: generated ones")
    parser.add_argument("--gigabytes", type=float, default=1, help="how much to generate")
    parser.add_argument("--runs", type=int, default=runs)
    return parser


@contextmanager
def prepared(given: argparse.Namespace) -> Iterator[tuple[Path, Path]]:
    """Under an empty home: the folder of transcripts that the options ask for, and a scratch folder."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        isolate(scratch)
        if given.folder is None:
            write_history(scratch / "data", int(given.gigabytes * 1e9))
        yield (given.folder or scratch / "data").resolve(), scratch


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(command: Sequence[object], **env: str) -> float:
    """The wall time of a command that must succeed."""

    def work() -> None:
        done = subprocess.run(
            [*map(str, command)], env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if done.returncode:
            sys.exit(f"{command} failed: {done.stderr.decode()}")

    return seconds(work)


def median(measure: Callable[[], float], runs: int) -> float:
    return statistics.median(measure() for _ in range(runs))


class Footprint(NamedTuple):
    megabytes: float  # The most that a command and its workers held together.
    main_cpu_seconds: float  # Of its own process, which more workers cannot relieve.


def footprint(command: Sequence[object]) -> Footprint:
    """What a command takes of the machine, sampled every 50 ms."""
    process = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak, cpu = 0, 0.0
    while process.poll() is None:
        with suppress(psutil.Error):
            times = process.cpu_times()
            cpu = times.user + times.system
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{command} failed")
    return Footprint(peak / 1e6, cpu)


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
