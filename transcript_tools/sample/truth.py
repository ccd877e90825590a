"""What the generator counted while it wrote, to compare a reader with."""

from dataclasses import dataclass


@dataclass
class Truth:
    """Totals of one folder. The response that a fork copies from its parent counts once."""

    sessions: int = 0
    agents: int = 0  # Neither main threads nor the internal `model-calls`.
    prompts: int = 0  # Typed by a person; `/compact` is one.
    turns: int = 0  # With one internal call per compaction; without `<synthetic>` messages.
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    tool_calls: int = 0
    compactions: int = 0
