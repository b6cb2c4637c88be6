import pytest

from brunt.review.crossfile.facts import find_facts
from tests.support.changes import load


def uses(repo, base, head):
    facts = find_facts(load(repo.change(base, head).path))
    return sorted({use.location.text for fact in facts for use in fact.uses})


@pytest.mark.parametrize(
    ("new", "suspect"),
    [
        ("def pay(a: int, b=0, c=1)", []),
        ("def pay(a, b)", ["pay(1)"]),
        ("def pay(a)", ["pay(1, 2)", "pay(1, b=2)"]),
        ("def pay(a, c=0, b=0)", ["pay(1, 2)"]),
        ("def pay(a, *, b=0)", ["pay(1, 2)"]),
        ("async def pay(a, b=0)", ["pay(1)", "pay(1, 2)", "pay(1, b=2)"]),
    ],
)
def test_only_python_calls_that_may_break_are_shown(repo, new, suspect):
    user = "from lib import pay\npay(1)\npay(1, 2)\npay(1, b=2)\n"
    base = {"lib.py": "def pay(a, b=0):\n    pass\n", "user.py": user}
    assert uses(repo, base, {"lib.py": f"{new}:\n    pass\n"}) == suspect


def test_namesakes_comments_and_docstrings_are_no_uses(repo):
    base = {
        "app/lib.py": "def digest():\n    pass\n",
        "app/own.py": "def digest():\n    pass\ndigest('own')\n",
        "app/other.py": "from hashlib import digest\ndigest('other')\n",
        "app/prose.py": 'import lib\n# digest()\n"""\ndigest()\n"""\n',
        "app/real.py": "import lib\nlib.digest('real')\n",
    }
    assert uses(repo, base, {"app/lib.py": "x = 1\n"}) == ["lib.digest('real')"]


def test_a_name_that_its_module_still_provides_is_not_removed(repo):
    base = {"lib.py": "def pay():\n    pass\n", "user.py": "from lib import pay\n"}
    assert uses(repo, base, {"lib.py": "from core import pay\n"}) == []


@pytest.mark.parametrize(
    ("path", "before", "user", "line"),
    [
        ("lib.py", "LIMIT = 1\n", "u.py", "from lib import LIMIT"),
        ("pkg/__init__.py", "from .core import pay\n", "u.py", "from pkg import pay"),
        ("lib.js", "export const pay = () => 1;\n", "u.ts", 'import { pay } from "./lib";'),
        ("p/a.go", "package p\nfunc pay() {}\n", "p/b.go", "var x = pay()"),
        ("A.java", "class A {\n  void pay() {}\n}\n", "B.java", "class B { { a.pay(); } }"),
    ],
)
def test_uses_of_a_removed_name_are_found(repo, path, before, user, line):
    after = "class A {\n}\n" if path == "A.java" else "\n"
    assert uses(repo, {path: before, user: line + "\n"}, {path: after}) == [line]


def test_a_new_kind_of_result_is_shown_with_its_callers(repo):
    base = {"lib.py": "def find(a):\n    raise KeyError\n", "u.py": "import lib\nlib.find(1).x\n"}
    assert uses(repo, base, {"lib.py": "def find(a):\n    return None\n"}) == ["lib.find(1).x"]


def test_settings_that_name_a_deleted_file_use_it(repo):
    base = {"tools/seed.py": "x = 1\n", "Dockerfile": "RUN python tools/seed.py\nRUN seed\n"}
    assert uses(repo, base, {"tools/seed.py": None}) == ["RUN python tools/seed.py"]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "index.js",
            'import { pay } from "./a";\npay(1);\n',
            'import { pay } from "./a";\npay(2);\n',
        ),
        ("index.js", 'import { pay } from "./a";\npay(1);\n', "run();\n"),
        ("pkg/__init__.py", "from .core import pay\n", "from .core import *\n"),
        ("a.js", "var Native = load();\n", "var Native;\n"),
        (
            "a.py",
            "class Own:\n    def pay(self):\n        pass\n",
            "class Base:\n    def pay(self):\n        pass\nclass Own(Base):\n    pass\n",
        ),
    ],
)
def test_no_fact_says_that_a_name_was_removed_when_none_was(repo, path, before, after):
    facts = find_facts(load(repo.change({path: before}, {path: after}).path))
    assert [fact.subject.statement for fact in facts] == []


def test_the_names_of_a_deleted_script_are_used_only_by_those_who_import_them(repo):
    base = {
        "dist/lib.js": "export function i() {}\nexport function pay() {}\n",
        "dist/other.js": "// lib\nfor (let i = 0; i < 3; i++) {}\n",
        "dist/user.js": 'import { pay } from ".";\n',
    }
    assert uses(repo, base, {"dist/lib.js": None}) == ['import { pay } from ".";']
