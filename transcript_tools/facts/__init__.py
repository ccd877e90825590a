"""The fields of each fact, and their frames."""
