"""Findings from the cache and from --previous, with a model that finds each bug only once."""

import json
import re
import tempfile
from pathlib import Path

import pytest

import brunt as api
from tests.support.repo import Repo

GOOD = "def total(price, tax):\n    tax = round(tax)\n    return price + tax\n"
BAD = GOOD.replace("price + tax", "price - tax")
BUTTON = "\n\ndef label():\n    return 'Buy'\n"


@pytest.fixture(params=["cache", "previous"])
def rescan(request, repo, model, scan, monkeypatch, tmp_path):
    """Scans with the memory of the scan before. The first has been made, and found the bug."""
    file = tmp_path / "report.json"

    def run(*options):
        if request.param == "previous":
            monkeypatch.setenv("XDG_CACHE_HOME", tempfile.mkdtemp(dir=tmp_path))
            options += ("--previous", file) * file.exists()
        model.prompts.clear()
        result = scan(*options)
        file.write_text(result.stdout)
        return result

    repo.change({"a.py": GOOD}, {"a.py": BAD})
    model.flag("price - tax", title="Tax is subtracted")
    first = run()
    assert (first.exit_code, first.report["still_open"]) == (1, None)
    model.forget_flags()
    return run


def verdicts_on(title, **verdict):
    def answer(prompt):
        found = re.findall(r"FINDING (\d+):.*\n(.*)", prompt)
        return [
            {"id": int(n), "action": "keep"} | (verdict if title in t else {}) for n, t in found
        ]

    return answer


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"a.py": BAD + BUTTON}, ("a.py", 3)),
        ({"a.py": f"import os\n\n\n{BAD}"}, ("a.py", 6)),
        ({"a.py": None, "b.py": BAD}, ("b.py", 3)),
        ({"a.py": BAD.replace("total", "gross")}, ("a.py", 3)),
        ({"a.py": BUTTON, "b.py": f"import os\n{BAD}"}, ("b.py", 4)),
        ({"a.py": GOOD + BAD.replace("total", "refund")}, ("a.py", 6)),
        ({"a.py": BAD.replace("    ", "\t")}, ("a.py", 3)),
    ],
)
def test_a_finding_lasts_while_its_line_does(repo, rescan, files, place):
    repo.commit(files)
    for _ in range(2):
        run = rescan()
        assert (run.exit_code, run.places, run.report["fixed"]) == (1, [place], [])
        assert run.report["still_open"] == [run.findings[0]["fingerprint"]]


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": GOOD + BUTTON},
        {"a.py": GOOD, "b.py": BUTTON},
        {"a.py": None},
    ],
)
def test_a_finding_whose_line_changed_is_fixed_once(repo, rescan, files):
    repo.commit(files)
    run = rescan()
    assert (run.exit_code, [each["title"] for each in run.report["fixed"]]) == (
        0,
        ["Tax is subtracted"],
    )
    assert rescan().report["fixed"] == []


def test_unchanged_code_is_not_sent_again_so_the_gate_cannot_flip(repo, model, rescan):
    repo.commit({"a.py": GOOD + BUTTON})
    assert rescan().exit_code == 0
    model.flag("'Buy'")
    repo.git("commit", "-q", "--amend", "-m", "Other words")
    for _ in range(2):
        run = rescan()
        assert (run.exit_code, model.asked("review"), model.asked("canaries")) == (0, [], [])
        assert run.report["canaries"]["verdict"] == "trusted"


def test_a_push_sends_only_the_packs_that_it_affects(repo, model, rescan):
    body = "".join(f"value_{n} = max({n}, 'some text to fill the line')\n" for n in range(500))
    repo.commit({f"p{n}/m.py": body for n in range(9)})
    rescan()
    before = len(model.asked("review"))
    repo.commit({"p8/m.py": body.replace("max(7,", "min(7,")})
    assert (rescan().exit_code, len(model.asked("review")), before > 2) == (1, 1, True)


@pytest.mark.parametrize(
    ("head", "evidence", "exit_code"),
    [
        (BAD.replace("round(tax)", "-abs(tax)"), "tax = -abs(tax)", 0),
        (BAD.replace("round(tax)", "-abs(tax)"), "", 1),
        (BAD.replace("round(tax)", "-abs(tax)"), "return price - tax", 1),
        (BAD + BUTTON, "tax = round(tax)", 1),  # nothing near it has changed
    ],
)
def test_a_second_look_needs_new_code_and_evidence(repo, model, rescan, head, evidence, exit_code):
    repo.commit({"a.py": head})
    model.verdicts = verdicts_on("Tax", action="dismiss", evidence=evidence, reason="Negated.")
    run = rescan()
    refuted = [each["reason"] for each in run.report["dismissed"] if each["was_reported"]]
    assert (run.exit_code, refuted) == (exit_code, ["Negated."] * (not exit_code))
    assert rescan().exit_code == exit_code


def test_a_milder_report_of_it_does_not_lift_the_gate(repo, model, rescan):
    repo.commit({"a.py": BAD + BUTTON})
    model.flag("price - tax", severity="medium", kind="data-loss")
    run = rescan()
    assert [(each["severity"], each["kind"]) for each in run.findings] == [("high", "logic")]


def test_the_same_bug_on_another_line_stays_one_finding(repo, model, rescan):
    repo.commit({"a.py": BAD + BUTTON})
    model.flag("'Buy'", title="Wrong sign")
    model.verdicts = lambda prompt: (
        [
            {"id": int(n), "action": "duplicate", "duplicate_of": int(other)}
            for n in re.findall(r"FINDING (\d+):.*\n.*Tax is", prompt)
            for other in re.findall(r"FINDING (\d+):.*\n.*Wrong sign", prompt)
        ]
        + verdicts_on("")(prompt)
    )
    assert rescan().places == [("a.py", 3)]


