from brunt.rules import check
from tests.support.repo import changed_file


def lines(head, base=""):
    [result] = check([changed_file("a.py", head, base)], ["correctness"])
    return [each.file.rows[each.row].number for each in result.candidates]


def test_an_undefined_name_is_reported_once():
    assert lines("missing(1)\nmissing(2)\nother(3)\n") == [1, 3]


def test_a_name_that_old_code_already_relies_on_is_not_reported():
    assert lines("injected(1)\ninjected(2)\n", base="injected(1)\n") == []
