"""The rules, as read from `vectors/*/rules.yaml`. docs/rules.md explains the fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from brunt.data import data_folder, load_data
from brunt.vectors import Severity


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    vector: str
    kind: str
    severity: Severity
    title: str
    scenario: str
    fix: str
    languages: Sequence[str] = ("python",)
    text: Literal["variable", "sql", "command"] | None = None
    sure_from: Literal["indirect", "parameter", "request"] = "indirect"
    sure_if: str = ""
    chosen_by: str = ""
    whole_module: bool = False
    needs: str = ""
    names: str = ""
    query: str = ""  # empty for one of ruff's checks


@cache
def all_rules() -> tuple[Rule, ...]:
    return tuple(
        Rule(id=name, vector=path.parent.name, **fields)
        for path in sorted(data_folder("vectors").glob("*/rules.yaml"))
        for name, fields in load_data(path)["rules"].items()
    )
