import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.repo import changed_file

DECLARED = {
    "a.py": (
        "A, B = 1, 2\ntype T = int\nclass K:\n  f: int\n  def __init__(self):\n    self.g = 1\n"
        "    local = 2\n    def inner(): pass\n",
        "A B T K K.f K.__init__ K.g K.__init__.inner",
    ),
    "a.ts": (
        "export const A = 1, { z, y: k } = o;\nenum E { X, Y = 1 }\ntype T = { t: 1 };\n"
        "interface I { a: string; m(x): void }\nconst f = () => { const local = 1 };\n"
        "class C { p = 1; constructor(private q, r) {} }\n",
        "A z k E E.X E.Y T T.t I I.a I.m f C C.p C.constructor C.q",
    ),
    "a.js": ("class C { p = 1; m() {} }\nconst api = { get() {} };\n", "C C.p C.m api api.get"),
    "a.go": (
        "package p\nconst A, B = 1, 2\ntype S struct { X, Y int }\ntype I interface { M() }\n"
        "func (s *S) F() { var local int }\n",
        "A B S S.X S.Y I I.M S.F",
    ),
    "a.rs": (
        "const A: u8 = 1;\nstruct S { x: u8 }\nenum E { V }\nimpl<T> Tr for S<T> {\nfn f() {}\n}\n",
        "A S S.x E E.V S.f",
    ),
    "A.java": (
        "class C { int x, y; void f(int a) {} }\nenum E { V }\nrecord R(int r) {}\n",
        "C C.x C.y C.f E E.V R R.r",
    ),
    "a.kt": (
        "const val A = 1\ntypealias T = Int\ndata class D(val x: Int) {\n  fun f(a: Int) {\n"
        "    val local = 1\n  }\n}\nenum class E { V }\n",
        "A T D D.x D.f E E.V",
    ),
    "a.c": ("#define A 1\nstruct s { int *x; };\nint f(int a) { int b; }\n", "A s s.x f"),
    "a.cs": ("class C { int x; int P { get; } }\nenum E { V }\n", "C C.x C.P E E.V"),
    "a.rb": ("A = 1\nclass C\n  def f(a)\n  end\nend\n", "A C C.f"),
    "a.php": ("<?php class C { public $x; const B = 1; }\n", "C C.x C.B"),
    "a.swift": ("struct S {\n  var x: Int\n}\nenum E { case a, b }\n", "S S.x E E.a E.b"),
    "a.scala": ("case class C(x: Int) { val y = 1 }\n", "C C.x C.y"),
    "a.sh": ("A=1\nf() { local b=1; }\n", "A f"),
    "a.lua": ("local a = 1\nfunction f() end\n", "a f"),
    "a.svelte": ('<p>é</p>\n<script lang="ts">\nexport let a: number;\n</script>\n', "a"),
    "a.sql": (
        '-- create table no (a);\nCREATE TABLE IF NOT EXISTS "t" (\n id int, -- one, two\n'
        " price numeric(8, 2),\n PRIMARY KEY (id, price)\n);\n",
        "t t.id t.price",
    ),
}


@pytest.mark.parametrize("path", DECLARED)
def test_declarations(path):
    text, expected = DECLARED[path]
    found = changed_file(path, text).head.symbols
    assert sorted(each.qualified_name for each in found) == sorted(expected.split())


def test_declarations_are_placed_by_row_at_the_head():
    file = changed_file("a.py", "def f():\n    pass\n", "A = 1\ndef f():\n    pass\n")
    assert [(each.name, each.first, each.last) for each in file.head.symbols] == [("f", 1, 2)]


@pytest.mark.parametrize(
    ("path", "text", "rows"),
    [
        (
            "a.py",
            '"""é\ndoc"""\n# c\nx = (1  # c\n * 2)\n\ny = """\n# text\n"""\n',
            {3, 4, 6, 7, 8},
        ),
        ("a.ts", "/*\n * c\n */ f();\n'bare';\n// c\n", {2}),
        *(
            (f"a.{e}", "// c\n/*\nc */\nx\n", {3})
            for e in [
                "go",
                "rs",
                "java",
                "kt",
                "c",
                "cpp",
                "cs",
                "swift",
                "scala",
                "tsx",
                "js",
                "sol",
            ]
        ),
        *((f"a.{e}", "# c\n\nx\n", {2}) for e in ["rb", "sh", "yml", "tf", "nix", "ex", "toml"]),
        ("a.css", "/* c */\n#id {}\n", {1}),
        ("a.json", "// c\n{}\n", {1}),
        ("a.lua", "-- c\nx = 1\n", {1}),
        ("a.php", "<?php\n# c\n", {0}),
        ("a.html", "<!--\nc -->\n<p>\n", {2}),
        ("a.svelte", "<script>\n// c\n</script>\n<!-- c -->\n{#if a}\n", {0, 2, 4}),
        ("a.sql", "-- c\n/*\nc\n*/\nselect 1;\n", {4}),
    ],
)
def test_code_rows(path, text, rows):
    assert changed_file(path, text).head.code_rows == rows


def test_a_removed_row_holds_no_code():
    assert changed_file("a.py", "b = 1\n", "a = 1\nb = 1\n").head.code_rows == {1}


@given(
    st.sampled_from(sorted(DECLARED)), st.integers(0, 200), st.integers(0, 200), st.text(max_size=3)
)
def test_broken_code_gives_rows_of_the_file(path, start, end, noise):
    text = DECLARED[path][0]
    file = changed_file(path, text[:start] + noise + text[end:])
    rows = {row for each in file.head.symbols for row in (each.first, each.last)}
    assert rows | file.head.code_rows <= set(range(len(file.rows)))
