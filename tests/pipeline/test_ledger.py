"""A file counts as reviewed only when every changed row was answered for, in every run."""

import pytest

from brunt.pipeline.ledger import Ledger
from tests.support.changes import load


@pytest.mark.parametrize(
    ("covered", "state"),
    [
        ([], "failed"),
        ([([0, 1], 0)], "failed"),
        ([([0, 1], 0), ([0, 1], 0)], "failed"),
        ([([0], 0), ([0], 1)], "failed"),
        ([([0], 0), ([0], 0), ([0, 1], 1)], "failed"),
        ([([0], 0), ([1], 0), ([0, 1], 1)], "reviewed"),
    ],
)
def test_it_takes_all_rows_and_all_runs(repo, covered, state):
    repo.change({}, {"a.py": "x = 1\ny = 2\n"})
    ledger = Ledger(load(repo.path), runs=2)
    for rows, run in covered:
        ledger.cover("a.py", rows, run)
    assert [entry.state for entry in ledger.entries()] == [state]
