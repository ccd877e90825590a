"""A sync that nobody watches, which goes on after the command that started it."""

import json
import sys

from transcript_tools.hook.process import OUR_FOLDERS, apply_pinned, detach, pinned
from transcript_tools.store.database import Database
from transcript_tools.store.locations import Root
from transcript_tools.store.sync.run import ReadOptions


def sync_in_background(database: Database) -> None:
    """If it fails or is killed, the next command goes on from its last commit, and meets any fault itself."""
    job = json.dumps([database.path, database.roots, database.read_options])
    detach(["-P", "-m", __spec__.name, *pinned(["CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", *OUR_FOLDERS]), job])


if __name__ == "__main__":
    path, roots, options = json.loads(apply_pinned(sys.argv[1:])[0])
    database = Database(db=path, create=False, read_options=ReadOptions(*options))
    database.roots = [Root(*root) for root in roots]
    database.sync()
