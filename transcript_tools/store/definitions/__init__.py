"""The versions of agent definitions that syncs have seen."""
