"""pytest and unittest, with the project's own interpreter."""

import os
import posixpath
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from brunt.processes import find_program
from brunt.proof.project import Project
from brunt.proof.results import Unavailable
from brunt.proof.runners import base
from brunt.proof.runners.base import HELPERS, Invocation, Runner, RunPaths, Toolchain, quoted
from brunt.proof.scratch import Files, folders_above
from brunt.report.proof import ProofTest
from brunt.text import decode, split_lines

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
_PRINT_PATHS = (
    "import site, sys; print(sys.executable, sys.base_prefix, site.getuserbase(), "
    "site.getusersitepackages(), *site.getsitepackages([sys.base_prefix]), sep='\\n')"
)


@dataclass(frozen=True)
class _Interpreter:
    toolchain: Toolchain
    user_base: Path
    site_folders: list[Path]

    @property
    def has_pytest(self) -> bool:
        return any((folder / "pytest").is_dir() for folder in self.site_folders)


class PythonRunner(Runner):
    test_files = r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$"

    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path)
        self.folder = project.folder_with(path, *_MANIFESTS) or ""
        self.framework = "pytest" if self._uses_pytest() else "unittest"
        layouts = {posixpath.join(self.folder, name) for name in ("src", "lib", "python")}
        sources = layouts.intersection(folders_above(path))
        # These go ahead of site-packages, so that an installed release does not replace the copy.
        self._roots = [*(f for f in sources if f"{f}/__init__.py" not in project.head), self.folder]
        inner = posixpath.relpath(path, self._roots[0] or ".")
        self._module = inner.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    def test_path(self, stem: str, code: str = "") -> str:
        folder = posixpath.dirname(self.example) if self.example else self.folder
        return posixpath.join(folder, f"test_{stem}.py")

    def advice(self) -> str:
        return f"Import the code as the project's own tests would; likely `{self._module}`."

    def import_test(self, test_path: str) -> str:
        return (
            "import importlib, unittest\n"
            "class TestLoads(unittest.TestCase):\n"
            f"    def test_loads(self): importlib.import_module({quoted(self._module)})\n"
        )

    def invocation(self, paths: RunPaths, files: Files, test: ProofTest | None) -> Invocation:
        chosen = [test.path] if test else self.own_tests if self.framework == "unittest" else []
        search = [*self._editable_paths(paths), *(paths.copy / each for each in self._roots)]
        helper = (self.toolchain.program, HELPERS / "run_python_tests.py", self.framework)
        return Invocation(
            command=[*helper, *(paths.copy / path for path in chosen)],
            folder=self.folder,
            files={**self._built_files, **files},
            env={
                "PYTHONPATH": os.pathsep.join(map(str, dict.fromkeys(search))),
                "PYTHONUSERBASE": self._python.user_base,
                "PYTHONDONTWRITEBYTECODE": "1",
                "PYTHONHASHSEED": "0",
                "BRUNT_RESULTS": paths.results,
                "BRUNT_CHECKOUT": self.project.root,
            },
        )

    def _uses_pytest(self) -> bool:
        names = (*_MANIFESTS, "requirements.txt", "requirements-dev.txt")
        configured = "pytest" in self.project.text(*(posixpath.join(self.folder, n) for n in names))
        marker = self.project.folder_with(self.example or self.path, "conftest.py", "pytest.ini")
        if configured or marker is not None:
            return True
        if self.example:
            code = self.project.text(self.example)
            return "pytest" in code or "TestCase" not in code
        with suppress(Unavailable):
            return self._default_python.has_pytest
        return False

    @cached_property
    def toolchain(self) -> Toolchain:
        return self._python.toolchain

    @cached_property
    def _python(self) -> _Interpreter:
        if self.framework != "pytest" or self._default_python.has_pytest:
            return self._default_python
        # A virtualenv holds the project's dependencies, so no other Python can take its place.
        if not self._venv_program:
            pytest = find_program("pytest", self.project.env)
            beside = [Path(pytest).resolve().with_name("python3")] if pytest else []
            for program in (*beside, Path(sys.executable)):
                with suppress(Unavailable):
                    if (other := self._inspect(program)).has_pytest:
                        return other
        raise Unavailable(
            f"pytest is not installed for {self._default_python.toolchain.program}; "
            "activate the project's virtualenv, or install pytest there"
        )

    @cached_property
    def _default_python(self) -> _Interpreter:
        on_path = (find_program(name, self.project.env) for name in ("python3", "python"))
        return self._inspect(
            self._venv_program or Path(next(filter(None, on_path), sys.executable))
        )

    @cached_property
    def _venv_program(self) -> Path | None:
        local = (
            self.project.installed(posixpath.join(folder, name))
            for folder in folders_above(self.path)
            for name in (".venv", "venv", "env")
        )
        venvs = filter(None, (self.project.env.get("VIRTUAL_ENV"), *local))
        return next(filter(Path.exists, (Path(venv, "bin", "python") for venv in venvs)), None)

    def _inspect(self, python: Path) -> _Interpreter:
        # With -I and -S no .pth file runs, and so no code of the project.
        answer = self._ask_paths(python, "-I", "-S", "-X", "utf8", "-c", _PRINT_PATHS)
        program, prefix, user_base, *sites = answer
        readable = [program, *base.program_folders(prefix), prefix / "Python", prefix / "Resources"]
        venv = program.parent.parent
        if (settings := venv / "pyvenv.cfg").is_file():
            readable += [*base.program_folders(venv), settings]
            inherits = re.search(rb"(?i)system-site-packages\s*=\s*true", settings.read_bytes())
            sites = [*venv.glob("lib/*/site-packages"), *(sites if inherits else [])]
        return _Interpreter(Toolchain(program, [*readable, *sites]), user_base, sites)

    def _editable_paths(self, paths: RunPaths) -> Iterator[Path]:
        """Search paths that make an editable install of the checkout import from the copy.

        A .pth file either lists folders, or imports a finder module that names them. A finder is
        overridden by a duplicate that names the copy's folders.
        """
        root = self.project.root
        checkout = re.compile(re.escape(os.fsencode(root)) + rb"""(?=[/'"])""")
        listed = self.project.env.get("PYTHONPATH", "").split(os.pathsep)
        yield paths.tools
        for file in sorted(f for folder in self._python.site_folders for f in folder.glob("*.pth")):
            for line in split_lines(decode(file.read_bytes())):
                imported = re.match(r"import (\w+)", line)
                if imported and (finder := file.with_name(f"{imported[1]}.py")).is_file():
                    parts = checkout.split(finder.read_bytes())
                    if len(parts) > 1:
                        (paths.tools / finder.name).write_bytes(os.fsencode(paths.copy).join(parts))
                elif line.startswith("/"):
                    listed.append(line)
        for folder in ((root / each).resolve() for each in listed if each):
            if folder.is_relative_to(root):
                yield paths.copy / folder.relative_to(root)

    @cached_property
    def _built_files(self) -> Files:
        """Compiled modules and version files, which git does not hold."""
        inits = (path for path in self.project.head if path.endswith("/__init__.py"))
        return self.project.ignored_files(map(posixpath.dirname, inits), r".*\.so|_?version\.py")
