import os

import pytest

from brunt.pipeline.job import Target, prepare

CONFIG = "brunt.config.yaml"
IGNORE = {CONFIG: "ignore: [private/, AGENTS.md]\n"}
BASE = {"private/old.py": "from a import rate\nrate(trade_secret)\n", "AGENTS.md": "trade_secret\n"}
BASE["a.py"] = "def rate(x):\n    return x\n"
CHANGE = {"private/new.py": "trade_secret = 1\n", "a.py": "def rate(x, y):\n    return x\n"}


def add_ignore(repo, side, files=IGNORE):
    if side == "base branch":
        repo.git("switch", "-q", "master")
    repo.write(files)
    if side == "index":
        repo.git("add", "-A")
        repo.write(dict.fromkeys(files))
    elif side != "working tree":
        repo.commit()
    repo.git("switch", "-q", "change")


@pytest.mark.parametrize("side", ["commit", "index", "working tree", "base branch"])
@pytest.mark.parametrize("as_patch", [False, True])
def test_an_ignore_on_any_side_withholds(repo, model, brunt, side, as_patch):
    add_ignore(repo.change(BASE, CHANGE), side)
    given = ["--patch", "-"] if as_patch else ["master..HEAD"]
    run = brunt("scan", *given, "--format", "json", stdin=repo.git("diff", "master...HEAD"))
    expected = (0, "skipped") if side == "base branch" else (3, "failed")
    assert (run.exit_code, run.states["private/new.py"]) == expected
    assert ("def rate" in model.received, "trade_secret" in model.received) == (True, False)


def test_the_reader_withholds_untouched_files_too(repo):
    add_ignore(repo.change(BASE, CHANGE), "commit")
    job = prepare(Target(repo.path, "master..HEAD"), {"provider": "rules"}, dict(os.environ))
    assert job.change.reader.paths == ["a.py", CONFIG]
    assert job.change.reader.read(["private/old.py"]) == []


@pytest.mark.parametrize(
    ("side", "options"), [("working tree", []), ("commit", ["--trust-change"])]
)
def test_ones_own_or_a_trusted_ignore_skips(repo, model, brunt, side, options):
    add_ignore(repo.change(BASE, CHANGE), side)
    run = brunt("scan", "--format", "json", *options)
    assert (run.exit_code, run.states["private/new.py"]) == (0, "skipped")
    assert "trade_secret" not in model.received


def test_the_bases_ignore_holds_when_a_trusted_change_drops_it(repo, model, scan):
    repo.change(BASE | IGNORE, CHANGE | {CONFIG: "runs: 1\n"})
    assert scan("--trust-change").states["private/new.py"] == "skipped"
    assert "trade_secret" not in model.received


def test_a_named_settings_file_withholds_as_well(repo, model, scan):
    repo.change(BASE | {"ci/b.yaml": ""}, CHANGE | {"ci/b.yaml": f"{IGNORE[CONFIG]}typo: 1\n"})
    assert scan("--config", "ci/b.yaml").states["private/new.py"] == "failed"
    assert "trade_secret" not in model.received


def test_a_patch_made_in_a_folder_keeps_the_roots_patterns(repo, model):
    import brunt

    repo.change({CONFIG: "ignore: [web/private/]\n"}, {"web/private/a.py": "trade_secret = 1\n"})
    patch = repo.git("-C", "web", "diff", "--relative", "master")
    assert brunt.scan(patch=patch, repo=repo.path / "web").files[0].state == "skipped"
    assert "trade_secret" not in model.received


@pytest.mark.parametrize(
    "pattern",
    [
        *("!private/**", "[z-a]", "", "/", "./", "#private", "private[", "../private", "a//b"),
        *(" private/", "private/, docs/", "private/ docs/", "{private,docs}/", "^private/.*$"),
        *("~/private", "C:/private", ":(exclude)private", "\u201cprivate\u201d", "private\\*"),
        "private/\u200b",
    ],
)
@pytest.mark.parametrize("side", ["base", "change"])
def test_a_pattern_that_can_match_nothing_is_refused(repo, model, scan, pattern, side):
    settings = {CONFIG: f"ignore: ['{pattern}']\n"}
    repo.change(settings if side == "base" else {}, CHANGE | settings)
    run = scan()
    assert (run.exit_code, "would match nothing" in run.stderr, model.bodies) == (2, True, [])


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("{{cookiecutter.name}}/", "{{cookiecutter.name}}/a.py"),
        ("My Notes/", "My Notes/a.py"),
        ("app/\\[id\\]/", "app/[id]/a.py"),
        ("\\#a.py", "#a.py"),
        ("app/(admin)/**", "app/(admin)/a.py"),
        ("*.[pq]y", "a.py"),
    ],
)
def test_odd_patterns_that_do_match_are_accepted(repo, scan, pattern, path):
    repo.change({CONFIG: f"ignore: ['{pattern}']\n"}, {path: "x = 1\n"})
    assert scan("--provider", "rules").states == {path: "skipped"}
