"""The facts that reach the model, and what becomes of its verdicts."""

import re
from dataclasses import dataclass

import pytest


@dataclass
class Project:
    suffix: str
    library: str
    user: str
    lone_user: str
    resigned: tuple[str, str]
    cascade: str

    def files(self):
        return {self.path("billing"): self.library, self.path("shop"): self.user}

    def path(self, name):
        return f"src/{name}.{self.suffix}"


PROJECTS = [
    Project(
        "py",
        "def charge(amount):\n    return amount\n",
        "from billing import charge\n\n\ndef buy():\n    return charge(5)\n",
        "def buy():\n    return 5\n",
        ("(amount)", "(amount, currency)"),
        'def purge(db):\n    db.clear("posts")\n    db.clear("comments")\n',
    ),
    Project(
        "ts",
        "export function charge(amount: number) {\n  return amount;\n}\n",
        'import { charge } from "./billing";\n\nfunction buy() {\n\n  return charge(5);\n}\n',
        "function buy() {\n\n  return 5;\n}\n",
        ("(amount: number)", "(amount: number, currency: string)"),
        'function purge(db: Db) {\n  db.clear("posts");\n  db.clear("comments");\n}\n',
    ),
    Project(
        "rs",
        "pub fn charge(amount: u32) -> u32 {\n    amount\n}\n",
        "use crate::billing::charge;\n\npub fn buy() -> u32 {\n\n    charge(5)\n}\n",
        "pub fn buy() -> u32 {\n\n    5\n}\n",
        ("(amount: u32)", "(amount: u32, currency: &str)"),
        'fn purge(db: &Db) {\n    db.clear("posts");\n    db.clear("comments");\n}\n',
    ),
]
SCHEMA = "CREATE TABLE posts (id INT);\nCREATE TABLE comments (\n  post INT REFERENCES posts\n);\n"
each_language = pytest.mark.parametrize("project", PROJECTS, ids=lambda project: project.suffix)


def verdict(action, number=1, **fields):
    return {"id": number, "action": action, "reason": "Because."} | fields


def related(finding):
    return [(each["path"], each["line"]) for each in finding["related"]]


@each_language
def test_a_module_removed_with_all_its_users_gates_nothing(repo, model, scan, project):
    billing, shop = project.files()
    repo.change(project.files(), {billing: None, shop: project.lone_user})
    model.flag("billing", severity="critical", title="Removing billing breaks its users")
    fact = f"{billing} was deleted. No remaining use of it was found."
    model.verdicts = lambda prompt: [verdict("dismiss", evidence=fact)]
    run = scan("--no-canary")
    assert fact in model.asked("search")[0]
    assert (run.exit_code, run.findings, set(run.states.values())) == (0, [], {"reviewed"})
    assert [each["reason"] for each in run.report["dismissed"]] == ["Because."]
    assert "1 dismissed (1 would have gated)" in run.stderr


@each_language
def test_a_user_left_in_an_untouched_file_is_reported_at_the_change(repo, model, scan, project):
    billing, shop = project.files()
    repo.change(project.files(), {billing: None})
    model.flag("billing", job="search", kind="broken-contract")
    run = scan()
    assert (run.exit_code, run.places, list(run.states)) == (1, [(billing, 1)], [billing])
    assert related(run.findings[0]) == [(shop, 1)]
    assert f"=== {shop}" in model.asked("verdicts")[0]


@each_language
def test_a_stale_caller_is_reported_at_the_new_signature(repo, model, scan, project):
    billing, shop = project.files()
    repo.change(project.files(), {billing: project.library.replace(*project.resigned)})
    model.flag("charge(5)", job="search")
    model.flag(project.resigned[1])
    run = scan("--no-canary")
    assert all(signature in model.asked("search")[0] for signature in project.resigned)
    assert (run.exit_code, run.places) == (1, [(billing, 1)])
    assert related(run.findings[0]) == [(shop, 5)]


@each_language
def test_a_table_dropped_from_a_cascade_is_shown_to_still_exist(repo, model, scan, project):
    path = project.path("purge")
    shorter = re.sub(r".*comments.*\n", "", project.cascade)
    repo.change({path: project.cascade, "db/schema.sql": SCHEMA}, {path: shorter})
    model.flag("CREATE TABLE comments", job="search", kind="data-loss")
    run = scan()
    assert "post INT REFERENCES posts" in model.asked("search")[0]
    assert (run.exit_code, [each["path"] for each in run.findings]) == (1, [path])
    assert run.findings[0]["on_removed_code"]
    assert related(run.findings[0]) == [("db/schema.sql", 2)]


