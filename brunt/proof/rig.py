"""Runs tests on a version of the project: one copy, one sandbox, one run at a time."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import anyio
from anyio import to_thread

from brunt.errors import BruntError
from brunt.proof.copy import Copy, Files
from brunt.proof.errors import Unavailable
from brunt.proof.execute import MAX_OUTPUT, Limits, execute
from brunt.proof.folders import remove
from brunt.proof.outcome import Outcome
from brunt.proof.project import Project
from brunt.proof.runners.base import HELPERS, Launch, Places, Runner, Test
from brunt.proof.sandbox import Sandbox, View
from brunt.repo.snapshot import disk_version, read_versions
from brunt.text import decode, one_line

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


@dataclass(frozen=True)
class Isolation:
    sandbox: Sandbox
    limits: Limits


class Rig:
    def __init__(self, project: Project, folder: Path, isolation: Isolation) -> None:
        self.places = Places(folder)
        self._project, self._isolation = project, isolation
        self._copy = Copy(self.places.copy, project.git)
        self._turn = anyio.Lock()
        for each in (self.places.copy, self.places.build, self.places.tools):
            each.mkdir()

    async def run(self, runner: Runner, files: Files, test: Test | None) -> Outcome:
        """One test, or with None the project's own. Raises Unavailable."""
        async with self._turn:
            try:
                launch = await to_thread.run_sync(self._set_up, runner, files, test)
            except (OSError, BruntError) as error:
                raise Unavailable(f"the copy could not be made: {one_line(str(error))}") from None
            ended = await execute(
                self._isolation.sandbox.wrap(launch.command, self._view(launch)),
                cwd=self.places.copy / launch.folder,
                env=self._environment(launch),
                limits=self._isolation.limits,
            )
            if ended.output.startswith(("bwrap: ", "sandbox-exec: ")):
                raise Unavailable(f"the sandbox did not start: {one_line(ended.output)}")
            results, output = runner.read(self._written_results(), ended.output, test)
            tripped = disk_version(self.places.tripwire) is not None
        results = replace(
            results,
            load_error=results.load_error and self._plain(results.load_error),
            failures=tuple(
                replace(each, message=self._plain(each.message), trace=self._plain(each.trace))
                for each in results.failures
            ),
        )
        return Outcome(results, self._plain(output), ended.limit, tripped)

    def _set_up(self, runner: Runner, files: Files, test: Test | None) -> Launch:
        """Nothing that one run writes is there for the next, but for compilers' caches."""
        launch = runner.launch(self.places, files, test)
        self._copy.hold(launch.files)
        (self.places.copy / launch.folder).mkdir(parents=True, exist_ok=True)
        remove(self.places.run)
        for each in (self.places.run, self.places.home, self.places.temporary):
            each.mkdir()
        return launch

    def _view(self, launch: Launch) -> View:
        places, project = self.places, self._project
        return View(
            readable=[*launch.toolchain.readable, HELPERS, places.tools],
            writable=[places.copy, places.build, places.run],
            private=[project.home, project.root, *launch.toolchain.private],
            temporary=places.temporary,
        )

    def _environment(self, launch: Launch) -> dict[str, str]:
        """Made from nothing, so that no credential can be in it."""
        programs = [*map(str, launch.toolchain.program_folders), *_SYSTEM_PATH]
        return {
            "PATH": os.pathsep.join(programs),
            "HOME": str(self.places.home),
            "TMPDIR": str(self.places.temporary),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "CI": "1",
            **launch.env,
        }

    def _written_results(self) -> str:
        """The test could have put a link or a pipe in the file's place."""
        version = disk_version(self.places.results)
        if not version or not version.is_regular:
            return ""
        try:
            return decode(next(read_versions(self._project.git, [version], MAX_OUTPUT)))
        except BruntError:
            return ""

    def _plain(self, text: str) -> str:
        """With paths as the project knows them."""
        copy = self.places.copy
        text = _COLOUR_CODE.sub("", text).replace(f"{copy.as_uri()}/", "").replace(f"{copy}/", "")
        return text.replace(f"{self._project.root}/", "")
