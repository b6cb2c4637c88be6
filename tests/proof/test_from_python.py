import sys

import pytest

import brunt as api
from tests.support.proving import FIRST_TEST, MEND_TOTAL, TOTAL_TEST, shop

TOTAL = "sum(prices) + count"
VERIFY = {"canaries": 0, "verify": True, "unsafe_no_sandbox": True, "test_repairs": 0}


def test_a_dry_run_is_the_commands_and_needs_no_key(repo, model, scan, monkeypatch):
    shop(repo)
    monkeypatch.delenv("ANTHROPIC_API_KEY")

    planned = api.dry_run("master..HEAD", repo=repo.path, provider="anthropic", seed=1)

    printed = scan("--dry-run", "--provider", "anthropic", "--seed", 1).report
    assert isinstance(planned, api.Estimate)
    assert planned.model_dump(mode="json") == printed
    assert planned.requests
    assert not model.bodies


def test_a_fix_is_applied_and_paths_start_at_the_repository(repo, author):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL]])

    report = api.scan("master..HEAD", repo=repo.path, fix=True, proof_dir="../kept", **VERIFY)

    assert report.findings[0].proof.fix.status == "applied"
    assert TOTAL not in (repo.path / "shop.py").read_text()
    assert list((repo.path.parent / "kept").glob("001-*.patch"))


def test_one_finding_is_tried_and_the_others_still_gate(repo, author):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST)
    author.finds("prices[0]", FIRST_TEST)
    one, other = api.scan("master..HEAD", repo=repo.path, canaries=0).findings

    report = api.scan("master..HEAD", repo=repo.path, finding=one.short_id, **VERIFY)

    found = {each.short_id: each for each in report.findings}
    assert found[one.short_id].proof.status == "proven"
    assert (found[other.short_id].proof, found[other.short_id].gates) == (None, True)
    assert len(author.asked("test")) == 1


def test_an_unknown_finding_is_no_clean_result(repo, author):
    shop(repo)

    assert api.scan("master..HEAD", repo=repo.path, finding="nothing", **VERIFY).exit_code == 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"verify": True, "unsafe_no_sandbox": "no"}, "True or False"),
        ({"verify": True, "test_timeout": 0}, "1 or more"),
        ({"verify": True, "finding": 3}, "short_id"),
        ({"tests": True, "proof_dir": 3}, "takes text"),
        ({"finding": "a"}, "needs `tests`"),
        ({"finding": "a", "only_proven": True}, "no `only_proven`"),
        ({"verify": True, "tests": False}, "needs tests"),
    ],
)
def test_bad_options_are_refused_before_any_request(repo, model, options, words):
    shop(repo)

    with pytest.raises(api.BruntError, match=words):
        api.scan("master..HEAD", repo=repo.path, **options)
    assert not model.bodies


def test_the_server_names_the_extra_that_it_needs(brunt, monkeypatch):
    monkeypatch.delitem(sys.modules, "brunt.mcp_server", raising=False)
    for name in ("mcp", "mcp.server"):
        monkeypatch.setitem(sys.modules, name, None)

    run = brunt("mcp")

    assert (run.exit_code, run.stdout) == (2, "")
    assert "pipx install --force '.[mcp]'" in run.stderr