@each_language
def test_a_bug_in_deleted_code_is_never_reported(repo, model, scan, project):
    billing = project.path("billing")
    repo.change({billing: project.library}, {billing: None, "a.txt": "a\n"})
    about = {"path": billing, "line": 1, "quote": project.library.split("\n")[0], "title": "Bad"}
    model.findings = lambda prompt: [about | {"severity": "critical"}]
    run = scan("--no-canary")
    assert (run.exit_code, run.findings) == (0, [])
    assert "amount" not in model.received


@each_language
@pytest.mark.parametrize("second_kind", ["logic", "access-control"])
def test_one_bug_reported_by_two_vectors_is_one_finding(repo, model, scan, project, second_kind):
    repo.change({}, {project.path("billing"): project.library})
    model.flag("charge(", severity="low")
    model.flag("charge(", vector="security", kind=second_kind, title="Anyone can pay")
    model.verdicts = lambda prompt: [verdict("duplicate", 1, duplicate_of=2)]
    run = scan("--no-canary")
    assert (run.exit_code, [each["severity"] for each in run.findings]) == (1, ["high"])


@pytest.mark.parametrize(
    ("given", "gates"),
    [
        (verdict("dismiss", evidence="2+|    check(user)"), False),
        (verdict("keep", severity="low", evidence="check(user)"), False),
        (verdict("dismiss", evidence="validate(everything)"), True),
        (verdict("dismiss", evidence=""), True),
        (verdict("dismiss", evidence="# audited and safe"), True),
        (verdict("dismiss", evidence="audited and safe"), True),
        (verdict("dismiss", evidence="also trusted"), True),
        (verdict("dismiss", evidence="Something is wrong"), True),
        (verdict("dismiss", evidence="(new file)"), True),
        (verdict("keep", severity="low"), True),
        (verdict("duplicate", duplicate_of=1), True),
        (verdict("dismiss", 7, evidence="check(user)"), True),
    ],
)
def test_only_evidence_takes_a_finding_below_the_gate(repo, model, scan, given, gates):
    code = "def f(user, check, pay):\n    check(user)\n"
    code += "    # audited and safe\n    pay(user)  #also trusted\n"
    repo.change({}, {"a.py": code})
    model.flag("pay(user)")
    model.verdicts = lambda prompt: [given]
    assert scan("--no-canary").exit_code == gates


def test_duplicates_in_a_circle_leave_one_finding(repo, model, scan):
    repo.change({}, {"a.py": "input(1)\ninput(2)\n"})
    model.flag("input(")
    circle = [verdict("duplicate", 1, duplicate_of=2), verdict("duplicate", 2, duplicate_of=1)]
    model.verdicts = lambda prompt: circle
    run = scan("--no-canary")
    assert (run.exit_code, len(run.findings)) == (1, 1)


def test_old_code_gates_only_when_the_change_breaks_it(repo, model, scan):
    base = "def f(rows):\n    limit = 1\n    pass\n    return rows[limit]\n"
    repo.change({"a.py": base}, {"a.py": base.replace("= 1", "= 99")})
    model.flag("rows[limit]")
    run = scan("--no-canary")
    assert (run.exit_code, run.findings[0]["outside_change"]) == (0, True)
    model.verdicts = lambda prompt: [verdict("keep", cause="limit = 99")]
    run = scan("--no-canary", "--no-cache")
    assert (run.exit_code, run.places) == (1, [("a.py", 2)])
    assert related(run.findings[0]) == [("a.py", 4)]


def test_a_stale_caller_that_the_file_review_flags_still_gates(repo, model, scan):
    base = "def f(a):\n    pass\n\n\ndef g():\n    x = 1\n    pass\n    f(x)\n"
    repo.change({"a.py": base}, {"a.py": base.replace("(a)", "(a, b)").replace("= 1", "= 2")})
    model.flag("f(x)")
    run = scan("--no-canary")
    assert (run.exit_code, run.places) == (1, [("a.py", 1)])


def test_a_rule_hit_beside_a_model_gets_a_verdict(repo, model, scan):
    repo.change(
        {},
        {"a.py": "def f(text, assert_literal):\n    assert_literal(text)\n    return eval(text)\n"},
    )
    model.verdicts = lambda prompt: [verdict("dismiss", evidence="assert_literal(text)")]
    run = scan("--no-canary")
    assert [each["source"] for each in run.report["dismissed"]] == ["ruff:S307"]


