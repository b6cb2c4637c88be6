"""Runs untrusted code to its end or to a limit, and leaves nothing running."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
import psutil
from anyio.abc import Process

from brunt.processes import end_program, start_program
from brunt.text import decode

MAX_OUTPUT = 16_000_000
MAX_PROCESSES = 512
_FILE_BLOCKS = 4_000_000  # of 512 bytes: 2 GB
_WATCH_SECONDS = 0.05

# brunt holds the other end of the input. When that closes, SIGKILL included, the group dies.
# Should memory run out before the watch sees it, Linux is told to kill the tests first.
_WARDEN = f"""exec 3<&0
(read -r _ <&3; kill -9 0) >/dev/null 2>&1 &
{{ ulimit -c 0; ulimit -f {_FILE_BLOCKS}; echo 1000 >/proc/self/oom_score_adj; }} 2>/dev/null
exec "$@" </dev/null 3<&-"""


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Ended:
    output: str  # stdout and stderr together
    limit: str | None  # the limit that stopped it, if one did


async def execute(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str], limits: Limits
) -> Ended:
    watched = ["/bin/sh", "-c", _WARDEN, "brunt-warden", *command]
    process = await start_program(watched, env=env, cwd=cwd, stderr=subprocess.STDOUT)
    run = _Run(process, limits)
    try:
        with anyio.move_on_after(limits.seconds) as clock:
            await run.follow()
    finally:
        run.kill_strays()
        await end_program(process)
    limit = f"the time limit of {limits.seconds:g} s" if clock.cancelled_caught else run.limit
    return Ended(decode(bytes(run.output)), limit)


class _Run:
    def __init__(self, process: Process, limits: Limits) -> None:
        self._process, self._limits = process, limits
        self._family: list[psutil.Process] = []
        self.output = bytearray()
        self.limit: str | None = None

    async def follow(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._watch, tasks.cancel_scope)
            await self._read()
            if not self.limit:
                await self._process.wait()
            tasks.cancel_scope.cancel()

    def kill_strays(self) -> None:
        """Outside bubblewrap, a child can leave the process group."""
        for member in self._family:
            with suppress(psutil.Error):
                member.kill()

    async def _read(self) -> None:
        assert self._process.stdout
        async for chunk in self._process.stdout:
            self.output += chunk
            if len(self.output) > MAX_OUTPUT:
                self.limit = f"the output limit of {MAX_OUTPUT // 1_000_000} MB"
                return

    async def _watch(self, work: anyio.CancelScope) -> None:
        """Memory is measured, not capped: node and go reserve far more than they use."""
        assert self._process.stdin
        while not self.limit:
            await anyio.sleep(_WATCH_SECONDS)
            if self._process.returncode is not None:
                # A child that lingers would hold the output open.
                self.kill_strays()
                await self._process.stdin.aclose()
            elif self._megabytes() > self._limits.megabytes:
                self.limit = f"the memory limit of {self._limits.megabytes:,} MB"
            elif len(self._family) > MAX_PROCESSES:
                self.limit = f"the limit of {MAX_PROCESSES} processes"
        work.cancel()

    def _megabytes(self) -> float:
        with suppress(psutil.Error):
            first = psutil.Process(self._process.pid)
            self._family = [first, *first.children(recursive=True)]
        used = 0
        for member in self._family:
            with suppress(psutil.Error):
                used += member.memory_info().rss
        return used / 2**20
