"""Any program as a provider: the request as JSON on stdin, the answer on stdout."""

import hashlib
import json
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from brunt.errors import BruntError
from brunt.processes import MAX_STDOUT, Finished, find_program, run_program
from brunt.providers.base import (
    STARTED_BY_BRUNT,
    Attempt,
    Fault,
    Provider,
    ProviderError,
    ProviderOptions,
    Reply,
    Request,
)
from brunt.text import one_line


class CommandProvider(Provider):
    name = "command"
    concurrency = 8
    timeout = 600
    metered = False

    def __init__(self, options: ProviderOptions) -> None:
        super().__init__(options)
        try:
            words = shlex.split(options.env.get("BRUNT_COMMAND", ""))
        except ValueError as error:
            raise BruntError(f"BRUNT_COMMAND cannot be split into words: {error}") from error
        if not words:
            raise BruntError(
                "the command provider needs BRUNT_COMMAND: a program that reads "
                '{"system", "prompt", "schema"} as JSON on stdin and prints the answer'
            )
        name, *arguments = words
        is_path = Path(name).name != name
        program = shutil.which(name) if is_path else find_program(name, options.env)
        if program is None:
            problem = "is not an executable file" if is_path else "is not on PATH"
            raise BruntError(
                f"BRUNT_COMMAND names {one_line(name)}, which {problem}; give the program's "
                "path, or for pipes, variables and ~, use sh -c '...'"
            )
        self._command = [str(Path(program).absolute()), *arguments]

    @property
    def destination(self) -> str:
        program, *arguments = self._command
        if not arguments:
            return program
        # Arguments pick the model, so they belong in cache keys, but they may hold an API key.
        digest = hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:12]
        return f"{program} (arguments {digest})"

    async def complete(self, request: Request, attempt: Attempt) -> Reply:
        asked = {"system": request.system, "prompt": request.prompt, "schema": dict(request.schema)}
        env = {**self.options.env, **({"BRUNT_MODEL": self.model} if self.model else {})}
        done = await run_reviewer(self._command, env, json.dumps(asked))
        if done.status != 0:
            program = Path(self._command[0]).name
            raise ProviderError(Fault.TRANSIENT, done.failure(program, self.options.env))
        return Reply(done.stdout)


async def run_reviewer(
    command: Sequence[str], env: Mapping[str, str], stdin: str, cwd: Path | None = None
) -> Finished:
    """Run a provider's program. Raises ProviderError if it cannot start or prints too much."""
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
