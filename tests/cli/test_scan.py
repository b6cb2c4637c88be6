import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import anyio
import jsonschema
import pytest

import brunt as package
from brunt.providers.cache import default_cache_path
from brunt.report.model import load_report
from tests.support.scanning import COMMAND, job_of

ROOT = Path(__file__).parents[2]
SQL = 'def find(db, name):\n    return db.execute(f"SELECT * FROM t WHERE name = {name}")\n'
SHELL = 'const { exec } = require("child_process");\n\nfunction ls(d) {\n  exec(`ls ${d}`);\n}\n'
RULES = ("scan", "master..HEAD", "--provider", "rules")


@pytest.fixture
def buggy(repo):
    return repo.change({"keep.txt": ""}, {"db.py": SQL, "web/run.js": SHELL, "notes.md": "Hi\n"})


def test_rules_find_injections_on_the_right_lines_and_skip_what_they_do_not_cover(buggy, scan):
    run = scan("--provider", "rules")
    assert (run.exit_code, run.places) == (1, [("db.py", 2), ("web/run.js", 4)])
    assert run.reasons["notes.md"] == "no rule covers .md files"
    assert "no model was tested" in run.stderr


def test_text_reads_like_a_compilers(repo, model, brunt):
    repo.change({"a.py": "def f(a):\n    return a\n"}, {"a.py": "def f(a):\n    return 1 / a\n"})
    model.flag("1 / a", title="Divides by zero", scenario="f(0) raises.", replacement="return a")
    model.verdicts = lambda prompt: [{"id": n, "action": "keep"} for n in (1, 2)]
    *body, closing = brunt("scan", "master..HEAD").stdout.splitlines()
    assert body[2:] == [
        "a.py:2: high: Divides by zero [correctness/logic]",
        "  1  | def f(a):",
        "    -|     return a",
        "> 2 +|     return 1 / a",
        "  why: f(0) raises.",
        "  fix: Mend it.",
        "    =|     return a",
        "  id: 68ee76ae",
        "",
        "note: The model has no list price, so no cost cap applied. Set BRUNT_PRICE.",
        "",
    ]
    assert closing.startswith(
        "FAILED: 1 finding, 1 gating (--fail-on high). 1 of 1 file reviewed; 3/3 canaries caught"
    )


@pytest.mark.parametrize(
    ("level", "code"), [("low", 1), ("HIGH", 1), ("critical", 0), ("never", 0)]
)
def test_fail_on_sets_the_gate(buggy, brunt, level, code):
    assert brunt(*RULES, "--fail-on", level).exit_code == code


@pytest.mark.parametrize("head", [{}, {"logo.png": b"\0"}])
def test_reviewing_nothing_never_reads_as_a_clean_review(repo, model, brunt, scan, head):
    repo.change({}, head)
    run = brunt("scan", "master..HEAD")
    assert (run.exit_code, model.bodies) == (0, [])
    assert "NOTHING REVIEWED" in run.stdout
    assert "no findings" not in run.stdout
    assert list(scan().states) == list(head)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--vectors", "secrity"), "Did you mean 'security'"),
        (("--runs", "0"), "'runs' cannot be 0"),
        (("--min-votes", "2"), "nothing could ever gate"),
        (("--staged",), "only one of"),
        (("--output", "json"), "use --format json"),
        (("--output", ".brunt-baseline.json"), "brunt baseline"),
        (("--diff", "a..b"), "range once"),
        (("--scope", "nowhere"), "No file of the repository"),
        (("--config", "missing.yaml"), "Cannot read"),
        (("--canaries", "4", "--no-canary"), "either"),
        (("--output", "db.py/out.json"), "Cannot write"),
        (("--output", "db.py"), "named like a source file"),
        (("--provider", "anthropc"), "anthropic"),
    ],
)
def test_bad_usage_exits_2_before_anything_is_sent(buggy, model, brunt, options, words):
    run = brunt("scan", "master..HEAD", *options)
    assert (run.exit_code, run.stdout, model.bodies) == (2, "", [])
    assert words in run.stderr


