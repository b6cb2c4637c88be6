"""The templates that ship in `canaries/`, and a team's own."""

from collections.abc import Collection, Mapping
from functools import cache
from types import MappingProxyType

from brunt.canary.team import read_templates
from brunt.canary.templates import Template
from brunt.data import data_folder, load_data


class Library:
    def __init__(self, own: tuple[Template, ...] = ()) -> None:
        self.own = own

    def templates(self, language: str) -> tuple[Template, ...]:
        return (*_builtin(language), *(one for one in self.own if one.language == language))


def load_library(
    extra: Mapping[str, str] = MappingProxyType({}), known_vectors: Collection[str] | None = None
) -> Library:
    """`extra` maps a path to its YAML text. With `known_vectors`, a misspelt vector is an error."""
    files = (read_templates(path, extra[path], known_vectors) for path in sorted(extra))
    return Library(tuple(template for file in files for template in file))


@cache
def _builtin(language: str) -> tuple[Template, ...]:
    entries = load_data(data_folder("canaries") / f"{language}.yaml")["canaries"]
    return tuple(
        Template(**entry | {"language": language, "imports": tuple(entry.get("imports", ()))})
        for entry in entries
    )
