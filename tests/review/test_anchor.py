import pytest
from hypothesis import given
from hypothesis import strategies as st

from brunt.review.anchor import anchor
from brunt.review.answers import Claim
from brunt.review.fingerprint import fingerprints
from brunt.review.merge import merge
from brunt.vectors import builtin_vectors
from tests.support.repo import changed_file

BASE = "def pay(user):\n    check(user)\n    log(user)\n    return total\n"
HEAD = "def pay(user):\n    log(user)\n    total = price * rate\n    return total\n"
RELEASED = "bf3feeab732e41d629de"  # baselines hold fingerprints, so this must never change
FILE = changed_file("a.py", HEAD, BASE)


def place(quote, line=1, file=FILE, others=(), sample=0, **fields):
    defaults = {"path": file.path, "vector": "correctness", "kind": "logic", "severity": "high"}
    claim = Claim(line=line, quote=quote, **(defaults | {"title": "Wrong"} | fields))
    shown = {each: frozenset(range(len(each.rows))) for each in (file, *others)}
    return anchor(claim, shown, list(builtin_vectors().values()), sample)


def row_of(candidate):
    return candidate.file.rows[candidate.row]


@pytest.mark.parametrize(
    "quote",
    [
        "    total = price * rate",
        "total=price*rate",
        "price * rate",
        "3+|    total = price * rate",
        "+    total = price * rate",
        "total = price * rate\n    return total",
        "total = price * rate\n...\nsomething made up",
    ],
)
def test_the_quote_places_a_finding_whatever_the_line_number(quote):
    found = place(quote, line=99)
    assert (row_of(found).number, found.approximate, found.in_change) == (3, False, True)


def test_a_removed_line_lands_where_it_was():
    assert row_of(place("check(user)")) == ("-", 2, "    check(user)")


@pytest.mark.parametrize("quote", ["made_up(code)", "", "  "])
def test_a_quote_found_nowhere_is_approximate(quote):
    found = place(quote, line=-5)
    assert (found.approximate, row_of(found).number) == (True, 2)


def test_a_quote_under_the_wrong_path_goes_to_the_file_that_has_it():
    other = changed_file("b.py", "run(command)\n")
    assert place("run(command)", others=[other]).file is other


@given(st.lists(st.sampled_from(["a = 1", "a = 12", "b()", "é = '\u202e'"]), min_size=1), st.data())
def test_the_line_number_picks_among_equal_quotes(lines, data):
    file = changed_file("a.py", "\n".join(lines))
    number = data.draw(st.integers(1, len(lines)))
    assert row_of(place(lines[number - 1], number, file)).number == number
    wrong = data.draw(st.integers(-5, 500))
    assert lines[number - 1] in row_of(place(lines[number - 1], wrong, file)).text


@pytest.mark.parametrize(
    ("quote", "given_", "expected"),
    [
        ("total = price * rate", "total = price", "    total = price"),
        ("total = price * rate", "    a = 1\n    b = 2", "    a = 1\n    b = 2"),
        ("total = price * rate", "a = 1\nb = 2", "    a = 1\n    b = 2"),
        ("total = price * rate", "total = price * rate", None),
        ("price * rate", "price", None),
        ("check(user)", "verify(user)", None),
        ("total = price * rate", "key = '[secret masked]'", None),
    ],
)
def test_a_replacement_is_offered_only_where_it_fits_whole_lines(quote, given_, expected):
    assert place(quote, replacement=given_).replacement == expected


def test_a_fingerprint_survives_moved_lines_and_new_words():
    moved = changed_file("a.py", "\n" * 10 + HEAD, BASE)
    later = place("price * rate", 13, moved, title="Other words", kind="boundary", severity="low")
    assert fingerprints([later]) == fingerprints([place("price * rate")]) == [RELEASED]


def test_equal_lines_and_two_bugs_on_one_line_have_their_own_fingerprints():
    file = changed_file("a.py", "def f():\n    run(x)\n    run(x)\n")
    found = [place("run(x)", 2, file), place("run(x)", 3, file)]
    found.append(place("run(x)", 3, file, kind="boundary", title="Another"))
    assert len(merge(found)) == len(set(fingerprints(found))) == 3


def test_runs_that_point_at_neighbouring_lines_vote_together():
    [merged] = merge([place("price * rate"), place("return total", 4, sample=1, severity="low")])
    assert (merged.samples, merged.severity, row_of(merged).number) == ({0, 1}, "high", 3)


def test_two_neighbouring_bugs_keep_their_own_votes():
    file = changed_file("a.py", "first(x)\nsecond(x)\n")
    found = [place("first(x)", 1, file), place("second(x)", 2, file)]
    found.append(place("second(x)", 2, file, sample=1))
    assert [each.samples for each in merge(found)] == [{0}, {0, 1}]


def test_of_a_quote_with_gaps_the_changed_line_is_taken():
    assert row_of(place("def pay(user):\n...\nprice * rate", 1)).number == 3


def test_a_removed_line_and_a_new_twin_do_not_take_an_old_lines_fingerprint():
    base = "def f():\n    a()\n    run(x)\n"
    [old] = fingerprints([place("run(x)", 3, changed_file("a.py", base))])
    removed = changed_file("a.py", "def f():\n    a()\n", base)
    twinned = changed_file("a.py", base.replace(":", ":\n    run(x)"), base)
    assert fingerprints([place("run(x)", 4, twinned)]) == [old]
    assert old not in fingerprints([place("run(x)", 2, twinned), place("run(x)", 2, removed)])


def test_two_claims_of_one_kind_on_one_line_both_keep_their_words():
    [merged] = merge([place("price * rate", title=title) for title in ("Overflow", "Wrong sign")])
    assert (merged.title, merged.scenario) == ("Overflow", "Also: Wrong sign.")


@pytest.mark.parametrize("first_shown", [0, 30])
def test_a_near_miss_on_new_code_beats_an_equal_old_line_far_away(first_shown):
    base = "run_it(cmd)\n" + "pass\n" * 33
    file = changed_file("a.py", base + "return run_it(cmd)\n", base)
    what = {"vector": "security", "kind": "logic", "severity": "high", "title": "Wrong"}
    claim = Claim(path="a.py", line=34, quote="run_it(cmd)", **what)
    shown = {file: frozenset(range(first_shown, 35))}
    assert row_of(anchor(claim, shown, list(builtin_vectors().values()))).number == 35


def test_part_of_an_old_line_does_not_beat_the_whole_of_a_new_one():
    base = "pass\ndry_run(cmd)\npass\npass\n"
    file = changed_file("a.py", base + "run(cmd)\n", base)
    assert row_of(place("run(cmd)", file=file)).number == 5
