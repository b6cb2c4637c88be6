"""Which edits fix a finding, and which only move it."""

import re

import pytest

MULTI = "def pay(user, n):\n    if user.ok:\n        user.charge(n)\n        user.log(n)\n"
TWINS = "def f(a, b):\n    if a:\n        c = a - b\n    else:\n        b *= 2\n        c = a - b\n"
COPIES = "".join(f"def {name}(price, tax):\n    return price - tax\n\n\n" for name in "fg")
MAIN = "import sys\ndef main():\n    rate = sys.argv[0]\n    print(rate)\n"
HELPER = (
    "import sys\ndef read():\n    rate = sys.argv[0]\n    return rate\ndef main():\n    read()\n"
)
CHECKED = "def f(u):\n    a = load(u)\n    check(u)\n    return save(a)\n"
UNCHECKED = CHECKED.replace("    check(u)\n", "")


@pytest.fixture
def push(repo, model, scan):
    """Scans with these lines flagged, pushes, and scans with none. Gives open and fixed lines."""

    def run(base, head, flags, pushed):
        repo.change({"a.py": base}, {"a.py": head})
        for line, quote in flags:
            model.flag(head.split("\n")[0], line=line, quote=quote)
        assert len(scan().findings) == len(flags)
        model.forget_flags()
        repo.commit({"a.py": pushed, "b.py": "x = 1\n"})
        report = scan().report
        gating = [each["line"] for each in report["findings"] if each["gates"]]
        return gating, [each["line"] for each in report["fixed"]]

    return run


@pytest.mark.parametrize(
    ("head", "lines", "pushed", "result"),
    [
        (
            MULTI,
            [(2, 4)],
            MULTI.replace("        user.log", "        # note\n\n        user.log"),
            ([2], []),
        ),
        (MULTI, [(2, 4)], MULTI.replace("charge(", "refund("), ([], [2])),
        (TWINS, [(3, 3), (6, 6)], TWINS.replace("a - b", "a + b", 1), ([6], [3])),
        (TWINS, [(6, 6)], TWINS.replace("a - b", "a + b", 1), ([6], [])),
        (TWINS, [(3, 3)], TWINS.replace("a - b", "a + b", 1), ([], [3])),
        (COPIES, [(2, 2)], COPIES.replace("-", "+", 1), ([], [2])),
        (COPIES, [(6, 6)], COPIES.replace("-", "+", 1), ([6], [])),
        (MAIN, [(3, 3)], HELPER, ([3], [])),
    ],
)
def test_added_lines(push, head, lines, pushed, result):
    flags = [(first, "\n".join(head.split("\n")[first - 1 : last])) for first, last in lines]
    assert push("", head, flags, pushed) == result


@pytest.mark.parametrize(
    ("line", "quote"),
    [(3, "    check(u)"), (3, "    return save(a)"), (2, "    a = load(u)\n    check(u)")],
)
@pytest.mark.parametrize("is_restored", [False, True])
def test_a_removed_check_counts_until_it_is_back(push, line, quote, is_restored):
    pushed = (CHECKED if is_restored else UNCHECKED) + "\n\ny = 2\n"
    result = ([], [line]) if is_restored else ([line], [])
    assert push(CHECKED, UNCHECKED, [(line, quote)], pushed) == result


@pytest.mark.parametrize("quote", ["    check(u)", "    return save(a)"])
def test_a_scan_of_the_last_commit_alone_forgets_nothing(push, repo, brunt, scan, quote):
    push(CHECKED, UNCHECKED, [(3, quote)], UNCHECKED + "\n\ny = 2\n")
    assert "fixed" not in brunt("scan", "HEAD~1..HEAD").stdout
    assert scan().places == [("a.py", 3)]


def test_a_duplicate_in_another_pack_outlives_its_fixed_original(
    repo, model, scan, brunt, tmp_path
):
    body = "".join(f"value_{n} = max({n}, 'some text to fill the line')\n" for n in range(500))
    bugs = {
        "p0/m.py": f"{body}f = lambda price, tax: price - tax\n",
        "p8/m.py": f"{body}f = lambda cost, tax: cost - tax\n",
    }
    repo.change({}, {f"p{n}/m.py": body for n in range(9)} | bugs)
    model.flag("price - tax", title="One")
    model.flag("cost - tax", title="Two")

    def verdicts(prompt):
        ids = {title: int(n) for n, title in re.findall(r"FINDING (\d+):.*\n> (.*)", prompt)}
        duplicate = {"action": "duplicate", "duplicate_of": ids.get("One")}
        return [
            {"id": n, "action": "keep"} | (duplicate if t == "Two" else {}) for t, n in ids.items()
        ]

    model.verdicts = verdicts
    first = scan()
    assert first.places == [("p0/m.py", 501)]
    (tmp_path / "first.json").write_text(first.stdout)
    repo.commit({"p0/m.py": body})
    brunt("cache", "clear")
    assert scan("--previous", tmp_path / "first.json").places == [("p8/m.py", 501)]