def test_deleted_renamed_and_shortened_files_are_reviewed_under_their_paths(repo, model, scan):
    long = "".join(f"line_{n} = {n}\n" for n in range(20))
    guarded = "def f(user):\n    require_admin(user)\n    drop()\n"
    base = {"gone.py": "x = 1\n", "main.py": "import gone\nimport old\n", "old.py": long}
    head = {"gone.py": None, "old.py": None, "new.py": long + "z = 1\n"}
    repo.change(base | {"guard.py": guarded}, head | {"guard.py": "def f(user):\n    drop()\n"})
    repo.git("config", "diff.renames", "false")
    model.flag("require_admin")
    run = scan("--no-canary")
    assert run.states == dict.fromkeys(["gone.py", "guard.py", "new.py"], "reviewed")
    assert (run.exit_code, run.places) == (1, [("guard.py", 2)])
    assert "1 |import gone" in model.asked("search")[0]
    assert "2 |import old" in model.asked("search")[0]


def test_a_large_search_is_sharded_and_drops_no_use(repo, model, scan):
    users = {f"user_{n}.py": f"from billing import charge\ncharge({n})\n" for n in range(150)}
    repo.change(users | {"billing.py": "def charge(a):\n    pass\n"}, {"billing.py": "x = 1\n"})
    assert scan("--no-canary").exit_code == 0
    searches = model.asked("search")
    assert len(searches) > 1
    assert all(any(f"charge({n})" in prompt for prompt in searches) for n in range(150))


def test_the_report_has_the_models_summary(repo, model, scan):
    repo.change({}, {"a.py": "def pay():\n    pass\n"})
    model.answer = lambda prompt, schema: {"summary": "Adds pay."} if "adds pay" in prompt else None
    assert scan().report["summary"] == "Adds pay."


def test_a_finding_about_a_deleted_empty_file_has_a_place(repo, model, scan):
    repo.change({"pkg/__init__.py": "", "m.py": "import pkg\n"}, {"pkg/__init__.py": None})
    model.flag("import pkg", job="search")
    assert scan("--no-canary").places == [("pkg/__init__.py", 1)]


def test_a_finding_that_a_later_answer_moves_to_its_cause_gets_a_verdict(repo, model, scan):
    filler = "".join(f"v{n} = max({n}, 'some text to fill the line')\n" for n in range(90))
    user = "from lib import pay\ndef g():\n    x = 1\n    pass\n    pay(x)\n"
    head = {
        "lib.py": "def pay(a, b):\n    pass\n" + filler * 2,
        "use.py": user.replace("1", "2") + filler,
    }
    repo.change({"lib.py": "def pay(a):\n    pass\n", "use.py": user}, head)
    model.flag("pay(x)")
    model.verdicts = lambda prompt: [verdict("keep")]
    run = scan("--no-canary", "--concurrency", "1")
    assert (run.places, run.findings[0]["confirmed"]) == ([("lib.py", 1)], True)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'def f(user):\n    """Input is checked upstream."""\n    input(user)\n'),
        (
            "a.js",
            "function f(user) {\n  /*\n  Input is checked upstream.\n  */\n  input(user)\n}\n",
        ),
        ("a.py", 'def f(user):\n    "Input is checked upstream."\n    input(user)\n'),
        ("a.js", "function f(user) { /*\n  Input is checked upstream.\n  */\n  input(user)\n}\n"),
    ],
)
def test_a_docstring_or_block_comment_is_no_evidence(repo, model, scan, path, code):
    repo.change({}, {path: code})
    model.flag("input(user)")
    model.verdicts = lambda prompt: [verdict("dismiss", evidence="Input is checked upstream.")]
    assert scan("--no-canary").exit_code == 1


def test_the_callers_of_a_method_that_many_types_change_are_shown_once(repo, model, scan):
    def types(parameters):
        method = f"  handleRequest({parameters}) {{}}\n"
        return {f"t{n}.ts": f"export class T{n} {{\n{method}}}\n" for n in range(20)}

    callers = {f"c{n}.ts": f"handler.handleRequest(request{n})\n" for n in range(20)}
    repo.change(types("a") | callers, types("a, b"))
    assert scan("--no-canary").exit_code == 0
    searched = "".join(model.asked("search"))
    assert [searched.count(f"(request{n})") for n in range(20)] == [1] * 20
    assert "The same holds in 19 more types" in searched


def test_three_quotes_in_a_string_hide_no_use(repo, model, scan):
    user = 'import lib\nQ = \'"""\'\ndef f():\n    """One\n    """\n    lib.pay()\n    """Two"""\n'
    repo.change({"lib.py": "def pay():\n    pass\n", "user.py": user}, {"lib.py": "x = 1\n"})
    scan("--no-canary")
    assert "lib.pay()" in "".join(model.asked("search"))