def test_scope_lists_the_rest_as_skipped(buggy, brunt):
    run = brunt(
        "scan", "--diff", "master..HEAD", "--provider=rules", "--scope=web/", "--format=json"
    )
    assert run.places == [("web/run.js", 4)]
    assert run.reasons["db.py"] == "outside --scope"


def test_one_scan_writes_several_formats(buggy, brunt, tmp_path):
    run = brunt(*RULES, "-o", tmp_path / "new/r.json", "-o", tmp_path / "r.sarif")
    assert "db.py:2: high" in run.stdout
    assert load_report(tmp_path / "new/r.json").exit_code == run.exit_code == 1
    assert len(json.loads((tmp_path / "r.sarif").read_text())["runs"][0]["results"]) == 2
    assert brunt(*RULES, "--format", "json", "-o", tmp_path / "report").stdout == ""
    assert len(load_report(tmp_path / "report").findings) == 2


def test_a_dry_run_sends_nothing_and_comes_close(repo, model, brunt, scan):
    repo.change({}, {"a.py": "def f(a):\n    return a\n", "b.txt": "text\n"})
    model.model = "claude-sonnet-5-6"
    planned = scan("--dry-run", "--model", model.model, "--lookups", 0).report
    assert "DRY RUN" in brunt("scan", "master..HEAD", "--dry-run").stdout
    assert model.bodies == []
    assert {each["state"] for each in planned["files"]} == {"review"}
    used = scan("--model", model.model, "--lookups", 0).report["usage"]
    for key in ("requests", "input_tokens", "cost_usd"):
        assert planned[key] == pytest.approx(used[key], rel=0.2)


def test_an_audit_reviews_whole_files(buggy, brunt):
    buggy.git("switch", "-qC", "master")
    options = ("--provider", "rules", "--format", "json")
    assert brunt("audit", *options).places == [("db.py", 2), ("web/run.js", 4)]
    assert brunt("audit", "web", *options).states == {"web/run.js": "reviewed"}


def test_reports_fit_the_published_schema(buggy, model, brunt, scan):
    schema = brunt("schema").stdout
    assert schema == (ROOT / "docs/report.schema.json").read_text(), "run `brunt schema`"
    jsonschema.validate(scan().report, json.loads(schema))


def test_python_callers_get_the_report(buggy, capsys):
    report = package.scan("master..HEAD", repo=buggy.path, provider="rules", scope="db.py")
    assert [(each.path, each.line) for each in report.findings] == [("db.py", 2)]
    patch = buggy.git("diff", "master")
    later = anyio.run(lambda: package.scan_async(patch=patch, repo=buggy.path, provider="rules"))
    assert (later.exit_code, len(later.findings), *capsys.readouterr()) == (1, 2, "", "")
    with pytest.raises(package.BruntError, match="Did you mean 'runs'"):
        package.scan(repo=buggy.path, run=3)


def test_doctor_tries_a_real_request_and_names_the_fix(buggy, model, brunt):
    run = brunt("doctor")
    assert (run.exit_code, len(model.prompts)) == (0, 1)
    model.fault = lambda prompt: "401"
    buggy.write({"brunt.config.yaml": "rnus: 2\n"})
    run = brunt("doctor")
    assert run.exit_code == 2
    assert all(words in run.stdout for words in ("ANTHROPIC_API_KEY", "Did you mean 'runs'"))


