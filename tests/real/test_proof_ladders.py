"""Every rung, passed and failed, with real test runners in the real sandbox."""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.support.proving import Author, proof_of, state_of
from tests.support.tools import TOOLS, tool

pytestmark = pytest.mark.real


@dataclass
class Language:
    """`total` adds where it multiplied, `first` lost its guard, and `half` is new and wrong."""

    path: str
    base: str
    edits: list[tuple[str, str]]
    new_code: str
    others: dict[str, str]
    frame: str  # of a test file; %s is the test's body
    tests: dict[str, str]
    modules: bool = False
    cases: tuple[str, ...] = field(default=())

    @property
    def head(self):
        text = self.base
        for old, new in self.edits:
            text = text.replace(old, new)
        return text + self.new_code


# What each test must come to: the line that is flagged, the level, and words of the reason.
CASES = {
    "syntax error": ("a + b", 0, "does not load"),
    "missing import": ("a + b", 0, "does not load"),
    "assert false": ("a + b", 1, "hollow"),
    "no assertion": ("a + b", 1, "asserts nothing"),
    "other code": ("a + b", 1, "never calls the flagged code"),
    "passes": ("a + b", 2, "passes on the head"),
    "own error": ("a + b", 2, "neither through an assertion"),
    "fails on both": ("a + b", 3, "on the base too"),
    "other cause": ("a + b", 3, "something else is the cause"),
    "assertion": ("a + b", 4, "passes on the base"),
    "error in the code": ("[0]", 4, "passes on the base"),
    "new code": ("n / 3", 4, "passes with a fix"),
}

PYTEST = Language(
    "src/shop/__init__.py",
    "LEVEL = 1\n\ndef total(a, b):\n    return a * b\n\ndef first(xs):\n    if not xs:\n"
    "        return 0\n    return min(xs)\n\ndef label():\n    return 7\n",
    [
        ("a * b", "a + b"),
        ("    if not xs:\n        return 0\n    return min(xs)", "    return xs[0]"),
        ("= 1", "= 2"),
    ],
    "\ndef half(n):\n    return n / 3\n",
    {
        "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-x'\n",
        "tests/test_shop.py": "import shop\ndef test_label():\n    assert shop.label() == 7\n",
    },
    "import shop\n\ndef test_it():\n    %s\n",
    {
        "syntax error": "assert shop.total(2, 3 ==",
        "missing import": "import nowhere; assert shop.total(2, 3) == 6",
        "assert false": "shop.total(2, 3); assert False",
        "no assertion": "shop.total(2, 3)",
        "other code": "assert shop.label() == 8",
        "passes": "assert shop.total(2, 2) == 4",
        "own error": "assert [shop.total(2, 3)][4] == 6",
        "fails on both": "assert shop.total(2, 3) == 99",
        "other cause": "shop.total(2, 3); assert shop.LEVEL == 1",
        "assertion": "assert shop.total(2, 3) == 6",
        "error in the code": "assert shop.first([]) == 0",
        "new code": "assert shop.half(12) == 6",
    },
)

SCRIPT = (
    "export const LEVEL = 1;\n\nexport const total = (a, b) => a * b;\n\n"
    "export function first(xs) {\n  if (!xs.length) return 0;\n  return xs.at(0).size;\n}\n\n"
    "export function label() {\n  return 7;\n}\n"
)
SCRIPT_EDITS = [
    ("a * b", "a + b"),
    ("  if (!xs.length) return 0;\n", ""),
    (".at(0)", "[0]"),
    ("= 1", "= 2"),
]
SCRIPT_NEW = "\nexport function half(n) {\n  return n / 3;\n}\n"
SCRIPT_TESTS = {
    "syntax error": "assert.equal(shop.total(2, 3",
    "missing import": 'await import("nowhere"); assert.equal(shop.total(2, 3), 6)',
    "assert false": "shop.total(2, 3); assert.ok(false)",
    "no assertion": "shop.total(2, 3)",
    "other code": "assert.equal(shop.label(), 8)",
    "passes": "assert.equal(shop.total(2, 2), 4)",
    "own error": "assert.equal(shop.total(2, 3).no.such, 6)",
    "fails on both": "assert.equal(shop.total(2, 3), 99)",
    "other cause": "shop.total(2, 3); assert.equal(shop.LEVEL, 1)",
    "assertion": "assert.equal(shop.total(2, 3), 6)",
    "error in the code": "assert.equal(shop.first([]), 0)",
    "new code": "assert.equal(shop.half(12), 6)",
}
EXPECTING = {
    name: code.replace("assert.equal(", "expect(").replace("), ", ")).toBe(")
    for name, code in SCRIPT_TESTS.items()
}
FEWER = ("syntax error", "other code", "own error", "assertion", "error in the code")