def test_a_failed_or_untrusted_scan_loses_nothing(repo, model, rescan):
    repo.commit({"a.py": BAD + BUTTON})
    model.awake = lambda prompt: False
    assert rescan().report["status"] == "untrusted"
    model.awake = lambda prompt: True
    repo.commit({"a.py": BAD + "x = 1\n" * 900_000})
    assert rescan().exit_code == 3
    repo.commit({"a.py": BAD + BUTTON})
    assert rescan().places == [("a.py", 3)]


def test_a_line_that_is_now_in_the_base_is_neither_open_nor_fixed(repo, rescan):
    repo.git("branch", "-f", "master")
    repo.commit({"a.py": BAD + BUTTON})
    report = rescan().report
    assert (report["findings"], report["fixed"]) == ([], [])
    assert "no longer covers the code of 1 earlier finding" in " ".join(report["notes"])


@pytest.mark.parametrize("rescan", ["cache"], indirect=True)
def test_no_cache_another_model_and_another_branch_start_from_nothing(repo, model, rescan):
    repo.commit({"a.py": BAD + BUTTON})
    assert rescan("--no-cache").exit_code == 0
    usual, model.model = model.model, "other"
    assert rescan("--model", "other").exit_code == 0
    model.model = usual
    repo.git("switch", "-qc", "other")
    assert rescan().report["still_open"] is None


@pytest.mark.parametrize("rescan", ["cache"], indirect=True)
@pytest.mark.parametrize("format_", ["text", "markdown", "sarif", "codequality"])
def test_every_format_tells_new_still_open_and_fixed_apart(repo, model, rescan, brunt, format_):
    repo.commit({"a.py": BAD + BUTTON})
    model.flag("'Buy'", title="Old label")
    rescan()
    model.flag("'Pay'", title="Next label")
    repo.commit({"a.py": BAD + BUTTON.replace("Buy", "Pay")})
    text = brunt("scan", "master..HEAD", "--format", format_).stdout
    assert re.search(r"Tax is subtracted.*still open", text)
    assert re.search(r"Next label.*\bnew\b", text)
    # GitLab lists what is fixed by itself.
    assert bool(re.search(r"(?i)fixed\W+a.py:7.*Old label", text)) == (format_ != "codequality")


def test_a_rule_that_no_longer_fires_has_its_finding_fixed(repo, scan):
    code = "def run(db, name):\n    query = {}\n    return db.execute(query)\n"
    repo.change({}, {"a.py": code.format("f'SELECT * FROM t WHERE a = {name}'")})
    assert scan("--provider", "rules").exit_code == 1
    assert len(scan("--provider", "rules").report["still_open"]) == 1
    repo.commit({"a.py": code.format("'SELECT 1'")})
    run = scan("--provider", "rules")
    assert (run.exit_code, len(run.report["fixed"])) == (0, 1)


@pytest.mark.parametrize("rescan", ["previous"], indirect=True)
class TestPrevious:
    @pytest.fixture
    def file(self, rescan, tmp_path):
        return tmp_path / "report.json"

    def edit(self, file, **fields):
        file.write_text(json.dumps(json.loads(file.read_text()) | fields))

    def test_reviews_do_not_count_without_their_findings(self, model, rescan, file):
        self.edit(file, findings=[])
        model.flag("price - tax")
        assert rescan().exit_code == 1

    def test_a_report_of_release_1_0_counts(self, repo, rescan, file):
        report = json.loads(file.read_text())
        del report["memory"], report["still_open"], report["fixed"], report["scan"]["branch"]
        del report["findings"][0]["surroundings"], report["findings"][0]["first_fingerprint"]
        del report["findings"][0]["copies"]
        file.write_text(json.dumps(report))
        assert rescan().places == [("a.py", 3)]

    def test_the_python_api_takes_it(self, repo, file):
        assert api.scan("master..HEAD", repo=repo.path, previous=file, cache=False).exit_code == 1

    def test_one_that_the_change_brings_is_refused(self, repo, scan, file):
        repo.commit({"report.json": file.read_text()})
        run = scan("--previous", "report.json")
        assert (run.exit_code, "cannot be believed" in run.stderr) == (2, True)

    @pytest.mark.parametrize("text", ["", "[]", '{"version": 2}', '{"version": 1, "sta'])
    def test_a_damaged_one_is_refused(self, scan, file, text):
        file.write_text(text)
        run = scan("--previous", file)
        assert (run.exit_code, "not a report" in run.stderr) == (2, True)

    def test_another_branchs_is_refused(self, repo, scan, file):
        repo.git("switch", "-qc", "other", "master")
        repo.commit({"b.py": BUTTON})
        run = scan("--previous", file)
        assert (run.exit_code, "of the branch change" in run.stderr) == (2, True)

    def test_another_repositorys_is_refused(self, tmp_path, file):
        other = Repo.create(Path(tmp_path, "other")).change({"b.py": ""}, {"b.py": BUTTON})
        with pytest.raises(api.BruntError, match="another repository"):
            api.scan("master..HEAD", repo=other.path, previous=file)


def test_a_second_look_that_was_missed_is_taken_next_time(repo, model, rescan):
    repo.commit({"a.py": BAD.replace("round(tax)", "-abs(tax)")})
    model.verdicts = verdicts_on("Tax", action="dismiss", evidence="tax = -abs(tax)")
    model.awake = lambda prompt: False
    assert rescan().exit_code == 3
    model.awake = lambda prompt: True
    assert rescan().exit_code == 0
