"""Real unittest runs. tests/real/proof/test_runners.py has the other runners and the sandbox."""

from pathlib import Path

import pytest

from tests.support.proving import (
    BASE,
    FIRST_TEST,
    HEAD,
    NEW_CODE,
    TOTAL_TEST,
    proof_of,
    shop,
    state_of,
    unit_test,
)

TOTAL = "sum(prices) + count"
CALL = "shop.total([2, 3], 2)"


@pytest.mark.parametrize(
    ("body", "level", "words"),
    [
        ("self.assertEqual(", 0, "does not load (SyntaxError"),
        (f"{CALL}\nassert False", 1, "fails whatever the code does"),
        ("self.assertEqual(shop.label('a'), 'B')", 1, "never calls the flagged code"),
        ("self.assertEqual(shop.total([2], 2), 4)", 2, "passes on the head"),
        (f"self.assertEqual({CALL}.no, 10)", 2, "neither through an assertion nor"),
        (f"self.assertEqual({CALL}, 99)", 3, "on the base too it fails"),
        (
            f"import time; {CALL}\nassert vars(shop)['VER' + 'SION'] == 1, time.time_ns()",
            3,
            "something else is the cause",
        ),
    ],
)
def test_an_unproven_finding_stays_and_says_how_far_it_got(
    repo, author, verify, body, level, words
):
    shop(repo)
    author.finds(TOTAL, unit_test(body))

    run = verify()

    proof = proof_of(run)
    assert (proof["status"], proof["level"], run.exit_code) == ("unproven", level, 1)
    assert words in proof["reason"]


def test_an_assertion_and_an_error_in_the_code_both_prove(repo, author, verify):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST)
    author.finds("return prices[0]", FIRST_TEST)
    before = state_of(repo.path)

    run = verify("--only-proven")

    proofs = [each["proof"] for each in run.findings]
    assert [(p["status"], p["level"], p["passes_on"]) for p in proofs] == [
        ("proven", 4, "base")
    ] * 2
    assert "7 != 10" in proofs[0]["reason"]
    assert Path(proofs[0]["test"]["saved_to"]).read_text() == TOTAL_TEST
    assert run.exit_code == 1
    assert state_of(repo.path) == before


@pytest.mark.parametrize(("mended", "level"), [("// 2", 4), ("// 4", 3)])
def test_new_code_is_proven_only_by_a_fix_that_works(repo, author, verify, mended, level):
    shop(repo, head={"shop.py": HEAD + NEW_CODE})
    # The guard would let it pass on the base, where there is no such function.
    test = unit_test("if hasattr(shop, 'half'): self.assertEqual(shop.half(12), 6)")
    author.finds("// 3", test, patches=[[("shop.py", "// 3", mended)]])

    proof = proof_of(verify("--fix-retries", 0))

    assert (proof["level"], proof["passes_on"]) == (level, "fix" if level == 4 else None)
    assert repo.git("status", "--porcelain") == ""


def test_the_model_gets_the_output_for_a_bounded_number_of_repairs(repo, author, verify):
    shop(repo)
    author.finds(TOTAL, unit_test("shop.misspelt()", "import shopp"))

    proof = proof_of(verify("--test-repairs", 2))

    first, *repairs = author.asked("test")
    assert (proof["level"], proof["repairs"], len(repairs)) == (0, 2, 2)
    assert "shopp" not in first
    assert all("> ModuleNotFoundError: No module named 'shopp'" in each for each in repairs)


def test_a_failed_test_is_not_replayed_from_the_cache(repo, author, verify):
    shop(repo)
    author.finds(TOTAL, unit_test("pass"), TOTAL_TEST)

    assert [proof_of(verify())["level"] for _ in range(2)] == [1, 4]


def test_uncommitted_work_is_tried_with_pytest(repo, author, brunt):
    repo.commit({"shop.py": BASE, "pytest.ini": "[pytest]\naddopts = -p no:hypothesispytest\n"})
    repo.write({"shop.py": HEAD})
    author.finds(TOTAL, "import shop\ndef test_it():\n    assert shop.total([2], 2) == 4\n", "")

    run = brunt("scan", "--format", "json", "--no-canary", "--verify", "--unsafe-no-sandbox")

    assert (proof_of(run)["test"]["framework"], proof_of(run)["level"]) == ("pytest", 2)


def test_folders_that_a_test_nests_without_end_are_removed(repo, author, verify):
    shop(repo)
    body = "for _ in range(3000): os.mkdir('a'); os.chdir('a')\nos.chdir('/')"
    author.finds(TOTAL, unit_test(body, "import os"))

    assert "asserts nothing" in proof_of(verify())["reason"]
