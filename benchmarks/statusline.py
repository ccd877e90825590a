"""Times the status line in turn with `tt --help`, and the refresh that it starts, on a history of any size.

    python benchmarks/statusline.py --gigabytes 1

With --folder it copies a folder that has `projects/` in it, and changes nothing there. For Linux and macOS.
"""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from compare import renamed
from timing import TT, isolate, options_for, print_header, print_row, run, size_of

from transcript_tools.config import status_folder
from transcript_tools.sample import write_history
from transcript_tools.statusline import ARGUMENTS
from transcript_tools.statusline.run import REFRESH
from transcript_tools.store.lock import lock_database

SESSION = "00000000-0000-4000-8000-000000000000"


def measured(command: list[str], given: bytes) -> tuple[float, float]:
    """Milliseconds of wall time and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, input=given, stdout=subprocess.DEVNULL, check=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall * 1000, (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def benchmark(folder: Path, runs: int) -> None:
    model = max(folder.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    live = model.with_name(f"{SESSION}.jsonl")
    live.write_bytes(renamed(model, 4_000_000, SESSION))
    given = json.dumps({"session_id": SESSION, "transcript_path": str(live)}).encode()
    installed = [sys.executable, *ARGUMENTS]
    lines = {"`tt --help`": [*TT, "--help"], "`tt statusline`": [*TT, "statusline"], "the installed line": installed}
    run([*TT, "sync"])
    times = defaultdict(list)
    for _ in range(runs):
        with live.open("ab") as file:
            file.write(renamed(model, 50_000, SESSION))
        with lock_database(status_folder(), print):  # So that the refresh is ours to start, and to time.
            for name, command in lines.items():
                times[name].append(measured(command, given))
        times["a refresh"].append(measured([*installed, REFRESH, SESSION, str(live)], b""))
    print(f"{size_of(folder) / 1e9:.3f} GB. The line: ", end="", flush=True)
    subprocess.run(installed, input=given, check=True)
    print_header("after an append", "ms", "CPU ms")
    for name, pairs in times.items():
        print_row(name, *(round(statistics.median(column)) for column in zip(*pairs, strict=True)))


def main() -> None:
    given = options_for(__doc__, runs=9).parse_args()
    with tempfile.TemporaryDirectory() as name:
        isolate(Path(name))
        folder = Path(os.environ["CLAUDE_CONFIG_DIR"])
        if given.folder:
            shutil.copytree(given.folder / "projects", folder / "projects")
        else:
            write_history(folder, int(given.gigabytes * 1e9))
        benchmark(folder, given.runs)


if __name__ == "__main__":
    main()
