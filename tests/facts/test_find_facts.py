import pytest

from brunt.review.facts import find_facts
from tests.support.changes import load

RATE = "def rate(a):\n    return a\n"
USERS = "CREATE TABLE users (\n  id int,\n  email text\n);\n"
QUERY = 'db.run("SELECT email FROM users")'


def facts_of(repo, base, head):
    return find_facts(load(repo.change(base, head).path))


def lines(facts):
    return [use.file.rows[use.rows[0]].text.strip() for fact in facts for use in fact.uses]


def edited(path, text, old, new, **others):
    """The base and the head. In the name of another file, `__` is a slash and `_` a dot."""
    files = {name.replace("__", "/").replace("_", "."): f"{t}\n" for name, t in others.items()}
    assert old in text
    return {path: text, **files}, {path: text.replace(old, new)}


BREAKS = {
    "jsx": (
        edited(
            "tag.tsx",
            "export function PriceTag() {}\n",
            "PriceTag",
            "Tag",
            u_tsx='import { PriceTag } from "./tag";\nconst a = <PriceTag amount={1} />;',
        ),
        ['import { PriceTag } from "./tag";', "const a = <PriceTag amount={1} />;"],
    ),
    "alias": (
        edited("tax.py", RATE, "rate", "levy", u_py="from tax import rate as r\nr(1)"),
        ["from tax import rate as r", "r(1)"],
    ),
    "value": (
        edited("tax.py", RATE + "map(rate, xs)\n", "def rate", "def levy"),
        ["map(rate, xs)"],
    ),
    "star": (
        edited("tax.py", RATE, "rate", "levy", u_py="import tax\nx = (2\n  * tax.rate(1))"),
        ["* tax.rate(1))"],
    ),
    "barrel": (
        edited(
            "p/tax.ts",
            "export const RATE = 1;\n",
            "RATE",
            "LEVY",
            p__index_ts='export * from "./tax";',
            u_ts='import { RATE } from "./p";',
        ),
        ['import { RATE } from "./p";'],
    ),
    "unexported": (
        edited(
            "tax.js",
            "export const RATE = 1;\nf(RATE);\n",
            "export ",
            "",
            u_js='import { RATE } from "./tax.js";',
        ),
        ['import { RATE } from "./tax.js";'],
    ),
    "handed on": (
        edited(
            "pkg/__init__.py",
            "from .core import pay\nx = 1\n",
            "from .core import pay\n",
            "",
            u_py="from pkg import pay",
        ),
        ["from pkg import pay"],
    ),
    "setting": (
        edited("app/tax.py", RATE, "rate", "levy", c_toml='run = "app.tax:rate"'),
        ['run = "app.tax:rate"'],
    ),
    "orm field": (
        edited(
            "m.py",
            "class User(Model):\n    email = Field()\n",
            "email",
            "mail",
            u_py="from m import User\nUser.objects.filter(email__iexact=a)",
            t_html="{{ user.email }}",
        ),
        ["User.objects.filter(email__iexact=a)", "{{ user.email }}"],
    ),
    "interface field": (
        edited(
            "m.ts",
            "export interface Order {\n  total: number;\n}\n",
            "total",
            "sum",
            u_ts='import { Order } from "./m";\nconst f = (o: Order) => o.total;',
        ),
        ["const f = (o: Order) => o.total;"],
    ),
    "python enum": (
        edited(
            "m.py",
            "class State(Enum):\n    ON = 1\n    OFF = 2\n",
            "    OFF = 2\n",
            "",
            u_py="from m import State\nf(State.OFF)",
        ),
        ["f(State.OFF)"],
    ),
    "rust enum": (
        edited(
            "m.rs",
            "pub enum State {\n  On,\n  Off,\n}\n",
            "  Off,\n",
            "",
            u_rs="fn f() { g(State::Off); }",
        ),
        ["fn f() { g(State::Off); }"],
    ),
    "go field": (
        edited(
            "p/a.go",
            "package p\ntype Job struct {\n  Name string\n}\n",
            "Name",
            "Title",
            p__b_go='package p\nvar j = Job{Name: "a"}',
        ),
        ['var j = Job{Name: "a"}'],
    ),
    "go function": (
        edited(
            "tax/a.go",
            "package tax\nfunc Rate(a int) {}\n",
            "a int",
            "a, b int",
            u_go='package u\nimport "x.org/m/tax"\nfunc f() { tax.Rate(1) }',
        ),
        ["func f() { tax.Rate(1) }"],
    ),
    "java method": (
        edited(
            "Till.java",
            "class Till {\n  void pay() {}\n}\n",
            "pay",
            "charge",
            B_java="class B { void f(Till t) { t.pay(); } }",
        ),
        ["class B { void f(Till t) { t.pay(); } }"],
    ),
    "java call at home": (
        edited(
            "A.java",
            "class A {\n  void pay() {}\n  void f() { pay(); }\n}\n",
            "void pay",
            "void charge",
        ),
        ["void f() { pay(); }"],
    ),
    "swapped parameters": (
        edited(
            "t.js",
            "export function f(a, b) {}\n",
            "a, b",
            "b, a",
            t_test_js='import { f } from "./t";\nf(1, 2);',
        ),
        ["f(1, 2);"],
    ),
    "kotlin function": (
        edited(
            "a/b/Tax.kt",
            "fun rate(a: Int) = a\n",
            "a: Int",
            "a: Int, b: Int",
            c__U_kt="import a.b.rate\nval x = rate(1)",
        ),
        ["val x = rate(1)"],
    ),
    "column": (edited("schema.sql", USERS, "email", "mail", u_py=QUERY), [QUERY]),
    "migration": (
        (
            {"migrations/1.sql": USERS, "u.py": QUERY},
            {"migrations/2.sql": "ALTER TABLE users\n  DROP COLUMN email;\n"},
        ),
        [QUERY],
    ),
    "table": (({"u.py": QUERY}, {"2.sql": "ALTER TABLE users RENAME TO people;\n"}), [QUERY]),
    "cascade": (
        edited(
            "u.py",
            'run("DELETE FROM users")\nx = 1\n',
            'run("DELETE FROM users")\n',
            "",
            s_sql=USERS,
        ),
        ["CREATE TABLE users ("],
    ),
    "deleted file": (
        (
            {"tools/seed.py": "x = 1\n", "Dockerfile": "RUN python tools/seed.py\nRUN seed\n"},
            {"tools/seed.py": None},
        ),
        ["RUN python tools/seed.py"],
    ),
    "renamed file": (
        ({"tax.py": RATE, "u.py": "import tax\n"}, {"tax.py": None, "levy.py": RATE}),
        ["import tax"],
    ),
}


