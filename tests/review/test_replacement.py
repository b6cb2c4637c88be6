import pytest

from brunt.review.replacement import usable_replacement
from tests.support.repo import changed_file

PYTHON = "def f(a):\n    if a:\n        a = 1\n        a = 2\n    return a\n"
TABS = PYTHON.replace("    ", "\t")
SCRIPT = "function f(a) {\n  if (a) {\n    a = 1;\n  }\n}\n"


@pytest.mark.parametrize(
    ("path", "text", "code", "offered"),
    [
        ("a.py", PYTHON, "        a = 3", "        a = 3"),
        ("a.py", PYTHON, "a = 3", "        a = 3"),
        ("a.py", TABS, "a = 3", "\t\ta = 3"),
        ("a.py", TABS, "        a = 3", None),
        ("a.py", TABS, "if a:\n    a = 3", None),
        ("a.py", PYTHON, "    a = 3", None),
        ("a.py", PYTHON, "        a = (3", None),
        ("a.py", PYTHON, "        if a:", None),
        ("a.py", PYTHON, "        break", None),
        ("a.py", PYTHON, "```python\n        a = 3\n```", None),
        ("a.py", PYTHON, "3+|        a = 3", None),
        ("a.js", SCRIPT, "    a = a\n      || 3;", "    a = a\n      || 3;"),
        ("a.js", SCRIPT, "    if (a) { a = 3;", None),
        ("a.js", SCRIPT, "    a = g(3;", None),
        ("a.js", f"{SCRIPT}@@@\n", "    a = 3;", "    a = 3;"),
        ("a.json", '{\n  "a": 1,\n  "b": 2,\n  "c": 3\n}\n', '  "b": 3', None),
        ("a.yml", "a:\n  b: 1\n  c: 2\n", "  c: [3", None),
        ("a.yml", "a:\n  b: 1\n  c: 2\n", "  c: !Ref d", "  c: !Ref d"),
    ],
)
def test_code_is_offered_only_if_the_file_still_parses(path, text, code, offered):
    assert usable_replacement(code, changed_file(path, text), 2, 2) == offered
