"""Parsing: hostile texts, Kotlin's misread forms, and how often a scan parses a text."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from brunt.repo import trees
from brunt.repo.rows import Row
from brunt.repo.symbols import parsed
from brunt.review.facts import find_facts
from tests.support.changes import load
from tests.support.repo import changed_file

HOSTILE = {
    "indents.py": "".join(" " * n + "if a:\n" for n in range(600)) + " " * 600 + '"a"\n',
    "heredoc.rb": "x = <<" + "A" * 1019 + "\nb\n",
    "interpolations.rb": '"#{' * 203 + "<<AAAA\nb\n",
    "pipeline.sh": "a |\n" * 30_000,
    "deep.js": "(" * 3000 + "a" + ")" * 3000 + "\n",
    "stray.go": "(\n" * 20_000,
}


@pytest.mark.parametrize("path", HOSTILE)
def test_a_text_that_would_crash_or_stall_a_grammar_is_read_as_plain_text(path):
    file = changed_file(path, HOSTILE[path])
    assert trees.is_refused(trees.parse(file.language, file.head_text))
    assert (file.head.symbols, file.head.is_well_formed) == ([], False)
    assert 0 in file.head.code_rows


def test_a_parse_that_runs_out_of_time_is_refused(monkeypatch):
    monkeypatch.setattr(trees, "_deadline", lambda size: lambda *_: True)
    assert trees.is_refused(trees.parse("kotlin", "val a = 1\n" * 1000))


def test_rules_fail_a_file_that_the_parser_refuses(repo, brunt):
    repo.change({"a.txt": "a\n"}, {"a.js": "a = 1;\neval(req.query.a);\n" + HOSTILE["deep.js"]})
    result = brunt("scan", "master..HEAD", "--provider", "rules")
    assert result.exit_code == 3
    assert "rules cannot parse the code" in result.stdout


def test_kotlin_that_ends_in_an_annotation_does_not_hang():
    assert trees.parse("kotlin", "class A {\n  val a = 1\n  @b(c").has_error


def test_deep_definitions_keep_a_bounded_name():
    file = changed_file("a.js", "function f() {\n" * 200 + "}\n" * 200)
    assert file.symbol_at(199) == ".".join("f" * 50)


@pytest.mark.parametrize(
    ("text", "symbol"),
    [
        ("@Qualifier\n@Retention(BINARY)\nannotation class A\n\nobject B\n", "A"),
        ("@OptIn(Api::class)\ninternal fun a() = b(1)\n", "a"),
        ("class A { val b = 1 }\n", "A"),
        ("class A {\n  fun b(c: Int) { open.add(c) }\n}\n", "A"),
    ],
)
def test_a_kotlin_definition_starts_at_its_first_annotation(text, symbol):
    file = changed_file("a.kt", text)
    assert file.symbol_at(0) == symbol
    assert file.definitions[0].signature == text.partition("\n")[0]


def test_a_kotlin_extension_belongs_to_its_receiver():
    [extension] = changed_file("a.kt", "fun Cart.total(a: Int) = 1\n").head.declarations
    assert extension.qualified_name == "Cart.total"


def test_offsets_count_characters_after_wide_ones():
    head = changed_file("a.py", 'a = "é😀"; b = c  # é\nd = 1  # 😀\n').head
    node = head.nodes_at(head.text.index("c"))[0]
    assert (node.text, head.offset_of(node)) == (b"c", head.text.index("c"))
    assert head.code == 'a = "é😀"; b = c     \nd = 1     \n'


def test_threads_get_the_same_symbols():
    texts = [f"class A{n}:\n    def f(self): pass\n" * 50 for n in range(150)]

    def symbols(text):
        return changed_file("a.py", text).head.symbols

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(symbols, texts)) == list(map(symbols, texts))


def test_facts_context_and_canaries_share_one_parse(repo, monkeypatch):
    texts = Counter()
    monkeypatch.setattr(parsed, "parse", lambda a, b: texts.update([b]) or trees.parse(a, b))
    base, head = "def a(b):\n    pass\na(1)\n", "def a(b, c):\n    pass\na(1)\n"
    change = load(repo.change({"a.py": base}, {"a.py": head}).path)
    [file] = change.files
    assert len(find_facts(change)) == 1
    assert [each.name for each in file.head.symbols] == ["a"]
    longer = file.extended((Row("+", 4, "def d(): pass"),))
    assert [longer.symbol_at(row) for row in range(5)] == ["a", "a", "a", "", "d"]
    assert texts == {base: 1, head: 1, "def d(): pass\n": 1}


def test_a_small_change_that_removes_nothing_does_not_search_the_repository(repo, monkeypatch):
    base, head = {"tax.py": "def rate(a): pass\n"}, {"u.py": "from tax import rate\nrate()\n"}
    change = load(repo.change(base, head).path)
    monkeypatch.setattr(type(change.reader), "index", None)
    [fact] = find_facts(change)
    assert "does not fit `rate`" in fact.statement