def script(path, runner, frame, tests, *, is_module=True, **fields):
    manifest = {"type": "module" if is_module else "commonjs", "scripts": {"test": runner}}
    own = frame % tests["passes"].replace("total(2, 2)", "label()").replace("4", "7")
    others = {"package.json": json.dumps(manifest), f"test/shop.test{Path(path).suffix}": own}
    base, new = SCRIPT, SCRIPT_NEW
    if not is_module:
        base = base.replace("export ", "") + "\nmodule.exports = { total, first, label };\n"
        new = ""
    return Language(path, base, SCRIPT_EDITS, new, others, frame, tests, **fields)


NODE = script(
    "src/shop.js",
    "node --test",
    'import test from "node:test";\nimport assert from "node:assert";\n'
    'import * as shop from "../src/shop.js";\ntest("it", async () => { %s; });\n',
    SCRIPT_TESTS,
)
VITEST = script(
    "src/shop.ts",
    "vitest run",
    'import { test, expect } from "vitest";\nimport * as shop from "../src/shop";\n'
    'test("it", async () => { %s; });\n',
    EXPECTING | {"own error": "expect(shop.total(2, 3).no.such).toBe(6)"},
    modules=True,
    cases=FEWER,
)
JEST = script(
    "src/shop.js",
    "jest",
    'const shop = require("../src/shop");\ntest("it", () => { %s; });\n',
    VITEST.tests,
    is_module=False,
    modules=True,
    cases=FEWER,
)

CARGO = Language(
    "src/lib.rs",
    "pub const LEVEL: i32 = 1;\n\npub fn total(a: i32, b: i32) -> i32 {\n    a * b\n}\n\n"
    "fn first(xs: &[i32]) -> i32 {\n    *xs.first().unwrap_or(&0)\n}\n\n"
    "pub fn label() -> i32 {\n    7 + first(&[0])\n}\n".replace("&[0]", "&[0; 1]"),
    [("a * b", "a + b"), ("*xs.first().unwrap_or(&0)", "xs[0]"), ("= 1", "= 2")],
    "\npub fn half(n: i32) -> i32 {\n    n / 3\n}\n",
    {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "tests/own.rs": "#[test]\nfn label() { assert_eq!(shop::label(), 7); }\n",
    },
    "use super::*;\n#[test]\nfn it() { %s; }\n",
    {
        "syntax error": "assert_eq!(total(2, 3",
        "missing import": "use nowhere::x; assert_eq!(total(2, 3), 6)",
        "assert false": "total(2, 3); assert!(false)",
        "no assertion": "total(2, 3)",
        "other code": "assert_eq!(label(), 8)",
        "passes": "assert_eq!(total(2, 2), 4)",
        "own error": "assert_eq!(vec![total(2, 3)][4], 6)",
        "fails on both": "assert_eq!(total(2, 3), 99)",
        "other cause": "total(2, 3); assert_eq!(LEVEL, 1)",
        "assertion": "assert_eq!(total(2, 3), 6)",
        "error in the code": "assert_eq!(first(&[]), 0)",
        "new code": "assert_eq!(half(12), 6)",
    },
)

GO = Language(
    "shop.go",
    "package shop\n\nfunc total(a, b int) int {\n\treturn a * b\n}\n\nfunc first(xs []int) int {\n"
    "\tfor _, x := range xs {\n\t\treturn x\n\t}\n\treturn 0\n}\n\nfunc label() int { return 7 }\n",
    [
        ("a * b", "a + b"),
        ("\tfor _, x := range xs {\n\t\treturn x\n\t}\n\treturn 0", "\treturn xs[0]"),
    ],
    "",
    {
        "go.mod": "module example.com/shop\n\ngo 1.22\n",
        "shop_test.go": 'package shop\nimport "testing"\n'
        "func TestLabel(t *testing.T) { if label() != 7 { t.Fail() } }\n",
    },
    'package shop\n\nimport "testing"\n\nfunc TestBrunt(t *testing.T) {\n\t%s\n}\n',
    {
        "syntax error": "if total(2, 3 {",
        "assert false": 'total(2, 3); t.Fatal("bug")',
        "other code": 'if label() != 8 { t.Fatal("wrong") }',
        "own error": 'if make([]int, 1)[total(2, 3)] != 6 { t.Fatal("wrong") }',
        "assertion": 'if got := total(2, 3); got != 6 { t.Fatalf("got %d", got) }',
        "error in the code": 'if first(nil) != 0 { t.Fatal("wrong") }',
    },
    cases=(*FEWER, "assert false"),
)

