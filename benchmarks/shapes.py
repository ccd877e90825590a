"""Times every command on awkward shapes of history, at half and full size to show how the time grows.

python benchmarks/shapes.py [SHAPE ...]
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import OTHERS, REPORTS, TT, footprint, isolate, print_header, print_row, run, seconds

from transcript_tools.store.database import Database

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from builder import History

COMMANDS = (
    *REPORTS, *OTHERS, "show --limit 200", "search needle", "report -o {out}/r.html", "export --as parquet -o {out}/p",
    "export --as otlp -o {out}/o.json", "export --as perfetto -o {out}/t.json",
)  # fmt: skip


def one_session(history: History, scale: float) -> None:
    main = history.session()
    main.prompt()
    for n in range(int(100 * scale)):
        main.tool("Read", file_path=f"/srv/shop/{n}.py")


def tiny_files(history: History, scale: float) -> None:
    """100,000 files of two lines."""
    for n in range(int(100_000 * scale)):
        main = history.session(f"s{n}", cwd=f"/srv/p{n % 1000}", folder=f"p{n % 1000}")
        main.prompt()
        main.say()
        history.threads.pop().write()


def huge_file(history: History, scale: float) -> None:
    """One file of 2 GB."""
    main = history.session()
    for n in range(int(2000 * scale)):
        main.prompt()
        for i in range(200):
            main.tool("Bash", f"line {i} of some output\n" * 170, turn={"read": 500 * i}, command=f"cat {n}/{i}.py")
        main.compact()
        main.write()
        main.records[:-1], main._written = [], 1


def many_agents(history: History, scale: float) -> None:
    """One session of 2,000 agents."""
    main = history.session()
    main.prompt()
    for n in range(int(2000 * scale)):
        child = main.delegate(f"a{n}")
        for i in range(10):
            child.tool("Edit", file_path=f"/srv/shop/{i}.py")
        child.say()
        main.result(child.spawn)


def deep_chain(history: History, scale: float) -> None:
    """A chain 100 deep."""
    thread = history.session()
    for n in range(int(100 * scale)):
        thread = thread.delegate(f"a{n}")
        thread.tool("Read", file_path="a.py")


def forks(history: History, scale: float) -> None:
    """200 forks of one session of 4,000 records, each at another point."""
    main = history.session("original")
    for n in range(2000):
        main.tool("Read", "some text\n" * 50, file_path=f"{n}.py")
    for n in range(int(200 * scale)):
        fork = history.session(f"fork-{n}")
        fork.records += [record | fork.envelope for record in main.records[: 4000 - 2 * n]]
        fork.say()
        history.threads.pop().write()


def measure(shape: Callable[[History, float], None], scale: float, folder: Path) -> dict[str, object]:
    history = History(folder)
    shape(history, scale)
    history.write()
    found: dict[str, object] = {"first sync, MB": round(footprint([*TT, "sync", *history.options]).megabytes)}
    history.db.unlink()
    found["first sync"] = run([*TT, "sync", *history.options])
    for command in COMMANDS:
        found[command.split(" -o")[0]] = run([*TT, *command.format(out=folder).split(), *history.options])
    shutil.rmtree(folder)
    return found


def small_syncs(folder: Path) -> None:
    history = History(folder)
    main = history.session()
    print_header("small syncs", "database, MB", "seconds for the last")
    for n in range(1, 1001):
        main.tool("Read", file_path=f"{n}.py")
        took = seconds(Database([history.write()], history.db).sync)
        if n in (10, 100, 500, 1000):
            print_row(n, history.db.stat().st_size / 1e6, took)


def main() -> None:
    shapes = {shape.__name__: shape for shape in (one_session, tiny_files, huge_file, many_agents, deep_chain, forks)}
    with tempfile.TemporaryDirectory() as name:
        isolate(Path(name))
        for chosen in sys.argv[1:] or [*shapes, "small_syncs"]:
            if chosen == "small_syncs":
                small_syncs(Path(name) / "shape")
                continue
            half, full = (measure(shapes[chosen], scale, Path(name) / "shape") for scale in (0.5, 1))
            print_header(chosen, "half", "full")
            for command in full:
                print_row(command, half[command], full[command])


if __name__ == "__main__":
    main()
