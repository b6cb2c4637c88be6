"""Vectors say what to look for; kinds are the closed list of bugs that a finding can be."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from brunt.data import data_folder, load_data
from brunt.patterns import matches

Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


def rank(severity: Severity) -> int:
    return SEVERITIES.index(severity)


def reaches(severity: Severity, fail_on: Severity | Literal["never"]) -> bool:
    return fail_on != "never" and rank(severity) >= rank(fail_on)


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    cwe: int | None = None


OTHER = Kind("other", "Other bug")


@dataclass(frozen=True)
class Vector:
    name: str
    description: str
    prompt: str
    kinds: tuple[Kind, ...] = ()
    paths: tuple[str, ...] = ()  # patterns; none means every file

    def covers(self, path: str) -> bool:
        return not self.paths or matches(self.paths, path)


@cache
def builtin_vectors() -> dict[str, Vector]:
    vectors = {}
    for path in sorted(data_folder("vectors").glob("*/vector.yaml")):
        data, name = load_data(path), path.parent.name
        kinds = tuple(Kind(kind, **about) for kind, about in data["kinds"].items())
        vectors[name] = Vector(name, data["description"], data["prompt"].strip(), kinds)
    return vectors


@cache
def all_kinds() -> dict[str, Kind]:
    kinds = [kind for vector in builtin_vectors().values() for kind in vector.kinds]
    return {kind.name: kind for kind in [*kinds, OTHER]}
