"""Runs other programs: input on stdin, bounded output, and nothing left behind."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio.abc import Process

from brunt.credentials import Scrubber
from brunt.text import decode, one_line

MAX_STDOUT = 8 * 2**20
STDERR_KEPT = 64 * 2**10


@dataclass(frozen=True)
class Finished:
    status: int  # negative for the signal that ended it
    stdout: str
    stderr: str  # its end only
    overflowed: bool = False  # it printed more than MAX_STDOUT, and was killed

    def failure(self, program: str, env: Mapping[str, str]) -> str:
        """How the program ended, with its last words."""
        how = f"exited with status {self.status}"
        if self.status < 0:
            how = f"was killed by signal {-self.status}"
        words = one_line(Scrubber(env).scrub(self.stderr.strip() or self.stdout.strip())[-300:])
        return f"{program} {how}: {words}" if words else f"{program} {how} and printed nothing"


def find_program(name: str, env: Mapping[str, str]) -> str | None:
    """Look on PATH, but never in the current folder, which may be a stranger's checkout."""
    folders = (Path(folder) for folder in env.get("PATH", "").split(os.pathsep))
    found = (shutil.which(folder / name) for folder in folders if folder.is_absolute())
    return next((os.fspath(program) for program in found if program), None)


async def start_program(
    command: Sequence[str],
    *,
    env: Mapping[str, str],
    cwd: Path | None = None,
    stderr: int | None = subprocess.PIPE,
) -> Process:
    """Start a program in a new process group. The caller must call `end_program`."""
    with anyio.CancelScope(shield=True):  # a cancellation here would leave it running, unknown
        process = await anyio.open_process(
            command, env=env, cwd=cwd, stderr=stderr, start_new_session=True
        )
    return process  # noqa: RET504 - to mypy, a cancel scope may swallow a return


async def end_program(process: Process) -> None:
    with anyio.CancelScope(shield=True):
        await _kill_group(process)
        await process.aclose()


async def run_program(
    command: Sequence[str], *, env: Mapping[str, str], stdin: str = "", cwd: Path | None = None
) -> Finished:
    """Raises OSError. However the program ends, cancellation included, its children end too."""
    process = await start_program(command, env=env, cwd=cwd)
    stdout, stderr = bytearray(), bytearray()
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_feed, process, stdin.encode(errors="backslashreplace"))
            tasks.start_soon(_read_stdout, process, stdout)
            tasks.start_soon(_read_stderr, process, stderr)
            status = await process.wait()
            await _kill_group(process)  # a child that lingers would hold the pipes open
    finally:
        await end_program(process)
    return Finished(status, decode(bytes(stdout)), decode(bytes(stderr)), len(stdout) > MAX_STDOUT)


async def _feed(process: Process, data: bytes) -> None:
    assert process.stdin
    # A program may exit without reading; its status and output say why.
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, ConnectionError):
        await process.stdin.send(data)
        await process.stdin.aclose()


async def _read_stdout(process: Process, kept: bytearray) -> None:
    assert process.stdout
    async for chunk in process.stdout:
        kept += chunk
        if len(kept) > MAX_STDOUT:
            await _kill_group(process)
            return


async def _read_stderr(process: Process, kept: bytearray) -> None:
    assert process.stderr
    async for chunk in process.stderr:
        kept += chunk
        del kept[:-STDERR_KEPT]


async def _kill_group(process: Process) -> None:
    if sys.platform == "win32":
        await anyio.run_process(["taskkill", "/F", "/T", "/PID", str(process.pid)], check=False)
    else:
        # macOS says PermissionError for a group that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
