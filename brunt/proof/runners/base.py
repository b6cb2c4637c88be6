"""What test runners share. A runner gives a command, and turns what that wrote into RunEvents."""

import json
import posixpath
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from brunt.processes import find_program
from brunt.proof.project import Project
from brunt.proof.results import RunEvent, Unavailable
from brunt.proof.scratch import Files
from brunt.report.proof import ProofTest
from brunt.text import decode, one_line, split_lines

HELPERS = Path(__file__).with_name("helpers")  # programs that run inside the sandbox

Shape = TypeVar("Shape")


class RunPaths:
    """The parts of the scratch folder."""

    def __init__(self, folder: Path) -> None:
        self.copy = folder / "project"
        self.build = folder / "build"  # compilers' caches, kept from run to run
        self.tools = folder / "tools"  # read-only in the sandbox
        self.run = folder / "run"  # emptied before each run
        self.home, self.temporary = self.run / "home", self.run / "tmp"
        self.results, self.marker = self.run / "results", self.run / "reached"


@dataclass(frozen=True)
class Toolchain:
    program: Path  # its folder goes on the tests' PATH
    readable: Sequence[Path]
    hidden: Sequence[Path] = ()


@dataclass(frozen=True)
class Invocation:
    command: Sequence[str | Path]
    folder: str  # in the copy, to run in
    files: Files  # all that the copy must hold
    env: Mapping[str, str | Path]


class Runner(ABC):
    """Runs tests for one source file, in the framework of the package that holds it."""

    framework: str
    folder: str  # the package's root
    test_files: str  # a pattern for paths within the package

    def __init__(self, project: Project, path: str) -> None:
        self.project, self.path = project, path

    @cached_property
    def own_tests(self) -> list[str]:
        prefix, pattern = posixpath.join(self.folder, ""), re.compile(self.test_files)
        inner = (path for path in self.project.head if path.startswith(prefix))
        return [path for path in inner if pattern.search(path.removeprefix(prefix))]

    @cached_property
    def example(self) -> str | None:
        """The project's test that lies closest to the source file and is named most like it."""
        return min(filter(self.project.may_send, self.own_tests), key=self._distance, default=None)

    def _distance(self, test: str) -> tuple[object, ...]:
        stem = posixpath.basename(self.path).partition(".")[0]
        shared = posixpath.commonpath([self.path, test])
        return -len(shared), stem not in posixpath.basename(test), test.count("/"), test

    @cached_property
    @abstractmethod
    def toolchain(self) -> Toolchain:
        """Raises Unavailable."""

    @abstractmethod
    def test_path(self, stem: str, code: str = "") -> str: ...

    @abstractmethod
    def advice(self) -> str:
        """Tells the model how a test imports the code."""

    @abstractmethod
    def import_test(self, test_path: str) -> str:
        """A test that passes if the source file loads."""

    @abstractmethod
    def invocation(self, paths: RunPaths, files: Files, test: ProofTest | None) -> Invocation:
        """Runs `test`, which is among `files`, or with None the package's own tests."""

    def events(self, written: str, output: str, test: ProofTest | None) -> Iterator[RunEvent]:
        """From the results file and the output. By default, the lines that a helper wrote."""
        events = list(json_lines(written, RunEvent))
        for event in events:
            is_unexplained = event.state == "unloadable" and not event.message
            yield load_error(output) if is_unexplained else event
        if RunEvent("end") not in events:
            yield load_error(output)

    def readable(self, output: str) -> str:
        return output

    def _on_path(self, name: str) -> Path:
        if program := find_program(name, self.project.env):
            return Path(program)
        raise Unavailable(f"{name} is not on PATH; install it")

    def _ask_paths(self, program: Path, *arguments: str, **variables: str) -> list[Path]:
        """Asks the user's toolchain where its parts are, outside the reach of project settings."""
        env = {"HOME": str(self.project.home), **self.project.env, **variables}
        try:
            done = subprocess.run(
                [program, *arguments], cwd="/", env=env, input=b"", capture_output=True, timeout=60
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(f"{program} does not start ({type(error).__name__})") from None
        # A wrapper script may print a greeting too.
        paths = [Path(line) for line in split_lines(decode(done.stdout)) if line.startswith("/")]
        if done.returncode or not paths:
            raise Unavailable(f"{program} does not work: {one_line(decode(done.stderr))}")
        return paths


def program_folders(prefix: Path) -> list[Path]:
    """Never the whole prefix: it may be the home folder, or hold a package manager's login."""
    return [prefix / name for name in ("bin", "lib", "lib64")]


def json_lines(text: str, shape: type[Shape]) -> Iterator[Shape]:
    adapter = TypeAdapter(shape)
    for line in split_lines(text):
        with suppress(ValidationError):
            yield adapter.validate_json(line)


def load_error(output: str) -> RunEvent:
    """With the line that best says why nothing ran."""
    lines = [line.strip() for line in split_lines(output) if line.strip()]
    errors = (line for line in lines if "error" in line.partition(" ")[0].lower())
    message = next(errors, lines[-1] if lines else "the runner printed nothing")
    return RunEvent("unloadable", message=message)


def quoted(text: object) -> str:
    """A string literal that Python, JavaScript, Go and Rust all read alike."""
    return json.dumps(str(text), ensure_ascii=False)
