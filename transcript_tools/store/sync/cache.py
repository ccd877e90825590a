"""A cache database, which --root without --db uses, holds what is in its roots now and no history."""

from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.definitions import capture as definitions
from transcript_tools.store.definitions.versions import set_definition_digests
from transcript_tools.store.derive.pending import remove_records
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.sync.plan import Plan


def drop_outdated(connection: Connection, plan: Plan) -> None:
    """Remove what came from dropped files, and the definitions if they changed. What was forgotten stays barred."""
    with transaction(connection):
        if any(scan.changed for scan in definitions.scan(connection, [])):
            connection.execute("DELETE FROM _facts.definitions; DELETE FROM _facts.looks")
            set_definition_digests(connection)
        if not plan.dropped:
            return
        connection.execute("CREATE TEMP TABLE dropped AS SELECT unnest(?::INTEGER[]) AS file_id", [plan.dropped])
        connection.execute(
            "CREATE OR REPLACE TEMP TABLE unwanted AS "
            "SELECT file_id, pos FROM _facts.records WHERE file_id IN (FROM dropped)"
        )
        remove_records(connection, "unwanted")
        # A file that is only read again, as a sidecar is with its transcript, brings all its text back.
        stamps = connection.execute("SELECT stamp FROM _facts.files WHERE file_id IN (FROM dropped)").fetchall()
        if {stamp for (stamp,) in stamps} - {job.entry.stamp for job in plan.jobs}:
            request_rewrite(connection)
        for table in ("problems", "files"):
            connection.execute(f"DELETE FROM _facts.{table} WHERE file_id IN (FROM dropped)")
