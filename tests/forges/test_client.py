import time

import pytest

from brunt.errors import BruntError
from brunt.forges.api import ATTEMPTS, ForgeError
from brunt.forges.forge import Comment
from brunt.forges.github.client import GitHub, Link, open_pull_request
from tests.support.github import BOT, REPOSITORY, TOKEN, FakeGitHub

COMMENTS = "/issues/1/comments"


@pytest.fixture
def client(github, repo):
    with GitHub(github.env, repo.path) as opened:
        yield opened


def post(client):
    return client.send(Link, "POST", COMMENTS, {"body": "Hello"})


def test_a_pull_request_is_opened_once(github, repo):
    repo.change({"a.py": "1\n"}, {"a.py": "2\n"})
    wanted = {"head": "change", "base": "master", "title": "Fix", "body": "Why"}
    assert open_pull_request(github.env, repo.path, **wanted).endswith(f"{REPOSITORY}/pull/1")
    assert github.pulls == [wanted]
    with pytest.raises(BruntError, match="already exists"):
        open_pull_request(github.env, repo.path, **wanted)


def test_every_page_is_read(github, client):
    ids = [github.add_comment("ann", "Hi")["id"] for _ in range(205)]
    assert [each.id for each in client.pages(Comment, COMMENTS)] == ids


@pytest.mark.parametrize(
    ("status", "message", "headers", "seconds"),
    [
        (403, "Slow down", {"retry-after": 7}, 7),
        (429, "Slow down", {}, 60),
        (403, "You have exceeded a secondary rate limit", {}, 60),
    ],
)
def test_a_rate_limit_is_waited_out(github, client, waits, status, message, headers, seconds):
    github.fail("POST", status, message, headers)
    post(client)
    assert (waits, len(github.comments)) == ([seconds], 1)


def test_a_limit_that_lasts_an_hour_is_reported_at_once(github, client, waits):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3600}
    github.fail("POST", 403, "API rate limit exceeded", spent)
    with pytest.raises(ForgeError, match=r"Try again in 3\d\d\d s") as caught:
        post(client)
    assert (waits, caught.value.denied) == ([], False)


def test_a_server_fault_repeats_a_read_but_never_a_post(github, client):
    github.fail(".", 502, times=ATTEMPTS + 1)
    for call in (lambda: list(client.pages(Comment, COMMENTS)), lambda: post(client)):
        with pytest.raises(ForgeError, match="502"):
            call()
    assert [each.split()[0] for each in github.requests] == ["GET"] * ATTEMPTS + ["POST"]


def test_the_token_stays_out_of_messages(github, client):
    github.fail("POST", 401, f"Bad credentials: Bearer {TOKEN}")
    with pytest.raises(ForgeError, match=r"Bearer \[hidden\].*Check GITHUB_TOKEN"):
        post(client)


def test_a_redirect_is_followed_only_on_the_same_server(github, client, repo):
    path = f"/repos/{REPOSITORY}{COMMENTS}"
    github.fail("POST", 307, headers={"location": github.url + path})
    post(client)
    with FakeGitHub(repo) as other:
        github.fail("POST", 307, headers={"location": other.url + path})
        with pytest.raises(ForgeError, match="307"):
            post(client)
    assert (len(github.comments), other.requests) == (1, [])


@pytest.mark.parametrize("login", ["ann", BOT, "reviewer[bot]"])
def test_a_token_knows_its_own_login(github, client, login):
    github.login = login
    assert client.own_login() == login


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/acme/shop.git",
        "https://ann:secret@github.com/acme/shop/",
        "git@github.com:acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop",
    ],
)
def test_the_repository_comes_from_the_origin_remote(github, repo, remote):
    repo.git("remote", "add", "origin", remote)
    with GitHub(github.env | {"GITHUB_REPOSITORY": ""}, repo.path) as client:
        assert client.repository == "acme/shop"


def test_another_forges_remote_is_not_taken_for_one_on_github(repo):
    repo.git("remote", "add", "origin", "https://ann:secret@git.example.com/acme/shop.git")
    with pytest.raises(BruntError, match=r"is on git\.example\.com, not") as caught:
        GitHub({"GITHUB_TOKEN": TOKEN}, repo.path)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", ""),
        ("GITHUB_TOKEN", "two\nlines"),
        ("GITHUB_API_URL", "no url"),
        ("GITHUB_REPOSITORY", "acme/.."),
        ("GITHUB_REPOSITORY", ""),
    ],
)
def test_a_bad_setting_is_named(github, repo, name, value):
    with pytest.raises(BruntError, match=name):
        GitHub(github.env | {name: value}, repo.path)
