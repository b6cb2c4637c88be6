import json

import pytest

from brunt.report.formats import render
from tests.support.reports import finding, report


def issues(*findings, **fields):
    return json.loads(render(report(*findings, **fields), "codequality"))


def test_a_finding_has_the_fields_that_gitlab_requires():
    assert issues(finding(scenario="It is too low.", confirmed=True)) == [
        {
            "description": "Wrong sum. Why: It is too low. (id 00000000)",
            "check_name": "brunt/correctness/logic",
            "fingerprint": f"{3:020x}",
            "severity": "critical",
            "location": {"path": "a.py", "lines": {"begin": 3}},
        }
    ]


@pytest.mark.parametrize("state", ["failed", "reviewed"])
def test_an_incomplete_scan_is_never_an_empty_list(state):
    (only,) = issues(status="incomplete", files=[{"path": "a.py", "state": state}])
    assert (only["severity"], only["location"]["path"]) == ("blocker", "a.py")


def test_gitlabs_usual_file_name_tells_the_format(repo, brunt):
    repo.change({}, {"a.py": "def run(text):\n    return eval(text)\n"})
    brunt("scan", "--provider", "rules", "-o", "gl-code-quality-report.json", "-o", "brunt.json")
    (only,) = json.loads((repo.path / "gl-code-quality-report.json").read_text())
    assert only["location"] == {"path": "a.py", "lines": {"begin": 2}}
