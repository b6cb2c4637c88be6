"""Files as releases wrote them. Never edit one: add a file for a new version."""

import base64
import json
import re
import zlib
from pathlib import Path

import pytest

from brunt.forges.comments import read_summary
from brunt.forges.forge import Comment
from brunt.policy.config import parse_config
from brunt.report.model import load_report
from tests.support.github import FakeGitHub

HERE = Path(__file__).parent
ORDERS = """\
def find_order(db, order_id):
    return db.execute(f"SELECT * FROM orders WHERE id = {order_id}")
"""


def test_a_version_1_report_opens_whole():
    path = HERE / "report-1.json"
    opened = load_report(path).model_dump(mode="json", exclude_unset=True)
    assert opened == json.loads(path.read_text())


def test_a_version_1_baseline_still_suppresses_its_finding(repo, scan):
    repo.change({}, {"orders.py": ORDERS})
    run = scan("--provider", "rules", "--baseline-path", HERE / "baseline-1.json")
    assert (run.exit_code, len(run.report["suppressed"])) == (0, 1)


def test_version_1_settings_open_whole():
    config = parse_config((HERE / "settings-1.yaml").read_bytes(), "settings")
    assert (len(config.values), config.values["vectors"]) == (18, ("security", "money"))
    assert config.variants == {"cheap": {"provider": "ollama", "model": "small"}}


READ_ANOTHER_WAY = {
    "masked_now.py": b'connect(dbPass="marmot77x") + faulty()\n',
    "masked_before.yaml": b"password: --no-check-certificate # faulty\n",
    "decoded_now.py": b"# coding: latin-1\nfaulty('caf\xe9')\n",
}


def test_a_baseline_still_matches_lines_that_are_now_masked_or_decoded_another_way(
    repo, model, scan
):
    stored = Path(__file__).with_name("baseline-1-readings.json").read_bytes()
    repo.change({".brunt-baseline.json": stored}, READ_ANOTHER_WAY)
    model.flag("faulty")
    run = scan("--no-canary", "--vectors", "correctness")
    assert (run.exit_code, run.findings) == (0, [])
    assert {each["path"] for each in run.report["suppressed"]} == READ_ANOTHER_WAY.keys()


ANNOTATED_CLASS = """\
@Slow
@RunWith(Runner::class)
class Shop {
    fun total() {
        faulty()
    }

    private companion object {
        const val A = 1
    }
}
"""


def test_a_baseline_still_matches_in_a_kotlin_class_that_was_not_parsed(repo, model, scan):
    stored = (HERE / "baseline-1-kotlin.json").read_bytes()
    repo.change({".brunt-baseline.json": stored}, {"Shop.kt": ANNOTATED_CLASS})
    model.flag("faulty()")
    run = scan("--no-canary")
    [accepted] = run.report["suppressed"]
    assert (run.exit_code, accepted["symbol"]) == (0, "Shop.total")


SHOP = (
    "def total(price, tax):\n    return price - tax\n\n\ndef first(items):\n    return items[1]\n"
)


@pytest.mark.parametrize("kept", [("summary", "threads"), ("summary",), ("threads",)])
def test_version_1_comments_still_hold_their_findings(repo, model, brunt, monkeypatch, kept):
    """The model finds nothing, so the findings come from the comments."""
    stored = json.loads((HERE / "comments-1.json").read_text())
    repo.change({}, {"shop.py": SHOP})
    with FakeGitHub(repo) as github:
        github.add_pull("change")
        if "summary" in kept:
            github.add_comment(github.login, stored["summary"])
        for thread in stored["threads"] if "threads" in kept else ():
            github.add_comment(github.login, to=github.review_comments, **thread)
        for name, value in github.env.items():
            monkeypatch.setenv(name, value)
        run = brunt("scan", "--pr-comment", "--pr-number", 1, "--format", "json")
    assert (run.exit_code, run.places) == (1, [("shop.py", 2), ("shop.py", 6)])
    assert (len(github.comments), len(github.review_comments)) == (1, 2)


def test_a_version_1_state_opens_whole():
    body = json.loads((HERE / "comments-1.json").read_text())["summary"]
    written = json.loads(zlib.decompress(base64.b64decode(re.search(r"state (\S+)", body)[1])))
    state = read_summary(Comment(id=1, body=body)).state
    assert state.model_dump(mode="json", exclude_unset=True) == written
    assert all(written[part] for part in ("memory", "fixed", "suppressed", "approval"))
