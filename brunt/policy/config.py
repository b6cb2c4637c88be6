"""Reads brunt.config.yaml."""

import re
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from brunt.errors import BruntError
from brunt.policy.settings import CustomVector, Settings, validate
from brunt.user_yaml import read_yaml
from brunt.vectors import builtin_vectors

CONFIG_FILES = ("brunt.config.yaml", "brunt.config.yml")
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Config:
    """What a settings file holds. `values` are the settings that it names, validated."""

    values: dict[str, Any] = field(default_factory=dict)
    custom_vectors: tuple[CustomVector, ...] = ()
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)  # for `brunt bench`


def parse_config(data: bytes, origin: str) -> Config:
    values = _mapping(read_yaml(data, origin, key=_snake_case), origin)
    if values.pop("version", FORMAT_VERSION) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise BruntError(f"{origin}: this brunt reads `version: {FORMAT_VERSION}`. Upgrade brunt.")
    variants = values.pop("variants", {})
    if not isinstance(variants, dict):
        raise BruntError(f"{origin}: 'variants' must map each name to its settings.")
    listed = values.pop("vectors", [])
    listed = listed if isinstance(listed, list) else [listed]
    custom = _custom_vectors([each for each in listed if not isinstance(each, str)], origin)
    if named := [each for each in listed if isinstance(each, str)]:
        values["vectors"] = named + [vector.name for vector in custom]
    settings = _checked(values, origin)
    variants = {str(n): _checked(each, f"{origin}, variant {n}") for n, each in variants.items()}
    return Config(settings, custom, variants)


def parse_ignore(data: bytes, origin: str) -> tuple[str, ...]:
    """The `ignore` setting alone, so that a mistake in another setting cannot switch it off."""
    values = _mapping(read_yaml(data, origin, key=_snake_case), origin)
    return validate(Settings, {"ignore": values.get("ignore", ())}, origin).ignore


def leaves_repository(path: str) -> bool:
    either = PureWindowsPath(path)  # it understands both kinds of separator
    return bool(either.anchor) or ".." in either.parts or path.startswith("~")


def _mapping(value: Any, origin: str) -> dict[str, Any]:
    """A key with no value counts as left out."""
    if not isinstance(value, dict | None):
        raise BruntError(f"{origin} must hold `key: value` lines, with a space after each colon.")
    return {_snake_case(key): each for key, each in (value or {}).items() if each is not None}


def _snake_case(key: Any) -> str:
    """`fail_on`, `fail-on` and `failOn` are one key."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", str(key).strip()).lower()


def _custom_vectors(entries: list[Any], origin: str) -> tuple[CustomVector, ...]:
    vectors = []
    taken = set(builtin_vectors())
    for number, entry in enumerate(entries, 1):
        where = f"{origin}, custom vector {number}"
        vector = validate(CustomVector, _mapping(entry, where), where)
        if vector.name.lower() in taken:
            raise BruntError(f"{where}: the name '{vector.name}' is taken. Choose another.")
        taken.add(vector.name.lower())
        vectors.append(vector)
    return tuple(vectors)


def _checked(given: Any, origin: str) -> dict[str, Any]:
    values = _mapping(given, origin)
    settings = validate(Settings, values, origin)
    for path in (settings.baseline_path, *settings.guidelines):
        if leaves_repository(path):
            raise BruntError(f"{origin}: '{path}' is outside the repository. Name a path in it.")
    return {key: getattr(settings, key) for key in values}
