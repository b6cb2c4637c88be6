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
