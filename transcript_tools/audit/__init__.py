"""Checks what agents did against their definitions. `engine.audit` is the way in."""
