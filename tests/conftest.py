import os
import shutil
import subprocess
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path

import pytest
from builder import COMMAND, History
from hypothesis import settings
from platforms import NO_NUMPY, NO_POOL, POOL_HANGS, WINE

from transcript_tools import config
from transcript_tools.store import schema
from transcript_tools.store.database import Database
from transcript_tools.store.erase import privacy
from transcript_tools.store.settings.values import read_settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


class SkipUnderWine(MetaPathFinder, Loader):
    """An import hook that skips a test, or its file, at the point where it would load what Wine cannot run."""

    def __init__(self):
        self.reasons = {"numpy": NO_NUMPY, "matplotlib": NO_NUMPY}
        if POOL_HANGS:
            self.reasons["loky"] = NO_POOL
        if not find_spec("mcp"):
            self.reasons["mcp"] = "needs the mcp extra"

    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self) if name in self.reasons else None

    def exec_module(self, module):
        pytest.skip(self.reasons[module.__name__], allow_module_level=True)


if WINE:
    sys.meta_path.insert(0, SkipUnderWine())


def move_home(patch, folder):
    # On Windows platformdirs asks the system for its folders, and heeds only its own variable.
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        patch.setenv(name, str(folder))
    patch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    patch.setenv("TRANSCRIPT_TOOLS_MANAGED_DIR", str(folder / "managed"))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        patch.delenv(name, raising=False)
    for name in ("CACHE_DIR", "SEED_DIR", "DIRS"):
        patch.delenv(f"CLAUDE_CODE_PLUGIN_{name}", raising=False)
    patch.setenv("TZ", "UTC")
    for path in (config.data_folder(), config.cache_folder(), config.settings_file()):
        if not Path(path).is_relative_to(folder):
            pytest.exit(f"The tests would use {path}, which is outside their own home.")


@pytest.fixture(autouse=True, scope="session")
def shared_home(tmp_path_factory):
    """The home of the fixtures that serve several tests, and so are made before `home`."""
    with pytest.MonkeyPatch.context() as patch:
        move_home(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True, scope="session")
def copied_empty_databases(tmp_path_factory):
    """Creating the tables is a third of a small test's time, so an empty database that was made before is copied."""
    write_empty, made = Database._write_empty, {}

    def write_or_copy(database, path):
        inputs = repr((read_settings({}), schema.MIGRATIONS, privacy.VERSION))
        if inputs in made:
            shutil.copy(made[inputs], path)
        else:
            write_empty(database, path)
            made[inputs] = shutil.copy(path, tmp_path_factory.mktemp("empty"))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Database, "_write_empty", write_or_copy)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home, so that no test can reach the real transcripts, settings or database."""
    folder = tmp_path_factory.mktemp("home")
    move_home(monkeypatch, folder)
    return folder


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


@pytest.fixture
def tt():
    """Runs the command line as a process, and checks its exit status."""

    def run(*arguments, status=0, env=None, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | (env or {}),
            timeout=120,
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def sample(shared_home):
    """The database of sample_data, synced once. Tests only read it."""
    database = Database([Path(__file__).parent.parent / "sample_data"], ":memory:")
    database.sync()
    return database
