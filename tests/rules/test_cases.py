"""Every rule against its hits and near misses in cases.yaml."""

from pathlib import Path

import pytest

from brunt.data import load_data
from brunt.repo.rows import ChangedFile, Row
from brunt.rules import check
from brunt.rules.catalog import all_rules
from brunt.vectors import builtin_vectors

CASES = load_data(Path(__file__).with_name("cases.yaml"))
RULES = {rule.id: rule for rule in all_rules()}
IMPORTS = "import asyncio, db, logging, os, pickle, requests, shlex, ssl, subprocess, time, x, yaml"
# For each language: an extension, and the unchanged lines before and after the code.
FRAMES = {
    "python": ("py", IMPORTS, ""),
    "javascript": ("js", "", ""),
    "typescript": ("ts", "", ""),
    "tsx": ("tsx", "", ""),
    "go": ("go", "package main; func f() {", "}"),
    "rust": ("rs", "async fn f() {", "}"),
    "java": ("java", "class A { void f() {", "}}"),
}


def checked(name, side):
    codes, files = [], []
    for language in RULES[name].languages:
        suffix, before, after = FRAMES[language]
        for code in CASES[name][side]:
            lines = [(" ", before), *(("+", line) for line in code.split("\n")), (" ", after)]
            rows = tuple(Row(mark, at, text) for at, (mark, text) in enumerate(lines, 1))
            codes.append(code)
            files.append(ChangedFile(f"a.{suffix}", "modified", rows))
    assert files
    return zip(codes, check(files, builtin_vectors()), strict=True)


@pytest.mark.parametrize("name", RULES)
def test_a_rule_flags_its_hits_on_the_right_line(name):
    for code, result in checked(name, "hits"):
        row = 1 + code[: max(code.find("HIT"), 0)].count("\n")
        assert [(found.source, found.row) for found in result.candidates + result.leads] == [
            (name, row)
        ], code


@pytest.mark.parametrize("name", RULES)
def test_no_rule_flags_a_near_miss(name):
    for code, result in checked(name, "misses"):
        assert ([found.source for found in result.candidates + result.leads], result.failed) == (
            [],
            None,
        ), code


def test_every_rule_has_a_kind_of_its_vector_and_a_line_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()
    for rule in RULES.values():
        assert rule.kind in [kind.name for kind in builtin_vectors()[rule.vector].kinds]
        assert f"`{rule.id.removeprefix('ruff:')}`" in manual
