"""node:test, vitest and jest, with the checkout's node_modules."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from brunt.proof.copy import Files
from brunt.proof.errors import Unavailable
from brunt.proof.outcome import Failure, Results
from brunt.proof.project import Project, folders_above, with_contents
from brunt.proof.runners.base import (
    HELPERS,
    Launch,
    Places,
    Runner,
    Test,
    Toolchain,
    gist,
    quoted,
    read_events,
)
from brunt.repo.languages import extension
from brunt.repo.snapshot import SYMLINK, Version

_SUFFIX = re.compile(r"[._-](test|spec)\.[cm]?[jt]sx?$")
_TEST_FILE = re.compile(rf"{_SUFFIX.pattern}|(^|/)((test|__tests__)/.*|test(-.*)?)\.[cm]?[jt]sx?$")
_PROGRAMS = {"vitest": "vitest/vitest.mjs", "jest": "jest/bin/jest.js"}
_CACHES = (".cache", ".vite", ".vite-temp")  # runners write here, so they must not be links
_ASSERTION = re.compile(r"AssertionError|\w*Error: expect[.(]|assert[.(]")


class NodeRunner(Runner):
    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path)
        self._package = project.folder_with(path, "package.json") or ""
        self.framework, self.folder = self._choose_framework()
        self._tests = [
            each
            for each in project.head
            if _TEST_FILE.search(each)
            and self.folder in folders_above(each)
            and "node_modules/" not in each
        ]
        named = [each for each in self._tests if _SUFFIX.search(each)]
        self.example = project.nearest(path, named or self._tests)

    def test_path(self, name: str, code: str = "") -> str:
        """Beside the example and named like it, so that the project's patterns take it in."""
        like = self.example or self.path
        suffix = found[0] if (found := _SUFFIX.search(like)) else f".test.{extension(like)}"
        return posixpath.join(posixpath.dirname(like), name + suffix)

    def advice(self) -> str:
        manifest = self.project.text(posixpath.join(self._package, "package.json"))
        system = "ES modules" if re.search(r'"type"\s*:\s*"module"', manifest) else "CommonJS"
        source = self._specifier(self.test_path("test"))
        return f"The code is at {source} from the test. The package's .js files are {system}."

    def loader(self, test_path: str) -> str:
        source = quoted(self._specifier(test_path))
        if self.framework == "jest":
            return f'test("loads", () => {{ require({source}); }});\n'
        if self.framework == "vitest":
            return f'import {{ test }} from "vitest";\ntest("loads", () => import({source}));\n'
        return f'import("node:test").then(({{ test }}) => test("loads", () => import({source})));\n'

    def check(self) -> None:
        super().check()
        if self.framework in _PROGRAMS and not self._installed(_PROGRAMS[self.framework]):
            raise Unavailable(f"{self.framework} is not in node_modules; install the dependencies")

    def launch(self, places: Places, files: Files, test: Test | None) -> Launch:
        if test:
            files = with_contents(files, {test.path: test.code.encode()})
        chosen = [str(places.copy / test.path)] if test else []
        return Launch(
            command=[str(self.toolchain.program), *self._arguments(places, chosen)],
            folder=self.folder,
            files={**dict(self._module_links(places.copy)), **files},
            toolchain=self.toolchain,
            env={
                "NODE_OPTIONS": f"--require {quoted(HELPERS / 'node_tripwire.cjs')}",
                "BRUNT_TRIPWIRE": str(places.tripwire),
            },
        )

    def read(self, written: str, output: str, test: Test | None) -> tuple[Results, str]:
        if self.framework == "node:test":
            return read_events(written, output), output
        try:
            files = _JestReport.model_validate_json(written).files
        except ValidationError:
            return Results(load_error=gist(output)), output
        tests = [(file.name, each) for file in files for each in file.tests]
        broken = [file for file in files if file.status == "failed" and not file.tests]
        traces = [trace for _, each in tests for trace in (each.failures or [])[:1]]
        return Results(
            passed=tuple(f"{file}: {each.name}" for file, each in tests if each.status == "passed"),
            failures=tuple(
                Failure(bool(_ASSERTION.match(trace)), trace.partition("\n    at ")[0], trace)
                for trace in traces
            ),
            load_error=gist(broken[0].message.partition("\n    at ")[0]) if broken else None,
        ), output

    def _choose_framework(self) -> tuple[str, str]:
        """The nearest package that names one decides; in a workspace that may be the root."""
        for folder in folders_above(self.path):
            manifest = self.project.text(posixpath.join(folder, "package.json"))
            script = re.search(r'"test"\s*:\s*"[^"]*?(vitest|jest|--test)\b', manifest)
            if named := script or re.search(r'"(vitest|jest)"\s*:', manifest):
                return named[1].replace("--test", "node:test"), folder
        return "node:test", self._package

    def _arguments(self, places: Places, chosen: list[str]) -> list[str]:
        if self.framework == "node:test":
            reporter = (HELPERS / "node_reporter.mjs").as_uri()
            return [
                *(["--import", "tsx"] if self._installed("tsx/package.json") else []),
                *("--test", "--test-reporter=spec", "--test-reporter-destination=stdout"),
                *(f"--test-reporter={reporter}", f"--test-reporter-destination={places.results}"),
                *chosen,
            ]
        program = self._installed(_PROGRAMS[self.framework])
        common = [f"--outputFile={places.results}", "--passWithNoTests", "--coverage=false"]
        if self.framework == "vitest":
            reporters = ["--reporter=default", "--reporter=json"]
            return [str(program), "run", *reporters, "--bail=0", *common, *chosen]
        only = ["--runTestsByPath", *chosen] if chosen else []
        return [str(program), "--json", "--ci", "--no-watchman", "--bail=0", *common, *only]

    def _find_toolchain(self) -> Toolchain:
        program = Path(self._ask(self._on_path("node"), "-p", "process.execPath")[0])
        libraries = program.parent.parent / "lib"
        return Toolchain(program, [program, libraries, *self._stores.values()], [program.parent])

    @cached_property
    def _stores(self) -> dict[str, Path]:
        """The node_modules of each package, by its path in the project."""
        manifests = (p for p in self.project.head if posixpath.basename(p) == "package.json")
        folders = {"", *map(posixpath.dirname, manifests)}
        paths = sorted(posixpath.join(folder, "node_modules") for folder in folders)
        return {path: found.resolve() for path in paths if (found := self.project.installed(path))}

    def _installed(self, name: str) -> Path | None:
        paths = (posixpath.join(folder, "node_modules") for folder in folders_above(self.path))
        places = (self._stores[path] / name for path in paths if path in self._stores)
        return next(filter(Path.exists, places), None)

    def _module_links(self, copy: Path) -> Iterator[tuple[str, Version]]:
        """A link for each package. One that leads into the checkout leads into the copy."""
        root = self.project.root
        for path, store in self._stores.items():
            for package in _packages(store):
                target = package.resolve()
                inner = target.relative_to(root) if target.is_relative_to(root) else None
                if inner and "node_modules" not in inner.parts:
                    target = copy / inner
                yield f"{path}/{package.relative_to(store)}", Version(SYMLINK, os.fsencode(target))

    def _specifier(self, test_path: str) -> str:
        relative = posixpath.relpath(f"/{self.path}", f"/{posixpath.dirname(test_path)}")
        return relative if relative.startswith("../") else f"./{relative}"


def _packages(store: Path) -> Iterator[Path]:
    for entry in store.iterdir():
        if entry.name.startswith("@") and entry.is_dir():
            yield from entry.iterdir()
        elif entry.name not in _CACHES:
            yield entry


class _JestTest(BaseModel):
    name: str = Field(alias="fullName")
    status: str
    failures: list[str] | None = Field(None, alias="failureMessages")


class _JestFile(BaseModel):
    name: str
    status: str
    message: str = ""
    tests: list[_JestTest] = Field(alias="assertionResults")


class _JestReport(BaseModel):
    """vitest writes the same form."""

    files: list[_JestFile] = Field(alias="testResults")
