"""Runs a provider's program, and turns the ways that can fail into provider faults."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from brunt.processes import MAX_STDOUT, Finished, run_program
from brunt.providers.base import STARTED_BY_BRUNT, Fault, ProviderError


async def run_reviewer(
    command: Sequence[str], env: Mapping[str, str], stdin: str, cwd: Path | None = None
) -> Finished:
    try:
        done = await run_program(command, env={**env, STARTED_BY_BRUNT: "1"}, stdin=stdin, cwd=cwd)
    except OSError as error:
        raise ProviderError(
            Fault.TRANSIENT if isinstance(error, BlockingIOError) else Fault.FATAL,
            f"could not start {command[0]} ({error.strerror}); check that it runs in a terminal",
        ) from error
    if done.overflowed:
        limit = f"{MAX_STDOUT // 2**20} MiB"
        raise ProviderError(Fault.MALFORMED, f"{command[0]} printed more than the limit of {limit}")
    return done
