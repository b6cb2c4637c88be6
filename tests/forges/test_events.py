import pytest

BAD = "def run(text):\n    return eval(text)\n"
RULES = ("scan", "--provider", "rules", "--format", "json")
REPOSITORY = {"id": 7, "default_branch": "master"}
COMMENT = {"issue": {"number": 1, "pull_request": {"url": "pulls/1"}}}


@pytest.fixture
def pull(repo, github):
    """With the default branch checked out."""
    repo.change({"a.py": "x = 1\n"}, {"a.py": BAD})
    repo.git("switch", "-q", "master")
    return github.pull(github.add_pull("change"))


def test_every_event_of_a_pull_request_reviews_it(pull, start_run, brunt):
    run = {"head_sha": pull["head"]["sha"]}
    foreign = pull | {"base": pull["head"] | {"repo": {"id": 8}}}
    for event in [
        COMMENT,
        {"review": {}, "pull_request": pull},
        {"comment": {}, "pull_request": pull},
        {"workflow_run": run | {"pull_requests": [pull]}},
        {"workflow_run": run | {"pull_requests": []}},
        {"workflow_run": run | {"pull_requests": [foreign]}},
        {"check_suite": run | {"pull_requests": [pull]}},
    ]:
        start_run(repository=REPOSITORY, **event)
        assert brunt(*RULES).places == [("a.py", 2)], event


def test_a_comment_gets_its_answer_on_the_pull_request(github, pull, start_run, brunt):
    start_run(**COMMENT)
    assert brunt(*RULES, "--pr-comment").exit_code == 1
    assert [each["line"] for each in github.review_comments] == [2]


def test_an_event_that_brings_no_change_is_no_pass(repo, pull, start_run, brunt):
    base = pull["base"]["sha"]
    repo.write({"left_over.py": "y = 1\n"})
    for event in [
        {"schedule": "0 0 * * *"},
        {"inputs": {"pr": "1"}, "ref": "refs/heads/master"},
        {"issue": {"number": 2}},
        {"workflow_run": {"head_sha": base}},
        {"before": "0" * 40, "after": base, "ref": "refs/heads/new"},
        {"pull_request": pull | {"head": pull["base"]}},
    ]:
        for repository in (REPOSITORY, {}):
            if repository or "before" not in event:
                start_run(repository=repository, **event)
                run = brunt(*RULES)
                assert (run.exit_code, "no pass" in run.stderr) == (2, True), event


def test_a_run_by_hand_reviews_its_branch_against_the_events_default(repo, pull, start_run, brunt):
    repo.git("branch", "-M", "stable")
    repo.git("switch", "-q", "change")
    repo.git("tag", "stable")
    start_run(inputs={}, repository={"default_branch": "stable"})
    assert brunt(*RULES).places == [("a.py", 2)]
