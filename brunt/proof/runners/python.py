"""pytest and unittest, with the project's own interpreter."""

import os
import posixpath
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from brunt.processes import find_program
from brunt.proof.copy import Files
from brunt.proof.errors import Unavailable
from brunt.proof.outcome import Results
from brunt.proof.project import Project, folders_above, with_contents
from brunt.proof.runners.base import (
    HELPERS,
    Launch,
    Places,
    Runner,
    Test,
    Toolchain,
    quoted,
    read_events,
)
from brunt.proof.runners.interpreter import QUESTION, Interpreter
from brunt.text import decode, split_lines

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
_TEST_MODULE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_BUILT = r".*\.so|_?version\.py"


class PythonRunner(Runner):
    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path)
        self.folder = project.folder_with(path, *_MANIFESTS) or ""
        self._tests = [
            each
            for each in project.head
            if _TEST_MODULE.search(each) and self.folder in folders_above(each)
        ]
        self.example = project.nearest(path, self._tests)
        self.framework = "pytest" if self._uses_pytest() else "unittest"

    def test_path(self, name: str, code: str = "") -> str:
        folder = posixpath.dirname(self.example) if self.example else self.folder
        return posixpath.join(folder, f"test_{name}.py")

    def advice(self) -> str:
        return f"Import the code as the project's own tests would; likely `{self._module}`."

    def loader(self, test_path: str) -> str:
        return (
            "import importlib, unittest\n"
            "class TestLoads(unittest.TestCase):\n"
            f"    def test_loads(self): importlib.import_module({quoted(self._module)})\n"
        )

    def launch(self, places: Places, files: Files, test: Test | None) -> Launch:
        toolchain = self.toolchain
        if test:
            files = with_contents(files, {test.path: test.code.encode()})
        chosen = [test.path] if test else self._tests if self.framework == "unittest" else []
        search = [*self._redirect_editables(places), *(places.copy / each for each in self._roots)]
        return Launch(
            command=[
                *map(str, (toolchain.program, HELPERS / "run_python_tests.py", self.framework)),
                *(str(places.copy / path) for path in chosen),
            ],
            folder=self.folder,
            files={**self._built, **files},
            toolchain=toolchain,
            env={
                "PYTHONPATH": os.pathsep.join(map(str, dict.fromkeys(search))),
                "PYTHONUSERBASE": str(self._python.user_site.parents[2]),
                "PYTHONDONTWRITEBYTECODE": "1",
                "PYTHONHASHSEED": "0",
                "BRUNT_RESULTS": str(places.results),
                "BRUNT_CHECKOUT": str(self.project.root),
            },
        )

    def read(self, written: str, output: str, test: Test | None) -> tuple[Results, str]:
        return read_events(written, output), output

    def _uses_pytest(self) -> bool:
        names = (*_MANIFESTS, "requirements.txt", "requirements-dev.txt")
        configured = "pytest" in self.project.text(*(posixpath.join(self.folder, n) for n in names))
        marker = self.project.folder_with(self.example or self.path, "conftest.py", "pytest.ini")
        if configured or marker is not None:
            return True
        if self.example:
            code = self.project.text(self.example)
            return "pytest" in code or "TestCase" not in code
        try:
            return self._usual_python.has_pytest
        except Unavailable:
            return False

    def _find_toolchain(self) -> Toolchain:
        return self._python.toolchain

    @cached_property
    def _python(self) -> Interpreter:
        usual = self._usual_python
        if self.framework != "pytest" or usual.has_pytest:
            return usual
        # A virtualenv holds the project's dependencies, so no other Python can take its place.
        if not self._venv_program:
            pytest = find_program("pytest", self.project.env)
            beside = [Path(pytest).resolve().with_name("python3")] if pytest else []
            for program in (*beside, Path(sys.executable)):
                with suppress(Unavailable):
                    if (other := Interpreter(self._ask(program, *QUESTION))).has_pytest:
                        return other
        raise Unavailable(
            f"pytest is not installed for {usual.program}; "
            "activate the project's virtualenv, or install pytest there"
        )

    @cached_property
    def _usual_python(self) -> Interpreter:
        on_path = (find_program(name, self.project.env) for name in ("python3", "python"))
        program = self._venv_program or Path(next(filter(None, on_path), sys.executable))
        return Interpreter(self._ask(program, *QUESTION))

    @cached_property
    def _venv_program(self) -> Path | None:
        env = self.project.env
        local = (
            self.project.installed(posixpath.join(folder, name))
            for folder in folders_above(self.path)
            for name in (".venv", "venv", "env")
        )
        active = Path(env["VIRTUAL_ENV"]) if env.get("VIRTUAL_ENV") else None
        programs = (venv / "bin" / "python" for venv in (active, *local) if venv)
        return next(filter(Path.exists, programs), None)

    def _redirect_editables(self, places: Places) -> Iterator[Path]:
        """Search paths that make an editable install of the checkout import from the copy.

        A .pth file either lists folders, or imports a finder module that names them. A finder is
        shadowed by a twin that names the copy's folders.
        """
        twins = places.tools / "finders"
        twins.mkdir(exist_ok=True)
        yield twins
        listed = self.project.env.get("PYTHONPATH", "").split(os.pathsep)
        folders = self._python.site_folders
        for file in sorted(each for folder in folders for each in folder.glob("*.pth")):
            for line in split_lines(decode(file.read_bytes())):
                if imported := re.match(r"import (\w+)", line):
                    self._shadow(file.with_name(f"{imported[1]}.py"), twins, places.copy)
                elif line.startswith("/"):
                    listed.append(line)
        root = self.project.root
        for folder in ((root / each).resolve() for each in listed if each):
            if folder.is_relative_to(root):
                yield places.copy / folder.relative_to(root)

    def _shadow(self, finder: Path, twins: Path, copy: Path) -> None:
        if finder.is_file():
            code = finder.read_bytes()
            checkout = re.escape(os.fsencode(self.project.root)) + rb"""(?=[/'"])"""
            moved = re.sub(checkout, lambda _: os.fsencode(copy), code)
            if moved != code:
                (twins / finder.name).write_bytes(moved)

    @cached_property
    def _roots(self) -> list[str]:
        """Ahead of site-packages, so that an installed release does not stand in for the copy."""
        layouts = (posixpath.join(self.folder, name) for name in ("src", "lib", "python"))
        above = set(folders_above(self.path))
        head = self.project.head
        return [*(f for f in layouts if f in above and f"{f}/__init__.py" not in head), self.folder]

    @property
    def _module(self) -> str:
        inner = posixpath.relpath(self.path, self._roots[0] or ".")
        return inner.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    @cached_property
    def _built(self) -> Files:
        """Compiled modules and version files, which git does not hold."""
        inits = (path for path in self.project.head if path.endswith("/__init__.py"))
        return self.project.ignored_files(map(posixpath.dirname, inits), _BUILT)
