"""Brings what the roots hold into the facts."""
