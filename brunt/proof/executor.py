"""Runs tests on a version of the project: one copy, one sandbox, one run at a time."""

import os
import re
from contextlib import suppress
from pathlib import Path

import anyio
from anyio import to_thread

from brunt.errors import BruntError
from brunt.proof.limits import MAX_OUTPUT, run_with_limits
from brunt.proof.options import ProofOptions
from brunt.proof.project import Project, with_contents
from brunt.proof.results import RunEvent, RunResult, Unavailable
from brunt.proof.runners.base import HELPERS, Invocation, Runner, RunPaths
from brunt.proof.sandbox import Sandbox, SandboxAccess
from brunt.proof.scratch import Files, ProjectCopy, remove
from brunt.repo.snapshot import disk_version, read_versions
from brunt.report.proof import ProofTest
from brunt.text import decode, one_line

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


class Executor:
    def __init__(
        self, project: Project, folder: Path, sandbox: Sandbox | None, options: ProofOptions
    ) -> None:
        self.paths = RunPaths(folder)
        self._project, self._sandbox, self._options = project, sandbox, options
        self._copy = ProjectCopy(self.paths.copy, project.git)
        self._run_lock, self.grading_lock = anyio.Lock(), anyio.Lock()
        for each in (self.paths.copy, self.paths.build, self.paths.tools):
            each.mkdir()

    async def run(self, runner: Runner, files: Files, test: ProofTest | None) -> RunResult:
        """Runs one test, or with None the package's own tests. Raises Unavailable."""
        async with self._run_lock:
            try:
                invocation = await to_thread.run_sync(self._set_up, runner, files, test)
            except (OSError, BruntError) as error:
                raise Unavailable(f"the copy could not be made: {one_line(str(error))}") from None
            output, limit = await run_with_limits(
                [*self._sandbox_command(runner), *map(str, invocation.command)],
                cwd=self.paths.copy / invocation.folder,
                env=self._environment(runner, invocation),
                seconds=self._options.test_timeout,
                megabytes=self._options.test_memory,
            )
            if output.startswith(("bwrap: ", "sandbox-exec: ")):
                raise Unavailable(f"the sandbox did not start: {one_line(output)}")
            written, left_marker = self._read_results_file(), bool(disk_version(self.paths.marker))
        events = [
            RunEvent(state, *map(self._with_project_paths, texts))
            for state, *texts in runner.events(written, output, test)
        ]
        output = self._with_project_paths(runner.readable(output))
        return RunResult(events, output, limit, left_marker)

    def _set_up(self, runner: Runner, files: Files, test: ProofTest | None) -> Invocation:
        """Nothing that one run writes is there for the next, except compilers' caches."""
        if test:
            files = with_contents(files, {test.path: test.code.encode()})
        invocation = runner.invocation(self.paths, files, test)
        self._copy.reset_to(invocation.files)
        (self.paths.copy / invocation.folder).mkdir(parents=True, exist_ok=True)
        remove(self.paths.run)
        for each in (self.paths.run, self.paths.home, self.paths.temporary):
            each.mkdir()
        return invocation

    def _sandbox_command(self, runner: Runner) -> list[str]:
        paths, project = self.paths, self._project
        access = SandboxAccess(
            readable=[*runner.toolchain.readable, HELPERS, paths.tools],
            writable=[paths.copy, paths.build, paths.run],
            hidden=[project.home, project.root, *runner.toolchain.hidden],
            temporary=paths.temporary,
        )
        return self._sandbox(access) if self._sandbox else []

    def _environment(self, runner: Runner, invocation: Invocation) -> dict[str, str]:
        """Nothing is inherited, so that no credential can be in it."""
        return {
            "PATH": os.pathsep.join([str(runner.toolchain.program.parent), *_SYSTEM_PATH]),
            "HOME": str(self.paths.home),
            "TMPDIR": str(self.paths.temporary),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "CI": "1",
            **{name: str(value) for name, value in invocation.env.items()},
        }

    def _read_results_file(self) -> str:
        """The test could have put a link or a pipe in the file's place."""
        version = disk_version(self.paths.results)
        with suppress(BruntError):
            if version and version.is_regular:
                return decode(next(read_versions(self._project.git, [version], MAX_OUTPUT)))
        return ""

    def _with_project_paths(self, text: str) -> str:
        copy = self.paths.copy
        text = _COLOUR_CODE.sub("", text).replace(f"{copy.as_uri()}/", "").replace(f"{copy}/", "")
        return text.replace(f"{self._project.root}/", "")
