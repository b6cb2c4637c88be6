import json
import keyword
import random
import re
import subprocess
from collections import Counter
from itertools import pairwise

import pytest
from ruff import find_ruff_bin

from brunt import rules
from brunt.canary.hosts import nouns_of
from brunt.canary.languages import LANGUAGES, template_language
from brunt.canary.library import load_library
from brunt.canary.planter import Planter
from brunt.canary.writing import append, new_file
from brunt.repo.rows import ChangedFile
from brunt.repo.trees import find_error, parse
from brunt.vectors import builtin_vectors
from tests.support.canary_hosts import HOSTS, pack_of, plantings
from tests.support.repo import changed_file

VECTORS = list(builtin_vectors())


def template(name, language="python"):
    return next(one for one in load_library().templates(language) if one.name == name)


def plant(host, name, taken=()):
    return append(host, template(name, host.language), False, random.Random(1), taken)


def planted_in(*files, turn=0, seed="1", vectors=VECTORS):
    planter = Planter(load_library(), seed, {file.path: None for file in files})
    return planter.plant(pack_of(*files), vectors, turn)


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
    for one, (file, rows, name) in plantings(language, decoy):
        assert not find_error(file.language, parse(file.language, file.head_text)), file.head_text
        if language == "python":
            compile(file.head_text, file.path, "exec")
        [function] = [each for each in file.definitions if each.name == name]
        assert (function.first in rows, function.is_local) == (True, False)
        assert not re.search(r"canary|decoy|twin|\bbug|\{\{", file.path + file.head_text, re.I)
        homes[one.name] += 1
    assert sum(homes.values()) >= 1.5 * len(homes)


def test_python_twins_draw_nothing_from_pyflakes_rules(tmp_path):
    for number, (_, (file, *_)) in enumerate(plantings("python", decoy=True)):
        (tmp_path / f"m{number}.py").write_text(file.head_text)
    options = ["check", "--isolated", "--no-cache", "--select", "F,B", "--output-format", "json"]
    done = subprocess.run([find_ruff_bin(), *options, tmp_path], capture_output=True)
    assert json.loads(done.stdout) == []


@pytest.mark.parametrize("decoy", [False, True])
@pytest.mark.parametrize("vector", builtin_vectors())
def test_the_rules_catch_each_bug_marked_for_them_and_pass_its_twin(vector, decoy):
    for language in filter(rules.covered_kinds, LANGUAGES):
        own = [(t, p) for t, p in plantings(language, decoy) if t.rules and t.vector == vector]
        assert own
        assert {one.kind for one, _ in own} <= rules.covered_kinds(language)
        results = rules.check([planting.file for _, planting in own], [vector])
        for (_, planting), result in zip(own, results, strict=True):
            hits = [hit for hit in (*result.candidates, *result.leads) if hit.row in planting.rows]
            assert (result.failed, bool(hits)) == (None, not decoy), planting.file.head_text


def test_real_rows_keep_their_text_and_numbers():
    base = "import sys\n\n\ndef one():\n    a = 1\n    return a\n    end()\n"
    host = changed_file("a.py", base.replace("a = 1", "a = 2").replace("    end()\n", ""), base)
    file, rows, _ = plant(host, "shell-injection")
    assert (file.rows[: rows.start], file.base.text) == (host.rows, base)
    lines = file.head_text.split("\n")
    assert all(lines[row.number - 1] == row.text for row in file.rows if row.mark != "-")


def test_a_function_has_the_hosts_nouns_and_indentation():
    host = changed_file("x.py", "class Voucher:\n  def size(self):\n    return 1\n")
    text = plant(host, "overwritten-total").file.head_text
    assert re.search(r"\n\n\ndef \w+_voucher_size\(vouchers\):\n  total = 0\n", text)


def test_an_import_that_the_host_has_is_not_repeated():
    planting = plant(changed_file("a.py", HOSTS["shop/basket.py"]), "shell-injection")
    assert planting.file.head_text.count("import subprocess") == 1


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("a.py", "from numpy import random\n", "guessable-token"),
        ("a.py", "def eval(text):\n    return 1\n", "evaluated-input"),
        ("a.py", "from ast import literal_eval as eval\n", "evaluated-input"),
        ("a.go", "package a\n", "unreleased-lock"),
    ],
)
def test_a_template_stays_out_of_a_file_where_its_names_would_not_work(path, text, name):
    assert plant(changed_file(path, text), name) is None


def test_a_function_never_takes_a_name_that_is_in_use():
    taken = [f"voucher_{word}" for word in ("title", "label", "caption")]
    planted = plant(changed_file("voucher.py", "x = 1\n"), "inverted-guard", taken)
    assert "voucher" not in planted.function


