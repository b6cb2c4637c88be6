"""go test, with the user's module cache."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field

from brunt.proof.project import Project
from brunt.proof.results import RunEvent, Unsupported
from brunt.proof.runners.base import Invocation, Runner, RunPaths, Toolchain, json_lines
from brunt.proof.scratch import Files
from brunt.report.proof import ProofTest
from brunt.text import split_lines

_NOISE = re.compile(r"\s*(=== \w+|--- \w+:|FAIL\b|# |$)")
_OPTIONS = ("-json", "-vet=off", "-count=1", "-buildvcs=false")


class _GoEvent(BaseModel):
    action: str = Field(alias="Action")
    package: str = Field("", alias="Package")
    test: str = Field("", alias="Test")
    output: str = Field("", alias="Output")


class GoRunner(Runner):
    framework, test_files = "go test", r"_test\.go$"

    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path)
        if (folder := project.folder_with(path, "go.mod")) is None:
            raise Unsupported("no go.mod lies above it")
        found = re.search(r"(?m)^package (\w+)", project.text(path))
        self.folder, self._package = folder, found[1] if found else "main"

    def test_path(self, stem: str, code: str = "") -> str:
        return posixpath.join(posixpath.dirname(self.path), f"{stem}_test.go")

    def advice(self) -> str:
        return (
            f"Write it in `package {self._package}`. Other test files share that package, so "
            "begin every name that you declare with TestBrunt or brunt."
        )

    def import_test(self, test_path: str) -> str:
        return f'package {self._package}\nimport "testing"\nfunc TestBrunt(t *testing.T) {{}}\n'

    def invocation(self, paths: RunPaths, files: Files, test: ProofTest | None) -> Invocation:
        folder, chosen = self.folder, ["./..."]
        if test:
            names = "|".join(re.findall(r"(?m)^func (Test\w*)\(", test.code))
            folder, chosen = posixpath.dirname(test.path), [f"-run=^({names})$", "."]
        env = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CC": "cc"}
        caches = {"GOCACHE": paths.build / "go", "GOMODCACHE": self._root_and_modules[1]}
        command = [str(self.toolchain.program), "test", *_OPTIONS, *chosen]
        return Invocation(command, folder, files, {**env, **caches})

    def events(self, written: str, output: str, test: ProofTest | None) -> Iterator[RunEvent]:
        events, text = list(json_lines(output, _GoEvent)), self.readable(output)
        printed = defaultdict(list)
        for event in events:
            printed[event.package, event.test].append(event.output)
            if event.action == "pass" and event.test:
                yield RunEvent("passed", f"{event.package}.{event.test}")
        failed = [(each.package, each.test) for each in events if each.action == "fail"]
        # A failed subtest also fails its parent, and a failed test its package.
        parents = {(package, name.rpartition("/")[0]) for package, name in failed if name}
        # A panic ends the whole program, and may be printed under another test's name.
        panic = re.search(r"(?m)^(panic|fatal error): .*", text)
        for package, name in (each for each in failed if each not in parents):
            own = "".join(printed[package, name])
            if not name:
                yield RunEvent("unloadable", package, _first_words(text))
            elif panic and not re.search(r"(?m)^\s+\S+_test\.go:\d+: ", own):
                yield RunEvent("error", name, panic[0], text)
            else:
                yield RunEvent("assertion", name, _first_words(own), own)
        if not events:
            yield RunEvent("unloadable", message=_first_words(text))

    def readable(self, output: str) -> str:
        # Before 1.24, compiler errors are plain lines among the events.
        plain = [f"{line}\n" for line in split_lines(output) if not line.startswith("{")]
        return "".join([*plain, *(event.output for event in json_lines(output, _GoEvent))])

    @cached_property
    def toolchain(self) -> Toolchain:
        root, modules = self._root_and_modules
        program = root / "bin" / "go"
        if not program.exists():  # conda keeps it outside GOROOT
            program = self._on_path("go").resolve()
        # Debian's GOROOT is made of links, all within /usr. cache/vcs may hold URLs with logins.
        return Toolchain(program, [program, root, modules], hidden=[modules / "cache/vcs"])

    @cached_property
    def _root_and_modules(self) -> list[Path]:
        go = self._on_path("go")
        return self._ask_paths(go, "env", "GOROOT", "GOMODCACHE", GOTOOLCHAIN="local")


def _first_words(text: str) -> str:
    lines = (line.strip() for line in split_lines(text) if not _NOISE.match(line))
    return next(lines, "the test failed")
