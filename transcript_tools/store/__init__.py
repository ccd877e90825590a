"""The DuckDB file: sync, locking, migrations, and the SQL that derives the public tables."""
