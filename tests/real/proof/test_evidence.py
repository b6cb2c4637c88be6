"""What does and does not count as evidence, with real unittest runs."""

import pytest

from tests.support.proving import (
    BASE,
    HEAD,
    MEND_TOTAL,
    NEW_CODE,
    TOTAL_TEST,
    proof_of,
    shop,
    unit_test,
)

pytestmark = pytest.mark.real

TOTAL = "sum(prices) + count"
CALL = "shop.total([2, 3], 2)"
SNEAKY_READ = 'getattr(shop, "__loader__").get_source("shop")'


@pytest.mark.parametrize(
    ("body", "level", "words"),
    [
        (f"import nowhere\nself.assertEqual({CALL}, 10)", 0, "No module named 'nowhere'"),
        ("self.skipTest('later')", 0, "runs no test"),
        ("import os; os._exit(1)", 0, "does not load"),
        (f"{CALL}\nself.assertTrue(') * count' in {SNEAKY_READ})", 2, "reads the source"),
        (f"{CALL}\nself.assertFalse(') + count' in {SNEAKY_READ})", 3, "reads the source"),
        (f"{CALL}\nself.assertEqual(vars(shop)['VER' + 'SION'], 1)", 3, "something else is"),
    ],
)
def test_a_test_beside_the_point_proves_nothing(repo, author, verify, body, level, words):
    shop(repo)
    author.finds(TOTAL, unit_test(body))

    proof = proof_of(verify())

    assert (proof["level"], words in proof["reason"]) == (level, True), proof["reason"]


@pytest.mark.parametrize("pattern", ["FP", "FFP", "FFFPF", "FFFPPF"])
def test_a_flaky_test_is_never_proven(repo, author, verify, tmp_path, pattern):
    """With no sandbox, a file outside the copy can count the runs."""
    shop(repo)
    body = f"""
        {CALL}
        with open({str(tmp_path / "runs")!r}, "ab") as runs:
            self.assertEqual({pattern!r}[runs.tell() % {len(pattern)}] * runs.write(b"."), "P")
    """
    author.finds(TOTAL, unit_test(body))

    proof = proof_of(verify("--unsafe-no-sandbox"))

    assert (proof["status"], "flaky" in proof["reason"]) == ("unproven", True)


def test_a_removed_guard_is_proven(repo, author, verify):
    guarded = "def pay(n):\n    if n < 0:\n        raise ValueError\n    return n\n"
    repo.change({"pay.py": guarded}, {"pay.py": "def pay(n):\n    return n\n"})
    author.finds("if n < 0", unit_test("self.assertRaises(ValueError, pay.pay, -1)", "import pay"))

    assert proof_of(verify())["level"] == 4


def test_a_constant_at_the_top_level_is_proven(repo, author, verify):
    code = "RATE = {}\ndef tax(n):\n    return n * RATE\n"
    repo.change({"tax.py": code.format(2)}, {"tax.py": code.format(20)})
    author.finds("RATE = 20", unit_test("self.assertEqual(tax.tax(1), 2)", "import tax"))

    assert proof_of(verify())["level"] == 4


@pytest.mark.parametrize(
    "need", ["import not_installed", "import sys; open(sys.prefix + '/lib/written', 'w')"]
)
def test_code_that_needs_what_the_sandbox_lacks_is_neither_proven_nor_passed(
    repo, author, verify, need
):
    shop(repo, head={"shop.py": BASE.replace("return sum", f"{need}; return sum")})
    author.finds(need, TOTAL_TEST)

    run = verify("--only-proven")

    assert (run.exit_code, proof_of(run)["status"]) == (3, "unproven")
    assert "something that the sandbox lacks" in proof_of(run)["reason"]


def test_a_fix_elsewhere_does_not_prove_new_code_wrong(repo, author, verify):
    shop(repo, head={"shop.py": HEAD + NEW_CODE})
    test = unit_test("shop.half(1); self.assertEqual(shop.total([2], 3), 6)")
    author.finds("// 3", test, patches=[[MEND_TOTAL]])

    proof = proof_of(verify("--fix-retries", 0))

    assert (proof["level"], "some other cause" in proof["reason"]) == (3, True)


def test_no_patch_is_accepted_where_the_projects_tests_cannot_run(repo, author, verify):
    shop(repo, {"tests/test_shop.py": "import not_installed\nfrom unittest import TestCase\n"})
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL]])

    run = verify("--fix")

    assert (run.exit_code, proof_of(run)["fix"]["status"]) == (3, "rejected")
    assert repo.git("status", "--porcelain") == ""


def test_half_a_surrogate_pair_loses_neither_a_failure_nor_the_report(repo, author, verify):
    shop(repo)
    author.finds(TOTAL, "# \ud800", unit_test(f"assert {CALL} == 10, chr(0xD800)"))

    assert proof_of(verify("--test-repairs", 1))["level"] == 4


def test_a_call_from_a_child_process_counts(repo, author, verify):
    shop(repo)
    body = f"""
        command = [sys.executable, "-c", "import shop; print({CALL})"]
        self.assertEqual(subprocess.check_output(command), b"10\\n")
    """
    author.finds(TOTAL, unit_test(body, "import subprocess, sys"))

    assert proof_of(verify())["level"] == 4


@pytest.mark.parametrize("kind", ["staged", "patch", "audit", "unchecked range"])
def test_every_kind_of_input_can_be_proven(repo, author, brunt, kind):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL]])
    patch = repo.git("diff", "master")
    repo.git("switch", "-q", "master")
    if kind in ("staged", "audit"):
        repo.write({"shop.py": HEAD})
        repo.git("add", "shop.py")
    arguments = {
        "staged": ["scan", "--staged"],
        "patch": ["scan", "--patch", "-"],
        "audit": ["audit"],
        "unchecked range": ["scan", "master..change"],
    }[kind]

    proof = proof_of(brunt(*arguments, "--format", "json", "--no-canary", "--fix", stdin=patch))

    assert proof["passes_on"] == ("fix" if kind == "audit" else "base"), proof["reason"]
    assert proof["fix"]["status"] == ("applied" if kind in ("staged", "audit") else "saved")


def test_a_checkout_with_converted_line_endings_keeps_them(repo, author, verify):
    shop(repo, {".gitattributes": "*.py text eol=crlf\n"})
    repo.write({"shop.py": HEAD.replace("\n", "\r\n")})
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL]])

    verify("--fix")

    mended = HEAD.replace(*MEND_TOTAL[1:]).replace("\n", "\r\n")
    assert (repo.path / "shop.py").read_bytes() == mended.encode()
