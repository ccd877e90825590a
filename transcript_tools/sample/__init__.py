"""Invented Claude Code transcripts, for the demo, tests and benchmarks. A seed fixes every byte."""

from transcript_tools.sample.history import write_history
from transcript_tools.sample.stories import write_sample
from transcript_tools.sample.truth import Truth

__all__ = ["Truth", "write_history", "write_sample"]
