"""Times a team's nightly job when little is new: a sync of many sources, and the audit against a baseline.

The folder's sessions are dealt out to the sources as hard links, so it is not changed. Set TMPDIR to its disk.
"""

import os
import zlib
from pathlib import Path
from statistics import median

from timing import TT, options_for, prepared, print_header, print_row, run, size_of

from transcript_tools.sample import write_history

_NEW_BYTES = 2_000_000


def deal(folder: Path, roots: list[Path]) -> None:
    """A session's files stay together, and a source gets files in their own projects' folders."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        parts = path.relative_to(folder).parts
        if "projects" in parts[:-2]:
            parts = parts[parts.index("projects") :]
            target = roots[zlib.crc32(parts[2].partition(".")[0].encode()) % len(roots)].joinpath(*parts)
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                os.link(path, target)


def main() -> None:
    options = options_for(__doc__, runs=3)
    options.add_argument("--sources", type=int, default=200)
    given = options.parse_args()
    with prepared(given) as (folder, scratch):
        roots = [scratch / "team" / f"machine-{n}" for n in range(given.sources)]
        for root in roots:
            root.mkdir(parents=True)
        deal(folder, roots)
        write_history(scratch / "new", _NEW_BYTES * given.runs)
        new = sorted((scratch / "new" / "projects").glob("*/*.jsonl"))
        database, baseline = ("--db", scratch / "team.duckdb"), scratch / "audit.baseline"
        sync = [*TT, "sync", *database, *(f"--root={root.name}={root}" for root in roots)]
        audit = [*TT, "audit", *database, "--no-sync"]
        first = run(sync), run([*audit, "--write-baseline", baseline])
        nights = []
        for night in range(given.runs):
            for n, path in enumerate(new[night :: given.runs][:10]):
                # Other ids than those of any generated history that is being measured.
                text = path.read_bytes().replace(b'uid":"', b'uid":"n').replace(b'"msg_', b'"msg_n')
                target = roots[n % len(roots)] / "projects" / "new" / f"n{path.name[1:]}"
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(text.replace(path.stem.encode(), target.stem.encode()))
            nights.append((run(sync), run([*audit, "--baseline", baseline, "--format", "markdown"])))
        print_header(f"{size_of(scratch / 'team') / 1e9:.2f} GB from {given.sources} sources", "sync s", "audit s")
        print_row("the first night", *first)
        print_row("a night with up to ten new sessions", *map(median, zip(*nights, strict=True)))


if __name__ == "__main__":
    main()
