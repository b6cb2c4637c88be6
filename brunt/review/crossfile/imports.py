"""The names that a file has without defining them."""

import re
from functools import cached_property

from brunt.repo.languages import family
from brunt.repo.rows import ChangedFile

_PYTHON = re.compile(r"^[ \t]*from (?P<module>\S+) import (?P<names>\([^)]*\)|.*)", re.MULTILINE)
_SCRIPT = re.compile(
    r"\b(?:import|export|const|let|var) (?:type )?(?P<names>(?:\w+, )?\{[^{}]*\}|\w+)"
    r"""(?: from | = require\()["'](?P<module>[^"'\n]+)"""
)
_ASSIGNED = re.compile(r"^(?:(?:const|let|var) |(?=\w+(?:: [^=\n]+)? = ))(\w+)", re.MULTILINE)
_EXPORT = re.compile(
    r"^(?:(?:export|pub use) [^;=(]*|module\.exports = \{[^}]*|exports\.\w+)", re.M
)
_STAR = re.compile(r"^from \S*?(\w*) import \*", re.MULTILINE)
_MEMBER = re.compile(r"^[ \t]+(?:self\.|this\.)?(\w+)(?:: [^=\n]+)? = ", re.MULTILINE)
_PATTERNS = {"python": _PYTHON, "javascript": _SCRIPT}


def imported_names(language: str | None, text: str) -> dict[str, str]:
    """Each imported name, with the last word of its module: "" for the importer's own package."""
    pattern = _PATTERNS.get(language or "")
    found: dict[str, str] = {}
    for statement in pattern.finditer(text) if pattern else ():
        module = re.sub(r"(/index)?\.[cm]?[jt]sx?$|/index$", "", statement["module"])
        last = re.split(r"[./]", module)[-1]
        names = re.findall(r"\w+", re.sub(r"(#|//).*", "", statement["names"]))
        found |= {name: last for name in names if name not in ("as", "type")}
    return found


def offered_names(language: str | None, text: str) -> set[str]:
    """What others can import from a module: in Python, all that it imports itself."""
    if language == "python":
        return set(imported_names(language, text))
    return set(re.findall(r"\w+", "\n".join(_EXPORT.findall(text))))


class Bindings:
    """Names that a file still provides, though not by a definition: imported or assigned."""

    def __init__(self, file: ChangedFile) -> None:
        self._file = file

    def holds(self, name: str, *, member: bool = False) -> bool:
        return name in (self._members if member else self._top_level)

    @cached_property
    def _top_level(self) -> set[str]:
        file, text = self._file, self._file.head_text
        names = offered_names(family(file.path), text) | set(_ASSIGNED.findall(text))
        if starred := set(_STAR.findall(text)):
            before = imported_names("python", file.base_text)
            names |= {name for name, module in before.items() if module in starred}
        return names

    @cached_property
    def _members(self) -> set[str]:
        rows = self._file.rows
        added = "\n".join(
            rows[index].text for index in self._file.changed if rows[index].mark == "+"
        )
        return set(_MEMBER.findall(added))
