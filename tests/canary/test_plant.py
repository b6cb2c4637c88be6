import json
import keyword
import random
import re
import subprocess
from collections import Counter

import pytest
from ast_grep_py import SgRoot
from ruff import find_ruff_bin

from brunt import rules
from brunt.canary.library import load_library
from brunt.canary.model import Canary
from brunt.canary.mutate import mutations
from brunt.canary.names import nouns_of
from brunt.canary.plant import plant_beside, plant_in
from brunt.canary.planter import Planter
from brunt.canary.sites import site_of
from brunt.canary.templates import LANGUAGES
from brunt.repo.rows import ChangedFile
from brunt.review.units import Unit
from brunt.vectors import builtin_vectors
from tests.support.canary_hosts import HOSTS, plantings, unit_of
from tests.support.repo import changed_file


def template(name, language="python"):
    return next(one for one in load_library().templates(language) if one.name == name)


def plant(host, name, seed=1):
    site = site_of(host.file)
    return plant_in(host, site, template(name, site.language), False, random.Random(seed))


def texts(unit, indexes):
    return [unit.file.rows[index].text for index in indexes]


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_has_twelve_bugs_over_both_vectors(language):
    templates = load_library().templates(language)
    assert len({one.name for one in templates}) == len(templates) >= 12
    for name, vector in builtin_vectors().items():
        kinds = [one.kind for one in templates if one.vector == name]
        assert len(kinds) >= 6
        assert set(kinds) <= {kind.name for kind in vector.kinds}


@pytest.mark.parametrize("decoy", [False, True])
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_planted_file_parses_and_nothing_marks_it(language, decoy):
    homes = Counter()
    for one, (unit, planted) in plantings(language, decoy):
        file = unit.file
        assert not SgRoot(file.head_text, file.language).root().find(kind="ERROR"), file.head_text
        if language == "python":
            compile(file.head_text, file.path, "exec")
        function = next(found for found in file.definitions if found.first == planted[0])
        assert (function.last, function.is_local) == (planted[-1], False)
        assert set(planted) <= set(unit.focus) <= set(unit.shown)
        assert not re.search(r"canary|decoy|twin|\bbug|\{\{", file.path + file.head_text, re.I)
        homes[one.name] += 1
    assert min(homes.values()) >= 3


def test_python_twins_draw_nothing_from_pyflakes_rules(tmp_path):
    for number, (_, (unit, _)) in enumerate(plantings("python", decoy=True)):
        (tmp_path / f"m{number}.py").write_text(unit.file.head_text)
    options = ["check", "--isolated", "--no-cache", "--select", "F,B", "--output-format", "json"]
    done = subprocess.run([find_ruff_bin(), *options, tmp_path], capture_output=True)
    assert json.loads(done.stdout) == []


@pytest.mark.parametrize("decoy", [False, True])
@pytest.mark.parametrize("vector", builtin_vectors())
def test_the_rules_catch_each_bug_marked_for_them_and_pass_its_twin(vector, decoy):
    canaries = []
    for language in LANGUAGES:
        own = [(t, p) for t, p in plantings(language, decoy) if t.rules and t.vector == vector]
        assert own
        assert {one.kind for one, _ in own} <= rules.covered_kinds(language)
        canaries += [Canary(*p, t.name, vector, t.kind, decoy, "") for t, p in own]
    results = rules.check([canary.unit.file for canary in canaries], [vector])
    for canary, result in zip(canaries, results, strict=True):
        assert not result.failed
        assert canary.is_flagged(result.candidates) != decoy, canary.unit.file.head_text


@pytest.mark.parametrize("seed", range(6))
def test_a_canary_keeps_the_hosts_rows_and_is_numbered_like_a_real_change(seed):
    base = (
        "import sys\n\n\ndef one():\n    a = 1\n    return a\n\n\ndef two():\n    go()\n    end()\n"
    )
    host = unit_of("a.py", base.replace("a = 1", "a = 2").replace("    end()\n", ""), base)
    unit, _ = plant(host, "shell-injection", seed)
    file = unit.file
    assert file.base_text == base
    assert Counter(texts(host, host.shown)) <= Counter(texts(unit, unit.shown))
    assert unit.focus == file.changed
    lines = file.head_text.split("\n")
    assert all(lines[row.number - 1] == row.text for row in file.rows if row.mark != "-")
    for index, row in enumerate(file.rows):
        after = [later.number for later in file.rows[index:] if later.mark != "-"]
        assert row.number == (after[0] if after else len(lines) - 1)


def test_a_function_lands_next_to_the_unit_with_the_hosts_names_and_indentation():
    methods = "".join(f"  def m{n}(self):\n    return {n}\n\n" for n in range(50))
    file = changed_file("x.py", f"class Voucher:\n{methods}")
    unit, planted = plant(Unit(file, (62,), (61, 62)), "overwritten-total")
    assert texts(unit, unit.shown)[:3] == ["  def m20(self):", "    return 20", ""]
    assert unit.shown == tuple(range(61, planted[-1] + 1))
    first, second, *_ = texts(unit, planted)
    assert re.fullmatch(r"  def \w+_voucher_size\(self, vouchers\):", first)
    assert second == "    total = 0"


