"""A comparison says when its runs are too few, and gives each provider its own model."""

import os

import pytest

from brunt.bench import stats


@pytest.fixture
def bench_run(repo, model, brunt, monkeypatch):
    repo.change({"a.py": "x = 1\n"}, {"a.py": "x = faulty()\n"})
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    monkeypatch.setenv("OPENAI_BASE_URL", os.environ["ANTHROPIC_BASE_URL"])
    return lambda words: brunt("bench", "run", "master..HEAD", "--no-canary", *words.split())


def test_three_runs_are_too_few_and_the_number_it_names_is_enough(bench_run, model):
    model.flag("faulty")
    few, enough = (
        " ".join(bench_run(f"--provider anthropic --provider rules --runs {runs}").stdout.split())
        for runs in (3, 4)
    )
    assert "Every difference is within noise" not in few
    assert "Too few runs" in few
    assert "(--runs 4)" in few
    assert "Beyond noise" in enough


@pytest.mark.parametrize("runs", [1, 2, 3])
def test_a_steady_difference_on_one_change_needs_four_runs(runs):
    assert stats.runs_needed(stats.ratio, {0: [(5, 1)] * runs}, {0: [(0, 1)] * runs}) == 4
    assert stats.runs_needed(stats.ratio, {0: [(5, 1)] * runs}, {0: [(5, 1)] * runs}) is None


def test_providers_and_models_pair_up_in_order(bench_run):
    said = bench_run(
        "--provider anthropic --model A --provider rules --provider openai --model B --dry-run"
    ).stderr
    names = [line.split()[1] for line in said.splitlines() if line.startswith("Variant ")]
    assert names == ["anthropic/A:", "rules:", "openai/B:"]


def test_unequal_numbers_are_refused(bench_run):
    result = bench_run(
        "--provider anthropic --model A --model B --provider openai --model C --dry-run"
    )
    assert result.exit_code == 2
    assert "Cannot pair 2 providers with 3 models" in result.stderr
