"""The templates that ship in `canaries/`, and a team's own.

A team's are checked strictly, because a broken canary would fail a good reviewer.
"""

import re
from collections.abc import Collection, Mapping
from functools import cache
from types import MappingProxyType
from typing import Any

from brunt.canary.languages import LANGUAGES, template_language
from brunt.canary.templates import Template, sample
from brunt.data import data_folder, load_data
from brunt.errors import BruntError
from brunt.repo.trees import find_error, parse
from brunt.text import one_line, split_lines
from brunt.user_yaml import read_yaml
from brunt.vectors import OTHER, all_kinds

MAX_CHARACTERS = 200_000
MAX_LINES = 40
_REQUIRED = ("name", "vector", "bug", "twin")
_OPTIONAL = ("kind", "imports")


class Library:
    def __init__(self, own: tuple[Template, ...] = ()) -> None:
        self.own = own

    def templates(self, language: str) -> tuple[Template, ...]:
        return (*_builtin(language), *(one for one in self.own if one.language == language))


def load_library(
    extra: Mapping[str, str] = MappingProxyType({}), known_vectors: Collection[str] | None = None
) -> Library:
    """`extra` maps a path to its YAML text. With `known_vectors`, a misspelt vector is an error."""
    own = []
    for path in sorted(extra):
        language, entries = _read_file(one_line(path), extra[path])
        for number, entry in enumerate(entries, 1):
            place = f"{one_line(path)}, canary {number}"
            own.append(_read_entry(place, entry, language, known_vectors))
    return Library(tuple(own))


@cache
def _builtin(language: str) -> tuple[Template, ...]:
    entries = load_data(data_folder("canaries") / f"{language}.yaml")["canaries"]
    return tuple(
        Template(**entry | {"language": language, "imports": tuple(entry.get("imports", ()))})
        for entry in entries
    )


def _read_file(place: str, text: str) -> tuple[str, list[Any]]:
    if len(text) > MAX_CHARACTERS:
        raise BruntError(f"{place} has over {MAX_CHARACTERS:,} characters. Split it into files.")
    data = read_yaml(text, place, as_text=True)
    _check_keys(place, data, ("language", "canaries"), ())
    language = template_language(_text(place, data, "language").strip().lower())
    if language is None:
        raise BruntError(
            f"{place}: canaries cannot be planted in '{one_line(data['language'])}'. "
            f"Set `language` to one of {', '.join(LANGUAGES)}."
        )
    if not isinstance(data["canaries"], list):
        raise BruntError(f"{place}: `canaries` is not a list. Start each canary with `- name:`.")
    return language, data["canaries"]


def _read_entry(
    place: str, entry: Any, language: str, known_vectors: Collection[str] | None
) -> Template:
    _check_keys(place, entry, _REQUIRED, _OPTIONAL)
    entry = {"kind": OTHER.name, "imports": [], **entry}
    name, vector, kind = (one_line(_text(place, entry, key)) for key in ("name", "vector", "kind"))
    for key, value, known in (("vector", vector, known_vectors), ("kind", kind, all_kinds())):
        if known is not None and value not in known:
            raise BruntError(
                f"{place}: there is no {key} '{value}'. Use one of {', '.join(known)}."
            )
    bug, twin = (_function(place, entry, key, language) for key in ("bug", "twin"))
    if bug == twin:
        raise BruntError(f"{place}: `bug` and `twin` are the same. Fix the bug in `twin`.")
    shape, example = LANGUAGES[language].import_shape, LANGUAGES[language].import_example
    imports = entry["imports"]
    if not isinstance(imports, list) or not all(
        isinstance(path, str) and re.fullmatch(shape, path) for path in imports
    ):
        raise BruntError(f"{place}: `imports` is malformed. Give a list of names like {example}.")
    return Template(name, language, vector, kind, bug, twin, tuple(imports))


def _check_keys(place: str, data: Any, required: tuple[str, ...], extra: tuple[str, ...]) -> None:
    if not isinstance(data, dict):
        raise BruntError(f"{place} is not a mapping. Give it the keys {', '.join(required)}.")
    for key in data:
        if key not in required + extra:
            allowed = ", ".join(required + extra)
            raise BruntError(f"{place}: unknown key `{one_line(key)}`. Use only {allowed}.")
    for key in required:
        if key not in data:
            raise BruntError(f"{place}: `{key}` is missing. Add it.")


def _text(place: str, data: dict[str, Any], key: str) -> str:
    value = data[key]
    if not isinstance(value, str) or not value.strip():
        raise BruntError(f"{place}: `{key}` is empty or not text. Give it a text value.")
    return value


def _function(place: str, entry: dict[str, Any], key: str, language: str) -> str:
    lines = [line.rstrip() for line in split_lines(_text(place, entry, key).strip())]
    if len(lines) > MAX_LINES:
        raise BruntError(f"{place}: `{key}` has over {MAX_LINES} lines. Shorten it.")
    code = "".join(line + "\n" for line in lines)
    root = parse(language, sample(code))
    if error := find_error(language, root):
        raise BruntError(
            f"{place}: line {error.start_point.row + 1} of `{key}` is not valid {language}. "
            f"Correct it, and write the code as a block after `{key}: |`."
        )
    # C# wraps whatever stands outside a class.
    nodes = [n.children[0] if n.type == "global_statement" else n for n in root.named_children]
    if [node.type for node in nodes] != [LANGUAGES[language].function_kind]:
        raise BruntError(
            f"{place}: `{key}` is not a single function. Give one plain declaration, with no "
            "decorator or `export`, and list what it needs under `imports`."
        )
    return code
