"""The rules, as read from `vectors/*/rules.yaml`."""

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
    title: str  # `{message}` stands for ruff's message
    scenario: str
    fix: str
    languages: Sequence[str] = ("python",)
    needs: str = ""  # a regular expression for words without which the rule cannot match
    query: str = ""  # a tree-sitter query; empty for one of ruff's checks
    names: str = ""  # a query whose captures collect names for `#declared?`
    whole_module: bool = False  # the rule does not run on a hunk or a notebook
    # What the matched string must be: anything but a constant, SQL with a variable, or a command
    # with a variable or a request's input.
    text: Literal["variable", "sql", "command"] | None = None
    # The least origin of a value in that string that makes a hit sure. docs/rules.md lists them.
    sure_from: Literal["indirect", "parameter", "request"] = "indirect"
    sure_if: str = ""  # a regular expression that the code of a sure hit must hold
    chosen_by: str = ""  # a regular expression for a condition that makes a hit under it a lead


@cache
def all_rules() -> tuple[Rule, ...]:
    return tuple(
        Rule(id=name, vector=path.parent.name, **fields)
        for path in sorted(data_folder("vectors").glob("*/rules.yaml"))
        for name, fields in load_data(path)["rules"].items()
    )
