"""Which hits gate, which only warn, and which are not reported: the changes in gating.yaml."""

from pathlib import Path

import pytest

from brunt.data import load_data

CHANGES = load_data(Path(__file__).with_name("gating.yaml"))


@pytest.fixture
def scanned(repo, scan):
    def run(change):
        base = {path: f"{text}\n" for path, text in change.get("base", {}).items()}
        head = {path: f"{text}\n" for path, text in change.items() if path != "base"}
        repo.change(base, dict.fromkeys(base) | head)
        return scan("--provider", "rules", "--no-canary")

    return run


@pytest.mark.parametrize("name", CHANGES["gates"])
def test_a_new_and_sure_hit_gates(scanned, name):
    findings = scanned(CHANGES["gates"][name]).report["findings"]
    assert [(each["severity"], each["gates"]) for each in findings] == [("high", True)]


@pytest.mark.parametrize("name", CHANGES["warns"])
def test_an_unsure_hit_warns(scanned, name):
    run = scanned(CHANGES["warns"][name])
    assert (run.exit_code, [each["severity"] for each in run.report["findings"]]) == (0, ["medium"])


@pytest.mark.parametrize("name", CHANGES["passes"])
def test_old_code_and_templates_pass(scanned, name):
    run = scanned(CHANGES["passes"][name])
    assert (run.exit_code, run.report["findings"]) == (0, [])


def test_a_script_is_reviewed_and_a_template_is_listed_as_skipped(repo, scan):
    repo.change({}, {"run": "#!/usr/bin/python3\nprint(1)\n", "a.py": "{% if a %}\n"})
    run = scan("--provider", "rules")
    assert (run.exit_code, run.states) == (0, {"run": "reviewed", "a.py": "skipped"})


def test_a_lead_is_no_finding_beside_a_model(repo, model, scan):
    repo.change({}, {"a.py": "import pickle\ndef f(data):\n    return pickle.loads(data)\n"})
    run = scan("--no-canary")
    assert (run.exit_code, run.report["findings"]) == (0, [])


def test_a_module_in_latin_1_compiles(repo, scan):
    repo.change({}, {"a.py": "# -*- coding: latin-1 -*-\ncafé = 'é'\n".encode("latin-1")})
    run = scan("--provider", "rules")
    assert (run.exit_code, run.report["findings"], run.states) == (0, [], {"a.py": "reviewed"})
