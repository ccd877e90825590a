"""Takes the facts of another history database, which is also how a damaged one is salvaged."""
