"""Every level, passed and failed, with real test runners in the real sandbox."""

import os
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.proof_projects import CARGO, GO, LANGUAGES, set_up
from tests.support.proving import proof_of, state_of

pytestmark = pytest.mark.real


# What each test must come to: the line that is flagged, the level, and words of the reason.
CASES = {
    "syntax error": ("a + b", 0, "does not load"),
    "missing import": ("a + b", 0, "does not load"),
    "assert false": ("a + b", 1, "proves nothing"),
    "no assertion": ("a + b", 1, "asserts nothing"),
    "other code": ("a + b", 1, "never calls the flagged code"),
    "passes": ("a + b", 2, "passes on the head"),
    "own error": ("a + b", 2, "neither through an assertion"),
    "fails on both": ("a + b", 3, "on the base too"),
    "other cause": ("a + b", 3, "something else is the cause"),
    "assertion": ("a + b", 4, "passes on the base"),
    "error in the code": ("[0]", 4, "passes on the base"),
    "new code": ("n / 3", 4, "passes with a fix"),
}


@pytest.mark.parametrize(
    ("name", "case"),
    [(name, case) for name, each in LANGUAGES.items() for case in each.cases or CASES],
)
def test_a_test_stops_at_its_level(repo, author, verify, name, case):
    language, (line, level, words) = LANGUAGES[name], CASES[case]
    set_up(repo, language)
    mend = [(language.path, "n / 3", "n / 2")]
    author.finds(line, language.frame % language.tests[case], patches=[mend])
    before = state_of(repo.path)

    run = verify("--only-proven")

    proof = proof_of(run)
    assert (proof["level"], words in proof["reason"]) == (level, True), proof["reason"]
    assert proof["status"] == ("proven" if level == 4 else "unproven")
    assert run.exit_code == (1 if level == 4 else 0), run.report["stages"]
    assert state_of(repo.path) == before


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_patch_that_breaks_the_projects_tests_gives_way_to_a_good_one(repo, author, verify, name):
    language = LANGUAGES[name]
    set_up(repo, language)
    good = [(language.path, "a + b", "a * b")]
    author.finds(
        "a + b",
        language.frame % language.tests["assertion"],
        patches=[[*good, (language.path, " 7", " 8")], good],
    )

    fix = proof_of(verify("--fix"))["fix"]

    assert (fix["status"], "1 passing test" in fix["reason"]) == ("applied", True), fix
    assert "breaks 1 of the project's own tests" in author.asked("patch")[1]
    assert (repo.path / language.path).read_text() == language.head.replace("a + b", "a * b")


def download_go_module(folder):
    """Fills the module cache from a proxy on disk. Gives the files of a project that needs it."""
    module = "example.com/one"
    versions = folder / "proxy" / module / "@v"
    versions.mkdir(parents=True)
    (versions / "v1.0.0.mod").write_text(f"module {module}\n")
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr(f"{module}@v1.0.0/one.go", "package one\n")
    (folder / "go.mod").write_text(f"{GO.others['go.mod']}require {module} v1.0.0\n")
    env = {"GOPROXY": (folder / "proxy").as_uri(), "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
    subprocess.run(["go", "mod", "download", module], cwd=folder, env=os.environ | env, check=True)
    files = {name: (folder / name).read_text() for name in ("go.mod", "go.sum")}
    return {**files, "uses.go": f'package shop\nimport _ "{module}"\n'}


def test_go_is_proven_through_repairs_and_takes_a_fix(repo, author, verify, tmp_path):
    """In one scan, as each must first compile the standard library."""
    repo.write(download_go_module(tmp_path))
    set_up(repo, replace(GO, others={"shop_test.go": GO.others["shop_test.go"]}))
    wrong = ["syntax error", "assert false", "other code", "own error"]
    tests = [GO.frame % GO.tests[case] for case in (*wrong, "assertion")]
    author.finds("a + b", *tests, patches=[[("shop.go", "a + b", "a * b")]])
    author.finds("[0]", GO.frame % GO.tests["error in the code"])

    run = verify("--fix", "--test-repairs", 4)

    total, first = (each["proof"] for each in run.findings)
    assert (total["level"], total["repairs"], first["level"]) == (4, 4, 4), run.findings
    repairs = [prompt for prompt in author.asked("test") if "turned down" in prompt]
    for case, prompt in zip(wrong, repairs, strict=True):
        assert CASES[case][2] in prompt
    assert (total["fix"]["status"], first["fix"]["status"]) == ("applied", "rejected")
    assert "1 passing test" in total["fix"]["reason"]


def test_a_rust_test_may_use_the_crate_from_outside(repo, author, verify):
    set_up(repo, CARGO)
    author.finds("a + b", "#[test]\nfn it() { assert_eq!(shop::total(2, 3), 6); }\n")

    proof = proof_of(verify())

    assert (proof["level"], Path(proof["test"]["path"]).parent) == (4, Path("tests")), proof


def test_a_node_test_runs_in_a_folder_with_brackets_in_its_name(repo, author, verify):
    source, code = "app/[id]/sums.js", "exports.total = (a, b) => a %s b;\n"
    repo.change({source: code % "*"}, {source: code % "+"})
    author.finds(
        "a + b",
        'const assert = require("node:assert");\n'
        'require("node:test")("it", () => assert.equal(require("./sums").total(2, 3), 6));\n',
    )

    proof = proof_of(verify())

    assert proof["level"] == 4, proof["reason"]
