"""Times the pages of `tt serve`, on a large history beside ccusage, and on two very large sessions.

    python benchmarks/pages.py /tmp/peer/node_modules/@ccusage/*/bin/ccusage --gigabytes 1

`compare.py` says how to get ccusage. With --folder it reads a folder that has `projects/` in it.
A page is `sent` with its quick parts, and is `whole` once it has fetched the slow ones. Both are timed with nothing
remembered, and include looking for new transcripts. `again` is the whole page while nothing has changed.
"""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil
from shapes import History, many_agents
from timing import TT, median, options_for, prepared, print_header, print_row, run

from transcript_tools.config import settings_file

LISTS = (
    "sessions",
    "agents",
    "advice",
    "compare",
    "failures",
    "audit",
    "permissions",
    "files",
    "tools",
    "limits",
    "corrections",
)


@contextmanager
def serving(options: list[object]) -> Iterator[tuple[psutil.Process, str]]:
    command = [*TT, "serve", "--no-browser", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            yield psutil.Process(server.pid), address
        finally:
            server.terminate()


def load(server: psutil.Process, address: str) -> tuple[float, float, float, float]:
    """The seconds until a page is sent, the server's CPU seconds for that, the seconds until it is whole, and kB."""
    fetch = build_opener(ProxyHandler({})).open
    start, busy = time.perf_counter(), sum(server.cpu_times()[:2])
    page = fetch(address).read()
    sent, cpu = time.perf_counter() - start, sum(server.cpu_times()[:2]) - busy
    while stage := re.search(rb'data-next-stage="(\d+)"', page):
        page = fetch(f"{address}{'&' if '?' in address else '?'}stage={int(stage[1])}").read()
    return sent, cpu, time.perf_counter() - start, len(page) / 1000


def time_pages(title: str, options: list[object], pages: dict[str, str], runs: int) -> None:
    settings = Path(settings_file("audit.toml"))
    settings.parent.mkdir(parents=True, exist_ok=True)
    print_header(title, "sent", "CPU for that", "whole", "again", "kB")
    with serving(options) as (server, address):
        for name, path in pages.items():
            loads = []
            for _ in range(runs):
                settings.touch()  # The server then forgets its results.
                loads.append(load(server, address + path))
            sent, cpu, whole, size = map(statistics.median, zip(*loads, strict=True))
            print_row(name, sent, cpu, whole, load(server, address + path)[2], round(size))
        print(f"\nThe server holds {server.memory_info().rss / 1e6:.0f} MB.")


def first_row(report: str, options: list[object]) -> dict[str, str]:
    command = [*TT, report, "--sort", "cost", "--limit", "1", "--format", "json", *map(str, options)]
    return next(iter(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)), {})


def of_session(session_id: str) -> dict[str, str]:
    return {
        "session": f"session?{urlencode({'id': session_id})}",
        "conversation": f"agent?{urlencode({'session': session_id, 'id': 'main'})}",
    }


def many_turns(history: History, scale: float) -> None:
    """One session of 20,000 turns."""
    main = history.session()
    for n in range(int(200 * scale)):
        main.prompt()
        for i in range(100):
            main.tool("Bash", "a line of output\n" * 100, turn={"read": 1000 * i}, command=f"cat {n}/{i}.py")
        main.compact()


def main() -> None:
    parser = options_for(__doc__, runs=3)
    parser.add_argument("ccusage", help="ccusage's native binary")
    given = parser.parse_args()
    with prepared(given) as (folder, scratch):
        options: list[object] = ["--root", folder, "--db", scratch / "bench.duckdb"]
        pages = (
            {"overview": ""} | {page: page for page in LISTS} | of_session(first_row("sessions", options)["session_id"])
        )
        pages["agent type"] = (
            f"type?{urlencode({'agent_type': first_row('agents', options).get('agent_type', 'main')})}"
        )
        pages["search without a hit"] = "search?q=no-such-needle"
        peer = [given.ccusage, "claude", "daily", "--offline", "--json"]
        print(f"ccusage takes {median(lambda: run(peer, CLAUDE_CONFIG_DIR=str(folder)), given.runs):.2f} s.")
        time_pages("page", options, pages, given.runs)
        for shape in (many_agents, many_turns):
            history = History(scratch / shape.__name__)
            shape(history, 1)
            history.write()
            pages = of_session("s1") | ({"all agents": "session?id=s1&agents=all"} if shape is many_agents else {})
            time_pages(shape.__name__, [*history.options], pages, given.runs)


if __name__ == "__main__":
    main()
