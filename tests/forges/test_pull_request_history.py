"""The life of a pull request on both forges, with no cache and a model that forgets."""

import re
from pathlib import Path

import pytest

from brunt.forges import ci_run
from brunt.forges.own_comments import OwnComments, read_own_comments
from tests.forges.teams import TRUST, OnGitHub, OnGitLab

GOOD = """\
def total(price, tax):
    return price + tax


def first(items):
    return items[0]


def share(amount, people):
    return amount / people


LABEL = "Buy"
"""
BUGS = {
    "Tax": ("price + tax", "price - tax"),
    "Index": ("items[0]", "items[1]"),
    "Share": ("amount / people", "people / amount"),
}
ALL_OPEN = [("Index", True), ("Share", True), ("Tax", True)]


def with_bugs(*titles, label="Buy"):
    text = GOOD.replace("Buy", label)
    for title in titles:
        text = text.replace(*BUGS[title])
    return {"shop.py": text}


@pytest.fixture(params=[OnGitHub, OnGitLab])
def team(request, repo, model, brunt, monkeypatch, tmp_path, waits):
    repo.change({"shop.py": GOOD}, with_bugs(*BUGS))
    with request.param.stand_in(repo) as forge:
        yield request.param(forge, brunt, monkeypatch, tmp_path)


@pytest.fixture
def opened(team, model):
    """After a first run that found all three bugs. The model never finds them again."""
    for title, (_, bug) in BUGS.items():
        model.flag(bug, title=title)
    assert team.run().exit_code == 1
    model.forget_flags()
    return team


def titles(findings):
    return sorted(each["title"] for each in findings)


def section(summary, heading):
    return summary.partition(f"### {heading}\n")[2].partition("###")[0]


def test_from_opening_to_the_merge_queue(opened, repo, model):
    team = opened
    assert team.states == ALL_OPEN
    assert "FAILED: 3 findings, 3 gating" in team.summary

    repo.commit(with_bugs(*BUGS, label="Pay"))
    assert (team.run().exit_code, team.states) == (1, ALL_OPEN)
    assert section(team.summary, "Findings").count("still open") == 3

    repo.commit(with_bugs("Index", "Share", label="Pay"))
    assert (team.run().exit_code, team.states) == (1, [*ALL_OPEN[:2], ("Tax", False)])
    assert "2 findings, 2 gating (--fail-on high), 1 fixed" in team.summary
    assert "Tax" in section(team.summary, "Fixed")

    team.reply("maintainer", "Index", "brunt: dismiss The first item is a header.")
    one_open = [("Index", False), ("Share", True), ("Tax", False)]
    assert (team.run().exit_code, team.states) == (1, one_open)
    dismissal = "Index (dismissed by maintainer: The first item is a header.)"
    assert dismissal in section(team.summary, "Suppressed")

    repo.git("switch", "-q", "master")
    repo.commit({"shop.py": f"import os\nimport sys\n\n\n{GOOD}"})
    repo.git("rebase", "-q", "master", "change")
    run = team.run()
    assert (run.exit_code, run.places, team.states) == (1, [("shop.py", 14)], one_open)

    team.label("author", "ready")
    model.prompts.clear()
    assert (team.run().exit_code, team.states, model.asked("review")) == (1, one_open, [])
    assert dismissal in team.summary

    fixed = (repo.path / "shop.py").read_text().replace("people / amount", "amount / people")
    repo.commit({"shop.py": fixed})
    none_open = [("Index", False), ("Share", False), ("Tax", False)]
    assert (team.run().exit_code, team.states) == (0, none_open)
    assert re.findall(r"Tax|Share", section(team.summary, "Fixed")) == ["Tax", "Share"]
    assert "brunt PASSED" in team.summary

    summary = team.summary
    model.flag("items[1]", title="Index")
    run = team.run("--no-cache", queued=True)
    assert (run.exit_code, titles(run.report["suppressed"])) == (0, ["Index"])
    assert (team.states, team.summary) == (none_open, summary)


def test_an_open_finding_stops_the_merge_queue(opened):
    assert titles(opened.run("--no-cache", queued=True).findings) == sorted(BUGS)


@pytest.mark.parametrize(
    ("who", "reply"),
    [
        ("author", "brunt: dismiss It is fine."),
        ("stranger", "brunt: dismiss It is fine."),
        ("maintainer", "brunt: dismiss"),
        ("maintainer", "> brunt: dismiss It is fine.\n\nNo, it is not."),
    ],
)
def test_a_dismissal_takes_write_access_and_a_reason(opened, who, reply):
    opened.reply(who, "Tax", reply)
    assert (titles(opened.run().findings), opened.states) == (sorted(BUGS), ALL_OPEN)
    assert (f"dismissal by {who} is ignored" in opened.summary) == (who != "maintainer")