@pytest.mark.parametrize("name", BREAKS)
def test_what_still_relies_on_the_old_code_is_shown(repo, name):
    change, expected = BREAKS[name]
    assert lines(facts_of(repo, *change)) == expected


HARMLESS = {
    "namesakes and prose": edited(
        "tax.py",
        RATE,
        "rate",
        "levy",
        own_py="def rate(): pass\nrate()",
        other_py="from bank import rate\nrate()",
        prose_py='import tax\n# tax.rate()\n"""\ntax.rate()\n"""',
    ),
    "a parameter": edited(
        "tax.py", RATE + "def f(rate):\n    return rate\n", "def rate", "def levy"
    ),
    "still imported": edited(
        "tax.py", RATE, RATE, "from core import rate\n", u_py="from tax import rate"
    ),
    "inherited": edited(
        "a.py",
        "class B:\n  def pay(self): pass\n"
        "class Own(B):\n  x = 1\n  def pay(self): return\nOwn.pay\n",
        "  def pay(self): return\n",
        "",
    ),
    "moved in its package": (
        {"p/a.go": "package p\nfunc pay() {}\nvar x = pay()\n"},
        {"p/a.go": "package p\nvar x = pay()\n", "p/b.go": "package p\nfunc pay() {}\n"},
    ),
    "module to package": (
        {"app/tax.py": RATE, "u.py": 'from app.tax import rate\nf("app.tax.rate")\n'},
        {
            "app/tax.py": None,
            "app/tax/__init__.py": "from .core import rate\n",
            "app/tax/core.py": RATE,
        },
    ),
    "optional parameter": edited(
        "t.ts", "export function f(a: A) {}\nf(1);\n", "a: A", "a: A, b?: B"
    ),
    "the way back": ({"u.py": QUERY}, {"1.up.sql": USERS, "1.down.sql": "DROP TABLE users;\n"}),
    "a submodule": (
        {"p/__init__.py": "x = 1\n", "p/tax.py": RATE},
        {"u.py": "from p import tax\n"},
    ),
    "a star": ({"tax.py": "from core import *\n"}, {"u.py": "from tax import rate\n"}),
    "a decorator": ({"tax.py": f"@inject\n{RATE}"}, {"u.py": "from tax import rate\nrate()\n"}),
    "made by a loop": (
        {"tax.py": "for rate in a:\n    pass\n"},
        {"u.py": "from tax import rate\n"},
    ),
    "a test's table": ({"tests/s.sql": USERS, "u.py": QUERY}, {"tests/s.sql": None}),
    "a second schema": ({"a.sql": USERS, "b.sql": USERS, "u.py": QUERY}, {"a.sql": None}),
    "a file's name": edited(
        "config.py", "import json\nx = 1\n", "import json\n", "", Makefile="cat config.json"
    ),
    "an ignore file": ({"err.log": "x\n", ".gitignore": "/err.log\n"}, {"err.log": None}),
    "a default before": edited("a.js", "function f(a, b = 1, c) {}\n\n", "\n\n", "\nf(1);\n"),
    "a spread": ({"tax.py": RATE}, {"u.py": "from tax import rate\nrate(*a, *b)\n"}),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_gives_no_fact(repo, name):
    assert [fact.statement for fact in facts_of(repo, *HARMLESS[name])] == []


@pytest.mark.parametrize(
    ("new", "suspect"),
    [
        ("def pay(a: int, b=0, c=1)", []),
        ("def pay(x, b=0)", []),
        ("def pay(a, b)", ["pay(1)"]),
        ("def pay(a)", ["pay(1, 2)", "pay(1, b=2)"]),
        ("def pay(a, c=0, b=0)", ["pay(1, 2)"]),
        ("def pay(a, *, b=0)", ["pay(1, 2)"]),
        ("async def pay(a, b=0)", ["pay(1)", "pay(1, 2)", "pay(1, b=2)"]),
    ],
)
def test_only_python_calls_that_may_break_are_shown(repo, new, suspect):
    user = "from lib import pay\npay(1)\npay(1, 2)\npay(1, b=2)"
    change = edited("lib.py", "def pay(a, b=0):\n    pass\n", "def pay(a, b=0)", new, u_py=user)
    assert lines(facts_of(repo, *change)) == suspect


@pytest.mark.parametrize(
    ("path", "callee", "user", "text", "words"),
    [
        ("tax.py", "def rate(a): pass", "u.py", "from tax import rates", "imports `rates`"),
        ("tax.ts", "function rate() {}", "u.ts", 'import { rate } from "./tax";', "imports `rate`"),
        ("tax.py", "def rate(a): pass", "u.py", "from tax import rate as r\nr()", "argument: 'a'"),
        ("tax.py", "def rate(a): pass", "u.py", "import tax\ntax.rate(1, b=2)", "'b'"),
        (
            "tax.ts",
            "export function rate(a, b) {}",
            "u.ts",
            'import { rate } from "./tax";\nrate(1);',
            "1,",
        ),
        ("p/a.go", "func rate(a, b int) {}", "p/b.go", "package p\nvar x = rate(1)", "1,"),
        (
            "tax.rs",
            "pub fn rate(a: u8) {}",
            "u.rs",
            "use crate::tax;\nfn f() { tax::rate(); }",
            "0,",
        ),
    ],
)
def test_new_code_that_does_not_fit_is_shown_with_the_other_side(
    repo, path, callee, user, text, words
):
    [fact] = facts_of(repo, {path: f"{callee}\n"}, {user: f"{text}\n"})
    assert (fact.file.path, fact.row) == (user, text.count("\n"))
    assert words in fact.statement
    assert lines([fact]) == [callee]


def test_real_callers_are_found_among_many_namesakes(repo):
    store = "class Store:\n    def get(self, key):\n        pass\n"
    base, head = edited("store.py", store, "key", "key, tenant")
    base |= {f"a/m{n}.py": "d.get(1)\n" * 50 for n in range(200)}
    base["z.py"] = "from store import Store\ns = Store()\n" + "d.get(1)\n" * 99 + "s.get(2)\n"
    [fact] = facts_of(repo, base, head)
    assert lines([fact]) == ["s.get(2)"]
    assert "sample" in fact.statement


def test_uses_are_read_through_the_reader(repo):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    base, head = edited("tax.py", RATE, "rate", "levy", u_py=f'import tax\ntax.rate("{secret}")')
    [line] = lines(facts_of(repo, base | {".env": "RUN=tax:rate\n"}, head))
    assert line.startswith("tax.rate(")
    assert secret not in line


@pytest.mark.parametrize("name", BREAKS)
def test_a_scan_shows_the_reviewer_what_breaks_without_a_look_up(repo, model, scan, name):
    change, expected = BREAKS[name]
    repo.change(*change)
    assert scan("--lookups", "0").exit_code in (0, 1)
    [prompt] = model.asked("review")
    assert all(line in prompt[prompt.index("\nFACT: ") :] for line in expected)
