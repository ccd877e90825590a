"""A cache database, which --root without --db uses, holds what is in its roots now and no history."""

from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.definitions import capture as definitions
from transcript_tools.store.definitions.versions import set_definition_digests
from transcript_tools.store.derive.pending import remove_records
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.sync.plan import MERGED, Plan


def drop_outdated(connection: Connection, plan: Plan) -> bool:
    """Remove what came from dropped files, and the definitions if they changed. What was forgotten stays barred.

    What a merged database gave cannot be taken out alone, so then all is removed. Gives whether that was so.
    """
    has_merged = connection.execute("FROM _facts.meta WHERE starts_with(key, ?)", [MERGED]).fetchall()
    new_definitions = any(scan.changed for scan in definitions.scan(connection, []))
    everything = bool((has_merged or plan.merges) and (plan.merges or plan.dropped or new_definitions))
    with transaction(connection):
        if new_definitions or everything:
            connection.execute("DELETE FROM _facts.definitions; DELETE FROM _facts.looks")
            set_definition_digests(connection)
        if everything:
            connection.execute("DELETE FROM _facts.meta WHERE starts_with(key, ?)", [MERGED])
            connection.execute("DELETE FROM _facts.roots WHERE merged_from IS NOT NULL")
            plan = plan._replace(
                dropped=[id for (id,) in connection.execute("SELECT file_id FROM _facts.files").fetchall()]
            )
        if plan.dropped:
            _drop_files(connection, plan)
    return everything


def _drop_files(connection: Connection, plan: Plan) -> None:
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
