"""Jobs on a second connection see what the first one sees, and end with its block."""

import os
import time
from threading import Barrier, Event

import duckdb
import pytest

from transcript_tools.audit.history import History
from transcript_tools.audit.settings import Settings
from transcript_tools.mcp.confinement import ProjectDatabase
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.store.beside import beside, side_by_side
from transcript_tools.store.database import Database

SHOP = os.path.abspath("/srv/shop")
PROMPTS = "SELECT session_id, text FROM prompts ORDER BY 1"
ENDLESS = "SELECT max(hash(a.range, b.range)) FROM range(100000) AS a, range(100000) AS b"


@pytest.fixture
def two_projects(history):
    history.session("s1", cwd=SHOP).prompt("Count the boxes.")
    history.session("s2", cwd="/srv/vault", folder="vault").prompt("Open the safe.")
    history.query("SELECT 1")
    return history.db


def seen_by_jobs(connection):
    def job(own):
        time.sleep(0.05)  # Time enough for a second connection to take the next job.
        return own.execute(PROMPTS).fetchall()

    return [*side_by_side(connection, dict.fromkeys("abc", job)).values()]


def test_no_job_sees_what_temporary_views_hide(two_projects):
    with ProjectDatabase(SHOP, db=two_projects).open() as connection:
        assert seen_by_jobs(connection) == [[("s1", "Count the boxes.")]] * 3
    with Database(db=two_projects).open() as connection, without_private_text(connection):
        assert seen_by_jobs(connection) == [[("s1", None), ("s2", None)]] * 3


def test_two_jobs_run_at_once_in_the_same_zone():
    both = Barrier(2, timeout=10)

    def job(own):
        both.wait()
        return own.execute("SELECT current_setting('TimeZone')").fetchall()[0][0]

    with duckdb.connect() as connection:
        connection.execute("SET SESSION TimeZone = 'Asia/Tokyo'")
        assert side_by_side(connection, {"a": job, "b": job}) == {"a": "Asia/Tokyo", "b": "Asia/Tokyo"}


def test_ctrl_c_stops_the_other_job_even_in_a_users_query():
    started = Event()

    def job(own):
        history = History(own, {}, Settings())
        started.set()
        return history.user_rows(ENDLESS, 1)

    with Database(db=":memory:").open() as connection:
        with pytest.raises(KeyboardInterrupt), beside(connection, job) as result:
            started.wait(10)
            raise KeyboardInterrupt
        with pytest.raises(duckdb.InterruptException):
            result()
