import re

import pytest

from tests.support.scanning import run_brunt

CONFIG = "brunt.config.yaml"
SETTINGS = "fail_on: low\nignore:\n  - vendor/\n"
BASE = {CONFIG: SETTINGS, "a.py": "x = 1\n", "vendor/v.py": "v = 1\n"}
CODE = {"a.py": "def run(text):\n    return eval(text)\n", "vendor/v.py": "v = 2\n"}
RULES = ("scan", "--provider", "rules", "--format", "json")
EDITS = {
    "comment": {CONFIG: f"{SETTINGS}# a comment\n"},
    "lax": {CONFIG: "fail_on: never\n"},
    "deleted": {CONFIG: None},
    "renamed": {CONFIG: None, "brunt.config.yml": f"{SETTINGS}runs: 1\n"},
    "hidden": {CONFIG: "ignore: ['*']\n", ".gitattributes": f"{CONFIG} -diff\n"},
    "generated": {".gitattributes": "* linguist-generated\n.gitattributes -diff\n"},
}


def outcome(run):
    states = run.states
    return run.report["scan"]["fail_on"], states["a.py"], states["vendor/v.py"], run.exit_code > 0


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("state", ["applied", "unapplied", "partly", "later", "no base branch"])
def test_a_patch_gets_the_policy_of_its_range(repo, brunt, edit, state):
    repo.change(BASE, EDITS[edit])
    repo.commit(CODE)
    expected = outcome(brunt(*RULES, "master..HEAD"))
    assert expected[0] == "low"
    patches = [repo.git("diff", "master..HEAD"), repo.git("format-patch", "--stdout", "master")]
    if edit not in ("hidden", "generated"):
        patches.append(re.sub(r"(?m)^index .*\n", "", patches[0]))
    if state == "later":
        repo.commit({CONFIG: "fail_on: critical\n", "a.py": "gone = 1\n"})
    elif state == "no base branch":
        repo.git("branch", "-D", "master")
    elif state != "applied":
        repo.git("switch", "-q", "--detach", "master" if state == "unapplied" else "HEAD~")
    for patch in patches:
        found = outcome(brunt(*RULES, "--patch", "-", stdin=patch))
        if (edit, state) in [("hidden", "unapplied"), ("hidden", "later")]:
            assert found == ("low", "reviewed", "skipped", True)  # no side shows the new `ignore`
        else:
            assert found == expected


def test_a_patch_of_some_paths_does_not_get_the_branchs_policy(repo, brunt):
    repo.change(BASE, EDITS["lax"])
    repo.commit(CODE)
    patch = repo.git("diff", "master..HEAD", "--", "a.py", "vendor")
    assert outcome(brunt(*RULES, "--patch", "-", stdin=patch))[0] == "low"


def test_a_patch_whose_policy_is_not_in_the_clone_is_refused(repo, tmp_path):
    repo.change(BASE, EDITS["comment"] | CODE)
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), str(tmp_path / "shallow"))
    command, patch = (tmp_path / "shallow", *RULES, "--patch", "-"), repo.git("diff", "master")
    run = run_brunt(*command, stdin=patch)
    assert (run.exit_code, "lacks the version" in run.stderr) == (2, True)
    assert outcome(run_brunt(*command, "--trust-change", stdin=patch))[0] == "low"
