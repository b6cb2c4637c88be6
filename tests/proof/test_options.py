import re
import shutil
from pathlib import Path

import pytest

from tests.support.processes import write_program
from tests.support.proving import HEAD, TOTAL_TEST, proof_of, shop, state_of, unit_test

TOTAL = "sum(prices) + count"


def failed_stage(run):
    return next(each["reason"] for each in run.report["stages"] if each["state"] == "failed")


def test_a_plain_scan_asks_for_no_test(repo, author, scan):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST)

    assert proof_of(scan("--no-canary")) is None
    assert not author.asked("test")


def test_tests_are_saved_outside_the_tree_and_not_run(repo, author, scan, tmp_path):
    shop(repo)
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    author.finds(TOTAL, code)
    before = state_of(repo.path)

    run = scan("--no-canary", "--tests")

    proof = proof_of(run)
    saved = Path(proof["test"]["saved_to"])
    assert (proof["status"], proof["level"], saved.read_text()) == ("unproven", 0, code)
    assert (proof["test"]["framework"], saved.parent.name) == ("unittest", "tests")
    shown = re.search(r"are saved in ~/(\S+)\.", run.stderr)
    assert Path.home() / shown[1] == saved.parents[1]
    assert not (tmp_path / "ran").exists()
    assert state_of(repo.path) == before


def test_a_test_can_be_saved_in_its_place_in_the_project(repo, author, scan):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST)

    proof = proof_of(scan("--no-canary", "--tests", "--proof-dir", "."))

    assert (repo.path / proof["test"]["path"]).read_text() == TOTAL_TEST


def test_a_named_folder_is_never_written_through_a_symlink(repo, author, scan, tmp_path):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST)
    for name in ("kept", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "kept" / "tests").symlink_to(tmp_path / "elsewhere")

    run = scan("--no-canary", "--tests", "--proof-dir", tmp_path / "kept")

    assert (run.exit_code, "behind a symlink" in failed_stage(run)) == (3, True)
    assert not list((tmp_path / "elsewhere").iterdir())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--fix", "--no-tests"], "--fix needs tests"),
        (["--fix-retries", "0"], "--fix-retries applies only"),
        (["--tests", "--unsafe-no-sandbox"], "--unsafe-no-sandbox applies only"),
        (["--tests", "--provider", "rules"], "written by a model"),
        (["--pr", "--unsafe-no-sandbox"], "no GitHub token"),
    ],
)
def test_what_cannot_work_is_refused_before_any_request(repo, model, scan, arguments, words):
    shop(repo)

    run = scan(*arguments)

    assert (run.exit_code, words in run.stderr, model.prompts) == (2, True, [])


@pytest.mark.parametrize("script", [None, "echo 'bwrap: no user namespaces' >&2; exit 1"])
def test_with_no_working_sandbox_it_refuses_and_names_the_flag(
    repo, model, scan, tmp_path, monkeypatch, script
):
    shop(repo)
    write_program(tmp_path / "bin" / ("bwrap" if script else "other"), script)
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr("sys.platform", "linux")

    run = scan("--verify")

    assert (run.exit_code, model.prompts) == (2, [])
    assert "--unsafe-no-sandbox" in run.stderr
    assert ("no user namespaces" if script else "Install bubblewrap") in run.stderr


def test_a_finding_that_got_no_test_is_no_pass(repo, author, verify):
    shop(repo)
    author.finds(TOTAL, "")

    run = verify("--only-proven")

    assert (run.exit_code, proof_of(run)["attempted"]) == (3, False)


def test_only_proven_lets_a_finding_pass_that_was_tested(repo, author, verify):
    shop(repo)
    author.finds(TOTAL, unit_test("self.assertEqual(shop.total([2], 2), 4)"))

    run = verify("--only-proven")

    assert (run.exit_code, proof_of(run)["status"]) == (0, "unproven")
    assert "1 unproven finding would have gated" in run.stderr


def test_a_provider_that_fails_is_no_pass(repo, author, verify):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST)
    author.model.fault = lambda prompt: "refusal" if "You write one test" in prompt else None

    run = verify("--only-proven")

    assert (run.exit_code, proof_of(run)["attempted"]) == (3, False)


def test_a_missing_runner_is_no_pass_and_costs_no_request(repo, author, verify):
    manifest = '{"scripts": {"test": "vitest"}}'
    repo.change({"package.json": manifest}, {"a.js": "export const a = 1 + 1;\n"})
    author.finds("1 + 1", "unused")

    run = verify("--only-proven")

    assert (run.exit_code, author.asked("test")) == (3, [])
    assert "install" in failed_stage(run)


def test_code_that_lacks_its_dependencies_is_no_pass(repo, author, verify):
    shop(repo, head={"shop.py": f"import not_installed\n{HEAD}"})
    author.finds(TOTAL, TOTAL_TEST)

    run = verify("--only-proven")

    assert (run.exit_code, proof_of(run)["attempted"]) == (3, False)
    assert "No module named 'not_installed'" in failed_stage(run)


@pytest.mark.parametrize(("arguments", "exit_code"), [([], 1), (["--only-proven"], 3)])
def test_a_language_with_no_runner_is_no_pass(repo, author, verify, arguments, exit_code):
    repo.change({}, {"A.java": "class A { int a = 1 / 0; }\n"})
    author.finds("1 / 0", "unused")

    run = verify(*arguments)

    assert (run.exit_code, proof_of(run)["attempted"]) == (exit_code, False)
