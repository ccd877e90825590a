"""Tables of marks, which recognise records by hashes. sql/marks.sql says how."""

from transcript_tools.store.connection import Connection

STORED = "_facts.records"


def spread(connection: Connection, marks: str, *records: str, with_digests: bool = False) -> bool:
    """Add the marks that lead from marked records to their copies, and give whether there were any to add."""
    insert = f"INSERT INTO {marks} FROM _derived.next_marks(?, ?, ?)"
    rounds = 0
    while sum(connection.execute(insert, [marks, table, with_digests]).fetchall()[0][0] for table in records):
        rounds += 1
    return rounds > 0


def has_marks(connection: Connection, marks: str) -> bool:
    return bool(connection.execute("FROM query_table(?) LIMIT 1", [marks]).fetchall())