LANGUAGES = {"pytest": PYTEST, "node": NODE, "vitest": VITEST, "jest": JEST, "cargo": CARGO}


@pytest.fixture
def author(model, monkeypatch):
    folders = [Path(sys.executable).parent, *os.get_exec_path(), tool("bwrap").parent]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    return Author(model)


def set_up(repo, language):
    base = {language.path: language.base, **language.others}
    repo.change(base, {language.path: language.head})
    if language.modules:
        assert (TOOLS / "proof").exists(), "Install the runners with: .ci/install-proof-tools"
        (repo.path / "node_modules").symlink_to(TOOLS / "proof" / "node_modules")


@pytest.mark.parametrize(
    ("name", "case"),
    [(name, case) for name, each in LANGUAGES.items() for case in each.cases or CASES],
)
def test_a_test_stops_at_its_rung(repo, author, brunt, name, case):
    language, (line, level, words) = LANGUAGES[name], CASES[case]
    set_up(repo, language)
    mend = [(language.path, "n / 3", "n / 2")]
    author.finds(line, language.frame % language.tests[case], patches=[mend])
    before = state_of(repo.path)

    run = brunt(*SCAN, "--only-proven", "--test-repairs", 0)

    proof = proof_of(run)
    assert (proof["level"], words in proof["reason"]) == (level, True), proof["reason"]
    assert proof["status"] == ("proven" if level == 4 else "unproven")
    assert run.exit_code == (1 if level == 4 else 0), run.report["stages"]
    assert state_of(repo.path) == before


SCAN = ("scan", "master..HEAD", "--format", "json", "--no-canary")


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_patch_that_breaks_the_projects_tests_gives_way_to_a_good_one(repo, author, brunt, name):
    language = LANGUAGES[name]
    set_up(repo, language)
    good = [(language.path, "a + b", "a * b")]
    author.finds(
        "a + b",
        language.frame % language.tests["assertion"],
        patches=[[*good, (language.path, " 7", " 8")], good],
    )

    fix = proof_of(brunt(*SCAN, "--fix"))["fix"]

    assert (fix["status"], "1 passing test" in fix["reason"]) == ("applied", True), fix
    assert "breaks 1 of the project's own tests" in author.asked("patch")[1]
    assert (repo.path / language.path).read_text() == language.head.replace("a + b", "a * b")


def test_go_climbs_the_ladder_through_repairs_and_takes_a_fix(repo, author, brunt):
    """In one scan, as each must first compile the standard library."""
    set_up(repo, GO)
    wrong = ["syntax error", "assert false", "other code", "own error"]
    tests = [GO.frame % GO.tests[case] for case in (*wrong, "assertion")]
    author.finds("a + b", *tests, patches=[[("shop.go", "a + b", "a * b")]])
    author.finds("[0]", GO.frame % GO.tests["error in the code"])

    run = brunt(*SCAN, "--fix", "--test-repairs", 4)

    total, first = (each["proof"] for each in run.findings)
    assert (total["level"], total["repairs"], first["level"]) == (4, 4, 4), run.findings
    repairs = [prompt for prompt in author.asked("test") if "turned down" in prompt]
    for case, prompt in zip(wrong, repairs, strict=True):
        assert CASES[case][2] in prompt
    assert (total["fix"]["status"], first["fix"]["status"]) == ("applied", "rejected")
    assert "1 passing test" in total["fix"]["reason"]


def test_a_rust_test_may_use_the_crate_from_outside(repo, author, brunt):
    set_up(repo, CARGO)
    author.finds("a + b", "#[test]\nfn it() { assert_eq!(shop::total(2, 3), 6); }\n")

    proof = proof_of(brunt(*SCAN, "--verify"))

    assert (proof["level"], Path(proof["test"]["path"]).parent) == (4, Path("tests")), proof
