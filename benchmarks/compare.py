"""Times whole commands in turn with ccusage, on the same files, and then the Python methods and MCP tools.

    npm install --prefix /tmp/peer ccusage@20.0.24 && chmod +x /tmp/peer/node_modules/@ccusage/*/bin/ccusage
    python benchmarks/compare.py /tmp/peer/node_modules/@ccusage/*/bin/ccusage --gigabytes 1

With --folder it reads a folder that has `projects/` in it, and changes nothing there.
"""

import os
import re
import secrets
import shlex
import shutil
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from timing import (
    OTHERS,
    REPORTS,
    TT,
    footprint,
    median,
    options_for,
    prepared,
    print_header,
    print_row,
    run,
    seconds,
    size_of,
)

import transcript_tools as tt

# None has a hit, so all is searched. The last has no fixed word to pass over the bytes by.
SEARCHES = ("search no-such-needle", "search --regex no-such-(needle|pin)s?", "search --regex [qz]{9}[0-9]{9}")
_IDS = re.compile(rb'((?:[uU]uid|essionId)": ?"|"(?:msg|req|toolu)_)\w{8}')


def renamed(model: Path, size: int, session: str) -> bytes:
    """Whole lines of `model`, `size` bytes of them or a few more, under ids that nothing else has."""
    data = b""
    while len(data) < size:
        with model.open("rb") as file:
            part = b"".join(file.readlines(size - len(data)))
        part = _IDS.sub(rb"\g<1>" + secrets.token_hex(4).encode(), part)
        data += re.sub(rb'"sessionId": ?"[^"]*"', f'"sessionId":"{session}"'.encode(), part)
    return data


def never_synced(folder: Path, scratch: Path, peer: Callable[[], float], rounds: int) -> None:
    """A bare `tt` on a machine whose own transcripts these are."""
    ours, theirs = [], []
    for n in range(rounds):
        machine = {"CLAUDE_CONFIG_DIR": str(folder), "HOME": str(scratch / f"machine-{n}")}
        theirs.append(peer())
        ours.append(run(TT, **machine))
        time.sleep(2)  # Then the sync in the background has the lock, and the next command waits for its end.
        run([*TT, "sync"], **machine)
        shutil.rmtree(machine["HOME"])
    median_time, their_time = statistics.median(ours), statistics.median(theirs)
    print_row("never synced", "`tt`", median_time, their_time, f"{median_time / their_time:.3f}")


def benchmark(ccusage: str, folder: Path, scratch: Path, runs: int, syncs: int) -> None:
    # The sessions that grow lie in a root of their own. Each starts at 4 MB.
    model = max(folder.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    live = scratch / "live" / "projects" / "live"
    live.mkdir(parents=True)

    def append(report: str, size: int = 1_000_000) -> None:
        with (live / f"{report}.jsonl").open("ab") as file:
            file.write(renamed(model, size, report))

    for report in REPORTS:
        append(report, 4_000_000)
    db = scratch / "bench.duckdb"
    options = ["--root", folder, "--root", scratch / "live", "--db", db]
    peer = partial(
        run, [ccusage, "claude", "daily", "--offline", "--json"], CLAUDE_CONFIG_DIR=f"{folder},{scratch / 'live'}"
    )

    def compare(
        case: str, commands: Sequence[str], rounds: int, prepare: Callable[[str], None] = lambda _: None
    ) -> None:
        times = defaultdict(list)
        for _ in range(rounds):
            times["ccusage"].append(peer())
            for command in commands:
                prepare(command)
                times[command].append(run([*TT, *shlex.split(command), *options]))
        theirs = statistics.median(times.pop("ccusage"))
        for command, ours in times.items():
            median_time = statistics.median(ours)
            print_row(case, f"`{command.split(' -o')[0]}`", median_time, theirs, f"{median_time / theirs:.3f}")

    peer()  # Fills the page cache.
    memory, main_cpu = footprint([*TT, "sync", *options])
    size = size_of(folder)
    print(f"{size / 1e9:.2f} GB; first sync peaks at {memory:.0f} MB; database {db.stat().st_size / size:.1%}")
    print(f"its main process takes {main_cpu:.1f} CPU seconds")
    print(f"--help takes {median(lambda: run([*TT, '--help']), 5):.3f} s")
    print_header("case", "command", "seconds", "ccusage", "ratio")
    never_synced(folder, scratch, peer, syncs)
    compare("first sync", ["sync"], syncs, lambda _: db.unlink())
    compare("nothing new", REPORTS, runs)
    compare("1 MB appended", REPORTS, runs, append)
    compare("nothing new", [*OTHERS, *SEARCHES, f"report -o {scratch / 'report.html'} --since 2000-01-01"], runs)
    exports = [f"export --as {kind} -o {scratch / kind}" for kind in ("parquet", "duckdb", "perfetto", "otlp")]
    compare("nothing new", ["sql 'SELECT count(*) FROM turns'", *exports], 1)
    print(f"\nThe HTML report has {(scratch / 'report.html').stat().st_size / 1e6:.1f} MB.")

    print_header("Python", "seconds")
    history = tt.load(db=db)
    for name in ("sync", *REPORTS, *OTHERS):
        print_row(f"`{name}()`", f"{median(partial(seconds, getattr(history, name)), runs):.3f}")
    print_row("`search()`", f"{median(partial(seconds, partial(history.search, 'no-such-needle')), runs):.3f}")
    anyio.run(time_mcp_tools, db, runs)


async def time_mcp_tools(db: Path, runs: int) -> None:
    """Each call looks for new transcripts first."""
    arguments = {"search": {"text": "no-such-needle"}, "sql": {"query": "SELECT count(*) FROM turns"}}
    server = StdioServerParameters(command=TT[0], args=["mcp", "--all-projects", "--db", str(db)], env={**os.environ})
    print_header("MCP", "seconds")
    async with Client(server) as client:
        for tool in (await client.list_tools()).tools:
            times = []
            for _ in range(runs):
                start = time.perf_counter()
                answer = await client.call_tool(tool.name, arguments.get(tool.name, {}))
                times.append(time.perf_counter() - start)
                if answer.is_error:
                    sys.exit(f"{tool.name} failed: {answer.content}")
            print_row(f"`{tool.name}`", f"{statistics.median(times):.3f}")


def main() -> None:
    parser = options_for(__doc__, runs=3)
    parser.add_argument("ccusage", help="ccusage's native binary")
    parser.add_argument("--syncs", type=int, default=3, help="runs of the first sync")
    given = parser.parse_args()
    with prepared(given) as (folder, scratch):
        benchmark(given.ccusage, folder, scratch, given.runs, given.syncs)


if __name__ == "__main__":
    main()
