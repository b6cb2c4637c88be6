import itertools

import pytest

from benchmarks.answer_key import claim, shown_lines
from tests.support.scanning import job_of


@pytest.fixture
def change(repo):
    repo.change(
        {"a.py": "def f():\n    x = 0\n    y = 0\n"}, {"a.py": "def f():\n    x = 0\n    input()\n"}
    )


def test_an_unchanged_rescan_sends_nothing_and_shows_when_it_was_proven(change, model, scan):
    model.flag("input()")
    first = scan()
    model.bodies.clear()
    second = scan()
    assert (model.bodies, second.exit_code, second.findings) == ([], 1, first.findings)
    assert second.report["canaries"] == first.report["canaries"] | {"from_cache": True}
    assert f"proven {first.report['canaries']['checked_at']}" in second.stderr


def test_a_later_push_is_reviewed_with_fresh_canaries(repo, change, model, scan):
    model.flag("exit()")
    assert scan().exit_code == 0
    repo.commit({"a.py": "def f():\n    exit()\n"})
    run = scan()
    assert (run.exit_code, run.report["canaries"]["from_cache"]) == (1, False)


@pytest.mark.parametrize(
    "options",
    [
        ("--no-cache",),
        ("--vectors", "security"),
        ("--effort", "low"),
        ("--max-tokens", "999"),
        ("--lookups", "2"),
        ("--intent", "Keep y."),
    ],
)
def test_what_shapes_an_answer_misses_the_cache(change, model, scan, options):
    scan("--no-canary")
    scan("--no-canary", *options)
    assert len(model.asked("review")) == 2


def test_cache_clear_empties_it(change, model, scan, brunt):
    scan("--no-canary")
    assert brunt("cache", "clear").stdout == "Deleted 3 cached answers.\n"
    assert scan("--no-canary").report["usage"]["cached_answers"] == 0


def test_answers_from_an_untrusted_scan_are_never_reused(change, model, scan):
    model.flag("input()")
    model.awake = lambda prompt: False
    assert scan().report["status"] == "untrusted"
    model.awake = lambda prompt: True
    assert scan("--no-canary").exit_code == 1


def test_answers_that_were_never_proven_need_canaries(change, model, scan):
    scan("--no-canary")
    model.awake = lambda prompt: False
    assert scan().report["status"] == "untrusted"


def test_one_edit_in_700_files_resends_under_three_percent(repo, model, scan):
    files = {
        f"pkg{n % 9}/m{n}.py": f"def f{n}(a):\n" + "    a += abs(a)\n" * 12 for n in range(700)
    }
    repo.change({}, files)
    whole = scan("--no-canary").report["usage"]["input_tokens"]
    repo.commit({"pkg3/m300.py": files["pkg3/m300.py"] + "    return a\n"})
    assert 0 < scan("--no-canary").report["usage"]["input_tokens"] < 0.03 * whole


@pytest.mark.parametrize(
    ("hits", "options", "gates"),
    [
        (1, (), False),
        (2, (), True),
        (1, ("--min-votes", "1"), True),
        (2, ("--min-votes", "3"), False),
    ],
)
def test_runs_vote_and_the_majority_gates(change, model, brunt, hits, options, gates):
    turns = itertools.count()

    def sometimes(prompt):
        if job_of(prompt) != "review" or (turn := next(turns)) >= hits:
            return []
        return [
            claim(each, title=f"Wording {turn}") for each in shown_lines(prompt) if each.mark == "+"
        ]

    model.findings = sometimes
    run = brunt("scan", "master..HEAD", "--no-canary", "--runs", "3", *options)
    assert (run.exit_code, run.stdout.count(f"{hits}/3 runs")) == (gates, 1)
    assert len(model.asked("review")) == 3


def test_more_runs_reuse_the_samples_already_taken(change, model, scan):
    scan("--no-canary", "--runs", "2")
    scan("--no-canary", "--runs", "3")
    assert len(model.asked("review")) == 3


def test_one_run_does_not_stand_for_three(change, model, scan):
    turns = itertools.count()
    model.fault = lambda prompt: "refusal" if job_of(prompt) == "review" and next(turns) else None
    assert scan("--no-canary", "--runs", "3").states == {"a.py": "failed"}


def test_a_push_resends_only_packs_whose_code_or_looked_up_code_changed(repo, model, scan):
    repo.change({"lib.txt": "limit 1\n"}, {f"m{n}.py": f"x = {n}\n" for n in range(30)})
    model.lookups = [{"kind": "read", "path": "lib.txt"}]

    def conversations():
        model.prompts.clear()
        assert scan().exit_code == 0
        return len(model.asked("review")) // 2

    packs = conversations()
    repo.commit({"m3.py": "x = -3\n"}, "Another message")
    assert (packs >= 3, conversations()) == (True, 1)
    repo.commit({"lib.txt": "limit 2\n"})
    assert conversations() >= packs
    assert scan().report["files_read"] == []
    assert conversations() == 0


def test_a_split_with_a_failed_half_is_not_cached_as_whole(repo, model, scan):
    repo.change({}, {"a.py": "a = 1\n", "b.py": "exploit = 1\n"})
    model.fault = lambda prompt: "refusal" if "exploit =" in prompt else None
    assert scan().states == scan().states == {"a.py": "reviewed", "b.py": "failed"}
    model.fault = lambda prompt: None
    model.flag("exploit =")
    model.prompts.clear()
    assert scan().places == [("b.py", 1)]
    assert ["=== a.py" in prompt for prompt in model.asked("review")] == [False]


def test_a_conversation_that_missed_its_canary_is_not_cached(change, model, scan):
    model.flag("input()")
    model.awake = lambda prompt: job_of(prompt) != "review"
    assert scan().exit_code == 3
    model.awake = lambda prompt: True
    assert scan("--no-canary").exit_code == 1


def test_a_cache_that_cannot_be_written_costs_only_a_note(
    change, model, scan, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    run = scan()
    assert (run.exit_code, "without its cache" in run.stderr) == (0, True)
