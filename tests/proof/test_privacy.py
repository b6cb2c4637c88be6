import sys

from tests.support.processes import write_program
from tests.support.proving import BASE, HEAD, OWN_TEST, proof_of, shop, unit_test

TOTAL = "sum(prices) + count"
KEY = "ghp_" + "x7Kq2Lm9Pz4Rt8Vw1Yb5Nc3Df6Gh0Js2Ae4U"
PASSWORD = "q8Zr-2mWx-77pL-c4Td"


def test_no_secret_reaches_the_model_or_the_report(repo, author, verify):
    secrets = f'TOKEN = "{KEY}"\nDB_PASSWORD = "{PASSWORD}"\n'
    base = {"shop.py": secrets + BASE, "tests/test_shop.py": f'KEY = "{KEY}"\n{OWN_TEST}'}
    shop(repo, base, {"shop.py": secrets + HEAD})
    author.finds(TOTAL, unit_test("assert shop.total([], 0), (shop.TOKEN, shop.DB_PASSWORD)"))

    run = verify("--test-repairs", 1)

    assert "[secret masked]" in author.asked("test")[1].partition("The runner printed")[2]
    for secret in (KEY, PASSWORD):
        assert secret not in author.model.received + run.stdout + run.stderr


def test_excluded_files_are_not_quoted_by_examples_or_tracebacks(repo, author, verify):
    base = {
        "brunt.config.yaml": "ignore: [inner.py, tests/test_shop.py]\n",
        "inner.py": "def check():\n    return 1 / 0  # the trade secret\n",
    }
    shop(repo, base)
    author.finds(TOTAL, unit_test("assert inner.check()", "import inner"))

    verify("--test-repairs", 1)

    assert "ZeroDivisionError" in author.asked("test")[1]
    assert "trade secret" not in author.model.received
    assert "test_label" not in author.model.received


def test_the_copy_and_the_environment_hold_no_credential(repo, author, verify, tmp_path):
    (tmp_path / "outside").write_text("private")
    (repo.path / "leak").symlink_to(tmp_path / "outside")
    (repo.path / "alias.py").symlink_to("shop.py")
    shop(repo, {".env": "A=1\n", "deploy/site.pem": "key\n"})
    body = (
        "assert shop.total([], 0), (*sorted(os.listdir()), [n for n in os.environ if 'KEY' in n])"
    )
    author.finds(TOTAL, unit_test(body, "import os, shop"))

    assert "('alias.py', 'shop.py', 'tests', [])" in proof_of(verify())["reason"]


def test_a_virtualenv_that_comes_with_the_change_is_not_run(repo, author, verify, tmp_path):
    script = f'touch {tmp_path / "ran"}; exec {sys.executable} "$@"'
    write_program(repo.path / ".venv" / "bin" / "python", script)
    shop(repo)
    author.finds(TOTAL, unit_test("self.assertEqual(shop.total([2], 2), 4)"))

    assert proof_of(verify())["level"] == 2
    assert not (tmp_path / "ran").exists()


def test_a_data_file_is_not_quoted_by_a_runners_output(repo, author, verify):
    shop(repo, {"customers.csv": "name,owes\nsome customer,4711\n"})
    body = "assert shop.total([], 0), open('custom' + 'ers.csv').read()"
    author.finds(TOTAL, unit_test(body))

    run = verify("--test-repairs", 1)

    assert "withheld" in author.asked("test")[1]
    assert "some customer" not in author.model.received + run.stdout


def test_the_end_of_a_large_data_file_is_not_quoted_either(repo, author, verify):
    shop(repo, {"customers.csv": "nobody,0\n" * 300_000 + "some customer,4711\n"})
    body = "assert shop.total([], 0), open('custom' + 'ers.csv').readlines()[-1]"
    author.finds(TOTAL, unit_test(body))

    run = verify("--test-repairs", 1)

    assert "withheld" in author.asked("test")[1]
    assert "some customer" not in author.model.received + run.stdout
