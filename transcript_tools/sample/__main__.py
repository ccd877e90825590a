"""Write invented Claude Code transcripts into a folder, and print their totals."""

import argparse
import math
from pathlib import Path

import orjson

from transcript_tools.sample import write_history, write_sample


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m transcript_tools.sample", description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--gigabytes", type=float, metavar="N", help="write this much, for benchmarks")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    args = parser.parse_args()
    if args.gigabytes is not None and not 0 < args.gigabytes < math.inf:
        parser.error("--gigabytes must be a number above 0")
    try:
        # A real config folder would have its agent definitions overwritten.
        if args.folder.exists() and any(args.folder.iterdir()):
            parser.error(f"{args.folder} is not empty; give a new or empty folder")
        if args.gigabytes is None:
            truth = write_sample(args.folder, seed=args.seed)
        else:
            truth = write_history(args.folder, round(args.gigabytes * 1e9), seed=args.seed)
    except OSError as error:
        parser.exit(1, f"Cannot write to {args.folder}: {error.strerror}\n")
    print(orjson.dumps(truth, option=orjson.OPT_INDENT_2).decode())


if __name__ == "__main__":
    main()
