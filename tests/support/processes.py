"""Small programs for providers to run, and a way to see that they have ended."""

import os
import time
from contextlib import suppress
from pathlib import Path

import anyio


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


async def written_pids(path):
    """Wait until a program has written its line of process ids."""
    with anyio.fail_after(30):
        while not (path.exists() and path.read_text().endswith("\n")):  # noqa: ASYNC110
            await anyio.sleep(0.01)
    return [int(pid) for pid in path.read_text().split()]


def has_ended(pid):
    """Allows a killed process a moment to go."""
    for _ in range(6000):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        with suppress(OSError):  # in a container, nobody may be there to reap a zombie
            if ") Z " in Path(f"/proc/{pid}/stat").read_text():
                return True
        time.sleep(0.01)
    return False
