import json
import re

import pytest

CODE = "def f(a):\n    b = 1 / a\n    return a[9] + b\n"


@pytest.fixture
def report(repo, model, scan, tmp_path):
    repo.change({}, {"a.py": CODE})
    model.flag("1 / a", title="Zero")
    model.flag("a[9]", title="Index")
    model.flag("a[9]", title="Type", kind="data-loss")
    (tmp_path / "report.json").write_text(scan().stdout)
    return tmp_path / "report.json"


@pytest.mark.parametrize("title", ["Zero", "Index", "Type"])
def test_the_id_in_the_text_accepts_that_finding_alone(brunt, scan, repo, report, title):
    text = brunt("scan", "master..HEAD").stdout
    short_id = re.search(rf"high: {title}.*?id: (\S+)", text, re.DOTALL)[1]
    assert brunt("baseline", "--from-report", report, "--only", short_id).exit_code == 0
    run = scan("--trust-change")
    assert [each["title"] for each in run.report["suppressed"]] == [title]
    assert len(run.findings) == 2


def test_an_unknown_or_ambiguous_id_is_refused_with_the_choices(brunt, repo, report):
    shared = json.loads(report.read_text())["findings"][-1]["fingerprint"][:8]
    for given, cause in [("zz", "No finding"), ("", "No finding"), (shared, "Several findings")]:
        run = brunt("baseline", "--from-report", report, "--only", given)
        assert (run.exit_code, cause in run.stderr, shared in run.stderr) == (2, True, True)
    assert not (repo.path / ".brunt-baseline.json").exists()