def test_help_and_completion_load_no_heavy_library():
    env = os.environ | {"_BRUNT_COMPLETE": "bash_complete", "COMP_CWORD": "3"}
    env["COMP_WORDS"] = "brunt scan --provider ol"
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "brunt"], env=env, capture_output=True
    )
    assert done.stdout == b"plain,ollama\n"
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "brunt", "-h"], capture_output=True
    )
    assert b"scan" in done.stdout
    assert not any(name in done.stderr for name in (b"pydantic", b"anyio", b"httpx", b"yaml"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_the_partial_report_and_a_rerun_pays_for_the_rest(repo, model, scan, number):
    lines = "".join(f"v{n} = max({n}, 'some text to fill the line')\n" for n in range(90))
    files = {f"m{n:02}.py": "x = 1\n" for n in range(14)}
    repo.change({}, files | {"a.py": lines + "input()\n", "z.py": "input()\n"})
    model.flag("input()")
    answered, stalled, release = [], [], threading.Event()

    def stall_the_second_pack(prompt):
        if job_of(prompt) == "review":
            (stalled if answered else answered).append("=== a.py" in prompt)
            release.wait(60 * len(stalled))
        return True

    def first_is_stored():
        cache = default_cache_path(os.environ)
        return cache.exists() and b'"claims"' in cache.read_bytes()

    model.awake = stall_the_second_pack
    options = ["--no-canary", "--concurrency", "1"]
    command = [*COMMAND, "scan", "master..HEAD", "--format", "json", *options]
    with subprocess.Popen(command, cwd=repo.path, stdout=subprocess.PIPE) as process:
        while process.poll() is None and not (stalled and first_is_stored()):
            time.sleep(0.05)
        time.sleep(0.5)  # for the scan to take in what it has just stored
        process.send_signal(number)
        report = json.loads(process.communicate(timeout=20)[0])
    release.set()
    assert (process.returncode, len(report["findings"])) == (3, 1)
    assert {each["reason"] for each in report["files"]} == {None, "the scan was interrupted"}
    model.prompts.clear()
    model.awake = lambda prompt: True
    assert len(scan(*options).findings) == 2
    assert ["=== a.py" in prompt for prompt in model.asked("review")] == stalled


def test_a_scan_neither_imports_nor_runs_the_repository(repo):
    trap = "open('ran', 'w')\n"
    repo.change({}, dict.fromkeys(["click.py", "pathlib.py", "yaml.py"], trap))
    repo.commit({"git": "#!/bin/sh\ntouch ran\n"})
    (repo.path / "git").chmod(0o755)
    env = os.environ | {"PATH": f".{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([*COMMAND, *RULES], cwd=repo.path, env=env, capture_output=True)
    assert (done.returncode, (repo.path / "ran").exists()) == (0, False)


@pytest.mark.parametrize(("redirect", "code"), [("2>&-", 1), (">&-", 1), (">/dev/full", 2)])
def test_a_closed_or_full_stream_is_no_crash(buggy, redirect, code):
    if "full" in redirect and not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    command = ["sh", "-c", f'"$@" {redirect}', "sh", *COMMAND, *RULES]
    done = subprocess.run(command, cwd=buggy.path, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stdout + done.stderr) == (code, False)


def test_a_dry_run_warns_of_a_cap_that_leaves_no_room(buggy, model, scan):
    options = ("--dry-run", "--model", "claude-sonnet-5-6")
    assert scan(*options).report["notes"] == []
    assert "Raise --max-cost" in scan(*options, "--max-cost", "0.1").report["notes"][0]


def test_doctor_does_not_fail_over_a_provider_that_no_scan_would_use(
    buggy, model, brunt, monkeypatch
):
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    run = brunt("doctor")
    assert (run.exit_code, "not tested: name the model" in run.stdout) == (0, True)


def test_a_dry_run_says_that_it_writes_no_report(buggy, brunt, tmp_path):
    run = brunt(*RULES, "--dry-run", "-o", tmp_path / "report.json")
    assert "report.json was not written" in " ".join(run.stderr.split())
    assert not (tmp_path / "report.json").exists()


@pytest.mark.parametrize("order", [1, -1])
def test_a_cell_magic_hides_no_other_cell_from_the_rules(repo, scan, order):
    sources = [["%%bash\n", "echo $HOME and more"], ["eval(input())"]][::order]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    repo.change({}, {"a.ipynb": json.dumps({"cells": cells}, indent=1)})
    run = scan("--provider", "rules")
    assert (run.exit_code, [each["source"] for each in run.findings]) == (1, ["ruff:S307"])


@pytest.mark.parametrize(
    ("name", "words"), [("db.py", "--scope db.py"), ("main..HEAD", "Did you mean 'master'")]
)
def test_a_slip_in_the_range_gets_its_own_remedy(buggy, brunt, name, words):
    run = brunt("scan", name, "--provider", "rules")
    assert (run.exit_code, words in run.stderr) == (2, True)


def test_a_reversed_range_is_named_as_such(buggy, brunt):
    assert "Did you mean master..HEAD?" in brunt("scan", "HEAD..master", "--provider=rules").stdout
    buggy.git("switch", "-q", "master")
    assert "Did you mean HEAD..change?" in brunt("scan", "change", "--provider=rules").stdout


@pytest.mark.parametrize("scope", ["run.js", "."])
def test_a_scope_fits_a_patch_whose_paths_start_at_this_folder(buggy, scope):
    patch = buggy.git("-C", "web", "diff", "--relative", "master")
    report = package.scan(patch=patch, repo=buggy.path / "web", scope=scope, provider="rules")
    assert [(each.path, each.state) for each in report.files] == [("run.js", "reviewed")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ignore:\n  -src/\n  -cart.py\n", "after a dash and a space"),
        ("ignore: src/, cart.py\n", "after a dash and a space"),
        ("ignore:\n  - src\\cart.py\n", "Write / between folders"),
        ("fail_on: nevr\n", "'never'"),
    ],
)
def test_a_slip_in_the_settings_is_refused(buggy, brunt, text, words):
    buggy.write({"brunt.config.yaml": text})
    run = brunt(*RULES, "--trust-change")
    assert (run.exit_code, words in run.stderr) == (2, True)


def test_a_provider_that_is_down_is_named_at_once_and_only_once(buggy, model, brunt):
    model.fault = lambda prompt: "500"
    run = brunt("scan", "master..HEAD", "--retries", "1")
    assert run.stderr.count("trying again: HTTP 500") == 1


def test_doctor_checks_canaries_that_are_not_yet_committed(buggy, model, brunt):
    buggy.write({".brunt-canaries/own.yaml": "language: cobol\ncanaries: []\n"})
    run = brunt("doctor")
    assert (run.exit_code, "cobol" in run.stdout) == (2, True)


@pytest.mark.parametrize("slip", [{"audit": "src"}, {"patch": Path("a.diff")}])
def test_python_callers_are_told_of_a_wrong_type(buggy, slip):
    with pytest.raises(package.BruntError, match=next(iter(slip))):
        package.scan(repo=buggy.path, provider="rules", **slip)


def test_a_dry_run_needs_no_key(buggy, brunt):
    run = brunt("scan", "master..HEAD", "--dry-run", "--provider=anthropic", "--format=json")
    assert run.report["cost_usd"] > 0


def test_a_given_price_is_charged_and_capped(buggy, model, scan, monkeypatch):
    monkeypatch.setenv("BRUNT_PRICE", "2/10")
    usage = scan("--max-cost", "5").report["usage"]
    expected = (2 * usage["input_tokens"] + 10 * usage["output_tokens"]) / 1e6
    assert usage["cost_usd"] == pytest.approx(expected)
    assert scan("--max-cost", "0.01", "--no-cache").report["usage"]["requests"] == 0
    monkeypatch.setenv("BRUNT_PRICE", "2,5")
    assert "such as 3/15" in scan("--no-cache").stderr


def test_source_that_the_base_stores_in_lfs_is_skipped(repo, scan):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 9\n"
    repo.change({".gitattributes": "*.sql filter=lfs\n"}, {"dump.sql": pointer})
    repo.git("config", "diff.orderFile", "missing")
    run = scan("--provider", "rules")
    assert (run.exit_code, run.reasons) == (0, {"dump.sql": "stored in Git LFS"})
