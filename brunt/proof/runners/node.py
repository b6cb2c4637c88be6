"""node:test, vitest and jest, with the checkout's node_modules."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from brunt.proof.project import Project
from brunt.proof.results import RunEvent, Unavailable
from brunt.proof.runners import base
from brunt.proof.runners.base import HELPERS, Invocation, Runner, RunPaths, Toolchain, quoted
from brunt.proof.scratch import Files, folders_above
from brunt.repo.languages import extension
from brunt.repo.snapshot import SYMLINK, Version
from brunt.report.proof import ProofTest

_SUFFIX = re.compile(r"[._-](test|spec)\.[cm]?[jt]sx?$")
_TEST_FILE = rf"{_SUFFIX.pattern}|(^|/)((test|__tests__)/.*|test(-.*)?)\.[cm]?[jt]sx?$"
_PROGRAMS = {"vitest": "vitest/vitest.mjs", "jest": "jest/bin/jest.js"}
_CACHES = (".cache", ".vite", ".vite-temp")  # runners write here, so they must not be links
_ASSERTION = re.compile(r"AssertionError|\w*Error: expect[.(]|assert[.(]")
_STACK_FRAME = "\n    at "


class NodeRunner(Runner):
    test_files = rf"^(?!.*node_modules/).*({_TEST_FILE})"

    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path)
        self._package = project.folder_with(path, "package.json") or ""
        self.framework, self.folder = self._choose_framework()

    def test_path(self, stem: str, code: str = "") -> str:
        """Beside the example and named like it, so that the project's patterns match it."""
        like = self.example or self.path
        suffix = found[0] if (found := _SUFFIX.search(like)) else f".test.{extension(like)}"
        return posixpath.join(posixpath.dirname(like), stem + suffix)

    def advice(self) -> str:
        manifest = self.project.text(posixpath.join(self._package, "package.json"))
        system = "ES modules" if re.search(r'"type"\s*:\s*"module"', manifest) else "CommonJS"
        source = self._import_path(self.test_path("test"))
        return f"The code is at {source} from the test. The package's .js files are {system}."

    def import_test(self, test_path: str) -> str:
        source = quoted(self._import_path(test_path))
        if self.framework == "jest":
            return f'test("loads", () => {{ require({source}); }});\n'
        if self.framework == "vitest":
            return f'import {{ test }} from "vitest";\ntest("loads", () => import({source}));\n'
        return f'import("node:test").then(({{ test }}) => test("loads", () => import({source})));\n'

    def invocation(self, paths: RunPaths, files: Files, test: ProofTest | None) -> Invocation:
        chosen = [paths.copy / test.path] if test else []
        return Invocation(
            command=[self.toolchain.program, *self._options(paths.results, bool(test)), *chosen],
            folder=self.folder,
            files={**dict(self._module_links(paths.copy)), **files},
            env={
                "NODE_OPTIONS": f"--require {quoted(HELPERS / 'node_call_marker.cjs')}",
                "BRUNT_MARKER": paths.marker,
            },
        )

    def events(self, written: str, output: str, test: ProofTest | None) -> Iterator[RunEvent]:
        if self.framework == "node:test":
            return super().events(written, output, test)
        try:
            return _JestReport.model_validate_json(written).events()
        except ValidationError:
            return iter([base.load_error(output)])

    def _distance(self, test: str) -> tuple[object, ...]:
        """A file without a test's suffix may be only a helper, so it comes last."""
        return not _SUFFIX.search(test), *super()._distance(test)

    def _choose_framework(self) -> tuple[str, str]:
        """The nearest package that names a framework decides. That may be a workspace's root."""
        for folder in folders_above(self.path):
            manifest = self.project.text(posixpath.join(folder, "package.json"))
            script = re.search(r'"test"\s*:\s*"[^"]*?(vitest|jest|--test)\b', manifest)
            if named := script or re.search(r'"(vitest|jest)"\s*:', manifest):
                return named[1].replace("--test", "node:test"), folder
        return "node:test", self._package

    def _options(self, results: Path, one_file: bool) -> list[str]:
        if self.framework == "node:test":
            reporter = (HELPERS / "node_reporter.mjs").as_uri()
            return [
                *(["--import", "tsx"] if self._installed("tsx/package.json") else []),
                # With --test, a path such as app/[id]/a.test.js would be read as a pattern.
                *([] if one_file else ["--test"]),
                *("--test-reporter=spec", "--test-reporter-destination=stdout"),
                *(f"--test-reporter={reporter}", f"--test-reporter-destination={results}"),
            ]
        program = str(self._installed(_PROGRAMS[self.framework]))
        common = ["--bail=0", f"--outputFile={results}", "--passWithNoTests", "--coverage=false"]
        if self.framework == "vitest":
            return [program, "run", "--reporter=default", "--reporter=json", *common]
        by_path = ["--runTestsByPath"] if one_file else []
        return [program, "--json", "--ci", "--no-watchman", *common, *by_path]

    @cached_property
    def toolchain(self) -> Toolchain:
        program = self._ask_paths(self._on_path("node"), "-p", "process.execPath")[0]
        if self.framework in _PROGRAMS and not self._installed(_PROGRAMS[self.framework]):
            raise Unavailable(f"{self.framework} is not in node_modules; install the dependencies")
        libraries = program.parent.parent / "lib"
        return Toolchain(program, [program, libraries, *self._node_modules.values()])

    @cached_property
    def _node_modules(self) -> dict[str, Path]:
        """The node_modules of each package, by its path in the project."""
        manifests = (p for p in self.project.head if posixpath.basename(p) == "package.json")
        folders = {"", *map(posixpath.dirname, manifests)}
        paths = sorted(posixpath.join(folder, "node_modules") for folder in folders)
        return {path: found.resolve() for path in paths if (found := self.project.installed(path))}

    def _installed(self, name: str) -> Path | None:
        paths = (posixpath.join(folder, "node_modules") for folder in folders_above(self.path))
        places = (self._node_modules[path] / name for path in paths if path in self._node_modules)
        return next(filter(Path.exists, places), None)

    def _module_links(self, copy: Path) -> Iterator[tuple[str, Version]]:
        """A link for each installed package. A workspace's own packages link to the copy."""
        root = self.project.root
        for path, folder in self._node_modules.items():
            unscoped = (each for each in folder.glob("[!@]*") if each.name not in _CACHES)
            for package in (*unscoped, *folder.glob("@*/*")):
                target = Path(os.path.realpath(package))
                inner = target.relative_to(root) if target.is_relative_to(root) else None
                if inner and "node_modules" not in inner.parts:
                    target = copy / inner
                yield f"{path}/{package.relative_to(folder)}", Version(SYMLINK, os.fsencode(target))

    def _import_path(self, test_path: str) -> str:
        relative = posixpath.relpath(f"/{self.path}", f"/{posixpath.dirname(test_path)}")
        return relative if relative.startswith("../") else f"./{relative}"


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

    def events(self) -> Iterator[RunEvent]:
        for file in self.files:
            if file.status == "failed" and not file.tests:
                yield base.load_error(file.message.partition(_STACK_FRAME)[0])
            for test in file.tests:
                name = f"{file.name}: {test.name}"
                if test.status == "passed":
                    yield RunEvent("passed", name)
                for trace in (test.failures or [])[:1]:
                    text = trace.partition(_STACK_FRAME)[0]
                    yield RunEvent(
                        "assertion" if _ASSERTION.match(text) else "error", name, text, trace
                    )
