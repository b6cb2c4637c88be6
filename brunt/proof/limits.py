"""Runs untrusted code to its end or to a limit, and leaves nothing running."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import anyio
import psutil
from anyio.abc import Process

from brunt.processes import end_program, start_program
from brunt.text import decode

MAX_OUTPUT = 16_000_000
MAX_PROCESSES = 512
_FILE_BLOCKS = 4_000_000  # of 512 bytes: 2 GB
# Memory is measured this often, and not capped: node and go reserve far more than they use.
_CHECK_SECONDS = 0.05

# brunt holds the other end of the input. When that closes, SIGKILL included, the group is killed.
# Should memory run out between two checks, Linux is told to kill the tests first.
_WRAPPER = f"""exec 3<&0
(read -r _ <&3; kill -9 0) >/dev/null 2>&1 &
{{ ulimit -c 0; ulimit -f {_FILE_BLOCKS}; echo 1000 >/proc/self/oom_score_adj; }} 2>/dev/null
exec "$@" </dev/null 3<&-"""


async def run_with_limits(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str], seconds: int, megabytes: int
) -> tuple[str, str | None]:
    """Returns stdout and stderr together, and the limit that stopped the run, if one did."""
    wrapped = ["/bin/sh", "-c", _WRAPPER, "brunt-test", *command]
    process = await start_program(wrapped, env=env, cwd=cwd, stderr=subprocess.STDOUT)
    run = _WatchedRun(process)
    try:
        with anyio.move_on_after(seconds) as clock:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(run.watch, megabytes, tasks.cancel_scope)
                await run.read_to_end()
                tasks.cancel_scope.cancel()
    finally:
        run.kill_descendants()
        await end_program(process)
    limit = f"the time limit of {seconds} s" if clock.cancelled_caught else run.limit
    return decode(bytes(run.output)), limit


class _WatchedRun:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._descendants: set[psutil.Process] = set()
        self.output = bytearray()
        self.limit: str | None = None

    async def read_to_end(self) -> None:
        assert self._process.stdout
        async for chunk in self._process.stdout:
            self.output += chunk
            if len(self.output) > MAX_OUTPUT:
                self.limit = f"the output limit of {MAX_OUTPUT // 1_000_000} MB"
                return
        # Not `wait`, which may also wait for the wrapper's input to close.
        while self._process.returncode is None:  # noqa: ASYNC110
            await anyio.sleep(_CHECK_SECONDS / 10)

    async def watch(self, megabytes: int, run: anyio.CancelScope) -> None:
        assert self._process.stdin
        while not self.limit:
            await anyio.sleep(_CHECK_SECONDS)
            if self._process.returncode is not None:  # a child may still hold the output open
                self.kill_descendants()
                await self._process.stdin.aclose()
            elif self._measure() > megabytes * 2**20:
                self.limit = f"the memory limit of {megabytes:,} MB"
            elif len(self._descendants) > MAX_PROCESSES:
                self.limit = f"the limit of {MAX_PROCESSES} processes"
        run.cancel()

    def kill_descendants(self) -> None:
        """Outside bubblewrap, a child can leave the process group."""
        for each in self._descendants:
            with suppress(psutil.Error):
                each.kill()

    def _measure(self) -> int:
        """Bytes of memory. A process that was seen once still counts after its parent has ended."""
        self._descendants = set(filter(psutil.Process.is_running, self._descendants))
        with suppress(psutil.Error):
            first = psutil.Process(self._process.pid)
            self._descendants |= {first, *first.children(recursive=True)}
        used = 0
        for each in self._descendants:
            with suppress(psutil.Error):
                used += each.memory_info().rss
        return used
