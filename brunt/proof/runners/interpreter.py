"""A Python installation, and where it keeps its packages."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from brunt.proof.runners.base import Toolchain, program_parts
from brunt.text import decode

# With -I and -S, no .pth file runs, and so no code of the project.
QUESTION = (
    *("-I", "-S", "-X", "utf8", "-c"),
    "import site, sys; print(sys.executable, sys.base_prefix, site.getusersitepackages(), "
    "*site.getsitepackages([sys.base_prefix]), sep='\\n')",
)


class Interpreter:
    def __init__(self, answer: Sequence[str]) -> None:
        """From the lines that it prints for QUESTION."""
        self.program, self._base, self.user_site, *self._system_sites = map(Path, answer)
        folder = self.program.parent.parent
        self._venv = folder if (folder / "pyvenv.cfg").is_file() else None

    @property
    def has_pytest(self) -> bool:
        return any((folder / "pytest").is_dir() for folder in self.site_folders)

    @property
    def toolchain(self) -> Toolchain:
        program, base = self.program, self._base
        readable = [program, *program_parts(base), base / "Python", base / "Resources"]
        if venv := self._venv:
            readable += [*program_parts(venv), venv / "pyvenv.cfg"]
        return Toolchain(program, [*readable, *self.site_folders], [program.parent])

    @cached_property
    def site_folders(self) -> list[Path]:
        shared = [self.user_site, *self._system_sites]
        if not self._venv:
            return shared
        settings = decode((self._venv / "pyvenv.cfg").read_bytes())
        inherits = re.search(r"include-system-site-packages\s*=\s*true", settings, re.IGNORECASE)
        return [*self._venv.glob("lib/*/site-packages"), *(shared if inherits else [])]
