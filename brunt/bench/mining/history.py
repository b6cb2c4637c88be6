"""What mining asks of git. Only blame needs a process for each fix."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from brunt.change.weave import TextPair, weave
from brunt.repo.git import Git, GitError
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.rows import ChangedFile
from brunt.repo.snapshot import Version, path_text
from brunt.text import decode, split_lines

_LOG = ("log", "-z", "--no-merges", "--no-show-signature", "--no-color", "--encoding=UTF-8")
_FORMAT = "--format=%H %P%n%s"


@dataclass(frozen=True)
class LoggedCommit:
    id: str
    parent: str | None  # None for a first commit, and at the edge of a shallow clone
    subject: str


class TouchedFile(NamedTuple):
    path: str
    is_edit: bool  # a file before and after: not added, deleted, a symlink or a submodule
    old_blob: str
    new_blob: str


class LineOrigin(NamedTuple):
    commit: str
    path: str
    line: int


def log(git: Git, revisions: str, since: str | None) -> list[LoggedCommit]:
    """Newest first, without merges."""
    options = [f"--since={since}"] if since else []
    try:
        return _commits(git.run(*_LOG, _FORMAT, *options, "--end-of-options", revisions, "--"))
    except GitError as error:
        raise GitError(f"{error}. Name commits that this clone has, as in v1.0..HEAD.") from None


def look_up(git: Git, ids: Sequence[str]) -> dict[str, LoggedCommit]:
    """These commits by id, without the merges among them."""
    output = git.run(*_LOG, _FORMAT, "--no-walk", "--stdin", stdin=_lines(ids)) if ids else b""
    return {commit.id: commit for commit in _commits(output)}


def touches(git: Git, ids: Sequence[str]) -> dict[str, list[TouchedFile]]:
    found: dict[str, list[TouchedFile]] = {commit: [] for commit in ids}
    fields, commit = _diff_tree(git, ids, "--raw", "--no-abbrev", "--no-renames"), ""
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, old, new, _ = field[1:].split()
            is_edit = Version(old_mode, old).is_regular and Version(new_mode, new).is_regular
            found[commit].append(TouchedFile(next(fields), is_edit, old, new))
        else:
            commit = field
    return found


def diffs(git: Git, edits: Sequence[TouchedFile]) -> list[ChangedFile]:
    """A file that is binary or too large comes out empty. These rows are never sent anywhere."""
    ids = [blob for edit in edits for blob in (edit.old_blob, edit.new_blob)]
    texts = (
        split_lines(decode(data)) if len(data) <= MAX_FILE_BYTES and b"\0" not in data else []
        for data in git.blobs(ids, MAX_FILE_BYTES + 1)
    )
    pairs = [TextPair(a, b, range(1, len(b) + 1)) for a, b in zip(texts, texts, strict=True)]
    woven = zip(edits, weave(pairs, git.env), strict=True)
    return [ChangedFile(edit.path, "modified", rows) for edit, rows in woven]


def sizes(git: Git, ids: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The files and lines that each commit changes."""
    found, commit = dict.fromkeys(ids, (0, 0)), ""
    for field in _diff_tree(git, ids, "--numstat", "--no-renames", "--no-textconv"):
        if "\t" in field:
            lines = sum(int(each) for each in field.split("\t")[:2] if each != "-")
            found[commit] = (found[commit][0] + 1, found[commit][1] + lines)
        else:
            commit = field
    return found


def blame(git: Git, commit: str, path: str, lines: Sequence[int]) -> list[LineOrigin]:
    """Where each line was written, through changes of spacing, moves and renames."""
    output = git.with_settings({"core.quotePath": "false"}).run(
        *("blame", "--line-porcelain", "-w", "-M", "-C", "--no-textconv", "--no-ignore-revs-file"),
        *(f"-L{line},{line}" for line in lines),  # blaming other lines too can be slow
        *(commit, "--", path),
    )
    entries = re.findall(rb"(?m)^(\w{40,}) (\d+) .*\n(?:.*\n)*?filename (.*)\n", output)
    return [
        LineOrigin(source.decode(), path_text(name), int(line)) for source, line, name in entries
    ]


def _diff_tree(git: Git, ids: Sequence[str], *options: str) -> Iterator[str]:
    output = git.run("diff-tree", "--stdin", "-r", "-z", *options, stdin=_lines(ids))
    return map(path_text, output.split(b"\0")[:-1])


def _lines(ids: Sequence[str]) -> bytes:
    return "".join(f"{each}\n" for each in ids).encode()


def _commits(output: bytes) -> list[LoggedCommit]:
    commits = []
    for record in output.split(b"\0")[:-1]:
        ids, _, subject = decode(record).partition("\n")
        own, _, parent = ids.partition(" ")
        commits.append(LoggedCommit(own, parent or None, subject))
    return commits
