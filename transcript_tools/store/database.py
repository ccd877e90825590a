"""A database and its roots. A connection, and the lock with it, lasts for one `with` block."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from threading import RLock
from typing import NamedTuple

import duckdb

from transcript_tools.config import StrPath
from transcript_tools.errors import DatabaseUnusable, InvalidInput, NotFound
from transcript_tools.store import notices, schema
from transcript_tools.store.connection import (
    Connection,
    connect,
    fit_threads,
    has_log,
    is_storage_error,
    log_of,
    prepare,
    private_files,
    replacing,
    transaction,
    unusable,
)
from transcript_tools.store.definitions import capture as definitions
from transcript_tools.store.derive.pending import has_pending
from transcript_tools.store.derive.run import derive
from transcript_tools.store.erase import privacy, rewrite
from transcript_tools.store.locations import MEMORY, database_exists, db_option, is_own, locate
from transcript_tools.store.lock import lock_database
from transcript_tools.store.progress import Unattended, relay
from transcript_tools.store.scratch import clear_killed_exports, database_scratch, fresh_database_scratch
from transcript_tools.store.settings.values import Settings, read_settings
from transcript_tools.store.snapshot import open_snapshot
from transcript_tools.store.sync.plan import PARTIAL, Listing, Plan, make_plan, plan_one_session
from transcript_tools.store.sync.run import Observer, ReadOptions, Synced, run_plan, update_roots

_MUCH_BYTES = 64_000_000  # Less is read in about a second.
_RECORDS_A_TURN = 5  # About. An export has no records to count.
# DuckDB turns Ctrl-C into an error of its own, in a query and while it reads a frame.
_CTRL_C = re.compile(r"^Query interrupted$|: KeyboardInterrupt\b")


def stops_all_work(error: Exception) -> bool:
    """Whether `error` is an interrupt or a fault of the disk, and so not one of the query that met it."""
    if isinstance(error, OSError | duckdb.InterruptException) or _CTRL_C.search(str(error)):
        return True
    return is_storage_error(error) and not isinstance(error, duckdb.OutOfMemoryException)


class _Pending(NamedTuple):
    """What a look at the database found. Where it is out of date, the plan of a sync can only be made later."""

    meta: dict[str, str]
    settings: Settings
    keep_text: bool | None
    sync: bool
    all_projects: bool
    plan: Plan | None = None


class Database:
    """Touches nothing until it is opened. Threads may share one, and take turns.

    Without `create`, a database that is named without roots must exist. With `only`, a sync reads that
    transcript and its agents' files, and leaves the rest of the roots for later.

    Attributes:
        synced: What the last sync read.
        created: Whether this object made the file.
        keep_text: Set it to change the choice of a database that is not the user's own, when that is next opened.
        first: If much is unread, a sync asks this which of all the files to read, and leaves the rest. None means all.
        unread: The bytes that the last sync left for that reason.
        settings_faults: What was wrong with settings.toml and prices.csv when it was last opened.
    """

    def __init__(
        self,
        roots: Iterable[StrPath] = (),
        db: StrPath | None = None,
        *,
        create: bool = True,
        observer: Observer | None = None,
        read_options: ReadOptions | None = None,
        only: str | None = None,
    ) -> None:
        roots = list(roots)
        self.path, self.roots = locate(roots, db)
        self.observer = observer or (Observer() if self.path == MEMORY else Unattended(self.path))
        self.read_options = read_options or ReadOptions()
        self.synced = Synced()
        self.created = False
        self.keep_text: bool | None = None
        self.first: Callable[[Connection, list[str]], set[str] | None] | None = None
        self.unread = 0
        self.settings_faults: list[str] = []
        self._only = only
        self._roots_given = bool(roots)
        self._may_create = create or bool(roots) or db is None
        self._is_cache = bool(roots) and db is None
        self._memory: Connection | None = None
        self._thread_lock = RLock()

    @contextmanager
    def open(
        self, *, sync: bool = False, all_projects: bool = False, despite_settings: bool = False
    ) -> Iterator[Connection]:
        """A connection for queries, after a sync if asked. Either way, the tables agree with the facts.

        A sync captures the definitions of the projects that have new records, or with `all_projects`, of all.
        A fault in the user's settings is raised after the sync, unless the caller goes on `despite_settings`.
        """
        clear_killed_exports()
        self._refuse_missing(sync)
        with self.lock(), self._up_to_date(sync, all_projects) as connection:
            if self.settings_faults and not despite_settings:
                raise InvalidInput(self.settings_faults[0])
            fit_threads(connection, connection.execute("SELECT count(*) FROM turns").fetchall()[0][0] * _RECORDS_A_TURN)
            yield connection

    @property
    def keeps_history(self) -> bool:
        return self.path != MEMORY and not self._is_cache

    def sync(self) -> Synced:
        with self.open(sync=True, all_projects=True, despite_settings=True):
            return self.synced

    @contextmanager
    def _up_to_date(self, sync: bool, all_projects: bool) -> Iterator[Connection]:
        """Find what is pending, then do it. Mostly nothing is, and the connection that looked is the one to query."""
        listing = Listing(self.roots) if sync and self._only is None else None
        self._create()
        if sync:
            self.synced, self.unread = Synced(), 0
        with self.connect(write=False) as connection:
            if not (pending := self._find_pending(connection, sync, all_projects, listing)):
                yield connection
                return
        self._do(pending)
        with self.connect(write=False) as connection:
            yield connection

    def _find_pending(
        self, connection: Connection, sync: bool, all_projects: bool, listing: Listing | None
    ) -> _Pending | None:
        meta = schema.read_meta(connection, self.path)
        if "snapshot" in meta:
            if self._roots_given:
                raise InvalidInput(f"{self.path} is an export, and is never synced into. Leave out --root.")
            open_snapshot(connection, int(meta["format"]))
            return None
        settings = read_settings(meta)
        self.settings_faults = settings.faults
        pending = _Pending(meta, settings, self._keep_text(settings), sync, all_projects)
        if not schema.is_current(meta, settings) or not privacy.is_current(meta, pending.keep_text):
            return pending
        if sync:
            pending = pending._replace(plan=(plan := self._plan(connection, listing)))
            if (
                not plan.is_empty
                or (PARTIAL in meta and self._only is None)
                or any(s.changed for s in definitions.scan(connection, None if all_projects else []))
            ):
                return pending
            if self.observer.reaches_person and notices.are_waiting(meta) and self._is_writable():
                return pending
        return pending if has_pending(connection) or rewrite.needs_rewrite(connection) or self._must_fold() else None

    def _do(self, pending: _Pending) -> None:
        meta, settings, keep_text, sync, all_projects, plan = pending
        with self.connect(write=True) as connection:
            if self._must_fold():
                _fold_log(connection, meta)
            if not schema.is_current(meta, settings):
                schema.upgrade(connection, meta, settings)
            privacy.update(connection, meta, keep_text)
            self._update(connection, (plan or self._plan(connection, None)) if sync else None, all_projects)
            if sync and self.observer.reaches_person:
                for notice in notices.take(connection, db_option(self.path)):
                    self.observer.say(notice)
            must_rewrite = rewrite.needs_rewrite(connection)
        if must_rewrite:
            try:
                self.rewrite()
            except DatabaseUnusable as error:  # Such as a disk with no room for a copy, which need not stop a report.
                self.observer.say(str(error))

    def _keep_text(self, settings: Settings) -> bool | None:
        """The choice belongs to a database. The user's setting makes it only for their own."""
        return settings.keep_text if is_own(self.path) else self.keep_text

    def rewrite(self) -> None:
        """Write the file anew, without what was removed from its tables. For a caller who holds the lock."""
        from transcript_tools.store.damage import note_sound

        with self.connect(write=True) as connection:
            if self._memory:
                rewrite.withdraw_request(connection)
                return
            connection.execute("CHECKPOINT")  # A log left beside the new file would be replayed into it.
        try:
            with replacing(self.path) as scratch:
                with self.connect(write=True, path=scratch) as connection:
                    rewrite.copy_tables(connection, self.path)
                shutil.copymode(self.path, scratch)
        except (DatabaseUnusable, OSError) as error:
            raise DatabaseUnusable(
                f"Text that was removed is still in the bytes of {self.path}, which cannot be written anew: "
                f"{str(error.__cause__ or error).splitlines()[0].rstrip('.')}. Make room for a copy, and run `tt sync`."
            ) from error
        note_sound(self.path)

    def _plan(self, connection: Connection, listing: Listing | None) -> Plan:
        if self._only is not None:
            return plan_one_session(connection, self.roots, self._only)
        return make_plan(connection, self.roots, is_cache=self._is_cache, listing=listing)

    def _update(self, connection: Connection, plan: Plan | None, all_projects: bool) -> None:
        """Carry out the plan of a sync, if there is one, and derive what is pending."""
        try:
            if plan:
                self.synced = self._read(connection, plan)
            if connection.execute("FROM _facts.files WHERE uncompared LIMIT 1").fetchall():
                from transcript_tools.store.sync.rereading import compare_readings

                compare_readings(connection)
            fresh = derive(connection, lambda done, total: self.observer.advance("Linking", done, total))
            if plan:
                definitions.capture(connection, definitions.scan(connection, None if all_projects else fresh))
        finally:
            self.observer.finish()

    def _read(self, connection: Connection, plan: Plan) -> Synced:
        """Other databases come before the transcripts, since they may have forgotten some of those."""
        if self._is_cache:
            from transcript_tools.store.sync.cache import drop_outdated

            if drop_outdated(connection, plan):
                plan = self._plan(connection, None)
        update_roots(connection, plan)
        merged = Synced()
        if plan.merges:
            from transcript_tools.store.merge.run import merge

            spill = None if self.path == MEMORY else os.path.join(database_scratch(self.path), "merging")
            merged = merge(connection, plan.merges, spill, self.observer)
            plan = self._plan(connection, None)
        files, size, problems = run_plan(
            connection, self._first_part(connection, plan), self.read_options, self.observer
        )
        if self._only is None and not self.unread:
            connection.execute("DELETE FROM _facts.meta WHERE key = ?", [PARTIAL])
        return Synced(merged.files + files, merged.bytes + size, problems)

    def _first_part(self, connection: Connection, plan: Plan) -> Plan:
        if not self.first or plan.bytes < _MUCH_BYTES:
            return plan
        wanted = self.first(connection, [entry.path for entry, _ in plan.listed])
        part = plan._replace(jobs=[job for job in plan.jobs if wanted is None or job.entry.path in wanted])
        if 2 * part.bytes > plan.bytes:
            return plan
        schema.set_meta(connection, PARTIAL, True)
        self.unread = plan.bytes - part.bytes
        return part

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep our other commands and threads away for the length of the block."""
        if self.path == MEMORY:
            with self._thread_lock:
                yield
            return
        try:
            os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        except OSError as error:
            raise unusable(self.path, error) from error
        with (
            self._thread_lock,
            lock_database(self.path, self.observer.say, self._wait),
            fresh_database_scratch(self.path),
        ):
            self.observer.finish()
            yield

    def _wait(self) -> None:
        if self.observer.reaches_person:
            relay(self.path, self.observer)

    @contextmanager
    def connect(self, *, write: bool, path: str | None = None) -> Iterator[Connection]:
        """A bare connection, for a caller who holds the lock. `path` names a scratch database to write instead."""
        scratch = database_scratch(self.path)
        spill = scratch if os.access(scratch, os.W_OK) else None
        try:
            if self._memory:
                with closing(prepare(self._memory.cursor())) as connection:
                    connection.execute("RESET threads")
                    yield connection
            elif write:
                from transcript_tools.store import damage

                if not path and not damage.is_verified(self.path):
                    with self.connect(write=False) as connection:
                        damage.read_every_table(connection)
                with private_files(), closing(connect(path or self.path, write=True, spill=spill)) as connection:
                    yield connection
                if not path:
                    damage.note_sound(self.path)
            else:
                with closing(connect(self.path, write=False, spill=spill)) as connection:
                    yield connection
        except (RuntimeError, OSError, duckdb.Error) as error:
            if _CTRL_C.search(str(error)):
                raise KeyboardInterrupt from None
            # A commit fails on a full disk. A reader's OSError is the caller's own.
            if is_storage_error(error) or (write and isinstance(error, OSError | duckdb.TransactionException)):
                raise unusable(self.path, error) from error
            raise

    def _must_fold(self) -> bool:
        """Whether a killed process left a log, which we can write into the database."""
        return self.path != MEMORY and has_log(self.path) and self._is_writable()

    def _is_writable(self) -> bool:
        return self.path == MEMORY or all(os.access(path, os.W_OK) for path in (self.path, database_scratch(self.path)))

    def _refuse_missing(self, sync: bool) -> None:
        if self.path == MEMORY or database_exists(self.path):
            return
        if not self._may_create:
            raise NotFound(f"There is no database at {self.path}. Check the name, or create it with `tt sync --db`.")
        if not sync:
            raise NotFound(f"There is no database at {self.path} yet. Run `tt sync` with the same options.")

    def _create(self) -> None:
        if self.path == MEMORY:
            if self._memory is None:
                self._memory = connect(MEMORY, write=True)
                _create_tables(self._memory)
        elif not database_exists(self.path):
            if has_log(self.path):
                if not self._is_cache:
                    raise DatabaseUnusable(
                        f"{log_of(self.path)} is left from a killed sync, and its database is gone. "
                        f"Put {self.path} back, or delete that file to start afresh."
                    )
                os.remove(log_of(self.path))
            from transcript_tools.store.damage import note_sound

            with replacing(self.path) as scratch:
                self._write_empty(scratch)
            note_sound(self.path)
            self.created = True

    def _write_empty(self, path: str) -> None:
        with self.connect(write=True, path=path) as connection:
            _create_tables(connection)
            connection.execute("CHECKPOINT")


def _create_tables(connection: Connection) -> None:
    settings = read_settings({})
    schema.create(connection, settings)
    privacy.start(connection, settings.keep_text)


def _fold_log(connection: Connection, meta: dict[str, str]) -> None:
    """Until then, a copy of the file lacks what a killed sync committed."""
    with transaction(connection):  # A log with no whole commit in it is removed only after a change.
        schema.set_meta(connection, "format", meta["format"])
    connection.execute("CHECKPOINT")
