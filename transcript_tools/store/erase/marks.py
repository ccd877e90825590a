"""Recognises a record, and every copy of it, by hashes alone.

A fork copies records as they are, so their digest finds them. A branch gives each a new uuid and points at the old one,
and a branch of that branch knows only the new. So a marked record's uuid is marked too, and then its copies' in turn.
A table of marks has them in its column `digest`.
"""

from transcript_tools.store.connection import Connection

STORED = "_facts.records"

# The second name is for a fork that keeps a branch's uuids and drops its pointers. Other uuids are not compared with
# each other, since the digest tells apart two responses that share one.
NAMES = "md5_number_lower(uuid), if(copied_uuid <> uuid, md5_number_lower('renamed ' || uuid), NULL)"
_KEYS = "digest, md5_number_lower(copied_uuid), md5_number_lower('renamed ' || uuid)"


def marked(marks: str, records: str) -> str:
    """A query for the `records` that `marks` names. It gives their place and ids, and the mark as `mark`."""
    return f"""
        SELECT keyed.*, mark
        FROM (SELECT file_id, pos, digest, uuid, copied_uuid, unnest([{_KEYS}]) AS key FROM {records}) AS keyed
        JOIN {marks} AS mark ON mark.digest = key
    """


def spread(connection: Connection, marks: str, *records: str, by: str = NAMES) -> bool:
    """Add the marks that lead from marked records to their copies, and give whether there were any to add."""
    found = " UNION ALL ".join(marked(marks, table) for table in records)
    insert = f"""
        INSERT INTO {marks}
        SELECT mark.* REPLACE (name AS digest) FROM (SELECT mark, unnest([{by}]) AS name FROM ({found}))
        WHERE name IS NOT NULL EXCEPT FROM {marks}
    """
    rounds = 0
    while connection.execute(insert).fetchall()[0][0]:
        rounds += 1
    return rounds > 0


def has_marks(connection: Connection, marks: str) -> bool:
    return bool(connection.execute(f"FROM {marks} LIMIT 1").fetchall())