def test_an_import_that_the_host_has_is_shown_and_not_repeated():
    file = changed_file("a.py", HOSTS["shop/basket.py"])
    unit, _ = plant(Unit(file, (14,), (14,)), "shell-injection")
    assert unit.file.head_text.count("import subprocess") == 1
    assert "import subprocess" in texts(unit, unit.shown)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("from numpy import random\n", "guessable-token"),
        ("def eval(text):\n    return 1\n", "evaluated-input"),
        ("from ast import literal_eval as eval\n", "evaluated-input"),
    ],
)
def test_a_template_stays_out_of_a_file_that_gives_its_names_another_meaning(text, name):
    assert plant(unit_of("a.py", text), name) is None


def test_a_function_never_takes_a_name_that_the_host_uses():
    taken = [f"voucher_{word}" for word in ("title", "label", "caption")]
    unit, planted = plant(unit_of("voucher.py", f"print({', '.join(taken)})\n"), "inverted-guard")
    assert "voucher" not in texts(unit, planted)[0]


def test_reserved_words_are_never_borrowed():
    words = [*keyword.kwlist, "case", "default", "function", "arguments", "match", "orders"]
    text = "".join(f"def get_{word}(): pass\n" for word in words)
    assert nouns_of(changed_file("a.py", text)) == ["order"]


def test_a_new_file_takes_no_path_of_the_change_and_stays_out_of_the_tests():
    host, paths = unit_of("app/tests/unit/orders.sql", "select 1;\n"), set()
    for _ in range(30):
        unit, _ = plant_beside(host, template("sql-injection"), False, random.Random(1), paths)
        assert re.fullmatch(r"app/order_\w+\.py", unit.file.path)
        paths.add(unit.file.path)
    assert len(paths) == 30


@pytest.mark.parametrize(
    "file",
    [
        changed_file("db/up.sql", "drop table a;\n"),
        changed_file("lib/a.rb", "def a\nend\n"),
        changed_file("broken.py", "def (:\n"),
        changed_file("types.d.ts", "declare const a: 1;\n"),
        changed_file("Api.java", "interface Api {\n  void a();\n}\n"),
        changed_file("emptied.py", "", "a = 1\n"),
        changed_file("tests/test_a.py", "a = 1\n"),
        ChangedFile("part.py", "modified", changed_file("p", "a = 1\n").rows, whole=False),
    ],
    ids=lambda file: file.path,
)
def test_an_unsuitable_host_travels_with_a_new_file(file):
    host = Unit(file, file.changed, file.changed)
    canary = Planter([host], load_library(), random.Random(1)).plant(host, "security")
    assert (canary.companions, canary.host) == ((host,), file.path)
    assert canary.unit.file.path != file.path
    assert site_of(canary.unit.file)


@pytest.mark.parametrize(
    ("path", "code", "mutated"),
    [
        ("a.py", "if box is not None:\n    box.close()\n", "if box is None:"),
        ("a.py", "if a.box is not None:\n    n = len(a.box.items)\n", "if a.box is None:"),
        ("a.py", "if box is not None:\n    close(box)\n", None),
        ("a.py", "if box is not None:\n    print('box.size')\n", None),
        ("a.py", "if box is not None:\n    n = ready and box.size\n", None),
        ("a.py", "if box is not None:\n    n = box.__class__\n", None),
        ("a.py", "if user is not None:\n    user.check()\n", None),
        ("a.py", "def f():\n try:\n  if b is not None:\n   b.c()\n except: pass\n", None),
        ("a.ts", "if (box !== null) {\n  box.close();\n}\n", "if (box === null) {"),
        ("a.ts", "if (box != null) {\n  box?.close();\n}\n", None),
        (
            "a.js",
            "for (let i = 0; i < a.length; i++) {\n  n += a[i].size;\n}\n",
            "for (let i = 0; i <= a.length; i++) {",
        ),
        ("a.js", "for (let i = 0; i < a.length; i++) {\n  a[i].go();\n  break;\n}\n", None),
        ("A.java", "class A { void f() {\nif (b != null) {\nb.c();\n}\n}}\n", "if (b == null) {"),
        (
            "a.go",
            "func f() {\n\tif err != nil {\n\t\treturn nil, err\n\t}\n}\n",
            "\tif err == nil {",
        ),
        ("a.go", "func f() {\n\tif err != nil {\n\t\treturn err\n\t}\n}\n", None),
    ],
)
def test_code_is_mutated_only_where_that_is_surely_a_bug(path, code, mutated):
    host = unit_of(path, code)
    assert [one.text for one in mutations(host, site_of(host.file))] == (
        [mutated] if mutated else []
    )


def test_only_added_code_is_mutated_and_never_back_to_what_it_was():
    code = "if box is not None:\n    box.close()\n"
    for base in (code.replace("close", "open"), code.replace("is not", "is")):
        host = unit_of("a.py", code, base)
        assert mutations(host, site_of(host.file)) == []


def test_a_host_is_mutated_once_and_then_gets_functions():
    host = unit_of("a.py", "if box is not None:\n    box.close()\n")
    planter = Planter([host], load_library(), random.Random(1))
    first, second = (planter.plant(host, "correctness") for _ in range(2))
    assert first.unit.file.head_text == "if box is None:\n    box.close()\n"
    assert first.planted == (0, 1)
    assert second.unit.file.head_text.count("if box is not None:") == 1
