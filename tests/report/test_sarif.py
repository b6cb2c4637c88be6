import json
import re

import pytest
from hypothesis import given

from brunt.report import sarif
from brunt.report.sarif import render_sarif
from tests.support.reports import finding, markup, report, report_full_of

INJECTION = {"vector": "security", "kind": "sql-injection"}


def run_of(*findings, **fields):
    (run,) = json.loads(render_sarif(report(*findings, **fields)))["runs"]
    return run


def rules_of(run):
    return {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}


def notices_of(run):
    notices = run["invocations"][0]["toolExecutionNotifications"]
    return [(each["level"], each["message"]["text"]) for each in notices]


def test_an_empty_change_gives_a_whole_log(repo, model, scan):
    repo.change({"a.py": "x = 1\n"}, {})
    log = json.loads(scan("--format", "sarif").stdout)
    (run,) = log["runs"]
    assert log["$schema"] == "https://json.schemastore.org/sarif-2.1.0.json"
    assert (run["results"], rules_of(run)) == ([], {})
    assert run["automationDetails"]["id"] == "brunt/"
    assert run["invocations"][0]["executionSuccessful"]
    assert "NOTHING REVIEWED" in notices_of(run)[0][1]


def test_findings_of_one_kind_share_a_rule_with_its_cwe_and_severity():
    run = run_of(finding(**INJECTION), finding(line=9, **INJECTION), finding(line=12))
    rules = rules_of(run)
    assert list(rules) == ["correctness/logic", "security/sql-injection/high"]
    assert rules["security/sql-injection/high"]["properties"] == {
        "tags": ["security", "external/cwe/cwe-089"],
        "security-severity": "8.0",
    }
    assert "security-severity" not in rules["correctness/logic"]["properties"]


def test_a_rule_does_not_depend_on_wording_other_findings_or_the_gate():
    alone = rules_of(run_of(finding(**INJECTION)))
    reworded = finding(title="Other words", gates=False, **INJECTION)
    crowded = run_of(finding(line=1), reworded, scan={"fail_on": "never"})
    assert alone.items() <= rules_of(crowded).items()
    assert rules_of(run_of(finding())) == rules_of(run_of(finding(severity="critical")))


def test_a_custom_vector_gets_rules_of_its_own():
    found = finding(vector="tenancy", kind="other"), finding(vector="tenancy", kind="xss", line=4)
    rules = rules_of(run_of(*found))
    assert "custom vector tenancy" in rules["tenancy/other"]["fullDescription"]["text"]
    assert "security" in rules["tenancy/xss/high"]["properties"]["tags"]


@pytest.mark.parametrize("doubt", [{"outside_change": True}, {"votes": 1}])
@pytest.mark.parametrize("fail_on", ["high", "never"])
def test_a_finding_that_is_held_back_cannot_fail_githubs_check(doubt, fail_on):
    held = finding(severity="critical", gates=False, **{"votes": 2, **doubt}, **INJECTION)
    run = run_of(held, scan={"runs": 3, "min_votes": 2, "fail_on": fail_on})
    (result,) = run["results"]
    assert result["level"] == "note"
    assert float(rules_of(run)[result["ruleId"]]["properties"]["security-severity"]) < 4


def test_only_what_gates_is_an_error():
    lesser = [finding(severity=each, gates=False) for each in ("medium", "low")]
    levels = [each["level"] for each in run_of(finding(), *lesser)["results"]]
    assert levels == ["error", "warning", "note"]


def test_the_line_hash_holds_when_a_second_bug_turns_up_on_the_line():
    def hashes(*findings):
        results = run_of(*findings)["results"]
        return [each["partialFingerprints"]["primaryLocationLineHash"] for each in results]

    both = hashes(finding(fingerprint="ab:logic"), finding(fingerprint="ab:xss", kind="xss"))
    assert hashes(finding(fingerprint="ab", line=40)) == both[:1] != both[1:]


def test_a_replacement_becomes_a_fix_and_paths_are_encoded():
    related = [{"path": "c:d.py", "line": 2, "text": "calls it"}]
    found = finding(path="a b/é#%.py", end_line=4, replacement="x = {0}\ny", related=related)
    (result,) = run_of(found)["results"]
    (change,) = result["fixes"][0]["artifactChanges"]
    assert change["artifactLocation"] == {"uri": "a%20b/%C3%A9%23%25.py"}
    assert change["replacements"] == [
        {"deletedRegion": {"startLine": 3, "endLine": 4}, "insertedContent": {"text": "x = {0}\ny"}}
    ]
    (also,) = result["relatedLocations"]
    assert also["physicalLocation"]["artifactLocation"] == {"uri": "c%3Ad.py"}


def test_dismissed_and_suppressed_findings_are_left_out():
    aside = [{**dict(finding(title="Set aside")), "reason": "accepted"}]
    assert "Set aside" not in render_sarif(report(dismissed=aside, suppressed=aside))


def test_failures_are_errors_and_skipped_files_are_listed():
    run = run_of(
        status="incomplete",
        files=[
            {"path": "a.py", "state": "failed", "reason": "HTTP 500"},
            {"path": "b.png", "state": "skipped", "reason": "image"},
        ],
        stages=[{"name": "cross-file", "state": "failed", "reason": "HTTP 404"}],
    )
    assert run["invocations"][0]["executionSuccessful"] is False
    assert notices_of(run)[1:] == [
        ("error", "Failed step cross-file: HTTP 404"),
        ("error", "Not reviewed: a.py (HTTP 500)"),
        ("note", "Skipped: b.png (image)"),
    ]


def test_findings_past_githubs_limit_are_counted_and_fail_the_run(monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 2)
    run = run_of(*(finding(line=line) for line in range(1, 6)))
    assert (len(run["results"]), run["properties"]["brunt"]["findings_cut"]) == (2, 3)
    assert run["invocations"][0]["executionSuccessful"] is False


@given(markup)
def test_no_text_becomes_a_link_a_placeholder_or_a_workflow_command(text):
    messages = []

    def collect(value):
        messages.extend(value[key]["text"] for key in ("message", "description") if key in value)
        return value

    log = render_sarif(report_full_of(text))
    json.loads(log, object_hook=collect)
    assert "##[" not in log
    assert len(messages) > 5
    for message in messages:
        assert "](" not in message
        assert not re.search("[{}]", re.sub(r"\{\{|\}\}", "", message))
