import subprocess

import pytest

from brunt.proof.patches import BadPatch, Edit, make_patch

PYTHON = b'def f():\n    """\n    >>> f()\n    1\n    """\n    return 2\n'
RUST = b"fn f() { 2 }\n#[cfg(test)] // a\nmod tests { #[test] fn t() { assert!(f() == 1) } }\n"
SOURCES = {"a.py": PYTHON, "a.rs": RUST, "old.py": b"# caf\xe9\nx = 1\n"}


def patch(path, search, replace, sources=SOURCES):
    return make_patch([Edit(path=path, search=search, replace=replace)], sources)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("../a.py", "2", "1"), "none of the finding's files"),
        (("/etc/a.py", "2", "1"), "none of the finding's files"),
        (("conftest.py", "2", "1"), "test file"),
        (("src/a.spec.ts", "2", "1"), "test file"),
        (("a.py", "    1\n", "    2\n"), "tests inside"),
        (("a.rs", "== 1", "== 2"), "tests inside"),
        (("a.rs", "#[cfg(test)]", "#[cfg(any())]"), "tests inside"),
        (("a.py", "return 2", 'return "[secret masked]"'), "not in the file"),
        (("a.py", "return 2", 'return "<U+200B>"'), "not in the file"),
        (("a.py", "f()", "g()"), "2 times"),
        (("a.py", "", "x"), "0 times"),
        (("a.py", "return 2", "return 2"), "changes nothing"),
        (("a.py", "return 2", "pass\n" * 70), "not minimal"),
        (("old.py", "1", "'é'"), "not UTF-8"),
    ],
)
def test_a_bad_edit_is_refused(edit, words):
    with pytest.raises(BadPatch, match=words):
        patch(*edit)


@pytest.mark.parametrize("name", ["a.py", "a b.py", 'é"\t.py'])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\n", b"a\nc\nd\n"),
        (b"\xef\xbb\xbfa\r\nb", b"\xef\xbb\xbfa\r\nc\r\nd"),
        (b"a\x0c\xff\nb\r\ne\n", b"a\x0c\xff\nc\r\nd\r\ne\n"),
    ],
)
def test_other_bytes_stay_and_git_applies_the_diff(tmp_path, name, before, after):
    made = patch(name, "b", "c\nd", {name: before})
    (tmp_path / name).write_bytes(before)

    subprocess.run(["git", "apply"], input=made.as_diff(), cwd=tmp_path, check=True)

    assert made.after[name] == (tmp_path / name).read_bytes() == after
