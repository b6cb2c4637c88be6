"""Real git repositories for tests."""

import difflib
import subprocess
from dataclasses import dataclass
from pathlib import Path

from brunt.repo.rows import ChangedFile, Row
from brunt.text import split_lines


@dataclass
class Repo:
    path: Path

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", "-b", "master", "--template=")
        return repo

    def git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        # Newer versions of git go on writing to .git in the background after a commit.
        command = ["git", *identity, "-c", "maintenance.auto=false", *args]
        done = subprocess.run(command, cwd=self.path, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="surrogateescape")

    def write(self, files):
        """Write text or bytes to each path; None deletes it."""
        for name, content in files.items():
            target = self.path / name
            if content is None:
                target.unlink()
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-Af")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def change(self, base, head):
        """Commit `base` on master and `head` on a branch, so that master..HEAD is the change."""
        self.commit(base)
        self.git("switch", "-qc", "change")
        self.commit(head)
        return self


def changed_file(path, head, base=""):
    """A ChangedFile made without git."""
    old, new = split_lines(base), split_lines(head)
    rows = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            rows += [Row("-", max(1, min(k + 1, len(new))), text) for text in old[i:j]]
        mark = " " if tag == "equal" else "+"
        rows += [Row(mark, number + 1, new[number]) for number in range(k, m)]
    return ChangedFile(path, "modified" if base else "added", tuple(rows))
