"""What becomes of the summary pass's verdicts."""

import re

import pytest

CODE = (
    "def f(user, check, pay):\n    check(user)\n    # audited and safe\n"
    "    pay(user)  #also trusted\n    return\n"
)


def verdict(action, number=1, **fields):
    return {"id": number, "action": action, "reason": "Because."} | fields


def related(finding):
    return [(each["path"], each["line"]) for each in finding["related"]]


def numbers(prompt, title):
    """The ids of the findings with this title, and those of the others."""
    listed = re.findall(r"^FINDING (\d+):.*\n> (.*)", prompt, re.MULTILINE)
    return [[int(n) for n, each in listed if (each == title) == same] for same in (True, False)]


@pytest.mark.parametrize(
    ("given", "gates"),
    [
        (verdict("dismiss", evidence="2+|    check(user)"), False),
        (verdict("keep", severity="low", evidence="check(user)"), False),
        *[
            (verdict("dismiss", evidence=evidence), True)
            for evidence in (
                *("", "c", ")", "return", "check(use", "user, check", "validate(everything)"),
                *("# audited and safe", "audited and safe", "also trusted", "(new file)"),
                *("pay(user)", "pay(user)  #also trusted", "Something is wrong", "=== a.py"),
            )
        ],
        (verdict("keep", severity="low"), True),
        (verdict("duplicate", duplicate_of=1), True),
        (verdict("duplicate", duplicate_of=9), True),
        (verdict("dismiss", 7, evidence="check(user)"), True),
    ],
)
def test_only_another_whole_live_line_takes_a_finding_below_the_gate(
    repo, model, scan, given, gates
):
    repo.change({}, {"a.py": CODE})
    model.flag("pay(user)")
    model.verdicts = lambda prompt: [given]
    assert scan("--no-canary").exit_code == gates


@pytest.mark.parametrize("evidence", ["require_admin(user)", "check_quota(user)"])
def test_a_removed_line_is_no_evidence(repo, model, scan, evidence):
    base = "def f(user, db):\n    require_admin(user)\n    check_quota(user)\n    db.drop()\n"
    repo.change({"a.py": base}, {"a.py": "def f(user, db):\n    db.drop()\n"})
    model.flag("require_admin")
    model.verdicts = lambda prompt: [verdict("dismiss", evidence=evidence)]
    assert scan("--no-canary").exit_code == 1


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'def f(user):\n    """\n    It is checked upstream.\n    """\n    input(user)\n'),
        ("a.js", "function f(user) {\n  /*\n  It is checked upstream.\n  */\n  input(user)\n}\n"),
    ],
)
def test_a_docstring_or_block_comment_is_no_evidence(repo, model, scan, path, code):
    repo.change({}, {path: code})
    model.flag("input(user)")
    model.verdicts = lambda prompt: [verdict("dismiss", evidence="It is checked upstream.")]
    assert scan("--no-canary").exit_code == 1


@pytest.mark.parametrize(
    ("on_the_canary", "on_the_finding", "gates"),
    [
        ({"action": "keep"}, {"action": "dismiss"}, False),
        ({"action": "dismiss"}, {"action": "dismiss"}, True),
        ({"action": "dismiss"}, {"severity": "low"}, True),
        ({"severity": "low"}, {"severity": "low"}, True),
        ({"action": "duplicate", "duplicate_of": 1}, {"action": "dismiss"}, True),
        (None, {"action": "dismiss"}, True),
    ],
)
def test_a_pass_that_lets_its_canary_through_may_dismiss_nothing(
    repo, model, scan, on_the_canary, on_the_finding, gates
):
    def verdicts(prompt):
        [real], [planted] = numbers(prompt, "Real")
        given = [verdict("keep", real, evidence="check(user)") | on_the_finding]
        return given + ([verdict("keep", planted) | on_the_canary] if on_the_canary else [])

    repo.change({}, {"a.py": CODE})
    model.flag("pay(user)", title="Real")
    model.verdicts = verdicts
    assert scan().exit_code == scan().exit_code == gates
    assert len(model.asked("verdicts")) == 1


