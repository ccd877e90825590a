"""Store a database of the current format in tests/databases, for every later release to open.

Run it when a migration has been added. The stored files of released formats never change.
"""

import gzip
import shutil
import tempfile
from pathlib import Path

from transcript_tools.store.connection import quoted
from transcript_tools.store.database import Database
from transcript_tools.store.erase.forget import ForgetScope, forget
from transcript_tools.store.schema import current_format

PROJECT = Path(__file__).resolve().parent.parent

with tempfile.TemporaryDirectory() as scratch:
    root = str(Path(shutil.copytree(PROJECT / "sample_data", Path(scratch, "root"))).resolve())
    database = Database([f"sample={root}"], Path(scratch, "stored.duckdb"))
    database.sync()
    with database.lock(), database.connect(write=True) as connection:
        query = """
            SELECT table_name, column_name FROM duckdb_columns() WHERE schema_name = '_facts' AND data_type = 'VARCHAR'
        """
        for table, column in connection.execute(query).fetchall():
            connection.execute(f'UPDATE _facts.{table} SET "{column}" = replace("{column}", {quoted(root)}, \'/gone\')')
        connection.execute("DELETE FROM _facts.meta WHERE key = 'derivation'")
    database.roots = []
    database.sync()
    forget(database, ForgetScope([]))  # Writes the file anew, without the scratch folder's name in its bytes.
    target = PROJECT / "tests" / "databases" / f"format-{current_format()}.duckdb.gz"
    target.write_bytes(gzip.compress(Path(database.path).read_bytes(), mtime=0))
