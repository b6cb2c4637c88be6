import json

import pytest

BASELINE = ".brunt-baseline.json"
BUG = "def f(a):\n    return input(1)\n"


def test_a_baseline_survives_moved_lines_and_new_words_once_it_is_trusted(repo, model, brunt, scan):
    repo.change({}, {"a.py": BUG})
    model.flag("input(1)", title="First words")
    assert brunt("baseline", "master..HEAD").exit_code == 0
    assert brunt("scan").exit_code == 0
    assert scan("--trust-change").exit_code == 0
    assert scan("--baseline-path", BASELINE).exit_code == 0
    assert "not in the base" in scan().report["notes"][0]

    repo.commit({"a.py": "\n" * 10 + BUG})
    model.forget_flags()
    model.flag("input(1)", title="Other words", kind="boundary")
    assert scan().exit_code == scan("--baseline-path", BASELINE).exit_code == 1
    run = scan("--trust-change")
    assert (run.exit_code, [each["line"] for each in run.report["suppressed"]]) == (0, [12])
    assert "1 suppressed (1 would have gated)" in run.stderr
    assert scan("--trust-change", "--no-baseline").exit_code == 1


def test_a_second_bug_on_an_accepted_line_still_gates(repo, model, brunt, scan):
    repo.change({}, {"a.py": BUG})
    model.flag("input(1)")
    brunt("baseline", "master..HEAD")
    model.flag("input(1)", kind="boundary", title="Another")
    run = scan("--trust-change", "--no-cache")
    assert [each["kind"] for each in run.findings] == ["boundary"]


def test_a_baseline_keeps_old_entries_and_notes_until_an_audit_finds_them_fixed(repo, brunt):
    def accept(*args):
        assert brunt("baseline", "--provider", "rules", *args).exit_code == 0
        return json.loads((repo.path / BASELINE).read_text())

    bug = "def f(a):\n    return eval(a)\n"
    repo.commit({"a.py": bug})
    stored = accept("--audit")
    stored["accepted"][0]["why"] = "input is ours"
    repo.commit({BASELINE: "\ufeff" + json.dumps(stored)})
    repo.write({"b.py": bug})
    assert [each.get("why") for each in accept()["accepted"]] == ["input is ours", None]
    repo.write({"a.py": "x = 1\n"})
    assert [each["path"] for each in accept("--audit")["accepted"]] == ["b.py"]


def test_a_baseline_can_be_made_from_a_stored_report(repo, model, brunt, scan, tmp_path):
    repo.change({}, {"a.py": BUG})
    model.flag("input(1)")
    scan("--output", tmp_path / "report.json")
    model.bodies.clear()
    assert brunt("baseline", "--from-report", tmp_path / "report.json").exit_code == 0
    assert (scan("--trust-change").exit_code, model.bodies) == (0, [])


def test_an_incomplete_scan_writes_no_baseline(repo, model, brunt):
    repo.change({}, {"a.py": BUG})
    model.awake = lambda prompt: False
    assert brunt("baseline", "master..HEAD").exit_code == 3
    assert not (repo.path / BASELINE).exists()


@pytest.mark.parametrize("text", ["", "<<<<<<< HEAD", '{"version": 2, "accepted": []}', "[]"])
def test_a_damaged_baseline_is_an_error_and_is_kept(repo, brunt, text):
    repo.commit({BASELINE: text})
    for command in ("scan", "baseline"):
        run = brunt(command, "--provider", "rules")
        assert (run.exit_code, BASELINE in run.stderr) == (2, True)
    assert (repo.path / BASELINE).read_text() == text


@pytest.mark.parametrize(
    ("path", "code", "suppressed"),
    [
        ("a.py", "input(1)  # brunt: ignore input is ours\n", True),
        ("a.py", "# brunt: ignore input is ours\ninput(1)\n", True),
        ("a.js", "input(1); /* Brunt:ignore - input is ours */\n", True),
        ("a.py", "input(1)  # brunt: ignore\n", False),
        ("a.py", "print()  # brunt: ignore input is ours\ninput(1)\n", False),
        ("a.py", "input(1, 'brunt: ignore input is ours')\n", False),
    ],
)
def test_an_ignore_comment_with_a_reason_suppresses_one_line(
    repo, model, brunt, scan, path, code, suppressed
):
    model.flag("input(1")
    repo.commit()
    repo.write({path: code})
    assert brunt("scan", "--no-canary").exit_code == (not suppressed)
    repo.git("switch", "-qc", "change")
    repo.commit()
    assert scan("--no-canary").exit_code == brunt("scan", "--no-canary").exit_code == 1
    reasons = [
        each["reason"] for each in scan("--no-canary", "--trust-change").report["suppressed"]
    ]
    assert reasons == ["brunt: ignore input is ours"] * suppressed


