import pytest

from brunt.forges.decide import MOST_THREADS
from brunt.forges.github.client import GitHub
from brunt.forges.github.event import ActionsEvent
from brunt.forges.github.pull_request import GitHubPullRequest
from brunt.forges.own_comments import read_own_comments
from brunt.forges.post import post_report
from tests.support.github import BOT, LONGEST_BODY
from tests.support.reports import finding, report

FILLER = "".join(f"limit_{number} = {number}\n" for number in range(1, 21))
GOOD = f"{FILLER}def total(price, tax):\n    return price + tax\n"
BAD = GOOD.replace("price + tax", "price - tax")  # on line 22; GitHub shows lines 19 to 22


@pytest.fixture(autouse=True)
def pull_request(repo, github):
    repo.change({"a.py": GOOD}, {"a.py": BAD})
    github.add_pull("change")


@pytest.fixture
def post(repo, github):
    def run(*findings, scan=None, **fields):
        ends = {"base_commit": github.sha("master"), "head_commit": github.sha("HEAD")}
        with GitHub(github.env, repo.path) as client:
            result = report(*findings, scan=ends | (scan or {}), **fields)
            forge = GitHubPullRequest(client, 1, ActionsEvent())
            return post_report(forge, read_own_comments(forge), result, "job/anthropic")

    return run


def summary(github):
    (comment,) = github.comments
    return comment["body"]


def test_a_second_push_repeats_nothing_though_lines_move_and_words_change(
    repo, github, model, brunt
):
    model.flag("price - tax", title="Tax is subtracted", replacement="    return price + tax")
    assert brunt("scan", "--pr-comment", "--pr-number", 1).exit_code == 1
    (comment,) = github.review_comments
    assert (comment["path"], comment["line"]) == ("a.py", 22)
    assert comment["body"].endswith("```suggestion\n    return price + tax\n```")
    assert "3/3 canaries caught" in summary(github)

    model._flags.clear()
    model.flag("price - tax", title="The sum is too low", kind="data-loss")
    repo.commit({"a.py": "import os\n" * 10 + BAD})
    run = brunt("scan", "--pr-comment", "--pr-number", 1)
    assert (run.exit_code, len(github.reviews), len(github.review_comments)) == (1, 1, 1)
    assert "`a.py:32` **High:** The sum is too low" in summary(github)
    assert "Commented on pull request 1" in run.stderr


def test_a_second_bug_on_a_commented_line_is_posted_alone(github, post):
    post(finding(line=22, fingerprint="ab"))
    second = finding(line=22, fingerprint="ab:xss", kind="xss", title="Second")
    post(finding(line=22, fingerprint="ab:logic"), second)
    assert ["Second" in each["body"] for each in github.review_comments] == [False, True]


def test_a_comment_that_github_keeps_on_the_line_outlasts_a_changed_fingerprint(github, post):
    post(finding(line=22, fingerprint="ab"))
    post(finding(line=22, fingerprint="cd"))
    assert len(github.review_comments) == 1


def test_own_comments_are_found_on_later_pages(github, post):
    github.page_size = 2
    for _ in range(3):
        github.add_comment("ann", "Hi")
        github.add_comment("ann", "Hi", to=github.review_comments)
    for _ in range(2):
        post(finding(line=22))
    assert (len(github.comments), len(github.review_comments)) == (4, 4)


@pytest.mark.parametrize(("author", "lead"), [("mallory", ""), (BOT, "Somebody wrote:\n")])
def test_a_marker_counts_only_at_the_start_of_an_own_comment(github, post, author, lead):
    post(finding(line=22))
    for comment in (*github.comments, *github.review_comments):
        comment |= {"user": {"login": author}, "body": lead + comment["body"]}
    post(finding(line=22))
    assert (len(github.comments), len(github.review_comments)) == (2, 2)


@pytest.mark.parametrize(
    "fields",
    [{"line": 2}, {"path": "other.py"}, {"approximate": True}, {"outside_change": True}],
)
def test_what_the_diff_does_not_show_or_is_unsure_goes_in_the_summary(github, post, fields):
    post(finding(line=21), finding(**{"line": 22, "scenario": "Told in full.", **fields}))
    assert [each["line"] for each in github.review_comments] == [21]
    assert "Told in full." in summary(github)


def test_a_file_too_large_for_githubs_diff_gets_no_inline_comment(github, post):
    github.without_patch.add("a.py")
    assert post(finding(line=22, scenario="Told in full.")).problems == []
    assert "Told in full." in summary(github)


def test_a_suggestion_needs_all_of_its_lines_in_one_hunk(repo, github, post):
    repo.commit({"a.py": BAD.replace("limit_1 = 1", "limit_1 = 0")})
    code = 'text = """\n```\n"""'
    post(
        finding(line=21, end_line=22, replacement=code),
        finding(line=1, end_line=22, replacement=code),
    )
    inside, across = github.review_comments
    assert (inside["start_line"], inside["line"], across["line"]) == (21, 22, 1)
    assert inside["body"].endswith(f"````suggestion\n{code}\n````")
    assert "suggestion" not in across["body"]


