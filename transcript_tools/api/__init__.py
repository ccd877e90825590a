"""What a notebook holds. `transcript_tools` itself exports these names."""
