import random

from hypothesis import given
from hypothesis import strategies as st

from brunt.review.gutter import render_rows
from brunt.review.units import build_units, halve
from tests.support.repo import changed_file


def function(name, length):
    return f"def {name}(a):\n" + "".join(f"    {name}_{n} = a + {n}\n" for n in range(length))


def text_of(path, head, base):
    [unit] = build_units(changed_file(path, head, base), 1500)
    return render_rows(unit.file, unit.shown)


def test_the_gutter_is_as_the_contract_shows_it():
    start = "\n" * 40 + "def total(items):\n"
    base = start + "    return sum(i.price * i.count for i in items)\n"
    assert text_of("src/orders.py", start + "    return sum(i.price for i in items)\n", base) == (
        "=== src/orders.py\n"
        "41 |def total(items):\n"
        "  -|    return sum(i.price * i.count for i in items)\n"
        "42+|    return sum(i.price for i in items)"
    )


def test_no_content_or_path_can_pose_as_a_header_or_hide():
    text = text_of("a\n=== b.py", "=== c.py\r=== d.py\u2028\u202e\n", "")
    assert text.splitlines() == [
        "=== a<U+000A>=== b.py",
        "(new file)",
        "1+|=== c.py<U+000D>=== d.py<U+2028><U+202E>",
    ]


def test_a_short_function_is_shown_whole_and_a_long_one_by_its_signature():
    base = function("short", 30) + function("other", 30) + function("long", 200)
    text = text_of("a.py", base.replace("short_25 =", "x =").replace("long_100 =", "y ="), base)
    assert all(each in text for each in ("short_0 ", "short_29 ", "def long(a):", "long_95 "))
    assert not any(each in text for each in ("other_", "long_50 "))


def test_short_definitions_that_the_change_leans_on_come_along():
    base = "LIMIT = 5\n" + function("small_helper", 2) + function("huge", 60) + function("main", 1)
    text = text_of("a.py", base + "    return small_helper(LIMIT) + huge(1)\n", base)
    assert all(each in text for each in ("LIMIT = 5", "helper_1"))
    assert "huge_0" not in text


def test_a_large_change_splits_between_functions():
    file = changed_file("a.py", "".join(function(f"f{n}", 20) for n in range(30)))
    units = build_units(file, 500)
    assert len(units) > 5
    assert all(file.rows[unit.focus[0]].text.startswith("def ") for unit in units)


@given(st.randoms(use_true_random=False), st.sampled_from(["a.py", "a.txt"]), st.integers(20, 900))
def test_every_changed_row_is_in_one_unit_however_often_it_is_halved(rng, path, size):
    base = "".join(function(f"f{n}", rng.choice([1, 9, 70])) for n in range(4))
    dice = random.Random(rng.random())
    head = [dice.choice([line] * 6 + ["", line + "    new()\n"]) for line in base.splitlines(True)]
    file = changed_file(path, "".join(head), base)
    pending, covered = build_units(file, size), []
    while pending:
        unit = pending.pop()
        assert set(unit.focus) <= set(unit.shown)
        halves = halve([unit]) if dice.random() < 0.4 else None
        pending += [*halves[0], *halves[1]] if halves else []
        covered += [] if halves else unit.focus
    assert sorted(covered) == list(file.changed)


def test_one_long_line_does_not_make_a_unit_of_every_row():
    code = function("f", 20) + f"    text = '{'x' * 13_000}'\n" + "    more = 1\n" * 18
    assert len(build_units(changed_file("a.py", code), 1500)) == 1
