"""Files as releases wrote them. Never edit one: add a file for a new version."""

import json
from pathlib import Path

from brunt.policy.config import parse_config
from brunt.report.model import load_report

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
