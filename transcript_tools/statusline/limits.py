"""Keeps what Claude Code tells the status line of a plan's limits, in a file that the session's refresh reads."""

import json
import os
import time

from transcript_tools.claude_code.layout import STATUS_LIMITS, limits_file
from transcript_tools.statusline import notes
from transcript_tools.statusline.client import Client


def keep_reading(client: Client) -> None:
    """Unless it is the same as the last one."""
    if not (client.limits and client.session and os.path.isfile(client.transcript)):
        return
    path = limits_file(client.transcript)
    if not os.path.exists(path):
        notes.touch(path)
    ending = f'"rate_limits": {json.dumps(client.limits)}}}\n'.encode()
    with open(path, "a+b") as file:
        file.seek(max(file.tell() - len(ending), 0))
        if file.read() != ending:
            start = json.dumps({"type": STATUS_LIMITS, "sessionId": client.session, "read_at": int(time.time())})
            file.write(f"{start[:-1]}, ".encode() + ending)
