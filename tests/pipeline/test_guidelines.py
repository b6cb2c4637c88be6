"""Which of the repository's notes a pack gets."""

from itertools import pairwise

import pytest

RULES = {
    "AGENTS.md": "Root rule. See @docs/money.md, `@docs/quoted.md` and me@docs/quoted.md.",
    "docs/money.md": "Imported rule. @cents.md @../../outside.md @../.env",
    "docs/cents.md": "Deep rule. @money.md",
    "docs/quoted.md": "Quoted rule.",
    ".env": "Private rule.",
    "web/CLAUDE.md": "Web rule.",
    "api/AGENTS.md": "Api rule.",
    "api/v1/REVIEW.md": "Version rule.",
    ".github/copilot-instructions.md": "Copilot rule.",
    ".github/instructions/py.instructions.md": '---\napplyTo: "**/*.py,**/*.pyi"\n---\nPy rule.',
    ".cursor/rules/ts.mdc": "\ufeff---\r\nglobs: *.{ts,tsx}\r\n---\r\nScript rule.",
    ".cursor/rules/all.mdc": "---\nglobs:\nalwaysApply: true\n---\nAlways rule.",
    ".cursor/rules/manual.mdc": "---\ndescription: On request\n---\nManual rule.",
    ".claude/rules/api.md": "---\npaths:\n  - 'api/**'\n---\nListed rule.",
}
EVERYWHERE = {"Root", "Imported", "Deep", "Copilot", "Always"}


def rules_sent(model):
    words = model.asked("review")[-1].split()
    return {word for word, following in pairwise(words) if following == "rule."}


@pytest.mark.parametrize(
    ("path", "own"),
    [("api/v1/a.py", {"Api", "Version", "Py", "Listed"}), ("web/a.tsx", {"Web", "Script"})],
)
def test_a_pack_gets_the_guidelines_that_govern_its_files(repo, model, scan, path, own):
    repo.change(RULES, {path: "x = 1\n"})
    report = scan().report
    assert rules_sent(model) == EVERYWHERE | own
    assert len(report["guidelines"]) == len(EVERYWHERE | own)
    assert [note.split()[0] for note in report["notes"][:-1]] == [
        ".cursor/rules/manual.mdc",
        ".env",
    ]


def test_nested_and_imported_guidelines_come_from_the_base(repo, model, scan):
    base = {"api/AGENTS.md": "Old rule. @more.md", "api/more.md": "Kept rule."}
    repo.change(base, {"api/more.md": "New rule.", "api/REVIEW.md": "Fresh rule."})
    scan()
    assert model.bodies
    systems = str([body["system"] for body in model.bodies])
    assert [f"{word} rule" in systems for word in ("Old", "Kept", "New", "Fresh")] == [1, 1, 0, 0]


def test_an_ignored_file_is_not_imported(repo, model, scan):
    base = {"brunt.config.yaml": "ignore: [private/]\n", "private/plan.md": "Merger rule."}
    repo.change(base | {"CLAUDE.md": "@private/plan.md"}, {"a.py": "x = 1\n"})
    assert "private/plan.md is ignored" in scan().stderr
    assert rules_sent(model) == set()


def test_a_long_file_is_cut_with_a_note_and_crowds_out_no_other(repo, model, scan):
    long = "First rule.\n" + "Build it with make, and then wait.\n" * 2000 + "Last rule.\n"
    repo.change({"AGENTS.md": long, "api/AGENTS.md": "Api rule."}, {"api/a.py": "x = 1\n"})
    note = scan().report["notes"][0]
    assert "AGENTS.md" in note
    assert "left out from line 17" in note
    assert rules_sent(model) == {"First", "Api"}


def test_a_list_in_the_settings_replaces_the_search(repo, model, scan):
    settings = {"brunt.config.yaml": "guidelines: [docs/quoted.md]\n"}
    repo.change(RULES | settings, {"api/a.py": "x = 1\n"})
    scan()
    assert rules_sent(model) == {"Quoted"}


def test_an_import_sends_no_untracked_file_and_no_notebook_output(repo, model, brunt):
    cell = '{"cell_type": "code", "source": ["x = 1"], "outputs": ["Output rule."]}'
    repo.change({"AGENTS.md": "@notes.txt @a.ipynb", "a.ipynb": f'{{"cells": [{cell}]}}'}, {})
    repo.write({"a.py": "x = 1\n", "notes.txt": "Private rule.", "REVIEW.md": "Own rule."})
    assert brunt("scan").exit_code == 0
    assert rules_sent(model) == {"Own"}