def test_reserved_words_are_never_borrowed():
    words = [*keyword.kwlist, "case", "default", "function", "arguments", "match", "orders"]
    text = "".join(f"def get_{word}(): pass\n" for word in words)
    assert nouns_of(changed_file("a.py", text)) == ["order"]


def test_a_new_file_takes_no_path_of_the_change_and_stays_out_of_the_tests():
    host, paths = changed_file("app/tests/unit/orders.sql", "select 1;\n"), set()
    for _ in range(30):
        file, *_ = new_file(host, template("sql-injection"), False, random.Random(1), paths)
        assert re.fullmatch(r"app/order_\w+\.py", file.path)
        paths.add(file.path)
    assert len(paths) == 30


@pytest.mark.parametrize(
    "file",
    [
        changed_file("db/up.sql", "drop table a;\n"),
        changed_file("broken.py", "def (:\n"),
        changed_file("types.d.ts", "declare const a: 1;\n"),
        changed_file("a.h", "#ifndef A_H\n#define A_H\nint a(void);\n#endif\n"),
        changed_file("a.HPP", "#pragma once\nint a();\n"),
        changed_file("data.rb", "puts DATA.read\n__END__\ntext\n"),
        changed_file("closed.php", "<?php\necho 1;\n?>\n"),
        changed_file("text.php", "hello;\n"),
        changed_file("braces.php", "<?php\nnamespace Shop\\Sales\n{\n}\n"),
        changed_file("halted.php", "<?php\n__halt_compiler();\n"),
        changed_file("emptied.py", "", "a = 1\n"),
        changed_file("tests/test_a.py", "a = 1\n"),
        ChangedFile("part.py", "modified", changed_file("p", "a = 1\n").rows, whole=False),
    ],
    ids=lambda file: file.path,
)
def test_an_unsuitable_host_travels_with_a_new_file(file):
    planted = planted_in(file)
    assert file in planted.pack.files
    assert file.path not in {canary.path for canary in planted.canaries}


@pytest.mark.parametrize("path", HOSTS)
def test_a_pack_gets_one_bug_and_another_bugs_twin_in_its_own_language(path):
    host = changed_file(path, HOSTS[path])
    for turn in range(16):
        bug, decoy = sorted(planted_in(host, turn=turn).canaries, key=lambda each: each.is_decoy)
        assert (bug.is_decoy, decoy.is_decoy) == (False, True)
        assert bug.template is not decoy.template
        assert bug.function != decoy.function
        assert bug.template.language == decoy.template.language == template_language(host.language)


@pytest.mark.parametrize(
    ("path", "text", "start"),
    [
        ("a.php", HOSTS["src/Basket.php"], "<?php\n\nnamespace Shop\\Sales;\n\nfunction "),
        ("a.php", "<?php\n", "<?php\n\nfunction "),
        ("A.cs", "namespace Shop;\n", "namespace Shop;\n\npublic static class "),
        ("A.cs", HOSTS["Shop/Basket.cs"], "public static class "),
        ("voucher.rb", "x = 1\n", "class Voucher"),
    ],
)
def test_a_new_file_starts_as_its_language_needs(path, text, start):
    host = changed_file(path, text)
    file, *_ = new_file(host, template("off-by-one", host.language), True, random.Random(1), ())
    assert file.head_text.startswith(start)


@pytest.mark.parametrize(
    ("paths", "language"),
    [(["a.lua"], "python"), (["a.lua", "a.rb"], "ruby"), (["login.lua", "a.go"], "go")],
)
def test_the_language_for_a_pack_of_several_or_of_none_that_is_known(paths, language):
    files = [changed_file(path, "\n") for path in paths]
    canaries = [each for turn in range(8) for each in planted_in(*files, turn=turn).canaries]
    assert {each.template.language for each in canaries} == {language}


def test_vectors_take_turns_and_no_bug_comes_again_soon():
    host = changed_file("a.py", "x = 1\n")
    bugs = [
        canary.template
        for turn in range(12)
        for canary in planted_in(host, turn=turn).canaries
        if not canary.is_decoy
    ]
    assert len(set(bugs)) == 12
    assert all(one.vector != other.vector for one, other in pairwise(bugs))


@pytest.mark.parametrize(("path", "on_node"), [("web/Badge.tsx", False), ("web/store.ts", True)])
def test_nothing_from_node_is_planted_in_code_that_may_run_in_a_browser(path, on_node):
    host = changed_file(path, HOSTS[path])
    canaries = [each for turn in range(20) for each in planted_in(host, turn=turn).canaries]
    assert any(each.template.needs_node for each in canaries) == on_node
