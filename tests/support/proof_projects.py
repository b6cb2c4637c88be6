"""One small project for each test runner, with tests that stop at each level."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.support.tools import TOOLS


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
    cases: tuple[str, ...] = ()

    @property
    def head(self):
        text = self.base
        for old, new in self.edits:
            text = text.replace(old, new)
        return text + self.new_code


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
    "pub fn label() -> i32 {\n    7 + first(&[0; 1])\n}\n",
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


def set_up(repo, language):
    base = {language.path: language.base, **language.others}
    repo.change(base, {language.path: language.head})
    if language.modules:
        assert (TOOLS / "proof").exists(), "Install the runners with: .ci/install-proof-tools"
        (repo.path / "node_modules").symlink_to(TOOLS / "proof" / "node_modules")
