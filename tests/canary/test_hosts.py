from brunt.canary.hosts import risk
from tests.support.canary_hosts import unit_of


def test_risky_code_comes_first_and_tests_and_docs_last():
    risky = "subprocess.run(login, shell=True)\n"
    files = [("a.py", risky), ("a.py", "a = 1\n"), ("tests/a.py", risky), ("a.md", "Hello\n")]
    risks = [risk(unit_of(*file)) for file in files]
    assert risks == sorted(set(risks), reverse=True)
