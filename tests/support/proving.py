"""Scripts a model's tests and patches. They are run for real; they say nothing about any model."""

import os
from pathlib import Path
from textwrap import dedent

BASE = """\
VERSION = 1


def total(prices, count):
    return sum(prices) * count


def first(prices):
    return next(iter(prices), None)


def label(name):
    return name.title()
"""
HEAD = (
    BASE.replace("sum(prices) * count", "sum(prices) + count")
    .replace("next(iter(prices), None)", "prices[0]")
    .replace("VERSION = 1", "VERSION = 2")
)
NEW_CODE = "\n\ndef half(price):\n    return price // 3\n"
OWN_TEST = """\
import unittest

import shop


class TestShop(unittest.TestCase):
    def test_label(self):
        self.assertEqual(shop.label("a"), "A")
"""
MEND_TOTAL = ("shop.py", "sum(prices) + count", "sum(prices) * count")
MEND_FIRST = ("shop.py", "return prices[0]", "return prices[0] if prices else None")


def unit_test(body, imports="import shop"):
    lines = dedent(body).strip().replace("\n", "\n        ")
    return (
        f"import unittest\n{imports}\n\nclass TestIt(unittest.TestCase):\n"
        f"    def test_it(self):\n        {lines}\n"
    )


TOTAL_TEST = unit_test("self.assertEqual(shop.total([2, 3], 2), 10)")
FIRST_TEST = unit_test("self.assertIsNone(shop.first([]))")


def shop(repo, base=None, head=None):
    """A unittest project whose change breaks `total` and `first`."""
    files = {"shop.py": BASE, "tests/test_shop.py": OWN_TEST, **(base or {})}
    return repo.change(files, {"shop.py": HEAD, **(head or {})})


class Author:
    """Answers the requests for tests and patches. The last answer of a script is repeated."""

    def __init__(self, model):
        self.model, self._scripts = model, {}
        review = model.answer
        model.answer = lambda prompt, schema: self._answer(prompt, schema) or review(prompt, schema)

    def finds(self, line, *tests, patches=((),), **fields):
        """Flags the line. A patch is a list of (path, search, replace)."""
        title = f"Bug number {len(self._scripts)}"
        self.model.flag(line, title=title, **fields)
        self._scripts[title] = {"code": list(tests), "edits": list(patches)}

    def asked(self, what):
        opening = {"test": "You write one test", "patch": "You fix one bug"}[what]
        return [prompt for prompt in self.model.prompts if opening in prompt[:100]]

    def _answer(self, prompt, schema):
        field = next(iter(schema["properties"]))
        if field not in ("code", "edits"):
            return None
        script = next(each for title, each in self._scripts.items() if title in prompt)[field]
        answer = script.pop(0) if len(script) > 1 else script[0]
        if field == "edits":
            answer = [dict(zip(("path", "search", "replace"), e, strict=True)) for e in answer]
        return {field: answer}


def proof_of(run):
    (finding,) = run.findings
    return finding["proof"]


def state_of(folder):
    """Every name, mode and byte under a folder, .git included."""
    state = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            is_file = path.is_file() and not path.is_symlink()
            state[path] = path.lstat().st_mode, path.read_bytes() if is_file else None
    return state
