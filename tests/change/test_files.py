import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brunt.change import load as load_module
from brunt.change.weave import TextPair, weave
from brunt.errors import BruntError
from brunt.files import replace_file
from brunt.repo.limits import MAX_FILE_BYTES, MAX_LINE_LENGTH
from tests.support.changes import edits, load, unread

LFS = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 9\n"
LONG = "".join(f"line_{n} = {n}\n" for n in range(20))


def test_every_kind_of_file_is_reviewed_or_has_its_reason(repo, tmp_path):
    repo.commit({"moved.py": LONG, "run.sh": "true\n", "was.py": "w = 1\n", "dos.py": "d = 1\n"})
    repo.git("switch", "-qc", "change")
    repo.git("mv", "moved.py", "here.py")
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "was.py").unlink()
    (repo.path / "was.py").symlink_to(tmp_path)
    repo.write({"logo.png": b"\x89PNG", "blob.bin": b"\0\1", "big.dat": LFS, "yarn.lock": "x\n"})
    repo.write({"app.min.js": "x();" * 99, "empty.py": "", "dos.py": "d = 1\r\n"})
    repo.write({".env": "A=1\n", "password_reset.py": "p = 1\n", ".env.example": "A=\n"})
    repo.git("add", "-Af")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    repo.git("commit", "-qm", "Change")
    change = load(repo.path)
    assert set(edits(change)) == {"password_reset.py", ".env.example", "was.py"}
    assert {file.path for file in change.files if file.remarks} == {
        "here.py",
        "run.sh",
        "was.py",
        "lib",
    }
    assert {path: each.reason for path, each in change.unread.items()} == {
        "logo.png": "image or media file",
        "blob.bin": "binary file",
        "big.dat": "Git LFS pointer",
        "yarn.lock": "lock file",
        "app.min.js": "minified file",
        "empty.py": "empty file",
        "dos.py": "only line endings or a byte order mark changed",
        ".env": "credential file, withheld",
    }
    assert {each.state for each in change.unread.values()} == {"skipped"}


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("a.js", b"// \0\nevil()\n", "NUL"),
        ("run", b"#!/bin/sh\n#\0\nevil\n", "NUL"),
        ("a.ps1", "evil\n".encode("utf-16-le"), "UTF-16"),
        ("a.py", "x" * (MAX_LINE_LENGTH + 1), "line 1 has"),
        ("package.json", " " * (MAX_LINE_LENGTH + 1), "line 1 has"),
        ("a.py", "x\n" * (MAX_FILE_BYTES // 2 + 1), "2 MB"),
        ("a.py", LFS, "LFS"),
        ("a.ipynb", "{", "not a valid notebook"),
        ("a.ipynb", '{"cells": [{"cell_type": "code", "source": 1}]}', "not a valid notebook"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_content_cannot_exempt_a_source_file(repo, path, content, cause):
    state, reason = unread(load(repo.change({}, {path: content}).path))[path]
    assert state == "failed"
    assert cause in reason


def test_too_many_files_are_refused(repo, monkeypatch):
    monkeypatch.setattr(load_module, "MAX_FILES", 1)
    with pytest.raises(BruntError, match="--scope"):
        load(repo.change({}, {"a.py": "a", "b.py": "b"}).path)


def test_code_moved_out_of_an_unreviewed_place_is_new(repo):
    repo.change({"node_modules/a.js": LONG}, {"node_modules/a.js": None, "a.js": LONG})
    assert len(edits(load(repo.path))["a.js"]) == 20


def test_any_file_name_keeps_its_lines(repo):
    names = ["a b/ b/c.py", "é.py", 'q"\\.py', "t\tn\n.py", "-x.py", ":(glob)*.py", "[a].py"]
    repo.change(dict.fromkeys(names, "a\n"), dict.fromkeys(names, "a\nb\n"))
    repo.commit({os.fsdecode(b"caf\xe9.py"): "b\n"})
    expected = dict.fromkeys(names, [("+", 2, "b")]) | {"caf\\xe9.py": [("+", 1, "b")]}  # noqa: RUF024
    assert edits(load(repo.path)) == edits(load(repo.path, None)) == expected


@pytest.mark.parametrize(
    "start",
    [b"a\r\n", b"\xef\xbb\xbfa\n", b"a\x0cb\n", b"a\rb\n", "a\u2028b\n".encode(), b"\xe9\n"],
)
def test_lines_are_counted_as_git_counts_them(repo, start):
    repo.change({"a.py": start + b"old"}, {"a.py": start + b"new"})
    assert edits(load(repo.path)) == {"a.py": [("-", 2, "old"), ("+", 2, "new")]}


def notebook(code, output):
    outputs = [{"data": {"source": ["z"], "text/plain": [output]}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Title\n", "prose"]},
        {"cell_type": "code", "outputs": outputs, "source": ["import os\n", code]},
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1)


def test_a_notebook_is_its_code_on_the_lines_of_its_file(repo):
    after = notebook('os.system("é")', "SECRET OUTPUT")
    base = {"a.ipynb": notebook("pass", "1"), "b.ipynb": notebook("pass", "1")}
    change = load(repo.change(base, {"a.ipynb": after, "b.ipynb": notebook("pass", "2")}).path)
    line = after[: after.index("os.system")].count("\n") + 1
    assert edits(change) == {"a.ipynb": [("-", line, "pass"), ("+", line, 'os.system("é")')]}
    assert change.files[0].head_text == 'import os\nos.system("é")\n'
    assert unread(change) == {"b.ipynb": ("skipped", "no code cell changed")}


LINES = st.lists(
    st.sampled_from(["a", "b", "", "-- x", "++ y", "@@ -1 +1 @@", "\\ z", "diff --git a b", "é\r."])
)


@given(st.lists(st.tuples(LINES, LINES), max_size=6))
def test_woven_rows_hold_both_versions_with_the_heads_numbers(texts):
    pairs = [TextPair(old, new, range(1, len(new) + 1)) for old, new in texts]
    for (old, new), rows in zip(texts, weave(pairs, os.environ), strict=True):
        assert [row.text for row in rows if row.mark != "+"] == old
        assert [(row.number, row.text) for row in rows if row.mark != "-"] == [*enumerate(new, 1)]
        assert all(1 <= row.number <= max(1, len(new)) for row in rows)


def test_a_file_that_cannot_be_replaced_leaves_no_draft_behind(tmp_path):
    (tmp_path / "folder" / "taken").mkdir(parents=True)
    with pytest.raises(BruntError, match="Cannot write"):
        replace_file(tmp_path / "folder" / "taken", b"new")
    assert [each.name for each in (tmp_path / "folder").iterdir()] == ["taken"]
