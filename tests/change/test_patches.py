import subprocess

import pytest

from brunt.errors import BruntError
from tests.support.changes import edits, load, unread

BODY = "".join(f"line_{n} = {n}\n" if n != 8 else "\n" for n in range(1, 30))
EDITED = BODY.replace("line_9 = 9", "line_9 = 90")
EDIT = [("-", 9, "line_9 = 9"), ("+", 9, "line_9 = 90")]
EXPECTED = {
    "src/a b/é.py": EDIT,
    "new.sql": [("+", 1, "-- note"), ("+", 2, "++ x")],
    "gone.py": [("-", 1, "-- g")],
}
MAIL = b"Hi,\n\n- here is the fix\n+ and more\n\n"
SAVED = {
    "clean": lambda patch: patch,
    "crlf": lambda patch: patch.replace(b"\n", b"\r\n"),
    "bom": lambda patch: b"\xef\xbb\xbf" + patch,
    "mail": lambda patch: MAIL + patch + b"\nThanks\n",
    "fenced": lambda patch: b"```diff\n" + patch + b"```\n",
    "trimmed": lambda patch: patch.replace(b"\n \n", b"\n\n").rstrip(b"\n"),
}


@pytest.fixture
def changed(repo):
    base = {"src/a b/é.py": BODY, "gone.py": "-- g\n"}
    return repo.change(base, {"src/a b/é.py": EDITED, "gone.py": None, "new.sql": "-- note\n++ x"})


@pytest.mark.parametrize("saved", SAVED)
def test_a_patch_as_people_save_it_gives_the_same_rows(changed, tmp_path, saved):
    patch = SAVED[saved](changed.git("diff", "master", "HEAD").encode())
    assert edits(load(changed.path, patch=patch)) == edits(load(tmp_path, patch=patch)) == EXPECTED


@pytest.mark.parametrize(
    "command",
    [
        "format-patch --stdout master",
        "format-patch --stdout --attach master",
        "show",
        "diff --no-prefix master",
        "diff -U0 master",
        "log -p -1",
    ],
)
def test_every_form_that_git_writes_gives_the_same_rows(changed, tmp_path, command):
    patch = changed.git(*command.split()).encode()
    assert edits(load(changed.path, patch=patch)) == edits(load(tmp_path, patch=patch)) == EXPECTED


def test_plain_diff_gives_the_same_rows(changed, tmp_path):
    for name, commit in (("old", "master"), ("new", "HEAD")):
        changed.git("worktree", "add", "-q", "--detach", str(tmp_path / name), commit)

    def diff(flags):
        command = ["diff", flags, "-x.git", "old", "new"]
        return load(
            tmp_path, patch=subprocess.run(command, cwd=tmp_path, capture_output=True).stdout
        )

    assert edits(diff("-ruN")) == EXPECTED
    assert {path: state for path, (state, _) in unread(diff("-ru")).items()} == {
        "gone.py": "failed",
        "new.sql": "failed",
    }


@pytest.mark.parametrize("checked_out", ["master", "change"])
def test_the_repository_gives_the_whole_file_before_and_after_the_patch(changed, checked_out):
    patch = changed.git("diff", "master", "HEAD").encode()
    changed.git("switch", "-q", checked_out)
    assert load(changed.path, patch=patch).files[-1].head_text == EDITED


def test_a_series_comes_to_one_change_per_file(changed):
    changed.commit({"src/a b/é.py": None, "b.py": EDITED + "end = 1\n"})
    change = load(changed.path, patch=changed.git("format-patch", "--stdout", "master").encode())
    assert edits(change)["b.py"] == [*EDIT, ("+", 30, "end = 1")]
    assert edits(change) == edits(load(changed.path))


def test_a_patch_cannot_pull_in_a_file_that_git_does_not_track(repo):
    repo.commit()
    repo.write({"private.py": "hidden = 1\n"})
    patch = b"--- a/private.py\n+++ b/private.py\n@@ -0,0 +1 @@\n+x = 1\n"
    assert "hidden" not in load(repo.path, patch=patch).files[0].head_text