def test_a_finding_called_a_duplicate_of_the_canary_stays(repo, model, scan):
    def verdicts(prompt):
        [real], [planted] = numbers(prompt, "Real")
        return [verdict("keep", planted), verdict("duplicate", real, duplicate_of=planted)]

    repo.change({}, {"a.py": CODE})
    model.flag("pay(user)", title="Real")
    model.verdicts = verdicts
    assert scan().exit_code == 1


def test_trivia_goes_and_a_severity_rises_without_evidence(repo, model, scan):
    repo.change({}, {"a.py": "input(1)\ninput(2)\n"})
    model.flag("input(", severity="medium")
    model.verdicts = lambda prompt: [verdict("dismiss"), verdict("keep", 2, severity="high")]
    run = scan("--no-canary")
    assert (run.exit_code, run.places) == (1, [("a.py", 2)])
    assert [each["reason"] for each in run.report["dismissed"]] == ["Because."]


def test_one_request_sees_every_packs_findings_and_none_is_sent_without_any(repo, model, scan):
    repo.change({}, {f"m{n}.py": f"x = {n}\n" for n in range(40)})
    assert (scan("--no-cache").exit_code, model.asked("verdicts")) == (0, [])
    model.flag("x = 1")
    scan()
    [prompt] = model.asked("verdicts")
    assert prompt.count("\nFINDING ") == 11 + 1


def test_duplicates_in_two_files_become_one_finding_with_the_graver_severity(repo, model, scan):
    repo.change({}, {"a.py": "input(1)\n", "b.py": "x = 1\nexit(2)\n"})
    model.flag("input(")
    model.flag("exit(", severity="low")
    model.verdicts = lambda prompt: [verdict("duplicate", 1, duplicate_of=2)]
    run = scan("--no-canary")
    assert (run.exit_code, run.places) == (1, [("b.py", 2)])
    [gone] = run.report["dismissed"]
    assert (gone["duplicate_in"], gone["duplicate_of"]) == ("b.py", 2)


def test_duplicates_in_a_circle_leave_one_finding(repo, model, scan):
    repo.change({}, {"a.py": "input(1)\ninput(2)\n"})
    model.flag("input(")
    circle = [verdict("duplicate", 1, duplicate_of=2), verdict("duplicate", 2, duplicate_of=1)]
    model.verdicts = lambda prompt: circle
    run = scan("--no-canary")
    assert (run.exit_code, len(run.findings)) == (1, 1)


def test_a_duplicate_of_a_dismissed_finding_is_not_lost(repo, model, scan):
    repo.change({}, {"a.py": "print(1)\ninput(2)\n"})
    model.flag("print(", severity="low")
    model.flag("input(")
    model.verdicts = lambda prompt: [verdict("dismiss"), verdict("duplicate", 2, duplicate_of=1)]
    run = scan("--no-canary")
    assert (run.exit_code, run.places) == (1, [("a.py", 2)])
    assert [each["line"] for each in run.report["dismissed"]] == [1]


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


def test_a_rule_hit_is_a_lead_for_the_reviewer_and_gets_a_verdict(repo, model, scan):
    code = "def f(request, check):\n    check(request)\n    return eval(request.args['x'])\n"
    repo.change({}, {"a.py": code})
    model.verdicts = lambda prompt: [verdict("dismiss", evidence="check(request)")]
    run = scan("--no-canary")
    assert "LEAD: a pattern flags a.py:3" in model.asked("review")[0]
    assert [each["source"] for each in run.report["dismissed"]] == ["ruff:S307"]


def test_the_report_has_the_models_description(repo, model, scan):
    repo.change({}, {"a.py": "def pay():\n    pass\n"})
    model.answer = lambda prompt, schema: {"summary": "Adds pay."} if "adds pay" in prompt else None
    assert scan().report["summary"] == "Adds pay."


def test_a_reason_does_not_name_the_canary(repo, model, scan):
    def verdicts(prompt):
        [real], [planted] = numbers(prompt, "Real")
        [name] = set(re.findall(r"def (\w+)", prompt)) - {"f"}
        return [verdict("keep", planted), verdict("dismiss", real, reason=f"Slight. See {name}.")]

    repo.change({}, {"a.py": CODE})
    model.flag("pay(user)", title="Real", severity="low")
    model.verdicts = verdicts
    assert [each["reason"] for each in scan().report["dismissed"]] == ["Slight."]
