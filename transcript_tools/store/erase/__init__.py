"""Takes private text out of the database, and keeps it out."""
