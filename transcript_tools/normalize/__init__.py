"""Turns records into typed Polars frames. The only stage that knows Claude Code's field names."""
