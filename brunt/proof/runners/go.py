"""go test, with the user's module cache."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field

from brunt.proof.copy import Files
from brunt.proof.errors import Unsupported
from brunt.proof.outcome import Failure, Results
from brunt.proof.project import Project, with_contents
from brunt.proof.runners.base import Launch, Places, Runner, Test, Toolchain, json_lines
from brunt.text import split_lines

_NOISE = re.compile(r"\s*(=== \w+|--- \w+:|FAIL\b|# |$)")


class GoRunner(Runner):
    framework = "go test"

    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path)
        folder = project.folder_with(path, "go.mod")
        if folder is None:
            raise Unsupported("no go.mod lies above it")
        self.folder = folder
        self.example = project.nearest(path, (p for p in project.head if p.endswith("_test.go")))

    def test_path(self, name: str, code: str = "") -> str:
        return posixpath.join(posixpath.dirname(self.path), f"{name}_test.go")

    def advice(self) -> str:
        return (
            f"Write it in `package {self._package}`. Other test files share that package, so "
            "begin every name that you declare with TestBrunt or brunt."
        )

    def loader(self, test_path: str) -> str:
        return f'package {self._package}\nimport "testing"\nfunc TestBrunt(t *testing.T) {{}}\n'

    def launch(self, places: Places, files: Files, test: Test | None) -> Launch:
        folder, chosen = self.folder, ["./..."]
        if test:
            files = with_contents(files, {test.path: test.code.encode()})
            names = "|".join(re.findall(r"^func (Test\w*)\(", test.code, re.MULTILINE))
            folder, chosen = posixpath.dirname(test.path), [f"-run=^({names})$", "."]
        go = str(self.toolchain.program)
        return Launch(
            command=[go, "test", "-json", "-vet=off", "-count=1", "-buildvcs=false", *chosen],
            folder=folder,
            files=files,
            toolchain=self.toolchain,
            env={
                "GOCACHE": str(places.build / "go"),
                "GOMODCACHE": self._where[1],
                "GOPROXY": "off",
                "GOTOOLCHAIN": "local",
                "CC": "cc",
            },
        )

    def read(self, written: str, output: str, test: Test | None) -> tuple[Results, str]:
        events = list(json_lines(output, _Event))
        printed = defaultdict(list)
        for event in events:
            printed[event.package, event.test].append(event.output)
        # Before 1.24, compiler errors are plain lines among the events.
        plain = [f"{line}\n" for line in split_lines(output) if not line.startswith("{")]
        text = "".join([*plain, *(event.output for event in events)])
        failed = [(each.package, each.test) for each in events if each.action == "fail"]
        tests = [(package, name) for package, name in failed if name]
        failures = (_failure("".join(printed[each]), text) for each in _innermost(tests))
        unexplained = {package for package, _ in failed} - {package for package, _ in tests}
        return Results(
            passed=tuple(f"{e.package}.{e.test}" for e in events if e.action == "pass" and e.test),
            failures=tuple(failures),
            load_error=_first_words(text) if unexplained or not events else None,
        ), text

    def _find_toolchain(self) -> Toolchain:
        root, modules = map(Path, self._where)
        program = root / "bin" / "go"
        if not program.exists():  # conda keeps it outside GOROOT
            program = self._on_path("go").resolve()
        # Debian's GOROOT is made of links, all within /usr. cache/vcs may hold URLs with logins.
        return Toolchain(program, [program, root, modules], [root / "bin"], [modules / "cache/vcs"])

    @cached_property
    def _where(self) -> list[str]:
        return self._ask(self._on_path("go"), "env", "GOROOT", "GOMODCACHE", GOTOOLCHAIN="local")

    @property
    def _package(self) -> str:
        found = re.search(r"^package (\w+)", self.project.text(self.path), re.MULTILINE)
        return found[1] if found else "main"


class _Event(BaseModel):
    action: str = Field(alias="Action")
    package: str = Field("", alias="Package")
    test: str = Field("", alias="Test")
    output: str = Field("", alias="Output")


def _innermost(tests: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A test fails with its subtests."""
    parents = {(package, name.rpartition("/")[0]) for package, name in tests}
    return [each for each in tests if each not in parents]


def _failure(own: str, everything: str) -> Failure:
    """A panic ends the whole program, and may be printed under another test's name."""
    panic = re.search(r"^(panic|fatal error): .*", everything, re.MULTILINE)
    if panic and not re.search(r"^\s+\S+_test\.go:\d+: ", own, re.MULTILINE):
        return Failure(False, panic[0], everything)
    return Failure(True, _first_words(own), own)


def _first_words(text: str) -> str:
    lines = (line.strip() for line in split_lines(text) if not _NOISE.match(line))
    return next(lines, "the test failed")