def test_source_that_a_patch_shows_as_binary_has_failed(repo):
    repo.change({"a.py": "1\n"}, {"a.py": "2\n", ".gitattributes": "*.py -diff\n", "x.bin": b"\0"})
    change = load(repo.path, patch=repo.git("diff", "master").encode())
    assert [change.unread[path].state for path in ("a.py", "x.bin")] == ["failed", "skipped"]


HEADER = b"--- a/a.py\n+++ b/a.py\n"


@pytest.mark.parametrize(
    "text",
    [
        b"hello\n",
        (HEADER + b"@@ -1 +1 @@\n-a\n+b\n").replace(b"\n", b"\r"),
        b"1c1\n< a\n---\n> b\n",
        b"\x1b[1mdiff --git a/a.py b/a.py\x1b[m\n\x1b[36m@@ -1 +1 @@\n",
        HEADER + b"@@ -1,5 +1,5 @@\n a\n-b\n",
        HEADER + b"@@ -1 +1 @@\n-a\n+b\n+hidden()\n",
        HEADER + b"@@ -1 +1 @@\n-a\n+b\n@@ broken @@\n+hidden()\n",
        HEADER + b"@@@ -1,1 -1,1 +1,1 @@@\n- a\n++b\n",
        b"diff --git a/a.py b/a.py\n",
        HEADER + b"@@ -1 +1 @@\n-a\n+b\n*** b.py\n--- b.py\n" + b"*" * 15 + b"\n*** 1 ****\n",
        HEADER + b"@@ -1 +1 @@\n-a\n+" + b"word " * 14 + b"\nwrapped()\n",
        b"Content-Transfer-Encoding: quoted-printable\n\n" + HEADER + b"@@ -1 +1 @@\n-a\n+b=3D\n",
        (b"commit 1234567\n" + HEADER + b"@@ -1 +1 @@\n-a\n+b\n\n") * 2,
        (HEADER + b"@@ -1 +1 @@\n-a\n+b\n").decode().encode("utf-16"),
    ],
)
def test_text_that_is_no_whole_patch_is_an_error(tmp_path, text):
    with pytest.raises(BruntError, match=r"The patch .*Save it"):
        load(tmp_path, patch=text)


def test_an_empty_patch_is_an_error(tmp_path):
    with pytest.raises(BruntError, match="The patch is empty"):
        load(tmp_path, patch=b"")


def test_a_series_that_swaps_one_file_for_another_is_refused(repo):
    repo.change({"auth.py": "check()\n", "stub.py": BODY}, {"auth.py": None})
    repo.commit({"stub.py": None, "auth.py": BODY})
    with pytest.raises(BruntError, match="one diff"):
        load(repo.path, patch=repo.git("format-patch", "--stdout", "master").encode())


def test_a_copy_whose_content_the_patch_leaves_out_has_failed(repo):
    repo.change({"a.py": BODY}, {"b.py": BODY})
    change = load(repo.path, patch=repo.git("diff", "-C", "-C", "master").encode())
    assert change.unread["b.py"].state == "failed"


def test_spaces_that_a_terminal_adds_do_not_change_the_paths(changed):
    patch = changed.git("diff", "master").replace("\n", "  \n").encode()
    assert edits(load(changed.path, patch=patch)).keys() == EXPECTED.keys()


def test_dev_null_marks_an_added_or_deleted_file_even_without_a_mode_line(repo):
    repo.commit({"old.py": "x = 1\n"})
    patch = (
        b"diff --git a/new.py b/new.py\n--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+y = 1\n"
        b"diff --git a/old.py b/old.py\n--- a/old.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x = 1\n"
    )
    files = load(repo.path, patch=patch).files
    assert [(file.path, file.status) for file in files] == [
        ("new.py", "added"),
        ("old.py", "deleted"),
    ]
