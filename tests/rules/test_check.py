import sys

import pytest

from brunt.repo.rows import ChangedFile, Row
from brunt.rules import RuleResult, check, covered_kinds

VECTORS = ("correctness", "security")


def changed(path, *lines, whole=True, status="modified"):
    """Each line opens with its mark. "..." is a gap in a patch."""
    rows, number = [], 1
    for line in lines:
        if line == "...":
            number += 50
        else:
            rows.append(Row(line[0], number, line[1:]))
            number += line[0] != "-"
    return ChangedFile(path, status, tuple(rows), whole=whole)


def found(file):
    [result] = check([file], VECTORS)
    assert (result.failed, result.skipped) == (None, None)
    return [(candidate.source, candidate.row) for candidate in result.candidates + result.leads]


def test_results_keep_their_order_when_files_share_a_path():
    files = [changed("a.py", "+eval(input())"), changed("a.xyz", "+a"), changed("a.py", "+a = 1")]
    bad, other, good = check(files, VECTORS)
    [candidate] = bad.candidates
    assert candidate.file is files[0]
    assert (candidate.vector, candidate.kind, candidate.severity) == (
        "security",
        "code-injection",
        "high",
    )
    assert (other, good) == (RuleResult(skipped="no rule covers .xyz files"), RuleResult())


def test_only_the_chosen_vectors_run():
    file = changed("a.py", "+eval(missing)")
    assert [c.source for c in check([file], ["correctness"])[0].candidates] == ["ruff:F821"]
    assert check([file], ["custom"])[0].skipped == "no rule covers .py files"


def test_covered_kinds_follow_the_language():
    assert covered_kinds("go") == {
        "sql-injection",
        "command-injection",
        "insecure-tls",
        "error-handling",
    }
    assert covered_kinds("ruby") == covered_kinds(None) == frozenset()


def test_an_old_bug_is_not_blamed_on_the_change():
    assert found(changed("a.py", "-a = 0", " eval(input())", "+a = 1")) == []
    assert found(changed("a.js", " exec(`ls ${a}`, () => {", "+  done()", " })")) == []
    assert (
        found(changed("a.py", " import os", " os.system(", "     input(),", " )", "+a = 1")) == []
    )


def test_a_changed_argument_of_an_old_call_is_found():
    lines = [" import os", " os.system(", "-    'ls'", "+    input()", " )"]
    assert found(changed("a.py", *lines)) == [("ruff:S605", 3)]


def test_a_changed_string_that_an_old_call_runs_is_found():
    lines = ["-const command = 'ls'", "+const command = 'ls ' + dir", " execSync(command)"]
    assert found(changed("a.js", *lines)) == [("js:shell", 1)]


def test_a_line_removed_from_within_a_match_is_found():
    lines = [" try { a(); } catch (IOException e) {", "-  throw e;", " }"]
    assert found(changed("A.java", *lines)) == [("java:empty-catch", 1)]


@pytest.mark.parametrize("odd", ["\r", "\f", "\u2028", "\x85"])
@pytest.mark.parametrize(("path", "comment"), [("a.py", "#"), ("a.js", "//")])
def test_lines_are_counted_as_git_counts_them(odd, path, comment):
    file = changed(path, f" {comment} é{odd}{comment} b{odd}", "+eval(input())", "+a = 1")
    assert [row for _, row in found(file)] == [1]


def test_code_behind_a_carriage_return_in_a_comment_is_checked():
    assert found(changed("a.py", "+# harmless\reval(input())")) == [("ruff:S307", 0)]


def test_no_comment_setting_or_variable_switches_ruff_off(tmp_path, monkeypatch):
    (tmp_path / "ruff.toml").write_text('exclude = ["*"]')
    (tmp_path / ".ignore").write_text("*")
    (tmp_path / "venv").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "venv"))
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(tmp_path / "out"))
    lines = ["+# ruff: noqa", "+# ruff: disable[S307]", "+eval(input())  # noqa: S307"]
    assert found(changed("node_modules/a.py", *lines)) == [("ruff:S307", 2)]


def test_a_new_syntax_error_is_a_finding_and_the_file_is_not_checked():
    [result] = check([changed("a.py", "-a = (1)", "+a = (1", " ", " def f(): pass")], VECTORS)
    assert [(c.source, c.row) for c in result.candidates] == [("ruff:invalid-syntax", 1)]
    assert "cannot parse" in result.failed


def test_an_old_syntax_error_is_no_finding_but_the_file_is_not_checked():
    [result] = check([changed("a.py", " print 'a'", "+a = 1")], VECTORS)
    assert result == RuleResult(failed="rules cannot parse the code at line 1")


def test_added_code_that_the_grammar_cannot_read_is_not_called_checked():
    [result] = check([changed("a.js", "+exec exec ) ( => ] a b")], VECTORS)
    assert result.failed == "rules cannot parse the code at line 1"


def test_a_notebook_may_hold_magics():
    lines = ["+%%time", "+!pip install a", "+await display(1)", "+eval(input())"]
    assert found(changed("a.ipynb", *lines)) == [("ruff:S307", 3)]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_file_that_crashes_ruff_fails_alone(tmp_path, monkeypatch):
    from ruff import find_ruff_bin

    wrapper = tmp_path / "ruff"
    wrapper.write_text(
        '#!/bin/sh\nfor f in *; do read -r line < "$f"; [ "$line" = crash ] && exit 101; done\n'
        f'exec "{find_ruff_bin()}" "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setattr("brunt.rules.ruff.find_ruff_bin", lambda: str(wrapper))
    crash, other = check([changed("a.py", "+crash"), changed("b.py", "+eval(input())")], VECTORS)
    assert crash.failed == "ruff failed: exit 101"
    assert (other.failed, len(other.candidates)) == (None, 1)


def test_the_hunks_of_a_bare_patch_are_checked_without_false_alarms():
    file = changed(
        "a.py",
        "             return early",
        "         except KeyError:",
        "+            subprocess.run(f'ls {name}', shell=True)",
        "     def next(self):",
        "...",
        "+    words in a docstring, which are no code",
        "...",
        "     try:",
        "+        os.system(",
        "+            command,",
        whole=False,
    )
    assert found(file) == [("ruff:S602", 2), ("ruff:S605", 6)]


def test_an_import_in_one_hunk_counts_in_the_next():
    lines = [" const proc = require('child_process')", "+a()", "...", " function f(a) {"]
    assert found(changed("a.js", *lines, "+  proc.exec('ls ' + a)", whole=False)) == [
        ("js:shell", 3)
    ]


def test_a_risky_hunk_that_cannot_be_parsed_is_not_called_checked():
    file = changed("a.py", "...", "+    ), eval(text)]", whole=False)
    assert "too little around line 51" in check([file], VECTORS)[0].failed


def test_a_grammars_gap_on_harmless_lines_fails_no_file():
    lines = ["+interface A {", "+<T>(a:T):T", "+<U>(a:U):U", "+}", "+type F = Function"]
    assert found(changed("a.ts", *lines)) == []


@pytest.mark.parametrize("path", ["a.py", "a.js"])
def test_a_file_too_deep_for_the_parser_is_not_called_checked(path):
    file = changed(path, "+a = " + " + ".join(["1"] * 2100), "+eval(input())")
    assert "nested too deeply" in check([file], VECTORS)[0].failed