@pytest.mark.parametrize("status", [422, 502])
def test_a_review_that_github_turns_down_lands_in_the_summary(github, post, status):
    github.fail("POST .*/reviews", status)
    (problem,) = post(finding(line=22, scenario="Told in full.")).problems
    assert str(status) in problem
    assert "Told in full." in summary(github)


def test_an_incomplete_scan_replaces_a_clean_summary(github, model, brunt, monkeypatch):
    brunt("scan", "--pr-comment", "--pr-number", 1)
    assert "PASSED: no findings" in summary(github)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    assert brunt("scan", "--pr-comment", "--pr-number", 1).exit_code == 3
    assert "INCOMPLETE" in summary(github)
    assert "no model is available, so only the rules ran\n  - `a.py`" in summary(github)
    assert "no findings" not in summary(github)


def test_a_narrower_scan_does_not_overwrite_a_wider_ones_summary(github, post):
    post(status="incomplete")
    post(scan={"provider": "rules"})
    post(scan={"scope": ["docs"]})
    assert ["INCOMPLETE" in each["body"] for each in github.comments] == [True, False, False]


def test_an_untrusted_reviewer_gets_no_inline_comments(github, post):
    post(finding(line=22), status="untrusted")
    assert not github.reviews
    assert "UNTRUSTED" in summary(github)


def test_a_scan_of_an_older_head_says_so_and_never_overwrites_a_newer_one(repo, github, post):
    old = {"head_commit": github.sha("HEAD")}
    repo.commit({"a.py": f"import os\n{BAD}"})
    post(finding(line=22), scan=old)
    assert not github.reviews
    assert "has moved on" in summary(github)
    post(finding(line=23))
    post(scan=old)
    assert "FAILED" in summary(github)


def test_a_scan_of_the_last_commit_alone_says_so(repo, github, post):
    start = github.sha("HEAD")
    repo.commit({"b.py": "x = 1\n"})
    post(scan={"base_commit": start})
    assert "leaves out the pull request's earlier commits" in summary(github)


def test_comments_stay_within_githubs_limits(github, post):
    many = [finding(line=22, fingerprint=f"{each:x}", title="é" * 200) for each in range(200)]
    many.insert(0, finding(line=21, replacement="x" * 70_000))
    failed = [{"path": "lost.py", "state": "failed", "reason": "HTTP 500"}]
    assert post(*many, status="incomplete", files=failed).problems == []
    assert len(github.review_comments) == MOST_THREADS
    assert "INCOMPLETE" in github.reviews[0]["body"]
    assert len(summary(github).encode()) <= LONGEST_BODY
    assert "lost.py" in summary(github)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--pr-comment"], "needs a pull request"),
        (["--pr-number", 1], "Add --pr-comment"),
        (["--pr-comment", "--pr-number", 9], "404"),
        (["--pr-comment", "--pr-number", 1, "--staged"], "needs commits"),
        (["--pr-comment", "--pr-number", 1, "HEAD..master"], "wrong lines"),
    ],
)
def test_what_cannot_be_commented_is_refused_before_it_costs(model, brunt, arguments, cause):
    run = brunt("scan", *arguments)
    assert (run.exit_code, model.prompts) == (2, [])
    assert cause in run.stderr


def test_a_token_that_may_not_compare_commits_still_writes_the_summary(repo, github, post):
    base = github.sha("master")
    repo.git(
        "branch",
        "-f",
        "master",
        repo.git("commit-tree", "-p", base, "-m", "On", f"{base}^{{tree}}").strip(),
    )
    github.fail("/compare/", 403)
    assert not post(finding(line=22, end_line=22), scan={"base_commit": base}).problems
    assert any("/compare/" in each for each in github.requests)
    assert "See its comment" in summary(github)


def test_a_token_that_may_not_review_still_writes_the_summary(github, post):
    github.fail("POST .*/reviews", 403)
    (problem,) = post(finding(line=22, end_line=22)).problems
    assert "inline comments were not posted" in problem
    assert "a.py:22" in summary(github)


def test_a_server_with_only_the_comment_endpoints_gets_each_comment_once(
    github, model, brunt, start_run
):
    start_run(pull_request=github.pull(1))
    github.login = "reviewer[bot]"
    github.fail(r"/user$|/graphql$|/pulls/1$|/files$", 404, times=99)
    model.flag("price - tax")
    for _ in range(2):
        assert "::warning" not in brunt("scan", "--no-canary", "--pr-comment").stderr
    assert [each["line"] for each in github.review_comments] == [22]
    assert len(github.comments) == 1


def test_a_persons_marker_is_not_taken_for_an_unnamed_apps(github, post):
    post(finding(line=22, end_line=22))
    for comment in (*github.comments, *github.review_comments):
        comment["user"] = {"login": "mallory"}
    github.fail("/graphql", 403)
    post(finding(line=22, end_line=22))
    assert (len(github.comments), len(github.review_comments)) == (2, 2)


def test_every_fixed_thread_is_resolved_though_the_summary_lists_only_some(github, post):
    many = [finding(line=22, kind=f"k{n}", fingerprint=f"{n:x}") for n in range(MOST_THREADS * 3)]
    for _ in range(3):
        post(*many)
    post(fixed=many)
    assert len(github.resolved) == len(many)
