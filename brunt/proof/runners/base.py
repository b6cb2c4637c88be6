"""What every test runner takes and gives."""

import json
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from brunt.processes import find_program
from brunt.proof.copy import Files
from brunt.proof.errors import Unavailable
from brunt.proof.outcome import Failure, Results
from brunt.proof.project import Project
from brunt.text import decode, one_line, split_lines

HELPERS = Path(__file__).with_name("helpers")  # programs that run inside the sandbox

Shape = TypeVar("Shape", bound=BaseModel)


class Places:
    """The scratch folder's parts."""

    def __init__(self, folder: Path) -> None:
        self.copy = folder / "project"
        self.build = folder / "build"  # compilers' caches, kept from run to run
        self.tools = folder / "tools"  # read-only in the sandbox
        self.run = folder / "run"  # emptied before each run
        self.home, self.temporary = self.run / "home", self.run / "tmp"
        self.results, self.tripwire = self.run / "results", self.run / "reached"


@dataclass(frozen=True)
class Test:
    path: str
    code: str


@dataclass(frozen=True)
class Toolchain:
    program: Path
    readable: Sequence[Path]
    program_folders: Sequence[Path]
    private: Sequence[Path] = ()


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    folder: str  # of the copy, to run in
    files: Files  # all that the copy must hold
    toolchain: Toolchain
    env: Mapping[str, str] = field(default_factory=dict)


class Runner(ABC):
    """Runs tests for one source file, in the framework of the package that holds it."""

    framework: str
    folder: str  # the package's root
    example: str | None  # one of the project's own tests

    def __init__(self, project: Project, path: str) -> None:
        self.project, self.path = project, path

    @cached_property
    def toolchain(self) -> Toolchain:
        """Raises Unavailable."""
        return self._find_toolchain()

    def check(self) -> None:
        """Raises Unavailable if no test could run, before any is paid for."""
        _ = self.toolchain

    @abstractmethod
    def _find_toolchain(self) -> Toolchain: ...

    @abstractmethod
    def test_path(self, name: str, code: str = "") -> str: ...

    @abstractmethod
    def advice(self) -> str:
        """For the model: how a test gets at the code."""

    @abstractmethod
    def loader(self, test_path: str) -> str:
        """A test that passes if the source file loads."""

    @abstractmethod
    def launch(self, places: Places, files: Files, test: Test | None) -> Launch: ...

    @abstractmethod
    def read(self, written: str, output: str, test: Test | None) -> tuple[Results, str]:
        """From the results file and the output: the results, and the output for a reader."""

    def _on_path(self, name: str) -> Path:
        if program := find_program(name, self.project.env):
            return Path(program)
        raise Unavailable(f"{name} is not on PATH; install it")

    def _ask(self, program: Path, *arguments: str, **variables: str) -> list[str]:
        """A question to the user's own toolchain, asked where no project can change the answer."""
        try:
            done = subprocess.run(
                [program, *arguments],
                cwd="/",
                env={**self.project.env, **variables},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(f"{program} does not start ({type(error).__name__})") from None
        if done.returncode or not done.stdout:
            raise Unavailable(f"{program} does not work: {one_line(decode(done.stderr))}")
        return split_lines(decode(done.stdout))


def program_parts(prefix: Path) -> list[Path]:
    """Never the whole prefix: it may be the home folder, or hold a package manager's login."""
    return [prefix / name for name in ("bin", "lib", "lib64")]


class _Event(BaseModel):
    """A line that one of brunt's helpers wrote."""

    state: str  # passed, assertion, error or unloadable
    name: str = ""
    message: str = ""
    trace: str = ""


def read_events(written: str, output: str) -> Results:
    events = list(json_lines(written, _Event))
    broken = [each.message or gist(output) for each in events if each.state == "unloadable"]
    if not any(each.state == "end" for each in events):
        broken.append(gist(output))
    return Results(
        passed=tuple(each.name for each in events if each.state == "passed"),
        failures=tuple(
            Failure(each.state == "assertion", each.message, each.trace)
            for each in events
            if each.state in ("assertion", "error")
        ),
        load_error=next(iter(broken), None),
    )


def json_lines(text: str, shape: type[Shape]) -> Iterator[Shape]:
    for line in split_lines(text):
        with suppress(ValidationError):
            yield shape.model_validate_json(line)


def gist(output: str) -> str:
    """The line that best says why nothing ran."""
    lines = [line.strip() for line in split_lines(output) if line.strip()]
    errors = (line for line in lines if "error" in line.partition(" ")[0].lower())
    return next(errors, lines[-1] if lines else "the runner printed nothing")


def quoted(text: object) -> str:
    """A string literal that Python, JavaScript, Go and Rust all read alike."""
    return json.dumps(str(text), ensure_ascii=False)
