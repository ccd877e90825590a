"""Builds the public tables from the facts."""