def test_threads_and_dismissals_follow_a_renamed_file(opened, repo):
    opened.reply("maintainer", "Tax", "@brunt dismiss: A refund.")
    repo.git("mv", "shop.py", "store.py")
    repo.commit()
    for _ in range(2):
        assert opened.run().places == [("store.py", 6), ("store.py", 10)]
        assert opened.states == [*ALL_OPEN[:2], ("Tax", False)]


def test_a_bug_that_comes_back_reopens_its_thread(opened, repo, model):
    repo.commit(with_bugs("Index", "Share"))
    opened.run()
    repo.commit(with_bugs(*BUGS))
    model.flag("price - tax", title="Tax")
    opened.run()
    assert (opened.states, section(opened.summary, "Fixed")) == (ALL_OPEN, "")


def test_jobs_with_other_models_keep_their_own_summaries_and_threads(opened, model):
    usual, model.model = model.model, "other"
    assert opened.run("--model", "other").exit_code == 0
    model.model = usual
    assert ["FAILED" in each["body"] for each in opened.summaries] == [True, False]
    assert (opened.run().exit_code, opened.states) == (1, ALL_OPEN)


def test_a_run_without_a_key_loses_no_finding(opened, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    assert opened.run().exit_code == 3
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    assert (titles(opened.run().findings), opened.states) == (sorted(BUGS), ALL_OPEN)


def test_comments_that_cannot_be_read_give_no_pass_and_lose_nothing(opened):
    opened.forge.fail("GET .*/(comments|notes)$", 502, times=4)
    assert opened.run().exit_code == 3
    assert titles(opened.run().findings) == sorted(BUGS)


@pytest.mark.parametrize("lost", ["state", "state|job"])
def test_open_threads_count_when_the_summary_has_no_memory_as_in_release_1_0(opened, repo, lost):
    for comment in [*opened.summaries, *(first for first, _ in opened.threads)]:
        comment["body"] = re.sub(rf"\n<!-- brunt ({lost}) \S+ -->", "", comment["body"])
    repo.commit(with_bugs("Index", "Share"))
    run = opened.run()
    assert (run.exit_code, titles(run.findings)) == (1, ["Index", "Share"])
    assert opened.states == [*ALL_OPEN[:2], ("Tax", False)]
    assert "Tax" in section(opened.summary, "Fixed")


def test_a_copy_of_a_summary_by_someone_else_is_no_memory(team, model):
    assert team.run().exit_code == 0
    (summary,) = team.summaries
    summary |= {"user": {"login": "author"}, "author": {"id": 99, "username": "author"}}
    model.flag("price - tax")
    assert team.run().exit_code == 1


@pytest.mark.parametrize(("who", "trusted"), [("maintainer", 0), ("author", 1)])
def test_an_approval_holds_until_the_next_commit(team, repo, model, who, trusted):
    ignored = GOOD.replace("price + tax", "price - tax  # brunt: ignore a refund")
    repo.commit({"shop.py": ignored})
    model.flag("price - tax")
    assert team.run().exit_code == 1
    team.label(who, TRUST)
    assert team.run().exit_code == trusted
    team.label("author", "ready")
    assert [team.run().exit_code, team.run(queued=True).exit_code] == [trusted] * 2
    repo.commit({"other.py": "x = 1\n"})
    assert [team.run().exit_code, team.run(queued=True).exit_code] == [1, 1]


def test_a_finding_on_removed_code_and_a_suggestion_get_threads(team, repo, model):
    repo.commit({"shop.py": with_bugs("Tax")["shop.py"].replace("def first(items):\n", "")})
    model.flag("def first", title="Removed")
    model.flag("price - tax", title="Tax", replacement="    return price + tax")
    run = team.run()
    assert (team.states, "warning" in run.stderr) == ([("Removed", True), ("Tax", True)], False)
    language = "suggestion" + ":-0+0" * isinstance(team, OnGitLab)
    assert team.thread("Tax")["body"].endswith(f"```{language}\n    return price + tax\n```")


def test_threads_on_later_pages_are_found(opened, repo):
    opened.forge.page_size = 1
    repo.commit(with_bugs("Tax"))
    opened.run()
    assert opened.states == [("Index", False), ("Share", False), ("Tax", True)]


@pytest.mark.parametrize("team", [OnGitHub], indirect=True)
def test_a_token_that_may_not_resolve_is_told_the_permission(opened, repo):
    opened.forge.may_resolve = False
    repo.commit(with_bugs("Tax"))
    assert "contents: write" in opened.run().stderr
    opened.forge.may_resolve = True
    opened.run()
    assert opened.states == [("Index", False), ("Share", False), ("Tax", True)]


@pytest.mark.parametrize("other", [{"severity": "critical"}, {"kind": "data-loss"}])
def test_a_dismissal_covers_no_graver_or_other_bug_on_its_line(opened, repo, model, other):
    opened.reply("maintainer", "Tax", "brunt: dismiss A refund.")
    repo.commit(with_bugs(*BUGS, label="Pay"))
    model.flag("price - tax", title="Worse", **{"severity": "critical"} | other)
    for _ in range(2):
        assert "Worse" in titles(opened.run().findings)
        assert opened.states.count(("Worse", True)) == 1


@pytest.mark.parametrize("team", [OnGitHub], indirect=True)
def test_deleting_a_dismissal_reopens_its_thread(opened):
    opened.reply("maintainer", "Tax", "brunt: dismiss A refund.")
    opened.run()
    opened.forge.review_comments.pop()
    assert (titles(opened.run().findings), opened.states) == (sorted(BUGS), ALL_OPEN)


@pytest.mark.parametrize("team", [OnGitHub], indirect=True)
def test_an_author_who_resolves_a_thread_dismisses_nothing(opened):
    opened.forge.resolved.add(opened.thread("Tax")["id"])
    opened.summaries.clear()
    assert titles(opened.run().findings) == sorted(BUGS)


def test_a_run_that_began_before_another_posted_loses_nothing(opened, monkeypatch):
    empty = [OwnComments()]

    def read(forge):
        return empty.pop() if empty else read_own_comments(forge)

    with monkeypatch.context() as patch:
        patch.setattr(ci_run, "read_own_comments", read)
        assert opened.run().exit_code == 3
    assert (titles(opened.run().findings), opened.states) == (sorted(BUGS), ALL_OPEN)


def test_a_scan_of_the_last_commit_alone_loses_nothing(opened, repo):
    repo.commit({"other.py": "x = 1\n"})
    opened.run("HEAD~1..HEAD")
    assert (titles(opened.run().findings), opened.states) == (sorted(BUGS), ALL_OPEN)


def test_a_late_job_of_an_older_commit_loses_nothing(team, repo, model, monkeypatch):
    repo.commit(with_bugs("Index"))
    old = team.variables(False)
    event = Path(old["GITHUB_EVENT_PATH"]).read_text() if isinstance(team, OnGitHub) else ""
    repo.commit(with_bugs("Tax"))
    model.flag("price - tax", title="Tax")
    team.run()
    model.forget_flags()
    repo.commit(with_bugs("Tax", label="Pay"))
    with monkeypatch.context() as patch:
        if event:
            Path(old["GITHUB_EVENT_PATH"]).write_text(event)
        patch.setattr(team, "variables", lambda queued: old)
        assert "moved on" in team.run().stderr
    assert (titles(team.run().findings), team.states) == (["Tax"], [("Tax", True)])


def test_a_passing_scan_reads_the_comments_twice_and_checks_a_dismisser_once(opened):
    for title in BUGS:
        opened.reply("maintainer", title, "brunt: dismiss It is meant.")
    opened.forge.requests.clear()
    assert opened.run().exit_code == 0

    def asked(pattern):
        return sum(bool(re.search(pattern, each)) for each in opened.forge.requests)

    assert asked(r"GET .*/(issues/1/comments|notes)$") == 2
    assert asked(r"/permission$|/members/") == asked(r"/user$") == 1
    assert asked(r"/(files|diffs)$") == 0


def test_a_scan_that_cannot_start_leaves_no_pass_in_the_summary(team):
    assert team.run().exit_code == 0
    team.repo.commit(with_bugs("Tax"))
    assert team.run("--seed", -1, "--dry-run").exit_code == 2
    assert team.run("--seed", -1, "--scope", "shop.py").exit_code == 2  # another job
    assert "PASSED" in team.summary
    assert team.run("--seed", -1).exit_code == 2
    assert ("PASSED" in team.summary, "brunt NOT STARTED" in team.summary) == (False, True)


def test_findings_outlast_a_scan_that_cannot_start(opened):
    assert opened.run("-o", "shop.py").exit_code == 2
    assert "NOT STARTED" in opened.summary
    opened.threads[0][0]["body"] = "So that the threads cannot stand in for the summary."
    assert titles(opened.run().findings) == sorted(BUGS)
    assert "FAILED" in opened.summary


@pytest.mark.parametrize("status", [403, 404])
def test_a_token_that_may_not_read_the_comments_says_what_the_scan_lacks(opened, status):
    summary = opened.summary
    opened.forge.fail("GET .*/(comments|notes)$", status, times=2)
    run = opened.run()
    assert run.exit_code == 0
    assert any("may not read the comments" in note for note in run.report["notes"])
    assert "Nothing was posted" in run.stderr
    assert opened.summary == summary


def test_the_summary_is_remembered_though_the_threads_are_denied(opened):
    opened.forge.fail("GET .*/(pulls/1/comments|discussions)$", 403, times=2)
    assert titles(opened.run().findings) == sorted(BUGS)


def test_a_dismissal_whose_author_cannot_be_checked_does_not_count(opened):
    opened.reply("maintainer", "Tax", "brunt: dismiss A refund.")
    opened.forge.fail("/permission$|/members/", 403)
    assert titles(opened.run().findings) == sorted(BUGS)
    assert "their access is unknown" in opened.summary