def test_the_bases_ignore_comment_follows_its_code_but_covers_no_new_code(repo, model, scan):
    comment = "# brunt: ignore input is ours\n"
    repo.change(
        {"a.py": f"{comment}input(1)\n"}, {"a.py": f"if True:\n    {comment}    input(1)\n"}
    )
    model.flag("    input(1)")
    model.flag("input(2)")
    assert len(scan("--no-canary").report["suppressed"]) == 1
    repo.commit({"a.py": f"{comment}input(2)\n"})
    assert scan("--no-canary").exit_code == 1


def test_an_ignored_line_that_moves_to_another_function_is_new(repo, scan):
    line = "    eval(a)  # brunt: ignore a is a constant\n"
    base = f"def old(a):\n{line}    pass\ndef handler(a):\n    a += 1\n    a += 2\n"
    repo.change({"a.py": base}, {"a.py": base.replace(line, "") + line})
    assert scan("--provider", "rules").exit_code == 1


def test_an_audit_that_misses_an_accepted_finding_keeps_it(repo, model, brunt):
    repo.commit({"a.py": BUG})
    model.flag("input(1)")
    brunt("baseline", "--audit")
    assert "holds 1 finding" in brunt("baseline", "--audit", "--provider", "rules").stderr


@pytest.mark.parametrize("flagged", ["require(", "send("])
def test_an_old_ignore_comment_does_not_cover_the_removal_of_its_code(repo, model, scan, flagged):
    base = (
        "def f(a, require, send):\n    # brunt: ignore ids are ints\n    require(a)\n    send(a)\n"
    )
    repo.change({"a.py": base}, {"a.py": base.replace("    require(a)\n", "")})
    model.flag(f"    {flagged}")
    assert scan("--no-canary").exit_code == 1
    assert scan("--no-canary", "--trust-change").exit_code == 0


def test_a_new_line_that_differs_only_in_spacing_is_not_accepted_with_the_old(repo, brunt, scan):
    base = "def f(x):\n    eval(x)\n"
    repo.commit({"a.py": base})
    brunt("baseline", "--audit", "--provider", "rules")
    repo.change({}, {"a.py": base + "    x = input()\n    eval( x )\n"})
    assert scan("--provider", "rules").places == [("a.py", 4)]


def second_is_a_duplicate(prompt):
    blank = {"reason": "", "evidence": "", "cause": "", "severity": "high"}
    return [blank | {"id": 2, "action": "duplicate", "duplicate_of": 1}]


@pytest.mark.parametrize("replacement", ["", "    safe(b)"])
@pytest.mark.parametrize("ignored", ["a", "b"])
def test_a_duplicate_is_restored_when_its_original_has_an_ignore_comment(
    repo, model, scan, ignored, replacement
):
    code = "def f(a, b):\n    input(a)\n    input(b)\n"
    code = code.replace(f"input({ignored})", f"input({ignored})  # brunt: ignore it is ours")
    repo.change({}, {"a.py": code})
    model.flag("input(a)")
    model.flag("input(b)", replacement=replacement)
    model.verdicts = second_is_a_duplicate
    run = scan("--no-canary", "--trust-change")
    assert (run.exit_code, run.places) == (1, [("a.py", 3 if ignored == "a" else 2)])


def test_a_baseline_accepts_a_finding_with_its_duplicates(repo, model, brunt, scan):
    repo.change({}, {"a.py": "def f(a, b):\n    input(a)\n    input(b)\n"})
    model.flag("input(")
    model.verdicts = second_is_a_duplicate
    assert [each["duplicate_of"] for each in scan("--no-canary").report["dismissed"]] == [2]
    brunt("baseline", "master..HEAD", "--no-canary")
    assert scan("--no-canary", "--trust-change").exit_code == 0


def test_an_audit_drops_the_entries_of_a_deleted_file(repo, brunt):
    repo.commit(dict.fromkeys(["a.py", "b.py"], "def f(a):\n    return eval(a)\n"))
    brunt("baseline", "--audit", "--provider", "rules")
    repo.commit({"a.py": None})
    run = brunt("baseline", "--audit", "--provider", "rules")
    assert "holds 1 finding (0 new, 1 dropped)" in run.stderr


@pytest.mark.parametrize("edit", ["remove the check", "copy the line"])
def test_a_trailing_ignore_comment_covers_no_new_situation(repo, model, scan, edit):
    start, check = "def f(a, require, send):\n", "    require(a)\n"
    line, rest = "    send(a)  # brunt: ignore ids are ints\n", "    a += 1\n    a += 2\n"
    body = line + rest if edit == "remove the check" else check + rest + line + line
    repo.change({"a.py": start + check + line + rest}, {"a.py": start + body})
    model.flag("send(a)")
    assert scan("--no-canary").exit_code == 1
